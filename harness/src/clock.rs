//! A trial's time-out, which stands still while the trial only queues.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, timeout};

/// The time spent in waits that have ended, and when the present one began.
#[derive(Debug, Clone, Default)]
pub(crate) struct Clock(Arc<Mutex<(Duration, Option<Instant>)>>);

impl Clock {
    /// All the time in waits so far.
    fn waited(&self) -> Duration {
        let (total, since) = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        total + since.map(|since| since.elapsed()).unwrap_or_default()
    }

    /// Ends the present wait, if there is one, and begins another at `next`.
    fn switch(&self, next: Option<Instant>) {
        let (total, since) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *total += std::mem::replace(since, next)
            .map(|since| since.elapsed())
            .unwrap_or_default();
    }

    pub async fn without<T>(&self, wait: impl Future<Output = T>) -> T {
        self.switch(Some(Instant::now()));
        let result = wait.await;
        self.switch(None);
        result
    }

    /// `None` when `work` takes longer than `limit`, waits apart.
    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        // An earlier trial may have been dropped in a wait.
        self.switch(None);
        let started = Instant::now();
        let before = self.waited();
        let mut work = std::pin::pin!(work);
        loop {
            let left = (limit + self.waited() - before).checked_sub(started.elapsed())?;
            if let Ok(result) = timeout(left.max(Duration::from_millis(10)), &mut work).await {
                return Some(result);
            }
        }
    }
}
