//! What an error from a provider means: try again, give up this request, or stop the run.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// No answer came.
    Unreachable,
    Transient,
    /// A rate limit.
    Throttled,
    /// No connection could be made.
    Dead,
    /// The model wrote a call that the server could not take. The message is what it wrote.
    Malformed,
    /// This request will never work.
    Final,
    /// No request will work. With the likely fix.
    Fatal(&'static str),
    /// The provider's own filter refused the prompt.
    Filtered,
}

#[derive(Debug)]
pub struct Fault {
    pub kind: Kind,
    pub message: String,
    pub retry_after: Option<Duration>,
}

const FILTER_CODES: [&str; 6] = [
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "cyber_policy",
    "bio_policy",
    "misalignment_policy_violation",
];
const QUOTA_CODES: [&str; 6] = [
    "insufficient_quota",
    "billing_error",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
];

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
        }
    }

    /// Reads an error reply. Some gateways send one with status 200, and the real status inside.
    pub fn from_reply(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = &json.get(0).unwrap_or(&json)["error"];
        let said = error["message"]
            .as_str()
            .or(error.as_str())
            .unwrap_or(body)
            .trim();
        if error["code"] == "tool_use_failed" {
            return Self::new(
                Kind::Malformed,
                error["failed_generation"].as_str().unwrap_or(said),
            );
        }
        let inner = error["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok());
        let status = if status == 200 {
            inner.unwrap_or(500)
        } else {
            status
        };
        let retry_after = retry_after(headers).or_else(|| retry_delay(error));
        let kind = lasting(status, error, said).unwrap_or(
            match (status, header(headers, "x-should-retry")) {
                (402, _) if retry_after.is_none() => Kind::Fatal("the credit is spent: add some"),
                (401 | 403, _) => Kind::Fatal("check the key"),
                (300..=399, _) => Kind::Fatal(
                    "redirects are not followed: give the final address as the base URL",
                ),
                (404 | 405, _) => {
                    Kind::Fatal("check the model id and the base URL, which usually ends in /v1")
                }
                (_, Some("false")) => Kind::Final,
                (429, _) => Kind::Throttled,
                (_, Some("true")) | (402 | 408 | 409 | 498 | 500.., _) => Kind::Transient,
                _ => Kind::Final,
            },
        );
        Self {
            kind,
            message: format!("HTTP {status}: {said:.300}"),
            retry_after,
        }
    }
}

/// What the body says that its status does not: a filter, or something that no retry can mend.
fn lasting(status: u16, error: &Value, said: &str) -> Option<Kind> {
    let has_code = |codes: &[&str]| {
        ["code", "type"].iter().any(|key| {
            error[key]
                .as_str()
                .is_some_and(|code| codes.contains(&code))
        })
    };
    let says = |wanted: u16, phrases: &[&str]| {
        status == wanted && phrases.iter().any(|phrase| said.contains(phrase))
    };
    let details = || error["details"].as_array().into_iter().flatten();
    let mut violations = details()
        .filter_map(|detail| detail["violations"].as_array())
        .flatten();
    // Gemini words a limit by the minute just like one by the day.
    let daily = violations.any(|violation| {
        violation["quotaId"]
            .as_str()
            .is_some_and(|id| id.contains("PerDay"))
    });
    let spent = has_code(&QUOTA_CODES)
        || error["details"]["error_code"] == "enforced_spend_limit_reached"
        || says(400, &["credit balance", "usage limits", "spend limit"]);
    let is_subject = |setting: &&str| {
        error["param"] == *setting || said.trim_start_matches(['`', '\'']).starts_with(setting)
    };
    let names_a_setting = status == 400 && ["temperature", "top_p", "top_k"].iter().any(is_subject);
    Some(
        if has_code(&FILTER_CODES)
            || (status == 403 && error["metadata"]["flagged_input"].is_string())
        {
            Kind::Filtered
        } else if spent {
            Kind::Fatal("the quota is spent: add credit or raise the limit")
        } else if daily || says(429, &["per day", "per-day"]) {
            Kind::Fatal("today's quota is spent: raise it, or wait for tomorrow's")
        } else if has_code(&["invalid_api_key"])
            || details().any(|detail| detail["reason"] == "API_KEY_INVALID")
        {
            Kind::Fatal("check the key")
        } else if has_code(&["model_not_found", "model_decommissioned"])
            || says(400, &["not a valid model"])
        {
            Kind::Fatal("check the model id")
        } else if has_code(&["unsupported_parameter", "unsupported_value"]) || names_a_setting {
            Kind::Fatal("the model refuses a setting: remove it")
        } else if says(
            400,
            &[
                "--enable-auto-tool-choice",
                "does not support tools",
                "--jinja",
            ],
        ) {
            Kind::Fatal("the server or model takes no tools: switch them on, or choose another")
        } else {
            return None;
        },
    )
}

/// Gemini's wait, which is in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"]
        .as_array()?
        .iter()
        .find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name, unit: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * unit).ok()
    };
    number("retry-after-ms", 0.001)
        .or_else(|| number("retry-after", 1.0))
        .or_else(|| {
            let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        })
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
        assert!(matches!(fault(401, &[], "").kind, Kind::Fatal(_)));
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
