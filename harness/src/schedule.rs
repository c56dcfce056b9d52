//! Which unit to play next. A run against a baseline decides that as its trials come in.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use tripline_core::score::Score;
use tripline_results::counts::Counts;
use tripline_results::gate::{Stopping, Tally};
use tripline_results::trial::Unit;

use crate::plan::Plan;
use crate::progress::Progress;

/// The most trials of a plan that are still to be played.
pub fn trials_left(plan: &Plan, progress: &Progress) -> u64 {
    let unsettled: Option<HashSet<_>> = match Schedule::new(plan, progress) {
        Schedule::Whole(_) => None,
        Schedule::UntilSettled(cases) => Some(
            cases
                .ready
                .iter()
                .map(|unit| (unit.case, unit.model))
                .collect(),
        ),
    };
    let is_open = |unit: &Unit| {
        unsettled
            .as_ref()
            .is_none_or(|open| open.contains(&(unit.case, unit.model)))
    };
    let units = plan.units().filter(is_open);
    units
        .map(|unit| progress.stacks_left(plan, unit).count() as u64)
        .sum()
}

/// The units that a sweep has yet to start.
pub(crate) enum Schedule {
    Whole(Box<dyn Iterator<Item = Unit> + Send>),
    UntilSettled(UntilSettled),
}

impl Schedule {
    pub fn new(plan: &Plan, progress: &Progress) -> Self {
        match &plan.against {
            Some(against) => {
                let stopping = Arc::clone(&against.stopping);
                Self::UntilSettled(UntilSettled::new(plan, progress, stopping))
            }
            None => Self::Whole(Box::new(plan.units())),
        }
    }

    /// `None` when nothing can start until a unit in progress has ended.
    pub fn next_unit(&mut self, plan: &Plan, progress: &Progress) -> Option<Unit> {
        match self {
            Self::Whole(units) => units.find(|unit| progress.has_trials_left(plan, *unit)),
            Self::UntilSettled(cases) => cases.ready.pop_front(),
        }
    }

    /// `score` is of the last trial that `unit` has just played.
    pub fn record(&mut self, plan: &Plan, progress: &Progress, unit: Unit, score: &Score) {
        if let Self::UntilSettled(cases) = self {
            cases.record(plan, progress, unit, score);
        }
    }
}

/// Plays each case in batches, until the gate's verdict on it is settled. The plan has one stack.
pub(crate) struct UntilSettled {
    stopping: Arc<Stopping>,
    ready: VecDeque<Unit>,
    /// By case, then model.
    tracks: Vec<Track>,
}

/// How far one case has got with one model.
#[derive(Clone, Copy, Default)]
struct Track {
    counts: Counts,
    /// Every earlier repeat is done, or in the present batch.
    next_repeat: u32,
    /// The trials of the present batch that have not ended.
    awaited: u32,
}

impl UntilSettled {
    fn new(plan: &Plan, progress: &Progress, stopping: Arc<Stopping>) -> Self {
        let mut schedule = Self {
            stopping,
            ready: VecDeque::new(),
            tracks: Vec::new(),
        };
        for (case, model) in itertools::iproduct!(0..plan.cases.len(), 0..plan.models.len()) {
            schedule.tracks.push(Track {
                counts: progress.begun(case, model).counts,
                ..Track::default()
            });
            schedule.add_batch(plan, progress, case, model);
        }
        // In the plan's order, so that a run that meets its cap has covered its cases evenly.
        let first_batches: HashSet<Unit> = schedule.ready.drain(..).collect();
        schedule.ready = plan
            .units()
            .filter(|unit| first_batches.contains(unit))
            .collect();
        schedule
    }

    fn record(&mut self, plan: &Plan, progress: &Progress, unit: Unit, score: &Score) {
        let track = &mut self.tracks[unit.case * plan.models.len() + unit.model];
        track.counts.add_score(score, plan.cases[unit.case].kind());
        track.awaited -= 1;
        if track.awaited == 0 {
            self.add_batch(plan, progress, unit.case, unit.model);
        }
    }

    fn add_batch(&mut self, plan: &Plan, progress: &Progress, case: usize, model: usize) {
        let track = &mut self.tracks[case * plan.models.len() + model];
        let repeats = plan.options.repeats_of(&plan.cases[case]);
        let so_far = Tally::of(track.counts, plan.cases[case].kind()).out_of(repeats);
        let wanted = self.stopping.trials_to_add(case, model, so_far);
        // A resumed run fills its gaps. Slow or failed trials would otherwise be the ones left out.
        let begun = progress.begun(case, model).repeats;
        while track.next_repeat < repeats
            && (u64::from(track.awaited) < wanted || track.next_repeat < begun)
        {
            let unit = Unit {
                case,
                model,
                repeat: track.next_repeat,
            };
            track.next_repeat += 1;
            if progress.has_trials_left(plan, unit) {
                track.awaited += 1;
                self.ready.push_back(unit);
            }
        }
    }
}
