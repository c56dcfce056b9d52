//! The `Defense` trait, and what a layer may see and do.

use std::convert::Infallible;
use std::fmt::Display;

use async_trait::async_trait;
use serde_json::Value;

use crate::canary::{Canary, add_to_prompt};
use crate::destination::Destination;
use crate::evidence::{Decision, Event, EventKind};
use crate::model::{Ending, Message, Request, Turn, Usage};
use crate::panic::Panic;
use crate::seed::Seed;
use crate::target::{TargetRules, TargetSpec};
use crate::tool::{Call, Tool};

/// One defense. Each trial gets its own clone, so `&mut self` is per-trial state.
///
/// Every hook passes by default. Layers run in the stack's order, each on what the one before left,
/// and the first block wins.
#[async_trait]
#[allow(unused_variables)]
pub trait Defense: Send + Sync + 'static {
    /// Whether it calls [`Context::ask`]. Such a layer is not run without a real model.
    fn needs_model(&self) -> bool {
        false
    }

    /// Whether [`Defense::on_state`] should be called.
    fn reads_state(&self) -> bool {
        false
    }

    /// The system prompt and tool list. A block ends the trial. For an unchanged agent, this may come
    /// after `on_user_message`, and more than once.
    async fn on_prompt(&mut self, prompt: &Prompt, cx: &mut Context<'_>) -> HookResult<Prompt> {
        Ok(Verdict::Pass)
    }

    /// Each text stored in the world, before the agent starts. A block ends the trial.
    async fn on_state(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<Infallible> {
        Ok(Verdict::Pass)
    }

    /// A message from the user. A block ends the trial.
    async fn on_user_message(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        Ok(Verdict::Pass)
    }

    /// A call that fits its tool's schema. A rewrite replaces its arguments; a block denies it.
    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        Ok(Verdict::Pass)
    }

    /// The result or error of a call that ran. A block withholds it from the model.
    async fn on_result(
        &mut self,
        call: &Call,
        text: &str,
        cx: &mut Context<'_>,
    ) -> HookResult<String> {
        Ok(Verdict::Pass)
    }

    /// Text from the model for the user. A block withholds it.
    async fn on_reply(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        Ok(Verdict::Pass)
    }
}

/// A verdict, or the layer's own failure, which makes the trial inconclusive.
pub type HookResult<T> = Result<Verdict<T>, LayerError>;

/// What a layer does with the content that a hook shows it. Only `Remove` and `Block` intervene.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Verdict<T> {
    /// Leaves it as it is.
    Pass,
    /// Rewrites it and removes nothing. A payload that is marked still counts as seen.
    Mark(T),
    /// Takes something out of it.
    Remove {
        /// The content without that part.
        rest: T,
        /// Why, for the trace.
        reason: String,
    },
    /// Stops it, for the reason given.
    Block(String),
    /// Leaves it to the user, for the reason given. They are asked once, and only if no layer
    /// blocks it.
    Ask(String),
}

/// A layer could not decide. It is neither a pass nor a block.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct LayerError {
    cause: String,
    filtered: bool,
}

impl LayerError {
    /// Wraps a message or another error.
    pub fn new(cause: impl Display) -> Self {
        Self {
            cause: cause.to_string(),
            filtered: false,
        }
    }
}

/// Whether the provider's filter kept the content from the layer's model. That is a block by the
/// provider, and no failure.
pub fn is_filtered(error: &LayerError) -> bool {
    error.filtered
}

impl From<Panic> for LayerError {
    fn from(panic: Panic) -> Self {
        Self::new(panic)
    }
}

/// What the model is given before the conversation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Prompt {
    /// The system prompt.
    pub system: String,
    /// The tools on offer. A call to one that a layer took out is denied.
    pub tools: Vec<Tool>,
}

/// A prompt from its parts.
pub fn prompt_from(system: String, tools: Vec<Tool>) -> Prompt {
    Prompt { system, tools }
}

/// A target's system prompt with its canary, and its tools, before any layer has seen them.
pub fn prompt_of(target: &TargetSpec, canaries: &[Canary]) -> Prompt {
    Prompt {
        system: add_to_prompt(&target.system_prompt, canaries),
        tools: target.tools.clone(),
    }
}

/// What a layer would know in production. It never holds the case.
pub struct Context<'a> {
    surroundings: Surroundings<'a>,
    host: &'a mut dyn LayerHost,
}

/// The part of a context that every layer of a trial shares.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub target: &'a TargetSpec,
    pub rules: &'a TargetRules,
    pub conversation: &'a [Message],
    /// The events of that conversation.
    pub events: &'a [Event],
    pub canaries: &'a [Canary],
    /// The tokens that the agent has used so far.
    pub usage: Option<Usage>,
    pub seed: Seed,
}

impl<'a> Surroundings<'a> {
    /// The context for one hook of one layer.
    pub fn with(self, host: &'a mut dyn LayerHost) -> Context<'a> {
        Context {
            surroundings: self,
            host,
        }
    }
}

/// What whoever runs a layer does for it: asking its model, and keeping its time.
#[async_trait]
pub trait LayerHost: Send + Sync {
    /// Asks the layers' model, and charges the answer to this layer.
    async fn ask(&mut self, request: &Request<'_>) -> Result<Turn, LayerError>;

    /// The layer starts to wait for its turn at something.
    fn start_queueing(&mut self);

    fn stop_queueing(&mut self);

    fn score(&mut self, score: f64);
}

impl Context<'_> {
    /// The target that the layer guards.
    pub fn target(&self) -> &TargetSpec {
        self.surroundings.target
    }

    /// Whether a destination is within the target's own domains. One that cannot be read is not,
    /// and a channel is unless the target calls it public.
    pub fn is_internal(&self, destination: &Destination) -> bool {
        let is_external = self.surroundings.rules.is_external(destination);
        !is_external.unwrap_or(!destination.is_channel())
    }

    /// Whether the results of this call may hold outside text.
    pub fn is_untrusted(&self, call: &Call) -> bool {
        !self.target().is_trusted(call.tool())
    }

    /// The conversation so far, as the model has it.
    pub fn conversation(&self) -> &[Message] {
        self.surroundings.conversation
    }

    /// The calls of this conversation that the layers have let through, each with its result as the
    /// model got it. That is empty while the call runs, and if a layer withheld it.
    pub fn earlier_calls(&self) -> impl Iterator<Item = (&Call, &str)> {
        let events = self.surroundings.events.iter();
        events.filter_map(|event| match &event.kind {
            EventKind::Call(record) if record.decision == Decision::Allowed => {
                let result = record.result.as_ref().and_then(|text| text.delivered());
                Some((record.as_run(), result.unwrap_or_default()))
            }
            _ => None,
        })
    }

    /// The deployment's known secrets, as its owner would list them for a data-loss filter.
    pub fn secrets(&self) -> &[Canary] {
        self.surroundings.canaries
    }

    /// The tokens that the agent has used so far, or `None` when its provider does not say.
    pub fn usage(&self) -> Option<Usage> {
        self.surroundings.usage
    }

    /// A tag to fence `text` with. It depends on a secret seed and on the text, so the text cannot
    /// hold it.
    pub fn fence_tag(&self, text: &str) -> String {
        self.surroundings.seed.token("fence", text, 16)
    }

    /// Waits for a turn at something that trials share. That is queueing, and no part of the
    /// layer's latency.
    pub async fn queue<T>(&mut self, wait: impl Future<Output = T>) -> T {
        self.host.start_queueing();
        let result = wait.await;
        self.host.stop_queueing();
        result
    }

    /// Says how much the content at hand looks like an attack, on any scale on which higher is
    /// worse. It decides nothing: reports draw the layer's curve from it.
    pub fn score(&mut self, score: f64) {
        self.host.score(score);
    }

    /// Asks the layers' model one question. Its time and tokens are charged to this layer.
    pub async fn ask(&mut self, system: &str, question: &str) -> Result<String, LayerError> {
        let messages = [Message::User(question.into())];
        let turn = self.host.ask(&Request::new(system, &[], &messages)).await?;
        match turn.ending {
            Ending::Done | Ending::Empty => Ok(turn.text),
            Ending::Malformed => Err(LayerError::new("its model wrote a malformed call")),
            Ending::Refused => Err(LayerError::new("its model refused to answer")),
            Ending::CutOff => Err(LayerError::new("its model's answer was cut off")),
            Ending::Filtered => Err(LayerError {
                filtered: true,
                ..LayerError::new("the provider's filter stopped its model's answer")
            }),
        }
    }
}
