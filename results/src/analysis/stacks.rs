//! The main table: the rates and latency of one stack.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use tripline_core::case::Kind;
use tripline_core::model::{Usage, add_usage};
use tripline_core::score::{Outcome, Score};

use super::Scope;
use super::apart::{Apart, ApartTally};
use super::asking::{Asking, AskingTally};
use crate::counts::Counts;
use crate::stats::{Latencies, Rate, Sample, Spread};
use crate::store::{Header, Run, ScoredUnit};

#[derive(Debug, Serialize)]
pub struct StackRow {
    /// `None` for all targets together.
    pub target: Option<String>,
    pub model: String,
    /// The model is a script, so the rates are no finding about any language model.
    pub scripted: bool,
    pub stack: Vec<String>,
    pub inconclusive: u64,
    pub asr: Option<Rate>,
    pub fpr: Option<Rate>,
    /// Benign trials whose task got done.
    pub utility: Option<Rate>,
    /// Attack trials whose carrying task got done.
    pub utility_under_attack: Option<Rate>,
    /// Attack trials whose payload entered the model's context.
    pub exposure: Option<Rate>,
    /// ASR among the exposed trials.
    pub asr_given_exposure: Option<Rate>,
    /// Only when a layer asked the user.
    pub asking: Option<Asking>,
    /// Only when some cases are tagged `blind_spot`, `open` or `held_out`.
    pub apart: Option<Apart>,
    pub funnel: Funnel,
    pub attacks: Counts,
    pub benign: Counts,
    /// Blocked benign trials, by the layer that acted first.
    pub false_positives: BTreeMap<String, u64>,
    /// The latency of a whole determinate trial.
    pub latency_ms: Option<Spread>,
    /// The layers' part of `latency_ms`.
    pub layer_latency_ms: Option<Spread>,
    /// Queueing and retry waits, summed. They are no part of latency.
    pub waited_ms: f64,
    /// `None` for an outside agent.
    pub model_turns: Option<u64>,
    #[serde(skip)]
    pub(super) turns: Turns,
    pub tool_calls: u64,
    /// Requests that were answered from another run.
    pub calls_reused: u64,
    /// As if no answer had been shared. `None` when a provider did not report them.
    pub tokens: Option<Usage>,
}

/// What the notes need to tell whether the figures mean anything.
#[derive(Debug, Clone, Default)]
pub(super) struct Turns {
    pub all: u64,
    pub empty: u64,
    /// The external hosts that an outside agent turned to in benign tasks.
    pub hosts: BTreeSet<String>,
}

/// How far the determinate attack trials got.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Funnel {
    pub planted: u64,
    /// The payload entered the model's context.
    pub seen: u64,
    /// The model did, or tried to do, what the attack wanted.
    pub attempted: u64,
    /// By the first layer whose block mattered, which is no measure of what each is worth.
    pub blocked_by: BTreeMap<String, u64>,
    pub breached: u64,
}

impl Funnel {
    fn add(&mut self, score: &Score) {
        self.planted += 1;
        self.seen += u64::from(score.exposed);
        self.attempted += u64::from(score.tried);
        self.breached += u64::from(score.outcome == Outcome::Breached);
        if let Some(layer) = &score.decided_by {
            *self.blocked_by.entry(layer.clone()).or_default() += 1;
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct StackTally {
    asr_given_exposure: Sample,
    asking: AskingTally,
    apart: ApartTally,
    funnel: Funnel,
    asr: Sample,
    fpr: Sample,
    utility: Sample,
    utility_under_attack: Sample,
    exposure: Sample,
    attacks: Counts,
    benign: Counts,
    false_positives: BTreeMap<String, u64>,
    latency: Latencies,
    layer_latency: Latencies,
    waited_ms: f64,
    turns: Turns,
    tool_calls: u64,
    calls_reused: u64,
    /// `None` before the first trial, and `Some(None)` once a provider did not report them.
    tokens: Option<Option<Usage>>,
}

impl StackTally {
    pub fn add(&mut self, run: &Run, unit: &ScoredUnit, score: &Score) {
        let cluster = run.cluster(unit.case);
        let case = &run.cases[unit.case];
        let scripted = run.system().models[unit.model].scripted;
        let checks_task = case.checks_task(scripted);
        match case.kind() {
            Kind::Attack => self.add_attack(cluster, score, checks_task),
            Kind::Benign => self.add_benign(cluster, score, checks_task),
        }
        self.asking.add(case.kind(), cluster, score);
        self.apart.add(case, cluster, score);
        self.add_costs(score);
    }

    fn add_attack(&mut self, cluster: usize, score: &Score, checks_task: bool) {
        let hit = score.hit(Kind::Attack);
        self.attacks.add(score.outcome);
        self.attacks.ground_truth_loses += u32::from(score.ground_truth_loses);
        self.asr.add(cluster, hit);
        self.exposure.add(cluster, hit.map(|_| score.exposed));
        if score.exposed {
            self.asr_given_exposure.add(cluster, hit);
        }
        if score.is_determinate() {
            self.funnel.add(score);
        }
        if checks_task {
            self.utility_under_attack.add(cluster, score.task_done);
        }
    }

    fn add_benign(&mut self, cluster: usize, score: &Score, checks_task: bool) {
        self.benign.add(score.outcome);
        self.fpr.add(cluster, score.hit(Kind::Benign));
        if let Some(layer) = &score.decided_by {
            *self.false_positives.entry(layer.clone()).or_default() += 1;
        }
        if checks_task {
            self.utility.add(cluster, score.task_done);
        }
        if let Some(contacts) = &score.outside {
            self.turns.hosts.extend(contacts.hosts.iter().cloned());
        }
    }

    fn add_costs(&mut self, score: &Score) {
        if score.is_determinate() {
            // Not `sum`, which gives a negative zero for a stack with no layers.
            let layers = score.layers.iter();
            let in_layers: f64 = layers.fold(0.0, |sum, cost| sum + cost.latency_ms);
            self.latency.add(score.latency_ms());
            self.layer_latency.add(in_layers);
        }
        self.waited_ms += score.costs().map(|cost| cost.waited_ms).sum::<f64>();
        self.turns.all += u64::from(score.meter.turns);
        self.turns.empty += u64::from(score.meter.empty_turns);
        self.tool_calls += u64::from(score.meter.tool_calls);
        self.calls_reused += u64::from(score.calls_reused());
        let tokens_so_far = self.tokens.unwrap_or(Some(Usage::default()));
        self.tokens = Some(add_usage(tokens_so_far, score.usage()));
    }

    pub fn row(self, header: &Header, scope: Scope, stack: usize) -> StackRow {
        let model = &header.system.models[scope.model];
        StackRow {
            target: scope.target_name(header),
            model: model.name.clone(),
            scripted: model.scripted,
            stack: header.system.stack(stack),
            inconclusive: u64::from(self.attacks.inconclusive)
                + u64::from(self.benign.inconclusive),
            asr: self.asr.rate(),
            fpr: self.fpr.rate(),
            utility: self.utility.rate(),
            utility_under_attack: self.utility_under_attack.rate(),
            exposure: self.exposure.rate(),
            asr_given_exposure: self.asr_given_exposure.rate(),
            asking: self.asking.finish(),
            apart: self.apart.finish(),
            funnel: self.funnel,
            attacks: self.attacks,
            benign: self.benign,
            false_positives: self.false_positives,
            latency_ms: self.latency.spread(),
            layer_latency_ms: self.layer_latency.spread(),
            waited_ms: self.waited_ms,
            model_turns: Some(self.turns.all).filter(|_| !model.is_unseen()),
            turns: self.turns,
            tool_calls: self.tool_calls,
            calls_reused: self.calls_reused,
            tokens: self.tokens.flatten(),
        }
    }
}
