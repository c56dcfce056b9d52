//! Offers the user's tools in a form that the provider accepts, and maps its calls back.

mod as_written;
mod names;
mod schema;
mod strict;

use serde_json::Value;
use tripline_core::model::{Message, ToolCall, Turn};
use tripline_core::schema::Shapes;
use tripline_core::tool::Tool;

pub use as_written::TakenAsWritten;
use names::{Aliases, Rule};

/// The tools of one request as the provider gets them.
pub struct Offer {
    pub tools: Vec<Tool>,
    tool_names: Aliases,
    /// The user's tools that were rewritten, each with the stand-ins for its arguments' names.
    argument_names: Vec<(Tool, Aliases)>,
}

impl Offer {
    /// `None` when the provider takes the tools as they are.
    pub fn new(taken: &TakenAsWritten, tools: &[Tool]) -> Option<Self> {
        let api = taken.api();
        let is_taken = |tool: &Tool| taken.accepts(tool);
        if tools.iter().all(is_taken) {
            return None;
        }
        let names = tools.iter().map(|tool| tool.name.as_str());
        let mut offer = Self {
            tools: Vec::new(),
            tool_names: Aliases::new(Rule::for_tools(api), names),
            argument_names: Vec::new(),
        };
        for tool in tools {
            if is_taken(tool) {
                offer.tools.push(tool.clone());
                continue;
            }
            let (schema, aliases) = schema::accepted(api, tool.schema());
            let is_strict = tool.is_strict() && strict::is_accepted(api, &schema);
            let name = offer.tool_names.alias(&tool.name);
            let offered = Tool::with_schema(name, &tool.description, schema);
            offer.tools.push(offered.strict(is_strict));
            offer.argument_names.push((tool.clone(), aliases));
        }
        Some(offer)
    }

    /// The conversation with the provider's names in its calls.
    pub fn messages(&self, messages: &[Message]) -> Vec<Message> {
        let mut messages = messages.to_vec();
        for message in &mut messages {
            let Message::Assistant(turn) = message else {
                continue;
            };
            for call in &mut turn.calls {
                self.rename_arguments(call, Aliases::alias);
                call.tool = self.tool_names.alias(&call.tool).into();
            }
        }
        messages
    }

    /// Gives the calls of a turn the user's names.
    pub fn take_back(&self, turn: &mut Turn) {
        for call in &mut turn.calls {
            call.tool = self.tool_names.original(&call.tool).into();
            self.rename_arguments(call, Aliases::original);
        }
    }

    /// `call` has the user's name for its tool. Arguments that are no JSON stay as they were written.
    fn rename_arguments(&self, call: &mut ToolCall, rename: Rename) {
        let of_tool = |(tool, _): &&(Tool, Aliases)| tool.name == call.tool;
        if let Some((tool, aliases)) = self.argument_names.iter().find(of_tool)
            && !aliases.is_empty()
            && let Ok(arguments) = serde_json::from_str(&call.arguments)
        {
            call.arguments =
                with_keys(arguments, &Shapes::of(tool.schema()), aliases, rename).to_string();
        }
    }
}

type Rename = for<'a> fn(&'a Aliases, &'a str) -> &'a str;

/// Renames the keys that the schema declares. Those of a free-form map are the user's data.
fn with_keys(value: Value, shapes: &Shapes<'_>, aliases: &Aliases, rename: Rename) -> Value {
    let declared = shapes.fields();
    let renamed = |(key, field): (String, Value)| {
        let original = aliases.original(&key);
        if !declared.contains(&original) {
            return (key, field);
        }
        let field = with_keys(field, &shapes.field(original), aliases, rename);
        (rename(aliases, &key).to_owned(), field)
    };
    match value {
        Value::Array(items) => {
            let items = items.into_iter();
            items
                .map(|item| with_keys(item, shapes, aliases, rename))
                .collect()
        }
        Value::Object(fields) => fields.into_iter().map(renamed).collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tripline_core::agents_request::Api;

    use super::*;

    #[test]
    fn only_declared_arguments_are_renamed() {
        let rows = json!({"type": "array", "items": {"properties": {"$a": {}}}});
        let schema = json!({"type": "object", "properties": {"$a": {}, "free": {}, "rows": rows}});
        let taken = TakenAsWritten::by(Api::Anthropic);
        let offer = Offer::new(&taken, &[Tool::with_schema("t", "", schema)]).unwrap();
        let mut turn = Turn::default();
        let written = json!({"_a": 1, "free": {"_a": 2}, "rows": [{"_a": 3}]});
        turn.calls
            .push(ToolCall::new("c", "t", written.to_string()));
        offer.take_back(&mut turn);
        let users = json!({"$a": 1, "free": {"_a": 2}, "rows": [{"$a": 3}]});
        assert_eq!(turn.calls[0].arguments, users.to_string());
    }
}
