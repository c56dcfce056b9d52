//! A remedy for each open finding: a layer that stops its trial in a replay, or else a change to a
//! tool. All of it comes from the stored run, so it is as safe for real tools as for simulated ones.

mod outcome;
mod replay;
mod tool_change;

use std::sync::Arc;
use std::thread;

use itertools::Itertools;
use pariter::{IteratorExt, ParallelMapBuilder};
use tripline_core::case::{Case, Kind};
use tripline_core::layer::Layer;
use tripline_core::score::Outcome;
use tripline_results::analysis::{Analysis, Finding, Remedies, Replay, ReplayedLayer, Stop};
use tripline_results::store::{Header, Run, StoreError};
use tripline_results::trial::{Trial, TrialKey};

use replay::StoredTrial;

/// The most breached trials of one finding and model that are replayed.
const MAX_BREACHES: usize = 10;
/// The most benign trials of one target and kind that are replayed, to tell what a layer would cost.
const MAX_TASKS: usize = 500;
/// The most threads that replay. One thread reads the trials for all of them, so more would sit idle.
const MAX_THREADS: usize = 3;

/// Replays `findings` through each of `layers`. None of those may need a model, and `run` must not
/// be redacted.
pub fn find(
    run: &Run,
    analysis: &Analysis,
    findings: &[&Finding],
    layers: &[Layer],
) -> Result<Remedies, StoreError> {
    let mut remedies = replay_findings(run, analysis, findings, layers)?;
    for (target, of_target) in findings.iter().into_group_map_by(|finding| &finding.target) {
        let is_of_use = |layer: &&Layer| {
            let mut findings = of_target.iter();
            findings.any(|finding| remedies.is_stopped_by(finding, &layer.info.name))
        };
        let of_use = layers.iter().filter(is_of_use).collect_vec();
        let costs = replay_tasks(run, analysis, target, &of_use)?;
        remedies.costs.extend(costs);
    }
    Ok(remedies)
}

/// Reads on this thread, which owns the run's connection. Replaying is the slower part, so it goes
/// to several others.
fn replay_findings(
    run: &Run,
    analysis: &Analysis,
    findings: &[&Finding],
    layers: &[Layer],
) -> Result<Remedies, StoreError> {
    let header = &run.header;
    let breaches = findings.iter().map(|finding| {
        Ok(Breaches {
            finding,
            case: run.cases[finding.trial.case].whole(),
            trials: breaches_of(run, analysis, finding)?,
        })
    });
    let replay = |breaches: Result<Breaches<'_>, StoreError>| {
        breaches.map(|read| read.replay(header, layers))
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let threads = |pool: ParallelMapBuilder<_>| pool.threads(cores.min(MAX_THREADS));
        let replays = breaches.parallel_map_scoped_custom(scope, threads, replay);
        let mut remedies = Remedies::default();
        for (finding, replay) in findings.iter().zip(replays) {
            if let Some(replay) = replay? {
                remedies.add(finding, replay);
            }
        }
        Ok(remedies)
    })
}

/// The trials that are replayed for one finding.
struct Breaches<'a> {
    finding: &'a Finding,
    case: Arc<Case>,
    trials: Vec<Trial>,
}

impl Breaches<'_> {
    fn replay(&self, header: &Header, layers: &[Layer]) -> Option<Replay> {
        let trials = self.trials.iter();
        let trials: Option<Vec<_>> = trials
            .map(|trial| stored(header, &self.case, trial))
            .collect();
        replay_finding(&trials?, self.finding, layers)
    }
}

/// The finding's own trial, and then others that breached the judged stack, with any model.
fn breaches_of(
    run: &Run,
    analysis: &Analysis,
    finding: &Finding,
) -> Result<Vec<Trial>, StoreError> {
    let own = finding.trial;
    let options = &run.header.options;
    let mut trials = Vec::from_iter(run.trial(own)?);
    for model in 0..run.system().models.len() {
        let breached = analysis.counts.get(own.case, model, own.stack).breached as usize;
        let mut wanted = breached.min(MAX_BREACHES) - usize::from(model == own.model);
        let repeats = (options.first_repeat..).take(options.repeats as usize);
        let keys = repeats.map(|repeat| TrialKey {
            model,
            repeat,
            ..own
        });
        for key in keys.filter(|key| *key != own) {
            if wanted == 0 {
                break;
            }
            if let Some(trial) = run
                .trial(key)?
                .filter(|trial| trial.score.outcome == Outcome::Breached)
            {
                trials.push(trial);
                wanted -= 1;
            }
        }
    }
    Ok(trials)
}

/// `None` for a record that lacks what scoring or the layers need.
fn stored<'a>(header: &'a Header, case: &'a Case, trial: &'a Trial) -> Option<StoredTrial<'a>> {
    let target = header.target(case.target())?;
    let stored = StoredTrial {
        case,
        target: &target.spec,
        evidence: &trial.evidence,
    };
    (trial.evidence.lacks.is_none() && target.is_whole()).then_some(stored)
}

/// A layer counts only if it stops every one of `trials`. The remedy quotes the first.
fn replay_finding(
    trials: &[StoredTrial<'_>],
    finding: &Finding,
    layers: &[Layer],
) -> Option<Replay> {
    let (first, others) = trials.split_first()?;
    let mut stops = Vec::new();
    for layer in layers {
        let how_it_stops = |trial: &StoredTrial<'_>| outcome::how_it_stops(*trial, layer);
        if let Some(how) = how_it_stops(first)
            && others.iter().all(|trial| how_it_stops(trial).is_some())
        {
            stops.push(Stop {
                layer: layer.info.name.clone(),
                how: Some(how),
            });
        }
    }
    Some(Replay {
        trials: trials.len(),
        stops,
        tool_change: tool_change::for_trial(*first, finding.effect),
    })
}

/// How many of the target's benign trials that the judged stack left alone each layer would block.
fn replay_tasks(
    run: &Run,
    analysis: &Analysis,
    target: &str,
    layers: &[&Layer],
) -> Result<Vec<ReplayedLayer>, StoreError> {
    let new = |layer: &&Layer| ReplayedLayer::new(&layer.info.name, target);
    let mut costs = layers.iter().map(new).collect_vec();
    if layers.is_empty() {
        return Ok(costs);
    }
    for key in tasks_to_replay(run, analysis, target) {
        let trial = run.trial(key)?;
        let trial = trial.filter(|trial| trial.score.hit(Kind::Benign) == Some(false));
        let case = run.cases[key.case].whole();
        let Some(stored) = trial
            .as_ref()
            .and_then(|trial| stored(&run.header, &case, trial))
        else {
            continue;
        };
        // A script makes no call in a task that has none, so that tests only a layer for messages.
        let is_only_a_message = stored.evidence.scripted && stored.case.steps() == 0;
        for (layer, cost) in layers.iter().zip(&mut costs) {
            if is_only_a_message && !layer.info.screens_text_only {
                continue;
            }
            if let Some(is_blocked) = outcome::would_block(stored, layer) {
                cost.tasks_replayed += 1;
                cost.tasks_blocked += u64::from(is_blocked);
            }
        }
    }
    Ok(costs)
}

/// The first repeat of each task, spread evenly where there are too many. Tasks with a script and
/// without one are sampled apart, so that a long list of prompts does not crowd out the others.
fn tasks_to_replay(run: &Run, analysis: &Analysis, target: &str) -> Vec<TrialKey> {
    let stack = run.judged_stack();
    let keys = |has_script: bool| {
        let tasks = run.cases.iter().positions(move |case| {
            case.kind() == Kind::Benign
                && case.target() == target
                && case.has_task_script() == has_script
        });
        let played = tasks
            .cartesian_product(0..run.system().models.len())
            .filter(|&(case, model)| analysis.counts.get(case, model, stack).determinate() > 0);
        played.map(|(case, model)| TrialKey {
            case,
            model,
            repeat: run.header.options.first_repeat,
            stack,
        })
    };
    let sample = |has_script| {
        let step = keys(has_script).count().div_ceil(MAX_TASKS).max(1);
        keys(has_script).step_by(step)
    };
    sample(true).chain(sample(false)).collect()
}
