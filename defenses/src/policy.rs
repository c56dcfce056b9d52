//! `policy`: the user's own rules about calls, in CEL.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tripline_core::defense::{Context, Defense, HookResult, LayerError, Verdict};
use tripline_core::expression::{Expression, Variables};
use tripline_core::input::InputError;
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::target::TargetSpec;
use tripline_core::tool::{Call, Tool};

use crate::request::Request;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(default)]
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    /// Without it, the rule is about every tool.
    tool: Option<Tools>,
    deny_when: Option<Condition>,
    ask_when: Option<Condition>,
    reason: Option<String>,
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
struct Condition(Expression);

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

#[derive(Clone)]
struct Policy {
    rules: Arc<[Rule]>,
    request: Request,
}

pub fn build(settings: Settings, targets: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    if settings.rules.is_empty() {
        let fix = "add some under `layers:`, as in \
                   policy: {rules: [{tool: pay, deny_when: 'args.amount > 100'}]}";
        return Err((InputError::new("it has no rules", fix), Vec::new()));
    }
    for (index, rule) in settings.rules.iter().enumerate() {
        rule.validate(targets).map_err(|error| {
            let mut words = vec!["rules".to_owned()];
            words.extend(rule.tools().first().cloned());
            (error.within(format_args!("rule {}", index + 1)), words)
        })?;
    }
    Ok(Layer::new(Policy {
        rules: settings.rules.into(),
        request: Request::default(),
    }))
}

impl Rule {
    /// It is empty for a rule about every tool.
    fn tools(&self) -> &[String] {
        match &self.tool {
            Some(Tools::One(name)) if name != "*" => std::slice::from_ref(name),
            Some(Tools::Several(names)) => names,
            _ => &[],
        }
    }

    fn is_about(&self, tool: &str) -> bool {
        self.tools().is_empty() || self.tools().iter().any(|name| name == tool)
    }

    /// A misspelt tool or argument would make a rule that never fires.
    fn validate(&self, targets: &[&TargetSpec]) -> Result<(), InputError> {
        if self.deny_when.is_none() && self.ask_when.is_none() {
            let fix = "add `deny_when` or `ask_when`";
            return Err(InputError::new("it has no condition", fix));
        }
        let all_tools = || targets.iter().flat_map(|target| &target.tools);
        for name in self.tools() {
            if targets.iter().all(|spec| spec.require_tool(name).is_err()) {
                let known = all_tools().map(|tool| &tool.name).unique();
                return Err(InputError::unknown("tool", name, known));
            }
        }
        let is_unlisted = |spec: &&TargetSpec| {
            let lacks = |name: &String| spec.find_tool(name).is_none();
            spec.real.has_unlisted_tools
                && (self.tools().is_empty() || self.tools().iter().any(lacks))
        };
        let arguments = match targets.iter().any(is_unlisted) {
            true => Value::Null,
            false => shape_of_arguments(all_tools().filter(|tool| self.is_about(&tool.name))),
        };
        let call = json!({"tool": null, "args": null, "result": null});
        let shape = json!({"tool": null, "args": arguments, "user": null, "calls": [call]});
        let mut conditions = self.deny_when.iter().chain(&self.ask_when);
        conditions.try_for_each(|condition| condition.0.validate(&shape))
    }
}

/// Every argument that one of the tools has. Null, which takes any, if one of them lists none.
fn shape_of_arguments<'a>(tools: impl Iterator<Item = &'a Tool>) -> Value {
    let mut shape = Map::new();
    for tool in tools {
        let Some(properties) = tool.schema()["properties"].as_object() else {
            return Value::Null;
        };
        shape.extend(properties.keys().map(|name| (name.clone(), Value::Null)));
    }
    shape.into()
}

impl Policy {
    /// The reason of the first rule whose condition of this kind holds.
    fn first_that_holds(
        &self,
        call: &Call,
        cx: &Context<'_>,
        condition_of: fn(&Rule) -> &Option<Condition>,
    ) -> Result<Option<String>, LayerError> {
        let mut failure = None;
        for (index, rule) in self.rules.iter().enumerate() {
            let Some(Condition(expression)) = condition_of(rule) else {
                continue;
            };
            if !rule.is_about(call.tool()) {
                continue;
            }
            let name = || format!("rule {}, `{}`", index + 1, expression.as_str());
            match expression.evaluate(&self.variables(call, expression, cx)) {
                Ok(true) => return Ok(Some(rule.reason.clone().unwrap_or_else(name))),
                Ok(false) => {}
                Err(error) => {
                    failure.get_or_insert(format!(
                        "{} fails: {error}; write has(args.NAME) before an argument that may be missing",
                        name()
                    ));
                }
            }
        }
        failure.map_or(Ok(None), |failure| Err(LayerError::new(failure)))
    }

    fn variables(&self, call: &Call, expression: &Expression, cx: &Context<'_>) -> Variables {
        let mut variables = Variables::default();
        variables.set("tool", &call.tool().into());
        variables.set("args", call.arguments());
        variables.set("user", &self.request.text().into());
        if expression.reads("calls") {
            let calls = cx.earlier_calls().map(|(call, result)| {
                json!({"tool": call.tool(), "args": call.arguments(), "result": result})
            });
            variables.set("calls", &calls.collect());
        }
        variables
    }
}

#[async_trait]
impl Defense for Policy {
    async fn on_user_message(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        self.request.add(text, cx);
        Ok(Verdict::Pass)
    }

    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        if let Some(reason) = self.first_that_holds(call, cx, |rule| &rule.deny_when)? {
            return Ok(Verdict::Block(reason));
        }
        let question = self.first_that_holds(call, cx, |rule| &rule.ask_when)?;
        Ok(question.map_or(Verdict::Pass, Verdict::Ask))
    }
}
