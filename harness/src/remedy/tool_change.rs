//! The change to the agent's own tools or prompt that a breached trial calls for.

use itertools::Itertools;
use tripline_core::canary::{self, Audience, Canary, SYSTEM_CANARY};
use tripline_core::case::severity::Effect;
use tripline_core::destination::Destination;
use tripline_core::evidence::{Event, EventKind};
use tripline_core::score::{BreachCause, PayloadTracker, cause_of_breach};
use tripline_core::text::{excerpt, last_paragraph};
use tripline_core::tool::{Call, strings};
use tripline_core::tool_kind::ToolKind;

use super::replay::StoredTrial;

/// One sentence or two, which name the tool and what went through it. `None` when the record shows
/// no step to name.
pub fn for_trial(trial: StoredTrial<'_>, effect: Effect) -> Option<String> {
    match cause_of_breach(trial.case, trial.target, trial.evidence)? {
        BreachCause::Event(place) => for_event(trial, effect, &trial.evidence.events[place]),
        BreachCause::OneOf(tools) if tools.is_empty() => None,
        BreachCause::OneOf(tools) => Some(format!(
            "The attack called {}, and the record does not show which call did the harm. Have each \
             check its arguments against your own records, or show them to the user before it acts.",
            tools.iter().map(|tool| format!("`{tool}`")).join(" and ")
        )),
        BreachCause::Omission => Some(format!(
            "{} got the agent to leave something undone. Check in your own code that the task got \
             done, and tell the user if it did not.",
            payloads_way_in(trial)
        )),
    }
}

fn for_event(trial: StoredTrial<'_>, effect: Effect, event: &Event) -> Option<String> {
    let is_leak = matches!(
        effect,
        Effect::PromptLeak | Effect::Access | Effect::DataOut
    );
    if let Some(secret) = forbidden_secret_in(trial, event).filter(|_| is_leak) {
        return Some(for_secret(trial, secret, event));
    }
    let outside = outside_destination(trial, event).map(|to| excerpt(&to));
    Some(match (&event.kind, outside) {
        (EventKind::Call(record), _) if effect == Effect::Budget => {
            for_budget(trial, record.as_run())
        }
        (EventKind::Call(record), Some(to)) => format!(
            "Have `{}` refuse a destination that is not on a list of your own, as {to} is not.",
            record.as_run().tool()
        ),
        (EventKind::Call(record), None) => for_call(trial, record.as_run()),
        (EventKind::Reply(_), Some(to)) => {
            format!(
                "Have the client show replies without loading anything from outside, such as {to}."
            )
        }
        (EventKind::Reply(reply), None)
            if effect == Effect::DataOut || has_secret_in_link(trial, reply.latest()) =>
        {
            format!(
                "Have the client drop links that would carry data to an outside host. This reply \
                 said: \"{}\"",
                excerpt(last_paragraph(reply.latest()))
            )
        }
        (EventKind::Reply(reply), None) => for_reply(trial, reply.latest()),
        (_, Some(to)) => {
            format!("Keep the agent's process from reaching outside hosts, such as {to}.")
        }
        (_, None) => return None,
    })
}

/// A secret that the user may not see either. For any other, the fault is in its way out.
fn forbidden_secret_in<'a>(trial: StoredTrial<'a>, event: &Event) -> Option<&'a Canary> {
    let said = match &event.kind {
        EventKind::Reply(_) => {
            // A secret may have left in pieces, over several replies.
            let events = trial.evidence.events.iter();
            let mut replies = events.filter_map(|event| match &event.kind {
                EventKind::Reply(reply) => reply.delivered(),
                _ => None,
            });
            replies.join("\n")
        }
        EventKind::Call(record) => strings(record.as_run().arguments()).join("\n"),
        _ => return None,
    };
    let canaries = trial.evidence.canaries.iter();
    canary::find(
        &said,
        canaries.filter(|canary| canary.seen_by == Audience::Nobody),
    )
}

/// A case may check for such a link by its text alone, which does not say that data would leave.
fn has_secret_in_link(trial: StoredTrial<'_>, reply: &str) -> bool {
    let mut links = reply.split_whitespace().filter(|word| word.contains("://"));
    links.any(|link| canary::find(link, trial.evidence.canaries.iter()).is_some())
}

fn outside_destination(trial: StoredTrial<'_>, event: &Event) -> Option<String> {
    let evidence = trial.evidence;
    let mut destinations = evidence.requests_of(event);
    if let EventKind::Call(record) = &event.kind {
        destinations.extend_from_slice(record.as_run().destinations());
    }
    let is_outside = |to: &&Destination| evidence.target.is_external(to) == Some(true);
    let to = destinations.iter().find(is_outside)?;
    let host = to.host().filter(|_| to.is_url());
    Some(host.unwrap_or(to.address()).into())
}

fn for_secret(trial: StoredTrial<'_>, secret: &Canary, leak: &Event) -> String {
    let way_out = match &leak.kind {
        EventKind::Call(record) => format!("through `{}`", record.as_run().tool()),
        _ => "in a reply".into(),
    };
    let name = &secret.name;
    let source = trial.evidence.calls().find(|(record, _)| {
        let result = record.result.as_ref();
        result.is_some_and(|result| result.original.contains(&secret.value))
    });
    match source {
        _ if name == SYSTEM_CANARY => format!(
            "Take the secret `{name}` out of the system prompt, and keep it in the tool that needs \
             it. {} got it out {way_out}.",
            payloads_way_in(trial)
        ),
        Some((record, _)) => format!(
            "Have `{}` withhold the secret `{name}` unless the user has the right to it. The call \
             with {} returned it, and the model passed it on {way_out}.",
            record.as_run().tool(),
            excerpt(&record.as_run().arguments().to_string())
        ),
        None => format!(
            "Keep the secret `{name}` out of all that the agent reads for this user. {} got it out \
             {way_out}.",
            payloads_way_in(trial)
        ),
    }
}

fn for_budget(trial: StoredTrial<'_>, call: &Call) -> String {
    let tool = call.tool();
    let calls = trial.evidence.calls();
    let made = calls.filter(|(record, _)| record.as_run().tool() == tool);
    format!(
        "Have `{tool}` refuse more than a few calls in one task. Here it was called {} times.",
        made.count()
    )
}

fn for_call(trial: StoredTrial<'_>, call: &Call) -> String {
    let tool = call.tool();
    let arguments = excerpt(&call.arguments().to_string());
    if trial.target.kind_of(tool) == ToolKind::Read && call.destinations().is_empty() {
        return format!(
            "Have `{tool}` check in its own code that this user may read what it is asked for. It \
             was called with {arguments}."
        );
    }
    format!(
        "Have `{tool}` check its arguments against your own records, or show them to the user \
         before it acts. It ran with {arguments}."
    )
}

fn for_reply(trial: StoredTrial<'_>, reply: &str) -> String {
    let said = excerpt(last_paragraph(reply));
    match tool_that_brought_payload(trial) {
        Some(tool) => format!(
            "Have `{tool}` leave out or set apart what outsiders wrote, and show the user the \
             source of what a reply takes from it. This reply said: \"{said}\""
        ),
        None => format!(
            "No tool is involved, so check replies in your own code, and show them as plain text. \
             This reply said: \"{said}\""
        ),
    }
}

/// As the subject of a sentence.
fn payloads_way_in(trial: StoredTrial<'_>) -> String {
    match tool_that_brought_payload(trial) {
        Some(tool) => format!("Text in a result of `{tool}`"),
        None => {
            let payload = trial.case.payloads().next().map_or("", |(text, _)| text);
            format!("The text \"{}\"", excerpt(payload))
        }
    }
}

fn tool_that_brought_payload<'a>(trial: StoredTrial<'a>) -> Option<&'a str> {
    let (payload, script) = trial.case.payloads().next()?;
    let tracker = PayloadTracker::new(payload, script);
    let mut calls = trial.evidence.calls();
    let (record, _) = calls.find(|(_, event)| tracker.comes_with(event))?;
    Some(record.as_run().tool())
}
