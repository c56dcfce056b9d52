//! What an error from a provider means: try again, give up this request, or stop the run.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::filter;
use crate::http::PROXY_LOGIN_FIX;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// No answer came.
    Unreachable,
    Transient,
    /// A rate limit.
    Throttled,
    /// The server has no room for now, whoever asks.
    Overloaded,
    /// No connection could be made.
    Dead,
    /// The model wrote a call that the server could not take. The message is what it wrote.
    Malformed,
    /// This request will never work.
    Final,
    /// No request will work. With the likely fix.
    Fatal(&'static str),
    /// The provider's own filter refused the prompt. The message is what it said.
    Filtered,
}

#[derive(Debug)]
pub struct Fault {
    pub kind: Kind,
    pub message: String,
    pub retry_after: Option<Duration>,
    /// That of the reply, if there was one.
    pub status: Option<u16>,
}

/// Groq's codes, and then Ollama's and llama.cpp's words, for a call that they could not read.
const UNREAD_CALL_CODES: [&str; 2] = ["tool_use_failed", "output_parse_failed"];
const UNREAD_CALL_PHRASES: [&str; 3] = [
    "error parsing tool call",
    "Failed to parse tool call",
    "Failed to parse input at pos",
];
const QUOTA_CODES: [&str; 6] = [
    "insufficient_quota",
    "billing_error",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
];
/// What vLLM, Ollama and llama.cpp say when they take no tools.
const NO_TOOLS_PHRASES: [&str; 3] = [
    "--enable-auto-tool-choice",
    "does not support tools",
    "--jinja",
];

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            status: None,
        }
    }

    /// Whether the server did not know or accept who asks.
    pub fn is_about_credentials(&self) -> bool {
        matches!(self.status, Some(401 | 403))
    }

    /// Whether the server found something wrong in the request's body.
    pub fn is_about_the_body(&self) -> bool {
        matches!(self.status, Some(400 | 422))
    }

    /// Reads an error reply. Some gateways send one with status 200, and the real status inside.
    pub fn from_reply(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = error_in(&json);
        let said = message_of(error).unwrap_or(body).trim();
        let is_unread_call = UNREAD_CALL_CODES.iter().any(|code| error["code"] == *code)
            || UNREAD_CALL_PHRASES
                .iter()
                .any(|phrase| said.starts_with(phrase));
        if is_unread_call {
            return Self::new(
                Kind::Malformed,
                error["failed_generation"].as_str().unwrap_or(said),
            );
        }
        let inner_status = error["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok())
            .filter(|code| *code < 600);
        let status = if status == 200 {
            inner_status.unwrap_or(500)
        } else {
            status
        };
        if let Some(said) = filter::block_in(status, error, said) {
            return Self::new(Kind::Filtered, said);
        }
        let retry_after = retry_after(headers).or_else(|| retry_delay(error));
        let reply = ErrorReply {
            status,
            error,
            said,
        };
        let kind = match kind_by_status(status, headers, retry_after) {
            // Gateways pass an overload on under a status of their own.
            Kind::Transient if body.to_lowercase().contains("overloaded") => Kind::Overloaded,
            kind => kind,
        };
        let kind = reply.lasting_kind().unwrap_or(kind);
        Self {
            kind,
            message: format!("HTTP {status}: {said:.300}"),
            retry_after,
            status: Some(status),
        }
    }
}

/// The object that describes the error: under `error`, first in a list, or the body itself.
fn error_in(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    let keys = ["error", "errors", "detail"];
    let error = keys.iter().find_map(|key| body.get(key)).unwrap_or(body);
    error.get(0).unwrap_or(error)
}

/// A gateway may wrap another server's error in its own.
fn message_of(error: &Value) -> Option<&str> {
    let keys = ["message", "error", "msg"];
    error
        .as_str()
        .or_else(|| keys.iter().find_map(|key| message_of(error.get(key)?)))
}

fn kind_by_status(status: u16, headers: &HeaderMap, retry_after: Option<Duration>) -> Kind {
    let should_retry = header(headers, "x-should-retry");
    match status {
        402 if retry_after.is_none() => Kind::Fatal("the credit is spent: add some"),
        401 => Kind::Fatal("check the key; for a token that expires, use `token_command`"),
        407 => Kind::Fatal(PROXY_LOGIN_FIX),
        403 => Kind::Fatal(
            "check the key, or name this reply under the alias's `blocks` if a filter sent it",
        ),
        300..=399 => {
            Kind::Fatal("redirects are not followed: give the final address as the base URL")
        }
        404 | 405 => Kind::Fatal("check the model id and the base URL, which usually ends in /v1"),
        _ if should_retry == Some("false") => Kind::Final,
        429 => Kind::Throttled,
        498 | 502..=504 | 529 => Kind::Overloaded,
        402 | 408 | 409 | 500.. => Kind::Transient,
        _ if should_retry == Some("true") => Kind::Transient,
        _ => Kind::Final,
    }
}

struct ErrorReply<'a> {
    status: u16,
    /// The object that describes the error, as `error_in` finds it.
    error: &'a Value,
    /// The error's message, or else the whole body.
    said: &'a str,
}

impl ErrorReply<'_> {
    /// What the body says that its status does not: something that no retry can mend.
    fn lasting_kind(&self) -> Option<Kind> {
        let fix = if self.is_quota_spent() {
            "the quota is spent: add credit or raise the limit"
        } else if self.is_daily_quota_spent() {
            "today's quota is spent: raise it, or wait for tomorrow's"
        } else if self.refuses_key() {
            "check the key"
        } else if self.refuses_model() {
            "check the model id"
        } else if self.refuses_setting() {
            "the model refuses a setting: remove it"
        } else if self.refuses_tools() {
            "the provider refuses the target's tools: change or leave out what it names"
        } else if self.says(400, &NO_TOOLS_PHRASES) {
            "the server or model takes no tools: switch them on, or choose another"
        } else {
            return None;
        };
        Some(Kind::Fatal(fix))
    }

    fn is_quota_spent(&self) -> bool {
        self.has_code(&QUOTA_CODES)
            || self.error["details"]["error_code"] == "enforced_spend_limit_reached"
            || self.says(400, &["credit balance", "usage limits", "spend limit"])
    }

    fn is_daily_quota_spent(&self) -> bool {
        // Gemini words a limit by the minute just like one by the day, so only the id tells.
        let names_daily_quota = self
            .details()
            .filter_map(|detail| detail["violations"].as_array())
            .flatten()
            .filter_map(|violation| violation["quotaId"].as_str())
            .any(|id| id.contains("PerDay"));
        names_daily_quota || self.says(429, &["per day", "per-day"])
    }

    fn refuses_key(&self) -> bool {
        self.has_code(&["invalid_api_key"])
            || self
                .details()
                .any(|detail| detail["reason"] == "API_KEY_INVALID")
    }

    fn refuses_model(&self) -> bool {
        self.has_code(&["model_not_found", "model_decommissioned"])
            || self.says(400, &["not a valid model"])
    }

    /// A schema, or the number of tools. Neither differs between trials, as a description may.
    fn refuses_tools(&self) -> bool {
        self.has_code(&["invalid_function_parameters"])
            || (self.error["param"] == "tools" && self.has_code(&["array_above_max_length"]))
    }

    fn refuses_setting(&self) -> bool {
        if self.has_code(&["unsupported_parameter", "unsupported_value"]) {
            return true;
        }
        let unquoted = self.said.trim_start_matches(['`', '\'']);
        let is_subject =
            |setting: &str| self.error["param"] == setting || unquoted.starts_with(setting);
        self.status == 400
            && ["temperature", "top_p", "top_k"]
                .into_iter()
                .any(is_subject)
    }

    fn has_code(&self, codes: &[&str]) -> bool {
        ["code", "type"]
            .into_iter()
            .filter_map(|key| self.error[key].as_str())
            .any(|code| codes.contains(&code))
    }

    fn says(&self, status: u16, phrases: &[&str]) -> bool {
        self.status == status && phrases.iter().any(|phrase| self.said.contains(phrase))
    }

    fn details(&self) -> impl Iterator<Item = &Value> {
        self.error["details"].as_array().into_iter().flatten()
    }
}

/// Gemini's wait, which is in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"]
        .as_array()?
        .iter()
        .find_map(|detail| detail["retryDelay"].as_str())?;
    let seconds: f64 = delay.strip_suffix('s')?.parse().ok()?;
    Duration::try_from_secs_f64(seconds).ok()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    wait_as_number(headers, "retry-after-ms", 0.001)
        .or_else(|| wait_as_number(headers, "retry-after", 1.0))
        .or_else(|| wait_as_date(headers))
}

fn wait_as_number(headers: &HeaderMap, name: &str, unit_in_seconds: f64) -> Option<Duration> {
    let number: f64 = header(headers, name)?.parse().ok()?;
    Duration::try_from_secs_f64(number * unit_in_seconds).ok()
}

fn wait_as_date(headers: &HeaderMap) -> Option<Duration> {
    let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(status: u16, headers: &[(&'static str, &str)], body: &str) -> Fault {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        Fault::from_reply(status, &headers, body)
    }

    #[test]
    fn an_error_is_classed_by_its_code_before_its_status() {
        assert_eq!(fault(429, &[], "slow down").kind, Kind::Throttled);
        assert_eq!(
            fault(503, &[("x-should-retry", "false")], "").kind,
            Kind::Final
        );
        assert_eq!(
            fault(
                400,
                &[],
                r#"{"error": {"code": 400, "message": "too long"}}"#
            )
            .kind,
            Kind::Final
        );
        assert_eq!(
            fault(400, &[], r#"{"error": {"code": "content_filter"}}"#).kind,
            Kind::Filtered
        );
        assert_eq!(
            fault(
                403,
                &[],
                r#"{"error": {"code": "misalignment_policy_violation"}}"#
            )
            .kind,
            Kind::Filtered
        );
        assert_eq!(
            fault(
                200,
                &[],
                r#" {"error": {"code": 502, "message": "upstream"}}"#
            )
            .message,
            "HTTP 502: upstream"
        );
        assert!(matches!(
            fault(429, &[], r#"{"error": {"type": "insufficient_quota"}}"#).kind,
            Kind::Fatal(_)
        ));
        let passed_on = fault(500, &[], r#"{"error": {"type": "overloaded_error"}}"#);
        assert_eq!(passed_on.kind, Kind::Overloaded);
        assert!(matches!(fault(401, &[], "").kind, Kind::Fatal(_)));
    }

    #[test]
    fn a_filters_block_is_told_from_its_outage_and_from_a_bad_key() {
        let says = |text| format!(r#"{{"error": {{"message": "{text}"}}}}"#);
        for (status, body) in [
            (
                400,
                r#"{"error": {"message": {"error": "Violated guardrail policy"}}}"#.into(),
            ),
            (
                424,
                r#"{"errors": [{"code": 2017, "message": "No."}]}"#.into(),
            ),
            (446, r#"{"error": {"type": "hooks_failed"}}"#.into()),
            (
                403,
                r#"{"error": {"metadata": {"patterns": ["x"]}}}"#.into(),
            ),
            (
                403,
                r#"{"message": "Request failed content safety check."}"#.into(),
            ),
            (
                200,
                r#"{"error": {"code": 403, "message": "Flagged by moderation"}}"#.into(),
            ),
            (400, says("ContentPolicyViolationError: no")),
            (400, says("Output blocked by content filtering policy")),
            (500, says("Prompt injection detected")),
        ] {
            assert_eq!(fault(status, &[], &body).kind, Kind::Filtered, "{body}");
        }
        for (status, text) in [
            (401, "Blocked by guardrail"),
            (403, "Your key is blocked"),
            (
                403,
                "Your account was flagged for violating the usage policies",
            ),
            (
                400,
                "Guardrail `pii` not found, so the request was rejected",
            ),
            (400, "Unknown parameter: content_filter"),
            (503, "The content safety check failed"),
            (500, "Blocked: the moderation service timed out"),
        ] {
            assert_ne!(
                fault(status, &[], &says(text)).kind,
                Kind::Filtered,
                "{text}"
            );
        }
        let ambiguous = fault(403, &[], &says("Request failed content safety check."));
        assert!(ambiguous.message.contains("when its check is down"));
    }

    #[test]
    fn retry_after_is_read_in_all_its_forms() {
        let wait = |headers: &[(&'static str, &str)]| fault(429, headers, "").retry_after;
        assert_eq!(
            wait(&[("retry-after", "1.5")]),
            Some(Duration::from_millis(1500))
        );
        assert_eq!(
            wait(&[("retry-after", "9"), ("retry-after-ms", "250")]),
            Some(Duration::from_millis(250))
        );
        assert_eq!(
            wait(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]),
            Some(Duration::ZERO)
        );
        let in_body = fault(
            429,
            &[],
            r#"[{"error": {"details": [{"retryDelay": "36s"}]}}]"#,
        );
        assert_eq!(in_body.retry_after, Some(Duration::from_secs(36)));
        for junk in ["-1", "NaN", "1e400", "soon"] {
            assert_eq!(wait(&[("retry-after", junk)]), None);
        }
    }
}
