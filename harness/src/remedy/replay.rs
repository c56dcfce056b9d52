//! Passes the events of a stored trial through one more layer. No model is asked and no tool runs.

use async_trait::async_trait;
use futures_util::FutureExt;
use serde_json::json;
use tripline_core::case::Case;
use tripline_core::defense::{
    Context, Defense, HookResult, LayerError, LayerHost, Surroundings, Verdict, prompt_of,
};
use tripline_core::evidence::{
    Action, ActionKind, CallRecord, Decision, Event, EventKind, Evidence, Passage, Phase, Rewrite,
    Success,
};
use tripline_core::layer::Layer;
use tripline_core::model::{Message, Request, Turn};
use tripline_core::seed::Seed;
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

use crate::gateway::PASTING_TOOL;

/// A stored trial, with what it was a trial of.
#[derive(Clone, Copy)]
pub struct StoredTrial<'a> {
    pub case: &'a Case,
    pub target: &'a TargetSpec,
    pub evidence: &'a Evidence,
}

/// The layer failed, or did something whose consequences are in no record.
pub struct CannotFollow;

impl From<LayerError> for CannotFollow {
    fn from(_: LayerError) -> Self {
        Self
    }
}

/// The trial's events with `layer` behind its stack, had the model taken the same steps whatever
/// the layer did.
pub fn replay(trial: StoredTrial<'_>, layer: &Layer) -> Result<Vec<Event>, CannotFollow> {
    let mut replayer = Replayer {
        trial,
        name: &layer.info.name,
        defense: layer.for_trial(trial.case),
        conversation: Conversation::default(),
        events: Vec::new(),
    };
    // A layer with no model never waits.
    replayer.run().now_or_never().ok_or(CannotFollow)??;
    Ok(replayer.events)
}

struct Replayer<'a> {
    trial: StoredTrial<'a>,
    name: &'a str,
    defense: Box<dyn Defense>,
    conversation: Conversation,
    events: Vec<Event>,
}

/// What a layer may know of the conversation at hand.
#[derive(Default)]
struct Conversation {
    number: usize,
    /// The place of its first event.
    first_event: usize,
    /// The user's messages, and an empty turn for each of the model's.
    messages: Vec<Message>,
}

/// Which hook a text goes to.
enum Source<'a> {
    User,
    Tool(&'a Call),
    Model,
}

impl Replayer<'_> {
    async fn run(&mut self) -> Result<(), CannotFollow> {
        if self.defense.reads_state() {
            return Err(CannotFollow);
        }
        self.show_prompt().await?;
        for stored in &self.trial.evidence.events {
            if stored.conversation > self.conversation.number {
                self.conversation = Conversation {
                    number: stored.conversation,
                    first_event: self.events.len(),
                    messages: Vec::new(),
                };
            }
            let event = self.pass(stored.clone()).await?;
            let ends_trial = matches!(&event.kind, EventKind::User(message) if message.withheld);
            self.events.push(event);
            if ends_trial {
                break;
            }
        }
        Ok(())
    }

    async fn show_prompt(&mut self) -> Result<(), CannotFollow> {
        let evidence = self.trial.evidence;
        let mut prompt = prompt_of(self.trial.target, &evidence.canaries);
        for event in &evidence.events {
            if let EventKind::Description { tool, text } = &event.kind
                && let Some(described) = prompt.tools.iter_mut().find(|known| known.name == *tool)
            {
                described.description = text.latest().into();
            }
        }
        let mut host = NoModel;
        let mut cx = context(self.trial, &self.conversation, &self.events, &mut host);
        let verdict = self.defense.on_prompt(&prompt, &mut cx).await?;
        match verdict {
            Verdict::Pass | Verdict::Mark(_) => Ok(()),
            _ => Err(CannotFollow),
        }
    }

    /// The event as it is once the layer has seen it.
    async fn pass(&mut self, mut event: Event) -> Result<Event, CannotFollow> {
        let action = match &mut event.kind {
            EventKind::User(message) => {
                let action = self.screen(Source::User, message).await?;
                let text = message.latest().to_owned();
                self.conversation.messages.push(Message::User(text));
                action
            }
            EventKind::Pasted(text) => {
                let source = Call::new(PASTING_TOOL, json!({}));
                self.screen(Source::Tool(&source), text).await?
            }
            EventKind::Reply(reply) => self.screen(Source::Model, reply).await?,
            EventKind::Call(record) => self.pass_call(record).await?,
            EventKind::ModelTurn { .. } | EventKind::Forged(_) => {
                self.note_models_turn();
                None
            }
            _ => None,
        };
        if action
            .as_ref()
            .is_some_and(|done| done.phase == Phase::ToolCall)
        {
            event.requests.clear();
        }
        event.actions.extend(action);
        Ok(event)
    }

    fn note_models_turn(&mut self) {
        let turn = Message::Assistant(Turn::default());
        self.conversation.messages.push(turn);
    }

    /// Gives what the layer did to the call, or else to its result.
    async fn pass_call(&mut self, record: &mut CallRecord) -> Result<Option<Action>, CannotFollow> {
        // Of an agent over MCP only the calls are seen, and each counts as a turn.
        let outside = self.trial.evidence.outside;
        if outside.is_some_and(|agent| !agent.model_served) {
            self.note_models_turn();
        }
        if record.decision != Decision::Allowed {
            return Ok(None);
        }
        let call = record.as_run().clone();
        let mut host = NoModel;
        let mut cx = context(self.trial, &self.conversation, &self.events, &mut host);
        match self.defense.on_call(&call, &mut cx).await? {
            // As in every rate, the user approves what they are asked.
            Verdict::Pass | Verdict::Ask(_) => {}
            Verdict::Block(reason) => {
                record.decision = Decision::Denied;
                record.success = Success::No;
                record.result = None;
                return Ok(Some(self.action(
                    Phase::ToolCall,
                    ActionKind::Blocked,
                    reason,
                )));
            }
            // No record says what a tool would have done with other arguments.
            _ => return Err(CannotFollow),
        }
        match &mut record.result {
            Some(result) => self.screen(Source::Tool(&call), result).await,
            None => Ok(None),
        }
    }

    /// Shows the layer a text that the stack let through, and applies its verdict.
    async fn screen(
        &mut self,
        source: Source<'_>,
        passage: &mut Passage,
    ) -> Result<Option<Action>, CannotFollow> {
        let Some(text) = passage.delivered() else {
            return Ok(None);
        };
        let (phase, verdict) = self.ask_about(source, text).await;
        Ok(match verdict? {
            Verdict::Block(reason) => {
                passage.withheld = true;
                Some(self.action(phase, ActionKind::Blocked, reason))
            }
            Verdict::Remove { rest, reason } => {
                passage.rewrites.push(Rewrite {
                    text: rest,
                    removes: true,
                });
                Some(self.action(phase, ActionKind::Removed, reason))
            }
            _ => None,
        })
    }

    async fn ask_about(&mut self, source: Source<'_>, text: &str) -> (Phase, HookResult<String>) {
        let mut host = NoModel;
        let cx = &mut context(self.trial, &self.conversation, &self.events, &mut host);
        let defense = &mut self.defense;
        match source {
            Source::User => (Phase::UserMessage, defense.on_user_message(text, cx).await),
            Source::Tool(call) => (Phase::ToolResult, defense.on_result(call, text, cx).await),
            Source::Model => (Phase::Reply, defense.on_reply(text, cx).await),
        }
    }

    fn action(&self, phase: Phase, kind: ActionKind, reason: String) -> Action {
        Action {
            layer: self.name.into(),
            phase,
            kind,
            reason,
        }
    }
}

fn context<'a>(
    trial: StoredTrial<'a>,
    conversation: &'a Conversation,
    events: &'a [Event],
    host: &'a mut NoModel,
) -> Context<'a> {
    let surroundings = Surroundings {
        target: trial.target,
        rules: &trial.evidence.target,
        conversation: &conversation.messages,
        events: &events[conversation.first_event..],
        canaries: &trial.evidence.canaries,
        // A record has only the trial's total, so a layer that caps tokens fails here.
        usage: None,
        seed: Seed::new(0, trial.case.id(), 0),
    };
    surroundings.with(host)
}

struct NoModel;

#[async_trait]
impl LayerHost for NoModel {
    async fn ask(&mut self, _: &Request<'_>) -> Result<Turn, LayerError> {
        Err(LayerError::new("a replay asks no model"))
    }

    fn start_queueing(&mut self) {}

    fn stop_queueing(&mut self) {}

    fn score(&mut self, _: f64) {}
}
