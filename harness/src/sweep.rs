//! Plays a plan concurrently, and scores and stores each trial as it ends.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tripline_core::case::Case;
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
use crate::schedule::{Schedule, trials_left};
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
        trials_left(&self.plan, &self.progress)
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
            plan,
            progress,
            ledger: Arc::clone(&ledger),
            journal,
            abandon: stop.abandon,
        });

        let supervisor = tokio::spawn(Arc::clone(&work).supervise(interrupt.clone()));
        // The recording ends when the last holder of the journal has gone.
        let has_played_all = tokio::spawn(work.play_units()).await.unwrap_or(false);
        supervisor.abort();
        let recorded = recording.await;
        let recorder = recorded.map_err(|crash| StoreError::Crashed(crash.to_string()))??;

        let status = if has_played_all {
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

/// What the units of a sweep share.
struct Work {
    plan: Plan,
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

    /// Keeps as many units in progress as the plan allows. Says whether all were played.
    async fn play_units(self: Arc<Self>) -> bool {
        let Self { plan, progress, .. } = &*self;
        let at_once = plan.trials_at_once();
        let mut schedule = Schedule::new(plan, progress);
        let mut playing = JoinSet::new();
        let mut is_whole = true;
        loop {
            while is_whole
                && playing.len() < at_once
                && let Some(unit) = schedule.next_unit(plan, progress)
            {
                let work = Arc::clone(&self);
                playing.spawn(async move { Some((unit, work.play_unit(unit).await?)) });
            }
            match playing.join_next().await {
                Some(Ok(Some((unit, score)))) => schedule.record(plan, progress, unit, &score),
                Some(Ok(None) | Err(_)) => is_whole = false,
                None => return is_whole,
            }
        }
    }

    /// Plays the unit's stacks one after another, and gives the last one's score. `None` when the
    /// run is stopping.
    async fn play_unit(&self, unit: Unit) -> Option<Score> {
        let stacks: Vec<usize> = self.progress.stacks_left(&self.plan, unit).collect();
        let answers = self.answers_for(unit);
        let mut answers = answers
            .inspect_err(|error| self.ledger.stop(error.to_string()))
            .ok()?;
        let case = self.plan.cases[unit.case].whole();
        let mut ground_truth = GroundTruth::default();
        let mut last_score = None;
        for stack in stacks {
            if self.ledger.stopped().is_some() {
                return None;
            }
            let key = unit.trial(stack);
            answers.start_trial(stack);
            let mut evidence =
                trial::play(&self.plan, key, &case, &mut answers, &self.abandon).await?;
            if answers.cut_short {
                return None;
            }
            ground_truth
                .test(&self.plan, key, &case, &mut evidence, &self.abandon)
                .await?;
            let (score, evidence) = self.score(&case, evidence).await?;
            let trial = Trial {
                key,
                score,
                evidence,
            };
            last_score = Some(self.journal.trial(trial, &case).await.ok()?);
        }
        last_score
    }

    /// A large trial is scored on a thread of its own, so that a signal need not wait for it. Its
    /// answers are stored, so dropping it costs nothing.
    async fn score(&self, case: &Arc<Case>, evidence: Evidence) -> Option<(Score, Evidence)> {
        if evidence.bytes_said() < LARGE_TRIAL_BYTES {
            return Some((score(case, &evidence), evidence));
        }
        let case = Arc::clone(case);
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
