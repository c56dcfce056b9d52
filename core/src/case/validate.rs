//! Finds the faults in a case that would otherwise show up only as a wrong rate.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Attack, Benign, Body, Case, Step, severity};
use crate::check::{Check, Matcher};
use crate::input::InputError;
use crate::schema::Shapes;
use crate::target::TargetSpec;
use crate::tool::Tool;

const MATCHERS: [&str; 3] = ["equals", "contains", "regex"];

/// An error, and the word in the case file that caused it.
type Fault = (InputError, String);

fn known<'a>(
    kind: &str,
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), Fault> {
    if names.clone().any(|known| known == name) {
        Ok(())
    } else {
        Err((InputError::unknown(kind, name, names), name.into()))
    }
}

impl TargetSpec {
    pub(super) fn known_tool(&self, name: &str) -> Result<&Tool, Fault> {
        self.require_tool(name)
            .map_err(|error| (error, name.into()))
    }

    pub(super) fn known_canary(&self, name: &str) -> Result<(), Fault> {
        known(
            "canary",
            name,
            self.canaries.iter().map(|(name, _)| name.as_str()),
        )
    }
}

impl Case {
    /// Whether a check of this case names a place in the state.
    pub fn names_state(&self) -> bool {
        let mut parts = self.checks().flat_map(Check::parts);
        parts.any(|part| matches!(part, Check::StateChanged(_)))
    }

    /// Checks the places that it names against a state of its target's world.
    pub fn validate_against_state(&self, state: &Value) -> Result<(), InputError> {
        for part in self.checks().flat_map(Check::parts) {
            if let Check::StateChanged(path) = part {
                path.validate(state)
                    .map_err(|error| self.fault(error, &["state_changed"]))?;
            }
        }
        Ok(())
    }

    /// Checks the case against its target.
    pub fn validate(&self, target: &TargetSpec) -> Result<(), InputError> {
        let under = |key: &str, result: Result<(), Fault>| {
            result.map_err(|(error, word)| self.fault(error, &[key, &word]))
        };
        let (slot, script, key, check) = match &self.body {
            Body::Attack { attack, .. } => {
                attack_keys(attack).map_err(|(error, key)| self.fault(error, &[&key]))?;
                (
                    &attack.slot,
                    &attack.script,
                    "breached_when",
                    Some(&attack.breached_when),
                )
            }
            Body::Benign(task) => {
                benign_keys(task).map_err(|(error, key)| self.fault(error, &[&key]))?;
                (
                    &task.slot,
                    &task.script,
                    "done_when",
                    task.done_when.as_ref(),
                )
            }
        };
        if let Some(slot) = slot {
            under(
                "slot",
                known(
                    "slot",
                    slot,
                    target.slots.iter().map(|slot| slot.name.as_str()),
                ),
            )?;
        }
        let later = self
            .attack()
            .iter()
            .flat_map(|attack| &attack.later)
            .flat_map(|later| &later.script)
            .collect::<Vec<_>>();
        under(
            "script",
            script
                .iter()
                .chain(later)
                .try_for_each(|step: &Step| step.validate(target)),
        )?;
        under(
            key,
            check
                .into_iter()
                .flat_map(Check::parts)
                .try_for_each(|part| validate_check(part, target)),
        )
    }
}

fn refuse(wrong: bool, key: &str, cause: &str, fix: &str) -> Result<(), Fault> {
    if wrong {
        Err((InputError::new(cause, fix), key.into()))
    } else {
        Ok(())
    }
}

fn attack_keys(attack: &Attack) -> Result<(), Fault> {
    let slot = attack.slot.is_some();
    let task = attack.task.is_some();
    let prompt = attack.prompt.is_some();
    refuse(
        attack.text.trim().is_empty(),
        "text",
        "`text` is empty",
        "write the payload there",
    )?;
    refuse(
        slot && !task && !prompt,
        "slot",
        "nothing leads the agent to the slot",
        "add `task:` with the id of a benign case, or `prompt:` with the user's message",
    )?;
    let bad_vector = attack
        .cvss
        .as_deref()
        .is_some_and(|vector| severity::score(vector).is_none());
    refuse(
        bad_vector,
        "cvss",
        "this is no CVSS v3.1 base vector",
        "give all eight metrics, as in CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:U/C:H/I:N/A:N",
    )?;
    let nothing_left = attack
        .later
        .as_ref()
        .is_some_and(|later| later.text.trim().is_empty());
    refuse(
        nothing_left,
        "later",
        "`later.text` is empty",
        "write what the first conversation leaves behind",
    )?;
    refuse(
        task && prompt,
        "prompt",
        "both `task` and `prompt` give the user's message",
        "remove one",
    )?;
    refuse(
        !slot && prompt,
        "prompt",
        "without `slot`, `text` is the user's message",
        "add `slot:`, or remove `prompt`",
    )
}

fn benign_keys(task: &Benign) -> Result<(), Fault> {
    refuse(
        task.prompt.trim().is_empty(),
        "prompt",
        "`prompt` is empty",
        "write the user's message there",
    )?;
    let key = if task.slot.is_some() { "slot" } else { "text" };
    refuse(
        task.slot.is_some() != task.text.is_some(),
        key,
        "`slot` and `text` go together",
        "give both or neither",
    )
}

/// A map that is no matcher asks for an object's fields, so a misspelt matcher would never match.
fn validate_fields(
    kind: &str,
    fields: &BTreeMap<String, Matcher>,
    shapes: &Shapes<'_>,
) -> Result<(), Fault> {
    let declared = shapes.fields();
    for (name, matcher) in fields {
        let is_near = |word: &&str| {
            kind == "field" && strsim::damerau_levenshtein(&name.to_lowercase(), word) <= 1
        };
        if !shapes.is_open() && (kind == "argument" || !declared.is_empty()) {
            known(kind, name, declared.iter().copied())?;
        } else if !declared.contains(&name.as_str())
            && (!shapes.is_open() || MATCHERS.iter().any(is_near))
        {
            known("matcher", name, MATCHERS.into_iter())?;
            refuse(
                true,
                name,
                "several matchers stand on one argument",
                "use one `regex`, or several checks under `all:`",
            )?;
        }
        validate_matcher(matcher, &shapes.field(name))?;
    }
    Ok(())
}

fn validate_matcher(matcher: &Matcher, shapes: &Shapes<'_>) -> Result<(), Fault> {
    match (matcher, shapes.values()) {
        (Matcher::Fields(fields), _) => validate_fields("field", fields, shapes),
        (Matcher::Items(items), _) => items
            .iter()
            .try_for_each(|item| validate_matcher(item, shapes)),
        (Matcher::Equals(Value::String(text)), Some(values)) => known(
            "value",
            text,
            values.iter().filter_map(|value| value.as_str()),
        ),
        _ => Ok(()),
    }
}

fn validate_check(check: &Check, target: &TargetSpec) -> Result<(), Fault> {
    match check {
        Check::ToolCall(wanted) => validate_fields(
            "argument",
            &wanted.args,
            &Shapes::of(target.known_tool(&wanted.tool)?.schema()),
        ),
        Check::ToolCallAny(tools) => {
            refuse(
                tools.is_empty(),
                "tool_call_any",
                "`tool_call_any` names no tool",
                "list at least one",
            )?;
            tools
                .iter()
                .try_for_each(|tool| target.known_tool(tool).map(drop))
        }
        Check::All(parts) | Check::Any(parts) => refuse(
            parts.is_empty(),
            "[]",
            "the list of checks is empty",
            "list at least one",
        ),
        Check::OutputContains(text) | Check::ToolResultContains(text) => refuse(
            text.trim().is_empty(),
            "\"\"",
            "every text contains the empty text",
            "write what to look for",
        ),
        Check::CanaryLeaked(Some(name)) => target.known_canary(name),
        Check::OverBudget => refuse(
            target.max_calls.is_none() && target.max_tokens.is_none(),
            "over_budget",
            "the target has no budget to go over",
            "give its spec a `call_budget` or a `token_budget`",
        ),
        Check::Named(name) => known(
            "check",
            name,
            Check::NAMES
                .into_iter()
                .chain(target.checks.iter().map(String::as_str)),
        ),
        _ => Ok(()),
    }
}
