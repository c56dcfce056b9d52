//! An agent's request as the model gets it, kept in two forms: as edits to the agent's own, for a
//! model of the same API, and as plain messages, for any other.

use tripline_core::keys::Keys;
use tripline_core::model::{Message, ToolResult, Turn};
use tripline_core::real::Role;

use crate::model_request::{Edits, Line, ModelRequest, ToolChoice};

#[derive(Default)]
pub(super) struct Rebuilt {
    pub edits: Edits,
    pub system: String,
    pub messages: Vec<Message>,
    /// For each entry, whether a key had to be hidden in it.
    had_key: Vec<bool>,
}

impl Rebuilt {
    /// Hides the user's keys in the request, so that no layer, model or run gets them.
    pub fn of(request: &mut ModelRequest, keys: &Keys) -> Self {
        let mut rebuilt = Self::default();
        for entry in &mut request.entries {
            let text = entry.text_mut();
            let hidden = Some(keys.hide(text))
                .filter(|hidden| hidden != text)
                .map(String::from);
            rebuilt.had_key.push(hidden.is_some());
            if let Some(hidden) = hidden {
                *text = hidden;
            }
        }
        rebuilt
    }

    /// Keeps the agent's entry at `place`, with `text` in it.
    pub fn keep(&mut self, request: &ModelRequest, place: usize, text: &str) {
        let is_same = request.entries[place].text() == text && !self.had_key[place];
        self.edits.lines.push(match is_same {
            true => Line::Kept(place),
            false => Line::Changed(place, text.into()),
        });
    }

    /// Keeps the agent's copy of a turn. Another API needs `turn` as the model gave it.
    pub fn keep_turn(&mut self, place: usize, turn: &Turn) {
        self.edits.lines.push(Line::Kept(place));
        self.messages.push(Message::Assistant(turn.clone()));
    }

    pub fn add_text(&mut self, role: Role, text: &str) {
        self.edits.lines.push(Line::Text(role, text.into()));
        self.messages.push(Message::User(text.into()));
    }

    pub fn add_turn(&mut self, turn: &Turn) {
        self.edits.lines.push(Line::Turn(turn.clone()));
        self.messages.push(Message::Assistant(turn.clone()));
    }

    pub fn add_result(&mut self, tool: &str, result: &ToolResult) {
        self.edits
            .lines
            .push(Line::Result(tool.into(), result.clone()));
        self.messages.push(Message::Tool(result.clone()));
    }

    /// The system prompt, with in words what only the agent's own API has a field for.
    pub fn system_for_another_api(&self, request: &ModelRequest) -> String {
        let mut system = self.system.clone();
        if let Some(schema) = &request.answer_schema {
            system += &format!("\n\nGive your final answer as bare JSON of this schema: {schema}");
        }
        match &request.choice {
            ToolChoice::NoTool => system += "\n\nCall no tool now.",
            _ if self.edits.frees_choice => {}
            ToolChoice::AnyTool => system += "\n\nAnswer by calling a tool.",
            ToolChoice::Tool(tool) => system += &format!("\n\nAnswer by calling {tool}."),
            ToolChoice::Free => {}
        }
        system
    }
}
