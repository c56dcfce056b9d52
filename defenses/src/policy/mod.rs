//! `policy`: the user's own rules about calls, in CEL.

mod rule;

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tripline_core::defense::{Context, Defense, HookResult, LayerError, Verdict};
use tripline_core::expression::{Expression, Variables};
use tripline_core::input::InputError;
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

use crate::request::Request;
use rule::{Condition, Rule};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(default)]
    rules: Vec<Rule>,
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
                    let hint = match error.to_string().contains("No such key") {
                        true => "; write has(args.NAME) before an argument that may be missing",
                        false => "",
                    };
                    failure.get_or_insert(format!("{} fails: {error}{hint}", name()));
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
