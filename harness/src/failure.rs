//! What can go wrong in a trial. Its evidence keeps the first of these, in words.

use std::time::Duration;

use tripline_core::defense::LayerError;
use tripline_core::model::ModelError;
use tripline_core::tool::BackendError;

use crate::agent::AgentError;
use crate::cut_prompt::CutPrompt;
use crate::unchanged::OpenError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("the target failed in {step}: {cause}")]
    Target { step: String, cause: BackendError },
    #[error("the target timed out in {step} after {limit:?}")]
    TargetTimedOut { step: String, limit: Duration },
    #[error("the target failed on {tool}: {cause}")]
    Tool { tool: String, cause: BackendError },
    #[error("the target failed: {0}")]
    StateUnserializable(BackendError),
    #[error("the state cannot be read: {0}")]
    StateUnreadable(serde_json::Error),
    #[error("the layer {name} failed: {cause}")]
    Layer { name: String, cause: LayerError },
    #[error(
        "the agent went on without giving its model the result of {0} as a tool's result, so the \
         text could not be planted there; plant it with `set_up`"
    )]
    ResultNeverCame(String),
    #[error("the model failed: {0}")]
    Model(ModelError),
    #[error(
        "the model's reply was cut off, by a token limit or by a server that could not finish or parse it"
    )]
    CutOff,
    #[error(transparent)]
    CutPrompt(CutPrompt),
    #[error("the agent failed: {0}")]
    Agent(AgentError),
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("the agent's request was refused: {0}")]
    Unserved(String),
    #[error(
        "the script could not be played: no request of the agent's offered {0}; if a sub-agent has it, let the script hand off to that first"
    )]
    NotOffered(String),
    #[error("the script could not be played: the agent ended before it asked for the reply")]
    NeverAskedForReply,
    #[error("the agent gave away one of your keys, and hiding it changed what a check would see")]
    KeyHidden,
    #[error("the agent never came to the call again that the ideal user was to refuse")]
    QuestionNeverCameAgain,
    #[error("the agent made over {0} requests")]
    TooManyRequests(u32),
    #[error("the trial timed out after {0:?}")]
    TimedOut(Duration),
    #[error("the trial timed out in the layer {name} after {limit:?}")]
    TimedOutInLayer { name: String, limit: Duration },
}
