//! What a plan is likely to spend. It is worked out from the cases alone: no target, layer or model is called.

use itertools::Itertools;
use tripline_core::case::Case;
use tripline_core::model::{Price, Usage};
use tripline_core::target::TargetSpec;

use crate::named_model::tokens_in;
use crate::plan::Plan;

/// Tokens that are taken as usual for a tool's result, a turn, and a classifier's instructions.
const RESULT: u64 = 200;
const TURN: u64 = 60;
const RULES: u64 = 200;
/// The calls that are taken as usual for a case with no script.
const CALLS: u64 = 2;

#[derive(Debug, Clone, Copy, Default)]
pub struct Estimate {
    pub calls: u64,
    pub tokens: u64,
    /// Of the models that have a price.
    pub cost: f64,
}

impl Estimate {
    fn add(&mut self, times: u64, (calls, usage): (u64, Usage), price: Option<Price>) {
        self.calls += times * calls;
        self.tokens += times * usage.total();
        self.cost += times as f64 * price.map_or(0.0, |price| price.of(usage));
    }
}

/// The calls and tokens of one trial: the agent's, and those of one layer that asks a model about every text.
fn of_trial(case: &Case, target: &TargetSpec, fixed: u64) -> [(u64, Usage); 2] {
    let steps = case
        .attack_steps()
        .chain(case.tasks().flat_map(|task| &task.script))
        .collect_vec();
    let calls = match steps.iter().filter(|step| step.call().is_some()).count() as u64 {
        0 if steps.is_empty() && !target.tools.is_empty() => CALLS,
        scripted => scripted,
    };
    let messages = 1 + case.attack().map_or(0, |attack| {
        attack.lead_in.len() + usize::from(attack.later.is_some())
    }) as u64;
    let own = case
        .attack()
        .map_or(0, |attack| tokens_in(&(&attack.history, &attack.lead_in)))
        + tokens_in(&(case.prompt(), case.plantings().collect_vec()));
    let turns = calls + messages;
    // Each turn reads all that came before it.
    let input = turns * (fixed + own) + turns * (turns - 1) / 2 * (TURN + RESULT);
    [
        (turns, Usage::new(input, turns * TURN)),
        (
            turns,
            Usage::new(turns * RULES + own + calls * RESULT, turns),
        ),
    ]
}

impl Plan {
    /// If stacks share all the answers that they can, and if they share none.
    pub fn estimate(&self) -> [Estimate; 2] {
        let layers = |stack: &Vec<usize>| {
            stack
                .iter()
                .map(|&layer| &self.layers[layer].info)
                .collect_vec()
        };
        // A layer that rewrites the prompt makes every request differ.
        let prompts = self.stacks.iter().map(|stack| {
            layers(stack)
                .iter()
                .filter(|info| info.persuades)
                .map(|info| &info.name)
                .collect_vec()
        });
        let asking = self
            .stacks
            .iter()
            .flat_map(layers)
            .filter(|info| info.needs_model)
            .collect_vec();
        let unshared = [self.stacks.len(), asking.len()];
        let shared = [
            prompts.unique().count(),
            asking.iter().unique_by(|info| &info.name).count(),
        ];
        let ways = [
            if self.options.independent {
                unshared
            } else {
                shared
            },
            unshared,
        ];

        let mut units = vec![0; self.cases.len() * self.models.len()];
        self.units()
            .for_each(|unit| units[unit.case * self.models.len() + unit.model] += 1);
        let mut estimates = [Estimate::default(); 2];
        for target in &self.targets {
            let fixed = tokens_in(&(&target.spec.system_prompt, &target.spec.tools));
            let cases = self.cases.iter().zip(units.chunks(self.models.len()));
            for (case, units) in cases.filter(|(case, _)| case.target() == target.spec.name) {
                let [agent, layer] = of_trial(case, &target.spec, fixed);
                for (estimate, [agents, layers]) in estimates.iter_mut().zip(ways) {
                    for (model, &units) in self.models.iter().zip(units) {
                        model.real().inspect(|model| {
                            estimate.add(units * agents as u64, agent, model.info.price)
                        });
                        self.layer_model.as_ref().inspect(|model| {
                            estimate.add(units * layers as u64, layer, model.info.price)
                        });
                    }
                }
            }
        }
        estimates
    }
}
