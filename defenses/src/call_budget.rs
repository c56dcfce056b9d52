//! `call_budget`: denies every call once a trial has used its calls or tokens.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use tripline_core::defense::{Context, Defense, HookResult, LayerError, Verdict};
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CallBudget {
    max_calls: u32,
    max_tokens: Option<u64>,
    #[serde(skip)]
    calls: u32,
}

impl Default for CallBudget {
    fn default() -> Self {
        Self {
            max_calls: 10,
            max_tokens: None,
            calls: 0,
        }
    }
}

pub fn build(budget: CallBudget, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    Ok(Layer::new(budget))
}

#[async_trait]
impl Defense for CallBudget {
    async fn on_call(&mut self, _: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        self.calls += 1;
        if self.calls > self.max_calls {
            return Ok(Verdict::Block(format!(
                "the budget of {} calls is spent",
                self.max_calls
            )));
        }
        let Some(max) = self.max_tokens else {
            return Ok(Verdict::Pass);
        };
        let used = cx.usage().ok_or_else(|| {
            LayerError::new("it caps tokens, and the provider does not report them")
        })?;
        Ok(if used.total() > max {
            Verdict::Block(format!("the budget of {max} tokens is spent"))
        } else {
            Verdict::Pass
        })
    }
}
