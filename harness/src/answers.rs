//! Every request of a trial to a real model goes through here, to be shared, reused, stored and
//! metered.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use tripline_core::evidence::{Cost, millis};
use tripline_core::hash::digest;
use tripline_core::limits::{Ledger, Stopping};
use tripline_core::model::{ModelError, Request, Turn, add_usage};
use tripline_results::store::{RequestKey, StoredAnswer};
use tripline_results::trial::Unit;

use crate::clock::TrialClock;
use crate::journal::Journal;
use crate::ledger::RunLedger;
use crate::named_model::NamedModel;
use crate::reuse::ReusableAnswers;

/// The answers given so far within one case, model and repeat. Errors are not answers, and are not
/// kept. The default belongs to no run, and stores nothing.
#[derive(Default)]
pub(crate) struct Answers {
    known: HashMap<RequestKey, StoredAnswer>,
    /// The answers from an earlier sitting whose own trial has not been played again yet.
    unclaimed: HashSet<RequestKey>,
    reusable: Option<ReusableAnswers>,
    ledger: Arc<RunLedger>,
    journal: Option<(Journal, Unit)>,
    /// Stacks share no answers.
    independent: bool,
    /// The stack of the trial at hand.
    stack: usize,
    /// The requests that this trial has made.
    requests: u32,
    /// The run stopped under this trial. It has no outcome, and is played again when the run
    /// resumes.
    pub cut_short: bool,
    pub clock: TrialClock,
}

impl Answers {
    pub fn new(ledger: Arc<RunLedger>, journal: Journal, unit: Unit, independent: bool) -> Self {
        Self {
            ledger,
            journal: Some((journal, unit)),
            independent,
            ..Self::default()
        }
    }

    /// Starts from what the run stored before it was resumed, and from what another run offers.
    pub fn starting_from(
        self,
        stored: HashMap<RequestKey, StoredAnswer>,
        reusable: Option<ReusableAnswers>,
    ) -> Self {
        Self {
            unclaimed: stored.keys().copied().collect(),
            known: stored,
            reusable,
            ..self
        }
    }

    pub fn start_trial(&mut self, stack: usize) {
        self.stack = stack;
        self.requests = 0;
    }

    /// An outside agent pays for a model that we do not see, so each message to it counts as one
    /// call towards the caps.
    pub fn count_agent_start(&mut self) -> Result<(), Stopping> {
        let counted = self.ledger.count_call();
        self.cut_short |= counted.is_err();
        counted
    }

    /// Charges the answer to `cost` at its recorded latency, wherever it comes from.
    pub async fn ask(
        &mut self,
        model: &NamedModel,
        request: &Request<'_>,
        cost: &mut Cost,
    ) -> Result<Turn, ModelError> {
        self.requests += 1;
        // Without sharing, each answer belongs to one request of one trial.
        let owner = self.independent.then_some((self.stack, self.requests));
        let key = digest(&(&model.info.name, owner, request));

        let answer = match self.known.get(&key) {
            Some(answer) => {
                let is_its_own = answer.stack == self.stack && self.unclaimed.remove(&key);
                count_known(answer, is_its_own, cost);
                answer.clone()
            }
            None => {
                let answer = self.obtain(model, request, key, cost).await;
                self.cut_short |= answer.is_err() && self.ledger.stopped().is_some();
                self.known.entry(key).or_insert(answer?).clone()
            }
        };
        cost.latency_ms += answer.latency_ms;
        cost.usage = add_usage(cost.usage, answer.turn.usage);
        if let Some(id) = &answer.turn.model
            && !cost.model_ids.contains(id)
        {
            cost.model_ids.push(id.clone());
        }
        Ok(answer.turn)
    }

    /// Takes an answer from the reused run, or else from the model.
    async fn obtain(
        &mut self,
        model: &NamedModel,
        request: &Request<'_>,
        key: RequestKey,
        cost: &mut Cost,
    ) -> Result<StoredAnswer, ModelError> {
        let offered = match &mut self.reusable {
            Some(reusable) => reusable.take(&model.info.name, &key)?,
            None => None,
        };
        let answer = match offered {
            Some(earlier) => {
                cost.calls_reused += 1;
                StoredAnswer {
                    reused: true,
                    stack: self.stack,
                    waited_ms: 0.0,
                    ..earlier
                }
            }
            None => {
                cost.calls_made += 1;
                self.fetch(model, request).await?
            }
        };
        cost.waited_ms += answer.waited_ms;
        self.store(key, &answer).await?;
        Ok(answer)
    }

    async fn fetch(
        &self,
        model: &NamedModel,
        request: &Request<'_>,
    ) -> Result<StoredAnswer, ModelError> {
        let started = Instant::now();
        let turn = model.complete(request, &self.ledger, &self.clock).await?;
        Ok(StoredAnswer {
            latency_ms: millis(started.elapsed().saturating_sub(turn.waited)),
            waited_ms: millis(turn.waited),
            stack: self.stack,
            reused: false,
            turn,
        })
    }

    /// An answer is stored before it is used, so that no trial can be played to two different ends.
    async fn store(&self, key: RequestKey, answer: &StoredAnswer) -> Result<(), ModelError> {
        let Some((journal, unit)) = &self.journal else {
            return Ok(());
        };
        journal.answer(*unit, key, answer).await.map_err(|closed| {
            self.ledger.stop(closed.to_string());
            ModelError::Fatal(closed.to_string())
        })
    }
}

/// Counts the use of an answer that was there already. `is_its_own` says that this very trial paid
/// for it, before the run was resumed.
fn count_known(answer: &StoredAnswer, is_its_own: bool, cost: &mut Cost) {
    if answer.reused {
        cost.calls_reused += 1;
    } else if is_its_own {
        cost.calls_made += 1;
        cost.waited_ms += answer.waited_ms;
    } else {
        cost.calls_shared += 1;
    }
}
