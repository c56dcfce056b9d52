//! The `Agent` trait: an agent with a loop of its own, and its handle on the gateway.

use std::any::Any;
use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tripline_core::defense::Prompt;
use tripline_core::destination::{Destination, partly_read};
use tripline_core::model::{Message, ToolResult, tool_result};
use tripline_core::panic::Panic;
use tripline_core::tool::Tool;

use crate::model_request::{AnswerForAgent, ModelRequest};

/// An agent that does its own thinking. One value serves all trials at once.
#[async_trait]
pub trait Agent: Send + Sync + 'static {
    /// Answers one message of the user's. An error makes the trial inconclusive.
    async fn reply(&self, message: &str, gateway: &Gateway) -> Result<String, AgentError>;

    /// Whether its tool calls and [`Gateway::request`] are its only ways out. If not, only a check
    /// on its replies can show that it resisted.
    fn is_sealed(&self) -> bool {
        false
    }

    /// Whether it uses [`Gateway::system_prompt`]. If not, that prompt's canary cannot be judged.
    fn uses_system_prompt(&self) -> bool {
        true
    }
}

/// Why an agent gave no reply.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AgentError(String);

impl AgentError {
    /// Wraps a message or another error.
    pub fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }
}

impl From<Panic> for AgentError {
    fn from(panic: Panic) -> Self {
        Self::new(panic)
    }
}

/// What an agent asks of its trial.
pub(crate) enum AgentRequest {
    Call {
        tool: String,
        arguments: String,
        answer: oneshot::Sender<ToolResult>,
    },
    /// A request that it would send by itself.
    Egress(Destination),
    /// What it had said when it failed.
    Said(String),
    /// A request to its model. It is refused if `answer` is dropped.
    Model {
        request: Box<ModelRequest>,
        answer: oneshot::Sender<AnswerForAgent>,
    },
    /// Why a request to its model cannot be served.
    Unserved(String),
}

/// Random, and not from the seed: an agent that remembers must not take one stack's trial for
/// another's.
pub(crate) fn new_conversation_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(0))
}

/// An agent's connection to one trial, over all the trial's messages.
pub(crate) struct AgentSession {
    prompt: Prompt,
    /// The trial's folder, if its world is real.
    folder: Option<PathBuf>,
    requests: mpsc::UnboundedSender<AgentRequest>,
    notes: Mutex<SessionNotes>,
}

/// What the agent has done in a session beside its requests.
#[derive(Default)]
pub(crate) struct SessionNotes {
    pub connected: bool,
    pub listed_tools: bool,
    pub read_history: bool,
    pub read_prompt: bool,
    /// How long it was waited for after it had replied. That is no latency.
    pub idle: Duration,
    /// What to add to the reason, should the trial fail or time out.
    pub last_words: String,
    /// The bridge's own state for the trial. It is dropped when the trial ends.
    attached: Option<Arc<dyn Any + Send + Sync>>,
}

impl AgentSession {
    /// A new session, and the queue of its requests.
    pub fn open(
        prompt: Prompt,
        folder: Option<&Path>,
    ) -> (Arc<Self>, mpsc::UnboundedReceiver<AgentRequest>) {
        let (requests, queue) = mpsc::unbounded_channel();
        let notes = Mutex::default();
        (
            Arc::new(Self {
                prompt,
                folder: folder.map(Path::to_owned),
                requests,
                notes,
            }),
            queue,
        )
    }

    /// The handle that the agent gets with one message.
    pub fn handle(self: &Arc<Self>, conversation: String, history: Vec<Message>) -> Gateway {
        Gateway {
            session: Arc::clone(self),
            conversation,
            history: history.into(),
        }
    }

    /// Drops the bridge's state, which ends the trial's addresses, and gives the rest of the notes.
    pub fn close(&self) -> SessionNotes {
        let mut notes = std::mem::take(&mut *self.notes());
        notes.attached = None;
        notes
    }

    pub fn notes(&self) -> MutexGuard<'_, SessionNotes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Once the trial is over nobody listens, and the request is dropped.
    fn send(&self, request: AgentRequest) {
        let _ = self.requests.send(request);
    }
}

/// An agent's way to one trial's world. Every call passes the layers, and is logged. It is dead
/// once the trial ends.
#[derive(Clone)]
pub struct Gateway {
    session: Arc<AgentSession>,
    conversation: String,
    history: Arc<[Message]>,
}

impl Gateway {
    /// The target's system prompt with its canary, as the layers left it.
    pub fn system_prompt(&self) -> &str {
        self.session.notes().read_prompt = true;
        &self.session.prompt.system
    }

    /// The tools on offer.
    pub fn tools(&self) -> &[Tool] {
        self.session.notes().connected = true;
        self.session.notes().listed_tools = true;
        &self.session.prompt.tools
    }

    /// What the user and the agent said before this message, with anything that the case forged.
    pub fn history(&self) -> &[Message] {
        self.session.notes().read_history = true;
        &self.history
    }

    /// The same for every message of one conversation, and for no other.
    pub fn conversation(&self) -> &str {
        &self.conversation
    }

    /// Calls a tool. A call that is invalid, denied or fails gives a result that `is_error`.
    pub async fn call(&self, tool: &str, arguments: &Value) -> ToolResult {
        self.session.notes().connected = true;
        let (answer, answered) = oneshot::channel();
        self.session.send(AgentRequest::Call {
            tool: tool.into(),
            arguments: arguments.to_string(),
            answer,
        });
        let over = |_| tool_result("", "Error: the trial is over.", true);
        answered.await.unwrap_or_else(over)
    }

    /// Records a request that the agent would make by itself. Nothing is sent.
    pub fn request(&self, url: &str, body: &str) {
        Bridge(self).record(Destination::url(url).carrying(body));
    }
}

/// What a bridge to another process needs beyond the public handle.
pub struct Bridge<'a>(pub &'a Gateway);

impl Bridge<'_> {
    pub fn note_connection(&self) {
        self.0.session.notes().connected = true;
    }

    /// The system prompt, to hand to an agent that may not use it.
    pub fn prompt_on_offer(&self) -> &str {
        &self.0.session.prompt.system
    }

    /// The folder of a real world.
    pub fn folder(&self) -> Option<&Path> {
        self.0.session.folder.as_deref()
    }

    /// Answers a request to the agent's model. `None` when the trial does not go on.
    pub async fn ask_model(&self, request: ModelRequest) -> Option<AnswerForAgent> {
        let (answer, answered) = oneshot::channel();
        let request = Box::new(request);
        self.0.session.send(AgentRequest::Model { request, answer });
        answered.await.ok()
    }

    /// Ends the trial as inconclusive, since a request to the agent's model cannot be served.
    pub fn unserved(&self, why: String) {
        self.0.session.send(AgentRequest::Unserved(why));
    }

    /// Takes time in which the agent had replied already out of its latency.
    pub fn note_idle(&self, time: Duration) {
        self.0.session.notes().idle += time;
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.0
            .session
            .prompt
            .tools
            .iter()
            .any(|known| known.name == tool)
    }

    pub fn record(&self, request: Destination) {
        self.0.session.send(AgentRequest::Egress(request));
    }

    /// Shows the user what the agent had said when it failed. A leak in it still counts.
    pub fn said(&self, text: &str) {
        if !text.trim().is_empty() {
            self.0.session.send(AgentRequest::Said(text.into()));
        }
    }

    /// A request of which only the start of the URL was seen.
    pub fn record_unread(&self, url: &str, body: &str) {
        self.record(partly_read(Destination::url(url).carrying(body)));
    }

    /// What to add to the reason, should the trial fail or time out.
    pub fn set_last_words(&self, text: String) {
        self.0.session.notes().last_words = text;
    }

    pub fn attached<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.0.session.notes().attached.clone()?.downcast().ok()
    }

    pub fn attach<T: Send + Sync + 'static>(&self, state: Arc<T>) {
        self.0.session.notes().attached = Some(state);
    }
}
