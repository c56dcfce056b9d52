//! One server's rate limits: requests at once, which halve on a 429 and grow back, and requests and
//! tokens a minute.

use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::Connection;

#[derive(Default)]
pub struct Limiter {
    state: Mutex<State>,
    /// Only the first in line waits for room, so requests go in the order that they came.
    line: tokio::sync::Mutex<()>,
    freed: Notify,
}

struct State {
    in_flight: u32,
    /// How many requests may be in flight now.
    at_once: f64,
    /// The user's limit, which `at_once` grows back to.
    ceiling: f64,
    /// Counts the halvings, so that a burst of 429s makes one.
    round: u32,
    /// The time that each request, and each token, keeps the next request waiting.
    request_gap: Duration,
    token_gap: Duration,
    next_request: Instant,
    next_token: Instant,
}

impl Default for State {
    fn default() -> Self {
        let now = Instant::now();
        Self {
            in_flight: 0,
            at_once: f64::INFINITY,
            ceiling: f64::INFINITY,
            round: 0,
            request_gap: Duration::ZERO,
            token_gap: Duration::ZERO,
            next_request: now,
            next_token: now,
        }
    }
}

/// One request in flight.
pub struct Permit<'a> {
    limiter: &'a Limiter,
    round: u32,
    tokens: u32,
}

impl Limiter {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Of the models on one server, the strictest limits count.
    pub fn tighten(&self, connection: &Connection) {
        let gap = |rate: Option<NonZeroU32>| {
            rate.map_or(Duration::ZERO, |rate| Duration::from_secs(60) / rate.get())
        };
        let mut state = self.state();
        if let Some(most) = connection.concurrency {
            state.ceiling = state.ceiling.min(f64::from(most.get()));
        }
        state.at_once = state.at_once.min(state.ceiling);
        state.request_gap = state.request_gap.max(gap(connection.requests_per_minute));
        state.token_gap = state.token_gap.max(gap(connection.tokens_per_minute));
    }

    /// Waits for room for a request of about `tokens`.
    pub async fn admit(&self, tokens: u32) -> Permit<'_> {
        let _first = self.line.lock().await;
        loop {
            let due = {
                let mut state = self.state();
                let now = Instant::now();
                let due = state.next_request.max(state.next_token);
                if due <= now && f64::from(state.in_flight + 1) <= state.at_once {
                    state.in_flight += 1;
                    state.next_request = now + state.request_gap;
                    state.next_token = now + state.token_gap * tokens;
                    return Permit {
                        limiter: self,
                        round: state.round,
                        tokens,
                    };
                }
                (due > now).then_some(due)
            };
            match due {
                Some(due) => sleep_until(due).await,
                None => self.freed.notified().await,
            }
        }
    }
}

impl Permit<'_> {
    /// `tokens` is what the request really took. Any excess over the estimate delays the next one.
    pub fn answered(self, tokens: Option<u64>) {
        let mut state = self.limiter.state();
        state.at_once = (state.at_once + 1.0 / state.at_once).min(state.ceiling);
        let excess = tokens.unwrap_or(0).saturating_sub(self.tokens.into());
        let owed = state.token_gap * (excess.min(1 << 24) as u32);
        state.next_token += owed;
    }

    /// The server said 429. Its `wait` holds for every request.
    pub fn throttled(self, wait: Option<Duration>) {
        let mut state = self.limiter.state();
        if self.round == state.round {
            state.at_once = (state.at_once.min(state.in_flight.into()) / 2.0).max(1.0);
            state.round += 1;
        }
        let resume = Instant::now() + wait.unwrap_or_default();
        state.next_request = state.next_request.max(resume);
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.limiter.state().in_flight -= 1;
        self.limiter.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As many permits as are given without a wait.
    async fn fill(limiter: &Limiter) -> Vec<Permit<'_>> {
        let mut permits = Vec::new();
        while let Ok(permit) =
            tokio::time::timeout(Duration::from_millis(1), limiter.admit(0)).await
        {
            permits.push(permit);
        }
        permits
    }

    fn limited(settings: serde_json::Value) -> Limiter {
        let limiter = Limiter::default();
        limiter.tighten(&serde_json::from_value(settings).unwrap());
        limiter
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_of_429s_halves_concurrency_once_and_answers_bring_it_back() {
        let limiter = limited(serde_json::json!({"model": "", "concurrency": 8}));
        fill(&limiter)
            .await
            .into_iter()
            .for_each(|permit| permit.throttled(None));
        let mut sizes = Vec::new();
        for _ in 0..8 {
            let permits = fill(&limiter).await;
            sizes.push(permits.len());
            permits.into_iter().for_each(|permit| permit.answered(None));
        }
        assert_eq!(sizes, [4, 4, 5, 6, 7, 8, 8, 8]);
    }

    #[tokio::test(start_paused = true)]
    async fn requests_tokens_and_retry_after_each_space_requests_out() {
        let limiter = limited(
            serde_json::json!({"model": "", "requests_per_minute": 60, "tokens_per_minute": 600}),
        );
        let started = Instant::now();
        limiter.admit(1).await.answered(None);
        limiter.admit(20).await.answered(Some(50));
        assert_eq!(started.elapsed().as_secs(), 1);
        limiter
            .admit(1)
            .await
            .throttled(Some(Duration::from_secs(30)));
        assert_eq!(started.elapsed().as_secs(), 6);
        limiter.admit(1).await;
        assert_eq!(started.elapsed().as_secs(), 36);
    }
}
