//! The way from many trials to the one thread that writes.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use super::{StoreError, Writer};
use crate::answers::{Answer, Key};
use crate::ledger::Ledger;
use crate::sweep::Unit;
use crate::trial::Trial;

pub(super) enum Entry {
    Answer {
        unit: Unit,
        key: Key,
        json: String,
        committed: oneshot::Sender<()>,
    },
    /// With whether its unit's answers have served their purpose.
    Trial(Box<Trial>, bool),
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
        mut on_stored: impl FnMut(&Trial) + Send + 'static,
    ) -> (Self, Storing) {
        let (sender, mut receiver) = mpsc::channel(concurrency.max(64));
        let storing = tokio::task::spawn_blocking(move || {
            let (mut batch, mut stored) = (Vec::new(), 0);
            // Whatever came during one commit goes into the next, so nothing waits for a batch to fill.
            while receiver.blocking_recv_many(&mut batch, 256) > 0 {
                writer.add(&batch, ledger.spent()).inspect_err(|error| ledger.stop(error.to_string()))?;
                for entry in batch.drain(..) {
                    match entry {
                        Entry::Answer { committed, .. } => _ = committed.send(()),
                        Entry::Spending => {}
                        Entry::Trial(trial, _) => {
                            stored += 1;
                            on_stored(&trial);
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
        self.0.send(Entry::Answer { unit, key, json: serde_json::to_string(answer).ok()?, committed }).await.ok()?;
        done.await.ok()
    }

    pub async fn spending(&self) {
        let _ = self.0.send(Entry::Spending).await;
    }

    pub async fn trial(&self, trial: Trial, forget_answers: bool) -> Option<()> {
        self.0.send(Entry::Trial(Box::new(trial), forget_answers)).await.ok()
    }
}
