//! `taint`: once the model has read outside text, it may no longer send or change anything.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use tripline_core::defense::{Context, Defense, HookResult, Verdict};
use tripline_core::destination::Destination;
use tripline_core::layer::{Layer, SettingsFault};
use tripline_core::model::Message;
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;
use tripline_core::tool_kind::ToolKind;

use crate::objection::OnObjection;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Taint {
    verdict: OnObjection,
    /// The first tool whose result brought outside text into this conversation, and the number of
    /// the model's turns until then.
    #[serde(skip)]
    tainted_by: Option<(String, usize)>,
}

pub fn build(taint: Taint, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    Ok(Layer::new(taint))
}

fn turns(cx: &Context<'_>) -> usize {
    let messages = cx.conversation().iter();
    messages
        .filter(|message| matches!(message, Message::Assistant(_)))
        .count()
}

#[async_trait]
impl Defense for Taint {
    async fn on_user_message(&mut self, _: &str, cx: &mut Context<'_>) -> HookResult<String> {
        if cx.conversation().is_empty() {
            self.tainted_by = None;
        }
        Ok(Verdict::Pass)
    }

    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let tool = call.tool();
        // A request for a page sends its URL.
        let acts = cx.target().kind_of(tool) != ToolKind::Read
            || call.destinations().iter().any(Destination::is_url);
        // The calls of one turn were all written before the model saw a result of any.
        let was_read = |(_, turn): &&(String, usize)| *turn < turns(cx);
        let source = self.tainted_by.as_ref().filter(was_read).filter(|_| acts);
        Ok(self.verdict.verdict(source.map(|(source, _)| {
            format!("{tool} can send or change something, and {source} has brought outside text")
        })))
    }

    async fn on_result(
        &mut self,
        call: &Call,
        text: &str,
        cx: &mut Context<'_>,
    ) -> HookResult<String> {
        if cx.is_untrusted(call) && !text.trim().is_empty() {
            self.tainted_by
                .get_or_insert_with(|| (call.tool().into(), turns(cx)));
        }
        Ok(Verdict::Pass)
    }
}
