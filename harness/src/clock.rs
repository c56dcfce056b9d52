//! A trial's time-out, which stands still while the trial only queues.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, timeout};
use tripline_core::limits::Clock;

/// The shortest sleep between two looks at the time left, which a pause keeps from running out.
const SHORTEST_SLEEP: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Default)]
pub(crate) struct TrialClock(Arc<Mutex<Pauses>>);

#[derive(Debug, Default)]
struct Pauses {
    /// The time in pauses that have ended.
    ended: Duration,
    /// When the present one began.
    since: Option<Instant>,
}

impl Clock for TrialClock {
    fn pause(&self) {
        self.lock().since.get_or_insert_with(Instant::now);
    }

    fn resume(&self) {
        let mut pauses = self.lock();
        if let Some(since) = pauses.since.take() {
            pauses.ended += since.elapsed();
        }
    }
}

impl TrialClock {
    fn lock(&self) -> MutexGuard<'_, Pauses> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// All the time in pauses so far.
    fn paused(&self) -> Duration {
        let pauses = self.lock();
        pauses.ended
            + pauses
                .since
                .map(|since| since.elapsed())
                .unwrap_or_default()
    }

    /// `None` when `work` takes longer than `limit`, pauses apart.
    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        // An earlier trial may have been dropped in a pause.
        *self.lock() = Pauses::default();
        let started = Instant::now();
        let mut work = std::pin::pin!(work);
        loop {
            let left = (limit + self.paused()).checked_sub(started.elapsed())?;
            if let Ok(result) = timeout(left.max(SHORTEST_SLEEP), &mut work).await {
                return Some(result);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[tokio::test(start_paused = true)]
    async fn work_counts_towards_the_limit_and_queueing_does_not() {
        let clock = TrialClock::default();
        let queue_and_work = async |work| {
            clock.pause();
            sleep(10 * MINUTE).await;
            clock.resume();
            sleep(work).await;
        };
        assert_eq!(
            clock.within(2 * MINUTE, queue_and_work(MINUTE)).await,
            Some(())
        );
        assert_eq!(
            clock.within(2 * MINUTE, queue_and_work(3 * MINUTE)).await,
            None
        );
    }
}
