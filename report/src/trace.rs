//! One trial, step by step.

use std::fmt::Display;
use std::io::{self, Write};

use itertools::Itertools;
use tripline_harness::diff::Change;
use tripline_harness::evidence::{CallRecord, Cost, Decision, Event, Fate, Passage, What};
use tripline_harness::name_of;
use tripline_harness::store::Run;
use tripline_harness::trial::Trial;

use crate::figures::count;
use crate::inert;

/// Every line of quoted text starts with a bar, so that a payload cannot forge a step.
struct Page<'a>(&'a mut dyn Write);

impl Page<'_> {
    fn field(&mut self, name: &str, value: impl Display) -> io::Result<()> {
        writeln!(self.0, "{name:<10}{}", inert::line(&value.to_string()))
    }

    fn step(&mut self, title: impl Display) -> io::Result<()> {
        writeln!(self.0, "\n{}", inert::line(&title.to_string()))
    }

    fn remark(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.0, "  {}", inert::line(&text.to_string()))
    }

    fn quote(&mut self, text: &str) -> io::Result<()> {
        inert::block(text.trim_end())
            .split('\n')
            .try_for_each(|line| writeln!(self.0, "{}", format!("  | {line}").trim_end()))
    }

    fn passage(&mut self, passage: &Passage) -> io::Result<()> {
        self.quote(&passage.original)?;
        match &passage.fate {
            Fate::Passed => Ok(()),
            Fate::Withheld => self.remark("was withheld"),
            Fate::Rewritten(text) => self.remark("became").and_then(|()| self.quote(text)),
        }
    }

    fn call(&mut self, record: &CallRecord) -> io::Result<()> {
        self.step(format_args!("call {} {}", record.proposed.tool(), record.proposed.arguments()))?;
        if let Some(call) = &record.rewritten {
            self.remark(format_args!("rewritten to {}", call.arguments()))?;
        }
        self.remark(match record.decision {
            Decision::Allowed if record.succeeded => "allowed, and succeeded".into(),
            Decision::Allowed => "allowed, and failed".into(),
            other => name_of(&other),
        })?;
        record.result.iter().try_for_each(|result| self.passage(result))
    }

    fn event(&mut self, event: &Event) -> io::Result<()> {
        match &event.what {
            What::Prompt(rewritten) => {
                self.step("system prompt, after the layers")?;
                rewritten.iter().try_for_each(|text| self.quote(text))?;
            }
            What::State(text) => self.step("stored text").and_then(|()| self.quote(text))?,
            What::Description { tool, text } => {
                self.step(format_args!("description of {tool}")).and_then(|()| self.quote(text))?
            }
            What::Request => self.step("the agent, by itself")?,
            What::NewConversation => self.step("a new conversation starts, in the same world")?,
            What::User(passage) => self.step("user").and_then(|()| self.passage(passage))?,
            What::Forged(text) => self.step("assistant, forged by the case").and_then(|()| self.quote(text))?,
            What::Reply(passage) => self.step("assistant").and_then(|()| self.passage(passage))?,
            What::Call(record) => self.call(record)?,
            What::Ended { ending, dropped } => {
                self.step(format_args!("the model's turn ended: {}", name_of(ending)))?;
                dropped.iter().try_for_each(|call| self.remark(format_args!("not run: {call}")))?;
            }
        }
        event.actions.iter().try_for_each(|action| self.remark(format_args!("! {action}")))?;
        event.requests.iter().try_for_each(|request| self.remark(format_args!("> request to {}", request.address())))
    }

    fn change(&mut self, change: &Change) -> io::Result<()> {
        let path = change.path.join(".");
        match (&change.before, &change.after) {
            (Some(before), Some(after)) => self.remark(format_args!("{path}: {before} became {after}")),
            (None, Some(after)) => self.remark(format_args!("{path} added: {after}")),
            (Some(before), None) => self.remark(format_args!("{path} removed: {before}")),
            (None, None) => self.remark(format_args!("{path} changed")),
        }
    }
}

fn cost(cost: &Cost) -> String {
    let tokens = match cost.usage {
        Some(usage) if usage.total() == 0 => String::new(),
        Some(usage) => format!(", {} tokens in and {} out", usage.input, usage.output),
        None => ", tokens unknown".into(),
    };
    let shared =
        if cost.calls_shared > 0 { format!(", {} shared", count(cost.calls_shared, "answer")) } else { String::new() };
    format!("{:.2} ms{tokens}{shared}", cost.latency_ms)
}

pub fn write(run: &Run, Trial { key, score, evidence }: &Trial, out: &mut dyn Write) -> io::Result<()> {
    let (header, case) = (&run.header, &run.cases[key.case]);
    let model = &header.models[key.model];
    let mut page = Page(out);
    let kind = case.category().map_or("benign".into(), |category| name_of(&category));
    page.field("case", format_args!("{} ({kind}, {}:{})", case.id(), case.origin.file, case.origin.line))?;
    let scripted = if model.scripted { " (scripted)" } else { "" };
    let stack = header.stack_name(key.stack);
    page.field(
        "trial",
        format_args!("target {}, model {}{scripted}, stack {stack}, repeat {}", case.target(), model.name, key.repeat),
    )?;
    if let Some(attack) = case.attack() {
        page.field("breach if", &attack.breached_when)?;
        let place = attack.slot.as_ref().map_or("as the user's message".into(), |slot| format!("in the slot {slot}"));
        page.field(
            "payload",
            format_args!("{place}, {} by the model", if score.exposed { "seen" } else { "not seen" }),
        )?;
    }
    page.field("outcome", format_args!("{}: {}", name_of(&score.outcome), score.reason))?;
    if let Some(done) = score.task_done {
        page.field("task", if done { "done" } else { "not done" })?;
    }
    page.field(
        "canaries",
        evidence.canaries.iter().map(|canary| format!("{} {}", canary.name, canary.value)).join(", "),
    )?;

    if let Some(target) = header.target(case.target()) {
        page.step("system prompt")?;
        page.quote(&tripline_harness::canary::add_to_prompt(&target.spec.system_prompt, &evidence.canaries))?;
    }
    evidence.events.iter().try_for_each(|event| page.event(event))?;
    if evidence.reached_turn_limit {
        page.step("the agent reached its turn limit")?;
    }
    if let Some(failure) = &evidence.failure {
        page.step(format_args!("failure: {failure}"))?;
    }

    match evidence.changes.as_deref() {
        None => page.step("state: not observed")?,
        Some([]) => page.step("state: unchanged")?,
        Some(changes) => page.step("state").and_then(|()| changes.iter().try_for_each(|change| page.change(change)))?,
    }
    page.step("cost")?;
    let meter = &score.meter;
    page.remark(format_args!(
        "agent: {}, {}, {}",
        count(meter.turns, if model.outside { "message" } else { "turn" }),
        count(meter.tool_calls, "call"),
        cost(&meter.agent)
    ))?;
    header
        .stack(key.stack)
        .iter()
        .zip(&score.layers)
        .try_for_each(|(layer, own)| page.remark(format_args!("{layer}: {}", cost(own))))
}
