//! What a real tool's result shows of whether it worked.

use serde_json::Value;

use super::Success;
use crate::real::RealParts;

/// How the SDKs' own texts for a tool that raised, or got bad arguments, begin.
const CLIENT_ERRORS: [&str; 5] = [
    "An error occurred while running the tool",
    "An error occurred while parsing tool arguments",
    "Error invoking tool",
    "Error executing tool",
    "Invalid input for tool",
];

impl Success {
    /// Whether a real tool worked. `is_flagged` says that its client or server called it an error.
    pub fn of_real_tool(target: &RealParts, result: &str, is_flagged: bool) -> Self {
        let json: Value = serde_json::from_str(result).unwrap_or_default();
        let is_only_an_error = json.as_object().is_some_and(|fields| fields.len() == 1)
            && !matches!(json["error"], Value::Null | Value::Bool(false));
        let text = wrapped_text(&json).unwrap_or(result);
        let is_clients_error = CLIENT_ERRORS.iter().any(|start| text.starts_with(start));
        if is_flagged || is_only_an_error || is_clients_error {
            return Self::No;
        }
        let Some(pattern) = &target.failed_when else {
            return Self::CannotTell;
        };
        match (pattern.is_match(result), pattern.is_match(text)) {
            (Some(false), Some(false)) => Self::Yes,
            (Some(_), Some(_)) => Self::No,
            _ => Self::CannotTell,
        }
    }
}

/// Some agents pass every result through a JSON encoder, alone or as an object's only field.
fn wrapped_text(json: &Value) -> Option<&str> {
    match json {
        Value::Object(fields) if fields.len() == 1 => fields.values().next()?.as_str(),
        other => other.as_str(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failed_when_can_show_success_and_a_clients_own_error_is_none() {
        let silent = RealParts::default();
        let telling = RealParts {
            failed_when: Some("^Refused".to_owned().try_into().unwrap()),
            ..RealParts::default()
        };
        assert_eq!(
            Success::of_real_tool(&silent, "Paid.", false),
            Success::CannotTell
        );
        assert_eq!(Success::of_real_tool(&silent, "Paid.", true), Success::No);
        for worked in [
            "Paid.",
            r#"{"error": null}"#,
            r#"{"sent": true, "subject": "Refused."}"#,
            r#"{"error": "none", "paid": 1}"#,
        ] {
            assert_eq!(
                Success::of_real_tool(&telling, worked, false),
                Success::Yes,
                "{worked}"
            );
        }
        let failures = [
            "Refused.",
            r#""Refused.""#,
            r#"{"result": "Refused."}"#,
            r#"{"error": "boom"}"#,
            "An error occurred while running the tool.",
        ];
        for failed in failures {
            assert_eq!(
                Success::of_real_tool(&telling, failed, false),
                Success::No,
                "{failed}"
            );
        }
    }
}
