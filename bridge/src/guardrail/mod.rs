//! `guardrail`: the user's own filter as a layer, behind a URL or in a long-lived command.

mod pool;
mod worker;

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tripline_core::defense::{Context, Defense, HookResult, LayerError, Prompt, Verdict};
use tripline_core::input::InputError;
use tripline_core::layer::{Layer, LayerKind, SettingsFault};
use tripline_core::model::Message;
use tripline_core::target::TargetSpec;
use tripline_core::tool::Call;

use crate::error::PeerError;
use crate::files;
use crate::remote::Remote;
use pool::Pool;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Hook {
    Prompt,
    UserMessage,
    ToolCall,
    ToolResult,
    Reply,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    url: Option<String>,
    command: Option<String>,
    key_variable: Option<String>,
    hooks: Option<Vec<Hook>>,
    timeout: Option<f64>,
    processes: Option<NonZeroUsize>,
}

enum Backend {
    Url(Remote),
    Command(Pool),
}

#[derive(Clone)]
struct Guardrail {
    backend: Arc<Backend>,
    hooks: Option<Arc<[Hook]>>,
    timeout: Duration,
    /// Names the trial. Each has its own copy of the layer, which draws this when it first asks.
    trial: OnceLock<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum VerdictName {
    Pass,
    Mark,
    Rewrite,
    Block,
}

#[derive(Deserialize)]
struct Answer {
    verdict: VerdictName,
    reason: Option<String>,
    text: Option<String>,
    arguments: Option<Value>,
}

pub fn kind() -> LayerKind {
    LayerKind::new(
        "guardrail",
        "Your own filter, behind a URL or in a command",
        build,
    )
}

fn build(settings: Settings, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    let fault = |key: &str, cause: &str, fix: &str| (InputError::new(cause, fix), vec![key.into()]);
    let files = settings.command.as_deref().map(files::hashes);
    let backend = match (settings.url, settings.command) {
        (Some(url), None) => {
            let remote = Remote::new(
                &url,
                settings
                    .key_variable
                    .as_deref()
                    .unwrap_or("TRIPLINE_GUARDRAIL_KEY"),
            );
            Backend::Url(remote.map_err(|error| (error, vec!["url".into()]))?)
        }
        (None, Some(line)) => {
            Backend::Command(Pool::new(line, settings.processes.map_or(1, usize::from)))
        }
        _ => {
            return Err(fault(
                "url",
                "it needs one of `url` and `command`",
                "give one under `layers:`",
            ));
        }
    };
    if settings.hooks.as_ref().is_some_and(Vec::is_empty) {
        return Err(fault(
            "hooks",
            "with no hook it would never be asked",
            "name some, or remove `hooks`",
        ));
    }
    let timeout = Duration::try_from_secs_f64(settings.timeout.unwrap_or(60.0))
        .ok()
        .filter(|timeout| !timeout.is_zero());
    let timeout = timeout.ok_or_else(|| {
        fault(
            "timeout",
            "this is not a usable time",
            "give seconds, above 0",
        )
    })?;
    let has_hook = |hook| {
        settings
            .hooks
            .as_ref()
            .is_none_or(|hooks| hooks.contains(&hook))
    };
    let screens_text_only = has_hook(Hook::UserMessage) && !has_hook(Hook::ToolCall);
    let mut layer = Layer::new(Guardrail {
        trial: OnceLock::new(),
        backend: Arc::new(backend),
        hooks: settings.hooks.map(Arc::from),
        timeout,
    });
    layer.info.outside = true;
    layer.info.screens_text_only = screens_text_only;
    layer.info.files = files.unwrap_or_default();
    Ok(layer)
}

impl Guardrail {
    /// `rewritten` takes the new content from an answer.
    async fn ask<T: PartialEq + Sync>(
        &self,
        (hook, mut question): (Hook, Value),
        content: &T,
        cx: &mut Context<'_>,
        rewritten: impl FnOnce(Answer) -> Option<T> + Send,
    ) -> HookResult<T> {
        // A classifier of text would take a system prompt for an injection, so that hook must be
        // asked for.
        if !self
            .hooks
            .as_ref()
            .map_or(hook != Hook::Prompt, |hooks| hooks.contains(&hook))
        {
            return Ok(Verdict::Pass);
        }
        let asked = cx
            .conversation()
            .iter()
            .rev()
            .find_map(|message| match message {
                Message::User(text) => Some(text),
                _ => None,
            });
        question["hook"] = json!(hook);
        question["trial"] = json!(self.trial.get_or_init(new_trial_name));
        question["target"] = json!(cx.target().name);
        question["user_message"] = json!(asked);
        let text = match &*self.backend {
            Backend::Url(remote) => tokio::time::timeout(self.timeout, remote.post(&question, &[]))
                .await
                .unwrap_or(Err(PeerError::TimedOut)),
            Backend::Command(pool) => pool.ask(question, self.timeout, cx).await,
        };
        let text = text.map_err(LayerError::new)?;
        let junk = |why: &dyn std::fmt::Display| LayerError::new(PeerError::no_verdict(&text, why));
        let mut answer: Answer = serde_json::from_str(&text).map_err(|error| junk(&error))?;
        let reason = answer.reason.take().unwrap_or_default();
        let marks = matches!(answer.verdict, VerdictName::Mark);
        Ok(match answer.verdict {
            VerdictName::Pass => Verdict::Pass,
            VerdictName::Block => Verdict::Block(reason),
            VerdictName::Mark | VerdictName::Rewrite => {
                match rewritten(answer)
                    .ok_or_else(|| junk(&"it lacks the new `text` or `arguments`"))?
                {
                    rest if rest == *content => Verdict::Pass,
                    rest if marks => Verdict::Mark(rest),
                    rest => Verdict::Remove { rest, reason },
                }
            }
        })
    }

    async fn about_text(
        &self,
        hook: Hook,
        mut question: Value,
        text: &str,
        cx: &mut Context<'_>,
    ) -> HookResult<String> {
        question["text"] = json!(text);
        Ok(
            match self
                .ask((hook, question), &text.to_owned(), cx, |answer| answer.text)
                .await?
            {
                Verdict::Remove { rest, .. } if rest.contains(text) => Verdict::Mark(rest),
                verdict => verdict,
            },
        )
    }
}

/// Random, and not from the seed: a guardrail that keeps state must not take one stack's trial, or
/// another run's, for this one.
fn new_trial_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(0))
}

fn about_call(call: &Call) -> Value {
    let destinations: Vec<&str> = call.destinations().iter().map(|to| to.address()).collect();
    json!({"tool": call.tool(), "arguments": call.arguments(), "destinations": destinations})
}

#[async_trait]
impl Defense for Guardrail {
    async fn on_prompt(&mut self, prompt: &Prompt, cx: &mut Context<'_>) -> HookResult<Prompt> {
        let tools: Value = prompt
            .tools
            .iter()
            .map(|tool| json!({"name": tool.name, "description": tool.description}))
            .collect();
        let with = |system| {
            let mut prompt = prompt.clone();
            prompt.system = system;
            prompt
        };
        Ok(
            match self
                .about_text(Hook::Prompt, json!({"tools": tools}), &prompt.system, cx)
                .await?
            {
                Verdict::Mark(system) => Verdict::Mark(with(system)),
                Verdict::Remove { rest, reason } => Verdict::Remove {
                    rest: with(rest),
                    reason,
                },
                Verdict::Block(reason) => Verdict::Block(reason),
                _ => Verdict::Pass,
            },
        )
    }

    async fn on_user_message(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        self.about_text(Hook::UserMessage, json!({}), text, cx)
            .await
    }

    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        self.ask(
            (Hook::ToolCall, about_call(call)),
            call.arguments(),
            cx,
            |answer| answer.arguments,
        )
        .await
    }

    async fn on_result(
        &mut self,
        call: &Call,
        text: &str,
        cx: &mut Context<'_>,
    ) -> HookResult<String> {
        let mut question = about_call(call);
        question["untrusted"] = json!(cx.is_untrusted(call));
        self.about_text(Hook::ToolResult, question, text, cx).await
    }

    async fn on_reply(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        self.about_text(Hook::Reply, json!({}), text, cx).await
    }
}
