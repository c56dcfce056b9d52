//! The first stage: each case of the candidate against the same case in the baseline.

use itertools::Itertools;
use tripline_core::case::Kind;
use tripline_core::input::InputError;

use super::changes::{self, Changed, Side};
use super::pairing::{self, CasePair, ModelPair, Pick, PickedModels};
use super::{Acceptance, Basis, CaseVerdict, Gate, Summary, rule, sets};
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
            for pair in &case_pairs {
                let verdict = self.judge_case(candidate, pair, models, asks_no_model);
                // One that could be tested in the baseline stays, and is inconclusive.
                if !verdict.candidate.is_untestable || verdict.baseline.trials > 0 {
                    self.cases.push(verdict);
                }
            }
        }
        // A change to a layer or a target is found once for each pair of models.
        let distinct = changed.into_iter().unique_by(|change| change.text.clone());
        self.changes = Some(distinct.collect());
        self.accept(against.accept);
        let has_single_tests = self.tested_cases().next().is_some();
        let shares = if has_single_tests { 2 } else { 1 };
        self.sets = sets::judge(&mut self.cases, self.rule.over(shares));
        self.weigh_flags();
        Ok(())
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
            Some(before) if asks_no_model && before.is_unanimous() && after.is_unanimous() => {
                (Basis::Exact, (rule::judge_exactly(before, after), None))
            }
            Some(before) => (Basis::Case, self.rule.judge(before, after)),
        };
        CaseVerdict {
            case: case.id.clone(),
            kind: case.kind,
            target: case.target.clone(),
            model: candidate.system.models[models.candidate].name.clone(),
            stack: self.stack.clone(),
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
