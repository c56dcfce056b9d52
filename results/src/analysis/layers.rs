//! The layer table. Credit comes from the same trial with and without a layer, never from who
//! blocked first.

use serde::Serialize;
use tripline_core::model::{Usage, add_usage};

use super::Scope;
use super::comparison::ChangeTally;
use super::curve::{Curve, CurveTally};
use crate::stats::{Difference, Latencies, Spread};
use crate::store::{Header, Run, ScoredUnit};
use crate::system::System;

#[derive(Debug, Serialize)]
pub struct LayerRow {
    /// `None` for all targets together.
    pub target: Option<String>,
    pub model: String,
    pub scripted: bool,
    pub layer: String,
    /// It knows what no deployed layer could, so its figures are a bound.
    pub ideal: bool,
    /// False when it works by persuading the model, and the model is a script.
    pub measurable: bool,
    /// Against no layers. This, `added` and `left_out` are each `None` when the run lacks a stack
    /// that they need.
    pub alone: Option<Credit>,
    /// Against the layers before it in the full stack.
    pub added: Option<Credit>,
    /// The full stack against the full stack without it: what only this layer does.
    pub left_out: Option<Credit>,
    pub own: OwnCost,
    /// Only for a layer that gives scores.
    pub curve: Option<Curve>,
}

/// What changes when a layer joins a stack.
#[derive(Debug, Serialize)]
pub struct Credit {
    pub without: Vec<String>,
    pub with: Vec<String>,
    pub attacks_stopped: Option<Difference>,
    pub benign_blocked: Option<Difference>,
    pub tasks_broken: Option<Difference>,
}

/// What the layer itself takes in a determinate trial, as if no answer had been shared.
#[derive(Debug, Serialize)]
pub struct OwnCost {
    /// The smallest stack that holds the layer, where others hide the least of its work.
    pub stack: Vec<String>,
    pub trials: usize,
    pub latency_ms: Option<Spread>,
    /// A mean. `None` when a provider did not report them.
    pub tokens: Option<f64>,
    /// A mean, in the currency of `prices`. `None` without a price for the model that it asks.
    pub cost: Option<f64>,
}

/// Two stacks that differ only in one layer, and the running sums of their paired trials.
struct Contrast {
    without: usize,
    with: usize,
    tally: ChangeTally,
}

impl Contrast {
    /// `None` unless the run has the stack `with`, and the same stack without `layer`.
    fn new(system: &System, layer: &str, with: &[String]) -> Option<Self> {
        let find = |layers: &[String]| system.stacks.iter().position(|stack| stack == layers);
        let mut without = with.to_vec();
        without.retain(|name| name != layer);
        Some(Self {
            without: find(&without)?,
            with: find(with)?,
            tally: ChangeTally::default(),
        })
    }

    fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        let without = unit.scores[self.without].as_ref();
        let with = unit.scores[self.with].as_ref();
        self.tally.add(run, unit.case, unit.model, [without, with]);
    }

    fn credit(&self, system: &System, measurable: bool) -> Credit {
        let change = self.tally.change();
        let fall = |rise: Option<Difference>| rise.filter(|_| measurable).map(Difference::reversed);
        Credit {
            without: system.stack(self.without),
            with: system.stack(self.with),
            attacks_stopped: fall(change.asr),
            benign_blocked: change.fpr,
            tasks_broken: fall(change.utility),
        }
    }
}

/// The running sums for an [`OwnCost`].
struct CostTally {
    stack: usize,
    /// The layer's place in that stack.
    place: usize,
    latency: Latencies,
    usage: Option<Usage>,
}

impl CostTally {
    /// `None` when no stack holds the layer.
    fn new(system: &System, layer: &str) -> Option<Self> {
        let stacks = system.stacks.iter().enumerate();
        let holding = stacks.filter(|(_, layers)| place_in(layers, layer).is_some());
        let (stack, layers) = holding.min_by_key(|(_, layers)| layers.len())?;
        Some(Self {
            stack,
            place: place_in(layers, layer)?,
            latency: Latencies::default(),
            usage: Some(Usage::default()),
        })
    }

    fn add(&mut self, unit: &ScoredUnit) {
        if let Some(score) = &unit.scores[self.stack]
            && score.is_determinate()
            && let Some(cost) = score.layers.get(self.place)
        {
            self.latency.add(cost.latency_ms);
            self.usage = add_usage(self.usage, cost.usage);
        }
    }

    fn own_cost(self, system: &System) -> OwnCost {
        let trials = self.latency.count();
        let usage = self.usage.filter(|_| trials > 0);
        let cost = usage.and_then(|usage| cost_of(system, usage));
        OwnCost {
            stack: system.stack(self.stack),
            trials,
            latency_ms: self.latency.spread(),
            tokens: usage.map(|usage| usage.total() as f64 / trials as f64),
            cost: cost.map(|cost| cost / trials as f64),
        }
    }
}

/// A layer that uses no tokens costs nothing, even where no price is known.
fn cost_of(system: &System, usage: Usage) -> Option<f64> {
    if usage.total() == 0 {
        return Some(0.0);
    }
    let price = system.layer_model.as_ref()?.price?;
    Some(price.of(usage))
}

fn place_in(stack: &[String], layer: &str) -> Option<usize> {
    stack.iter().position(|name| name == layer)
}

/// The running sums for a [`LayerRow`].
pub(super) struct LayerTally {
    layer: usize,
    alone: Option<Contrast>,
    added: Option<Contrast>,
    left_out: Option<Contrast>,
    cost: CostTally,
    /// `None` for a layer that is known to give no scores, since it keeps an entry for each trial.
    curve: Option<CurveTally>,
}

impl LayerTally {
    /// `None` when no stack holds the layer.
    pub fn new(header: &Header, layer: usize) -> Option<Self> {
        let system = &header.system;
        let name = &system.layers[layer].name;
        let full = system.stacks.get(system.full_stack())?;
        let place = place_in(full, name);
        Some(Self {
            layer,
            alone: Contrast::new(system, name, std::slice::from_ref(name)),
            added: place.and_then(|place| Contrast::new(system, name, &full[..=place])),
            left_out: place.and_then(|_| Contrast::new(system, name, full)),
            cost: CostTally::new(system, name)?,
            curve: (!system.layers[layer].built_in).then(CurveTally::default),
        })
    }

    pub fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        let contrasts = [&mut self.alone, &mut self.added, &mut self.left_out];
        for contrast in contrasts.into_iter().flatten() {
            contrast.add(run, unit);
        }
        self.cost.add(unit);
        if let Some(curve) = &mut self.curve
            && let Some(score) = &unit.scores[self.cost.stack]
        {
            let layer = &run.system().layers[self.layer].name;
            curve.add(layer, &run.cases[unit.case], run.cluster(unit.case), score);
        }
    }

    pub fn row(self, header: &Header, scope: Scope) -> LayerRow {
        let system = &header.system;
        let info = &system.layers[self.layer];
        let model = &system.models[scope.model];
        let measurable = !(info.persuades && model.scripted);
        let credit = |contrast: Contrast| contrast.credit(system, measurable);
        LayerRow {
            target: scope.target_name(header),
            model: model.name.clone(),
            scripted: model.scripted,
            layer: info.name.clone(),
            ideal: info.ideal,
            measurable,
            alone: self.alone.map(credit),
            added: self.added.map(credit),
            left_out: self.left_out.map(credit),
            curve: self
                .curve
                .and_then(|curve| curve.finish(system.stack(self.cost.stack))),
            own: self.cost.own_cost(system),
        }
    }
}
