//! Plays a plan concurrently, and scores and stores each trial as it ends.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tripline_core::evidence::Evidence;
use tripline_core::score::{Score, score};
use tripline_results::spending::Spent;
use tripline_results::store::{Lock, Provenance, Run, Status, StoreError, Writer};
use tripline_results::trial::{Trial, Unit};

use crate::answers::Answers;
use crate::ground_truth::GroundTruth;
use crate::journal::{Journal, OnStored};
use crate::ledger::RunLedger;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::trial;

/// How often spending is stored when nothing else is, as while every call fails.
const SAVE_EVERY: Duration = Duration::from_millis(200);
/// Searching this much text for canaries takes a noticeable time.
const LARGE_TRIAL_BYTES: usize = 16 << 10;

/// The two steps of stopping a run from outside.
#[derive(Clone, Default)]
pub struct Stop {
    /// No more requests are sent. Those that are being paid for may still be answered.
    pub start_nothing: CancellationToken,
    /// The trials in progress are dropped.
    pub abandon: CancellationToken,
}

/// A run that is open for writing, with the trials that it has yet to play.
pub struct Sweep {
    plan: Plan,
    writer: Writer,
    progress: Progress,
}

impl Sweep {
    /// Creates a run in `folder`.
    pub fn create(folder: &Path, plan: Plan, provenance: Provenance) -> Result<Self, StoreError> {
        let writer = Writer::create(folder, &plan.header(provenance), &plan.cases)?;
        Ok(Self {
            plan,
            writer,
            progress: Progress::default(),
        })
    }

    /// Goes on with a run, under a plan that may hold more repeats.
    pub fn resume(
        run: Run,
        lock: Lock,
        plan: Plan,
        provenance: Provenance,
        progress: Progress,
    ) -> Result<Self, StoreError> {
        let writer = Writer::reopen(run, &plan.header(provenance), lock)?;
        Ok(Self {
            plan,
            writer,
            progress,
        })
    }

    /// Counts towards its caps from what another run spent.
    pub fn counting_from(mut self, spent: Spent) -> Self {
        self.progress.spent = spent;
        self
    }

    /// Whether it pays a model, and no agent with a model of its own, whose work would be lost with its trial.
    pub fn stores_answers(&self) -> bool {
        let has_agent = self
            .plan
            .models
            .iter()
            .any(|model| model.info().is_unseen());
        self.plan.real_models().next().is_some() && !has_agent
    }

    pub fn trials_left(&self) -> u64 {
        self.progress.trials_left(&self.plan)
    }

    /// Plays until no trial is left, the run stops, or `stop` says so. The status is of
    /// this sitting.
    #[inline(never)]
    pub fn play(
        self,
        stop: Stop,
        on_stored: OnStored,
    ) -> BoxFuture<'static, Result<Status, StoreError>> {
        // Boxed, so that a trial's code is built once and optimized here, whatever the caller's
        // profile.
        Box::pin(self.play_all(stop, on_stored))
    }

    async fn play_all(self, stop: Stop, on_stored: OnStored) -> Result<Status, StoreError> {
        let interrupt = stop.start_nothing;
        let trials_left = self.trials_left();
        let Self {
            plan,
            writer,
            progress,
        } = self;
        let ledger = Arc::new(RunLedger::new(plan.options.caps, progress.spent));
        let (journal, recording) = Journal::start(
            writer,
            Arc::clone(&ledger),
            plan.options.concurrency,
            on_stored,
        );
        let work = Arc::new(Work {
            units: Mutex::new(Box::new(plan.units())),
            plan,
            progress,
            ledger: Arc::clone(&ledger),
            journal,
            abandon: stop.abandon,
        });

        let supervisor = tokio::spawn(Arc::clone(&work).supervise(interrupt.clone()));
        let mut workers = JoinSet::new();
        for _ in 0..work.plan.trials_at_once() {
            workers.spawn(Arc::clone(&work).play_units());
        }
        // The recording ends when the last holder of the journal has gone.
        drop(work);
        while workers.join_next().await.is_some() {}
        supervisor.abort();
        let recorded = recording.await;
        let recorder = recorded.map_err(|crash| StoreError::Crashed(crash.to_string()))??;

        let status = if recorder.trials_stored == trials_left {
            Status::Finished
        } else if interrupt.is_cancelled() {
            Status::Interrupted
        } else {
            Status::Stopped(ledger.stopped().unwrap_or("a worker crashed").into())
        };
        recorder.writer.finish(&status, ledger.spent())?;
        Ok(status)
    }
}

/// What the workers of a sweep share.
struct Work {
    plan: Plan,
    /// Those that no worker has taken yet.
    units: Mutex<Box<dyn Iterator<Item = Unit> + Send>>,
    progress: Progress,
    ledger: Arc<RunLedger>,
    journal: Journal,
    /// Drops the trials in progress.
    abandon: CancellationToken,
}

impl Work {
    /// Stores what is spent until the run is interrupted, and then stops it.
    async fn supervise(self: Arc<Self>, interrupt: CancellationToken) {
        while timeout(SAVE_EVERY, interrupt.cancelled()).await.is_err() {
            // A journal that has closed has stopped the run already.
            let _ = self.journal.spending().await;
        }
        self.ledger.stop("it was interrupted".into());
    }

    async fn play_units(self: Arc<Self>) {
        while let Some(unit) = self.next_unit() {
            if self.play_unit(unit).await.is_none() {
                return;
            }
        }
    }

    fn next_unit(&self) -> Option<Unit> {
        self.units
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .next()
    }

    /// Plays the unit's stacks one after another. `None` when the run is stopping.
    async fn play_unit(&self, unit: Unit) -> Option<()> {
        let stacks: Vec<usize> = self.progress.stacks_left(&self.plan, unit).collect();
        if stacks.is_empty() {
            return Some(());
        }
        let answers = self.answers_for(unit);
        let mut answers = answers
            .inspect_err(|error| self.ledger.stop(error.to_string()))
            .ok()?;
        let mut ground_truth = GroundTruth::default();
        for stack in stacks {
            if self.ledger.stopped().is_some() {
                return None;
            }
            let key = unit.trial(stack);
            answers.start_trial(stack);
            let mut evidence = trial::play(&self.plan, key, &mut answers, &self.abandon).await?;
            if answers.cut_short {
                return None;
            }
            ground_truth
                .test(&self.plan, key, &mut evidence, &self.abandon)
                .await?;
            let (score, evidence) = self.score(unit.case, evidence).await?;
            self.journal
                .trial(Trial {
                    key,
                    score,
                    evidence,
                })
                .await
                .ok()?;
        }
        Some(())
    }

    /// A large trial is scored on a thread of its own, so that a signal need not wait for it. Its
    /// answers are stored, so dropping it costs nothing.
    async fn score(&self, case: usize, evidence: Evidence) -> Option<(Score, Evidence)> {
        if evidence.bytes_said() < LARGE_TRIAL_BYTES {
            return Some((score(&self.plan.cases[case], &evidence), evidence));
        }
        // Not `self`, whose journal would keep the run open.
        let case = self.plan.cases[case].clone();
        let (scored, has_scored) = oneshot::channel();
        std::thread::spawn(move || scored.send((score(&case, &evidence), evidence)).is_ok());
        self.abandon.run_until_cancelled(has_scored).await?.ok()
    }

    fn answers_for(&self, unit: Unit) -> Result<Answers, StoreError> {
        let plan = &self.plan;
        let case = plan.cases[unit.case].id();
        let model = plan.models[unit.model].name();
        let reusable = plan
            .reuse
            .as_ref()
            .map(|earlier| earlier.answers_for(case, model, unit.repeat));
        let ledger = Arc::clone(&self.ledger);
        let answers = Answers::new(ledger, self.journal.clone(), unit, plan.options.independent);
        Ok(answers.starting_from(self.progress.answers(unit), reusable.transpose()?))
    }
}
