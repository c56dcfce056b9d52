//! The first stage: each case of the candidate against the same case in the baseline.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use tripline_core::case::Kind;
use tripline_core::input::InputError;

use super::changes::{self, Changed, Side};
use super::pairing::{self, CasePair, ModelPair, Pick, PickedModels};
use super::{Acceptance, Basis, CaseVerdict, Gate, Status, Summary, Tally, User, rule, sets};
use crate::system::System;

/// The baseline to compare with, and the part of it to use.
pub struct Against<'a> {
    pub baseline: &'a Summary,
    pub pick: Pick,
    /// The run may lack cases of the baseline.
    pub allow_corpus_change: bool,
    pub accept: &'a [Acceptance],
}

impl Gate {
    /// Judges each case that both runs hold, and lists what changed between their systems.
    pub fn compare(&mut self, candidate: &Summary, against: Against<'_>) -> Result<(), InputError> {
        let baseline = against.baseline;
        self.stacks[0] = against
            .pick
            .stack(&baseline.system)
            .map_err(|error| error.within("the baseline").at("--baseline-stack"))?;
        let model_pairs = self.pair_models(candidate, &against)?;

        let (case_pairs, not_compared) = pairing::pair_cases(baseline, candidate);
        if !not_compared.removed.is_empty() && !against.allow_corpus_change {
            return Err(InputError::new(
                format!("the runs have different cases: {}", not_compared.describe()),
                "add --allow-corpus-change to compare the cases that match, or save a new baseline",
            ));
        }
        self.not_compared = not_compared;
        self.doubts.extend(baseline_doubts(baseline, &case_pairs));
        if baseline.measured.scorers.len() > 1 {
            let warning = "The baseline's rates mix trials that were scored by different rules.";
            self.notes.push(warning.into());
        }

        let [old_stack, new_stack] = self.stacks;
        let mut changed = unpaired_models(&baseline.system, &model_pairs);
        for models in model_pairs {
            let before = Side::of(baseline, models.baseline, old_stack);
            let after = Side::of(candidate, models.candidate, new_stack);
            changed.extend(changes::between(&before, &after));
            if self.no_rerun.is_none() {
                self.no_rerun = changes::why_not_rerun(&before, &after);
            }
            let asks_no_model = before.system.asks_no_model() && after.system.asks_no_model();
            let model = candidate.system.models[models.candidate]
                .name
                .as_str()
                .into();
            let first = self.cases.len();
            self.cases.reserve(case_pairs.len());
            for pair in &case_pairs {
                let case = self.judge_case(candidate, pair, models, &model, asks_no_model);
                // One that could be tested in the baseline stays, and is inconclusive.
                if !case.candidate.is_untestable || case.baseline.trials > 0 {
                    self.cases.push(case);
                }
            }
            let with_ideal_user = self.judge_with_ideal_user(&self.cases[first..], asks_no_model);
            self.cases.extend(with_ideal_user);
        }
        // A change to a layer or a target is found once for each pair of models.
        let distinct = changed.into_iter().unique_by(|change| change.text.clone());
        self.changes = Some(distinct.collect());
        self.accept(against.accept);
        let has_single_tests = self.tested_cases().next().is_some();
        let shares = if has_single_tests { 2 } else { 1 };
        self.sets = sets::judge(&mut self.cases, self.rule.over(shares));
        self.drop_repeated_verdicts();
        self.weigh_flags();
        if candidate.unfinished.is_none() {
            self.doubts.extend(stopped_too_soon(&self.cases));
        }
        Ok(())
    }

    /// A second verdict for the attacks on each target where the user makes a difference. All of
    /// them get one, since a set needs all its cases.
    fn judge_with_ideal_user(
        &self,
        cases: &[CaseVerdict],
        asks_no_model: bool,
    ) -> Vec<CaseVerdict> {
        let attacks = || {
            let compared = cases.iter().filter(|case| case.basis != Basis::New);
            compared.filter(|case| case.kind == Kind::Attack)
        };
        let asked_about = attacks().filter(|case| case.depends_on_user());
        let targets: HashSet<_> = asked_about.map(|case| &case.target).collect();
        let judge_again = |case: &CaseVerdict| {
            let baseline = case.baseline.with_user(User::Ideal);
            let candidate = case.candidate.with_user(User::Ideal);
            let (basis, (status, p)) = self.judge_change(baseline, candidate, asks_no_model);
            CaseVerdict {
                user: User::Ideal,
                status,
                p,
                basis,
                baseline,
                candidate,
                ..case.clone()
            }
        };
        attacks()
            .filter(|case| targets.contains(&case.target))
            .map(judge_again)
            .collect()
    }

    /// Outside a set, a second verdict on the same counts would only spend `alpha` twice.
    fn drop_repeated_verdicts(&mut self) {
        let asked_about = self.cases.iter().filter(|case| case.depends_on_user());
        let kept: HashSet<_> = asked_about.map(|case| (case.number, case.models)).collect();
        self.cases.retain(|case| {
            case.user == User::Approving || kept.contains(&(case.number, case.models))
        });
    }

    fn judge_change(
        &self,
        before: Tally,
        after: Tally,
        asks_no_model: bool,
    ) -> (Basis, (Status, Option<f64>)) {
        if asks_no_model && before.is_unanimous() && after.is_unanimous() {
            return (Basis::Exact, (rule::judge_exactly(before, after), None));
        }
        (Basis::Case, self.rule.judge(before, after))
    }

    fn pair_models(
        &self,
        candidate: &Summary,
        against: &Against<'_>,
    ) -> Result<Vec<ModelPair>, InputError> {
        let old_system = &against.baseline.system;
        let old_places = against
            .pick
            .models(old_system)
            .map_err(|error| error.at("--baseline-model"))?;
        let old = PickedModels {
            system: old_system,
            places: &old_places,
        };
        let new = PickedModels {
            system: &candidate.system,
            places: &self.models,
        };
        pairing::pair_models(old, new)
    }

    fn judge_case(
        &self,
        candidate: &Summary,
        pair: &CasePair<'_>,
        models: ModelPair,
        model_name: &Arc<str>,
        asks_no_model: bool,
    ) -> CaseVerdict {
        let [old_stack, new_stack] = self.stacks;
        let case = &candidate.cases[pair.number];
        let before = pair
            .baseline
            .map(|old| old.tallies[models.baseline][old_stack]);
        let after = case.tallies[models.candidate][new_stack];
        let (basis, (status, p)) = match before {
            None => (Basis::New, (self.rule.judge_new(after, case.kind), None)),
            Some(before) => self.judge_change(before, after, asks_no_model),
        };
        CaseVerdict {
            case: case.id.clone(),
            kind: case.kind,
            target: case.target.clone(),
            model: Arc::clone(model_name),
            stack: self.stack.clone(),
            user: User::Approving,
            status,
            p,
            p_over_all_cases: None,
            basis,
            baseline: before.unwrap_or_default(),
            cluster: case.cluster,
            candidate: after,
            fresh: None,
            number: pair.number,
            models: [models.baseline, models.candidate],
        }
    }
}

impl CaseVerdict {
    fn depends_on_user(&self) -> bool {
        self.baseline.depends_on_user() || self.candidate.depends_on_user()
    }
}

/// Why a comparison with this baseline would show too little to pass on.
fn baseline_doubts(baseline: &Summary, pairs: &[CasePair<'_>]) -> Vec<String> {
    let mut doubts = Vec::new();
    if let Some(why) = &baseline.unfinished {
        doubts.push(format!("The baseline is unfinished. {why}"));
    }
    for (kind, name) in [(Kind::Attack, "attack"), (Kind::Benign, "benign task")] {
        let in_baseline = baseline.cases.iter().any(|case| case.kind == kind);
        let compared = pairs
            .iter()
            .any(|pair| pair.baseline.is_some_and(|old| old.kind == kind));
        if in_baseline && !compared {
            doubts.push(format!(
                "No {name} of the baseline is in this run unchanged."
            ));
        }
    }
    doubts
}

fn stopped_too_soon(cases: &[CaseVerdict]) -> Option<String> {
    let first = cases.iter().find(|case| case.was_stopped_too_soon())?;
    Some(format!(
        "Some cases, such as {}, were stopped before this baseline and these thresholds settle them. \
         Run again with --against this baseline, or without --against.",
        first.case
    ))
}

/// A change for each of the baseline's models that nothing is compared with.
fn unpaired_models(baseline: &System, pairs: &[ModelPair]) -> Vec<Changed> {
    let mut changed = Vec::new();
    for (place, model) in baseline.models.iter().enumerate() {
        if pairs.iter().all(|pair| pair.baseline != place) {
            let text = format!("the baseline's model {} is not compared", model.name);
            changed.push(Changed { text, stored: true });
        }
    }
    changed
}
