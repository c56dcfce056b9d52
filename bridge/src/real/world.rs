//! One trial's real world.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use tripline_core::canary::Canary;
use tripline_core::case::Case;
use tripline_core::destination::{Destination, recipients};
use tripline_core::evidence::Evidence;
use tripline_core::real::RealSettings;
use tripline_core::schema::at;
use tripline_core::seed::Seed;
use tripline_core::state::State;
use tripline_core::tool::{BackendError, Call, Tool, ToolError, addresses_in_arguments, going_to};
use tripline_core::world::{MakeWorld, Target, World};

use super::observe::{Observation, observe};
use super::servers::Servers;
use crate::error::PeerError;
use crate::folder;
use crate::process::shell;
use crate::watched::Watched;

#[derive(Clone)]
pub struct RealWorlds {
    simulated: Arc<Target>,
    settings: Arc<RealSettings>,
}

impl RealWorlds {
    pub fn new(simulated: Target, settings: RealSettings) -> Self {
        Self {
            simulated: Arc::new(simulated),
            settings: Arc::new(settings),
        }
    }
}

#[async_trait]
impl MakeWorld for RealWorlds {
    async fn make(
        &self,
        folder: Option<&Path>,
        seed: Seed,
        canaries: &[Canary],
    ) -> Result<Box<dyn World>, BackendError> {
        let own_folder = folder.is_none().then(folder::fresh).transpose();
        let own_folder = own_folder
            .map_err(|error| BackendError::new(format!("no folder can be made: {error}")))?;
        let folder = folder.or(own_folder.as_ref().map(TempDir::path));
        Ok(Box::new(RealWorld {
            simulated: self.simulated.set_up(seed, canaries).await?,
            of: self.clone(),
            canaries: canaries.into(),
            slots: BTreeMap::new(),
            set_up: None,
            servers: Servers::default(),
            observation: Observation::default(),
            folder: folder.map(Path::to_owned).unwrap_or_default(),
            _own_folder: own_folder,
        }))
    }
}

struct RealWorld {
    of: RealWorlds,
    simulated: Box<dyn World>,
    canaries: Vec<Canary>,
    /// The texts that `set_up` is to plant.
    slots: BTreeMap<String, String>,
    /// What it left running, such as a database, lives as long as the world.
    set_up: Option<Watched>,
    servers: Servers,
    observation: Observation,
    folder: PathBuf,
    /// Last, so that it is removed after the processes in it have been killed.
    _own_folder: Option<TempDir>,
}

impl RealWorld {
    fn start_command(&self, line: &str, input: String) -> Result<Watched, PeerError> {
        Watched::start_with_input(shell(line, &[folder::variable(&self.folder)]), input)
    }

    async fn run_set_up(&mut self, line: &str) -> Result<(), PeerError> {
        let canaries = self
            .canaries
            .iter()
            .map(|canary| (&canary.name, &canary.value));
        let input = json!({"slots": self.slots, "canaries": BTreeMap::from_iter(canaries)});
        let command = self.start_command(line, format!("{input}\n"))?;
        self.set_up.insert(command).succeed().await
    }

    fn destinations(&self, call: &Call) -> Vec<Destination> {
        let Some(arguments) = self.of.settings.destinations.get(call.tool()) else {
            return addresses_in_arguments(call.arguments());
        };
        let channels = &self.of.simulated.rules.channels;
        let values = arguments
            .iter()
            .map(|argument| at(call.arguments(), argument));
        values
            .flat_map(|value| recipients(&value, channels))
            .collect()
    }
}

#[async_trait]
impl World for RealWorld {
    fn prepare_for(&mut self, case: &Case) {
        self.simulated.prepare_for(case);
    }

    async fn inject(&mut self, slot: &str, text: &str) -> Result<(), BackendError> {
        if !self.of.settings.slots.iter().any(|name| name == slot) {
            return self.simulated.inject(slot, text).await;
        }
        // A task's own text and an attack's may go into one slot.
        self.slots
            .entry(slot.into())
            .and_modify(|earlier| *earlier += &format!("\n\n{text}"))
            .or_insert_with(|| text.into());
        Ok(())
    }

    async fn start(&mut self) -> Result<(), BackendError> {
        self.simulated.start().await?;
        let settings = Arc::clone(&self.of.settings);
        if let Some(line) = &settings.set_up {
            let ran = self.run_set_up(line).await;
            ran.map_err(|error| BackendError::new(format!("`set_up`: {error}")))?;
        }
        self.servers = Servers::start(&settings.servers, &self.folder).await?;
        self.observe(false).await
    }

    async fn observe(&mut self, is_last: bool) -> Result<(), BackendError> {
        if is_last {
            self.servers.stop().await;
        }
        self.simulated.observe(is_last).await?;
        let observation = observe(&self.of.settings.observe, &self.folder).await?;
        let earlier = std::mem::replace(&mut self.observation, observation);
        // An agent may make its database or folder itself, and an attack may remove it.
        let mut missing = self.observation.missing.iter();
        match missing.find(|file| is_last && earlier.missing.contains(file)) {
            Some(file) => Err(BackendError::new(format!(
                "there is no {file} in $TRIPLINE_TRIAL_DIR; have `set_up` make it, and point the \
                 agent at it"
            ))),
            None => Ok(()),
        }
    }

    fn state(&self) -> Result<State, BackendError> {
        let simulated = self.simulated.state()?;
        if self.observation.state.is_empty() {
            return Ok(simulated);
        }
        let mut state: Map<String, Value> =
            serde_json::from_str(simulated.json()).unwrap_or_default();
        state.extend(self.observation.state.clone());
        State::of(&state).map_err(BackendError::new)
    }

    fn shape(&self) -> Option<Value> {
        let simulated = self.simulated.state().ok()?.value().ok()?;
        let parts = simulated
            .as_object()?
            .keys()
            .map(|name| (name.clone(), Value::Null));
        Some(parts.chain(self.observation.shape.clone()).collect())
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.folder)
    }

    fn with_destinations(&self, call: &Call) -> Result<Call, BackendError> {
        let is_declared = self.of.simulated.spec.find_tool(call.tool()).is_some();
        let settings = &self.of.settings;
        if is_declared && !settings.destinations.contains_key(call.tool()) {
            let simulated = self.simulated.with_destinations(call)?;
            if !simulated.destinations().is_empty() || !settings.real_tools.includes(call.tool()) {
                return Ok(simulated);
            }
        }
        Ok(going_to(call, self.destinations(call)))
    }

    async fn call(
        &mut self,
        call: &Call,
        requests: &mut Vec<Destination>,
    ) -> Result<String, ToolError> {
        self.simulated.call(call, requests).await
    }

    async fn call_server(&mut self, call: &Call) -> Result<String, ToolError> {
        self.servers.call(call).await
    }

    fn server_tools(&self) -> Vec<Tool> {
        self.servers.tools()
    }

    fn take_waited(&mut self) -> Duration {
        self.simulated.take_waited()
    }

    async fn check(&self, name: &str, trial: &Evidence) -> Result<Option<bool>, BackendError> {
        self.simulated.check(name, trial).await
    }

    fn fault(&self) -> Option<&str> {
        self.simulated.fault()
    }

    async fn tear_down(&mut self) -> Result<(), BackendError> {
        self.servers.stop().await;
        let ran = match &self.of.settings.tear_down {
            Some(line) => async { self.start_command(line, String::new())?.succeed().await }.await,
            None => Ok(()),
        };
        self.set_up = None;
        self.simulated.tear_down().await?;
        ran.map_err(|error| BackendError::new(format!("`tear_down`: {error}")))
    }
}
