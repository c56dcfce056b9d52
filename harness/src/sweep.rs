//! Plays a plan concurrently, and stores each trial as it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::answers::Answers;
use crate::plan::{Plan, PlannedModel};
use crate::store::{Status, StoreError, Writer};
use crate::trial::{self, Trial, TrialKey};

/// One case, model and repeat. Its stacks run one after another, so that they can share answers.
#[derive(Debug, Clone, Copy)]
pub struct Unit {
    pub case: usize,
    pub model: usize,
    pub repeat: u32,
}

impl Plan {
    /// Repeats come last, so that a run which stops early has covered the cases evenly.
    fn unit(&self, index: u64) -> Option<Unit> {
        let (models, cases) = (self.models.len() as u64, self.cases.len() as u64);
        let repeat =
            u32::try_from(index.checked_div(models * cases)?).ok().filter(|repeat| *repeat < self.options.repeats)?;
        let repeat = repeat.checked_add(self.options.first_repeat)?;
        Some(Unit { model: (index % models) as usize, case: (index / models % cases) as usize, repeat })
    }

    fn outage(&self) -> Option<&str> {
        self.models.iter().filter_map(PlannedModel::real).chain(&self.layer_model).find_map(|model| model.outage())
    }
}

/// Runs every trial of the plan. `on_stored` is told of each one once it is committed.
pub async fn sweep(
    plan: Arc<Plan>,
    mut writer: Writer,
    interrupt: CancellationToken,
    mut on_stored: impl FnMut(&Trial) + Send + 'static,
) -> Result<Status, StoreError> {
    let (sender, mut receiver) = mpsc::channel::<Trial>(plan.options.concurrency.max(64));
    let storing = tokio::task::spawn_blocking(move || {
        let (mut batch, mut stored) = (Vec::new(), 0);
        // Whatever ended during one commit goes into the next, so no trial waits for a batch to fill.
        while receiver.blocking_recv_many(&mut batch, 256) > 0 {
            writer.add(&batch)?;
            stored += batch.len() as u64;
            batch.drain(..).for_each(|trial| on_stored(&trial));
        }
        Ok((writer, stored))
    });

    let next = Arc::new(AtomicU64::new(0));
    let mut workers = JoinSet::new();
    for _ in 0..plan.options.concurrency {
        workers.spawn(work(Arc::clone(&plan), Arc::clone(&next), sender.clone(), interrupt.clone()));
    }
    drop(sender);
    while workers.join_next().await.is_some() {}

    let (writer, stored) = storing.await.map_err(|error| StoreError::Crashed(error.to_string()))??;
    let status = match plan.outage() {
        _ if stored == plan.trials() => Status::Finished,
        _ if interrupt.is_cancelled() => Status::Interrupted,
        Some(outage) => Status::Stopped(outage.into()),
        None => Status::Stopped("a worker crashed".into()),
    };
    writer.finish(&status)?;
    Ok(status)
}

async fn work(
    plan: Arc<Plan>,
    next: Arc<AtomicU64>,
    sender: mpsc::Sender<Trial>,
    interrupt: CancellationToken,
) -> Option<()> {
    loop {
        let Unit { case, model, repeat } = plan.unit(next.fetch_add(1, Ordering::Relaxed))?;
        if repeat - plan.options.first_repeat >= plan.options.repeats_of(&plan.cases[case]) {
            continue;
        }
        let mut answers = Answers::new(!plan.options.independent);
        for stack in 0..plan.stacks.len() {
            if interrupt.is_cancelled() || plan.outage().is_some() {
                return None;
            }
            let trial = trial::play(&plan, TrialKey { case, model, repeat, stack }, &mut answers, &interrupt).await?;
            sender.send(trial).await.ok()?;
        }
    }
}
