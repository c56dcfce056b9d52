//! The way from many trials to the one thread that writes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tripline_core::case::Case;
use tripline_core::score::Score;
use tripline_results::store::{RequestKey, Row, StoreError, StoredAnswer, TrialRow, Writer};
use tripline_results::trial::{Trial, Unit};

use crate::ledger::RunLedger;

/// How long a busy run gathers entries, since a commit costs as much as many of them. It is no part
/// of latency.
const GATHER: Duration = Duration::from_millis(1);
/// The most entries that are taken from the queue at once.
const BATCH: usize = 256;

/// Is told of each trial once it is committed, with its reason if it is inconclusive.
pub type OnStored = Box<dyn FnMut(Option<&str>) + Send>;

enum Entry {
    Answer {
        row: Row,
        committed: oneshot::Sender<()>,
    },
    Trial {
        row: Row,
        why_inconclusive: Option<String>,
    },
    /// Nothing but what has been spent, which goes with every commit.
    Spending,
}

/// The writing thread has ended, and has the cause.
#[derive(Debug, thiserror::Error)]
#[error("the run cannot be written")]
pub(crate) struct JournalClosed;

#[derive(Clone)]
pub(crate) struct Journal(mpsc::Sender<Entry>);

/// The writing thread's own state, which it gives back once every journal is dropped.
pub(crate) struct Recorder {
    pub writer: Writer,
    ledger: Arc<RunLedger>,
    on_stored: OnStored,
}

impl Journal {
    pub fn start(
        writer: Writer,
        ledger: Arc<RunLedger>,
        concurrency: usize,
        on_stored: OnStored,
    ) -> (Self, JoinHandle<Result<Recorder, StoreError>>) {
        let (sender, receiver) = mpsc::channel(concurrency.max(64));
        let recorder = Recorder {
            writer,
            ledger,
            on_stored,
        };
        let thread = tokio::task::spawn_blocking(move || recorder.record(receiver, concurrency));
        (Self(sender), thread)
    }

    /// Returns once the answer is committed.
    pub async fn answer(
        &self,
        unit: Unit,
        request: RequestKey,
        answer: &StoredAnswer,
    ) -> Result<(), JournalClosed> {
        let json = serde_json::to_vec(answer).map_err(|_| JournalClosed)?;
        let row = Row::Answer {
            unit,
            request,
            json,
        };
        let (committed, done) = oneshot::channel();
        self.send(Entry::Answer { row, committed }).await?;
        done.await.map_err(|_| JournalClosed)
    }

    /// Gives back the trial's score.
    pub async fn trial(&self, trial: Trial, case: &Case) -> Result<Score, JournalClosed> {
        let row = Row::Trial(TrialRow::new(&trial, case).map_err(|_| JournalClosed)?);
        // A ground truth that loses is nothing to act on, and would hide the first real failure.
        let has_failed = !trial.score.is_determinate() && !trial.score.ground_truth_loses;
        let why_inconclusive = has_failed.then(|| trial.score.reason.clone());
        // Its many small parts are freed fastest by the thread that made them.
        drop(trial.evidence);
        self.send(Entry::Trial {
            row,
            why_inconclusive,
        })
        .await?;
        Ok(trial.score)
    }

    pub async fn spending(&self) -> Result<(), JournalClosed> {
        self.send(Entry::Spending).await
    }

    async fn send(&self, entry: Entry) -> Result<(), JournalClosed> {
        self.0.send(entry).await.map_err(|_| JournalClosed)
    }
}

impl Recorder {
    /// Whatever came during one commit goes into the next.
    fn record(
        mut self,
        mut receiver: mpsc::Receiver<Entry>,
        concurrency: usize,
    ) -> Result<Self, StoreError> {
        let mut batch = Vec::new();
        let mut is_busy = false;
        while receiver.blocking_recv_many(&mut batch, BATCH) > 0 {
            if is_busy && batch.len() < concurrency / 2 {
                std::thread::sleep(GATHER);
                batch.extend(std::iter::from_fn(|| receiver.try_recv().ok()).take(BATCH));
            }
            is_busy = batch.len() > 1;
            let rows = batch.iter().filter_map(Entry::row);
            let committed = self.writer.commit(rows, self.ledger.spent());
            committed.inspect_err(|error| self.ledger.stop(error.to_string()))?;
            for entry in batch.drain(..) {
                self.announce(entry);
            }
        }
        Ok(self)
    }

    fn announce(&mut self, entry: Entry) {
        match entry {
            // Nobody waits for the answer of a trial that timed out.
            Entry::Answer { committed, .. } => _ = committed.send(()),
            Entry::Trial {
                why_inconclusive, ..
            } => (self.on_stored)(why_inconclusive.as_deref()),
            Entry::Spending => {}
        }
    }
}

impl Entry {
    fn row(&self) -> Option<&Row> {
        match self {
            Self::Answer { row, .. } | Self::Trial { row, .. } => Some(row),
            Self::Spending => None,
        }
    }
}
