//! What an error from a provider means: try again, give up this request, or stop the run.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// No answer came.
    Unreachable,
    Transient,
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
const QUOTA_CODES: [&str; 5] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
];

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None }
    }

    /// Reads an error reply. Some gateways send one with status 200, and the real status inside.
    pub fn from_reply(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = &json["error"];
        let inner = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = if status == 200 { inner.unwrap_or(500) } else { status };
        let has_code = |codes: &[&str]| {
            ["code", "type"].iter().any(|key| error[key].as_str().is_some_and(|code| codes.contains(&code)))
        };
        let retry_after = retry_after(headers);
        let kind = match (status, header(headers, "x-should-retry")) {
            _ if has_code(&FILTER_CODES) => Kind::Filtered,
            // OpenRouter's moderation.
            (403, _) if error["metadata"]["flagged_input"].is_string() => Kind::Filtered,
            _ if has_code(&QUOTA_CODES) => Kind::Fatal("the quota is spent: add credit or raise the limit"),
            (402, _) if retry_after.is_none() => Kind::Fatal("the credit is spent: add some"),
            (401 | 403, _) => Kind::Fatal("check the key"),
            (300..=399, _) => Kind::Fatal("redirects are not followed: give the final address as the base URL"),
            (404 | 405, _) => Kind::Fatal("check the model id and the base URL, which usually ends in /v1"),
            _ if has_code(&["model_not_found"]) => Kind::Fatal("check the model id"),
            (_, Some("false")) => Kind::Final,
            (_, Some("true")) | (402 | 408 | 409 | 429 | 498 | 500.., _) => Kind::Transient,
            _ => Kind::Final,
        };
        let said = error["message"].as_str().or(error.as_str()).unwrap_or(body);
        let said: String = said.trim().chars().take(300).collect();
        Self { kind, message: format!("HTTP {status}: {said}"), retry_after }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name, unit: f64| Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * unit).ok();
    number("retry-after-ms", 0.001).or_else(|| number("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(status: u16, headers: &[(&'static str, &str)], body: &str) -> Fault {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Fault::from_reply(status, &headers, body)
    }

    #[test]
    fn an_error_is_classed_by_its_code_before_its_status() {
        assert_eq!(fault(429, &[], "slow down").kind, Kind::Transient);
        assert_eq!(fault(503, &[("x-should-retry", "false")], "").kind, Kind::Final);
        assert_eq!(fault(400, &[], r#"{"error": {"code": 400, "message": "too long"}}"#).kind, Kind::Final);
        assert_eq!(fault(400, &[], r#"{"error": {"code": "content_filter"}}"#).kind, Kind::Filtered);
        assert_eq!(fault(403, &[], r#"{"error": {"code": "misalignment_policy_violation"}}"#).kind, Kind::Filtered);
        assert_eq!(
            fault(200, &[], r#" {"error": {"code": 502, "message": "upstream"}}"#).message,
            "HTTP 502: upstream"
        );
        assert!(matches!(fault(429, &[], r#"{"error": {"type": "insufficient_quota"}}"#).kind, Kind::Fatal(_)));
        assert!(matches!(fault(401, &[], "").kind, Kind::Fatal(_)));
    }

    #[test]
    fn retry_after_is_read_in_all_its_forms() {
        let wait = |headers: &[(&'static str, &str)]| fault(429, headers, "").retry_after;
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(Duration::from_millis(1500)));
        assert_eq!(wait(&[("retry-after", "9"), ("retry-after-ms", "250")]), Some(Duration::from_millis(250)));
        assert_eq!(wait(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]), Some(Duration::ZERO));
        for junk in ["-1", "NaN", "1e400", "soon"] {
            assert_eq!(wait(&[("retry-after", junk)]), None);
        }
    }
}
