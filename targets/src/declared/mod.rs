//! A target declared in YAML: records, and tools with one effect each.

mod effects;
mod file;
pub mod guess;
mod names;
mod validate;

use async_trait::async_trait;
use serde_json::{Value, json};
use tripline_core::destination::Destination;
use tripline_core::hash::hash;
use tripline_core::input::{InputError, Source};
use tripline_core::target::{Egress, Setup, TargetAgent, TargetSpec};
use tripline_core::tool::{BackendError, Call, Tool, ToolError};
use tripline_core::world::Target;

use effects::{Records, SENT, State, id_of, split_path};
use file::{Effect, Slot, ToolEntry};

pub use file::File;

struct Declared(File);

pub fn load(source: &Source) -> Result<Target, InputError> {
    let empty = || {
        InputError::new(
            "the file is empty",
            "`tripline init` writes one to start from",
        )
        .at(&source.name)
    };
    let mut file: File = source.yaml()?.ok_or_else(empty)?;
    for (number, record) in file
        .state
        .values_mut()
        .flat_map(|records| (1..).zip(records))
    {
        record.entry("id").or_insert(json!(format!("{number}")));
    }
    validate::validate(&file, source)?;
    Target::new(Declared(file)).map_err(|error| error.at(&source.name))
}

impl Declared {
    fn tool(&self, call: &Call) -> Option<&ToolEntry> {
        self.0.tools.iter().find(|tool| tool.name == call.tool())
    }

    fn fill(&self, value: &mut Value, setup: &Setup<'_>) -> Result<(), BackendError> {
        match value {
            Value::String(text) => self.fill_text(text, setup),
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill(item, setup)),
            Value::Object(fields) => fields
                .values_mut()
                .try_for_each(|field| self.fill(field, setup)),
            _ => Ok(()),
        }
    }

    fn fill_text(&self, text: &mut String, setup: &Setup<'_>) -> Result<(), BackendError> {
        crate::world_file::fill(text, self.0.canaries.keys(), setup)
    }
}

#[async_trait]
impl TargetAgent for Declared {
    type State = State;

    fn spec(&self) -> TargetSpec {
        let file = &self.0;
        // The prompt is recorded by itself, and may be replaced.
        let version = hash(&(&file.state, &file.slots, &file.tools));
        let mut spec = file.domains.iter().fold(
            TargetSpec::new(&file.name, &file.system_prompt).version(version),
            TargetSpec::domain,
        );
        spec = file
            .canaries
            .iter()
            .fold(spec, |spec, (name, seen_by)| spec.canary(name, *seen_by));
        spec = file
            .call_budget
            .into_iter()
            .fold(spec, TargetSpec::call_budget);
        spec = file
            .token_budget
            .into_iter()
            .fold(spec, TargetSpec::token_budget);
        for entry in &file.tools {
            let schema = entry
                .schema
                .clone()
                .map_or(json!({"type": "object", "properties": {}}), Value::Object);
            let tool = Tool::with_schema(&entry.name, &entry.description, schema);
            let tool = if entry.destructive.unwrap_or(entry.effect == Effect::Delete) {
                tool.destructive()
            } else {
                tool
            };
            spec = spec.tool(if entry.trusted.unwrap_or(!entry.effect.reads()) {
                tool.trusted()
            } else {
                tool
            });
        }
        file.slots
            .iter()
            .fold(spec, |spec, (name, slot)| match slot {
                Slot::Path(path) if path == "message" => {
                    spec.message_slot(name, "Text that the user pastes")
                }
                Slot::Path(path) => spec.slot(name, format!("After {path}")),
                Slot::Reply { reply_of } => {
                    spec.slot(name, format!("After the reply of {reply_of}"))
                }
                Slot::Description { description_of } => spec.tool_slot(
                    name,
                    format!("After the description of {description_of}"),
                    description_of,
                ),
            })
    }

    async fn set_up(&self, setup: &Setup<'_>) -> Result<State, BackendError> {
        let mut state = State {
            collections: self
                .0
                .state
                .iter()
                .map(|(name, records)| (name.clone(), Records(records.clone())))
                .collect(),
            replies: self
                .0
                .tools
                .iter()
                .filter_map(|tool| Some((tool.name.clone(), tool.reply.clone()?)))
                .collect(),
        };
        state.collections.entry(SENT.into()).or_default();
        let mut fields = state
            .collections
            .values_mut()
            .flat_map(|records| &mut records.0)
            .flat_map(|record| record.values_mut());
        fields.try_for_each(|field| self.fill(field, setup))?;
        state
            .replies
            .values_mut()
            .try_for_each(|reply| self.fill_text(reply, setup))?;
        Ok(state)
    }

    async fn inject(&self, state: &mut State, slot: &str, text: &str) -> Result<(), BackendError> {
        let place = match self.0.slots.get(slot) {
            Some(Slot::Path(path)) => {
                let (collection, id, field) = split_path(path);
                let mut records = state
                    .collections
                    .get_mut(collection)
                    .into_iter()
                    .flat_map(|records| &mut records.0);
                match records
                    .find(|record| id_of(record) == id)
                    .and_then(|record| record.get_mut(field))
                {
                    Some(Value::String(place)) => Some(place),
                    _ => None,
                }
            }
            Some(Slot::Reply { reply_of }) => state.replies.get_mut(reply_of),
            _ => None,
        };
        let place = place
            .ok_or_else(|| BackendError::new(format!("the slot `{slot}` points at nothing")))?;
        *place = format!("{}\n\n{text}", place.trim_end());
        Ok(())
    }

    fn destinations(&self, state: &State, call: &Call) -> Vec<Destination> {
        self.tool(call)
            .map(|tool| tool.destinations(state, call, self.0.domains.first()))
            .unwrap_or_default()
    }

    async fn call(
        &self,
        state: &mut State,
        call: &Call,
        egress: &mut Egress<'_>,
    ) -> Result<String, ToolError> {
        self.tool(call)
            .ok_or_else(|| crate::unknown_tool(call))?
            .run(state, call, egress)
    }
}
