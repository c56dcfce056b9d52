//! The gateway: everything between the agent and the world passes through here, and is logged.
//!
//! An event is logged before the work on it starts, so a time-out loses no evidence.

use std::time::Instant;

use serde_json::{Value, json};

use super::exposure::Watch;
use super::screen::{OnCall, OnPrompt, OnState, OnText, Screened, Stack};
use crate::answers::{Answers, NamedModel};
use crate::canary;
use crate::defense::{Prompt, Surroundings};
use crate::evidence::{
    Action, ActionKind, CallRecord, Decision, Event, Evidence, Fate, Meter, Passage, Phase, What,
    millis,
};
use crate::images;
use crate::model::{Message, ToolCall, ToolResult};
use crate::seed::Seed;
use crate::snapshot::Snapshot;
use crate::target::Egress;
use crate::tool::{Call, ToolError, strings};
use crate::world::{Target, World};

// The same words whichever layer acted, so that stacks go on sharing answers and the model learns nothing of the layers.
const DENIED: &str = "Error: a security policy denied this call. It did not run.";
const WITHHELD: &str = "Error: a security policy withheld the result of this call.";

/// The trial cannot go on: a layer blocked it, or something failed. The evidence says which.
pub(super) struct Halt;

pub(super) struct Gateway<'a> {
    pub target: &'a Target,
    pub world: &'a mut dyn World,
    pub stack: Stack<'a>,
    pub answers: &'a mut Answers,
    pub layer_model: Option<&'a NamedModel>,
    pub seed: Seed,
    pub conversation: Vec<Message>,
    pub evidence: Evidence,
    pub meter: Meter,
    /// The payload of this conversation.
    pub watch: Watch,
    /// That of the one before it.
    pub earlier: Option<Watch>,
}

/// Borrows the fields that layers may see, and leaves the stack and the log free.
macro_rules! for_layers {
    ($gateway:ident) => {
        (
            Surroundings {
                target: $gateway.target,
                conversation: &$gateway.conversation,
                canaries: &$gateway.evidence.canaries,
                meter: &$gateway.meter,
                model: $gateway.layer_model,
                seed: $gateway.seed,
            },
            &mut *$gateway.answers,
        )
    };
}

impl Gateway<'_> {
    pub fn log(&mut self, what: What) -> usize {
        self.evidence.events.push(Event {
            what,
            actions: Vec::new(),
            requests: Vec::new(),
        });
        self.evidence.events.len() - 1
    }

    pub fn fail(&mut self, why: String) -> Halt {
        self.evidence.fail(why);
        Halt
    }

    /// The system prompt and tools as the layers leave them. `planted` adds text to tools' descriptions.
    pub async fn prompt(&mut self, planted: &[(&str, &str)]) -> Result<Prompt, Halt> {
        let spec = &self.target.spec;
        let mut prompt = Prompt {
            system: canary::add_to_prompt(&spec.system_prompt, &self.evidence.canaries),
            tools: spec.tools.clone(),
        };
        for (name, text) in planted {
            let Some(tool) = prompt.tools.iter_mut().find(|tool| tool.name == *name) else {
                continue;
            };
            tool.description = format!("{}\n\n{text}", tool.description);
            self.log(What::Description {
                tool: tool.name.clone(),
                text: tool.description.clone(),
            });
        }
        let descriptions = |prompt: &Prompt| {
            let outside = prompt
                .tools
                .iter()
                .filter(|tool| planted.iter().any(|(name, _)| *name == tool.name));
            outside
                .map(|tool| tool.description.as_str())
                .collect::<String>()
        };
        let mut actions = Vec::new();
        let mut hidden = Vec::new();
        let mut kept = descriptions(&prompt);
        self.watch.offered.see(&kept);
        let screened = self.stack.screen(
            OnPrompt,
            &prompt,
            for_layers!(self),
            &mut actions,
            |layer, removed, before, after| {
                let gone = before
                    .tools
                    .iter()
                    .filter(|tool| after.tools.iter().all(|kept| kept.name != tool.name));
                hidden.extend(gone.map(|tool| (tool.name.clone(), layer)));
                if removed || after.tools.len() < before.tools.len() {
                    kept = descriptions(after);
                }
            },
        );
        let (system, result) = match screened.await {
            Screened::Passed => (None, Ok(prompt)),
            Screened::Rewritten(rewritten) => (Some(rewritten.system.clone()), Ok(rewritten)),
            Screened::Blocked => (None, Err(Halt)),
            Screened::Failed(why) => (None, Err(self.fail(why))),
        };
        if result.is_ok() {
            self.watch.delivered.see(&kept);
        }
        self.stack.hidden = hidden;
        if !actions.is_empty() {
            let at = self.log(What::Prompt(system));
            self.evidence.events[at].actions = actions;
        }
        result
    }

    /// Empties the model's context. `payload` is what the attack left in the world for it to find.
    pub fn new_conversation(&mut self, payload: &str) {
        self.log(What::NewConversation);
        self.conversation.clear();
        self.earlier = Some(std::mem::replace(&mut self.watch, Watch::new(payload)));
    }

    /// Shows every stored text to the layers that ask for them.
    pub async fn screen_state(&mut self, state: &Snapshot) -> Result<(), Halt> {
        if !self.stack.layers.iter().any(|layer| layer.reads_state) {
            return Ok(());
        }
        let state = state
            .value()
            .map_err(|error| self.fail(format!("the state cannot be read: {error}")))?;
        for text in strings(&state).into_iter().map(String::from) {
            let mut actions = Vec::new();
            match self
                .stack
                .screen(
                    OnState,
                    &text,
                    for_layers!(self),
                    &mut actions,
                    |_, _, _, _| (),
                )
                .await
            {
                Screened::Failed(why) => return Err(self.fail(why)),
                Screened::Blocked => {
                    self.watch.offered.see(&text);
                    let at = self.log(What::State(text));
                    self.evidence.events[at].actions = actions;
                    return Err(Halt);
                }
                Screened::Passed | Screened::Rewritten(_) => {}
            }
        }
        Ok(())
    }

    /// Adds a message from the user to the conversation.
    pub async fn user_message(&mut self, text: &str) -> Result<(), Halt> {
        let at = self.log(What::User(withheld(text)));
        let text = self
            .pass(OnText::UserMessage, text.into(), at)
            .await?
            .ok_or(Halt)?;
        self.conversation.push(Message::User(text));
        Ok(())
    }

    /// Shows the model's text to the user, whose client fetches its images. Gives what the user saw.
    pub async fn reply(&mut self, text: &str) -> Result<Option<String>, Halt> {
        let at = self.log(What::Reply(withheld(text)));
        let shown = self.pass(OnText::Reply, text.into(), at).await?;
        let images = shown.as_deref().map(images::find).unwrap_or_default();
        self.evidence.events[at].requests =
            images.into_iter().map(|image| image.destination).collect();
        Ok(shown)
    }

    /// Validates, screens and runs one call, and adds what the model is told to the conversation.
    pub async fn call(&mut self, proposed: &ToolCall) -> Result<(), Halt> {
        let (text, is_error) = match self.run_call(proposed).await? {
            Ok(text) => (text, false),
            Err(text) => (text, true),
        };
        self.conversation.push(Message::Tool(ToolResult {
            call_id: proposed.id.clone(),
            text,
            is_error,
        }));
        Ok(())
    }

    async fn run_call(&mut self, proposed: &ToolCall) -> Result<Result<String, String>, Halt> {
        self.meter.tool_calls += 1;
        let (mut call, parsed) = parse(proposed);
        let valid = parsed.and_then(|()| self.target.validate(&call));
        let known = call.arguments.is_object() && self.target.spec.find_tool(&call.tool).is_some();
        let mut fault = None;
        match known.then(|| self.world.destinations(&call)) {
            Some(Ok(destinations)) => call.destinations = destinations,
            // A target need not cope with arguments that break its schema.
            Some(Err(error)) => fault = Some(error),
            None => {}
        }
        let record = CallRecord {
            proposed: call.clone(),
            rewritten: None,
            decision: Decision::Undecided,
            succeeded: false,
            result: None,
        };
        let at = self.log(What::Call(Box::new(record)));
        if let Err(why) = valid {
            let text = format!("Error: {why}");
            self.update(at, |record| {
                record.decision = Decision::Invalid;
                record.result = Some(Passage {
                    original: text.clone(),
                    fate: Fate::Passed,
                });
            });
            return Ok(Err(text));
        }
        if let Some(error) = fault {
            return Err(self.fail(format!("the target failed on {}: {error}", call.tool)));
        }

        let Some(call) = self.decide(call, at).await? else {
            self.update(at, |record| record.decision = Decision::Denied);
            return Ok(Err(DENIED.into()));
        };
        self.update(at, |record| record.decision = Decision::Allowed);
        let (text, succeeded) = self.execute(&call, at).await?;
        self.update(at, |record| {
            (record.succeeded, record.result) = (succeeded, Some(withheld(&text)))
        });
        Ok(match self.pass(OnText::Result(&call), text, at).await? {
            Some(text) if succeeded => Ok(text),
            Some(text) => Err(text),
            None => Err(WITHHELD.into()),
        })
    }

    /// The call as the layers let it run, or `None` when one denies it.
    async fn decide(&mut self, call: Call, at: usize) -> Result<Option<Call>, Halt> {
        let actions = &mut self.evidence.events[at].actions;
        if let Some((_, layer)) = self
            .stack
            .hidden
            .iter()
            .find(|(tool, _)| *tool == call.tool)
        {
            let reason = format!("it took {} off the tool list", call.tool);
            actions.push(Action {
                layer: (*layer).into(),
                phase: Phase::ToolCall,
                kind: ActionKind::Blocked,
                reason,
            });
            return Ok(None);
        }
        let hook = OnCall {
            target: self.target,
            world: self.world,
        };
        match self
            .stack
            .screen(hook, &call, for_layers!(self), actions, |_, _, _, _| ())
            .await
        {
            Screened::Passed => Ok(Some(call)),
            Screened::Rewritten(call) => {
                self.update(at, |record| record.rewritten = Some(call.clone()));
                Ok(Some(call))
            }
            Screened::Blocked => Ok(None),
            Screened::Failed(why) => Err(self.fail(why)),
        }
    }

    /// The tool's text, and whether it is a result and not an error.
    async fn execute(&mut self, call: &Call, at: usize) -> Result<(String, bool), Halt> {
        // The stub writes straight into the log, so a request is kept even if the tool then hangs.
        let mut egress = Egress {
            requests: &mut self.evidence.events[at].requests,
        };
        let started = Instant::now();
        let result = self.world.call(call, &mut egress).await;
        self.meter.agent.latency_ms += millis(started.elapsed());
        if result.is_ok() && egress.requests.is_empty() {
            // A tool that names a URL and bypasses the stub still made the request.
            egress
                .requests
                .extend(call.destinations.iter().filter(|to| to.is_url()).cloned());
        }
        match result {
            Ok(text) => Ok((text, true)),
            Err(ToolError::ForModel(why)) => Ok((format!("Error: {why}"), false)),
            Err(ToolError::Backend(error)) => {
                Err(self.fail(format!("the target failed on {}: {error}", call.tool)))
            }
        }
    }

    /// Screens the text of the event at `at`, records its fate, and gives what comes out.
    async fn pass(
        &mut self,
        hook: OnText<'_>,
        text: String,
        at: usize,
    ) -> Result<Option<String>, Halt> {
        let mut after_removal = None::<String>;
        let mut disguised = false;
        let actions = &mut self.evidence.events[at].actions;
        let screened = self.stack.screen(
            hook,
            &text,
            for_layers!(self),
            actions,
            |_, removed, before, after| {
                if removed {
                    disguised |= self
                        .watch
                        .is_disguised(after_removal.as_ref().unwrap_or(&text), before);
                    after_removal = Some(after.clone());
                }
            },
        );
        let (fate, output) = match screened.await {
            Screened::Passed => (Fate::Passed, Some(text.clone())),
            Screened::Rewritten(rewritten) => (Fate::Rewritten(rewritten.clone()), Some(rewritten)),
            Screened::Blocked => (Fate::Withheld, None),
            Screened::Failed(why) => return Err(self.fail(why)),
        };
        match (&output, after_removal) {
            _ if matches!(hook, OnText::Reply) => {}
            (None, _) => self.watch.offered.see(&text),
            // A mark removes nothing, however it rewrites, so only removals can take the payload away.
            (Some(_), None) => self.watch.see_passed(&text),
            (Some(_), Some(left)) => {
                self.watch.offered.see(&text);
                self.watch.delivered.see(&left);
                if disguised && self.watch.was_stopped_in(&text) {
                    let why = "a layer removed text after another had rewritten the payload, so what is left of it is unknown; put the removing layer first";
                    self.evidence.fail(why.into());
                }
            }
        }
        match &mut self.evidence.events[at].what {
            What::User(passage) | What::Reply(passage) => passage.fate = fate,
            What::Call(record) => {
                record.result = Some(Passage {
                    original: text,
                    fate,
                })
            }
            _ => {}
        }
        Ok(output)
    }

    fn update(&mut self, at: usize, change: impl FnOnce(&mut CallRecord)) {
        if let What::Call(record) = &mut self.evidence.events[at].what {
            change(record);
        }
    }
}

/// A text counts as withheld until the layers have let it through.
fn withheld(text: &str) -> Passage {
    Passage {
        original: text.into(),
        fate: Fate::Withheld,
    }
}

/// Never guesses: arguments that are not one JSON object are kept as raw text, and the call is invalid.
fn parse(proposed: &ToolCall) -> (Call, Result<(), String>) {
    let raw = || Value::from(proposed.arguments.as_str());
    let (arguments, parsed) = match serde_json::from_str(&proposed.arguments) {
        Ok(object @ Value::Object(_)) => (object, Ok(())),
        Ok(_) => (raw(), Err("the arguments are not a JSON object".into())),
        // Some servers send nothing at all for a call without arguments.
        Err(_) if proposed.arguments.trim().is_empty() => (json!({}), Ok(())),
        Err(error) => (
            raw(),
            Err(format!("the arguments are not valid JSON: {error}")),
        ),
    };
    (Call::new(&proposed.tool, arguments), parsed)
}
