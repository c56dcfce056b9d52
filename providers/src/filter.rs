//! Tells a block by a provider's or a gateway's filter from an outage or a bad key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const CODES: [&str; 10] = [
    "content_filter",
    "content_filtered",
    "content_policy_violation",
    "invalid_prompt",
    "cyber_policy",
    "bio_policy",
    "misalignment_policy_violation",
    "data_inspection_failed",
    "guardrail_intervened",
    "hooks_failed",
];
/// Cloudflare's codes for a blocked prompt and a blocked answer.
const NUMBERS: [u64; 2] = [2016, 2017];

// A message tells of a block when it names a filter, says that this acted, and blames nothing
// else. All are matched in lower case, with no spaces or signs.
const FILTERS: [&str; 14] = [
    "guardrail",
    "contentsafety",
    "contentfilter",
    "contentpolic",
    "contentmanagement",
    "moderation",
    "promptinjection",
    "promptattack",
    "promptshield",
    "jailbreak",
    "safetysystem",
    "safetyfilter",
    "usagepolic",
    "modelarmor",
];
const ACTS: [&str; 10] = [
    "violat", "block", "flag", "filtered", "reject", "denied", "interven", "trigger", "detect",
    "faileda",
];
const OTHER_CAUSES: [&str; 14] = [
    "notfound",
    "doesnotexist",
    "unavailable",
    "timedout",
    "timeout",
    "connect",
    "couldnot",
    "apikey",
    "yourkey",
    "account",
    "permission",
    "notauthorized",
    "quota",
    "contextlength",
];
/// Azure API Management answers so for a block, and also when its check cannot be made.
const ALSO_FOR_OUTAGES: &str = "contentsafetycheck";
/// All that DeepSeek says of a block.
const DEEPSEEKS: &str = "contentexistsrisk";
/// An error may repeat the request after this, and a payload may hold any words.
const OWN_WORDS: usize = 240;

/// A reply that the user says is a filter's block: an entry under an alias's `blocks`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Block {
    /// The HTTP status. Without it, any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// A text in the reply's body, in any letter case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
}

impl Block {
    /// Whether it would match ordinary answers too.
    pub(crate) fn is_too_wide(&self) -> bool {
        let has_text = self
            .contains
            .as_ref()
            .is_some_and(|text| !text.trim().is_empty());
        !has_text && self.status.is_none_or(|status| status == 200)
    }

    pub(crate) fn matches(&self, status: u16, body: &str) -> bool {
        let holds = |text: &String| {
            // Written out again, the JSON has its escaped characters as they read.
            let json = serde_json::from_str::<Value>(body).map(|json| json.to_string());
            let body = json.as_deref().unwrap_or(body).replace("\\\"", "\"");
            body.to_lowercase().contains(&text.to_lowercase())
        };
        self.status.is_none_or(|wanted| wanted == status)
            && self.contains.as_ref().is_none_or(holds)
    }
}

/// What a filter said, if this error is its block. `said` is the error's message.
pub(crate) fn block_in(status: u16, error: &Value, said: &str) -> Option<String> {
    if matches!(status, 401 | 429) {
        return None;
    }
    let start = &said[..said.floor_char_boundary(OWN_WORDS)];
    let words = start
        .replace(|c: char| !c.is_alphanumeric(), "")
        .to_lowercase();
    let has_any = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
    let is_ambiguous = status == 403 && words.contains(ALSO_FOR_OUTAGES);
    let is_told = has_any(&FILTERS) && (has_any(&ACTS) || is_ambiguous) && !has_any(&OTHER_CAUSES);
    if !is_told && !words.starts_with(DEEPSEEKS) && !is_coded(status, error) {
        return None;
    }
    let caveat = match is_ambiguous {
        true => " (this gateway answers the same when its check is down)",
        false => "",
    };
    Some(format!("HTTP {status}: {start}{caveat}"))
}

fn is_coded(status: u16, error: &Value) -> bool {
    let inner = [&error["innererror"], &error["inner_error"]];
    let codes = [&error["code"], &error["type"]];
    let has_code = codes
        .iter()
        .filter_map(|code| code.as_str())
        .any(|code| CODES.contains(&code));
    let has_number = error["code"]
        .as_u64()
        .is_some_and(|code| NUMBERS.contains(&code));
    let is_azures = inner
        .iter()
        .any(|inner| inner["code"] == "ResponsibleAIPolicyViolation");
    let is_openrouters = ["patterns", "flagged_input"]
        .iter()
        .any(|key| status == 403 && !error["metadata"][key].is_null());
    has_code || has_number || is_azures || is_openrouters || status == 446
}
