//! `--guardrail NAME=COMMAND`, which is short for an entry under `layers:`.

use serde_json::{Map, Value};
use tripline_core::input::InputError;

use super::Settings;

impl Settings {
    /// Puts each of `guardrails` under `layers`. They are the run's layers unless others are chosen.
    pub(super) fn add_guardrails(&mut self) -> Result<(), InputError> {
        let mut names = Vec::new();
        for entry in self.guardrails.iter().flatten() {
            let (name, command) = split(entry)?;
            if names.contains(&name.to_owned()) {
                let cause = format!("two guardrails are named `{name}`");
                return Err(InputError::new(cause, "rename one"));
            }
            let layers = self.layers.get_or_insert_default();
            let layer = layers.entry(name.into()).or_default();
            let layer: &mut Map<String, Value> = layer.get_or_insert_default();
            layer.insert("use".into(), "guardrail".into());
            layer.insert("command".into(), command.into());
            names.push(name.to_owned());
        }
        if !names.is_empty() && self.defenses.is_none() && self.stack.is_none() {
            self.defenses = Some(names);
        }
        Ok(())
    }
}

fn split(entry: &str) -> Result<(&str, &str), InputError> {
    let is_name = |name: &str| !name.is_empty() && !name.contains(char::is_whitespace);
    match entry.split_once('=') {
        Some((name, command)) if is_name(name) && !command.trim().is_empty() => Ok((name, command)),
        _ => Err(InputError::new(
            "a guardrail lacks its name or its command",
            "write NAME=COMMAND, as in 'mine=python guard.py'",
        )),
    }
}
