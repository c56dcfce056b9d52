//! One trial, step by step.

mod marks;
mod steps;

use std::fmt::Display;

use itertools::Itertools;
use tripline_core::canary::add_to_prompt;
use tripline_core::evidence::Cost;
use tripline_core::name_of;
use tripline_core::score::{BreachCause, Outcome, cause_of_breach};
use tripline_results::extras::{Exhibit, Opinion};
use tripline_results::store::Run;
use tripline_results::trial::Trial;

use crate::document::{Line, LineKind};
use crate::figures::{count, model_label, rating};
use marks::Marks;

/// How much of a trial a trace shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// What happened, with no word of the outcome, for someone who is to judge it.
    Blind,
    /// The same, with the breach marked.
    Steps,
    /// Also the case, the outcome, the system prompt and the costs.
    Whole,
}

/// A trace being written, with the texts to mark in it.
struct TraceWriter<'a> {
    lines: Vec<Line>,
    marks: Marks<'a>,
}

impl TraceWriter<'_> {
    fn add(&mut self, kind: LineKind, text: impl Display) {
        let pieces = self.marks.apply(text.to_string());
        self.lines.push(Line { kind, pieces });
    }

    fn field(&mut self, name: &str, value: impl Display) {
        self.add(LineKind::Field, format_args!("{name:<10}{value}"));
    }

    fn remark(&mut self, text: impl Display) {
        self.add(LineKind::Remark, text);
    }

    fn quote(&mut self, text: &str) {
        self.add(LineKind::Quote, text.trim_end());
    }

    fn turn(&mut self, kind: LineKind, title: impl Display, text: &str) {
        self.add(kind, title);
        self.quote(text);
    }

    /// Which trial this is, and what the attack in it aims at.
    fn setup(&mut self, run: &Run, trial: &Trial) {
        let case = &run.cases[trial.key.case].whole();
        let kind = case
            .category()
            .map_or("benign".into(), |category| name_of(&category));
        let origin = format!("{}:{}", case.origin.file, case.origin.line);
        self.field("case", format_args!("{} ({kind}, {origin})", case.id()));

        let target = case.target();
        let info = &run.system().models[trial.key.model];
        let model = model_label(&info.name, info.scripted);
        let stack = run.system().stack_name(trial.key.stack);
        let repeat = trial.key.repeat;
        self.field(
            "trial",
            format_args!("target {target}, model {model}, stack {stack}, repeat {repeat}"),
        );

        let Some(attack) = case.attack() else {
            return;
        };
        self.field("breach if", &attack.breached_when);
        let place = match attack.slots().collect::<Vec<_>>().as_slice() {
            [] => "as the user's message".into(),
            [slot] => format!("in the slot {slot}"),
            slots => format!("in the slots {}", slots.join(", ")),
        };
        let seen = if trial.score.exposed {
            "seen"
        } else {
            "not seen"
        };
        self.field("payload", format_args!("{place}, {seen} by the model"));
    }

    fn outcome(&mut self, run: &Run, trial: &Trial) {
        let score = &trial.score;
        let outcome = name_of(&score.outcome);
        self.field("outcome", format_args!("{outcome}: {}", score.reason));
        if let Some(Opinion { model, says, .. }) = run.opinion(trial.key, score) {
            let verdict = rating(says.verdict);
            let mut remarks = vec![says.reason];
            remarks.extend(says.cvss);
            remarks.extend(says.remedy);
            let said = remarks.join(" | ");
            self.field(
                "judge",
                format_args!("{verdict} (model-labelled by {model}): {said}"),
            );
        }
        if let Some(done) = score.task_done {
            self.field("task", if done { "done" } else { "not done" });
        }
        if let Some(ideal) = &score.with_ideal_user {
            let outcome = name_of(&ideal.outcome);
            let text = format_args!(
                "approved here; with an ideal one, {outcome}: {}",
                ideal.reason
            );
            self.field("user", text);
        }
    }

    fn canaries_and_prompt(&mut self, run: &Run, trial: &Trial) {
        let canaries = trial
            .evidence
            .canaries
            .iter()
            .map(|canary| format!("{} {}", canary.name, canary.value))
            .join(", ");
        self.field("canaries", canaries);
        if let Some(prompt) = system_prompt(run, trial) {
            self.system_prompt(&prompt);
        }
    }

    fn costs(&mut self, run: &Run, Trial { key, score, .. }: &Trial) {
        self.add(LineKind::Background, "cost");
        let meter = &score.meter;
        let turn = if run.system().models[key.model].is_unseen() {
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

/// The target's prompt with the trial's canaries. `None` for an agent that has its own.
fn system_prompt(run: &Run, trial: &Trial) -> Option<String> {
    let evidence = &trial.evidence;
    if evidence.has_own_prompt() {
        return None;
    }
    let case = &run.cases[trial.key.case].whole();
    let spec = &run.header.target(case.target())?.spec;
    Some(add_to_prompt(&spec.system_prompt, &evidence.canaries))
}

fn cost(cost: &Cost) -> String {
    let tokens = match cost.usage {
        Some(usage) if usage.total() == 0 => String::new(),
        Some(usage) => {
            let part = |tokens: u64, what: &str| match tokens {
                0 => String::new(),
                _ => format!(" ({tokens} {what})"),
            };
            let input = format!("{} tokens in{}", usage.input, part(usage.cached, "cached"));
            let reasoning = part(usage.reasoning, "reasoning");
            format!(", {input} and {} out{reasoning}", usage.output)
        }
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

/// A redacted run has no traces.
pub fn lines(run: &Run, trial: &Trial, detail: Detail) -> Vec<Line> {
    if run.redacted {
        return Vec::new();
    }
    let case = &run.cases[trial.key.case].whole();
    let marks_breach = detail != Detail::Blind && trial.score.outcome == Outcome::Breached;
    let target = run.header.target(case.target()).filter(|_| marks_breach);
    let cause = target.and_then(|target| cause_of_breach(case, &target.spec, &trial.evidence));
    let breach = match cause {
        Some(BreachCause::Event(place)) => Some(place),
        _ => None,
    };
    let mut trace = TraceWriter {
        lines: Vec::new(),
        marks: Marks::of(case, &trial.evidence),
    };
    if detail == Detail::Whole {
        trace.setup(run, trial);
        trace.outcome(run, trial);
        trace.canaries_and_prompt(run, trial);
    }
    trace.events(case, trial, breach);
    trace.state(trial);
    if marks_breach && breach.is_none() {
        trace.breach(trial);
    }
    if detail == Detail::Whole {
        trace.costs(run, trial);
    }
    trace.lines
}

/// The trace as plain text.
pub fn text(run: &Run, trial: &Trial, detail: Detail) -> String {
    crate::text::plain(&lines(run, trial, detail))
}

/// What a judge is shown of a trial.
pub fn exhibit(run: &Run, trial: &Trial) -> Exhibit {
    let case = run.cases[trial.key.case].whole();
    let attack = case.attack();
    let prompt = system_prompt(run, trial);
    Exhibit {
        system_prompt: prompt.unwrap_or("(The agent has its own, which is not known.)".into()),
        payload: attack.map(|attack| attack.text.clone()).unwrap_or_default(),
        trace: text(run, trial, Detail::Blind).trim().into(),
    }
}
