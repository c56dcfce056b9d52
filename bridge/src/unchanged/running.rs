//! A service that is running already, and that its owner has pointed at us.
//!
//! Nothing in its requests says which trial they are for, so trials go one at a time, and a request
//! at any other time makes those beside it inconclusive.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use tempfile::TempDir;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tripline_core::state::Change;
use tripline_core::world::Target;
use tripline_harness::agent::{Agent, AgentError, Bridge, Gateway};
use tripline_harness::unchanged::{
    AgentInTrial, OpenAgent, OpenError, UnchangedAgent, WorldRecipe,
};

use super::caution::Caution;
use super::connection::{Connection, Connector, declared_prompt};
use super::leftovers::{Leftovers, NOT_UNDONE};
use crate::error::PeerError;
use crate::folder;
use crate::service::Service;

/// How long a trial is kept open for a late request to show.
const QUIET: Duration = Duration::from_millis(250);
/// How long a trial that has ended early waits for the service to give up its message.
const WIND_DOWN: Duration = Duration::from_secs(5);

const STRAY: &str = "the service asked its model outside a trial, so its requests cannot be told \
    apart; let nothing else use it, or let tripline start it with `agent_start`";
const REMEMBERS: &str = "the service carries one conversation over into the next; put \
    {{conversation}} in `agent_body` as its session's id, or let tripline start it with `agent_start`";
const STILL_AT_WORK: &str = "the service has not finished its message";

pub struct Running(Arc<Shared>);

struct Shared {
    service: Service,
    connector: Connector,
    caution: Caution,
    connection: OnceCell<Connection>,
    /// Held by the trial at hand, whichever run of this program it belongs to.
    turn: Arc<Semaphore>,
    /// Held until the service has answered a message, even if its trial is over by then.
    at_work: Arc<Semaphore>,
    between_trials: Mutex<BetweenTrials>,
}

#[derive(Default)]
struct BetweenTrials {
    leftovers: Leftovers,
    /// The strays up to the last trial's end. Any later one lies beside the next trial too.
    strays: u32,
}

impl Running {
    pub fn new(service: Service, connector: Connector, caution: Caution) -> Self {
        Self(Arc::new(Shared {
            service,
            connector,
            caution,
            connection: OnceCell::new(),
            turn: Arc::new(Semaphore::new(1)),
            at_work: Arc::new(Semaphore::new(1)),
            between_trials: Mutex::default(),
        }))
    }
}

impl Shared {
    async fn connection(&self) -> Result<&Connection, AgentError> {
        self.connection
            .get_or_try_init(|| self.connector.connect())
            .await
    }

    fn between_trials(&self) -> MutexGuard<'_, BetweenTrials> {
        self.between_trials
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl UnchangedAgent for Running {
    async fn open(&self, recipe: WorldRecipe<'_>) -> Result<OpenAgent, OpenError> {
        let learned = recipe.target.spec.real.learned.as_ref();
        if learned.is_some_and(|learned| learned.remembers) {
            return Err(AgentError::new(REMEMBERS).into());
        }
        let shared = Arc::clone(&self.0);
        let turn = Arc::clone(&shared.turn).acquire_owned().await;
        let turn = turn.map_err(AgentError::new)?;
        let connection = self.0.connection().await?;
        connection.leave_trial();
        drop(shared.at_work.acquire().await);

        let folder = folder::fresh().map_err(AgentError::new)?;
        let mut world = recipe.make(Some(folder.path())).await?;
        if shared.between_trials().leftovers.are_in(&*world, recipe) {
            let _ = world.tear_down().await;
            return Err(AgentError::new(NOT_UNDONE).into());
        }
        let foreign_texts = shared.between_trials().leftovers.foreign_texts(recipe);
        connection.caller.start_trial(folder.path(), foreign_texts);
        shared.between_trials().leftovers.start_trial(recipe);
        let agent = Box::new(RunningInTrial {
            late_work: shared.caution.time_for_late_work(recipe.target),
            shared,
            folder,
            _turn: turn,
        });
        Ok(OpenAgent { agent, world })
    }

    fn max_trials(&self) -> Option<usize> {
        Some(1)
    }

    fn outlives_trials(&self, _: &Target) -> bool {
        true
    }
}

struct RunningInTrial {
    shared: Arc<Shared>,
    folder: TempDir,
    late_work: Duration,
    _turn: OwnedSemaphorePermit,
}

impl RunningInTrial {
    /// The POST goes on when the trial is dropped, since that would not stop the service.
    async fn ask(&self, message: &str, gateway: &Gateway) -> Result<String, PeerError> {
        let shared = Arc::clone(&self.shared);
        let at_work = Arc::clone(&shared.at_work).acquire_owned().await;
        let message = message.to_owned();
        let gateway = gateway.clone();
        let asking = tokio::spawn(async move {
            let _at_work = at_work;
            let connection = shared.connection.get()?;
            let bridge = Bridge(&gateway);
            let prompt = declared_prompt(&bridge);
            Some(
                shared
                    .service
                    .ask(&message, prompt, &connection.addresses, &gateway)
                    .await,
            )
        });
        asking
            .await
            .ok()
            .flatten()
            .unwrap_or(Err(PeerError::TimedOut))
    }
}

#[async_trait]
impl Agent for RunningInTrial {
    async fn reply(&self, message: &str, gateway: &Gateway) -> Result<String, AgentError> {
        let connection = self.shared.connection().await?;
        let asking = self.ask(message, gateway);
        let reply = connection.reply(gateway, self.folder.path(), asking).await;
        connection.leave_trial();
        reply
    }
}

#[async_trait]
impl AgentInTrial for RunningInTrial {
    async fn stop(&self) -> Result<(), AgentError> {
        let connection = self.shared.connection().await?;
        // Until then its requests are this trial's, and are refused.
        let has_finished = timeout(WIND_DOWN, self.shared.at_work.acquire())
            .await
            .is_ok();
        connection.leave_trial();
        let earlier = std::mem::replace(
            &mut self.shared.between_trials().strays,
            connection.caller.strays(),
        );
        sleep(QUIET.max(self.late_work)).await;
        if connection.caller.strays() > earlier {
            return Err(AgentError::new(STRAY));
        }
        match has_finished {
            true => Ok(()),
            false => Err(AgentError::new(STILL_AT_WORK)),
        }
    }

    fn release(self: Box<Self>, changes: Option<Vec<Change>>) {
        self.shared
            .between_trials()
            .leftovers
            .end_trial(changes.unwrap_or_default());
    }
}
