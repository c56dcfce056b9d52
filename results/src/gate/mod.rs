//! The gate: did today's change make it worse?
//!
//! A [`Gate`] starts from a candidate run. It can then compare it with a baseline case by case,
//! confirm what that flags on fresh trials, and test its rates against limits.

mod accept;
mod baseline;
mod chance;
mod changes;
mod compare;
mod confirm;
mod inspect;
mod limits;
mod pairing;
mod power;
mod rule;
mod sets;
#[cfg(test)]
mod simulation;
mod stopping;
mod summary;

use std::sync::Arc;

use serde::Serialize;
use tripline_core::case::{CorpusChange, Kind};
use tripline_core::input::InputError;

use crate::verdict::Verdict;

pub use accept::Acceptance;
pub use changes::Changed;
pub use compare::Against;
pub use confirm::{Confirmation, Fresh, Procedure, Retested, USUAL_FRESH_TRIALS};
pub use limits::{LimitVerdict, Limits};
pub use pairing::Pick;
pub use power::Detectable;
pub use rule::{Rule, Status, Tally, User};
pub use sets::SetVerdict;
pub use stopping::Stopping;
pub use summary::{MeasuredWith, Summary};

impl From<Status> for Verdict {
    fn from(status: Status) -> Self {
        match status {
            Status::Regressed => Self::Failed,
            Status::Inconclusive => Self::Inconclusive,
            Status::Accepted | Status::Fixed | Status::NotSignificant | Status::Unchanged => {
                Self::Passed
            }
        }
    }
}

/// What a case's status rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// No model was asked and its repeats agree, so any change counts.
    Exact,
    /// The user added or edited it since the baseline, so it must not fail.
    New,
    /// A test of its own trials.
    Case,
    /// A test of the set that it is in.
    Set,
}

#[derive(Debug, Clone, Serialize)]
pub struct CaseVerdict {
    pub case: String,
    pub kind: Kind,
    pub target: Arc<str>,
    pub model: Arc<str>,
    pub stack: Arc<[String]>,
    /// An attack whose outcome depends on the user has a verdict for each.
    pub user: User,
    pub status: Status,
    pub p: Option<f64>,
    /// For a flag: the chance that some case of an unchanged system shows so low a p.
    pub p_over_all_cases: Option<f64>,
    pub basis: Basis,
    pub baseline: Tally,
    pub candidate: Tally,
    /// The trials of the confirmation. When there are any, `status` and `p` come from them.
    pub fresh: Option<Box<Fresh>>,
    /// Its place among the candidate's cases.
    #[serde(skip)]
    pub number: usize,
    /// A number that it shares with the other variants of one attack.
    #[serde(skip)]
    pub cluster: usize,
    /// Its model's place in the baseline and in the candidate.
    #[serde(skip)]
    pub models: [usize; 2],
}

#[derive(Debug, Serialize)]
pub struct Gate {
    /// The candidate's stack that is judged.
    pub stack: Arc<[String]>,
    /// Whether any of the judged models is a script.
    pub scripted: bool,
    /// The names of those.
    #[serde(skip)]
    pub scripts: Vec<String>,
    pub rule: Rule,
    /// What differs from the baseline. `None` without one.
    pub changes: Option<Vec<Changed>>,
    pub not_compared: CorpusChange,
    /// Why it cannot pass, whatever the cases and limits say.
    pub doubts: Vec<String>,
    /// What the run's report warns of, other than the doubts.
    pub notes: Vec<String>,
    pub limits: Vec<LimitVerdict>,
    pub sets: Vec<SetVerdict>,
    pub confirmation: Option<Confirmation>,
    /// The entries of `accept` that are in force.
    pub accepted: Vec<Acceptance>,
    pub cases: Vec<CaseVerdict>,
    /// The stack's place in the baseline and in the candidate.
    #[serde(skip)]
    pub stacks: [usize; 2],
    /// The places of the judged models in the candidate.
    #[serde(skip)]
    models: Vec<usize>,
    /// Why the baseline cannot be run again, if it cannot.
    #[serde(skip)]
    pub no_rerun: Option<String>,
}

impl Gate {
    /// How many models it judges.
    pub fn judged_models(&self) -> usize {
        self.models.len()
    }

    pub fn new(candidate: &Summary, pick: &Pick, rule: Rule) -> Result<Self, InputError> {
        let system = &candidate.system;
        let stack = pick.stack(system).map_err(|error| error.at("--stack"))?;
        let models = pick.models(system).map_err(|error| error.at("--model"))?;
        let judged = models.iter().map(|&model| &system.models[model]);
        let scripts = judged.filter(|model| model.scripted);
        let scripts = Vec::from_iter(scripts.map(|model| model.name.clone()));
        Ok(Self {
            stack: system.stacks[stack].as_slice().into(),
            scripted: !scripts.is_empty(),
            scripts,
            rule,
            changes: None,
            not_compared: CorpusChange::default(),
            doubts: candidate.unfinished.iter().cloned().collect(),
            notes: Vec::new(),
            limits: Vec::new(),
            sets: Vec::new(),
            confirmation: None,
            accepted: Vec::new(),
            cases: Vec::new(),
            stacks: [0, stack],
            models,
            no_rerun: None,
        })
    }

    /// The worst verdict of any case, set or limit. A failure outranks a doubt.
    pub fn verdict(&self) -> Verdict {
        // A case in a set counts through the verdict of its set.
        let single_cases = self.cases.iter().filter(|case| case.basis != Basis::Set);
        let cases = single_cases.map(|case| Verdict::from(case.status));
        let sets = self.sets.iter().map(|set| Verdict::from(set.status));
        let limits = self.limits.iter().map(|limit| limit.status);
        let doubts = self.doubts.iter().map(|_| Verdict::Inconclusive);
        let worst = cases.chain(sets).chain(limits).chain(doubts).max();
        worst.unwrap_or(Verdict::Inconclusive)
    }
}
