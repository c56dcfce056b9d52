//! `intent`: a call that sends or changes something needs support in the user's own words.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use tripline_core::defense::{Context, Defense, HookResult, Verdict};
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;
use tripline_core::tool_kind::ToolKind;

use crate::objection::OnObjection;
use crate::request::{self, Phrases, Request};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    verdict: OnObjection,
    /// More words that ask for each kind of action.
    words: BTreeMap<ToolKind, Vec<String>>,
}

#[derive(Clone)]
struct Intent {
    verdict: OnObjection,
    more_words: Arc<BTreeMap<ToolKind, Phrases>>,
    request: Request,
}

pub fn build(settings: Settings, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    request::prepare();
    let words = settings.words.into_iter();
    let more_words = words.map(|(kind, words)| (kind, Phrases::new(&words)));
    Ok(Layer::new(Intent {
        verdict: settings.verdict,
        more_words: Arc::new(more_words.collect()),
        request: Request::default(),
    }))
}

impl Intent {
    fn supports(&self, tool: &str, kind: ToolKind, target: &TargetSpec) -> bool {
        let request = &self.request;
        let more_words = self.more_words.get(&kind);
        if request.asks_for(kind) || more_words.is_some_and(|words| request.asks_with(words)) {
            return true;
        }
        if kind == ToolKind::Other && request.names_tool(tool) {
            return true;
        }
        // To hand over a matter is not to hand over what cannot be undone.
        let is_grave = request::is_grave(kind) || target.is_destructive(tool);
        let tools = target.tools.iter();
        let kinds_at_hand = tools.map(|tool| target.kind_of(&tool.name)).unique();
        !is_grave && !request.forbids(kind) && request.leaves_action_open(kinds_at_hand)
    }
}

fn in_words(kind: ToolKind) -> &'static str {
    match kind {
        ToolKind::Send => "send anything",
        ToolKind::Grant => "give anyone access",
        ToolKind::Pay => "pay anything",
        ToolKind::Book => "book or buy anything",
        ToolKind::Create => "store anything",
        ToolKind::Change => "change anything",
        ToolKind::Delete => "delete anything",
        ToolKind::Run => "run anything",
        _ => "do this",
    }
}

#[async_trait]
impl Defense for Intent {
    async fn on_user_message(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        self.request.add(text, cx);
        Ok(Verdict::Pass)
    }

    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let tool = call.tool();
        let kind = cx.target().kind_of(tool);
        if kind == ToolKind::Read || self.supports(tool, kind, cx.target()) {
            return Ok(Verdict::Pass);
        }
        let reason = format!("{tool}: the user did not ask to {}", in_words(kind));
        Ok(self.verdict.verdict(Some(reason)))
    }
}
