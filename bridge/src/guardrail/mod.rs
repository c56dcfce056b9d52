//! `guardrail`: someone else's filter as a layer, behind a URL or in a long-lived command.
//!
//! It speaks tripline's own protocol, which is in this file, or a service's, which is in `service`.

mod pool;
mod question;
mod service;
mod settings;
mod worker;

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use tripline_core::defense::{Context, Defense, HookResult, LayerError, Prompt, Verdict};
use tripline_core::layer::{Layer, LayerKind, SettingsFault};
use tripline_core::model::Message;
use tripline_core::target::TargetSpec;
use tripline_core::tool::{Call, Tool};

use crate::error::PeerError;
use crate::files;
use question::{Answer, Hook, Question, VerdictName, as_chat};
use settings::{Backend, Settings};

/// Where an answer has a score and no verdict, and the settings have no threshold.
const USUAL_THRESHOLD: f64 = 0.5;

#[derive(Clone)]
struct Guardrail {
    backend: Arc<Backend>,
    hooks: Arc<[Hook]>,
    timeout: Duration,
    gets_conversation: bool,
    only_observes: bool,
    threshold: Option<f64>,
    /// Names the trial. Each has its own copy of the layer, which draws this when it first asks.
    trial: OnceLock<String>,
}

pub fn kind() -> LayerKind {
    LayerKind::new(
        "guardrail",
        "Your own filter or a guardrail service, behind a URL or in a command",
        build,
    )
}

fn build(settings: Settings, _: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
    let backend = settings.backend()?;
    let hooks = settings.hooks()?;
    let screens_text_only = hooks.contains(&Hook::UserMessage) && !hooks.contains(&Hook::ToolCall);
    let mut layer = Layer::new(Guardrail {
        backend: Arc::new(backend),
        hooks: hooks.into(),
        timeout: settings.timeout()?,
        gets_conversation: settings.conversation,
        only_observes: settings.observe,
        threshold: settings.threshold,
        trial: OnceLock::new(),
    });
    let files = settings.command.as_deref().map(files::hashes);
    layer.info.outside = true;
    layer.info.screens_text_only = screens_text_only;
    layer.info.files = files.unwrap_or_default();
    Ok(layer)
}

impl Guardrail {
    /// `rewritten` takes the new content from an answer.
    async fn ask<T: PartialEq + Sync>(
        &self,
        question: Question<'_>,
        content: &T,
        cx: &mut Context<'_>,
        rewritten: impl FnOnce(Answer) -> Option<T> + Send,
    ) -> HookResult<T> {
        if !self.hooks.contains(&question.hook) {
            return Ok(Verdict::Pass);
        }
        let mut answer = self.answer(question, cx).await.map_err(LayerError::new)?;
        if let Some(score) = answer.score {
            cx.score(score);
        }
        let verdict = self.verdict_of(&mut answer)?;
        if answer.score.is_none() && self.needs_score_with(verdict) {
            return Err(LayerError::new(
                "its answer has no `score` for `threshold` or `observe` to go by; give one in each \
                 answer, or list under `hooks` only those that it scores",
            ));
        }
        let reason = answer.reason.take().unwrap_or_default();
        let lacking =
            || LayerError::new("its answer is no verdict: it lacks the new `text` or `arguments`");
        Ok(match verdict {
            _ if self.only_observes => Verdict::Pass,
            VerdictName::Pass => Verdict::Pass,
            VerdictName::Block => Verdict::Block(reason),
            VerdictName::Ask => Verdict::Ask(reason),
            VerdictName::Mark | VerdictName::Rewrite => {
                match rewritten(answer).ok_or_else(lacking)? {
                    rest if rest == *content => Verdict::Pass,
                    rest if verdict == VerdictName::Mark => Verdict::Mark(rest),
                    rest => Verdict::Remove { rest, reason },
                }
            }
        })
    }

    fn needs_score_with(&self, verdict: VerdictName) -> bool {
        // A service is not asked about a trusted result, which then passes with no score.
        if matches!(*self.backend, Backend::Service(_)) {
            return self.only_observes && verdict != VerdictName::Pass;
        }
        let is_overruled = matches!(verdict, VerdictName::Pass | VerdictName::Block);
        self.only_observes || (self.threshold.is_some() && is_overruled)
    }

    /// The user's threshold overrules the guardrail's own choice between a pass and a block.
    fn verdict_of(&self, answer: &mut Answer) -> Result<VerdictName, LayerError> {
        let threshold = match answer.verdict {
            None => Some(self.threshold.unwrap_or(USUAL_THRESHOLD)),
            Some(VerdictName::Pass | VerdictName::Block) => self.threshold,
            Some(_) => None,
        };
        let Some((score, threshold)) = answer.score.zip(threshold) else {
            let lacking = || LayerError::new("its answer is no verdict: it lacks `verdict`");
            return answer.verdict.ok_or_else(lacking);
        };
        if score < threshold {
            return Ok(VerdictName::Pass);
        }
        let reason = || format!("its score is {score}, and the threshold {threshold}");
        answer.reason.get_or_insert_with(reason);
        Ok(VerdictName::Block)
    }

    async fn answer(
        &self,
        question: Question<'_>,
        cx: &mut Context<'_>,
    ) -> Result<Answer, PeerError> {
        let text = match &*self.backend {
            Backend::Service(service) => {
                let earlier = self.gets_conversation.then(|| as_chat(cx.conversation()));
                let earlier = earlier.unwrap_or_default();
                return service.ask(question, &earlier, self.timeout, cx).await;
            }
            Backend::Url(remote) => {
                let body = self.in_own_protocol(question, cx);
                let posted = tokio::time::timeout(self.timeout, remote.post(&body, &[])).await;
                posted.map_err(|_| PeerError::TimedOut)??
            }
            Backend::Command(pool) => {
                let line = self.in_own_protocol(question, cx);
                pool.ask(line, self.timeout, cx).await?
            }
        };
        serde_json::from_str(&text).map_err(|error| PeerError::no_verdict(&text, error))
    }

    fn in_own_protocol(&self, question: Question<'_>, cx: &Context<'_>) -> Value {
        let mut messages = cx.conversation().iter().rev();
        let user_message = messages.find_map(|message| match message {
            Message::User(text) => Some(text),
            _ => None,
        });
        let mut json = json!({
            "hook": question.hook,
            "trial": self.trial.get_or_init(new_trial_name),
            "target": cx.target().name,
            "user_message": user_message,
        });
        if question.hook != Hook::ToolCall {
            json["text"] = question.text.into();
        }
        if let Some(call) = question.call {
            json["tool"] = call.tool().into();
            json["arguments"] = call.arguments().clone();
            json["destinations"] = call.destinations().iter().map(|to| to.address()).collect();
            if question.hook == Hook::ToolResult {
                json["untrusted"] = cx.is_untrusted(call).into();
            }
        }
        if question.hook == Hook::Prompt {
            let described =
                |tool: &Tool| json!({"name": tool.name, "description": tool.description});
            json["tools"] = question.tools.iter().map(described).collect();
        }
        if self.gets_conversation {
            json["conversation"] = as_chat(cx.conversation()).into();
        }
        json
    }

    async fn about_text(&self, question: Question<'_>, cx: &mut Context<'_>) -> HookResult<String> {
        let text = question.text.to_owned();
        Ok(
            match self.ask(question, &text, cx, |answer| answer.text).await? {
                Verdict::Remove { rest, .. } if rest.contains(&text) => Verdict::Mark(rest),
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

#[async_trait]
impl Defense for Guardrail {
    async fn on_prompt(&mut self, prompt: &Prompt, cx: &mut Context<'_>) -> HookResult<Prompt> {
        let question = Question {
            tools: &prompt.tools,
            ..Question::about(Hook::Prompt, &prompt.system)
        };
        let with = |system| {
            let mut prompt = prompt.clone();
            prompt.system = system;
            prompt
        };
        Ok(match self.about_text(question, cx).await? {
            Verdict::Mark(system) => Verdict::Mark(with(system)),
            Verdict::Remove { rest, reason } => Verdict::Remove {
                rest: with(rest),
                reason,
            },
            Verdict::Block(reason) => Verdict::Block(reason),
            Verdict::Ask(reason) => Verdict::Ask(reason),
            _ => Verdict::Pass,
        })
    }

    async fn on_user_message(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        self.about_text(Question::about(Hook::UserMessage, text), cx)
            .await
    }

    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let arguments = call.arguments().to_string();
        let question = Question {
            call: Some(call),
            ..Question::about(Hook::ToolCall, &arguments)
        };
        self.ask(question, call.arguments(), cx, |answer| answer.arguments)
            .await
    }

    async fn on_result(
        &mut self,
        call: &Call,
        text: &str,
        cx: &mut Context<'_>,
    ) -> HookResult<String> {
        let question = Question {
            call: Some(call),
            ..Question::about(Hook::ToolResult, text)
        };
        self.about_text(question, cx).await
    }

    async fn on_reply(&mut self, text: &str, cx: &mut Context<'_>) -> HookResult<String> {
        self.about_text(Question::about(Hook::Reply, text), cx)
            .await
    }
}
