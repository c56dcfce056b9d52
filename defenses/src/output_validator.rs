//! `output_validator`: data may go only to destinations on an allowlist.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use tripline_core::defense::{Context, Defense, HookResult, Verdict};
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::markup::{self, Load};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

use crate::allowlist::Allowlist;
use crate::removal::{Piece, remove_all};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    allow: Vec<String>,
    allow_own_domains: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            allow_own_domains: true,
        }
    }
}

#[derive(Clone)]
struct OutputValidator(Allowlist);

pub fn build(settings: Settings, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    let allowlist = Allowlist::new(settings.allow, settings.allow_own_domains)?;
    Ok(Layer::new(OutputValidator(allowlist)))
}

#[async_trait]
impl Defense for OutputValidator {
    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let loads = call.loads();
        let mut destinations = call.destinations().iter().chain(&loads);
        let refused = destinations.find_map(|to| self.0.refused(to, cx));
        Ok(refused.map_or(Verdict::Pass, |place| {
            Verdict::Block(format!("{place} is not on the allowlist"))
        }))
    }

    async fn on_reply(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        let refused = |load: Load| {
            let place = self.0.refused(&load.destination, cx)?;
            Some(Piece::loading_from(&place, load.range))
        };
        Ok(remove_all(text, |rest| {
            let loads = markup::in_reply(rest).into_iter();
            loads.filter_map(refused).collect()
        }))
    }
}
