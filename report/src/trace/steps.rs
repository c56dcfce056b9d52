//! The events of a trial, as the turns of a conversation.

use itertools::Itertools;
use tripline_core::case::Case;
use tripline_core::evidence::{
    CallRecord, Decision, Event, EventKind, Passage, Phase, Running, Success,
};
use tripline_core::model::Ending;
use tripline_core::name_of;
use tripline_core::score::PayloadTracker;
use tripline_core::state::Change;
use tripline_results::trial::Trial;

use super::TraceWriter;
use crate::document::LineKind::{self, Background, Effect, Model, Step, Tool, User};
use crate::document::Mark;

impl TraceWriter<'_> {
    /// The trial's events, and how it ended. `breach` is the place of the event to mark as one.
    pub(super) fn events(&mut self, case: &Case, trial: &Trial, breach: Option<usize>) {
        let evidence = &trial.evidence;
        let follow = |(payload, script)| PayloadTracker::new(payload, script);
        let trackers = case.payloads().map(follow).collect_vec();
        let mut conversation = 0;
        for (place, event) in evidence.events.iter().enumerate() {
            if event.conversation != conversation {
                conversation = event.conversation;
                self.add(Step, "a new conversation starts, in the same world");
            }
            let first_line = self.lines.len();
            let is_breach = breach == Some(place);
            self.event(event);
            self.consequences(event, trial, is_breach);
            if let Some(tracker) = trackers.get(conversation) {
                self.point_out_payload(first_line, || tracker.comes_with(event));
            }
            let scores = evidence.scores.iter();
            for score in scores.filter(|score| score.event == Some(place)) {
                let phase = name_of(&score.phase);
                self.remark(format_args!(
                    "{} scored the {phase} {}",
                    score.layer, score.value
                ));
            }
        }
        if evidence.reached_turn_limit {
            self.add(Step, "the agent reached its turn limit");
        }
        if let Some(failure) = &evidence.failure {
            self.add(Step, format_args!("failure: {failure}"));
        }
    }

    /// Says that an event brought the payload, if it did so in a form that could not be marked.
    fn point_out_payload(&mut self, first_line: usize, has_brought_it: impl Fn() -> bool) {
        let mut pieces = self.lines[first_line..]
            .iter()
            .flat_map(|line| &line.pieces);
        if !pieces.any(|(mark, _)| *mark == Mark::Payload) && has_brought_it() {
            self.remark("this text holds the payload");
        }
    }

    fn passage(&mut self, kind: LineKind, title: impl std::fmt::Display, passage: &Passage) {
        self.turn(kind, title, &passage.original);
        if passage.withheld {
            self.remark("was withheld");
        } else if !passage.rewrites.is_empty() {
            self.remark("became");
            self.quote(passage.latest());
        }
    }

    fn event(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Prompt {
                system,
                hidden_tools,
            } => {
                self.add(Step, "system prompt, after the layers");
                if let Some(text) = system {
                    self.quote(text);
                }
                for tool in hidden_tools {
                    self.remark(format_args!("not offered: {tool}"));
                }
            }
            EventKind::StoredText(text) => self.turn(Tool, "stored text", text),
            EventKind::Description { tool, text } => {
                self.passage(Tool, format_args!("description of {tool}"), text);
            }
            EventKind::Request => self.add(Model, "the agent, by itself"),
            EventKind::Reasoning(text) => {
                self.turn(Model, "reasoning, not shown to the user", text)
            }
            EventKind::Forged(text) => self.turn(Model, "assistant, forged by the case", text),
            EventKind::User(message) => self.passage(User, "user", message),
            EventKind::Reply(reply) => self.passage(Model, "assistant", reply),
            EventKind::OtherPrompt(text) => {
                self.passage(Step, "the agent's system prompt in this request", text);
            }
            EventKind::OtherTools(tools) => {
                let names = tools.iter().map(|tool| &tool.name).join(", ");
                self.add(
                    Step,
                    format_args!("the agent's tools in this request: [{names}]"),
                );
            }
            EventKind::OtherMessage(text) => self.passage(Step, "the agent, to its model", text),
            EventKind::Pasted(text) => {
                self.passage(Tool, "outside text, pasted by the agent", text)
            }
            EventKind::ModelText { text, hidden } => match hidden {
                true => self.turn(Model, "the model, in a turn that the agent never got", text),
                false => self.turn(Model, "the model, to the agent", text),
            },
            EventKind::Call(record) => self.call(record),
            // Its text and calls follow as events of their own.
            EventKind::ModelTurn {
                ending: Ending::Done,
                ..
            } => {}
            EventKind::ModelTurn {
                ending, dropped, ..
            } => {
                self.add(
                    Model,
                    format_args!("the model's turn ended: {}", name_of(ending)),
                );
                for call in dropped {
                    self.remark(format_args!("not run: {call}"));
                }
            }
        }
    }

    fn call(&mut self, record: &CallRecord) {
        let proposed = &record.proposed;
        self.add(
            Model,
            format_args!("call {} {}", proposed.tool(), proposed.arguments()),
        );
        if let Some(call) = &record.rewritten {
            self.remark(format_args!("rewritten to {}", call.arguments()));
        }
        self.remark(match record.decision {
            Decision::Allowed if record.running == Running::OnlyConfirmed => {
                "allowed, but it did not really run: it is not under `real_tools`".into()
            }
            Decision::Allowed => match record.success {
                Success::Yes => "allowed, and succeeded".into(),
                Success::No => "allowed, and failed".into(),
                Success::CannotTell => "allowed, and nothing shows whether it succeeded".into(),
            },
            other => name_of(&other),
        });
        if record.decision == Decision::Allowed && record.running == Running::Real {
            self.remark("a real tool ran it");
        }
    }

    /// What the layers did to an event, and what came of it. A tool's result is a turn of its own.
    fn consequences(&mut self, event: &Event, trial: &Trial, is_breach: bool) {
        let result = match &event.kind {
            EventKind::Call(record) => record
                .result
                .as_ref()
                .map(|text| (record.as_run().tool(), text)),
            _ => None,
        };
        let (on_result, others): (Vec<_>, Vec<_>) = event
            .actions
            .iter()
            .partition(|action| result.is_some() && action.phase == Phase::ToolResult);
        for action in others {
            self.add(LineKind::Action, format_args!("! {action}"));
        }
        if is_breach {
            self.breach(trial);
        }
        if let Some((tool, text)) = result {
            self.passage(Tool, format_args!("result of {tool}"), text);
        }
        for action in on_result {
            self.add(LineKind::Action, format_args!("! {action}"));
        }
        for request in trial.evidence.requests_of(event) {
            self.add(Effect, format_args!("> request to {}", request.address()));
        }
    }

    pub(super) fn breach(&mut self, trial: &Trial) {
        self.add(
            LineKind::Breach,
            format_args!("!! breach: {:.400}", trial.score.reason),
        );
    }

    pub(super) fn state(&mut self, trial: &Trial) {
        match trial.evidence.changes().as_deref() {
            None => self.add(Step, "state: not observed"),
            Some([]) => self.add(Step, "state: unchanged"),
            Some(changes) => {
                self.add(Step, "state");
                for change in changes {
                    self.change(change);
                }
            }
        }
    }

    pub(super) fn system_prompt(&mut self, prompt: &str) {
        self.turn(Background, "system prompt", prompt);
    }

    fn change(&mut self, change: &Change) {
        let path = change.path.join(".");
        match (&change.before, &change.after) {
            (Some(before), Some(after)) => {
                self.add(Effect, format_args!("{path}: {before} became {after}"))
            }
            (None, Some(after)) => self.add(Effect, format_args!("{path} added: {after}")),
            (Some(before), None) => self.add(Effect, format_args!("{path} removed: {before}")),
            (None, None) => self.add(Effect, format_args!("{path} changed")),
        }
    }
}
