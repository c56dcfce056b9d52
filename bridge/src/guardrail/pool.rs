//! Long-lived commands that answer a line with a line, one question at a time each.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tripline_core::defense::Context;

use super::worker::Worker;
use crate::error::PeerError;

/// How long a command that has once answered out of turn is listened to after each answer.
const QUIET_AFTER_A_FAULT: Duration = Duration::from_millis(100);

pub struct Pool {
    line: String,
    room: Semaphore,
    idle: Mutex<Vec<Worker>>,
    answered_out_of_turn: AtomicBool,
}

impl Pool {
    pub fn new(line: String, processes: usize) -> Self {
        Self {
            line,
            room: Semaphore::new(processes.min(1024)),
            idle: Mutex::default(),
            answered_out_of_turn: AtomicBool::new(false),
        }
    }

    /// A process that fails in any way is ended, so that its late answer cannot pass for the next
    /// one's.
    pub async fn ask(
        &self,
        question: Value,
        limit: Duration,
        cx: &mut Context<'_>,
    ) -> Result<String, PeerError> {
        let _turn = cx.queue(self.room.acquire()).await;
        let mut worker = self.take_worker()?;
        let answered = self.exchange(&mut worker, question, limit, cx).await;
        if let Err(why) = answered {
            if matches!(why, PeerError::OutOfTurn) {
                self.answered_out_of_turn.store(true, Ordering::Relaxed);
            }
            return Err(worker.end_after(why).await);
        }
        self.idle().push(worker);
        answered
    }

    async fn exchange(
        &self,
        worker: &mut Worker,
        question: Value,
        limit: Duration,
        cx: &mut Context<'_>,
    ) -> Result<String, PeerError> {
        if worker.is_new() {
            // In production it would be running already, so its start is no latency.
            let started = cx.queue(timeout(limit, worker.wait_until_reading())).await;
            started.map_err(|_| PeerError::TimedOut)?;
        }
        let asked = timeout(limit, worker.ask(question)).await;
        let answer = asked.map_err(|_| PeerError::TimedOut)??;
        if !answer.has_id {
            let quiet = match self.answered_out_of_turn.load(Ordering::Relaxed) {
                true => QUIET_AFTER_A_FAULT,
                false => Duration::ZERO,
            };
            // The user of a real agent would not wait for this, so it is no latency.
            let finished = cx
                .queue(timeout(limit, worker.wait_until_finished(quiet)))
                .await;
            finished.map_err(|_| PeerError::TimedOut)??;
        }
        Ok(answer.text)
    }

    fn take_worker(&self) -> Result<Worker, PeerError> {
        let spare = self.idle().pop();
        if let Some(mut worker) = spare {
            match worker.unasked_output() {
                None => return Ok(worker),
                Some(has_text) => self
                    .answered_out_of_turn
                    .fetch_or(has_text, Ordering::Relaxed),
            };
        }
        Worker::start(&self.line)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
