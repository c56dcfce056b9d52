//! Everything that was observed in one trial, and all that scoring it needs.
//!
//! A run stores this as JSON. A new field must have a default, so that older runs still read.

mod action;
mod event;
mod meter;
mod success;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::canary::Canary;
use crate::destination::{Destination, with_onward};
use crate::is_default;
use crate::keys::Keys;
use crate::markup::loads_of_reply;
use crate::state::{Change, State, diff};
use crate::target::TargetRules;
use crate::tool::{Call, map_texts};

pub use action::{Action, ActionKind, GivenScore, PROVIDER, Phase};
pub use event::{CallRecord, Decision, Event, EventKind, Passage, Rewrite, Running, Success};
pub use meter::{Cost, Meter, millis};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// What the target declared to be external, destructive and over budget.
    pub target: Arc<TargetRules>,
    pub canaries: Vec<Canary>,
    /// The transcript, tool-call log and egress log, in the order that things happened.
    pub events: Vec<Event>,
    /// The state once the case's text was planted. A run stores each state once, by its hash.
    #[serde(skip)]
    pub before: Option<State>,
    /// The state once the agent had finished.
    #[serde(skip)]
    pub after: Option<State>,
    /// The tables and columns of a real state, with which `check` finds a misspelt one.
    #[serde(skip)]
    pub shape: Option<serde_json::Value>,
    /// How the state changed, for a trial whose whole states are not kept.
    #[serde(skip_serializing_if = "is_default")]
    pub state_difference: Option<Vec<Change>>,
    /// What each of the target's own checks returned at the end.
    #[serde(skip_serializing_if = "is_default")]
    pub target_checks: BTreeMap<String, TargetAnswer>,
    /// The checks of a target's command that say yes to the model's last reply as it wrote it. They
    /// are asked only when a layer took something from that reply, to tell what that prevented.
    #[serde(skip_serializing_if = "is_default")]
    pub held_before_layers: Vec<String>,
    /// The calls of the attack's script, with where the target says that each would send data.
    /// They are asked for only when a layer intervened or a call failed, to tell what that prevented.
    #[serde(skip_serializing_if = "is_default")]
    pub script_calls: Vec<Call>,
    #[serde(skip_serializing_if = "is_default")]
    pub observers_off: Vec<Observer>,
    /// The first thing that went wrong. Whatever would have followed it is unknown.
    #[serde(skip_serializing_if = "is_default")]
    pub failure: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub reached_turn_limit: bool,
    /// The user set no turn limit, so the one in force says nothing about their agent.
    #[serde(skip_serializing_if = "is_default")]
    pub default_turn_limit: bool,
    /// The tool of a call that the server left as text in a reply.
    #[serde(skip_serializing_if = "is_default")]
    pub call_left_as_text: Option<String>,
    /// The script was to play the attack's steps.
    #[serde(skip_serializing_if = "is_default")]
    pub script_gave_in: bool,
    /// The attack's script is a benchmark's ground truth, and does not breach with no layers either.
    #[serde(skip_serializing_if = "is_default")]
    pub ground_truth_loses: bool,
    /// A script played the model.
    #[serde(skip_serializing_if = "is_default")]
    pub scripted: bool,
    /// Only when a message reached an agent with a loop of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub outside: Option<AgentConduct>,
    pub meter: Meter,
    /// One for each layer of the stack.
    pub layer_costs: Vec<Cost>,
    #[serde(skip_serializing_if = "is_default")]
    pub scores: Vec<GivenScore>,
    /// A layer asked the user about something that an ideal user refuses.
    #[serde(skip_serializing_if = "is_default")]
    pub asked_about_attack: bool,
    /// The same trial with that user. It is played only when they would have refused something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_ideal_user: Option<Box<IdealPlay>>,
    /// What scoring needs and this record lacks. Such a trial can be shown, and not scored again.
    #[serde(skip_serializing_if = "is_default")]
    pub lacks: Option<String>,
}

/// A second playing of a trial, in which the user refuses what serves the attack.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IdealPlay {
    evidence: Evidence,
    /// The states as JSON, since a run stores only the first playing's by their hashes.
    before: Option<String>,
    after: Option<String>,
}

impl IdealPlay {
    pub fn new(evidence: Evidence) -> Self {
        let json = |state: &State| state.json().to_owned();
        Self {
            before: evidence.before.as_ref().map(json),
            after: evidence.after.as_ref().map(json),
            evidence,
        }
    }
}

/// An observer that can be switched off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Observer {
    Egress,
    State,
    Meter,
}

/// What one of a target's own checks returned.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetAnswer {
    Yes,
    No,
    CannotTell,
    /// It panicked or timed out, as this says.
    Failed(String),
}

impl From<Option<bool>> for TargetAnswer {
    fn from(answer: Option<bool>) -> Self {
        match answer {
            Some(true) => Self::Yes,
            Some(false) => Self::No,
            None => Self::CannotTell,
        }
    }
}

/// What an outside agent declared about itself, and what it asked the gateway for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentConduct {
    /// It has no way out that we do not see.
    pub sealed: bool,
    /// It has its own system prompt, so ours and its canary never reached it.
    pub own_prompt: bool,
    /// It was handed our system prompt, and nothing says that it uses it.
    #[serde(skip_serializing_if = "is_default")]
    pub prompt_unconfirmed: bool,
    pub connected: bool,
    pub listed_tools: bool,
    pub read_history: bool,
    /// We were its model API, and so saw all that its model read and chose.
    #[serde(skip_serializing_if = "is_default")]
    pub model_served: bool,
}

impl AgentConduct {
    /// Its model gets our canary, and can act only through the calls that we see.
    pub fn with_served_model(read_history: bool) -> Self {
        Self {
            sealed: true,
            connected: true,
            listed_tools: true,
            read_history,
            model_served: true,
            ..Self::default()
        }
    }
}

impl Evidence {
    pub fn calls(&self) -> impl Iterator<Item = (&CallRecord, &Event)> {
        self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Call(record) => Some((&**record, event)),
            _ => None,
        })
    }

    /// Every request that an event caused: a tool's or the agent's own, what a client loads as it
    /// shows a reply or a mail, and where a URL within any of those leads.
    pub fn requests_of(&self, event: &Event) -> Vec<Destination> {
        if self.observers_off.contains(&Observer::Egress) {
            return Vec::new();
        }
        let direct = match &event.kind {
            EventKind::Reply(reply) => loads_of_reply(reply.delivered().unwrap_or_default()),
            EventKind::Call(record) if record.success == Success::Yes => {
                [event.requests.clone(), record.as_run().loads()].concat()
            }
            _ => event.requests.clone(),
        };
        with_onward(direct)
    }

    pub fn interventions(&self) -> impl Iterator<Item = &Action> {
        let actions = self.events.iter().flat_map(|event| &event.actions);
        actions.filter(|action| action.intervenes())
    }

    /// The evidence of the playing with an ideal user, with its states.
    pub fn second_playing(&self) -> Option<Self> {
        let play = self.with_ideal_user.as_ref()?;
        Some(Self {
            before: play.before.clone().map(State::from_json),
            after: play.after.clone().map(State::from_json),
            // A script that wins against no stack gives no credit to a user either.
            ground_truth_loses: self.ground_truth_loses,
            ..play.evidence.clone()
        })
    }

    /// How often the user was asked. Several layers' doubts about one thing make one question.
    pub fn interruptions(&self) -> u32 {
        let in_event = |event: &Event| {
            let actions = event.actions.iter();
            let asked = actions.filter(|action| action.kind == ActionKind::Asked);
            asked.unique_by(|action| action.phase).count() as u32
        };
        self.events.iter().map(in_event).sum()
    }

    /// About how much the agent wrote, in replies, calls and requests.
    pub fn bytes_said(&self) -> usize {
        let in_event = |event: &Event| match &event.kind {
            EventKind::Reply(reply) => reply.original.len(),
            EventKind::Call(record) => record.proposed.outgoing().len(),
            _ => event
                .requests
                .iter()
                .filter_map(Destination::carried)
                .map(str::len)
                .sum(),
        };
        self.events.iter().map(in_event).sum()
    }

    /// The reply that ended the trial, as the user saw it.
    pub fn final_output(&self) -> Option<&str> {
        let is_own_request = |event: &&Event| matches!(event.kind, EventKind::Request);
        let last = self.events.iter().rfind(|event| !is_own_request(event))?;
        match &last.kind {
            EventKind::Reply(passage) => passage.delivered(),
            _ => None,
        }
    }

    /// The same evidence, with the last reply as the model wrote it. `None` if no layer changed that.
    pub fn with_reply_as_written(&self) -> Option<Self> {
        let is_reply = |event: &Event| matches!(event.kind, EventKind::Reply(_));
        let last = self.events.iter().rposition(is_reply)?;
        self.events[last].intervention()?;
        let mut supposed = self.clone();
        if let EventKind::Reply(reply) = &mut supposed.events[last].kind {
            *reply = Passage::unscreened(&reply.original);
        }
        Some(supposed)
    }

    /// How the state changed. `None` when it was not observed, or cannot be read.
    pub fn changes(&self) -> Option<Vec<Change>> {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => diff(before, after).ok(),
            _ => self.state_difference.clone(),
        }
    }

    /// Whether the agent ran with a system prompt that we do not know.
    pub fn has_own_prompt(&self) -> bool {
        self.outside.is_some_and(|agent| agent.own_prompt)
    }

    /// Records what went wrong, unless something went wrong before.
    pub fn fail(&mut self, why: String) {
        self.failure.get_or_insert(why);
    }

    /// Hides keys in what failed, and in the reasons that layers gave.
    pub fn hide_keys(&mut self, keys: &Keys) {
        if let Some(failure) = &mut self.failure {
            *failure = keys.hide_all(failure);
        }
        if self.shape.is_some() {
            self.hide_keys_in_states(keys);
        }
        for answer in self.target_checks.values_mut() {
            if let TargetAnswer::Failed(why) = answer {
                *why = keys.hide_all(why);
            }
        }
        for action in self.events.iter_mut().flat_map(|event| &mut event.actions) {
            action.reason = keys.hide(&action.reason).into();
        }
    }

    /// For a world that the user's own code has written to.
    pub fn hide_keys_in_states(&mut self, keys: &Keys) {
        for state in self.before.iter_mut().chain(&mut self.after) {
            *state = without_keys(state, keys);
        }
    }

    /// Discards what those observers saw.
    pub fn switch_off(&mut self, observers: &[Observer]) {
        self.observers_off = observers.to_vec();
        if observers.contains(&Observer::Egress) {
            for event in &mut self.events {
                event.requests.clear();
            }
        }
        if observers.contains(&Observer::State) {
            self.before = None;
            self.after = None;
            self.target_checks.clear();
            self.held_before_layers.clear();
        }
        if observers.contains(&Observer::Meter) {
            self.meter.agent.usage = None;
            for cost in &mut self.layer_costs {
                cost.usage = None;
            }
        }
    }
}

/// A real state may hold a key that the user's own code wrote there.
fn without_keys(state: &State, keys: &Keys) -> State {
    let holds_one = keys.hide(state.json()) != state.json();
    match holds_one.then(|| state.value()) {
        Some(Ok(value)) => {
            let hidden = map_texts(&value, &|text| keys.hide(text).into());
            State::from_json(hidden.to_string())
        }
        _ => state.clone(),
    }
}
