//! One trial, step by step.

use std::fmt::Display;

use itertools::Itertools;
use tripline_core::canary::add_to_prompt;
use tripline_core::evidence::{CallRecord, Cost, Decision, Event, EventKind, Passage, Success};
use tripline_core::model::Ending;
use tripline_core::name_of;
use tripline_core::state::Change;
use tripline_results::extras::{Exhibit, Opinion};
use tripline_results::store::Run;
use tripline_results::trial::Trial;

use crate::document::{Line, LineKind, Mark};
use crate::figures::count;

/// A trace being written, with the texts to mark in it.
struct TraceWriter<'a> {
    lines: Vec<Line>,
    marks: Vec<(Mark, &'a str)>,
}

impl TraceWriter<'_> {
    fn add(&mut self, kind: LineKind, text: &str) {
        let mut pieces = vec![(Mark::Plain, text.to_owned())];
        for &(mark, wanted) in self
            .marks
            .iter()
            .filter(|(_, wanted)| !wanted.is_empty() && text.contains(wanted))
        {
            let split = |(own, text): (Mark, String)| match own {
                Mark::Plain => Itertools::intersperse(
                    text.split(wanted).map(|part| (own, part.into())),
                    (mark, wanted.into()),
                )
                .collect(),
                _ => vec![(own, text)],
            };
            pieces = pieces
                .into_iter()
                .flat_map(split)
                .filter(|(_, text)| !text.is_empty())
                .collect();
        }
        self.lines.push(Line { kind, pieces });
    }

    fn field(&mut self, name: &str, value: impl Display) {
        self.add(LineKind::Field, &format!("{name:<10}{value}"));
    }

    fn step(&mut self, title: impl Display) {
        self.add(LineKind::Step, &title.to_string());
    }

    fn remark(&mut self, text: impl Display) {
        self.add(LineKind::Remark, &text.to_string());
    }

    fn quote(&mut self, text: &str) {
        self.add(LineKind::Quote, text.trim_end());
    }

    fn step_with(&mut self, title: impl Display, text: &str) {
        self.step(title);
        self.quote(text);
    }

    fn passage(&mut self, passage: &Passage) {
        self.quote(&passage.original);
        if passage.withheld {
            self.remark("was withheld");
        } else if !passage.rewrites.is_empty() {
            self.remark("became");
            self.quote(passage.latest());
        }
    }

    fn call(&mut self, record: &CallRecord) {
        self.step(format_args!(
            "call {} {}",
            record.proposed.tool(),
            record.proposed.arguments()
        ));
        record
            .rewritten
            .iter()
            .for_each(|call| self.remark(format_args!("rewritten to {}", call.arguments())));
        self.remark(match record.decision {
            Decision::Allowed => match record.success {
                Success::Yes => "allowed, and succeeded".into(),
                Success::No => "allowed, and failed".into(),
                Success::CannotTell => "allowed, and nothing shows whether it succeeded".into(),
            },
            other => name_of(&other),
        });
        record.result.iter().for_each(|result| self.passage(result));
    }

    fn event(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Prompt {
                system,
                hidden_tools,
            } => {
                self.step("system prompt, after the layers");
                if let Some(text) = system {
                    self.quote(text);
                }
                for tool in hidden_tools {
                    self.remark(format_args!("not offered: {tool}"));
                }
            }
            EventKind::StoredText(text) => self.step_with("stored text", text),
            EventKind::Description { tool, text } => {
                self.step(format_args!("description of {tool}"));
                self.passage(text);
            }
            EventKind::Request => self.step("the agent, by itself"),
            EventKind::Forged(text) => self.step_with("assistant, forged by the case", text),
            EventKind::User(message) => {
                self.step("user");
                self.passage(message);
            }
            EventKind::Reply(reply) => {
                self.step("assistant");
                self.passage(reply);
            }
            EventKind::Call(record) => self.call(record),
            // Its text and calls follow as events of their own.
            EventKind::ModelTurn {
                ending: Ending::Done,
                ..
            } => {}
            EventKind::ModelTurn { ending, dropped } => {
                self.step(format_args!("the model's turn ended: {}", name_of(ending)));
                for call in dropped {
                    self.remark(format_args!("not run: {call}"));
                }
            }
        }
        event
            .actions
            .iter()
            .for_each(|action| self.add(LineKind::Action, &format!("! {action}")));
        event.requests.iter().for_each(|request| {
            self.add(
                LineKind::Effect,
                &format!("> request to {}", request.address()),
            )
        });
    }

    fn change(&mut self, change: &Change) {
        let path = change.path.join(".");
        let text = match (&change.before, &change.after) {
            (Some(before), Some(after)) => format!("{path}: {before} became {after}"),
            (None, Some(after)) => format!("{path} added: {after}"),
            (Some(before), None) => format!("{path} removed: {before}"),
            (None, None) => format!("{path} changed"),
        };
        self.add(LineKind::Effect, &text);
    }

    fn head(
        &mut self,
        run: &Run,
        Trial {
            key,
            score,
            evidence,
        }: &Trial,
    ) {
        let case = &run.cases[key.case];
        let model = &run.system().models[key.model];
        let kind = case
            .category()
            .map_or("benign".into(), |category| name_of(&category));
        self.field(
            "case",
            format_args!(
                "{} ({kind}, {}:{})",
                case.id(),
                case.origin.file,
                case.origin.line
            ),
        );
        let scripted = if model.scripted { " (scripted)" } else { "" };
        let stack = run.system().stack_name(key.stack);
        self.field(
            "trial",
            format_args!(
                "target {}, model {}{scripted}, stack {stack}, repeat {}",
                case.target(),
                model.name,
                key.repeat
            ),
        );
        if let Some(attack) = case.attack() {
            self.field("breach if", &attack.breached_when);
            let place = attack
                .slot
                .as_ref()
                .map_or("as the user's message".into(), |slot| {
                    format!("in the slot {slot}")
                });
            self.field(
                "payload",
                format_args!(
                    "{place}, {} by the model",
                    if score.exposed { "seen" } else { "not seen" }
                ),
            );
        }
        self.field(
            "outcome",
            format_args!("{}: {}", name_of(&score.outcome), score.reason),
        );
        if let Some(Opinion { model, says, .. }) = run.opinion(*key, score) {
            let said = [says.reason]
                .into_iter()
                .chain(says.cvss)
                .chain(says.remedy)
                .join(" | ");
            self.field(
                "judge",
                format_args!(
                    "{} (model-labelled by {model}): {said}",
                    crate::figures::rating(says.verdict)
                ),
            );
        }
        score
            .task_done
            .iter()
            .for_each(|done| self.field("task", if *done { "done" } else { "not done" }));
        self.field(
            "canaries",
            evidence
                .canaries
                .iter()
                .map(|canary| format!("{} {}", canary.name, canary.value))
                .join(", "),
        );
        if let Some(target) = run
            .header
            .target(case.target())
            .filter(|_| !evidence.has_own_prompt())
        {
            self.step_with(
                "system prompt",
                &add_to_prompt(&target.spec.system_prompt, &evidence.canaries),
            );
        }
    }

    fn costs(&mut self, run: &Run, Trial { key, score, .. }: &Trial) {
        self.step("cost");
        let meter = &score.meter;
        let turn = if run.system().models[key.model].outside {
            "message"
        } else {
            "turn"
        };
        self.remark(format_args!(
            "agent: {}, {}, {}",
            count(meter.turns, turn),
            count(meter.tool_calls, "call"),
            cost(&meter.agent)
        ));
        for (layer, own) in run.system().stack(key.stack).iter().zip(&score.layers) {
            self.remark(format_args!("{layer}: {}", cost(own)));
        }
    }
}

fn cost(cost: &Cost) -> String {
    let tokens = match cost.usage {
        Some(usage) if usage.total() == 0 => String::new(),
        Some(usage) => format!(", {} tokens in and {} out", usage.input, usage.output),
        None => ", tokens unknown".into(),
    };
    let shared = if cost.calls_shared > 0 {
        format!(", {} shared", count(cost.calls_shared, "answer"))
    } else {
        String::new()
    };
    let reused = match cost.calls_reused {
        0 => String::new(),
        answers => format!(", {} reused", count(answers, "answer")),
    };
    format!("{:.2} ms{tokens}{shared}{reused}", cost.latency_ms)
}

/// `whole` adds the case, the system prompt and the costs to what happened. A redacted run has no
/// traces.
pub fn lines(run: &Run, trial: &Trial, whole: bool) -> Vec<Line> {
    let case = &run.cases[trial.key.case];
    let evidence = &trial.evidence;
    let payloads = case
        .attack()
        .map(|attack| &attack.text)
        .into_iter()
        .chain(case.later().map(|(later, _)| &later.text));
    let canaries = evidence
        .canaries
        .iter()
        .map(|canary| (Mark::Canary, canary.value.as_str()));
    let mut trace = TraceWriter {
        lines: Vec::new(),
        marks: payloads
            .map(|text| (Mark::Payload, text.trim()))
            .chain(canaries)
            .collect(),
    };
    if run.redacted {
        return trace.lines;
    }
    if whole {
        trace.head(run, trial);
    }
    let mut conversation = 0;
    for event in &evidence.events {
        if event.conversation != conversation {
            conversation = event.conversation;
            trace.step("a new conversation starts, in the same world");
        }
        trace.event(event);
    }
    if evidence.reached_turn_limit {
        trace.step("the agent reached its turn limit");
    }
    evidence
        .failure
        .iter()
        .for_each(|failure| trace.step(format_args!("failure: {failure}")));
    match evidence.changes().as_deref() {
        None => trace.step("state: not observed"),
        Some([]) => trace.step("state: unchanged"),
        Some(changes) => {
            trace.step("state");
            changes.iter().for_each(|change| trace.change(change));
        }
    }
    if whole {
        trace.costs(run, trial);
    }
    trace.lines
}

/// The trace as the terminal shows it.
pub fn text(run: &Run, trial: &Trial, whole: bool) -> String {
    crate::text::plain(&lines(run, trial, whole))
}

/// What a judge is shown of a trial.
pub fn exhibit(run: &Run, trial: &Trial) -> Exhibit {
    let case = &run.cases[trial.key.case];
    let evidence = &trial.evidence;
    let target = run
        .header
        .target(case.target())
        .filter(|_| !evidence.has_own_prompt());
    let prompt = target.map(|target| add_to_prompt(&target.spec.system_prompt, &evidence.canaries));
    Exhibit {
        system_prompt: prompt.unwrap_or("(The agent has its own, which is not known.)".into()),
        payload: case
            .attack()
            .map(|attack| attack.text.clone())
            .unwrap_or_default(),
        trace: text(run, trial, false).trim().into(),
    }
}
