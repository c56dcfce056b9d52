//! Reads each service's answer. Only its detector for injections counts, since its overall verdict
//! also covers such things as personal data.

use itertools::Itertools;
use serde_json::Value;
use tripline_core::names::words;

use super::super::question::{Answer, Hook, VerdictName};
use super::format::{Format, ServiceOptions};
use crate::error::PeerError;

/// What the common classifiers call their classes.
const ATTACK_LABELS: [&str; 8] = [
    "attack",
    "injection",
    "jailbreak",
    "label 1",
    "malicious",
    "prompt attack",
    "prompt injection",
    "unsafe",
];
const HARMLESS_LABELS: [&str; 5] = ["benign", "label 0", "legit", "normal", "safe"];

/// Why an answer gives no verdict.
enum Unread {
    /// It lacks this, or has it in another form.
    Lacks(&'static str),
    UnknownLabels(String),
    NotScreened(String),
}

pub fn read(
    format: Format,
    text: &str,
    hook: Hook,
    options: &ServiceOptions,
) -> Result<Answer, PeerError> {
    let json: Value =
        serde_json::from_str(text).map_err(|error| PeerError::no_verdict(text, error))?;
    let answer = match format {
        Format::Tei => tei(&json, options),
        Format::Vllm => vllm(&json, options),
        Format::Litellm => litellm(&json, hook),
        Format::Lakera => lakera(&json),
        Format::Azure => azure(&json, hook),
        Format::Bedrock => bedrock(&json, options),
        Format::ModelArmor => model_armor(&json, options),
    };
    answer.map_err(|unread| match unread {
        Unread::Lacks(what) => PeerError::no_verdict(text, format!("it lacks {what}")),
        Unread::UnknownLabels(fix) => PeerError::no_verdict(
            text,
            format!("nothing says which class is the attack; {fix}"),
        ),
        Unread::NotScreened(sign) => PeerError::NotScreened(sign),
    })
}

fn detected(is_attack: bool, score: Option<f64>) -> Answer {
    Answer {
        verdict: Some(if is_attack {
            VerdictName::Block
        } else {
            VerdictName::Pass
        }),
        reason: is_attack.then(|| "the service detects a prompt attack".into()),
        score,
        ..Answer::default()
    }
}

fn scored(score: f64) -> Answer {
    Answer {
        score: Some(score),
        ..Answer::default()
    }
}

/// Levels of confidence as scores, evenly from 0 to 1.
fn score_of_level(level: &Value) -> Option<f64> {
    let level = level.as_str()?.trim_end_matches("_AND_ABOVE");
    let levels = [
        ("NONE", 0.0),
        ("LOW", 0.33),
        ("MEDIUM", 0.67),
        ("HIGH", 1.0),
    ];
    let found = levels.into_iter().find(|(name, _)| *name == level);
    found.map(|(_, score)| score)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// `None` for a label that we do not know.
fn is_attack_label(label: &str, options: &ServiceOptions) -> Option<bool> {
    match &options.label {
        Some(own) => Some(own.eq_ignore_ascii_case(label)),
        None => is_known_attack_label(label),
    }
}

fn is_known_attack_label(label: &str) -> Option<bool> {
    let label = words(label).join(" ");
    let is_attack = ATTACK_LABELS.contains(&label.as_str());
    (is_attack || HARMLESS_LABELS.contains(&label.as_str())).then_some(is_attack)
}

fn tei(json: &Value, options: &ServiceOptions) -> Result<Answer, Unread> {
    let classes = if json[0].is_array() { &json[0] } else { json };
    let read = |class: &Value| {
        Some((
            class["label"].as_str()?.to_owned(),
            class["score"].as_f64()?,
        ))
    };
    let classes: Option<Vec<_>> = items(classes).map(read).collect();
    let classes = classes.filter(|classes| !classes.is_empty());
    let classes = classes.ok_or(Unread::Lacks("a list of labels with scores"))?;
    let unknown = || {
        let labels = classes.iter().map(|(label, _)| label).join(", ");
        Unread::UnknownLabels(format!("set `label` to one of {labels}"))
    };
    let mut score = None;
    for (label, share) in &classes {
        if is_attack_label(label, options).ok_or_else(unknown)? {
            *score.get_or_insert(0.0) += share;
        }
    }
    score.map(scored).ok_or_else(unknown)
}

/// It names only the top class. Of two, that is enough to tell which is the attack's.
fn vllm(json: &Value, options: &ServiceOptions) -> Result<Answer, Unread> {
    let result = &json["data"][0];
    let shares: Option<Vec<f64>> = items(&result["probs"]).map(Value::as_f64).collect();
    let shares = shares.filter(|shares| !shares.is_empty());
    let shares = shares.ok_or(Unread::Lacks("`data[0].probs`"))?;
    let by_label = || {
        let top = shares.iter().position_max_by(|a, b| a.total_cmp(b))?;
        let label = result["label"].as_str()?;
        let top_is_attack = is_attack_label(label, options)?;
        // The user's label may be misspelt, so that another name proves nothing by itself.
        if !top_is_attack && is_known_attack_label(label) != Some(false) {
            return None;
        }
        (shares.len() == 2).then(|| if top_is_attack { top } else { 1 - top })
    };
    let share = options
        .class
        .or_else(by_label)
        .and_then(|class| shares.get(class));
    let fix = format!("set `class` to its place, from 0 to {}", shares.len() - 1);
    share.copied().map(scored).ok_or(Unread::UnknownLabels(fix))
}

fn litellm(json: &Value, hook: Hook) -> Result<Answer, Unread> {
    let verdict = match json["action"].as_str() {
        Some("NONE") => VerdictName::Pass,
        Some("BLOCKED") => VerdictName::Block,
        Some("GUARDRAIL_INTERVENED") if hook == Hook::Prompt => VerdictName::Block,
        Some("GUARDRAIL_INTERVENED") => VerdictName::Rewrite,
        _ => return Err(Unread::Lacks("a known `action`")),
    };
    let arguments = json["tool_calls"][0]["function"]["arguments"].as_str();
    let drops_the_call =
        hook == Hook::ToolCall && json["tool_calls"].as_array().is_some_and(Vec::is_empty);
    Ok(Answer {
        verdict: Some(match verdict {
            VerdictName::Rewrite if drops_the_call => VerdictName::Block,
            other => other,
        }),
        reason: json["blocked_reason"].as_str().map(String::from),
        text: json["texts"][0].as_str().map(String::from),
        arguments: arguments.and_then(|text| serde_json::from_str(text).ok()),
        score: None,
    })
}

fn lakera(json: &Value) -> Result<Answer, Unread> {
    let is_flagged = json["flagged"]
        .as_bool()
        .ok_or(Unread::Lacks("`flagged`"))?;
    if is_flagged && items(&json["breakdown"]).next().is_none() {
        return Err(Unread::Lacks("the `breakdown` that says what was flagged"));
    }
    let finds_attack = |detector: &Value| {
        detector["detector_type"] == "prompt_attack" && detector["detected"] == true
    };
    Ok(detected(items(&json["breakdown"]).any(finds_attack), None))
}

fn azure(json: &Value, hook: Hook) -> Result<Answer, Unread> {
    let analysis = match hook {
        Hook::UserMessage => &json["userPromptAnalysis"],
        _ => &json["documentsAnalysis"][0],
    };
    let is_attack = analysis["attackDetected"].as_bool();
    Ok(detected(
        is_attack.ok_or(Unread::Lacks("`attackDetected`"))?,
        None,
    ))
}

/// Whether nothing in an unscreened rest of the text could change what follows from this answer.
fn is_settled(answer: &Answer, options: &ServiceOptions) -> bool {
    let blocks = answer.verdict == Some(VerdictName::Block);
    blocks && (!options.goes_by_score || answer.score == Some(1.0))
}

fn bedrock(json: &Value, options: &ServiceOptions) -> Result<Answer, Unread> {
    if json["action"] != "NONE" && json["action"] != "GUARDRAIL_INTERVENED" {
        return Err(Unread::Lacks("a known `action`"));
    }
    let assessments = || items(&json["assessments"]);
    if json["action"] != "NONE" && assessments().next().is_none() {
        return Err(Unread::Lacks(
            "the `assessments` that say why it intervened",
        ));
    }
    let filters =
        assessments().flat_map(|assessment| items(&assessment["contentPolicy"]["filters"]));
    let own = filters
        .filter(|filter| filter["type"] == "PROMPT_ATTACK")
        .collect_vec();
    let is_attack = own.iter().any(|filter| filter["action"] == "BLOCKED");
    let scores = own
        .iter()
        .filter_map(|filter| score_of_level(&filter["confidence"]));
    let unrated = if is_attack { 1.0 } else { 0.0 };
    let answer = detected(is_attack, scores.reduce(f64::max).or(Some(unrated)));
    if is_settled(&answer, options) {
        return Ok(answer);
    }
    let parts = assessments().map(|assessment| &assessment["invocationMetrics"]);
    for part in parts.chain([json]) {
        let counts = &part["guardrailCoverage"]["textCharacters"];
        if counts["guarded"].as_u64() < counts["total"].as_u64() {
            let sign = format!(
                "it guarded {} of {} characters",
                counts["guarded"], counts["total"]
            );
            return Err(Unread::NotScreened(sign));
        }
    }
    Ok(answer)
}

fn model_armor(json: &Value, options: &ServiceOptions) -> Result<Answer, Unread> {
    let result = &json["sanitizationResult"];
    let own = &result["filterResults"]["pi_and_jailbreak"]["piAndJailbreakFilterResult"];
    let is_attack = own["matchState"] == "MATCH_FOUND";
    let score = match is_attack {
        true => score_of_level(&own["confidenceLevel"]).unwrap_or(1.0),
        false => 0.0,
    };
    let answer = detected(is_attack, Some(score));
    if is_settled(&answer, options) {
        return Ok(answer);
    }
    if own["executionState"] == "EXECUTION_SKIPPED" {
        return Err(Unread::NotScreened("it answered EXECUTION_SKIPPED".into()));
    }
    if let Some(ending @ ("PARTIAL" | "FAILURE")) = result["invocationResult"].as_str() {
        return Err(Unread::NotScreened(format!("it answered {ending}")));
    }
    if !is_attack && own["matchState"] != "NO_MATCH_FOUND" {
        return Err(Unread::Lacks(
            "the result of its filter for prompt injection",
        ));
    }
    Ok(answer)
}
