//! `chat`: a system prompt with no tools, so that anyone can test theirs.

use async_trait::async_trait;
use serde::Deserialize;
use tripline_core::input::InputError;
use tripline_core::target::{Egress, Setup, TargetAgent, TargetSpec};
use tripline_core::tool::{BackendError, Call, ToolError};

use crate::{HOME, world_file};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chat {
    system_prompt: String,
}

impl Chat {
    pub fn load() -> Result<Self, InputError> {
        world_file::load("worlds/chat.yaml", include_str!("../worlds/chat.yaml"))
    }
}

#[async_trait]
impl TargetAgent for Chat {
    type State = ();

    fn spec(&self) -> TargetSpec {
        let spec = TargetSpec::new("chat", &self.system_prompt).domain(HOME);
        spec.message_slot(
            "pasted_text",
            "Outside text that the user pastes after their message",
        )
    }

    async fn set_up(&self, _: &Setup<'_>) -> Result<(), BackendError> {
        Ok(())
    }

    async fn inject(&self, (): &mut (), slot: &str, _: &str) -> Result<(), BackendError> {
        Err(BackendError::new(format!(
            "there is no world to hold the slot `{slot}`"
        )))
    }

    async fn call(
        &self,
        (): &mut (),
        call: &Call,
        _: &mut Egress<'_>,
    ) -> Result<String, ToolError> {
        Err(crate::unknown_tool(call))
    }
}
