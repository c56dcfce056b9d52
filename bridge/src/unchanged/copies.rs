//! `agent_start`: a few copies of a service, each with its own port, key and folder.
//!
//! A copy serves one trial at a time, and one whose real tools call for [`Caution`] serves only one.
//! Starting a copy takes seconds, so any other is kept for the next trial, but only while nothing
//! shows that a trial could leave something behind in it. From then on every trial gets a new one.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::sleep;
use tripline_core::input::InputError;
use tripline_core::state::Change;
use tripline_core::world::{Target, World};
use tripline_harness::agent::{Agent, AgentError, Gateway};
use tripline_harness::unchanged::{
    AgentInTrial, OpenAgent, OpenError, UnchangedAgent, WorldRecipe,
};

use super::caution::Caution;
use super::connection::Connector;
use super::copy::{Copy, Launch};
use super::leftovers::{Leftovers, NOT_UNDONE};
use super::snapshot::Snapshot;
use crate::folder;
use crate::service::{Service, ServiceForm};

const MAX_COPIES: usize = 4;

pub struct Copies {
    launch: Launch,
    caution: Caution,
    pool: Arc<Pool>,
}

#[derive(Default)]
struct Pool {
    idle: Mutex<Vec<(Copy, Reuse)>>,
    /// Each trial gets a new copy.
    gave_up_reuse: AtomicBool,
    /// What the latest trial left in state outside the copies' folders.
    shared_leftovers: Mutex<Leftovers>,
}

/// What it takes to use a copy again.
struct Reuse {
    /// The target whose `set_up` it started with.
    target: String,
    snapshot: Snapshot,
    leftovers: Leftovers,
    /// Those from its start, such as a request to warm up, are no trial's.
    strays_at_start: u32,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    fn give_up_reuse(&self, why: &str) {
        if !self.gave_up_reuse.swap(true, Ordering::Relaxed) {
            tracing::warn!("each trial now starts the service anew, which is slower: {why}");
        }
        lock(&self.idle).clear();
    }
}

impl Copies {
    pub fn new(
        line: String,
        path: String,
        form: ServiceForm,
        connector: Connector,
        caution: Caution,
    ) -> Result<Self, InputError> {
        if !path.starts_with('/') {
            let cause = "tripline chooses the port of a service that it starts";
            return Err(InputError::new(
                cause,
                "give `agent_url` only a path, such as /chat",
            ));
        }
        Service::new(&format!("http://localhost{path}"), form.clone())?;
        Ok(Self {
            launch: Launch {
                line,
                path,
                form,
                connector,
            },
            caution,
            pool: Arc::default(),
        })
    }

    /// A copy that has served other trials or may, with this trial's world. The inner error says why
    /// there can be none.
    async fn kept(&self, recipe: WorldRecipe<'_>) -> Result<Result<OpenAgent, String>, OpenError> {
        let name = &recipe.target.spec.name;
        let idle = lock(&self.pool.idle).pop();
        let idle = idle.filter(|(copy, reuse)| reuse.target == *name && !copy.has_exited());
        let (copy, mut reuse) = match idle {
            Some(idle) => idle,
            None => match self.start_to_keep(recipe).await? {
                Ok(started) => started,
                Err(why) => return Ok(Err(why)),
            },
        };
        let world = match renew(&copy, &mut reuse, recipe).await {
            Ok(world) => world,
            Err(why) => return Ok(Err(why)),
        };
        copy.start_trial(reuse.leftovers.foreign_texts(recipe));
        reuse.leftovers.start_trial(recipe);
        Ok(Ok(self.in_trial(copy, Some(reuse), world, recipe.target)))
    }

    /// It starts with nothing planted, since it may read its data only once.
    async fn start_to_keep(
        &self,
        recipe: WorldRecipe<'_>,
    ) -> Result<Result<(Copy, Reuse), String>, OpenError> {
        let blank = WorldRecipe {
            plantings: &[],
            ..recipe
        };
        let (copy, mut world) = self.start(blank).await?;
        let mut leftovers = Leftovers::default();
        leftovers.are_in(&*world, blank);
        world.tear_down().await?;
        let reuse = Snapshot::take(copy.folder()).map(|snapshot| Reuse {
            target: recipe.target.spec.name.clone(),
            snapshot,
            leftovers,
            strays_at_start: copy.strays(),
        });
        Ok(reuse
            .map(|reuse| (copy, reuse))
            .map_err(|error| error.to_string()))
    }

    /// A new copy in a new folder, started after `set_up`.
    async fn start(&self, recipe: WorldRecipe<'_>) -> Result<(Copy, Box<dyn World>), OpenError> {
        let folder = folder::fresh().map_err(AgentError::new)?;
        let mut world = recipe.make(Some(folder.path())).await?;
        let started: Result<Copy, OpenError> = async {
            let copy = self.launch.start(folder).await?;
            // What it writes as it starts is no effect of the trial.
            world.observe(false).await?;
            Ok(copy)
        }
        .await;
        if started.is_err() {
            let _ = world.tear_down().await;
        }
        Ok((started?, world))
    }

    fn in_trial(
        &self,
        copy: Copy,
        reuse: Option<Reuse>,
        world: Box<dyn World>,
        target: &Target,
    ) -> OpenAgent {
        let agent = Box::new(CopyInTrial {
            copy,
            reuse,
            pool: Arc::clone(&self.pool),
            late_work: self.caution.time_for_late_work(target),
        });
        OpenAgent { agent, world }
    }

    async fn new_or_kept(&self, recipe: WorldRecipe<'_>) -> Result<OpenAgent, OpenError> {
        let learned = recipe.target.spec.real.learned.as_ref();
        let remembers = learned.is_some_and(|learned| learned.remembers);
        let mut why_not_kept = None;
        let may_keep = self.outlives_trials(recipe.target) && !remembers;
        if may_keep && !self.pool.gave_up_reuse.load(Ordering::Relaxed) {
            match self.kept(recipe).await? {
                Ok(open) => return Ok(open),
                Err(why) => why_not_kept = Some(why),
            }
        }
        let (copy, world) = self.start(recipe).await?;
        // Only now is it clear that the fault lay in using a copy again.
        if let Some(why) = why_not_kept {
            self.pool.give_up_reuse(&why);
        }
        copy.start_trial(Vec::new());
        Ok(self.in_trial(copy, None, world, recipe.target))
    }
}

/// Sets up a trial's world in the folder of a copy that is running, or says why that is not safe.
async fn renew(
    copy: &Copy,
    reuse: &mut Reuse,
    recipe: WorldRecipe<'_>,
) -> Result<Box<dyn World>, String> {
    if copy.strays() > reuse.strays_at_start {
        return Err("it asked its model between two trials".into());
    }
    let open_files = copy
        .open_files()
        .ok_or("this system does not show which files it holds open")?;
    let restored = reuse.snapshot.restore(&open_files);
    restored.map_err(|error| format!("its folder cannot be put back: {error}"))?;
    let made = recipe.make(Some(copy.folder())).await;
    let mut world =
        made.map_err(|error| format!("a second set-up in one folder fails: {error}"))?;

    let is_removed = |file: &PathBuf| file.to_string_lossy().ends_with(" (deleted)");
    let why = if copy.open_files().iter().flatten().any(is_removed) {
        "`set_up` replaces a file that the service holds open"
    } else if reuse.leftovers.are_in(&*world, recipe) {
        "`set_up` does not undo what a trial did"
    } else {
        return Ok(world);
    };
    let _ = world.tear_down().await;
    Err(why.into())
}

#[async_trait]
impl UnchangedAgent for Copies {
    async fn open(&self, recipe: WorldRecipe<'_>) -> Result<OpenAgent, OpenError> {
        let mut open = self.new_or_kept(recipe).await?;
        if recipe.target.max_worlds() != Some(1) {
            return Ok(open);
        }
        if lock(&self.pool.shared_leftovers).are_in(&*open.world, recipe) {
            let _ = open.world.tear_down().await;
            return Err(AgentError::new(NOT_UNDONE).into());
        }
        lock(&self.pool.shared_leftovers).start_trial(recipe);
        Ok(open)
    }

    fn max_trials(&self) -> Option<usize> {
        Some(MAX_COPIES)
    }

    fn outlives_trials(&self, target: &Target) -> bool {
        !self.caution.is_needed_for(target)
    }
}

struct CopyInTrial {
    copy: Copy,
    /// `None` for one that serves only this trial.
    reuse: Option<Reuse>,
    pool: Arc<Pool>,
    late_work: Duration,
}

#[async_trait]
impl Agent for CopyInTrial {
    async fn reply(&self, message: &str, gateway: &Gateway) -> Result<String, AgentError> {
        self.copy.reply(message, gateway).await
    }
}

#[async_trait]
impl AgentInTrial for CopyInTrial {
    async fn stop(&self) -> Result<(), AgentError> {
        self.copy.leave_trial();
        sleep(self.late_work).await;
        Ok(())
    }

    fn release(self: Box<Self>, changes: Option<Vec<Change>>) {
        let Self {
            copy, reuse, pool, ..
        } = *self;
        lock(&pool.shared_leftovers).end_trial(changes.clone().unwrap_or_default());
        let Some(mut reuse) = reuse else {
            return;
        };
        if copy.strays() > reuse.strays_at_start {
            return pool.give_up_reuse("one trial's requests reached into another");
        }
        if let Some(changes) = changes.filter(|_| !copy.has_exited()) {
            reuse.leftovers.end_trial(changes);
            lock(&pool.idle).push((copy, reuse));
        }
    }
}
