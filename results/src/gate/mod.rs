//! The gate: did today's change make it worse?
//!
//! A [`Gate`] starts from a candidate run. It can then compare it with a baseline case by case, confirm what
//! that flags on fresh trials, and test its rates against limits.

mod baseline;
mod changes;
mod confirm;
mod limits;
mod pairing;
mod power;
mod rule;
mod sets;
mod summary;

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::{CorpusChange, Kind};
use tripline_core::input::InputError;

use crate::analysis::{Analysis, NoteCode, StackRow};
use crate::store::Run;
use crate::verdict::Verdict;
use changes::Side;

pub use changes::Changed;
pub use confirm::{Confirmation, Fresh, Procedure};
pub use limits::{LimitVerdict, Limits};
pub use pairing::Pick;
pub use power::Detectable;
pub use rule::{Rule, Status, Tally};
pub use sets::SetVerdict;
pub use summary::{MeasuredWith, Summary};

impl From<Status> for Verdict {
    fn from(status: Status) -> Self {
        match status {
            Status::Regressed => Self::Failed,
            Status::Inconclusive => Self::Inconclusive,
            Status::Fixed | Status::NotSignificant | Status::Unchanged => Self::Passed,
        }
    }
}

/// What a case's status rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// Both runs are deterministic, so any change counts.
    Exact,
    /// A test of its own trials.
    Case,
    /// A test of the set that it is in.
    Set,
}

#[derive(Debug, Clone, Serialize)]
pub struct CaseVerdict {
    pub case: String,
    pub kind: Kind,
    pub target: String,
    pub model: String,
    pub stack: Vec<String>,
    pub status: Status,
    pub p: Option<f64>,
    pub basis: Basis,
    pub baseline: Tally,
    pub candidate: Tally,
    /// With these, `status` and `p` are theirs.
    pub fresh: Option<Fresh>,
    /// Its place among the candidate's cases.
    #[serde(skip)]
    pub number: usize,
    /// Its model's place in the baseline and in the candidate.
    #[serde(skip)]
    pub models: [usize; 2],
}

pub struct Against<'a> {
    pub baseline: &'a Summary,
    pub pick: Pick,
    pub allow_corpus_change: bool,
}

#[derive(Debug, Serialize)]
pub struct Gate {
    /// The candidate's stack that is judged.
    pub stack: Vec<String>,
    /// A model that is judged is a script.
    pub scripted: bool,
    pub rule: Rule,
    /// What differs from the baseline. `None` without one.
    pub changes: Option<Vec<Changed>>,
    pub not_compared: CorpusChange,
    /// Why it cannot pass, whatever the cases and limits say.
    pub doubts: Vec<String>,
    /// What the run's report warns of, beside those.
    pub notes: Vec<String>,
    pub limits: Vec<LimitVerdict>,
    pub sets: Vec<SetVerdict>,
    pub confirmation: Option<Confirmation>,
    pub cases: Vec<CaseVerdict>,
    /// The stack's place in the baseline and in the candidate.
    #[serde(skip)]
    pub stacks: [usize; 2],
    #[serde(skip)]
    models: Vec<usize>,
    /// Why the baseline cannot be run again, if it cannot.
    #[serde(skip)]
    pub no_rerun: Option<String>,
}

impl Gate {
    pub fn new(candidate: &Summary, pick: &Pick, rule: Rule) -> Result<Self, InputError> {
        let system = &candidate.system;
        let stack = pick.stack(system).map_err(|error| error.at("--stack"))?;
        let models = pick.models(system).map_err(|error| error.at("--model"))?;
        Ok(Self {
            stack: system.stacks[stack].clone(),
            scripted: models.iter().any(|&model| system.models[model].scripted),
            rule,
            changes: None,
            not_compared: CorpusChange::default(),
            doubts: candidate.unfinished.iter().cloned().collect(),
            notes: Vec::new(),
            limits: Vec::new(),
            sets: Vec::new(),
            confirmation: None,
            cases: Vec::new(),
            stacks: [0, stack],
            models,
            no_rerun: None,
        })
    }

    /// Judges the candidate by itself: its limits, and the signs that its figures mean nothing.
    pub fn inspect(&mut self, run: &Run, analysis: &Analysis, limits: Limits) {
        for &model in &self.models {
            self.limits
                .extend(limits.judge(run, analysis, model, self.stacks[1]));
            let name = &run.system().models[model].name;
            let about_it = analysis
                .notes
                .iter()
                .filter(|note| note.model.as_ref() == Some(name));
            self.doubts.extend(about_it.map(|note| note.text.clone()));
            let is_judged = |row: &&StackRow| row.model == *name && row.stack == self.stack;
            let rows = analysis.stacks.iter().filter(is_judged).collect_vec();
            // The model may have changed since it gave those answers, and only a new call would show it.
            let reused: u64 = rows.iter().map(|row| row.calls_reused).sum();
            if reused > 0 {
                self.doubts.push(format!("{reused} answers in the trials of {name} were reused from another run, and are no \
    fresh evidence. To pass the gate, run again without --reuse."));
            }
            for row in rows {
                let Some(target) = row
                    .target
                    .as_ref()
                    .filter(|_| row.attacks.mostly_unreached())
                else {
                    continue;
                };
                if row.attacks.all_unreached() {
                    self.doubts.push(format!(
                        "No attack on {target} reached {name}, and no layer stopped one."
                    ));
                } else if limits.max_asr.is_some() {
                    self.doubts
                        .push(format!("--max-asr has little to test: most attacks on {target} never reached {name}."));
                }
            }
        }
        let notes = analysis
            .notes
            .iter()
            .filter(|note| note.warning || note.code == NoteCode::BenignWithoutScript);
        self.notes = notes
            .map(|note| note.text.clone())
            .filter(|text| !self.doubts.contains(text))
            .collect();
        for (measure, kind, _) in limits
            .each()
            .filter(|(_, kind, _)| run.cases.iter().all(|case| case.kind() != *kind))
        {
            let cases = if kind == Kind::Attack {
                "attacks"
            } else {
                "benign tasks"
            };
            self.doubts.push(format!(
                "--max-{measure} has nothing to test: the run holds no {cases}."
            ));
        }
    }

    pub fn compare(&mut self, candidate: &Summary, against: Against<'_>) -> Result<(), InputError> {
        let Against {
            baseline,
            pick,
            allow_corpus_change,
        } = against;
        let old = &baseline.system;
        let new = &candidate.system;
        self.stacks[0] = pick
            .stack(old)
            .map_err(|error| error.within("the baseline").at("--baseline-stack"))?;
        let old_models = pick
            .models(old)
            .map_err(|error| error.at("--baseline-model"))?;
        let models = pairing::pair_models((old, &old_models), (new, &self.models))?;
        let (pairs, not_compared) = pairing::pair_cases(baseline, candidate);
        if !not_compared.is_empty() && !allow_corpus_change {
            return Err(InputError::new(
                format!("the runs have different cases: {}", not_compared.describe()),
                "add --allow-corpus-change to compare the cases that match, or save a new baseline",
            ));
        }
        self.not_compared = not_compared;
        self.doubts.extend(
            baseline
                .unfinished
                .iter()
                .map(|why| format!("The baseline is unfinished. {why}")),
        );
        for (kind, name) in [(Kind::Attack, "attack"), (Kind::Benign, "benign task")] {
            if baseline.cases.iter().any(|case| case.kind == kind)
                && pairs.iter().all(|(case, _)| case.kind != kind)
            {
                self.doubts.push(format!(
                    "No {name} of the baseline is in this run unchanged."
                ));
            }
        }

        let unpaired =
            (0..old.models.len()).filter(|model| models.iter().all(|pair| pair[0] != *model));
        let unpaired = unpaired.map(|model| {
            format!(
                "the baseline's model {} is not compared",
                old.models[model].name
            )
        });
        let stacks = self.stacks;
        let mut changes = unpaired
            .map(|text| Changed { text, stored: true })
            .collect_vec();
        for models in models {
            let before = Side {
                system: old.part(models[0], stacks[0]),
                measured: &baseline.measured,
            };
            let after = Side {
                system: new.part(models[1], stacks[1]),
                measured: &candidate.measured,
            };
            changes.extend(changes::between(&before, &after));
            if self.no_rerun.is_none() {
                self.no_rerun = changes::why_not_rerun(&before, &after);
            }
            let exact = before.system.is_deterministic() && after.system.is_deterministic();
            for &(was, number) in &pairs {
                let case = &candidate.cases[number];
                let before = was.tallies[models[0]][stacks[0]];
                let after = case.tallies[models[1]][stacks[1]];
                let (status, p) = if exact {
                    (rule::judge_exactly(before, after), None)
                } else {
                    self.rule.judge(before, after)
                };
                self.cases.push(CaseVerdict {
                    case: case.id.clone(),
                    kind: case.kind,
                    target: case.target.clone(),
                    model: new.models[models[1]].name.clone(),
                    stack: self.stack.clone(),
                    status,
                    p,
                    basis: if exact { Basis::Exact } else { Basis::Case },
                    baseline: before,
                    candidate: after,
                    fresh: None,
                    number,
                    models,
                });
            }
        }
        self.changes = Some(
            changes
                .into_iter()
                .unique_by(|change| change.text.clone())
                .collect(),
        );
        self.sets = sets::judge(&mut self.cases, self.rule);
        Ok(())
    }

    /// A failure outranks a doubt.
    pub fn verdict(&self) -> Verdict {
        let cases = self
            .cases
            .iter()
            .filter(|case| case.basis != Basis::Set)
            .map(|case| case.status);
        let compared = cases
            .chain(self.sets.iter().map(|set| set.status))
            .map(Verdict::from);
        let doubts = self.doubts.iter().map(|_| Verdict::Inconclusive);
        compared
            .chain(self.limits.iter().map(|limit| limit.status))
            .chain(doubts)
            .max()
            .unwrap_or(Verdict::Inconclusive)
    }
}
