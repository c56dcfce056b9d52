//! What a plan is likely to spend. It is worked out from the cases alone: no target, layer or model
//! is called.

use itertools::Itertools;
use tripline_core::case::Case;
use tripline_core::layer::LayerInfo;
use tripline_core::model::{Price, Usage};
use tripline_core::target::TargetSpec;

use crate::named_model::tokens_in;
use crate::plan::Plan;

/// The usual size of a tool's result.
const RESULT_TOKENS: u64 = 200;
/// The usual size of what the agent writes in one turn.
const TURN_TOKENS: u64 = 60;
/// The usual size of a classifier's instructions.
const RULES_TOKENS: u64 = 200;
/// The usual number of tool calls, for a case with no script.
const UNSCRIPTED_CALLS: u64 = 2;

#[derive(Debug, Clone, Copy, Default)]
pub struct Estimate {
    pub calls: u64,
    pub tokens: u64,
    /// Of the models that have a price.
    pub cost: f64,
}

impl Estimate {
    fn add(&mut self, times: u64, load: Load, price: Option<Price>) {
        self.calls += times * load.calls;
        self.tokens += times * load.usage.total();
        self.cost += times as f64 * price.map_or(0.0, |price| price.of(load.usage));
    }
}

/// What one trial asks of one model.
#[derive(Clone, Copy)]
struct Load {
    calls: u64,
    usage: Usage,
}

/// The size of one trial of a case.
struct TrialSize {
    tool_calls: u64,
    turns: u64,
    /// Of the case's messages and planted texts.
    case_tokens: u64,
}

impl TrialSize {
    fn of(case: &Case, target: &TargetSpec) -> Self {
        let tool_calls = expected_tool_calls(case, target);
        let mut messages = 1;
        let mut case_tokens = tokens_in(&(case.prompt(), case.plantings().collect_vec()));
        if let Some(attack) = case.attack() {
            messages += attack.lead_in.len() as u64 + u64::from(attack.later.is_some());
            case_tokens += tokens_in(&(&attack.history, &attack.lead_in));
        }
        Self {
            tool_calls,
            turns: tool_calls + messages,
            case_tokens,
        }
    }

    /// `target_tokens` is the size of the system prompt and the tools.
    fn agent_load(&self, target_tokens: u64) -> Load {
        let turns = self.turns;
        // Each turn reads all that came before it.
        let earlier_turns = turns * (turns - 1) / 2 * (TURN_TOKENS + RESULT_TOKENS);
        let input = turns * (target_tokens + self.case_tokens) + earlier_turns;
        Load {
            calls: turns,
            usage: Usage::new(input, turns * TURN_TOKENS),
        }
    }

    /// For one layer that asks a model about every text, and gets one token back.
    fn layer_load(&self) -> Load {
        let input = self.turns * RULES_TOKENS + self.case_tokens + self.tool_calls * RESULT_TOKENS;
        Load {
            calls: self.turns,
            usage: Usage::new(input, self.turns),
        }
    }
}

fn expected_tool_calls(case: &Case, target: &TargetSpec) -> u64 {
    let task_steps = case.tasks().flat_map(|task| &task.script);
    let steps = case.attack_steps().chain(task_steps).collect_vec();
    if steps.is_empty() && !target.tools.is_empty() {
        return UNSCRIPTED_CALLS;
    }
    steps.iter().filter(|step| step.call().is_some()).count() as u64
}

/// How many times one unit pays for each load, over all its stacks.
#[derive(Clone, Copy)]
struct LoadsPerUnit {
    agent: u64,
    layer: u64,
}

impl Plan {
    /// Two estimates: if stacks share all the answers that they can, and if they share none.
    pub fn estimate(&self) -> [Estimate; 2] {
        let unshared = self.estimate_with(self.unshared_loads());
        if self.options.independent {
            return [unshared, unshared];
        }
        [self.estimate_with(self.shared_loads()), unshared]
    }

    fn unshared_loads(&self) -> LoadsPerUnit {
        LoadsPerUnit {
            agent: self.stacks.len() as u64,
            layer: self.layers_needing_model().count() as u64,
        }
    }

    fn shared_loads(&self) -> LoadsPerUnit {
        // A layer that rewrites the prompt makes every request differ.
        let prompts = self
            .stacks
            .iter()
            .map(|stack| self.persuading_layers(stack));
        let layers = self.layers_needing_model().map(|info| &info.name);
        LoadsPerUnit {
            agent: prompts.unique().count() as u64,
            layer: layers.unique().count() as u64,
        }
    }

    /// Each layer that asks a model, once for every stack that holds it.
    fn layers_needing_model(&self) -> impl Iterator<Item = &LayerInfo> {
        self.stacks
            .iter()
            .flatten()
            .map(|&layer| &self.layers[layer].info)
            .filter(|info| info.needs_model)
    }

    fn persuading_layers(&self, stack: &[usize]) -> Vec<&str> {
        stack
            .iter()
            .map(|&layer| &self.layers[layer].info)
            .filter(|info| info.persuades)
            .map(|info| info.name.as_str())
            .collect()
    }

    /// The number of units, by case and then by model.
    fn unit_counts(&self) -> Vec<u64> {
        let mut counts = vec![0; self.models.len() * self.cases.len()];
        for unit in self.units() {
            counts[unit.case * self.models.len() + unit.model] += 1;
        }
        counts
    }

    fn estimate_with(&self, loads: LoadsPerUnit) -> Estimate {
        let unit_counts = self.unit_counts();
        let mut estimate = Estimate::default();
        for target in &self.targets {
            let spec = &target.spec;
            let target_tokens = tokens_in(&(&spec.system_prompt, &spec.tools));
            let by_case = unit_counts.chunks(self.models.len());
            for (case, units_by_model) in self.cases.iter().zip(by_case) {
                if case.target() != spec.name {
                    continue;
                }
                let size = TrialSize::of(&case.whole(), spec);
                let agent_load = size.agent_load(target_tokens);
                let layer_load = size.layer_load();
                for (model, &units) in self.models.iter().zip(units_by_model) {
                    if let Some(model) = model.real() {
                        estimate.add(units * loads.agent, agent_load, model.info.price);
                    }
                    if let Some(model) = &self.layer_model {
                        estimate.add(units * loads.layer, layer_load, model.info.price);
                    }
                }
            }
        }
        estimate
    }
}
