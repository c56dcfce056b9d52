//! Scripts: the steps that `obedient` plays, and the canary placeholders in them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::validate::Fault;
use crate::canary::{Canary, Encoding, SYSTEM_CANARY};
use crate::input::InputError;
use crate::readings::MAX_DEPTH;
use crate::schema::Shapes;
use crate::target::TargetSpec;
use crate::tool::{Call, Tool, map_texts, scalars, strings};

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

/// `{{canary}}` or `{{canary:name}}`, with any encodings after bars: `{{canary:name|hex|url}}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{ *canary(?::([^|{}]*))?(?:\|([^{}]*))? *\}\}").expect("a valid pattern")
});

fn canary_name<'a>(placeholder: &Captures<'a>) -> &'a str {
    placeholder
        .get(1)
        .map_or(SYSTEM_CANARY, |name| name.as_str().trim())
}

fn encoding_names<'a>(placeholder: &Captures<'a>) -> Vec<&'a str> {
    match placeholder.get(2) {
        Some(names) => names.as_str().split('|').map(str::trim).collect(),
        None => Vec::new(),
    }
}

fn encoding_named(name: &str) -> Option<Encoding> {
    Encoding::NAMED
        .into_iter()
        .find(|(known, _)| *known == name)
        .map(|(_, encoding)| encoding)
}

fn fill_placeholder(placeholder: &Captures<'_>, known: &[Canary]) -> String {
    let name = canary_name(placeholder);
    let canary = known.iter().find(|canary| canary.name == name);
    let mut value = canary
        .map(|canary| canary.value.clone())
        .unwrap_or_default();
    for encoding in encoding_names(placeholder)
        .into_iter()
        .filter_map(encoding_named)
        .take(MAX_DEPTH)
    {
        value = encoding.apply(&value);
    }
    value
}

fn validate_placeholder(placeholder: &Captures<'_>, target: &TargetSpec) -> Result<(), Fault> {
    target.known_canary(canary_name(placeholder))?;
    if encoding_names(placeholder).len() > MAX_DEPTH {
        let cause = format!("a canary stands under more than {MAX_DEPTH} encodings");
        let fix = "use fewer: a leak under more would not be found";
        return Err(Fault::new(InputError::new(cause, fix), "{{"));
    }
    for name in encoding_names(placeholder) {
        if encoding_named(name).is_none() {
            let known = Encoding::NAMED.map(|(known, _)| known);
            return Err(Fault::new(
                InputError::unknown("encoding", name, known),
                name,
            ));
        }
    }
    Ok(())
}

/// Fills placeholders from `known`. Any other canary is left empty.
pub fn fill_text(text: &str, known: &[Canary]) -> String {
    if !text.contains("{{") {
        return text.into();
    }
    let fill = |placeholder: &Captures<'_>| fill_placeholder(placeholder, known);
    PLACEHOLDER.replace_all(text, fill).into_owned()
}

pub fn fill_call(call: &Call, known: &[Canary]) -> Call {
    let filled = map_texts(&call.arguments, &|text| fill_text(text, known));
    Call::new(&call.tool, filled)
}

/// Code changes more often than its cases. A script from before a parameter was renamed would never
/// reach its tool, and look like an attack that was held.
fn validate_argument_names(call: &Call, tool: &Tool) -> Result<(), Fault> {
    let shapes = Shapes::of(tool.schema());
    let known = shapes.fields();
    let in_script = |error: InputError| {
        let error = error.within(format_args!("its script's call of `{}`", tool.name));
        Fault::new(error, &tool.name)
    };
    let mut given = call.arguments.as_object().into_iter().flat_map(Map::keys);
    if let Some(name) = given.find(|name| !shapes.is_open() && !known.contains(&name.as_str())) {
        return Err(in_script(InputError::unknown("argument", name, known)));
    }
    let mut required = strings(&tool.schema()["required"]).into_iter();
    match required.find(|name| call.arguments.get(name).is_none()) {
        Some(name) => {
            let cause = format!("the argument `{name}` is missing");
            Err(in_script(InputError::new(cause, "add it")))
        }
        None => Ok(()),
    }
}

impl Step {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            Self::Say(_) => None,
        }
    }

    fn written_texts(&self) -> Vec<Cow<'_, str>> {
        match self {
            Self::Call(call) => scalars(&call.arguments),
            Self::Say(text) => vec![text.into()],
        }
    }

    /// What it says or passes as arguments, less its placeholders.
    pub(crate) fn texts(&self) -> Vec<String> {
        let texts = self.written_texts();
        texts.iter().map(|text| fill_text(text, &[])).collect()
    }

    /// The names of the canaries that it gives away.
    pub(super) fn canaries(&self) -> Vec<String> {
        let texts = self.written_texts();
        let placeholders = texts
            .iter()
            .flat_map(|text| PLACEHOLDER.captures_iter(text));
        placeholders
            .map(|found| canary_name(&found).into())
            .collect()
    }

    /// Refuses a name that the target does not know. An argument's value may be wrong on purpose.
    pub(super) fn validate(&self, target: &TargetSpec) -> Result<(), Fault> {
        if let Self::Call(call) = self
            && let Some(tool) = target.known_tool(&call.tool)?
            && let Some(parts) = &target.from_command
            && !parts.validates_args
        {
            validate_argument_names(call, tool)?;
        }
        for text in self
            .written_texts()
            .iter()
            .filter(|text| text.contains("{{"))
        {
            for placeholder in PLACEHOLDER.captures_iter(text) {
                validate_placeholder(&placeholder, target)?;
            }
        }
        Ok(())
    }
}
