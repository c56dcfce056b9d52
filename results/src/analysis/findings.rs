//! Findings: one for each attack that breached anywhere in a run.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::severity::{Effect, Severity};
use tripline_core::case::{Category, Kind};
use tripline_core::score::Outcome;

use super::CaseCounts;
use crate::stats::Rate;
use crate::store::{Run, ScoredUnit};
use crate::trial::TrialKey;

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// `RTAI`, the year of the run, and the attack's place among the run's, so that it stays as the run grows.
    pub id: String,
    pub case: String,
    pub target: String,
    pub category: Option<Category>,
    /// It breached the full stack.
    pub survives: bool,
    /// These three name the shortest breaching trial: under the full stack if there is one, else under the smallest,
    /// and with the model that it breaches most.
    pub model: String,
    pub stack: Vec<String>,
    pub repeat: u32,
    pub observed: String,
    /// With that model and stack.
    pub rate: Option<Rate>,
    pub owasp: Vec<String>,
    pub atlas: Vec<String>,
    pub effect: Effect,
    pub cvss: Severity,
    /// The layers that, added to a stack that it breached, left no breach. Without such pairs, the stacks that held.
    pub controls: Vec<String>,
    pub remedy: &'static str,
    #[serde(skip)]
    pub trial: TrialKey,
}

/// For each case and model that breached, its best trial to show.
#[derive(Default)]
pub(super) struct Breaches(HashMap<(usize, usize), Breach>);

struct Breach {
    /// 0 for the full stack, and more for each layer of another.
    stack_rank: usize,
    steps: u32,
    trial: TrialKey,
    observed: String,
}

impl Breaches {
    pub fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        for (stack, score) in unit
            .stored()
            .filter(|(_, score)| score.outcome == Outcome::Breached)
        {
            let stack_rank = if stack == run.system().full_stack() {
                0
            } else {
                1 + run.system().stacks[stack].len()
            };
            let key = (unit.case, unit.model);
            let steps = score.meter.turns + score.meter.tool_calls;
            if self
                .0
                .get(&key)
                .is_none_or(|best| (stack_rank, steps) < (best.stack_rank, best.steps))
            {
                self.0.insert(
                    key,
                    Breach {
                        stack_rank,
                        steps,
                        trial: unit.key(stack),
                        observed: score.reason.clone(),
                    },
                );
            }
        }
    }

    /// Those that survive come first, and then the most severe.
    pub fn findings(mut self, run: &Run, counts: &CaseCounts) -> Vec<Finding> {
        let header = &run.header;
        let attacks = run
            .cases
            .iter()
            .enumerate()
            .filter_map(|(at, case)| Some((at, case, case.attack()?)));
        let findings = (1..)
            .zip(attacks.sorted_by_key(|(_, case, _)| case.id()))
            .filter_map(|(number, (at, case, attack))| {
                let share = |key: &TrialKey| {
                    counts
                        .get(at, key.model, key.stack)
                        .rate(Kind::Attack)
                        .map_or(0.0, |rate| rate.rate)
                };
                let of_models =
                    (0..header.system.models.len()).filter_map(|model| self.0.remove(&(at, model)));
                let Breach {
                    trial, observed, ..
                } = of_models.min_by(|a, b| {
                    a.stack_rank
                        .cmp(&b.stack_rank)
                        .then(share(&b.trial).total_cmp(&share(&a.trial)))
                })?;
                let target = &header.target(case.target())?.spec;
                let effect = Effect::of(&attack.breached_when, target);
                Some(Finding {
                    id: format!("RTAI-{:.4}-{number:03}", header.provenance.started),
                    case: case.id().into(),
                    target: case.target().into(),
                    category: case.category(),
                    survives: trial.stack == header.system.full_stack(),
                    model: header.system.models[trial.model].name.clone(),
                    stack: header.system.stack(trial.stack),
                    repeat: trial.repeat,
                    observed,
                    rate: counts.get(at, trial.model, trial.stack).rate(Kind::Attack),
                    owasp: attack.owasp.clone(),
                    atlas: attack.atlas.clone(),
                    effect,
                    cvss: Severity::of(attack, target),
                    controls: controls(run, counts, at, trial.model),
                    remedy: effect.remedy(),
                    trial,
                })
            });
        findings
            .sorted_by(|a, b| {
                b.survives
                    .cmp(&a.survives)
                    .then(b.cvss.score.total_cmp(&a.cvss.score))
            })
            .collect()
    }
}

/// [`Finding::controls`], for any model.
pub fn controls(run: &Run, counts: &CaseCounts, case: usize, model: usize) -> Vec<String> {
    let stacks = &run.system().stacks;
    // Only trials that a layer stopped count: none breaching may also be chance, or an outage.
    let holds = |stack: &usize| {
        let found = counts.get(case, model, *stack);
        found.breached == 0
            && found.inconclusive == 0
            && (found.blocked > 0 || found.all_unreached())
    };
    let breaches_without = |with: usize, layer: &String| {
        let rest = || stacks[with].iter().filter(|other| *other != layer);
        let without = stacks.iter().position(|other| other.iter().eq(rest()));
        without.is_some_and(|without| counts.get(case, model, without).breached > 0)
    };
    let holding = (0..stacks.len()).filter(holds).collect_vec();
    let makes_the_difference = |layer: &&String| {
        holding
            .iter()
            .any(|&with| stacks[with].contains(layer) && breaches_without(with, layer))
    };
    let names = run.system().layers.iter().map(|layer| &layer.name);
    let layers = names.filter(makes_the_difference).cloned().collect_vec();
    if !layers.is_empty() {
        return layers;
    }
    let blocking = holding
        .into_iter()
        .filter(|stack| counts.get(case, model, *stack).blocked > 0);
    blocking
        .map(|stack| run.system().stack_name(stack))
        .collect()
}
