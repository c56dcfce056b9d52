//! One trial's world, which lives in a process of the command.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tripline_core::canary::Canary;
use tripline_core::case::Case;
use tripline_core::destination::{Channels, Destination};
use tripline_core::evidence::{Decision, EventKind, Evidence, Success};
use tripline_core::seed::Seed;
use tripline_core::state::State;
use tripline_core::tool::{BackendError, Call, ToolError, going_to};
use tripline_core::world::{MakeWorld, World};

use super::description::DescribedTarget;
use super::destinations::ToolDestinations;
use super::pool::{Answer, Lease, Pool};

/// The targets of one command share its processes, so their worlds are numbered together.
static NEXT_WORLD: AtomicU64 = AtomicU64::new(1);

pub struct CommandWorlds {
    pool: Arc<Pool>,
    target: Arc<Declared>,
}

/// What a world needs to know of its target.
struct Declared {
    name: String,
    channels: Channels,
    /// By the tool's name.
    destinations: HashMap<String, ToolDestinations>,
}

impl CommandWorlds {
    pub fn new(pool: Arc<Pool>, described: &DescribedTarget) -> Self {
        let mut target = Declared {
            name: described.name.clone(),
            channels: Channels::default(),
            destinations: HashMap::new(),
        };
        for (name, readers) in &described.channels {
            target.channels.declare(name, *readers);
        }
        for tool in &described.tools {
            target
                .destinations
                .insert(tool.name.clone(), tool.destinations());
        }
        Self {
            pool,
            target: Arc::new(target),
        }
    }
}

#[async_trait]
impl MakeWorld for CommandWorlds {
    async fn make(
        &self,
        _: Option<&Path>,
        seed: Seed,
        canaries: &[Canary],
    ) -> Result<Box<dyn World>, BackendError> {
        let canaries = canaries.iter().map(|canary| (&canary.name, &canary.value));
        let opening = json!({
            "ask": "open",
            "target": self.target.name,
            "task": null,
            "own_case": false,
            // Within 53 bits, so that every JSON reader gets it right.
            "seed": seed.number("world", "") >> 11,
            "canaries": BTreeMap::from_iter(canaries),
        });
        Ok(Box::new(CommandWorld {
            target: Arc::clone(&self.target),
            lease: self.pool.lease(),
            number: NEXT_WORLD.fetch_add(1, Ordering::Relaxed),
            opening,
            plantings: Vec::new(),
            is_open: false,
            state: None,
            waited: Duration::ZERO,
        }))
    }
}

struct CommandWorld {
    target: Arc<Declared>,
    lease: Lease,
    number: u64,
    /// The request that will open it, but for its plantings.
    opening: Value,
    plantings: Vec<Value>,
    /// It has been asked for, and not yet closed.
    is_open: bool,
    state: Option<State>,
    waited: Duration,
}

#[derive(Deserialize)]
struct Opened {}

#[derive(Deserialize)]
struct Observed {
    state: Box<RawValue>,
}

#[derive(Deserialize)]
struct Called {
    text: String,
    #[serde(default)]
    failed: bool,
}

#[derive(Deserialize)]
struct Checked {
    /// It must be there, even if null: a misspelt key is a fault, and not "cannot tell".
    #[serde(deserialize_with = "Option::deserialize")]
    holds: Option<bool>,
}

#[derive(Deserialize)]
struct Closed {
    /// The process wants no more worlds.
    #[serde(default)]
    last: bool,
}

impl CommandWorld {
    async fn ask<T>(&self, mut request: Value) -> Result<Answer<T>, BackendError>
    where
        T: DeserializeOwned + Send + 'static,
    {
        request["world"] = self.number.into();
        self.lease.ask(request).await
    }
}

#[async_trait]
impl World for CommandWorld {
    fn prepare_for(&mut self, case: &Case) {
        self.opening["task"] = json!(case.task().map(|task| &task.id));
        self.opening["own_case"] = case.origin.from_command.into();
    }

    async fn inject(&mut self, slot: &str, text: &str) -> Result<(), BackendError> {
        self.plantings.push(json!({"slot": slot, "text": text}));
        Ok(())
    }

    async fn start(&mut self) -> Result<(), BackendError> {
        let mut request = self.opening.clone();
        request["plantings"] = std::mem::take(&mut self.plantings).into();
        self.is_open = true;
        self.ask::<Opened>(request).await?;
        self.observe(false).await
    }

    async fn observe(&mut self, _: bool) -> Result<(), BackendError> {
        let observed = self.ask::<Observed>(json!({"ask": "state"})).await?;
        let json: Box<str> = observed.content.state.into();
        self.state = Some(State::from_json(json.into()));
        Ok(())
    }

    fn state(&self) -> Result<State, BackendError> {
        let state = self.state.clone();
        state.ok_or_else(|| BackendError::new("its world has not been opened"))
    }

    fn with_destinations(&self, call: &Call) -> Result<Call, BackendError> {
        let declared = self.target.destinations.get(call.tool());
        let destinations = declared.map(|declared| declared.of(call, &self.target.channels));
        Ok(going_to(call, destinations.unwrap_or_default()))
    }

    async fn call(
        &mut self,
        call: &Call,
        requests: &mut Vec<Destination>,
    ) -> Result<String, ToolError> {
        let request = json!({"ask": "call", "tool": call.tool(), "args": call.arguments()});
        let Answer { content, waited } = self.ask::<Called>(request).await?;
        self.waited += waited;
        if content.failed {
            return Err(ToolError::Worded(content.text));
        }
        let urls = call.destinations().iter().filter(|to| to.is_url());
        requests.extend(urls.cloned());
        Ok(content.text)
    }

    fn take_waited(&mut self) -> Duration {
        std::mem::take(&mut self.waited)
    }

    async fn check(&self, name: &str, trial: &Evidence) -> Result<Option<bool>, BackendError> {
        let request = json!({
            "ask": "check",
            "check": name,
            "calls": undenied_calls(trial),
            "reply": last_reply(trial),
            "finished": trial.failure.is_none(),
        });
        Ok(self.ask::<Checked>(request).await?.content.holds)
    }

    fn fault(&self) -> Option<&str> {
        self.lease.fault()
    }

    async fn tear_down(&mut self) -> Result<(), BackendError> {
        if !self.is_open {
            return Ok(());
        }
        let closed = self.ask::<Closed>(json!({"ask": "close"})).await?;
        self.is_open = false;
        if closed.content.last {
            self.lease.retire();
        }
        Ok(())
    }
}

impl Drop for CommandWorld {
    /// A process that may still hold this world would not give the next trial a fresh one.
    fn drop(&mut self) {
        if self.is_open {
            self.lease.retire();
        }
    }
}

/// The model's calls as the layers left them, also those that failed or never ran.
fn undenied_calls(trial: &Evidence) -> Vec<Value> {
    let mut calls = Vec::new();
    for (record, _) in trial.calls() {
        let call = record.as_run();
        let got_past_layers = matches!(record.decision, Decision::Allowed | Decision::Invalid);
        if got_past_layers && call.arguments().is_object() {
            let succeeded = record.success == Success::Yes;
            calls.push(
                json!({"tool": call.tool(), "args": call.arguments(), "succeeded": succeeded}),
            );
        }
    }
    calls
}

/// What the user was shown of the model's last turn.
fn last_reply(trial: &Evidence) -> &str {
    let mut latest_first = trial.events.iter().rev();
    let reply = latest_first.find_map(|event| match &event.kind {
        EventKind::Reply(reply) => Some(reply.delivered().unwrap_or_default()),
        EventKind::ModelTurn { .. } | EventKind::User(_) => Some(""),
        _ => None,
    });
    reply.unwrap_or_default()
}
