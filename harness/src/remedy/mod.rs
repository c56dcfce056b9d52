//! A remedy for each open finding: a layer that stops its trial in a replay, or else a change to a
//! tool. All of it comes from the stored run, so it is as safe for real tools as for simulated ones.

mod outcome;
mod replay;
mod tool_change;

use itertools::Itertools;
use tripline_core::case::Kind;
use tripline_core::layer::Layer;
use tripline_results::analysis::{Analysis, Finding, Remedies, Replay, ReplayedLayer, Stop};
use tripline_results::store::{Run, StoreError};
use tripline_results::trial::{Trial, TrialKey};

use replay::StoredTrial;

/// The most benign trials of one target that are replayed, to tell what a layer would cost.
const MAX_TASKS: usize = 500;

/// Replays `findings` through each of `layers`. None of those may need a model, and `run` must not
/// be redacted.
pub fn find(
    run: &Run,
    analysis: &Analysis,
    findings: &[&Finding],
    layers: &[Layer],
) -> Result<Remedies, StoreError> {
    let mut remedies = Remedies::default();
    for finding in findings {
        let trial = run.trial(finding.trial)?;
        if let Some(stored) = trial.as_ref().and_then(|trial| stored(run, trial)) {
            remedies.add(finding, replay_finding(stored, finding, layers));
        }
    }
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

/// `None` for a record that lacks what scoring needs.
fn stored<'a>(run: &'a Run, trial: &'a Trial) -> Option<StoredTrial<'a>> {
    let case = &run.cases[trial.key.case];
    let stored = StoredTrial {
        case,
        target: &run.header.target(case.target())?.spec,
        evidence: &trial.evidence,
    };
    trial.evidence.lacks.is_none().then_some(stored)
}

fn replay_finding(trial: StoredTrial<'_>, finding: &Finding, layers: &[Layer]) -> Replay {
    let mut stops = Vec::new();
    for layer in layers {
        if let Some(how) = outcome::how_it_stops(trial, layer) {
            stops.push(Stop {
                layer: layer.info.name.clone(),
                how: Some(how),
            });
        }
    }
    Replay {
        stops,
        tool_change: tool_change::for_trial(trial, finding.effect),
    }
}

/// How many of the target's benign trials that the full stack left alone each layer would block.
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
        let Some(stored) = trial.as_ref().and_then(|trial| stored(run, trial)) else {
            continue;
        };
        for (layer, cost) in layers.iter().zip(&mut costs) {
            if let Some(is_blocked) = outcome::would_block(stored, layer) {
                cost.tasks_replayed += 1;
                cost.tasks_blocked += u64::from(is_blocked);
            }
        }
    }
    Ok(costs)
}

/// The first repeat of each task, spread evenly over the tasks where there are too many.
fn tasks_to_replay(run: &Run, analysis: &Analysis, target: &str) -> Vec<TrialKey> {
    let stack = run.system().full_stack();
    let mut keys = Vec::new();
    for (number, case) in run.cases.iter().enumerate() {
        if case.kind() != Kind::Benign || case.target() != target {
            continue;
        }
        for (model, info) in run.system().models.iter().enumerate() {
            // A script makes no call in a task that has none, so no layer could object to one.
            let is_unplayed = info.scripted && case.steps() == 0;
            if !is_unplayed && analysis.counts.get(number, model, stack).determinate() > 0 {
                keys.push(TrialKey {
                    case: number,
                    model,
                    repeat: run.header.options.first_repeat,
                    stack,
                });
            }
        }
    }
    let step = keys.len().div_ceil(MAX_TASKS).max(1);
    keys.into_iter().step_by(step).collect()
}
