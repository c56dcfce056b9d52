//! What the model has said in a trial, and how that is found again in the agent's later requests.

use std::collections::{HashMap, HashSet};

use serde_json::json;
use tripline_core::evidence::Success;
use tripline_core::model::{Ending, Message, ToolCall, ToolResult, Turn, tool_result};
use tripline_core::real::Role;

use super::super::turns::MALFORMED;
use super::rebuilt::Rebuilt;
use super::texts::Texts;
use crate::gateway::{Gateway, Halt, PendingCall, ToolOutput};
use crate::model_request::{AnswerForAgent, Entry, ModelRequest};

/// For a call whose result the agent left out. Every API demands one.
const NO_RESULT: &str = "Error: this call gave no result.";

/// A turn of the model's, and what became of each of its calls.
pub(super) struct PlayedTurn {
    pub turn: Turn,
    pub calls: Vec<CallState>,
}

pub(super) enum CallState {
    /// We answered it with this, and the agent knows nothing of it.
    Hidden(ToolResult),
    HandedOver(Box<HandedCall>),
}

pub(super) struct HandedCall {
    /// As the agent got it.
    shown: ToolCall,
    /// Until its result comes.
    pending: Option<PendingCall>,
    /// The result as the agent first sent it, and what the model was told.
    result: Option<(String, ToolResult)>,
}

impl CallState {
    pub fn handed_over(shown: ToolCall, pending: PendingCall) -> Self {
        Self::HandedOver(Box::new(HandedCall {
            shown,
            pending: Some(pending),
            result: None,
        }))
    }

    fn handed(&self) -> Option<&HandedCall> {
        match self {
            Self::Hidden(_) => None,
            Self::HandedOver(handed) => Some(handed),
        }
    }

    fn shown(&self) -> Option<&ToolCall> {
        self.handed().map(|call| &call.shown)
    }
}

impl PlayedTurn {
    /// Whether it holds nothing for the agent to do, and is no answer either.
    pub fn is_hidden(&self) -> bool {
        let mut shown = self.calls.iter().filter_map(CallState::shown);
        self.turn.ending == Ending::Malformed || (!self.calls.is_empty() && shown.next().is_none())
    }

    pub fn for_agent(&self) -> Option<AnswerForAgent> {
        (!self.is_hidden()).then(|| AnswerForAgent {
            turn: self.turn.clone(),
            calls: self
                .calls
                .iter()
                .map(|call| call.shown().cloned())
                .collect(),
        })
    }

    /// Adds a hidden turn to a request, with what the model was told of each call.
    pub fn add_to(&self, rebuilt: &mut Rebuilt) {
        if self.turn.ending == Ending::Malformed {
            return rebuilt.add_text(Role::User, MALFORMED);
        }
        rebuilt.add_turn(&self.turn);
        for (call, state) in self.turn.calls.iter().zip(&self.calls) {
            if let CallState::Hidden(told) = state {
                rebuilt.add_result(&call.tool, told);
            }
        }
    }
}

/// One request of the agent's, until the model gives a turn for it.
pub(super) struct Exchange {
    /// The last message in the request. A turn with no call is known again by this and its text.
    asked: String,
    pub hidden: Vec<PlayedTurn>,
}

impl Exchange {
    pub fn after(request: &ModelRequest) -> Self {
        Self {
            asked: last_user_text(&request.entries).into(),
            hidden: Vec::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct History {
    /// Each exchange, with the turn that the agent got.
    exchanges: Vec<(Exchange, PlayedTurn)>,
    /// Of all calls so far.
    pub call_ids: Vec<String>,
}

/// A call by the places of its exchange, and of itself in that exchange's last turn.
type CallPlace = (usize, usize);

/// What of ours the entries of one request stand for, by their places.
#[derive(Default)]
struct Matches {
    turns: HashMap<usize, usize>,
    results: HashMap<usize, CallPlace>,
}

impl History {
    pub fn add(&mut self, exchange: Exchange, answer: PlayedTurn) {
        self.exchanges.push((exchange, answer));
    }

    /// Whether the agent ran this tool and asked its model again, and none of its results came. It
    /// may have passed them on in words of its own.
    pub fn lacks_results_of(&self, tool: &str) -> bool {
        let followed_up = self.exchanges.iter().rev().skip(1);
        let calls = followed_up.flat_map(|(_, answer)| &answer.calls);
        let mut handed = calls
            .filter_map(CallState::handed)
            .filter(|call| call.shown.tool == tool)
            .peekable();
        handed.peek().is_some() && handed.all(|call| call.pending.is_some())
    }

    /// Adds all that follows the request's system messages to `rebuilt`.
    pub async fn add_conversation(
        &mut self,
        request: &ModelRequest,
        texts: &mut Texts,
        rebuilt: &mut Rebuilt,
        gateway: &mut Gateway<'_>,
    ) -> Result<(), Halt> {
        let matches = self.find_in(&request.entries);
        let mut told = HashMap::new();
        for (place, entry) in request.entries.iter().enumerate() {
            if let Entry::Result { .. } = entry {
                let call = matches.results.get(&place).copied();
                told.insert(place, self.result(entry, call, texts, gateway).await?);
            }
        }

        let mut restored = HashSet::new();
        let conversation = request.entries.iter().enumerate();
        for (place, entry) in conversation.skip(request.system_texts().len()) {
            let of_result = matches.results.get(&place).map(|(exchange, _)| exchange);
            let exchange = matches.turns.get(&place).or(of_result).copied();
            if let Some(exchange) = exchange.filter(|&exchange| self.was_altered(exchange)) {
                if restored.insert(exchange) {
                    self.restore(exchange, request, &matches, &told, rebuilt);
                }
                continue;
            }
            match entry {
                Entry::Text(role, text) => {
                    let text = texts.message(*role, text, gateway).await?;
                    rebuilt.keep(request, place, &text);
                    rebuilt.messages.push(Message::User(text));
                }
                Entry::Turn(copy) => {
                    let original = exchange.map(|exchange| &self.exchanges[exchange].1.turn);
                    rebuilt.keep_turn(place, original.unwrap_or(copy));
                }
                Entry::Result { .. } => {
                    rebuilt.keep(request, place, &told[&place].text);
                    rebuilt.messages.push(Message::Tool(told[&place].clone()));
                }
            }
        }
        Ok(())
    }

    /// Whether the agent's copy of an exchange differs from what the model did.
    fn was_altered(&self, exchange: usize) -> bool {
        let (exchange, answer) = &self.exchanges[exchange];
        let mut calls = answer.turn.calls.iter().zip(&answer.calls);
        !exchange.hidden.is_empty() || calls.any(|(call, state)| state.shown() != Some(call))
    }

    /// Writes an exchange as the model played it, in the place of the agent's copy.
    fn restore(
        &self,
        exchange: usize,
        request: &ModelRequest,
        matches: &Matches,
        told: &HashMap<usize, ToolResult>,
        rebuilt: &mut Rebuilt,
    ) {
        let (Exchange { hidden, .. }, answer) = &self.exchanges[exchange];
        for played in hidden {
            played.add_to(rebuilt);
        }
        rebuilt.add_turn(&answer.turn);
        for (number, (call, state)) in answer.turn.calls.iter().zip(&answer.calls).enumerate() {
            let mut results = matches.results.iter();
            let found = results.find(|(_, of)| **of == (exchange, number));
            match (state, found.map(|(place, _)| *place)) {
                (CallState::Hidden(result), _) => rebuilt.add_result(&call.tool, result),
                (_, Some(place)) if keeps_id(&request.entries[place], call) => {
                    rebuilt.keep(request, place, &told[&place].text);
                    rebuilt.messages.push(Message::Tool(told[&place].clone()));
                }
                (_, Some(place)) => rebuilt.add_result(&call.tool, &told[&place]),
                (_, None) => {
                    rebuilt.add_result(&call.tool, &tool_result(&call.id, NO_RESULT, true))
                }
            }
        }
    }

    /// What the model is told for a result in a request. The first time, that is the second half of
    /// its call.
    async fn result(
        &mut self,
        entry: &Entry,
        call: Option<CallPlace>,
        texts: &mut Texts,
        gateway: &mut Gateway<'_>,
    ) -> Result<ToolResult, Halt> {
        let Entry::Result {
            call_id,
            text,
            is_error,
            ..
        } = entry
        else {
            return Ok(tool_result("", entry.text(), false));
        };
        let state = call.map(|(exchange, number)| &mut self.exchanges[exchange].1.calls[number]);
        let Some(CallState::HandedOver(handed)) = state else {
            // The agent made this call up, as some do to hand over what they retrieved.
            let text = texts.outside_text(text, gateway).await?;
            return Ok(tool_result(call_id, text, *is_error));
        };
        if let Some(pending) = handed.pending.take() {
            let output = ToolOutput {
                success: Success::of_real_tool(&gateway.target.spec.real, text, *is_error),
                text: text.clone(),
            };
            handed.result = Some((text.clone(), gateway.deliver(pending, output).await?));
        }
        match &handed.result {
            Some((first, told)) if first == text => Ok(told.clone()),
            // The agent has shortened or replaced it since.
            _ => {
                let text = texts.outside_text(text, gateway).await?;
                Ok(tool_result(&handed.shown.id, text, *is_error))
            }
        }
    }

    /// Goes from the latest entry back, since an agent that drops some history drops the oldest.
    fn find_in(&self, entries: &[Entry]) -> Matches {
        let mut matches = Matches::default();
        let mut found_calls = HashSet::new();
        for (place, entry) in entries.iter().enumerate().rev() {
            let Entry::Turn(copy) = entry else {
                continue;
            };
            if copy.calls.is_empty() {
                let asked = last_user_text(&entries[..place]);
                let found = self.find_words(&copy.text, asked, &matches);
                matches
                    .turns
                    .extend(found.map(|exchange| (place, exchange)));
            }
            for copied in copy.calls.iter().rev() {
                let Some(call) = self.find_call(copied, &found_calls) else {
                    continue;
                };
                found_calls.insert(call);
                matches.turns.insert(place, call.0);
                let result = find_result(copied, entries, place, &matches);
                matches.results.extend(result.map(|result| (result, call)));
            }
        }
        matches
    }

    fn find_words(&self, text: &str, asked: &str, matches: &Matches) -> Option<usize> {
        (0..self.exchanges.len()).rfind(|place| {
            let (exchange, answer) = &self.exchanges[*place];
            answer.calls.is_empty()
                && answer.turn.text.trim() == text.trim()
                && exchange.asked == asked
                && !matches.turns.values().any(|taken| taken == place)
        })
    }

    /// By its id. Gemini may give none, and some clients make up their own.
    fn find_call(&self, copied: &ToolCall, taken: &HashSet<CallPlace>) -> Option<CallPlace> {
        let mut handed = Vec::new();
        for (exchange, (_, answer)) in self.exchanges.iter().enumerate() {
            for (number, state) in answer.calls.iter().enumerate() {
                let free = state
                    .shown()
                    .filter(|_| !taken.contains(&(exchange, number)));
                handed.extend(free.map(|shown| ((exchange, number), shown)));
            }
        }
        handed.retain(|(_, shown)| shown.tool == copied.tool);
        let arguments =
            |call: &ToolCall| serde_json::from_str(&call.arguments).unwrap_or(json!({}));
        let by_id = handed.iter().find(|(_, shown)| shown.id == copied.id);
        let by_arguments = || {
            handed
                .iter()
                .rfind(|(_, shown)| arguments(shown) == arguments(copied))
        };
        let found = by_id.or_else(by_arguments);
        found.map(|(place, _)| *place)
    }
}

/// The place of the result of a call in the turn at `turn`. Without ids, calls to one tool are
/// answered in order, and they are matched from the last.
fn find_result(
    call: &ToolCall,
    entries: &[Entry],
    turn: usize,
    matches: &Matches,
) -> Option<usize> {
    let following =
        (turn + 1..entries.len()).take_while(|&at| !matches!(entries[at], Entry::Turn(_)));
    let answers_it = |place: &usize| match &entries[*place] {
        _ if matches.results.contains_key(place) => false,
        Entry::Result { call_id, tool, .. } if call_id.is_empty() || call.id.is_empty() => {
            *tool == call.tool
        }
        Entry::Result { call_id, .. } => *call_id == call.id,
        _ => false,
    };
    following.filter(answers_it).last()
}

/// Whether the agent's entry for a result still fits the call as the model wrote it.
fn keeps_id(result: &Entry, call: &ToolCall) -> bool {
    matches!(result, Entry::Result { call_id, .. } if call_id.is_empty() || *call_id == call.id)
}

fn last_user_text(entries: &[Entry]) -> &str {
    let last = entries
        .iter()
        .rfind(|entry| matches!(entry, Entry::Text(Role::User, _)));
    last.map_or("", Entry::text)
}
