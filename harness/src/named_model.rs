//! A real model in a run: its calls are capped and charged, and lasting errors stop the run.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use tripline_core::limits::Ledger;
use tripline_core::model::{BYTES_A_TOKEN, Model, ModelError, Request, Turn, Usage, within_limits};
use tripline_core::panic::catch_panic;
use tripline_results::system::ModelInfo;

use crate::clock::TrialClock;
use crate::ledger::RunLedger;

/// This many calls in a row without any answer, each after its retries, mean that the endpoint is
/// down.
const UNREACHABLE_IN_A_ROW: u32 = 8;
/// This many errors of any kind in a row mean that the rest of the run would be errors too.
const FAILED_IN_A_ROW: u32 = 32;

/// A real model under the name that the user asked for.
pub struct NamedModel {
    pub info: ModelInfo,
    model: Arc<dyn Model>,
    /// Grows with each error since the last answer.
    trouble: AtomicU32,
    /// The id that it first answered under.
    first_id: OnceLock<String>,
    warned_of_id: AtomicBool,
}

/// An estimate, from the size of a value's JSON.
pub(crate) fn tokens_in(value: &impl Serialize) -> u64 {
    serde_json::to_vec(value).map_or(0, |json| json.len() as u64 / BYTES_A_TOKEN)
}

impl NamedModel {
    pub fn new(info: ModelInfo, model: Arc<dyn Model>) -> Self {
        Self {
            info,
            model,
            trouble: AtomicU32::new(0),
            first_id: OnceLock::new(),
            warned_of_id: AtomicBool::new(false),
        }
    }

    /// Sends one request, unless the run is stopping.
    pub(crate) async fn complete(
        &self,
        request: &Request<'_>,
        ledger: &RunLedger,
        clock: &TrialClock,
    ) -> Result<Turn, ModelError> {
        ledger.count_call()?;
        let request = within_limits(request, ledger, clock);
        let answer = catch_panic(self.model.complete(&request)).await;
        let turn = answer.inspect_err(|error| self.note_error(error, ledger))?;
        self.trouble.store(0, Ordering::Relaxed);
        // A provider that reports no tokens must not slip past a cap.
        let estimate = || Usage::new(tokens_in(&request), tokens_in(&turn));
        let reported = turn.usage.filter(|usage| usage.total() > 0);
        ledger.charge(reported.unwrap_or_else(estimate), self.info.price);
        if let Some(id) = &turn.model {
            self.warn_if_id_changed(id);
        }
        Ok(turn)
    }

    /// An error that no later call can be expected to escape stops the run.
    fn note_error(&self, error: &ModelError, ledger: &RunLedger) {
        let name = &self.info.name;
        let weight = match error {
            ModelError::Fatal(_) => return ledger.stop(format!("{name}: {error}")),
            ModelError::Unreachable(_) => FAILED_IN_A_ROW / UNREACHABLE_IN_A_ROW,
            _ => 1,
        };
        if self.trouble.fetch_add(weight, Ordering::Relaxed) + weight >= FAILED_IN_A_ROW {
            ledger.stop(format!("{name} keeps failing: {error}"));
        }
    }

    fn warn_if_id_changed(&self, id: &str) {
        let first = self.first_id.get_or_init(|| id.into());
        if first != id && !self.warned_of_id.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                "{} answered as {first:?}, and now answers as {id:?}",
                self.info.name
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use async_trait::async_trait;
    use tokio::time::sleep;

    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    /// It queues for ten minutes, and then works for this long.
    struct Queues(Duration);

    #[async_trait]
    impl Model for Queues {
        async fn complete(&self, request: &Request<'_>) -> Result<Turn, ModelError> {
            request.wait(sleep(10 * MINUTE)).await?;
            sleep(self.0).await;
            Ok(Turn::saying("Done."))
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_queues_counts_once_and_does_not_time_its_trial_out() {
        for (work, is_answered) in [(MINUTE, true), (3 * MINUTE, false)] {
            let model = NamedModel::new(ModelInfo::default(), Arc::new(Queues(work)));
            let ledger = RunLedger::default();
            let clock = TrialClock::default();
            let request = Request::new("", &[], &[]);
            let answer = clock
                .within(2 * MINUTE, model.complete(&request, &ledger, &clock))
                .await;
            assert_eq!(answer.is_some_and(|answer| answer.is_ok()), is_answered);
            assert_eq!(ledger.spent().calls, 1);
        }
    }
}
