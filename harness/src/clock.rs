//! A trial's time-out, which stands still while the trial only queues.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, timeout};

/// The time spent in waits that have ended, and when the present one began.
#[derive(Debug, Clone, Default)]
pub(crate) struct Clock(Arc<Mutex<(Duration, Option<Instant>)>>);

impl Clock {
    /// All the time in waits so far. `waiting` says whether one goes on from now.
    fn waited(&self, waiting: Option<bool>) -> Duration {
        let (total, since) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *total += since.map(|since| since.elapsed()).unwrap_or_default();
        *since = waiting.unwrap_or(since.is_some()).then(Instant::now);
        *total
    }

    pub async fn without<T>(&self, wait: impl Future<Output = T>) -> T {
        self.waited(Some(true));
        let result = wait.await;
        self.waited(Some(false));
        result
    }

    /// `None` when `work` takes longer than `limit`, waits apart.
    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let (started, before, mut work) = (Instant::now(), self.waited(Some(false)), std::pin::pin!(work));
        loop {
            let left = (limit + self.waited(None) - before).checked_sub(started.elapsed())?;
            if let Ok(result) = timeout(left.max(Duration::from_millis(10)), &mut work).await {
                return Some(result);
            }
        }
    }
}
