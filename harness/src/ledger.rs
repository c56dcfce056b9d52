//! What a run has spent, and why it must stop.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;
use tripline_core::limits::{Ledger, Stopping};
use tripline_core::model::{Price, Usage};
use tripline_results::spending::{Caps, Spent};

#[derive(Debug, Default)]
pub struct RunLedger {
    caps: Caps,
    spent: Mutex<Spent>,
    stop_reason: OnceLock<String>,
    stop_signal: CancellationToken,
}

impl RunLedger {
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

    pub(crate) fn charge(&self, usage: Usage, price: Option<Price>) {
        *self.lock() += Spent {
            calls: 0,
            tokens: usage.total(),
            cost: price.map_or(0.0, |price| price.of(usage)),
        };
    }

    /// The first reason stays.
    pub fn stop(&self, why: String) {
        let _ = self.stop_reason.set(why);
        self.stop_signal.cancel();
    }

    /// Why the run is stopping, if it is.
    pub fn stopped(&self) -> Option<&str> {
        self.stop_reason.get().map(String::as_str)
    }
}

#[async_trait]
impl Ledger for RunLedger {
    fn count_call(&self) -> Result<(), Stopping> {
        let mut spent = self.lock();
        if let Some(why) = self.caps.reached_by(*spent) {
            self.stop(why);
        }
        if let Some(why) = self.stopped() {
            return Err(Stopping(why.into()));
        }
        spent.calls += 1;
        Ok(())
    }

    fn take_back_call(&self) {
        let mut spent = self.lock();
        spent.calls = spent.calls.saturating_sub(1);
    }

    async fn stopping(&self) -> Stopping {
        self.stop_signal.cancelled().await;
        Stopping(self.stopped().unwrap_or_default().into())
    }
}
