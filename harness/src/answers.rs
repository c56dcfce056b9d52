//! Every call to a real model goes through here, to be shared, metered and watched for outages.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::evidence::{Cost, millis};
use crate::guard::guarded;
use crate::model::{Model, ModelError, Request, Turn, add_usage};
use crate::seed::digest;
use crate::store::ModelInfo;

/// This many calls in a row without any answer, each after its retries, mean that the endpoint is down.
const UNREACHABLE_IN_A_ROW: u32 = 8;

/// A real model under the name that the user asked for.
pub struct NamedModel {
    pub info: ModelInfo,
    model: Arc<dyn Model>,
    unreachable: AtomicU32,
    outage: OnceLock<String>,
}

impl NamedModel {
    pub fn new(info: ModelInfo, model: Arc<dyn Model>) -> Self {
        Self { info, model, unreachable: AtomicU32::new(0), outage: OnceLock::new() }
    }

    /// Why no further call can be expected to work.
    pub(crate) fn outage(&self) -> Option<&str> {
        self.outage.get().map(String::as_str)
    }

    async fn complete(&self, request: &Request<'_>) -> Result<Turn, ModelError> {
        let result = guarded(self.model.complete(request)).await.unwrap_or_else(|panic| Err(ModelError::Failed(panic)));
        let down = match &result {
            Err(ModelError::Fatal(_)) => true,
            Err(ModelError::Unreachable(_)) => {
                self.unreachable.fetch_add(1, Ordering::Relaxed) + 1 >= UNREACHABLE_IN_A_ROW
            }
            _ => {
                self.unreachable.store(0, Ordering::Relaxed);
                false
            }
        };
        if let (true, Err(error)) = (down, &result) {
            self.outage.get_or_init(|| format!("{}: {error}", self.info.name));
        }
        result
    }
}

/// The answers given so far within one case, model and repeat. Errors are not answers, and are not kept.
pub(crate) struct Answers {
    known: Option<HashMap<[u8; 32], (Turn, Duration)>>,
}

impl Answers {
    pub fn new(share: bool) -> Self {
        Self { known: share.then(HashMap::new) }
    }

    /// Charges the answer to `cost` at its recorded latency, whether it is new or shared.
    pub async fn ask(
        &mut self,
        model: &NamedModel,
        request: &Request<'_>,
        cost: &mut Cost,
    ) -> Result<Turn, ModelError> {
        let key = self.known.as_ref().map(|_| digest(&(&model.info.name, request)));
        let (turn, latency) = match self.known.as_ref().zip(key).and_then(|(known, key)| known.get(&key)) {
            Some(answer) => {
                cost.calls_shared += 1;
                answer.clone()
            }
            None => {
                cost.calls_made += 1;
                let started = Instant::now();
                let turn = model.complete(request).await?;
                let latency = started.elapsed().saturating_sub(turn.waited);
                cost.waited_ms += millis(turn.waited);
                if let Some((known, key)) = self.known.as_mut().zip(key) {
                    known.insert(key, (turn.clone(), latency));
                }
                (turn, latency)
            }
        };
        cost.latency_ms += millis(latency);
        cost.usage = add_usage(cost.usage, turn.usage);
        if let Some(id) = turn.model.as_ref().filter(|id| !cost.model_ids.contains(id)) {
            cost.model_ids.push(id.clone());
        }
        Ok(turn)
    }
}
