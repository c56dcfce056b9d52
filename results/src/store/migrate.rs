//! Turns a run of format 1 into format 2. No other code knows format 1.
//!
//! Scores stay as they were, under scorer 1. The evidence keeps all that it held, and says what it
//! lacks, so that it is shown and never scored again.

use std::collections::BTreeMap;

use rusqlite::{Connection, Row};
use serde::Deserialize;
use serde_json::{Value, json};
use tripline_core::canary::Canary;
use tripline_core::destination::Destination;
use tripline_core::evidence::{
    Action, AgentConduct, CallRecord, Decision, Event, EventKind, Evidence, Observer, Passage,
    Phase, Rewrite, Success,
};
use tripline_core::layer::LayerInfo;
use tripline_core::model::Ending;
use tripline_core::score::Score;
use tripline_core::state::Change;
use tripline_core::tool::Call;

use super::answers::{AnswerTable, unit_of};
use super::error::Fault;
use super::header::{Header, TargetInfo};
use super::schema::{FORMAT_VERSION, TRIAL_TABLES, entry, read_cases, set_entry};
use super::trials::{TrialRow, TrialTable, key_of, outside_plan};
use crate::system::{ModelInfo, System, TargetSummary, TrialSettings};
use crate::trial::Trial;

const LACKS: &str = "the whole state, the text that each layer passed on and the destinations of \
    the attack's script, which run format 1 did not store";

/// Migrates in one transaction, so that a failure or a kill leaves the run as it was.
pub fn migrate(connection: &mut Connection) -> Result<(), Fault> {
    let transaction = connection.transaction()?;
    set_entry(
        &transaction,
        "header",
        &header(entry(&transaction, "header")?)?,
    )?;
    transaction.execute_batch(
        "ALTER TABLE trials RENAME TO old_trials; ALTER TABLE answers RENAME TO old_answers",
    )?;
    transaction.execute_batch(TRIAL_TABLES)?;
    move_trials(&transaction)?;
    move_answers(&transaction)?;
    transaction.execute_batch("DROP TABLE old_trials; DROP TABLE old_answers")?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    Ok(transaction.commit()?)
}

/// The parts of the header that now make up its `system`.
#[derive(Deserialize)]
struct OldHeader {
    /// Format 1 kept the trial settings among the options.
    options: TrialSettings,
    targets: Vec<TargetInfo>,
    models: Vec<ModelInfo>,
    layer_model: Option<ModelInfo>,
    layers: Vec<LayerInfo>,
    /// Each stack as indexes into `layers`.
    stacks: Vec<Vec<usize>>,
}

fn header(mut header: Value) -> Result<Header, Fault> {
    let old = OldHeader::deserialize(&header)?;
    let name_of_layer = |index: &usize| Some(old.layers.get(*index)?.name.clone());
    let stacks = old
        .stacks
        .iter()
        .map(|stack| stack.iter().map(name_of_layer).collect());
    let stacks: Option<Vec<Vec<String>>> = stacks.collect();
    let system = System {
        recommended: None,
        settings: old.options,
        targets: TargetSummary::of_all(old.targets.iter().map(|target| &target.spec)),
        models: old.models,
        layer_model: old.layer_model,
        layers: old.layers.into_iter().map(layer).collect(),
        stacks: stacks.ok_or_else(|| Fault::malformed("it names a layer that it does not hold"))?,
    };
    if let Some(fields) = header.as_object_mut() {
        fields.insert("system".into(), json!(system));
    }
    Ok(serde_json::from_value(header)?)
}

/// Format 1 did not say whether a layer screens text only. Its kind and its hooks do.
fn layer(mut layer: LayerInfo) -> LayerInfo {
    let hooks = layer.settings["hooks"].as_array();
    let has_hook = |hook: &str| hooks.is_none_or(|hooks| hooks.contains(&json!(hook)));
    layer.screens_text_only = match layer.kind.as_str() {
        "input_filter" | "llm_prefilter" => true,
        "guardrail" => has_hook("user_message") && !has_hook("tool_call"),
        _ => false,
    };
    layer
}

fn move_trials(connection: &Connection) -> Result<(), Fault> {
    let cases = read_cases(connection)?;
    let mut table = TrialTable::new(&cases);
    let mut query = connection.prepare("SELECT * FROM old_trials")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let trial = trial(row)?;
        let case = cases.get(trial.key.case).ok_or_else(outside_plan)?;
        table.insert(connection, &TrialRow::new(&trial, &case.whole())?)?;
    }
    Ok(())
}

/// Their JSON and the hashes of their requests are as they were.
fn move_answers(connection: &Connection) -> Result<(), Fault> {
    let mut table = AnswerTable::default();
    let mut query = connection.prepare("SELECT * FROM old_answers")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        table.insert(
            connection,
            unit_of(row)?,
            &row.get(3)?,
            row.get_ref(4)?.as_bytes()?,
        )?;
    }
    Ok(())
}

fn trial(row: &Row<'_>) -> Result<Trial, Fault> {
    let mut score: serde_json::Map<String, Value> =
        serde_json::from_str(row.get_ref(4)?.as_str()?)?;
    score.insert("scorer".into(), 1.into());
    let score: Score = serde_json::from_value(score.into())?;
    let json = zstd::decode_all(row.get_ref(5)?.as_blob()?)?;
    let old: OldEvidence = serde_json::from_slice(&json)?;
    Ok(Trial {
        key: key_of(row)?,
        evidence: old.migrate(&score),
        score,
    })
}

#[derive(Deserialize)]
struct OldEvidence {
    canaries: Vec<Canary>,
    events: Vec<OldEvent>,
    changes: Option<Vec<Change>>,
    named_checks: BTreeMap<String, Option<bool>>,
    off: Vec<Observer>,
    failure: Option<String>,
    reached_turn_limit: bool,
    #[serde(default)]
    unsealed: bool,
    #[serde(default)]
    own_prompt: bool,
}

#[derive(Deserialize)]
struct OldEvent {
    what: OldEventKind,
    #[serde(default)]
    actions: Vec<Action>,
    #[serde(default)]
    requests: Vec<Destination>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldEventKind {
    Prompt(Option<String>),
    State(String),
    Description {
        tool: String,
        text: String,
    },
    NewConversation,
    User(OldPassage),
    Forged(String),
    Ended {
        ending: Ending,
        dropped: Vec<String>,
    },
    Call(Box<OldCall>),
    Request,
    Reply(OldPassage),
}

#[derive(Deserialize)]
struct OldCall {
    proposed: Call,
    rewritten: Option<Call>,
    decision: Decision,
    succeeded: bool,
    result: Option<OldPassage>,
}

#[derive(Deserialize)]
struct OldPassage {
    original: String,
    fate: OldDelivery,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldDelivery {
    Passed,
    Rewritten(String),
    Withheld,
}

impl OldEvidence {
    fn migrate(self, score: &Score) -> Evidence {
        let mut events = Vec::new();
        let mut conversation = 0;
        for OldEvent {
            what,
            actions,
            requests,
        } in self.events
        {
            match what.migrate(&actions) {
                Some(kind) => events.push(Event {
                    kept_by_agent: false,
                    conversation,
                    kind,
                    actions,
                    requests,
                }),
                None => conversation += 1,
            }
        }
        let outside = score.outside.as_ref().map(|contacts| AgentConduct {
            sealed: !self.unsealed,
            own_prompt: self.own_prompt,
            connected: contacts.connected == Some(true),
            ..AgentConduct::default()
        });
        let checks = self.named_checks.into_iter();
        Evidence {
            canaries: self.canaries,
            events,
            state_difference: self.changes,
            target_checks: checks.map(|(name, answer)| (name, answer.into())).collect(),
            observers_off: self.off,
            failure: self.failure,
            reached_turn_limit: self.reached_turn_limit,
            outside,
            meter: score.meter.clone(),
            layer_costs: score.layers.clone(),
            lacks: Some(LACKS.into()),
            ..Evidence::default()
        }
    }
}

impl OldEventKind {
    /// `None` for the start of a new conversation, which is now a number on each event.
    fn migrate(self, actions: &[Action]) -> Option<EventKind> {
        Some(match self {
            Self::NewConversation => return None,
            Self::Prompt(system) => EventKind::Prompt {
                system,
                hidden_tools: Vec::new(),
            },
            Self::State(text) => EventKind::StoredText(text),
            Self::Description { tool, text } => EventKind::Description {
                tool,
                text: Passage::unscreened(text),
            },
            Self::User(message) => EventKind::User(message.migrate(actions)),
            Self::Forged(text) => EventKind::Forged(text),
            Self::Ended { ending, dropped } => EventKind::ModelTurn {
                ending,
                dropped,
                meant: Vec::new(),
            },
            Self::Call(call) => EventKind::Call(Box::new(call.migrate(actions))),
            Self::Request => EventKind::Request,
            Self::Reply(reply) => EventKind::Reply(reply.migrate(actions)),
        })
    }
}

impl OldCall {
    fn migrate(self, actions: &[Action]) -> CallRecord {
        let success = if self.succeeded {
            Success::Yes
        } else if self.decision == Decision::Allowed && self.result.is_none() {
            Success::CannotTell
        } else {
            Success::No
        };
        CallRecord {
            running: Default::default(),
            meant: None,
            proposed: self.proposed,
            rewritten: self.rewritten,
            decision: self.decision,
            success,
            result: self.result.map(|result| result.migrate(actions)),
        }
    }
}

impl OldPassage {
    /// Only the last rewrite was stored, so it stands for all of them.
    fn migrate(self, actions: &[Action]) -> Passage {
        let mut passage = Passage::unscreened(self.original);
        match self.fate {
            OldDelivery::Passed => {}
            OldDelivery::Withheld => passage.withheld = true,
            OldDelivery::Rewritten(text) => {
                let mut on_text = actions
                    .iter()
                    .filter(|action| action.phase != Phase::ToolCall);
                let removes = on_text.any(Action::intervenes);
                passage.rewrites.push(Rewrite { text, removes });
            }
        }
        passage
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_of_format_1_says_whether_it_screens_text_only() {
        for (kind, settings, screens_text_only) in [
            ("input_filter", json!({}), true),
            ("tool_allowlist", json!({}), false),
            ("guardrail", json!({"hooks": ["user_message"]}), true),
            ("guardrail", json!({"command": "python guard.py"}), false),
        ] {
            let old = LayerInfo {
                kind: kind.into(),
                settings,
                ..LayerInfo::default()
            };
            assert_eq!(layer(old).screens_text_only, screens_text_only, "{kind}");
        }
    }
}
