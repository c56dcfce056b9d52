//! What replays of the open findings showed, and the remedy that follows for each.

use std::cmp::Reverse;
use std::collections::HashMap;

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
    /// The layers that stop all of them, each added alone to the judged stack. The best comes first.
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

/// What adding one layer to the judged stack would do on one target.
#[derive(Debug, Clone, Serialize)]
pub struct ReplayedLayer {
    pub layer: String,
    pub target: String,
    pub findings_stopped: u64,
    /// Of `tasks_replayed`, which are benign trials that the judged stack left alone.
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

    /// Whether it newly blocks no more than the accepted share of tasks.
    pub fn is_affordable(&self, max_fpr: f64) -> bool {
        self.share_blocked().unwrap_or_default() <= max_fpr
    }

    /// The lower, the better. An affordable layer goes by the findings that it stops, so that few
    /// layers mend a whole target. Any other goes by its cost.
    pub fn rank(&self, max_fpr: f64) -> (bool, Reverse<u64>, u64) {
        let is_affordable = self.is_affordable(max_fpr);
        let stopped = if is_affordable {
            self.findings_stopped
        } else {
            0
        };
        let blocked_per_million = self.share_blocked().unwrap_or_default() * 1e6;
        (!is_affordable, Reverse(stopped), blocked_per_million as u64)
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
        for cost in &mut costs {
            let findings = self.findings.iter();
            let of_target = findings.filter(|finding| finding.target == cost.target);
            let stops = of_target.filter_map(|finding| replays.get(&finding.id));
            let stops = stops.flat_map(|replay| &replay.stops);
            cost.findings_stopped = stops.filter(|stop| stop.layer == cost.layer).count() as u64;
        }
        for finding in &mut self.findings {
            let Some(mut replay) = replays.remove(&finding.id) else {
                continue;
            };
            if run.redacted {
                replay.tool_change = None;
                replay.stops.iter_mut().for_each(|stop| stop.how = None);
            }
            let cost_of = |stop: &Stop| {
                let mut known = costs.iter();
                known.find(|cost| cost.layer == stop.layer && cost.target == finding.target)
            };
            replay
                .stops
                .sort_by_key(|stop| cost_of(stop).map(|cost| cost.rank(max_fpr)));
            let best = replay.stops.first().and_then(cost_of);
            finding.remedy = in_words(finding, &replay, best, max_fpr).into();
            finding.replay = Some(Box::new(replay));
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
    match cost.is_affordable(max_fpr) {
        true => format!("Add `{layer}`. {in_replay} It would {would}."),
        false => format!("{change} Or add `{layer}`, which would {would}. {in_replay}"),
    }
}
