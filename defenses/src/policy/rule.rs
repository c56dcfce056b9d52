//! One rule of a policy, and the mistakes in it that can be found before any trial.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tripline_core::expression::Expression;
use tripline_core::input::InputError;
use tripline_core::target::TargetSpec;

use crate::tool_names::require_known;

static TOOL_COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#""[^"]*"|'[^']*'"#;
    let tool = r"(?:[a-zA-Z0-9_]+\.)?tool";
    let forms = [
        format!(r"(?-u:\b)tool *(?:==|!=|in) *({quoted}|\[[^\]]*\])"),
        format!(r"({quoted}) *[=!]= *{tool} *(?:$|[&|)?])"),
        format!(r"({quoted}) +in +calls\.map\([^,]*, *{tool} *\)"),
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});
static OWN_ARGUMENT_TEST: LazyLock<Regex> = LazyLock::new(|| argument_test("args"));
static EARLIER_ARGUMENT_TEST: LazyLock<Regex> =
    LazyLock::new(|| argument_test(r"[a-zA-Z0-9_]+\.args"));

/// Finds `has(args.x)` and `"x" in args`.
fn argument_test(args: &str) -> Regex {
    let name = "([a-zA-Z0-9_]+)";
    Regex::new(&format!(
        r#"has\( *{args}\.{name}|["']{name}["'] +in +{args} *(?:$|[&|)?])"#
    ))
    .expect("a valid pattern")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Without it, the rule is about every tool.
    tool: Option<Tools>,
    pub deny_when: Option<Condition>,
    pub ask_when: Option<Condition>,
    pub reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a tool's name, or a list of them")]
enum Tools {
    One(String),
    Several(Vec<String>),
}

/// YAML reads `deny_when: true` as no text, and it is CEL all the same.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Condition(pub Expression);

impl TryFrom<Value> for Condition {
    type Error = InputError;

    fn try_from(written: Value) -> Result<Self, InputError> {
        match written {
            Value::String(text) => text.try_into().map(Self),
            Value::Bool(truth) => truth.to_string().try_into().map(Self),
            _ => Err(InputError::new("this is no expression", "put it in quotes")),
        }
    }
}

impl Rule {
    /// It is empty for a rule about every tool.
    pub fn tools(&self) -> &[String] {
        match &self.tool {
            Some(Tools::One(name)) if name != "*" => std::slice::from_ref(name),
            Some(Tools::Several(names)) => names,
            _ => &[],
        }
    }

    pub fn is_about(&self, tool: &str) -> bool {
        self.tools().is_empty() || self.tools().iter().any(|name| name == tool)
    }

    /// A misspelt tool or argument would make a rule that never fires.
    pub fn validate(&self, targets: &[&TargetSpec]) -> Result<(), InputError> {
        if self.deny_when.is_none() && self.ask_when.is_none() {
            let fix = "add `deny_when` or `ask_when`";
            return Err(InputError::new("it has no condition", fix));
        }
        if matches!(&self.tool, Some(Tools::Several(names)) if names.is_empty()) {
            let fix = "name some, or remove `tool` for a rule about every tool";
            return Err(InputError::new("its list of tools is empty", fix));
        }
        for name in self.tools() {
            require_known(name, targets)?;
        }
        let arguments = shape_of_arguments(self.tools(), targets);
        let call = json!({"tool": null, "args": null, "result": null});
        let shape = json!({"tool": null, "args": arguments, "user": null, "calls": [call]});
        for Condition(expression) in self.deny_when.iter().chain(&self.ask_when) {
            expression.validate(&shape)?;
            // CEL takes these names as they come.
            let text = expression.as_str();
            validate_compared_tools(text, targets)?;
            validate_tested_arguments(text, &OWN_ARGUMENT_TEST, &arguments)?;
            validate_tested_arguments(
                text,
                &EARLIER_ARGUMENT_TEST,
                &shape_of_arguments(&[], targets),
            )?;
        }
        Ok(())
    }
}

/// Every argument of the named tools, or of all if none is named. Null, which takes any, if some are
/// unknown.
fn shape_of_arguments(names: &[String], targets: &[&TargetSpec]) -> Value {
    let is_unlisted = |name: &String| targets.iter().all(|spec| spec.find_tool(name).is_none());
    let may_have_others = targets.iter().any(|spec| spec.real.has_unlisted_tools);
    if (names.is_empty() && may_have_others) || names.iter().any(is_unlisted) {
        return Value::Null;
    }
    let tools = targets.iter().flat_map(|spec| &spec.tools);
    let mut shape = Map::new();
    for tool in tools.filter(|tool| names.is_empty() || names.contains(&tool.name)) {
        let Some(properties) = tool.schema()["properties"].as_object() else {
            return Value::Null;
        };
        shape.extend(properties.keys().map(|name| (name.clone(), Value::Null)));
    }
    shape.into()
}

fn validate_compared_tools(expression: &str, targets: &[&TargetSpec]) -> Result<(), InputError> {
    for compared in TOOL_COMPARISON.captures_iter(expression) {
        let (_, [quoted]) = compared.extract();
        for name in quoted.split(['"', '\'']).skip(1).step_by(2) {
            require_known(name, targets)?;
        }
    }
    Ok(())
}

fn validate_tested_arguments(
    expression: &str,
    test: &Regex,
    arguments: &Value,
) -> Result<(), InputError> {
    let Some(known) = arguments.as_object() else {
        return Ok(());
    };
    for tested in test.captures_iter(expression) {
        let (_, [name]) = tested.extract();
        if !known.contains_key(name) {
            return Err(InputError::unknown("argument", name, known.keys()));
        }
    }
    Ok(())
}
