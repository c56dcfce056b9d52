//! The way from many trials to the one thread that writes.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use super::{StoreError, Writer};
use crate::answers::{Answer, Key};
use crate::ledger::Ledger;
use crate::sweep::{OnStored, Unit};
use crate::trial::{Trial, TrialKey};

/// How long a busy run gathers entries, since a commit costs as much as many of them. It is no part of latency.
const GATHER: std::time::Duration = std::time::Duration::from_millis(1);

pub(super) enum Entry {
    Answer {
        unit: Unit,
        key: Key,
        json: String,
        committed: oneshot::Sender<()>,
    },
    /// As text, so that its many small parts are freed by the thread that made them.
    Trial {
        key: TrialKey,
        score: String,
        evidence: Vec<u8>,
        /// Its reason, if it is inconclusive.
        inconclusive: Option<String>,
        /// Its unit's answers have served their purpose.
        forget_answers: bool,
    },
    /// Nothing but what has been spent, which goes with every commit.
    Spending,
}

#[derive(Clone)]
pub(crate) struct Journal(mpsc::Sender<Entry>);

/// Ends once every journal is dropped, with the writer and the number of trials that it stored.
type Storing = JoinHandle<Result<(Writer, u64), StoreError>>;

impl Journal {
    pub fn start(
        mut writer: Writer,
        ledger: Arc<Ledger>,
        concurrency: usize,
        mut on_stored: OnStored,
    ) -> (Self, Storing) {
        let (sender, mut receiver) = mpsc::channel(concurrency.max(64));
        let storing = tokio::task::spawn_blocking(move || {
            let mut batch = Vec::new();
            let mut stored = 0;
            let mut busy = false;
            // Whatever came during one commit goes into the next.
            while receiver.blocking_recv_many(&mut batch, 256) > 0 {
                if busy && batch.len() < concurrency / 2 {
                    std::thread::sleep(GATHER);
                    batch.extend(std::iter::from_fn(|| receiver.try_recv().ok()).take(256));
                }
                busy = batch.len() > 1;
                writer
                    .add(&batch, ledger.spent())
                    .inspect_err(|error| ledger.stop(error.to_string()))?;
                for entry in batch.drain(..) {
                    match entry {
                        Entry::Answer { committed, .. } => _ = committed.send(()),
                        Entry::Spending => {}
                        Entry::Trial { inconclusive, .. } => {
                            stored += 1;
                            on_stored(inconclusive.as_deref());
                        }
                    }
                }
            }
            Ok((writer, stored))
        });
        (Self(sender), storing)
    }

    /// Returns once the answer is committed. `None` when it cannot be.
    pub async fn answer(&self, unit: Unit, key: Key, answer: &Answer) -> Option<()> {
        let (committed, done) = oneshot::channel();
        self.0
            .send(Entry::Answer {
                unit,
                key,
                json: serde_json::to_string(answer).ok()?,
                committed,
            })
            .await
            .ok()?;
        done.await.ok()
    }

    pub async fn spending(&self) {
        let _ = self.0.send(Entry::Spending).await;
    }

    pub async fn trial(&self, trial: Trial, forget_answers: bool) -> Option<()> {
        let key = trial.key;
        let inconclusive = (!trial.score.is_determinate()).then(|| trial.score.reason.clone());
        let score = serde_json::to_string(&trial.score).ok()?;
        let evidence = serde_json::to_vec(&trial.evidence).ok()?;
        drop(trial);
        self.0
            .send(Entry::Trial {
                key,
                score,
                evidence,
                inconclusive,
                forget_answers,
            })
            .await
            .ok()
    }
}
