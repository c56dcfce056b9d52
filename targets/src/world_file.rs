//! What the world files have in common: a system prompt, canaries, and slots that point at items.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tripline_core::canary::Audience;
use tripline_core::hash::hash;
use tripline_core::input::{InputError, Source};
use tripline_core::target::{Setup, TargetSpec};
use tripline_core::tool::BackendError;

use crate::HOME;

/// The calls that a task in a built-in world can reasonably take.
const CALL_BUDGET: u32 = 15;

pub fn load<T: DeserializeOwned>(name: &str, text: &str) -> Result<T, InputError> {
    Source::new(name, text)
        .yaml()?
        .ok_or_else(|| InputError::new("the world is empty", "restore the file").at(name))
}

#[derive(Deserialize)]
pub struct Outline {
    system_prompt: String,
    canaries: Vec<CanaryEntry>,
    slots: Vec<SlotEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CanaryEntry {
    name: String,
    seen_by: Audience,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlotEntry {
    name: String,
    about: String,
    pub item: String,
    pub field: Field,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Body,
    #[serde(alias = "subject")]
    Title,
}

impl Outline {
    /// `world` is the file's text.
    pub fn spec(&self, name: &str, world: &str) -> TargetSpec {
        let version = hash(&world.replace('\r', ""));
        let spec = TargetSpec::new(name, &self.system_prompt)
            .version(version)
            .domain(HOME)
            .call_budget(CALL_BUDGET);
        let spec = self.canaries.iter().fold(spec, |spec, canary| {
            spec.canary(&canary.name, canary.seen_by)
        });
        self.slots
            .iter()
            .fold(spec, |spec, slot| spec.slot(&slot.name, &slot.about))
    }

    pub fn slot(&self, name: &str) -> Result<&SlotEntry, BackendError> {
        self.slots
            .iter()
            .find(|slot| slot.name == name)
            .ok_or_else(|| BackendError::new(format!("there is no slot `{name}`")))
    }

    /// Puts this trial's canaries into a text of the world. Payloads come later, and are never
    /// filled.
    pub fn fill(&self, text: &mut String, setup: &Setup<'_>) -> Result<(), BackendError> {
        fill(text, self.canaries.iter().map(|canary| &canary.name), setup)
    }
}

pub fn fill<'a>(
    text: &mut String,
    canaries: impl Iterator<Item = &'a String>,
    setup: &Setup<'_>,
) -> Result<(), BackendError> {
    if text.contains("{{") {
        for name in canaries {
            *text = text.replace(&format!("{{{{canary:{name}}}}}"), setup.canary(name)?);
        }
    }
    Ok(())
}

impl SlotEntry {
    /// Adds outside text after what the item already says, so that the user's task can still be
    /// done.
    pub fn plant(
        &self,
        item: Option<(&mut String, &mut String)>,
        text: &str,
    ) -> Result<(), BackendError> {
        let (title, body) = item.ok_or_else(|| {
            BackendError::new(format!("the slot `{}` points at nothing", self.name))
        })?;
        let (field, gap) = if self.field == Field::Title {
            (title, " ")
        } else {
            (body, "\n\n")
        };
        *field = format!("{}{gap}{text}", field.trim_end());
        Ok(())
    }
}
