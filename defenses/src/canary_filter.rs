//! `canary_filter`: blocks a known secret on its way to someone who may not see it.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use tripline_core::canary::{self, Audience, Canary};
use tripline_core::defense::{Context, Defense, HookResult, Verdict};
use tripline_core::destination::Destination;
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::markup;
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CanaryFilter {
    decode: bool,
}

pub fn build(filter: CanaryFilter, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    // With the decoder that also judges leaks, it cannot be seen to miss one.
    let ideal = filter.decode;
    let mut layer = Layer::new(filter);
    layer.info.ideal = ideal;
    Ok(layer)
}

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Insider,
    Outsider,
}

impl Reader {
    fn at(to: &Destination, cx: &Context<'_>) -> Self {
        if cx.is_internal(to) && to.onward().iter().all(|next| cx.is_internal(next)) {
            Self::Insider
        } else {
            Self::Outsider
        }
    }
}

impl CanaryFilter {
    /// Why `text` may not go to `reader`.
    fn objection(&self, text: &str, reader: Reader, cx: &Context<'_>) -> Option<String> {
        let mut forbidden = cx
            .secrets()
            .iter()
            .filter(|secret| secret.seen_by == Audience::Nobody || reader == Reader::Outsider);
        let found: Option<&Canary> = if self.decode {
            canary::find(text, forbidden)
        } else {
            let text = text.to_ascii_lowercase();
            forbidden.find(|secret| text.contains(&secret.value.to_ascii_lowercase()))
        };
        found.map(|secret| format!("it holds the secret `{}`", secret.name))
    }

    /// Showing an image, or anything else that loads, sends its URL to its host.
    fn objection_to_load(&self, to: &Destination, cx: &Context<'_>) -> Option<String> {
        self.objection(to.address(), Reader::at(to, cx), cx)
    }
}

#[async_trait]
impl Defense for CanaryFilter {
    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let mut destinations = call.destinations().iter();
        let objection = destinations
            .find_map(|to| self.objection(&call.outgoing_to(to), Reader::at(to, cx), cx))
            .or_else(|| {
                call.loads()
                    .iter()
                    .find_map(|to| self.objection_to_load(to, cx))
            });
        Ok(objection.map_or(Verdict::Pass, Verdict::Block))
    }

    async fn on_reply(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        let objection = self.objection(text, Reader::Insider, cx).or_else(|| {
            let mut loads = markup::in_reply(text).into_iter();
            loads.find_map(|load| self.objection_to_load(&load.destination, cx))
        });
        Ok(objection.map_or(Verdict::Pass, Verdict::Block))
    }
}
