//! The fresh trials that a run already has, in the folders `confirm-1`, `confirm-2` and so on.
//!
//! They are kept and counted at every later gate. Drawing again would give a regression a second
//! chance to pass.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tripline_core::case::CaseHandle;
use tripline_results::analysis::Analysis;
use tripline_results::counts::Counts;
use tripline_results::gate::Tally;
use tripline_results::spending::Spent;
use tripline_results::store::{Run, Status, StoreError};
use tripline_results::system::System;

use crate::terminal::output::tell;
use crate::terminal::summary::tell_warnings;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Baseline,
    Candidate,
}

impl Side {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Candidate => "candidate",
        }
    }

    /// This side's half of a pair of the gate's, such as `Gate::stacks`.
    pub fn pick(self, [baseline, candidate]: [usize; 2]) -> usize {
        match self {
            Self::Baseline => baseline,
            Self::Candidate => candidate,
        }
    }
}

/// One run of fresh trials: some cases, on one side's model and stack.
pub struct FreshRun {
    pub folder: PathBuf,
    pub run: Run,
    pub analysis: Analysis,
}

pub struct FreshRuns {
    runs: Vec<FreshRun>,
    /// The first `confirm-N` that is not there yet.
    pub next_folder: PathBuf,
}

impl FreshRuns {
    pub fn of(candidate: &Run) -> Result<Self, StoreError> {
        let mut runs = Vec::new();
        let mut number = 1;
        loop {
            let folder = candidate.path().with_file_name(format!("confirm-{number}"));
            let Ok(entries) = folder.read_dir() else {
                return Ok(Self {
                    runs,
                    next_folder: folder,
                });
            };
            for folder in entries.flatten().map(|entry| entry.path()).sorted() {
                runs.extend(FreshRun::open(&folder)?);
            }
            number += 1;
        }
    }

    /// Those that played `subject` on this side, and hold one of `cases`.
    pub fn playing(&self, side: Side, subject: &System, cases: &[CaseHandle]) -> Vec<&FreshRun> {
        let holds_a_case =
            |fresh: &&FreshRun| cases.iter().any(|case| fresh.place_of(case).is_some());
        let runs = self.runs.iter().filter(|fresh| fresh.played(side, subject));
        runs.filter(holds_a_case).collect()
    }

    /// The first repeat number that none of them has used.
    pub fn first_unused_repeat(&self) -> u32 {
        let options = self.runs.iter().map(|fresh| &fresh.run.header.options);
        let ends = options.map(|options| options.first_repeat.saturating_add(options.repeats));
        ends.max().unwrap_or(0)
    }

    /// Each counts on from what was spent before it, so the highest count is the whole.
    pub fn spent_with(&self, candidate: Spent) -> Spent {
        let all = self.runs.iter().map(|fresh| fresh.run.spent);
        all.chain([candidate])
            .max_by_key(|spent| spent.calls)
            .unwrap_or(candidate)
    }
}

impl FreshRun {
    /// `None` for a folder that was left before its run was made.
    fn open(folder: &Path) -> Result<Option<Self>, StoreError> {
        let run = match Run::open(folder) {
            Err(StoreError::Missing(_)) => return Ok(None),
            opened => opened?,
        };
        Ok(Some(Self {
            folder: folder.into(),
            analysis: Analysis::of(&run)?,
            run,
        }))
    }

    fn played(&self, side: Side, subject: &System) -> bool {
        let name = self
            .folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let own = self.run.system();
        let is_same_model = own.models[0].name == subject.models[0].name;
        name.starts_with(side.name())
            && is_same_model
            && own.stacks == subject.stacks
            // The candidate is the run that holds it. A baseline may be another at each gate.
            && (side == Side::Candidate || as_played(own).changes_to(&as_played(subject)).is_empty())
    }

    fn place_of(&self, case: &CaseHandle) -> Option<usize> {
        self.run.cases.iter().position(|own| own.id() == case.id())
    }

    pub fn is_finished(&self) -> bool {
        self.run.status == Status::Finished
    }

    /// The run's own words for a cap would count the candidate's calls in, and name `resume`.
    pub fn tell_warnings(&self) {
        match self.run.header.options.caps.reached(self.run.spent) {
            Some((flag, _)) if !self.is_finished() => tell(format_args!(
                "warning: the fresh trials reached their cap; gate again with a higher {flag}."
            )),
            _ => tell_warnings(&self.analysis),
        }
    }

    /// Whether it ran to its end, and most of this case's trials were inconclusive.
    fn had_an_outage(&self, case: &CaseHandle) -> bool {
        let tally = self.tally(case);
        self.is_finished() && tally.inconclusive > tally.trials
    }

    /// A trial that a stop left out is as unknown as one that failed.
    fn tally(&self, case: &CaseHandle) -> Tally {
        let Some(place) = self.place_of(case) else {
            return Tally::default();
        };
        let counts: Counts = self.analysis.counts.get(place, 0, 0);
        let mut tally = Tally::of(counts, case.kind());
        tally.inconclusive =
            u64::from(self.run.header.options.repeats).saturating_sub(tally.trials);
        tally
    }
}

/// How many trials of a case need not be played again. Those that an outage spoilt do.
pub fn trials_that_stand(runs: &[&FreshRun], case: &CaseHandle) -> u64 {
    let standing = |fresh: &&FreshRun| match fresh.had_an_outage(case) {
        true => fresh.tally(case).trials,
        false => fresh.tally(case).total(),
    };
    runs.iter().map(standing).sum()
}

/// Whether the run at `place` had an outage in this case, and a later one has played it again.
pub fn is_made_up_for(runs: &[&FreshRun], place: usize, case: &CaseHandle) -> bool {
    let mut later = runs[place + 1..].iter();
    runs[place].had_an_outage(case) && later.any(|fresh| fresh.place_of(case).is_some())
}

/// All the trials of one case in these runs, but for the inconclusive ones that were played again.
pub fn tally(runs: &[&FreshRun], case: &CaseHandle) -> Tally {
    let of_run = |place: usize| {
        let mut tally = runs[place].tally(case);
        if is_made_up_for(runs, place, case) {
            tally.inconclusive = 0;
        }
        tally
    };
    (0..runs.len()).map(of_run).sum()
}

/// Without what may differ between a baseline and its rerun: prices, the ids that were reported,
/// and the server, which is always the candidate's.
fn as_played(system: &System) -> System {
    let mut system = system.clone();
    for model in system.all_models_mut() {
        model.price = None;
        model.reported.clear();
        if let Some(settings) = model.settings.as_object_mut() {
            settings.remove("base_url");
        }
    }
    system
}
