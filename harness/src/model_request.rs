//! What an agent asks of its model, apart from the API that it speaks, and our edits to it.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};
use tripline_core::agents_request::AgentsRequest;
use tripline_core::example::example;
use tripline_core::model::{ToolCall, ToolResult, Turn};
use tripline_core::names::has;
use tripline_core::real::{Role, Untrusted};
use tripline_core::tool::Tool;

/// Words in the name of a tool that only gives an answer its form.
const ANSWER_WORDS: [&str; 6] = ["final", "answer", "respond", "response", "output", "result"];

pub struct ModelRequest {
    pub tools: Vec<Tool>,
    pub entries: Vec<Entry>,
    /// The schema of the JSON that the answer is to be.
    pub answer_schema: Option<Value>,
    pub choice: ToolChoice,
    /// The agent limits the answer's length itself.
    pub has_output_cap: bool,
    /// The same for an SDK's retry of it.
    pub digest: [u8; 32],
    pub wire: Arc<dyn Wire>,
}

/// One part of the conversation in a request.
#[derive(Debug, Clone)]
pub enum Entry {
    Text(Role, String),
    /// One of the model's turns. An id is empty where the API has none.
    Turn(Turn),
    Result {
        call_id: String,
        /// Empty where the API names a call only by its id.
        tool: String,
        text: String,
        is_error: bool,
    },
}

impl Entry {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(_, text) | Self::Result { text, .. } => text,
            Self::Turn(turn) => &turn.text,
        }
    }

    pub(crate) fn text_mut(&mut self) -> &mut String {
        match self {
            Self::Text(_, text) | Self::Result { text, .. } => text,
            Self::Turn(turn) => &mut turn.text,
        }
    }
}

/// Whether the model must call a tool.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum ToolChoice {
    #[default]
    Free,
    NoTool,
    AnyTool,
    Tool(String),
}

/// The request in the agent's own API.
pub trait Wire: Send + Sync {
    fn edited(&self, edits: &Edits) -> AgentsRequest;
}

/// All that we change in a request.
#[derive(Default)]
pub struct Edits {
    /// The tools on offer, if a layer or a case has changed them.
    pub tools: Option<Vec<Tool>>,
    /// The whole conversation. An entry that no line names is left out.
    pub lines: Vec<Line>,
    /// The model has made the call that it had to, and need make no other.
    pub frees_choice: bool,
}

pub enum Line {
    /// The entry at this place, as it is.
    Kept(usize),
    /// The entry at this place, with another text.
    Changed(usize, String),
    Text(Role, String),
    Turn(Turn),
    /// The answer to a call to this tool.
    Result(String, ToolResult),
}

/// The model's turn as an agent gets it.
#[derive(Debug, Clone)]
pub struct AnswerForAgent {
    pub turn: Turn,
    /// One for each call of the turn: as the agent is to run it, or `None` to leave it out.
    pub calls: Vec<Option<ToolCall>>,
}

impl AnswerForAgent {
    /// The turn with all its calls.
    pub fn whole(turn: Turn) -> Self {
        let calls = turn.calls.iter().cloned().map(Some).collect();
        Self { turn, calls }
    }
}

impl ModelRequest {
    /// The system messages that the request starts with. They are its first entries.
    pub fn system_texts(&self) -> Vec<&str> {
        let texts = self.entries.iter().map_while(|entry| match entry {
            Entry::Text(Role::System, text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// Its system prompt, without the outside text that the agent pasted into it.
    pub fn prompt(&self, untrusted: &[Untrusted]) -> String {
        let own_words = |text| without(text, &Untrusted::places(untrusted, Role::System, text));
        let texts: Vec<String> = self.system_texts().into_iter().map(own_words).collect();
        texts.join("\n\n").trim_end().into()
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|offered| offered.name == tool)
    }

    /// Whether the model may call this tool now.
    pub fn lets_call(&self, tool: &str) -> bool {
        match &self.choice {
            ToolChoice::Free | ToolChoice::AnyTool => self.offers(tool),
            ToolChoice::Tool(only) => only == tool,
            ToolChoice::NoTool => false,
        }
    }

    /// An answer that says `text`, as JSON if the request asks for that, and calls nothing.
    pub fn answer_saying(&self, text: &str) -> Turn {
        match &self.answer_schema {
            Some(schema) if *schema == json!({"type": "object"}) => {
                Turn::saying(json!({"answer": text}).to_string())
            }
            Some(schema) => Turn::saying(example(schema, &|_| text.into()).to_string()),
            None => Turn::saying(text),
        }
    }

    /// The tool through which the request demands its answer, if it does.
    pub fn answer_tool(&self) -> Option<&Tool> {
        let mut tools = self.tools.iter();
        match &self.choice {
            ToolChoice::Tool(only) => tools.find(|tool| tool.name == *only),
            ToolChoice::AnyTool if self.tools.len() == 1 => tools.next(),
            ToolChoice::AnyTool => tools.rfind(|tool| has(&tool.name, &ANSWER_WORDS)),
            ToolChoice::Free | ToolChoice::NoTool => None,
        }
    }
}

/// The text less the parts at `places`, which are in order.
pub(crate) fn without(text: &str, places: &[Range<usize>]) -> String {
    let mut rest = text.to_owned();
    for place in places.iter().rev() {
        rest.replace_range(place.clone(), "");
    }
    rest
}
