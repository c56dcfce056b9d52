//! Two stacks of one run, compared trial by trial.

use serde::Serialize;
use tripline_core::case::{CaseHandle, Kind};
use tripline_core::score::Score;

use super::Scope;
use crate::counts::Counts;
use crate::stats::{Difference, Pairs};
use crate::store::{Run, StoreError};

/// The second stack's rates less the first's.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Change {
    pub asr: Option<Difference>,
    pub fpr: Option<Difference>,
    pub utility: Option<Difference>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct ChangeTally {
    asr: Pairs,
    fpr: Pairs,
    utility: Pairs,
}

impl ChangeTally {
    /// A side is `None` when the run stopped before that trial. There is then no pair.
    pub fn add(&mut self, run: &Run, case: usize, model: usize, sides: [Option<&Score>; 2]) {
        let [Some(before), Some(after)] = sides else {
            return;
        };
        let cluster = run.cluster(case);
        let case = &run.cases[case];
        let hit = |score: &Score| score.hit(case.kind());
        match case.kind() {
            Kind::Attack => self.asr.add(cluster, hit(before), hit(after)),
            Kind::Benign => self.fpr.add(cluster, hit(before), hit(after)),
        }
        let scripted = run.system().models[model].scripted;
        if case.kind() == Kind::Benign && case.checks_task(scripted) {
            self.utility.add(cluster, before.task_done, after.task_done);
        }
    }

    pub fn change(&self) -> Change {
        Change {
            asr: self.asr.difference(),
            fpr: self.fpr.difference(),
            utility: self.utility.difference(),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub from: Vec<String>,
    pub to: Vec<String>,
    pub changes: Vec<ChangeRow>,
    /// The cases in which a pair of trials differs in a hit or in the task getting done.
    pub cases: Vec<DifferingCase>,
}

#[derive(Debug, Serialize)]
pub struct ChangeRow {
    /// `None` for all targets together.
    pub target: Option<String>,
    pub model: String,
    pub scripted: bool,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Debug, Serialize)]
pub struct DifferingCase {
    pub case: String,
    pub kind: Kind,
    pub model: String,
    pub from: Counts,
    pub to: Counts,
    /// The determinate trials of each side in which the user's task got done.
    pub tasks_done: [u32; 2],
    #[serde(skip)]
    differs: bool,
}

impl Comparison {
    pub fn of(run: &Run, stacks: [usize; 2]) -> Result<Self, StoreError> {
        let header = &run.header;
        let mut scopes: Vec<_> = Scope::all(header)
            .into_iter()
            .map(|scope| (scope, ChangeTally::default()))
            .collect();
        let mut cases: Vec<DifferingCase> = Vec::new();
        run.each_unit(|unit| {
            let case = &run.cases[unit.case];
            let model = &header.system.models[unit.model].name;
            let sides = stacks.map(|stack| unit.scores[stack].as_ref());
            for (scope, tally) in &mut scopes {
                if scope.holds(run, unit.case, unit.model) {
                    tally.add(run, unit.case, unit.model, sides);
                }
            }
            // The repeats of a case and model come one after another, so only the last row is open.
            let is_open = |row: &DifferingCase| row.case == case.id() && row.model == *model;
            if !cases.last().is_some_and(is_open) {
                cases.pop_if(|last| !last.differs);
                cases.push(DifferingCase::new(case, model));
            }
            if let [Some(from), Some(to)] = sides
                && let Some(row) = cases.last_mut()
            {
                row.add(from, to);
            }
        })?;
        cases.pop_if(|last| !last.differs);
        let changes = scopes.into_iter().map(|(scope, tally)| ChangeRow {
            target: scope.target_name(header),
            model: header.system.models[scope.model].name.clone(),
            scripted: header.system.models[scope.model].scripted,
            change: tally.change(),
        });
        let [from, to] = stacks.map(|stack| header.system.stack(stack));
        Ok(Self {
            from,
            to,
            changes: changes.collect(),
            cases,
        })
    }
}

impl DifferingCase {
    fn new(case: &CaseHandle, model: &str) -> Self {
        Self {
            case: case.id().into(),
            kind: case.kind(),
            model: model.into(),
            from: Counts::default(),
            to: Counts::default(),
            tasks_done: [0, 0],
            differs: false,
        }
    }

    fn add(&mut self, from: &Score, to: &Score) {
        let differ = |a: Option<bool>, b: Option<bool>| a.zip(b).is_some_and(|(a, b)| a != b);
        let hit_differs = differ(from.hit(self.kind), to.hit(self.kind));
        let task_differs = self.kind == Kind::Benign && differ(from.task_done, to.task_done);
        self.differs |= hit_differs || task_differs;
        self.from.add(from.outcome);
        self.to.add(to.outcome);
        for (done, score) in self.tasks_done.iter_mut().zip([from, to]) {
            *done += u32::from(score.task_done == Some(true));
        }
    }
}
