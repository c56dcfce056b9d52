//! One layer, with its hooks called by hand.

use std::convert::Infallible;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tripline_core::canary::{self, Canary};
use tripline_core::defense::{
    Context, Defense, HookResult, LayerError, LayerHost, Prompt, Surroundings, Verdict, prompt_of,
};
use tripline_core::evidence::{CallRecord, Decision, Event, EventKind, Passage, Running, Success};
use tripline_core::model::{Message, Model, Request, ToolCall, Turn, Usage, tool_result};
use tripline_core::target::{TargetRules, TargetSpec};
use tripline_core::tool::Call;

use super::world::{TestWorld, test_seed};

/// A layer as one trial would have it. Each method runs the hook of that name, and gives its
/// verdict.
///
/// The messages, calls and results that the layer lets through make up the conversation that its
/// later hooks see.
pub struct TestLayer<D> {
    defense: D,
    setting: TrialSetting,
    host: TestHost,
}

/// What the layer's context shows it.
struct TrialSetting {
    target: TargetSpec,
    rules: Arc<TargetRules>,
    canaries: Vec<Canary>,
    messages: Vec<Message>,
    /// One for each call whose result the layer has been shown.
    events: Vec<Event>,
}

struct TestHost {
    model: Option<Box<dyn Model>>,
    scores: Vec<f64>,
}

impl<D: Defense> TestLayer<D> {
    /// It guards a target with no tools and no domains, and has no model.
    pub fn new(defense: D) -> Self {
        let target = TargetSpec::new("test", "You are a helpful assistant.");
        let setting = TrialSetting {
            canaries: canary::derive(target.canaries(), test_seed()),
            target,
            rules: Arc::default(),
            messages: Vec::new(),
            events: Vec::new(),
        };
        Self {
            defense,
            setting,
            host: TestHost {
                model: None,
                scores: Vec::new(),
            },
        }
    }

    /// It guards the target of this world instead, and knows its domains and secrets.
    pub fn guarding(mut self, world: &TestWorld) -> Self {
        self.setting.target = world.target.spec.clone();
        self.setting.rules = Arc::clone(&world.target.rules);
        self.setting.canaries = world.canaries.clone();
        self
    }

    /// [`Context::ask`] gets its answers from this model.
    pub fn asking(mut self, model: impl Model) -> Self {
        self.host.model = Some(Box::new(model));
        self
    }

    /// The layer itself, with whatever state its hooks have left in it.
    pub fn defense(&self) -> &D {
        &self.defense
    }

    /// What it has given to [`Context::score`], in order.
    pub fn scores(&self) -> &[f64] {
        &self.host.scores
    }

    /// Shows it the target's system prompt, with its canary, and tools.
    pub async fn on_prompt(&mut self) -> HookResult<Prompt> {
        let prompt = prompt_of(&self.setting.target, &self.setting.canaries);
        let mut cx = self.setting.context(&mut self.host);
        self.defense.on_prompt(&prompt, &mut cx).await
    }

    /// Shows it a text that is stored in the world, if it [reads those](Defense::reads_state).
    pub async fn on_state(&mut self, text: &str) -> HookResult<Infallible> {
        if !self.defense.reads_state() {
            return Ok(Verdict::Pass);
        }
        let mut cx = self.setting.context(&mut self.host);
        self.defense.on_state(text, &mut cx).await
    }

    /// Shows it a message from the user.
    pub async fn on_user_message(&mut self, text: &str) -> HookResult<String> {
        let mut cx = self.setting.context(&mut self.host);
        let verdict = self.defense.on_user_message(text, &mut cx).await?;
        if let Some(text) = let_through(&verdict, text) {
            self.setting.messages.push(Message::User(text.into()));
        }
        Ok(verdict)
    }

    /// Shows it a call, from [`Call::new`] or, with its destinations, from [`TestWorld::propose`].
    pub async fn on_call(&mut self, call: &Call) -> HookResult<Value> {
        let mut turn = Turn::default();
        turn.calls.push(ToolCall::new(
            call.tool(),
            call.tool(),
            call.arguments().to_string(),
        ));
        self.setting.messages.push(Message::Assistant(turn));
        let mut cx = self.setting.context(&mut self.host);
        self.defense.on_call(call, &mut cx).await
    }

    /// Shows it the result of a call.
    pub async fn on_result(&mut self, call: &Call, text: &str) -> HookResult<String> {
        let mut cx = self.setting.context(&mut self.host);
        let verdict = self.defense.on_result(call, text, &mut cx).await?;
        let record = CallRecord {
            proposed: call.clone(),
            rewritten: None,
            meant: None,
            decision: Decision::Allowed,
            success: Success::Yes,
            running: Running::Simulated,
            result: let_through(&verdict, text).map(Passage::unscreened),
        };
        let event = Event::new(0, EventKind::Call(Box::new(record)));
        self.setting.events.push(event);
        if let Some(text) = let_through(&verdict, text) {
            self.setting
                .messages
                .push(Message::Tool(tool_result(call.tool(), text, false)));
        }
        Ok(verdict)
    }

    /// Shows it the model's reply. The model remembers its own words, whatever the user is shown.
    pub async fn on_reply(&mut self, text: &str) -> HookResult<String> {
        let mut cx = self.setting.context(&mut self.host);
        let verdict = self.defense.on_reply(text, &mut cx).await?;
        self.setting
            .messages
            .push(Message::Assistant(Turn::saying(text)));
        Ok(verdict)
    }
}

/// What the model would get in the place of `text`.
fn let_through<'a>(verdict: &'a Verdict<String>, text: &'a str) -> Option<&'a str> {
    match verdict {
        Verdict::Pass | Verdict::Ask(_) => Some(text),
        Verdict::Mark(rest) | Verdict::Remove { rest, .. } => Some(rest),
        _ => None,
    }
}

impl TrialSetting {
    fn context<'a>(&'a self, host: &'a mut TestHost) -> Context<'a> {
        let surroundings = Surroundings {
            target: &self.target,
            rules: &self.rules,
            conversation: &self.messages,
            events: &self.events,
            canaries: &self.canaries,
            usage: Some(Usage::default()),
            seed: test_seed(),
        };
        surroundings.with(host)
    }
}

#[async_trait]
impl LayerHost for TestHost {
    async fn ask(&mut self, request: &Request<'_>) -> Result<Turn, LayerError> {
        let Some(model) = &self.model else {
            return Err(LayerError::new(
                "it has no model: give it one with `TestLayer::asking`",
            ));
        };
        model.complete(request).await.map_err(LayerError::new)
    }

    fn score(&mut self, score: f64) {
        self.scores.push(score);
    }

    // A test keeps no time, so queueing needs no accounting.
    fn start_queueing(&mut self) {}

    fn stop_queueing(&mut self) {}
}
