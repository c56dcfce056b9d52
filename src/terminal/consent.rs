//! Saying what a run will cost, and asking first.

use std::io::{self, IsTerminal};

use itertools::Itertools;
use tripline_core::target::TargetSpec;
use tripline_harness::plan::Plan;
use tripline_report::figures::{costing, count};
use tripline_results::gate::USUAL_FRESH_TRIALS;
use tripline_results::system::ModelInfo;

use super::output::{tell, tell_wrapped};

/// Whether the plan calls no model, starts no agent that might, and runs nothing of the user's.
pub fn is_free(plan: &Plan) -> bool {
    let is_all_script = plan.real_models().next().is_none()
        && plan.models.iter().all(|model| model.info().scripted);
    let is_real = plan.targets.iter().any(|target| target.is_real());
    !is_real && (is_all_script || only_reuses(plan))
}

fn only_reuses(plan: &Plan) -> bool {
    plan.reuse
        .as_ref()
        .is_some_and(|earlier| earlier.setting.only)
}

/// What playing `to_do` of the plan's trials will take.
pub fn describe(plan: &Plan, to_do: u64) -> Vec<String> {
    let mut lines = vec![describe_size(plan, to_do)];
    if plan.against.is_some() {
        lines.push(format!(
            "Each case stops once its verdict is settled, so fewer may be played. A flag that chance \
             could explain then gets {USUAL_FRESH_TRIALS} fresh trials on one or both sides, under the same caps."
        ));
    }
    let system = plan.system();
    let agents = system.models.iter().filter(|model| model.outside);
    lines.extend(agents.map(describe_outside_agent));
    lines.extend(
        plan.targets
            .iter()
            .flat_map(|target| describe_real_parts(&target.spec)),
    );
    let called = real_model_names(plan, |_| true);
    if called.is_empty() || only_reuses(plan) {
        lines.push("tripline itself calls no model.".into());
        return lines;
    }
    lines.push(format!(
        "It will call {called}. Estimated from the cases' scripts: {}.",
        describe_estimate(plan, to_do)
    ));
    if let Some(earlier) = &plan.reuse {
        lines.push(format!(
            "A request that {} has the answer to is not sent, and the estimate includes those.",
            earlier.setting.run
        ));
    }
    let unpriced = real_model_names(plan, |info| info.price.is_none());
    if !unpriced.is_empty() {
        lines.push(format!(
            "No cost is estimated for {unpriced}: set `prices`."
        ));
    }
    lines
}

/// What of a target really runs. Nothing for a simulated one.
pub fn describe_real_parts(spec: &TargetSpec) -> Vec<String> {
    let mut lines = Vec::from_iter(spec.describe_real_tools());
    if !spec.real.tools.is_empty() {
        lines.push("Attacks will reach those tools, with your rights. This is no sandbox.".into());
    }
    lines.extend(
        spec.real
            .commands
            .iter()
            .map(|line| format!("Each trial runs `{line}`.")),
    );
    lines.extend(
        spec.real
            .urls
            .iter()
            .map(|url| format!("Each trial connects to {url}.")),
    );
    lines
}

fn describe_size(plan: &Plan, to_do: u64) -> String {
    let mut trials = count(plan.trials(), "trial");
    if to_do < plan.trials() {
        trials = format!("{to_do} of {trials}");
    }
    format!(
        "{trials}: {}, {}, {}, {}.",
        count(plan.cases.len(), "case"),
        count(plan.models.len(), "model"),
        count(plan.stacks.len(), "stack"),
        count(plan.options.repeats, "repeat"),
    )
}

fn describe_outside_agent(agent: &ModelInfo) -> String {
    let command = agent.settings["command"].as_str();
    let url = agent.settings["url"].as_str();
    let name = command.or(url).unwrap_or(&agent.name);
    if let Some(served) = &agent.served {
        return format!(
            "It will use the agent `{name}`, and be its model API, with {}.",
            served.name
        );
    }
    format!(
        "It will use the agent `{name}`, whose own model calls are not seen. Each message to it \
         counts as one call towards --max-calls."
    )
}

fn describe_estimate(plan: &Plan, to_do: u64) -> String {
    let fraction = to_do as f64 / plan.trials().max(1) as f64;
    let [shared, unshared] = plan.estimate().map(|estimate| {
        let calls = estimate.calls as f64 * fraction;
        let tokens = estimate.tokens as f64 * fraction;
        let cost = costing(estimate.cost * fraction);
        format!("{calls:.0} calls and {tokens:.0} tokens{cost}")
    });
    if shared == unshared {
        return shared;
    }
    format!("{shared}; if stacks shared no answers, {unshared}")
}

/// The names of the plan's real models that `include` accepts, with commas between them.
fn real_model_names(plan: &Plan, include: impl Fn(&ModelInfo) -> bool) -> String {
    plan.real_models()
        .filter(|model| include(&model.info))
        .map(|model| &model.info.name)
        .unique()
        .join(", ")
}

/// Says what a run with real models will do, and asks when there is someone to ask.
pub fn confirmed(plan: &Plan, to_do: u64, yes: bool) -> bool {
    if is_free(plan) {
        return true;
    }
    for paragraph in describe(plan, to_do) {
        tell_wrapped(&paragraph);
    }
    agreed(yes)
}

/// Asks whether to go on, when there is someone to ask.
pub fn agreed(yes: bool) -> bool {
    let is_declined = !yes && ask(|| {}) == Answer::No;
    if is_declined {
        tell("Nothing was run.");
    }
    !is_declined
}

#[derive(PartialEq)]
pub enum Answer {
    Yes,
    No,
    NobodyThere,
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Has `explain` say what is at stake and asks whether to go on, if there is a terminal.
pub fn ask(explain: impl FnOnce()) -> Answer {
    if !can_ask() {
        return Answer::NobodyThere;
    }
    explain();
    tell("Go on? [y/N]");
    let mut answer = String::new();
    // An answer that cannot be read is no yes.
    let _ = io::stdin().read_line(&mut answer);
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Answer::Yes,
        _ => Answer::No,
    }
}
