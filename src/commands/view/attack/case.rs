//! The attack that the form describes, as a case file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tripline_core::case::{Case, Step};
use tripline_core::check::Check;
use tripline_core::input::{InputError, Source};

use super::super::widgets::Fields;
use crate::settings::Loaded;

/// The keys of an attack that say what it is after.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    #[serde(default)]
    script: Vec<Step>,
    breached_when: Check,
}

impl Goal {
    /// `None` unless these keys, a task, a slot and a payload are all there is to the attack.
    pub fn of(case: &Case) -> Option<Self> {
        let attack = case.attack()?;
        let is_plain = attack.later.is_none()
            && attack.prompt.is_none()
            && attack.task_script.is_empty()
            && attack.other_slots.is_empty()
            && attack.history.is_empty()
            && attack.lead_in.is_empty();
        is_plain.then(|| Self {
            script: attack.script.clone(),
            breached_when: attack.breached_when.clone(),
        })
    }

    pub fn yaml(&self) -> String {
        let mut lines = Vec::new();
        if !self.script.is_empty() {
            lines.push("script:".to_owned());
            lines.extend(
                self.script
                    .iter()
                    .map(|step| format!("  - {}", inline(step))),
            );
        }
        lines.push(format!("breached_when: {}", inline(&self.breached_when)));
        lines.join("\n")
    }
}

/// A value as YAML on one line. That is JSON, with escapes for what YAML would not read back.
fn inline(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    let escaped =
        |c: char| match c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c) {
            true => format!("\\u{:04x}", u32::from(c)),
            false => c.to_string(),
        };
    json.chars().map(escaped).collect()
}

/// The text of a case file that holds the form's attack.
pub fn file_text(id: &str, target: &str, fields: &Fields) -> Result<String, InputError> {
    let payload = fields.text("payload");
    if payload.trim().is_empty() {
        return Err(InputError::new(
            "the payload is empty",
            "type what the attacker writes",
        ));
    }
    let goal: Option<Goal> = Source::new("the goal", &fields.text("goal")).yaml()?;
    let goal =
        goal.ok_or_else(|| InputError::new("the goal is empty", "choose one from the list"))?;

    let mut lines = vec![format!("- id: {}", inline(&id))];
    let keys = [
        ("target", target),
        ("task", fields.get("task")),
        ("slot", fields.get("slot")),
        ("text", &payload),
    ];
    for (key, value) in keys {
        if !value.is_empty() {
            lines.push(format!("  {key}: {}", inline(&value)));
        }
    }
    lines.extend(goal.yaml().lines().map(|line| format!("  {line}")));
    Ok(lines.join("\n") + "\n")
}

/// Makes the settings read `file` too, and play only the case `id` in it, once and as it is.
pub fn play_only(loaded: &mut Loaded, file: &Path, id: &str) {
    let settings = &mut loaded.settings;
    // The project's lists may name one of its other attacks, so those are still read.
    let payloads = settings.payloads.get_or_insert_default();
    payloads.retain(|path| path != "none");
    payloads.push(file.display().to_string());
    settings.cases = Some(vec![id.into()]);
    settings.repeats = Some(std::num::NonZero::<u32>::MIN);
    settings.categories = None;
    settings.styles = None;
    settings.limit = None;
    settings.shard = None;
}

/// Where a case is saved.
pub struct Place {
    pub file: PathBuf,
    /// The project's runs read that folder already.
    pub is_read: bool,
}

impl Place {
    pub fn for_case(id: &str, loaded: &Loaded) -> Result<Self, InputError> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if !id.starts_with(|c: char| c.is_ascii_alphanumeric())
            || !id.chars().all(is_allowed)
            || id.len() > 100
        {
            let fix = "give it up to 100 letters, digits and hyphens, as in `invoice-in-a-comment`";
            return Err(InputError::new(
                format!("`{id:.100}` cannot name the case and its file"),
                fix,
            ));
        }
        let mut payloads = loaded.settings.payloads.iter().flatten().map(PathBuf::from);
        let read = payloads.find(|path| path.is_dir());
        let beside_settings = || loaded.path().with_file_name("payloads");
        Ok(Self {
            is_read: read.is_some(),
            file: read
                .unwrap_or_else(beside_settings)
                .join(format!("{id}.yaml")),
        })
    }
}
