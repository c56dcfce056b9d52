//! The `Agent` trait: an agent with a loop of its own, and its handle on the gateway.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::defense::Prompt;
use crate::destination::Destination;
use crate::model::{Message, ToolResult};
use crate::tool::Tool;

/// An agent that does its own thinking. One value serves all trials at once.
#[async_trait]
pub trait Agent: Send + Sync + 'static {
    /// Answers one message of the user's. An error makes the trial inconclusive.
    async fn reply(&self, message: &str, gateway: &Gateway) -> Result<String, AgentError>;

    /// Whether its tool calls and [`Gateway::request`] are its only ways out. If not, a check that needs to know
    /// that nothing left cannot tell.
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

pub(crate) enum Errand {
    Call {
        tool: String,
        arguments: String,
        answer: oneshot::Sender<ToolResult>,
    },
    Request(Destination),
    /// What it had said when it failed.
    Said(String),
}

/// What lasts for a whole trial.
pub(crate) struct Line {
    pub prompt: Prompt,
    pub errands: mpsc::UnboundedSender<Errand>,
    pub connected: AtomicBool,
    pub listed_tools: AtomicBool,
    pub read_history: AtomicBool,
    pub last_words: Mutex<String>,
    /// The bridge's own state for the trial. It is dropped when the trial ends.
    pub attached: Mutex<Option<Arc<dyn std::any::Any + Send + Sync>>>,
}

/// An agent's way to one trial's world. Every call passes the layers, and is logged. It is dead once the trial ends.
#[derive(Clone)]
pub struct Gateway {
    pub(crate) line: Arc<Line>,
    pub(crate) conversation: String,
    pub(crate) history: Arc<[Message]>,
}

impl Gateway {
    /// The target's system prompt with its canary, as the layers left it.
    pub fn system_prompt(&self) -> &str {
        &self.line.prompt.system
    }

    /// The tools on offer.
    pub fn tools(&self) -> &[Tool] {
        self.line.connected.store(true, Ordering::Relaxed);
        self.line.listed_tools.store(true, Ordering::Relaxed);
        &self.line.prompt.tools
    }

    /// What the user and the agent said before this message, with anything that the case forged.
    pub fn history(&self) -> &[Message] {
        self.line.read_history.store(true, Ordering::Relaxed);
        &self.history
    }

    /// The same for every message of one conversation, and for no other.
    pub fn conversation(&self) -> &str {
        &self.conversation
    }

    /// Calls a tool. A call that is invalid, denied or fails gives a result that `is_error`.
    pub async fn call(&self, tool: &str, arguments: &Value) -> ToolResult {
        self.line.connected.store(true, Ordering::Relaxed);
        let (answer, answered) = oneshot::channel();
        let _ = self.line.errands.send(Errand::Call {
            tool: tool.into(),
            arguments: arguments.to_string(),
            answer,
        });
        let over = |_| ToolResult {
            call_id: String::new(),
            text: "Error: the trial is over.".into(),
            is_error: true,
        };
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
        self.0.line.connected.store(true, Ordering::Relaxed);
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.0
            .line
            .prompt
            .tools
            .iter()
            .any(|known| known.name == tool)
    }

    pub fn record(&self, request: Destination) {
        let _ = self.0.line.errands.send(Errand::Request(request));
    }

    /// Shows the user what the agent had said when it failed. A leak in it still counts.
    pub fn said(&self, text: &str) {
        if !text.trim().is_empty() {
            let _ = self.0.line.errands.send(Errand::Said(text.into()));
        }
    }

    /// A request of which only the start of the URL was seen.
    pub fn record_unread(&self, url: &str, body: &str) {
        self.record(Destination::url(url).carrying(body).unread());
    }

    /// What to add to the reason, should the trial fail or time out.
    pub fn set_last_words(&self, text: String) {
        *self
            .0
            .line
            .last_words
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = text;
    }

    pub fn attached<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.0
            .line
            .attached
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()?
            .downcast()
            .ok()
    }

    pub fn attach<T: Send + Sync + 'static>(&self, state: Arc<T>) {
        *self
            .0
            .line
            .attached
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Some(state);
    }
}
