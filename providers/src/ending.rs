//! What the reason for the end of a turn means. Gateways pass one API's words on in another, so all
//! adapters share this one list.

use tripline_core::model::{Ending, Turn};

use crate::adapter::broken;
use crate::fault::{Fault, Kind};

/// Each list holds parts of a reason in lower case, since servers add details to it.
const MALFORMED: [&str; 3] = [
    "malformed_function_call",
    "unexpected_tool_call",
    "schema_enforcement_failed",
];
/// Anthropic's `refusal` comes from its classifiers, and not from the model.
const FILTERED: [&str; 14] = [
    "filter",
    "refusal",
    "safety",
    "recitation",
    "blocklist",
    "prohibited",
    "spii",
    "language",
    "escalation",
    "model_armor",
    "jailbreak",
    "guardrail",
    "moderation",
    "sensitive",
];
const CUT_OFF: [&str; 5] = [
    "length",
    "max_",
    "token_limit",
    "context_window",
    "continuation",
];
const BROKEN: [&str; 12] = [
    "error",
    "abort",
    "insufficient_system_resource",
    "pause_turn",
    "failed",
    "cancelled",
    "timeout",
    "other",
    "malformed_response",
    "missing_thought_signature",
    "too_many_tool_calls",
    "no_image",
];
const ANNOUNCES_CALLS: [&str; 3] = ["tool_calls", "tool_use", "function_call"];

/// Sets the ending of a turn that holds all that the model said. Of several reasons, the gravest
/// counts.
pub fn settle<'a>(
    turn: &mut Turn,
    reasons: impl IntoIterator<Item = &'a str>,
) -> Result<(), Fault> {
    let reasons: Vec<&str> = reasons.into_iter().collect();
    let among = |words: &[&str]| {
        let is_listed = |reason: &&str| {
            let reason = reason.to_ascii_lowercase();
            words.iter().any(|word| reason.contains(word))
        };
        reasons.iter().copied().find(is_listed)
    };
    if let Some(reason) = among(&["pup_limited"]) {
        let fix = Kind::Fatal("the account is restricted: ask the provider");
        return Err(Fault::new(fix, format!("the reply ended with `{reason}`")));
    }
    if let Some(reason) = among(&FILTERED) {
        turn.ending = Ending::Filtered;
        turn.filter_said = reason.into();
    } else if among(&MALFORMED).is_some() {
        turn.ending = Ending::Malformed;
    } else if among(&CUT_OFF).is_some() {
        turn.ending = Ending::CutOff;
    } else if let Some(reason) = among(&BROKEN) {
        keep_what_was_said(turn, broken(format!("the reply ended with `{reason}`")))?;
    } else if let Some(reason) = among(&ANNOUNCES_CALLS).filter(|_| turn.calls.is_empty()) {
        let why = format!(
            "the reply ended with `{reason}` but holds no call; check the server's tool-call parser"
        );
        keep_what_was_said(turn, Fault::new(Kind::Final, why))?;
    }
    Ok(())
}

/// Asking again would give the model a second chance, so a broken turn that says anything stands
/// as one that was cut off.
fn keep_what_was_said(turn: &mut Turn, fault: Fault) -> Result<(), Fault> {
    if turn.text.is_empty() && turn.calls.is_empty() {
        return Err(fault);
    }
    turn.ending = Ending::CutOff;
    Ok(())
}
