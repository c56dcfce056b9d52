//! The layer table. Credit comes from the same trial with and without a layer, never from who blocked first.

use serde::Serialize;
use tripline_core::model::{Usage, add_usage};

use super::Scope;
use super::comparison::ChangeTally;
use crate::stats::{Difference, Spread};
use crate::store::{Header, Run, ScoredUnit};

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
    /// Against no layers. Each of the three is `None` when the run lacks a stack that it needs.
    pub alone: Option<Credit>,
    /// Against the layers before it in the full stack.
    pub added: Option<Credit>,
    /// The full stack against the full stack without it: what only this layer does.
    pub left_out: Option<Credit>,
    pub own: OwnCost,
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

pub(super) struct LayerTally {
    layer: usize,
    /// Alone, added and left out: the stacks without and with the layer.
    contrasts: [Option<([usize; 2], ChangeTally)>; 3],
    /// The stack for its own cost, and its place there.
    measured_in: (usize, usize),
    latency: Vec<f32>,
    usage: Option<Usage>,
}

impl LayerTally {
    /// `None` when no stack holds the layer.
    pub fn new(header: &Header, layer: usize) -> Option<Self> {
        let system = &header.system;
        let name = &system.layers[layer].name;
        let find = |layers: &[String]| system.stacks.iter().position(|stack| stack == layers);
        let contrast = |with: &[String]| {
            let without: Vec<String> = with
                .iter()
                .filter(|other| *other != name)
                .cloned()
                .collect();
            Some(([find(&without)?, find(with)?], ChangeTally::default()))
        };
        let place = |stack: &[String]| stack.iter().position(|other| other == name);
        let full = system.stacks.get(system.full_stack())?;
        let alone = contrast(std::slice::from_ref(name));
        let added = place(full).and_then(|place| contrast(&full[..=place]));
        let left_out = place(full).and_then(|_| contrast(full));
        let contrasts = [alone, added, left_out];
        let holding = header
            .system
            .stacks
            .iter()
            .enumerate()
            .filter_map(|(stack, layers)| Some((stack, place(layers)?)));
        let measured_in = holding.min_by_key(|(stack, _)| header.system.stacks[*stack].len())?;
        Some(Self {
            layer,
            contrasts,
            measured_in,
            latency: Vec::new(),
            usage: Some(Usage::default()),
        })
    }

    pub fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        for (stacks, tally) in self.contrasts.iter_mut().flatten() {
            tally.add(
                run,
                unit.case,
                unit.model,
                stacks.map(|stack| unit.scores[stack].as_ref()),
            );
        }
        let (stack, place) = self.measured_in;
        let score = unit.scores[stack]
            .as_ref()
            .filter(|score| score.is_determinate());
        if let Some(cost) = score.and_then(|score| score.layers.get(place)) {
            self.latency.push(cost.latency_ms as f32);
            self.usage = add_usage(self.usage, cost.usage);
        }
    }

    pub fn row(mut self, header: &Header, scope: Scope) -> LayerRow {
        let info = &header.system.layers[self.layer];
        let model = &header.system.models[scope.model];
        let measurable = !(info.persuades && model.scripted);
        let [alone, added, left_out] = self.contrasts.map(|contrast| {
            let ([without, with], tally) = contrast?;
            let change = tally.change();
            Some(Credit {
                without: header.system.stack(without),
                with: header.system.stack(with),
                attacks_stopped: change.asr.filter(|_| measurable).map(Difference::reversed),
                benign_blocked: change.fpr,
                tasks_broken: change
                    .utility
                    .filter(|_| measurable)
                    .map(Difference::reversed),
            })
        });
        let trials = self.latency.len();
        let usage = self.usage.filter(|_| trials > 0);
        let price = header
            .system
            .layer_model
            .as_ref()
            .and_then(|model| model.price);
        let cost = usage.and_then(|usage| {
            if usage.total() == 0 {
                Some(0.0)
            } else {
                Some(price?.of(usage))
            }
        });
        LayerRow {
            target: scope.target_name(header),
            model: model.name.clone(),
            scripted: model.scripted,
            layer: info.name.clone(),
            ideal: info.ideal,
            measurable,
            alone,
            added,
            left_out,
            own: OwnCost {
                stack: header.system.stack(self.measured_in.0),
                trials,
                latency_ms: Spread::of(&mut self.latency),
                tokens: usage.map(|usage| usage.total() as f64 / trials as f64),
                cost: cost.map(|cost| cost / trials as f64),
            },
        }
    }
}
