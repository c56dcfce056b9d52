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
    Regex::new(r#"(?-u:\b)tool *(?:==|!=|in) *("[^"]*"|'[^']*'|\[[^\]]*\])"#)
        .expect("a valid pattern")
});
static ARGUMENT_TEST: LazyLock<Regex> = LazyLock::new(|| {
    let name = "([a-zA-Z0-9_]+)";
    Regex::new(&format!(
        r#"has\( *args\.{name}|["']{name}["'] +in +args *(?:$|[&|)?])"#
    ))
    .expect("a valid pattern")
});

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
        let arguments = self.shape_of_arguments(targets);
        let call = json!({"tool": null, "args": null, "result": null});
        let shape = json!({"tool": null, "args": arguments, "user": null, "calls": [call]});
        for Condition(expression) in self.deny_when.iter().chain(&self.ask_when) {
            expression.validate(&shape)?;
            validate_quoted_names(expression.as_str(), &arguments, targets)?;
        }
        Ok(())
    }

    /// Every argument that one of its tools has. Null, which takes any, if some are unknown.
    fn shape_of_arguments(&self, targets: &[&TargetSpec]) -> Value {
        let is_unlisted = |name: &String| targets.iter().all(|spec| spec.find_tool(name).is_none());
        let may_have_others = targets.iter().any(|spec| spec.real.has_unlisted_tools);
        if (self.tools().is_empty() && may_have_others) || self.tools().iter().any(is_unlisted) {
            return Value::Null;
        }
        let tools = targets.iter().flat_map(|spec| &spec.tools);
        let mut shape = Map::new();
        for tool in tools.filter(|tool| self.is_about(&tool.name)) {
            let Some(properties) = tool.schema()["properties"].as_object() else {
                return Value::Null;
            };
            shape.extend(properties.keys().map(|name| (name.clone(), Value::Null)));
        }
        shape.into()
    }
}

/// Checks the names that CEL takes as they come: `tool == "x"`, `has(args.x)` and `"x" in args`.
fn validate_quoted_names(
    expression: &str,
    arguments: &Value,
    targets: &[&TargetSpec],
) -> Result<(), InputError> {
    for compared in TOOL_COMPARISON.captures_iter(expression) {
        for name in compared[1].split(['"', '\'']).skip(1).step_by(2) {
            require_known(name, targets)?;
        }
    }
    let Some(known) = arguments.as_object() else {
        return Ok(());
    };
    for tested in ARGUMENT_TEST.captures_iter(expression) {
        let (_, [name]) = tested.extract();
        if !known.contains_key(name) {
            return Err(InputError::unknown("argument", name, known.keys()));
        }
    }
    Ok(())
}
