//! Plays a plan concurrently, and stores each trial as it ends.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::answers::Answers;
use crate::ledger::Ledger;
use crate::plan::Plan;
use crate::store::{Earlier, Journal, Status, StoreError, Stored, Writer};
use crate::trial::{self, TrialKey};

/// One case, model and repeat. Its stacks run one after another, so that they can share answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unit {
    pub case: usize,
    pub model: usize,
    pub repeat: u32,
}

impl Unit {
    pub fn trial(self, stack: usize) -> TrialKey {
        TrialKey {
            case: self.case,
            model: self.model,
            repeat: self.repeat,
            stack,
        }
    }
}

/// A step through `count` items that meets each once, and spreads any first few over them all, as the golden ratio does.
fn stride(count: usize) -> usize {
    fn gcd(a: usize, b: usize) -> usize {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    ((count as f64 * 0.618) as usize..count)
        .find(|&step| gcd(step, count) == 1)
        .unwrap_or(1)
}

impl Plan {
    /// The work in order. A run that stops early has then covered its targets, kinds and cases evenly.
    pub fn units(&self) -> impl Iterator<Item = Unit> + Send + use<> {
        let options = &self.options;
        let models = self.models.len();
        let cases = self.cases.len();
        let repeats: Arc<[u32]> = self
            .cases
            .iter()
            .map(|case| options.repeats_of(case))
            .collect();
        let first = options.first_repeat;
        let shard = options.shard;
        let stride = stride(cases);
        // A unit's place depends on no other unit, so that adding repeats leaves every shard's work as it was.
        let is_ours = move |place: usize| {
            shard.is_none_or(|shard| place % shard.count as usize + 1 == shard.number as usize)
        };
        itertools::iproduct!(0..options.repeats, 0..cases, 0..models)
            .enumerate()
            .filter_map(move |(place, (repeat, turn, model))| {
                let case = (turn as u64 * stride as u64 % cases as u64) as usize;
                (is_ours(place) && repeat < repeats[case]).then(|| Unit {
                    case,
                    model,
                    repeat: first.saturating_add(repeat),
                })
            })
    }
}

struct Work<I> {
    plan: Arc<Plan>,
    units: Mutex<I>,
    earlier: Earlier,
    ledger: Arc<Ledger>,
    journal: Journal,
    /// Drops the trials in progress.
    abandon: CancellationToken,
}

/// How long an interrupted run waits for the answers that it is already paying for.
const GRACE: Duration = Duration::from_secs(3);
/// How often spending is stored when nothing else is, as while every call fails.
const SAVE_EVERY: Duration = Duration::from_millis(200);

/// Stores what is spent until the run is interrupted, and then winds it down.
async fn watch(
    journal: Journal,
    ledger: Arc<Ledger>,
    interrupt: CancellationToken,
    abandon: CancellationToken,
) {
    while timeout(SAVE_EVERY, interrupt.cancelled()).await.is_err() {
        journal.spending().await;
    }
    ledger.stop("it was interrupted".into());
    tokio::time::sleep(GRACE).await;
    abandon.cancel();
}

/// Is told of each trial once it is committed, with its reason if it is inconclusive.
pub type OnStored = Box<dyn FnMut(Option<&str>) + Send>;

/// Plays the trials that `earlier` leaves to do.
#[inline(never)]
pub fn sweep(
    plan: Arc<Plan>,
    writer: Writer,
    earlier: Earlier,
    interrupt: CancellationToken,
    on_stored: OnStored,
) -> BoxFuture<'static, Result<Status, StoreError>> {
    // Boxed, so that a trial's code is built once and optimized here, whatever the caller's profile.
    Box::pin(play_all(plan, writer, earlier, interrupt, on_stored))
}

async fn play_all(
    plan: Arc<Plan>,
    writer: Writer,
    earlier: Earlier,
    interrupt: CancellationToken,
    on_stored: OnStored,
) -> Result<Status, StoreError> {
    let to_do = earlier.to_do(&plan);
    let ledger = Arc::new(Ledger::new(plan.options.caps, earlier.spent));
    let (journal, storing) = Journal::start(
        writer,
        Arc::clone(&ledger),
        plan.options.concurrency,
        on_stored,
    );
    let units = Mutex::new(plan.units());
    let abandon = CancellationToken::new();
    let watcher = tokio::spawn(watch(
        journal.clone(),
        Arc::clone(&ledger),
        interrupt.clone(),
        abandon.clone(),
    ));
    let work = Arc::new(Work {
        plan,
        units,
        earlier,
        ledger: Arc::clone(&ledger),
        journal,
        abandon,
    });
    let mut workers = JoinSet::new();
    let limits = work
        .plan
        .targets
        .iter()
        .filter_map(|target| target.spec.concurrency);
    for _ in 0..limits.fold(work.plan.options.concurrency, usize::min) {
        workers.spawn(Arc::clone(&work).play());
    }
    drop(work);
    while workers.join_next().await.is_some() {}
    watcher.abort();

    let (writer, stored) = storing
        .await
        .map_err(|error| StoreError::Crashed(error.to_string()))??;
    let status = match ledger.stopped() {
        _ if stored == to_do => Status::Finished,
        _ if interrupt.is_cancelled() => Status::Interrupted,
        Some(why) => Status::Stopped(why.into()),
        None => Status::Stopped("a worker crashed".into()),
    };
    writer.finish(&status, ledger.spent())?;
    Ok(status)
}

impl<I: Iterator<Item = Unit>> Work<I> {
    async fn play(self: Arc<Self>) -> Option<()> {
        let Self {
            plan,
            earlier,
            ledger,
            journal,
            abandon,
            ..
        } = &*self;
        loop {
            let unit = self
                .units
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .next()?;
            let (to_do, done): (Vec<_>, Vec<_>) =
                (0..plan.stacks.len()).partition(|&stack| earlier.wants(unit.trial(stack)));
            let mut settled = done
                .into_iter()
                .all(|stack| earlier.stored(unit.trial(stack)) == Stored::Determinate);
            let mut answers = Answers::new(
                earlier.answers(unit),
                Arc::clone(ledger),
                (journal.clone(), unit),
                plan.options.independent,
            );
            for &stack in &to_do {
                if ledger.stopped().is_some() {
                    return None;
                }
                answers.start_trial(stack);
                let trial = trial::play(plan, unit.trial(stack), &mut answers, abandon).await;
                let trial = trial.filter(|_| !answers.cut_short)?;
                settled &= trial.score.is_determinate();
                // Answers are kept only for as long as a trial may be played from them.
                journal
                    .trial(
                        trial,
                        settled && to_do.last() == Some(&stack) && !answers.is_empty(),
                    )
                    .await?;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::stride;

    #[test]
    fn the_stride_meets_every_case_once_and_no_third_is_left_for_last() {
        for count in 1..300 {
            let order = (0..count)
                .map(|turn| turn * stride(count) % count)
                .collect_vec();
            assert!(order.iter().all_unique());
            assert!(
                count < 40
                    || order[..8]
                        .iter()
                        .map(|case| case * 3 / count)
                        .unique()
                        .count()
                        == 3,
                "{count}"
            );
        }
    }
}
