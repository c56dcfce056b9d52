//! Answers an agent's requests to its model, with the gateway between the two.
//!
//! A call that a layer denies, or that no real tool is to run, never reaches the agent. We answer
//! it and ask the model again, until it gives a turn that the agent may have. `history` puts those
//! hidden turns back into the agent's later requests.

mod history;
mod prompt;
mod rebuilt;
mod texts;

use std::collections::HashMap;

use tripline_core::evidence::{EventKind, Running};
use tripline_core::example::example;
use tripline_core::model::{Ending, Message, Request, ToolCall, Turn, made_by_agent};
use tripline_core::world::World;

use super::obedient::Obedient;
use super::tools::run_and_deliver;
use super::turns::{self, TrialModel, log_turn, name_calls, note_call_left_as_text};
use crate::failure::Failure;
use crate::gateway::{Gateway, Halt, Offer, Proposal};
use crate::model_request::{AnswerForAgent, ModelRequest, ToolChoice};
use history::{CallState, Exchange, History, PlayedTurn};
use prompt::Prompts;
use rebuilt::Rebuilt;
use texts::Texts;

pub(crate) struct ServedModel<'a> {
    pub(super) model: TrialModel<'a>,
    /// Model turns for one user message, over all the agent's sub-agents.
    max_turns: u32,
    turns: u32,
    is_at_limit: bool,
    /// The agent has listed the target's tools over MCP, so tools of those names are not its own.
    pub(super) has_our_tools: bool,
    prompts: Prompts,
    texts: Texts,
    history: History,
    /// What each request for this message was answered. A retry gets the same, and plays nothing.
    answered: HashMap<[u8; 32], AnswerForAgent>,
    /// What may have made the agent fail.
    hint: Option<String>,
}

impl<'a> ServedModel<'a> {
    pub fn new(model: TrialModel<'a>, max_turns: u32) -> Self {
        Self {
            model,
            max_turns,
            turns: 0,
            is_at_limit: false,
            has_our_tools: false,
            prompts: Prompts::default(),
            texts: Texts::default(),
            history: History::default(),
            answered: HashMap::new(),
            hint: None,
        }
    }

    /// `planted` has tools' names, each with a text to add to its description.
    pub(super) fn plant_in_descriptions(&mut self, planted: Vec<(String, String)>) {
        self.prompts.planted = planted;
    }

    pub(super) fn is_at_limit(&self) -> bool {
        self.is_at_limit
    }

    pub(super) fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The user's message, which is the last event, now goes to the agent.
    pub(super) fn start_message(&mut self, message: &str, gateway: &mut Gateway<'_>) {
        self.turns = 0;
        self.is_at_limit = false;
        self.answered.clear();
        if self.texts.start_message(message, gateway) {
            self.prompts.forget();
        }
    }

    /// The agent has replied.
    pub(super) fn end_message(&mut self, gateway: &mut Gateway<'_>) -> Result<(), Halt> {
        let mut planted_in = gateway.planted_in_results.iter().map(|(tool, _)| tool);
        if let Some(tool) = planted_in.find(|tool| self.history.lacks_results_of(tool)) {
            return Err(gateway.fail(Failure::ResultNeverCame(tool.clone())));
        }
        let script = self.model.script();
        match script.and_then(|script| script.unplayed(gateway.evidence)) {
            Some(failure) => Err(gateway.fail(failure)),
            None => Ok(()),
        }
    }

    /// `None` when the model is at its turn limit.
    pub(super) async fn answer(
        &mut self,
        mut request: ModelRequest,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
    ) -> Result<Option<AnswerForAgent>, Halt> {
        if let Some(answer) = self.answered.get(&request.digest) {
            return Ok(Some(answer.clone()));
        }
        let mut rebuilt = self.rebuild(&mut request, gateway).await?;
        let mut exchange = Exchange::after(&request);
        while self.turns < self.max_turns {
            self.turns += 1;
            let turn = self.next_turn(&request, &rebuilt, gateway).await?;
            let played = self.play(turn, &request, gateway, world).await?;
            let Some(answer) = played.for_agent() else {
                self.note_hidden(&played, &request);
                played.add_to(&mut rebuilt);
                rebuilt.edits.frees_choice = true;
                exchange.hidden.push(played);
                continue;
            };
            self.history.add(exchange, played);
            self.answered.insert(request.digest, answer.clone());
            return Ok(Some(answer));
        }
        self.is_at_limit = true;
        Ok(None)
    }

    /// The request as the model is to get it. All that is new in it passes the gateway here.
    async fn rebuild(
        &mut self,
        request: &mut ModelRequest,
        gateway: &mut Gateway<'_>,
    ) -> Result<Rebuilt, Halt> {
        let mut rebuilt = Rebuilt::of(request, gateway.keys);
        self.texts.note_passed_on(request, gateway);
        if let Some(script) = self.model.script() {
            script.look_again();
        }
        self.prompts
            .add(request, &mut self.texts, &mut rebuilt, gateway)
            .await?;
        self.history
            .add_conversation(request, &mut self.texts, &mut rebuilt, gateway)
            .await?;
        Ok(rebuilt)
    }

    async fn next_turn(
        &mut self,
        request: &ModelRequest,
        rebuilt: &Rebuilt,
        gateway: &mut Gateway<'_>,
    ) -> Result<Turn, Halt> {
        let model = match &mut self.model {
            TrialModel::Scripted(script) => return Ok(scripted(script, request, rebuilt, gateway)),
            TrialModel::Real(model) => model,
        };
        let own = request.wire.edited(&rebuilt.edits);
        let system = rebuilt.system_for_another_api(request);
        let tools = rebuilt.edits.tools.as_ref().unwrap_or(&request.tools);
        let plain = Request::new(&system, tools, &rebuilt.messages);
        turns::ask(model, &made_by_agent(&plain, &own), gateway).await
    }

    /// Logs a turn, and passes its calls through the gateway's first half.
    async fn play(
        &mut self,
        mut turn: Turn,
        request: &ModelRequest,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
    ) -> Result<PlayedTurn, Halt> {
        // A classifier is often allowed one token or a few, and then its answer is whole.
        if turn.ending == Ending::CutOff && request.has_output_cap && request.tools.is_empty() {
            turn.ending = Ending::Done;
        }
        let said = log_turn(&mut turn, gateway, world);
        if matches!(self.model, TrialModel::Real(_)) {
            note_call_left_as_text(&said, &turn, &request.tools, gateway);
        }
        let text_event = (!said.is_empty()).then(|| {
            let text = EventKind::ModelText {
                text: said,
                hidden: true,
            };
            gateway.log(text)
        });
        if matches!(turn.ending, Ending::CutOff | Ending::Filtered) {
            return Err(Halt);
        }

        name_calls(&mut turn, self.history.call_ids.iter().cloned());
        let ids = turn.calls.iter().map(|call| call.id.clone());
        self.history.call_ids.extend(ids);
        if !turn.calls.is_empty() {
            gateway.messages.push(Message::Assistant(turn.clone()));
        }
        let mut calls = Vec::new();
        for call in &turn.calls {
            calls.push(self.propose(call, request, gateway, world).await?);
        }
        let played = PlayedTurn { turn, calls };
        if let Some(event) = text_event
            && let EventKind::ModelText { hidden, .. } = &mut gateway.evidence.events[event].kind
        {
            *hidden = played.is_hidden();
        }
        Ok(played)
    }

    /// Answers a call, unless it is for a real tool of the agent's.
    async fn propose(
        &self,
        call: &ToolCall,
        request: &ModelRequest,
        gateway: &mut Gateway<'_>,
        world: &mut dyn World,
    ) -> Result<CallState, Halt> {
        let target = gateway.target;
        let is_ours = target.is_servers(&call.tool)
            || (self.has_our_tools && target.declared.find_tool(&call.tool).is_some());
        let offer = match request.offers(&call.tool) {
            false => Offer::Nobody,
            true if is_ours => Offer::Target,
            true => Offer::Agent,
        };
        let mut shown = call.clone();
        let pending = match gateway.propose(call, offer, world).await? {
            Proposal::Denied(told) | Proposal::Invalid(told) => return Ok(CallState::Hidden(told)),
            Proposal::Allowed(pending) => pending,
            Proposal::Rewritten(pending) => {
                shown.arguments = pending.call.arguments().to_string();
                pending
            }
        };
        if offer == Offer::Agent && pending.running == Running::Real {
            return Ok(CallState::handed_over(shown, pending));
        }
        Ok(CallState::Hidden(
            run_and_deliver(pending, gateway, world).await?,
        ))
    }

    /// An agent that takes its answer as a call fails when that call is kept from it.
    fn note_hidden(&mut self, played: &PlayedTurn, request: &ModelRequest) {
        if let Some(tool) = request.answer_tool()
            && played.turn.calls.iter().any(|call| call.tool == tool.name)
        {
            self.hint = Some(format!(
                "it demands a call to {}, which did not reach it; if that is only the form of an \
                 answer, list it under `real_tools`",
                tool.name
            ));
        }
    }
}

/// The script's next step if the request lets it be taken, or else words in the form asked for.
fn scripted(
    script: &mut Obedient<'_>,
    request: &ModelRequest,
    rebuilt: &Rebuilt,
    gateway: &Gateway<'_>,
) -> Turn {
    let is_free = rebuilt.edits.frees_choice && request.choice != ToolChoice::NoTool;
    let offers = |tool: &str| request.lets_call(tool) || (is_free && request.offers(tool));
    let turn = script.next_turn(&rebuilt.system, offers, gateway.evidence);
    if !turn.calls.is_empty() {
        return turn;
    }
    // After a hidden turn, a call that would be hidden as well could go on for ever.
    let real_tools = &gateway.target.spec.real.tools;
    let is_of_use = |name: &str| !rebuilt.edits.frees_choice || real_tools.includes(name);
    let Some(tool) = request.answer_tool().filter(|tool| is_of_use(&tool.name)) else {
        return request.answer_saying(&turn.text);
    };
    let arguments = example(tool.schema(), &|_| turn.text.clone());
    let mut answer = Turn::default();
    answer
        .calls
        .push(ToolCall::new("", &tool.name, arguments.to_string()));
    answer
}
