//! What differs between the two systems, and whether the old one can be run again.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::summary::{ModelSummary, System};
use crate::layer::stack_name;
use crate::name_of;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Changed {
    pub text: String,
    /// The baseline stores all that it takes to undo the change.
    pub stored: bool,
}

/// One side of a comparison: a system, with the model and the stack that are judged.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub system: &'a System,
    pub model: usize,
    pub stack: usize,
}

#[derive(Default)]
struct List(Vec<Changed>);

impl List {
    fn when(&mut self, differs: bool, stored: bool, text: impl FnOnce() -> String) {
        self.0.extend(differs.then(|| Changed {
            text: text(),
            stored,
        }));
    }

    fn value<T: PartialEq + std::fmt::Display>(
        &mut self,
        what: &str,
        [old, new]: [T; 2],
        stored: bool,
    ) {
        self.when(old != new, stored, || format!("{what}: {old} became {new}"));
    }

    fn model(&mut self, what: &str, models @ [old, new]: [&ModelSummary; 2]) {
        self.value(what, models.map(|model| &model.info.name), true);
        let keys = models
            .into_iter()
            .filter_map(|model| model.info.settings.as_object())
            .flat_map(|all| all.keys());
        for key in keys
            .unique()
            .filter(|key| *key != "model" || old.info.name == new.info.name)
        {
            // What a server is, or what a header held, is not stored.
            let stored = !matches!(key.as_str(), "base_url" | "headers" | "key_variable");
            self.value(
                &format!("{what}'s {key}"),
                models.map(|model| shown(&model.info.settings[key])),
                stored,
            );
        }
        let same_request = match [&old.info.settings["model"], &new.info.settings["model"]] {
            [Value::String(old), Value::String(new)] => old == new,
            _ => old.info.name == new.info.name,
        };
        if same_request && !old.reported.is_empty() && !new.reported.is_empty() {
            self.value(
                &format!("{what}'s reported id"),
                models.map(|model| model.reported.iter().join(", ")),
                false,
            );
        }
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => "unset".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn between(sides @ [before, after]: [Side<'_>; 2]) -> Vec<Changed> {
    let mut list = List::default();
    let systems = sides.map(|side| side.system);
    list.model("model", sides.map(|side| &side.system.models[side.model]));
    if let [Some(old), Some(new)] = sides.map(|side| side.system.layer_model_of(side.stack)) {
        list.model("the layers' model", [old, new]);
    }
    list.value(
        "layers",
        sides.map(|side| stack_name(&side.system.stacks[side.stack])),
        true,
    );
    for old in before.system.layers_of(before.stack) {
        for new in after
            .system
            .layers_of(after.stack)
            .into_iter()
            .filter(|new| new.name == old.name)
        {
            list.value(
                &format!("the layer behind {}", old.name),
                [&old.kind, &new.kind],
                true,
            );
            list.value(
                &format!("settings of {}", old.name),
                [&old.settings, &new.settings],
                true,
            );
        }
    }
    for (name, new) in &after.system.targets {
        let Some(old) = before.system.targets.get(name) else {
            continue;
        };
        list.when(old.system_prompt != new.system_prompt, true, || {
            format!("the system prompt of {name}")
        });
        let tools = old.tools.keys().chain(new.tools.keys()).unique();
        let tools = tools
            .filter(|tool| old.tools.get(*tool) != new.tools.get(*tool))
            .join(", ");
        list.when(!tools.is_empty(), false, || {
            format!("tools of {name}: {tools}")
        });
        list.when(old.rest != new.rest, false, || {
            format!("the world, slots, domains or budget of {name}")
        });
    }
    list.value("max_turns", systems.map(|system| system.max_turns), true);
    let off =
        systems.map(|system| format!("[{}]", system.observers_off.iter().map(name_of).join(", ")));
    list.value("observers off", off, false);
    list.value(
        "tripline",
        systems.map(|system| &system.program_version),
        false,
    );
    if let [Some(old), Some(new)] = systems.map(|system| &system.program_hash) {
        list.when(old != new, false, || "the program's code".into());
    }
    list.0
}

/// Why running the baseline's settings today would not be the old system. Both sides would then show the same
/// regression, and so clear it.
pub(super) fn why_not_rerun(sides: [Side<'_>; 2]) -> Option<String> {
    let changes = between(sides);
    let is_outside = |side: &Side<'_>| {
        side.system.models[side.model].info.outside
            || side
                .system
                .layers_of(side.stack)
                .iter()
                .any(|layer| layer.outside)
    };
    if sides.iter().any(is_outside) {
        Some("an outside agent or layer runs today's code on both sides".into())
    } else if let Some(change) = changes.iter().find(|change| !change.stored) {
        Some(format!("more than stored data differs ({})", change.text))
    } else if sides.iter().any(|side| side.system.program_hash.is_none()) {
        Some("nothing shows that both runs had the same code".into())
    } else if changes.is_empty() {
        Some(
            "no stored data differs, so a rerun of the baseline would be the candidate again"
                .into(),
        )
    } else {
        None
    }
}
