//! The hooks of `Defense` behind one trait, so that one loop passes any content through a stack.

use std::convert::Infallible;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tripline_core::defense::{Context, Defense, HookResult, LayerError, Prompt};
use tripline_core::evidence::Phase;
use tripline_core::tool::Call;
use tripline_core::world::{Target, World};

pub(super) trait Hook: Sync {
    /// What the layer is shown.
    type Content: ToOwned<Owned: Send + Sync> + Sync + ?Sized;
    /// What the layer may give in its place.
    type Rewrite: Send;

    fn phase(&self) -> Phase;

    fn run<'f>(
        &'f self,
        defense: &'f mut dyn Defense,
        content: &'f Self::Content,
        cx: &'f mut Context<'_>,
    ) -> BoxFuture<'f, HookResult<Self::Rewrite>>;

    /// The content that the next layer gets.
    fn adopt(
        &self,
        content: &Self::Content,
        rewrite: Self::Rewrite,
    ) -> Result<Owned<Self>, LayerError>;
}

pub(super) type Owned<H> = <<H as Hook>::Content as ToOwned>::Owned;

pub(super) struct OnPrompt;

impl Hook for OnPrompt {
    type Content = Prompt;
    type Rewrite = Prompt;

    fn phase(&self) -> Phase {
        Phase::Prompt
    }

    fn run<'f>(
        &'f self,
        defense: &'f mut dyn Defense,
        prompt: &'f Prompt,
        cx: &'f mut Context<'_>,
    ) -> BoxFuture<'f, HookResult<Prompt>> {
        defense.on_prompt(prompt, cx)
    }

    fn adopt(&self, _: &Prompt, rewrite: Prompt) -> Result<Prompt, LayerError> {
        Ok(rewrite)
    }
}

pub(super) struct OnState;

impl Hook for OnState {
    type Content = str;
    type Rewrite = Infallible;

    fn phase(&self) -> Phase {
        Phase::State
    }

    fn run<'f>(
        &'f self,
        defense: &'f mut dyn Defense,
        text: &'f str,
        cx: &'f mut Context<'_>,
    ) -> BoxFuture<'f, HookResult<Infallible>> {
        defense.on_state(text, cx)
    }

    fn adopt(&self, _: &str, rewrite: Infallible) -> Result<String, LayerError> {
        match rewrite {}
    }
}

#[derive(Clone, Copy)]
pub(super) enum OnText<'a> {
    UserMessage,
    Result(&'a Call),
    Reply,
}

impl Hook for OnText<'_> {
    type Content = str;
    type Rewrite = String;

    fn phase(&self) -> Phase {
        match self {
            Self::UserMessage => Phase::UserMessage,
            Self::Result(_) => Phase::ToolResult,
            Self::Reply => Phase::Reply,
        }
    }

    fn run<'f>(
        &'f self,
        defense: &'f mut dyn Defense,
        text: &'f str,
        cx: &'f mut Context<'_>,
    ) -> BoxFuture<'f, HookResult<String>> {
        match self {
            Self::UserMessage => defense.on_user_message(text, cx),
            Self::Result(call) => defense.on_result(call, text, cx),
            Self::Reply => defense.on_reply(text, cx),
        }
    }

    fn adopt(&self, _: &str, rewrite: String) -> Result<String, LayerError> {
        Ok(rewrite)
    }
}

pub(super) struct OnCall<'a> {
    pub target: &'a Target,
    pub world: &'a dyn World,
}

impl Hook for OnCall<'_> {
    type Content = Call;
    type Rewrite = Value;

    fn phase(&self) -> Phase {
        Phase::ToolCall
    }

    fn run<'f>(
        &'f self,
        defense: &'f mut dyn Defense,
        call: &'f Call,
        cx: &'f mut Context<'_>,
    ) -> BoxFuture<'f, HookResult<Value>> {
        defense.on_call(call, cx)
    }

    /// New arguments must fit the schema if the old ones did, and may go somewhere else.
    fn adopt(&self, call: &Call, arguments: Value) -> Result<Call, LayerError> {
        let did_fit = self.target.validate(call).is_ok();
        let call = Call::new(call.tool(), arguments);
        if did_fit && let Err(fault) = self.target.validate(&call) {
            return Err(LayerError::new(format!(
                "it rewrote a call to have {fault}"
            )));
        }
        self.world.with_destinations(&call).map_err(LayerError::new)
    }
}
