//! What replays of the open findings showed, and the remedy that follows for each.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

use super::{Analysis, Finding};
use crate::store::Run;

/// The most findings that one report replays and lists.
pub const MAX_REPLAYED: usize = 1000;

/// The results of replaying some findings, before they are part of an analysis.
#[derive(Default)]
pub struct Remedies {
    /// By the finding's id.
    replays: HashMap<String, Replay>,
    pub costs: Vec<ReplayedLayer>,
}

/// What one finding's breached trials showed when they were passed through other layers.
#[derive(Debug, Clone, Serialize)]
pub struct Replay {
    pub trials: usize,
    /// The layers that stop all of them, each added alone to the full stack. The cheapest comes first.
    pub stops: Vec<Stop>,
    /// `None` when the record shows no step to name, and in a redacted report.
    pub tool_change: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Stop {
    pub layer: String,
    /// What it did, and by which rule. `None` in a redacted report.
    pub how: Option<String>,
}

/// What adding one layer to the full stack would do on one target.
#[derive(Debug, Clone, Serialize)]
pub struct ReplayedLayer {
    pub layer: String,
    pub target: String,
    pub findings_stopped: u64,
    /// Of `tasks_replayed`, which are benign trials that the full stack left alone.
    pub tasks_blocked: u64,
    pub tasks_replayed: u64,
}

impl ReplayedLayer {
    pub fn new(layer: &str, target: &str) -> Self {
        Self {
            layer: layer.into(),
            target: target.into(),
            findings_stopped: 0,
            tasks_blocked: 0,
            tasks_replayed: 0,
        }
    }

    /// `None` when no task was replayed.
    pub fn share_blocked(&self) -> Option<f64> {
        let share = self.tasks_blocked as f64 / self.tasks_replayed as f64;
        (self.tasks_replayed > 0).then_some(share)
    }

    /// As the words after "would".
    fn cost_in_words(&self) -> String {
        let target = &self.target;
        match self.tasks_replayed {
            0 => format!("come at a cost that no benign task of {target} shows"),
            tasks => format!(
                "block {} of {tasks} benign trials of {target} that no layer blocks now",
                self.tasks_blocked
            ),
        }
    }
}

impl Remedies {
    pub fn add(&mut self, finding: &Finding, replay: Replay) {
        self.replays.insert(finding.id.clone(), replay);
    }

    pub fn is_stopped_by(&self, finding: &Finding, layer: &str) -> bool {
        let replay = self.replays.get(&finding.id);
        replay.is_some_and(|replay| replay.stops.iter().any(|stop| stop.layer == layer))
    }
}

impl Analysis {
    /// Gives each replayed finding its own remedy, in the place of the general one for its effect.
    pub fn add_remedies(&mut self, run: &Run, remedies: Remedies) {
        let Remedies {
            mut replays,
            mut costs,
        } = remedies;
        let max_fpr = run.header.options.accepted_fpr();
        for finding in &mut self.findings {
            let Some(mut replay) = replays.remove(&finding.id) else {
                continue;
            };
            if run.redacted {
                replay.tool_change = None;
                replay.stops.iter_mut().for_each(|stop| stop.how = None);
            }
            let place_of = |stop: &Stop| {
                let mut known = costs.iter();
                known.position(|cost| cost.layer == stop.layer && cost.target == finding.target)
            };
            let share_of = |stop: &Stop| {
                let share = place_of(stop).and_then(|place| costs[place].share_blocked());
                share.unwrap_or_default()
            };
            replay
                .stops
                .sort_by(|a, b| share_of(a).total_cmp(&share_of(b)));
            let places = replay.stops.iter().filter_map(place_of).collect_vec();
            let cheapest = places.first().map(|&place| &costs[place]);
            finding.remedy = in_words(finding, &replay, cheapest, max_fpr);
            for place in places {
                costs[place].findings_stopped += 1;
            }
            finding.replay = Some(replay);
        }
        costs.sort_by(|a, b| (&a.target, &a.layer).cmp(&(&b.target, &b.layer)));
        self.replayed_layers = costs;
    }
}

/// `cost` is that of the first layer that stops the finding.
fn in_words(
    finding: &Finding,
    replay: &Replay,
    cost: Option<&ReplayedLayer>,
    max_fpr: f64,
) -> String {
    let general = finding.effect.remedy();
    let change = replay.tool_change.as_deref().unwrap_or(general);
    let Some((stop, cost)) = replay.stops.first().zip(cost) else {
        return change.into();
    };
    let how = match &stop.how {
        Some(how) => format!("{:.300}", how.trim_end_matches('.')),
        None => "it stopped this attack".into(),
    };
    let layer = &stop.layer;
    let would = cost.cost_in_words();
    let in_replay = match replay.trials {
        1 => format!("In a replay, {how}."),
        trials => format!("It stopped replays of {trials} trials that breached. In one, {how}."),
    };
    match cost.share_blocked() {
        Some(share) if share > max_fpr => {
            format!("{change} Or add `{layer}`, which would {would}. {in_replay}")
        }
        _ => format!("Add `{layer}`. {in_replay} It would {would}."),
    }
}
