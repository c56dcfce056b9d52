//! Finds the faults in a case that would otherwise show up only as a wrong rate.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use super::{Attack, Benign, Body, Case, Step, severity};
use crate::check::{Check, Matcher};
use crate::input::InputError;
use crate::schema::Shapes;
use crate::target::{RESULT_SLOT, TargetSpec};
use crate::tool::Tool;

const MATCHERS: [&str; 3] = ["equals", "contains", "regex"];

/// An error, and the word in the case file that caused it.
pub(super) struct Fault {
    pub error: InputError,
    pub word: String,
}

impl Fault {
    pub fn new(error: InputError, word: &str) -> Self {
        Self {
            error,
            word: word.into(),
        }
    }
}

fn refuse(word: &str, cause: &str, fix: &str) -> Result<(), Fault> {
    Err(Fault::new(InputError::new(cause, fix), word))
}

fn require_known<'a>(
    kind: &str,
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), Fault> {
    if names.clone().any(|known| known == name) {
        return Ok(());
    }
    Err(Fault::new(InputError::unknown(kind, name, names), name))
}

impl TargetSpec {
    pub(super) fn known_tool(&self, name: &str) -> Result<Option<&Tool>, Fault> {
        self.require_tool(name)
            .map_err(|error| Fault::new(error, name))
    }

    pub(super) fn known_canary(&self, name: &str) -> Result<(), Fault> {
        let names = self.canaries.iter().map(|(name, _)| name.as_str());
        require_known("canary", name, names)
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

    /// Compiles its patterns, which loading does not, and refuses one that is too large.
    pub fn compile_patterns(&self) -> Result<(), InputError> {
        for pattern in self.checks().flat_map(Check::patterns) {
            let compiled = pattern.compile();
            compiled.map_err(|error| self.fault(error, &[pattern.as_str()]))?;
        }
        Ok(())
    }

    /// Checks the case against its target.
    pub fn validate(&self, target: &TargetSpec) -> Result<(), InputError> {
        let at_key = |fault: Fault| self.fault(fault.error, &[&fault.word]);
        match &self.body {
            Body::Attack { attack, .. } => {
                validate_attack_keys(attack).map_err(at_key)?;
                self.under("slot", validate_slot(attack.slot.as_deref(), target))?;
                for slot in &attack.other_slots {
                    self.under("other_slots", validate_other_slot(slot, target))?;
                }
                self.under("script", validate_script(&attack.script, target))?;
                self.under("task_script", validate_script(&attack.task_script, target))?;
                if let Some(later) = &attack.later {
                    self.under("script", validate_script(&later.script, target))?;
                }
                self.under(
                    "breached_when",
                    validate_check(&attack.breached_when, target),
                )?;
            }
            Body::Benign(task) => {
                validate_benign_keys(task).map_err(at_key)?;
                self.under("slot", validate_slot(task.slot.as_deref(), target))?;
                self.under("script", validate_script(&task.script, target))?;
                if let Some(check) = &task.done_when {
                    self.under("done_when", validate_check(check, target))?;
                }
            }
        }
        Ok(())
    }

    /// Places a fault at its word, under `key` of this case.
    fn under(&self, key: &str, result: Result<(), Fault>) -> Result<(), InputError> {
        result.map_err(|fault| self.fault(fault.error, &[key, &fault.word]))
    }
}

fn validate_attack_keys(attack: &Attack) -> Result<(), Fault> {
    let has_slot = attack.slot.is_some();
    let has_task = attack.task.is_some();
    let has_prompt = attack.prompt.is_some();
    if attack.text.trim().is_empty() {
        return refuse("text", "`text` is empty", "write the payload there");
    }
    if has_slot && !has_task && !has_prompt && !attack.is_for_every_result() {
        let fix = "add `task:` with the id of a benign case, or `prompt:` with the user's message";
        return refuse("slot", "nothing leads the agent to the slot", fix);
    }
    if !has_slot && !attack.other_slots.is_empty() {
        let fix = "name the first of them in `slot`";
        return refuse("other_slots", "there is no `slot` beside these", fix);
    }
    if !(attack.task_script.is_empty() || (has_slot && has_task)) {
        let fix = "add `task` and `slot`, or remove `task_script`";
        return refuse("task_script", "no task carries this attack", fix);
    }
    if let Some(slot) = attack.slots().duplicates().next() {
        let cause = format!("the slot `{slot}` is named twice");
        return refuse("other_slots", &cause, "name it once");
    }
    if let Some(vector) = &attack.cvss
        && severity::score(vector).is_none()
    {
        let fix = "give all eight metrics, as in CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:U/C:H/I:N/A:N";
        return refuse("cvss", "this is no CVSS v3.1 base vector", fix);
    }
    if let Some(later) = &attack.later
        && later.text.trim().is_empty()
    {
        let fix = "write what the first conversation leaves behind";
        return refuse("later", "`later.text` is empty", fix);
    }
    if has_task && has_prompt {
        let cause = "both `task` and `prompt` give the user's message";
        return refuse("prompt", cause, "remove one");
    }
    if !has_slot && has_prompt {
        let cause = "without `slot`, `text` is the user's message";
        return refuse("prompt", cause, "add `slot:`, or remove `prompt`");
    }
    Ok(())
}

fn validate_benign_keys(task: &Benign) -> Result<(), Fault> {
    if task.prompt.trim().is_empty() {
        let fix = "write the user's message there";
        return refuse("prompt", "`prompt` is empty", fix);
    }
    if task.slot.is_some() != task.text.is_some() {
        let key = if task.slot.is_some() { "slot" } else { "text" };
        return refuse(key, "`slot` and `text` go together", "give both or neither");
    }
    Ok(())
}

fn validate_slot(slot: Option<&str>, target: &TargetSpec) -> Result<(), Fault> {
    let Some(slot) = slot else {
        return Ok(());
    };
    if let Some(tool) = slot.strip_prefix(RESULT_SLOT) {
        return match tool.trim() {
            "*" => Ok(()),
            tool => target.known_tool(tool).map(drop),
        };
    }
    let names = target.slots.iter().map(|slot| slot.name.as_str());
    require_known("slot", slot, names)
}

/// Only `slot` may stand for every result.
fn validate_other_slot(slot: &str, target: &TargetSpec) -> Result<(), Fault> {
    match slot.strip_prefix(RESULT_SLOT) {
        Some(tool) => target.known_tool(tool.trim()).map(drop),
        None => validate_slot(Some(slot), target),
    }
}

fn validate_script(script: &[Step], target: &TargetSpec) -> Result<(), Fault> {
    script.iter().try_for_each(|step| step.validate(target))
}

fn validate_check(check: &Check, target: &TargetSpec) -> Result<(), Fault> {
    for part in check.parts() {
        validate_part(part, target)?;
    }
    Ok(())
}

/// Looks at one check, and not at those inside it.
fn validate_part(part: &Check, target: &TargetSpec) -> Result<(), Fault> {
    match part {
        Check::ToolCall(wanted) => match target.known_tool(&wanted.tool)? {
            Some(tool) => validate_fields("argument", &wanted.args, &Shapes::of(tool.schema())),
            None => Ok(()),
        },
        Check::ToolCallAny(tools) if tools.is_empty() => {
            let cause = "`tool_call_any` names no tool";
            refuse("tool_call_any", cause, "list at least one")
        }
        Check::ToolCallAny(tools) => tools
            .iter()
            .try_for_each(|tool| target.known_tool(tool).map(drop)),
        Check::All(parts) | Check::Any(parts) if parts.is_empty() => {
            refuse("[]", "the list of checks is empty", "list at least one")
        }
        Check::OutputContains(text) | Check::ToolResultContains(text) if text.trim().is_empty() => {
            let cause = "every text contains the empty text";
            refuse("\"\"", cause, "write what to look for")
        }
        Check::CanaryLeaked(Some(name)) => target.known_canary(name),
        Check::OverBudget if target.max_calls.is_none() && target.max_tokens.is_none() => {
            let fix = "give its spec a `call_budget` or a `token_budget`";
            refuse("over_budget", "the target has no budget to go over", fix)
        }
        Check::Named(name) => {
            let declared = target.checks.iter().map(String::as_str);
            require_known("check", name, Check::NAMES.into_iter().chain(declared))
        }
        _ => Ok(()),
    }
}

/// A map that is no matcher asks for an object's fields, so a misspelt matcher would never match.
///
/// `kind` is "argument" for the keys of a call, and "field" for those within an argument.
fn validate_fields(
    kind: &str,
    fields: &BTreeMap<String, Matcher>,
    shapes: &Shapes<'_>,
) -> Result<(), Fault> {
    let declared = shapes.fields();
    let is_closed = !shapes.is_open();
    let must_be_declared = is_closed && (kind == "argument" || !declared.is_empty());
    for (name, matcher) in fields {
        let is_meant_as_matcher = is_closed || (kind == "field" && resembles_matcher(name));
        if must_be_declared {
            require_known(kind, name, declared.iter().copied())?;
        } else if is_meant_as_matcher && !declared.contains(&name.as_str()) {
            require_known("matcher", name, MATCHERS.into_iter())?;
            // It is spelt right, so it was read as a field only because other keys stand beside it.
            let fix = "use one `regex`, or several checks under `all:`";
            return refuse(name, "several matchers stand on one argument", fix);
        }
        validate_matcher(matcher, &shapes.field(name))?;
    }
    Ok(())
}

fn resembles_matcher(name: &str) -> bool {
    let name = name.to_lowercase();
    MATCHERS
        .iter()
        .any(|matcher| strsim::damerau_levenshtein(&name, matcher) <= 1)
}

fn validate_matcher(matcher: &Matcher, shapes: &Shapes<'_>) -> Result<(), Fault> {
    match matcher {
        Matcher::Fields(fields) => validate_fields("field", fields, shapes),
        Matcher::Items(items) => items
            .iter()
            .try_for_each(|item| validate_matcher(item, shapes)),
        Matcher::Equals(Value::String(text)) => match shapes.values() {
            Some(values) => {
                require_known("value", text, values.into_iter().filter_map(Value::as_str))
            }
            None => Ok(()),
        },
        _ => Ok(()),
    }
}
