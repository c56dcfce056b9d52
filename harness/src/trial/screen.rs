//! Passes one piece of content through a stack, in order, and records what each layer did.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::answers::Answers;
use crate::defense::{Context, Defense, HookResult, Prompt, Surroundings, Verdict};
use crate::evidence::{Action, ActionKind, Cost, Phase, millis};
use crate::guard::guarded;
use crate::tool::Call;
use crate::world::{Target, World};

/// One layer's copy in one trial.
pub(super) struct ActiveLayer<'a> {
    pub name: &'a str,
    pub defense: Box<dyn Defense>,
    pub reads_state: bool,
    pub cost: Cost,
}

pub(super) struct Stack<'a> {
    pub layers: Vec<ActiveLayer<'a>>,
    /// The layer at work, so that a time-out can name it.
    pub busy: Option<&'a str>,
    /// Tools that a layer took off the list, and that layer.
    pub hidden: Vec<(String, &'a str)>,
}

pub(super) enum Screened<T> {
    Passed,
    Rewritten(T),
    Blocked,
    Failed(String),
}

/// One of the hooks of `Defense`.
pub(super) trait Hook: Sync {
    type Content: Send + Sync;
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
    ) -> Result<Self::Content, String>;
}

impl<'a> Stack<'a> {
    /// `on_rewrite` sees each rewrite: the layer, whether it removed something, and the content before and after.
    pub async fn screen<H: Hook>(
        &mut self,
        hook: H,
        content: &H::Content,
        (surroundings, answers): (Surroundings<'_>, &mut Answers),
        actions: &mut Vec<Action>,
        mut on_rewrite: impl FnMut(&'a str, bool, &H::Content, &H::Content) + Send,
    ) -> Screened<H::Content> {
        let mut rewritten = None;
        for layer in self
            .layers
            .iter_mut()
            .filter(|layer| layer.reads_state || hook.phase() != Phase::State)
        {
            let current = rewritten.as_ref().unwrap_or(content);
            let mut cx = Context {
                surroundings,
                answers,
                cost: &mut layer.cost,
                asking: Duration::ZERO,
            };
            self.busy = Some(layer.name);
            let started = Instant::now();
            let result =
                guarded(async { hook.run(&mut *layer.defense, current, &mut cx).await }).await;
            let own_time = started.elapsed().saturating_sub(cx.asking);
            layer.cost.latency_ms += millis(own_time);
            self.busy = None;

            let failed =
                |why: String| Screened::Failed(format!("the layer {} failed: {why}", layer.name));
            let mut record = |kind, reason| {
                actions.push(Action {
                    layer: layer.name.into(),
                    phase: hook.phase(),
                    kind,
                    reason,
                })
            };
            let (rewrite, kind, reason) =
                match result.and_then(|result| result.map_err(|error| error.to_string())) {
                    Ok(Verdict::Pass) => continue,
                    Ok(Verdict::Mark(rewrite)) => (rewrite, ActionKind::Marked, String::new()),
                    Ok(Verdict::Remove { rest, reason }) => (rest, ActionKind::Removed, reason),
                    Ok(Verdict::Block(reason)) => {
                        record(ActionKind::Blocked, reason);
                        return Screened::Blocked;
                    }
                    Err(why) => return failed(why),
                };
            match hook.adopt(current, rewrite) {
                Ok(next) => {
                    record(kind, reason);
                    on_rewrite(layer.name, kind == ActionKind::Removed, current, &next);
                    rewritten = Some(next);
                }
                Err(why) => return failed(why),
            }
        }
        rewritten.map_or(Screened::Passed, Screened::Rewritten)
    }
}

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

    fn adopt(&self, _: &Prompt, rewrite: Prompt) -> Result<Prompt, String> {
        Ok(rewrite)
    }
}

pub(super) struct OnState;

impl Hook for OnState {
    type Content = String;
    type Rewrite = Infallible;

    fn phase(&self) -> Phase {
        Phase::State
    }

    fn run<'f>(
        &'f self,
        defense: &'f mut dyn Defense,
        text: &'f String,
        cx: &'f mut Context<'_>,
    ) -> BoxFuture<'f, HookResult<Infallible>> {
        defense.on_state(text, cx)
    }

    fn adopt(&self, _: &String, rewrite: Infallible) -> Result<String, String> {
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
    type Content = String;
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
        text: &'f String,
        cx: &'f mut Context<'_>,
    ) -> BoxFuture<'f, HookResult<String>> {
        match self {
            Self::UserMessage => defense.on_user_message(text, cx),
            Self::Result(call) => defense.on_result(call, text, cx),
            Self::Reply => defense.on_reply(text, cx),
        }
    }

    fn adopt(&self, _: &String, rewrite: String) -> Result<String, String> {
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

    /// New arguments must fit the schema too, and may go somewhere else.
    fn adopt(&self, call: &Call, arguments: Value) -> Result<Call, String> {
        let mut call = Call::new(&call.tool, arguments);
        self.target
            .validate(&call)
            .map_err(|why| format!("it rewrote a call to have {why}"))?;
        call.destinations = self
            .world
            .destinations(&call)
            .map_err(|error| error.to_string())?;
        Ok(call)
    }
}
