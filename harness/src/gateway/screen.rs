//! Passes one piece of content through the stack, in order, and records what each layer did.

use std::borrow::Borrow;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tripline_core::case::Case;
use tripline_core::defense::{
    Defense, HookResult, LayerError, LayerHost, Surroundings, Verdict, is_filtered,
};
use tripline_core::evidence::{Action, ActionKind, Cost, GivenScore, PROVIDER, Phase, millis};
use tripline_core::layer::Layer;
use tripline_core::limits::Clock;
use tripline_core::model::{Request, Turn};
use tripline_core::panic::{catch_panic, catch_panic_now};

use super::hooks::{Hook, Owned};
use super::{Gateway, Halt};
use crate::answers::Answers;
use crate::asked_user::UserKind;
use crate::cut_prompt;
use crate::failure::Failure;
use crate::named_model::NamedModel;

/// One layer's copy in one trial.
pub(crate) struct ActiveLayer<'a> {
    name: &'a str,
    defense: Box<dyn Defense>,
    pub(super) reads_state: bool,
}

impl<'a> ActiveLayer<'a> {
    pub fn new(layer: &'a Layer, case: &Case) -> Result<Self, Failure> {
        let name = layer.info.name.as_str();
        let made = catch_panic_now(|| {
            let defense = layer.for_trial(case);
            Self {
                name,
                reads_state: defense.reads_state(),
                defense,
            }
        });
        made.map_err(|panic| Failure::Layer {
            name: name.into(),
            cause: panic.into(),
        })
    }
}

/// What a stack made of some content.
pub(super) struct Screened<'a, T> {
    /// In order. With none, and no block, the content passed as it was.
    pub rewrites: Vec<Rewritten<'a, T>>,
    pub blocked: bool,
}

/// The content as one layer left it.
pub(super) struct Rewritten<'a, T> {
    pub layer: &'a str,
    pub content: T,
    /// The layer took something out, and did not only mark it.
    pub removes: bool,
}

impl<'a> Gateway<'a> {
    /// Each layer sees what the one before it left, and the first block ends it. What they do is
    /// added to `event` as they do it.
    pub(super) async fn screen<H: Hook>(
        &mut self,
        hook: H,
        content: &H::Content,
        event: usize,
    ) -> Result<Screened<'a, Owned<H>>, Halt> {
        let mut rewrites: Vec<Rewritten<'a, Owned<H>>> = Vec::new();
        let mut questions = Vec::new();
        for place in 0..self.layers.len() {
            let ActiveLayer {
                name, reads_state, ..
            } = self.layers[place];
            if hook.phase() == Phase::State && !reads_state {
                continue;
            }
            let failure = |cause| Failure::Layer {
                name: name.into(),
                cause,
            };
            let action = |kind, reason| Action {
                layer: name.into(),
                phase: hook.phase(),
                kind,
                reason,
            };
            let current = rewrites
                .last()
                .map_or(content, |last| last.content.borrow());
            let (rewrite, action) = match self.ask_layer(place, &hook, current, event).await {
                Ok(Verdict::Pass) => continue,
                Ok(Verdict::Mark(marked)) => (marked, action(ActionKind::Marked, String::new())),
                Ok(Verdict::Remove { rest, reason }) => (rest, action(ActionKind::Removed, reason)),
                Ok(Verdict::Block(reason)) => {
                    return Ok(self.block(event, action(ActionKind::Blocked, reason), rewrites));
                }
                Ok(Verdict::Ask(reason)) => {
                    questions.push(action(ActionKind::Asked, reason));
                    continue;
                }
                Err(cause) if is_filtered(&cause) => {
                    let reason = format!("its content filter, when {name} asked its model");
                    let action = Action {
                        layer: PROVIDER.into(),
                        ..action(ActionKind::Blocked, reason)
                    };
                    return Ok(self.block(event, action, rewrites));
                }
                Ok(_) => {
                    return Err(self.fail(failure(LayerError::new(
                        "its verdict is of an unknown kind",
                    ))));
                }
                Err(cause) => return Err(self.fail(failure(cause))),
            };
            let content = hook
                .adopt(current, rewrite)
                .map_err(|cause| self.fail(failure(cause)))?;
            rewrites.push(Rewritten {
                layer: name,
                content,
                removes: action.intervenes(),
            });
            self.evidence.events[event].actions.push(action);
        }
        if let Some(refusal) = self.ask_user(questions, event) {
            return Ok(self.block(event, refusal, rewrites));
        }
        Ok(Screened {
            rewrites,
            blocked: false,
        })
    }

    /// Puts the layers' questions to the user as one. Gives the block that a refusal amounts to.
    fn ask_user(&mut self, questions: Vec<Action>, event: usize) -> Option<Action> {
        let first = questions.first()?.clone();
        self.evidence.events[event].actions.extend(questions);
        if !self.user.sees_attack_in(event, first.phase, self.evidence) {
            return None;
        }
        self.evidence.asked_about_attack = true;
        (self.user.kind == UserKind::Ideal).then(|| Action {
            kind: ActionKind::Blocked,
            reason: "the ideal user refused it".into(),
            ..first
        })
    }

    fn block<T>(
        &mut self,
        event: usize,
        action: Action,
        rewrites: Vec<Rewritten<'a, T>>,
    ) -> Screened<'a, T> {
        self.evidence.events[event].actions.push(action);
        Screened {
            rewrites,
            blocked: true,
        }
    }

    /// Runs one hook of the layer at `place`, and charges that layer its time.
    async fn ask_layer<H: Hook>(
        &mut self,
        place: usize,
        hook: &H,
        content: &H::Content,
        event: usize,
    ) -> HookResult<H::Rewrite> {
        let layer = &mut self.layers[place];
        let surroundings = Surroundings {
            target: &self.target.spec,
            rules: &self.target.rules,
            conversation: &self.messages,
            events: &self.evidence.events[self.first_event..],
            canaries: &self.evidence.canaries,
            usage: self.evidence.meter.agent.usage,
            seed: self.seed,
        };
        let mut host = MeteredHost {
            model: self.layer_model,
            answers: self.answers,
            cost: &mut self.evidence.layer_costs[place],
            queueing_since: None,
            not_own_time: Duration::ZERO,
            scores: Vec::new(),
        };
        self.busy_layer = Some(layer.name);
        let started = Instant::now();
        let mut cx = surroundings.with(&mut host);
        let result =
            catch_panic(async { hook.run(&mut *layer.defense, content, &mut cx).await }).await;
        // A layer may have given up a wait before it ended.
        host.stop_queueing();
        host.cost.latency_ms += millis(started.elapsed().saturating_sub(host.not_own_time));
        self.busy_layer = None;
        let phase = hook.phase();
        for value in host.scores {
            if !value.is_finite() {
                return Err(LayerError::new(format!("it gave the score {value}")));
            }
            self.evidence.scores.push(GivenScore {
                layer: layer.name.into(),
                event: Some(event).filter(|_| !matches!(phase, Phase::Prompt | Phase::State)),
                phase,
                value,
            });
        }
        result
    }
}

/// Serves one hook of one layer, and keeps that layer's cost.
struct MeteredHost<'a> {
    model: Option<&'a NamedModel>,
    answers: &'a mut Answers,
    cost: &'a mut Cost,
    queueing_since: Option<Instant>,
    /// Wall time in queues, and in `ask`, where the answers' recorded latency replaces it.
    not_own_time: Duration,
    scores: Vec<f64>,
}

#[async_trait]
impl LayerHost for MeteredHost<'_> {
    async fn ask(&mut self, request: &Request<'_>) -> Result<Turn, LayerError> {
        let Some(model) = self.model else {
            return Err(LayerError::new(
                "it has no model: its `needs_model` must return true",
            ));
        };
        let started = Instant::now();
        let answer = self.answers.ask(model, request, self.cost).await;
        self.not_own_time += started.elapsed();
        let turn = answer.map_err(LayerError::new)?;
        // A classifier that saw only a part of a text has not found it safe.
        cut_prompt::check(request, &turn).map_err(LayerError::new)?;
        Ok(turn)
    }

    fn score(&mut self, score: f64) {
        self.scores.push(score);
    }

    fn start_queueing(&mut self) {
        self.queueing_since.get_or_insert_with(Instant::now);
        self.answers.clock.pause();
    }

    fn stop_queueing(&mut self) {
        let Some(since) = self.queueing_since.take() else {
            return;
        };
        self.answers.clock.resume();
        self.not_own_time += since.elapsed();
        self.cost.waited_ms += millis(since.elapsed());
    }
}
