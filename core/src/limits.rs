//! A run's limits on time and spending, as a model or a layer meets them. The harness implements
//! both.

use std::fmt::Debug;

use async_trait::async_trait;

/// Measures a trial's time against its time-out.
pub trait Clock: Debug + Send + Sync {
    /// The trial starts to queue, which does not count.
    fn pause(&self);

    /// The trial is at work again.
    fn resume(&self);
}

/// Counts a run's requests against its caps.
#[async_trait]
pub trait Ledger: Debug + Send + Sync {
    /// Counts a request that is about to be sent, unless the run is stopping.
    fn count_call(&self) -> Result<(), Stopping>;

    /// Takes back a request that was counted and not sent.
    fn take_back_call(&self);

    /// Returns once the run is stopping.
    async fn stopping(&self) -> Stopping;
}

/// The run sends no more requests, for this reason.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Stopping(pub String);
