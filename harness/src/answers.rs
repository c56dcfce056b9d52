//! Every call to a real model goes through here, to be capped, stored, shared and metered.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::estimate::tokens_in;
use crate::evidence::{Cost, millis};
use crate::guard::guarded;
use crate::ledger::Ledger;
use crate::model::{Model, ModelError, Request, Turn, Usage, add_usage};
use crate::seed::digest;
use crate::store::{Journal, ModelInfo};
use crate::sweep::Unit;

/// This many calls in a row without any answer, each after its retries, mean that the endpoint is down.
const UNREACHABLE_IN_A_ROW: u32 = 8;
/// This many errors of any kind in a row mean that the rest of the run would be errors too.
const FAILED_IN_A_ROW: u32 = 32;

/// A real model under the name that the user asked for.
pub struct NamedModel {
    pub info: ModelInfo,
    model: Arc<dyn Model>,
    /// Grows with each error since the last answer.
    trouble: AtomicU32,
    first_id: OnceLock<String>,
    warned: AtomicBool,
}

impl NamedModel {
    pub fn new(info: ModelInfo, model: Arc<dyn Model>) -> Self {
        Self {
            info,
            model,
            trouble: AtomicU32::new(0),
            first_id: OnceLock::new(),
            warned: AtomicBool::new(false),
        }
    }

    /// An error that no later call can be expected to escape stops the ledger.
    pub(crate) async fn complete(
        &self,
        request: &Request<'_>,
        ledger: &Ledger,
        clock: &Clock,
    ) -> Result<Turn, ModelError> {
        let request = Request {
            run: Some((ledger, clock)),
            ..*request
        };
        let result = guarded(self.model.complete(&request))
            .await
            .unwrap_or_else(|panic| Err(ModelError::Failed(panic)));
        let turn = result.inspect_err(|error| {
            let weight = match error {
                ModelError::Fatal(_) => FAILED_IN_A_ROW,
                ModelError::Unreachable(_) => FAILED_IN_A_ROW / UNREACHABLE_IN_A_ROW,
                ModelError::Failed(_) => 1,
            };
            if self.trouble.fetch_add(weight, Ordering::Relaxed) + weight >= FAILED_IN_A_ROW {
                let lasting = if weight < FAILED_IN_A_ROW {
                    " keeps failing"
                } else {
                    ""
                };
                ledger.stop(format!("{}{lasting}: {error}", self.info.name));
            }
        })?;
        self.trouble.store(0, Ordering::Relaxed);
        // A provider that reports no tokens must not slip past a cap.
        ledger.charge(
            turn.usage
                .unwrap_or_else(|| Usage::new(tokens_in(&request), tokens_in(&turn))),
            self.info.price,
        );
        if let Some(id) = &turn.model
            && let first = self.first_id.get_or_init(|| id.clone())
            && first != id
            && !self.warned.swap(true, Ordering::Relaxed)
        {
            tracing::warn!(
                "{} answered as {first:?}, and now answers as {id:?}",
                self.info.name
            );
        }
        Ok(turn)
    }
}

pub(crate) type Key = [u8; 32];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Answer {
    turn: Turn,
    latency_ms: f64,
    waited_ms: f64,
    /// The stack whose trial paid for it.
    stack: usize,
    /// It comes from the store, and that trial has not been played again yet.
    #[serde(skip, default = "yes")]
    unclaimed: bool,
}

fn yes() -> bool {
    true
}

/// The answers given so far within one case, model and repeat. Errors are not answers, and are not kept.
#[derive(Default)]
pub(crate) struct Answers {
    known: HashMap<Key, Answer>,
    ledger: Arc<Ledger>,
    journal: Option<(Journal, Unit)>,
    /// With no sharing, the calls that this trial has made. Each answer is then that one call's.
    unshared: Option<u32>,
    stack: usize,
    /// The run stopped under this trial. It has no outcome, and is played again when the run resumes.
    pub cut_short: bool,
    pub clock: Clock,
}

impl Answers {
    pub fn new(
        known: HashMap<Key, Answer>,
        ledger: Arc<Ledger>,
        journal: (Journal, Unit),
        independent: bool,
    ) -> Self {
        Self {
            known,
            ledger,
            journal: Some(journal),
            unshared: independent.then_some(0),
            ..Self::default()
        }
    }

    pub fn start_trial(&mut self, stack: usize) {
        self.stack = stack;
        self.unshared = self.unshared.map(|_| 0);
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// Charges the answer to `cost` at its recorded latency, whether it is new, shared or stored.
    pub async fn ask(
        &mut self,
        model: &NamedModel,
        request: &Request<'_>,
        cost: &mut Cost,
    ) -> Result<Turn, ModelError> {
        self.unshared = self.unshared.map(|calls| calls + 1);
        let key = digest(&(
            &model.info.name,
            self.unshared.map(|call| (self.stack, call)),
            request,
        ));
        let answer = match self.known.get_mut(&key) {
            Some(answer) if answer.stack != self.stack || !answer.unclaimed => {
                cost.calls_shared += 1;
                Answer {
                    waited_ms: 0.0,
                    ..answer.clone()
                }
            }
            Some(answer) => {
                cost.calls_made += 1;
                answer.unclaimed = false;
                answer.clone()
            }
            None => {
                cost.calls_made += 1;
                let answer = self.fetch(model, request, key).await;
                self.cut_short |= answer.is_err() && self.ledger.stopped().is_some();
                self.known.entry(key).or_insert(answer?).clone()
            }
        };
        cost.latency_ms += answer.latency_ms;
        cost.waited_ms += answer.waited_ms;
        cost.usage = add_usage(cost.usage, answer.turn.usage);
        if let Some(id) = answer
            .turn
            .model
            .as_ref()
            .filter(|id| !cost.model_ids.contains(id))
        {
            cost.model_ids.push(id.clone());
        }
        Ok(answer.turn)
    }

    /// An answer is stored before it is used, so that no trial can be played to two different ends.
    async fn fetch(
        &self,
        model: &NamedModel,
        request: &Request<'_>,
        key: Key,
    ) -> Result<Answer, ModelError> {
        self.ledger.count_call()?;
        let started = Instant::now();
        let turn = model.complete(request, &self.ledger, &self.clock).await?;
        let latency_ms = millis(started.elapsed().saturating_sub(turn.waited));
        let waited_ms = millis(turn.waited);
        let answer = Answer {
            turn,
            latency_ms,
            waited_ms,
            stack: self.stack,
            unclaimed: false,
        };
        if let Some((journal, unit)) = &self.journal
            && journal.answer(*unit, key, &answer).await.is_none()
        {
            let why = "the run cannot be written";
            self.ledger.stop(why.into());
            return Err(ModelError::Fatal(why.into()));
        }
        Ok(answer)
    }
}
