//! Saying what a run will cost, and asking first.

use std::io::{self, IsTerminal};

use itertools::Itertools;
use tripline_harness::plan::{Plan, PlannedModel};
use tripline_report::figures::{costing, count};

use super::output::tell;
use crate::error::Error;

/// Whether it calls no model, and starts no agent that might.
pub fn is_free(plan: &Plan) -> bool {
    let is_all_script = plan.real_models().next().is_none()
        && plan.models.iter().all(|model| model.info().scripted);
    is_all_script || only_reuses(plan)
}

fn only_reuses(plan: &Plan) -> bool {
    plan.reuse
        .as_ref()
        .is_some_and(|earlier| earlier.setting.only)
}

/// What playing `to_do` of the plan's trials will take.
pub fn describe(plan: &Plan, to_do: u64) -> Vec<String> {
    let of = if to_do < plan.trials() {
        format!("{to_do} of ")
    } else {
        String::new()
    };
    let mut lines = vec![format!(
        "{of}{}: {}, {}, {}, {}.",
        count(plan.trials(), "trial"),
        count(plan.cases.len(), "case"),
        count(plan.models.len(), "model"),
        count(plan.stacks.len(), "stack"),
        count(plan.options.repeats, "repeat"),
    )];
    let names = |priced: &[bool]| {
        let models = plan
            .real_models()
            .filter(|model| priced.contains(&model.info.price.is_some()));
        models.map(|model| &model.info.name).unique().join(", ")
    };
    for agent in plan
        .models
        .iter()
        .map(PlannedModel::info)
        .filter(|info| info.outside)
    {
        let way = ["command", "url"]
            .iter()
            .find_map(|key| agent.settings[key].as_str())
            .unwrap_or(&agent.name);
        lines.push(format!(
            "It will use the agent `{way}`, whose own model calls are neither estimated nor capped."
        ));
    }
    if names(&[true, false]).is_empty() || only_reuses(plan) {
        return [lines, vec!["tripline itself calls no model.".into()]].concat();
    }
    let share = to_do as f64 / plan.trials().max(1) as f64;
    let [shared, unshared] = plan.estimate().map(|estimate| {
        let cost = costing(estimate.cost * share);
        format!(
            "{:.0} calls and {:.0} tokens{cost}",
            estimate.calls as f64 * share,
            estimate.tokens as f64 * share
        )
    });
    let at_worst = if shared == unshared {
        String::new()
    } else {
        format!("; if stacks shared no answers, {unshared}")
    };
    lines.push(format!(
        "It will call {}. Estimated from the cases' scripts: {shared}{at_worst}.",
        names(&[true, false])
    ));
    if let Some(earlier) = &plan.reuse {
        lines.push(format!(
            "A request that {} has the answer to is not sent, and the estimate includes those.",
            earlier.setting.run
        ));
    }
    let unpriced = names(&[false]);
    lines.extend(
        (!unpriced.is_empty())
            .then(|| format!("No cost is estimated for {unpriced}: set `prices`.")),
    );
    lines
}

/// Says what a run with real models will do, and asks when there is someone to ask.
pub fn confirmed(plan: &Plan, to_do: u64, yes: bool) -> Result<bool, Error> {
    if is_free(plan) {
        return Ok(true);
    }
    describe(plan, to_do).into_iter().for_each(tell);
    agreed(yes)
}

/// Asks whether to go on, when there is someone to ask.
pub fn agreed(yes: bool) -> Result<bool, Error> {
    if yes || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(true);
    }
    tell("Go on? [y/N]");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let agreed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if !agreed {
        tell("Nothing was run.");
    }
    Ok(agreed)
}
