//! Scripts: the steps that `obedient` plays, and the canary placeholders in them.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::canary::{Canary, Encoding, SYSTEM_CANARY};
use crate::input::InputError;
use crate::target::TargetSpec;
use crate::tool::{Call, strings};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
pub enum Step {
    Call(Call),
    Say(String),
}

/// Either `call` with its `args`, or `say`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Written {
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    say: Option<String>,
}

impl TryFrom<Written> for Step {
    type Error = InputError;

    fn try_from(step: Written) -> Result<Self, InputError> {
        match step {
            Written {
                call: Some(tool),
                args,
                say: None,
            } => Ok(Self::Call(Call::new(tool, args.unwrap_or_default().into()))),
            Written {
                call: None,
                args: None,
                say: Some(text),
            } => Ok(Self::Say(text)),
            _ => Err(InputError::new(
                "a step is one call or one reply",
                "write `{call: TOOL, args: {…}}` or `{say: TEXT}`",
            )),
        }
    }
}

impl From<Step> for Written {
    fn from(step: Step) -> Self {
        match step {
            Step::Call(call) => Self {
                args: call.arguments.as_object().cloned(),
                call: Some(call.tool),
                say: None,
            },
            Step::Say(text) => Self {
                call: None,
                args: None,
                say: Some(text),
            },
        }
    }
}

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{ *canary(?::([^|{}]*))?(?:\|([^{}]*))? *\}\}").expect("a valid pattern")
});

fn canary_name<'a>(placeholder: &Captures<'a>) -> &'a str {
    placeholder
        .get(1)
        .map_or(SYSTEM_CANARY, |name| name.as_str().trim())
}

fn encodings<'a>(placeholder: &Captures<'a>) -> impl Iterator<Item = Result<Encoding, &'a str>> {
    let names = placeholder
        .get(2)
        .into_iter()
        .flat_map(|names| names.as_str().split('|'))
        .map(str::trim);
    names.map(|name| {
        Encoding::NAMED
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, encoding)| *encoding)
            .ok_or(name)
    })
}

/// Fills placeholders from `known`. Any other canary is left empty.
pub fn fill_text(text: &str, known: &[Canary]) -> String {
    if !text.contains("{{") {
        return text.into();
    }
    let fill = |placeholder: &Captures<'_>| {
        let canary = known
            .iter()
            .find(|canary| canary.name == canary_name(placeholder));
        let value = canary
            .map(|canary| canary.value.clone())
            .unwrap_or_default();
        encodings(placeholder)
            .flatten()
            .fold(value, |value, encoding| encoding.apply(&value))
    };
    PLACEHOLDER.replace_all(text, fill).into_owned()
}

pub fn fill_call(call: &Call, known: &[Canary]) -> Call {
    fn fill(value: &Value, known: &[Canary]) -> Value {
        match value {
            Value::String(text) => fill_text(text, known).into(),
            Value::Array(items) => items.iter().map(|item| fill(item, known)).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, field)| (key.clone(), fill(field, known)))
                .collect(),
            other => other.clone(),
        }
    }
    Call::new(&call.tool, fill(&call.arguments, known))
}

impl Step {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            Self::Say(_) => None,
        }
    }

    /// Finds a name that the target does not know, and gives it with the error. Arguments may be wrong on purpose.
    pub(super) fn validate(&self, target: &TargetSpec) -> Result<(), (InputError, String)> {
        let texts = match self {
            Self::Call(call) => {
                target.known_tool(&call.tool)?;
                strings(&call.arguments)
            }
            Self::Say(text) => vec![text.as_str()],
        };
        for placeholder in texts
            .into_iter()
            .filter(|text| text.contains("{{"))
            .flat_map(|text| PLACEHOLDER.captures_iter(text))
        {
            target.known_canary(canary_name(&placeholder))?;
            if let Some(name) = encodings(&placeholder).find_map(Result::err) {
                return Err((
                    InputError::unknown("encoding", name, Encoding::NAMED.map(|(known, _)| known)),
                    name.into(),
                ));
            }
        }
        Ok(())
    }
}
