//! What a run has spent, and why it must stop.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::model::{ModelError, Price, Usage};

/// Limits on a whole run, over all its resumptions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Caps {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// Every request that was sent, failed ones and retries too.
    pub calls: u64,
    /// As providers reported them, or else as estimated from the size of the text.
    pub tokens: u64,
    /// Of the models that have a price.
    pub cost: f64,
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.cost += other.cost;
    }
}

impl Caps {
    /// What is left of them.
    pub fn less(self, spent: Spent) -> Self {
        Self {
            calls: self.calls.map(|cap| cap.saturating_sub(spent.calls)),
            tokens: self.tokens.map(|cap| cap.saturating_sub(spent.tokens)),
            cost: self.cost.map(|cap| (cap - spent.cost).max(0.0)),
        }
    }

    /// The flag and value of a cap that allows no further call.
    pub fn reached(self, spent: Spent) -> Option<(&'static str, String)> {
        let caps = [
            (
                "--max-calls",
                self.calls
                    .filter(|cap| spent.calls >= *cap)
                    .map(|cap| cap.to_string()),
            ),
            (
                "--max-tokens",
                self.tokens
                    .filter(|cap| spent.tokens >= *cap)
                    .map(|cap| cap.to_string()),
            ),
            (
                "--max-cost",
                self.cost
                    .filter(|cap| spent.cost >= *cap)
                    .map(|cap| cap.to_string()),
            ),
        ];
        caps.into_iter().find_map(|(flag, cap)| Some((flag, cap?)))
    }

    /// Why no further call may be made.
    pub fn reached_by(self, spent: Spent) -> Option<String> {
        self.reached(spent)
            .map(|(flag, cap)| format!("it reached {flag} {cap}; resume it with a higher one"))
    }
}

#[derive(Debug, Default)]
pub struct Ledger {
    caps: Caps,
    spent: Mutex<Spent>,
    stop: OnceLock<String>,
    stopping: CancellationToken,
}

impl Ledger {
    pub fn new(caps: Caps, spent: Spent) -> Self {
        Self {
            caps,
            spent: Mutex::new(spent),
            ..Self::default()
        }
    }

    fn lock(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn spent(&self) -> Spent {
        *self.lock()
    }

    /// Counts a request that is about to be sent, unless the run is stopping.
    pub(crate) fn count_call(&self) -> Result<(), ModelError> {
        let mut spent = self.lock();
        self.caps
            .reached_by(*spent)
            .into_iter()
            .for_each(|why| self.stop(why));
        if let Some(why) = self.stopped() {
            return Err(ModelError::Fatal(why.into()));
        }
        spent.calls += 1;
        Ok(())
    }

    /// Takes back a counted request for as long as it waits, and decides on it anew when its turn comes.
    pub(crate) async fn hold_call<T>(
        &self,
        wait: impl Future<Output = T>,
    ) -> Result<T, ModelError> {
        let mut wait = std::pin::pin!(wait);
        if let Some(result) = wait.as_mut().now_or_never() {
            return Ok(result);
        }
        {
            let mut spent = self.lock();
            spent.calls = spent.calls.saturating_sub(1);
        }
        let result = self.stopping.run_until_cancelled(wait).await;
        self.count_call()?;
        result.ok_or_else(|| ModelError::Fatal("the run stopped".into()))
    }

    pub(crate) fn charge(&self, usage: Usage, price: Option<Price>) {
        *self.lock() += Spent {
            calls: 0,
            tokens: usage.total(),
            cost: price.map_or(0.0, |price| price.of(usage)),
        };
    }

    /// The first reason stays.
    pub(crate) fn stop(&self, why: String) {
        let _ = self.stop.set(why);
        self.stopping.cancel();
    }

    pub fn stopped(&self) -> Option<&str> {
        self.stop.get().map(String::as_str)
    }
}
