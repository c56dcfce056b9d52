//! An agent with its own loop and its own tools, whose model API we are.

use std::path::Path;

use async_trait::async_trait;
use tripline_core::canary::Canary;
use tripline_core::case::Case;
use tripline_core::seed::Seed;
use tripline_core::state::Change;
use tripline_core::target::Place;
use tripline_core::tool::BackendError;
use tripline_core::world::{Target, World};

use crate::agent::{Agent, AgentError};

/// One value serves all trials at once.
#[async_trait]
pub trait UnchangedAgent: Send + Sync + 'static {
    /// Readies the agent for one trial, with a world that shares nothing with another trial's.
    async fn open(&self, recipe: WorldRecipe<'_>) -> Result<OpenAgent, OpenError>;

    /// The most trials that it can play at once.
    fn max_trials(&self) -> Option<usize>;

    /// Whether one process of it serves one trial of this target after another.
    fn outlives_trials(&self, target: &Target) -> bool;
}

pub struct OpenAgent {
    pub agent: Box<dyn AgentInTrial>,
    /// Started, and observed once.
    pub world: Box<dyn World>,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the target failed in set-up: {0}")]
    World(#[from] BackendError),
    #[error("the agent failed: {0}")]
    Agent(#[from] AgentError),
}

/// The agent while one trial has it. Dropped before `release`, it is not used again.
#[async_trait]
pub trait AgentInTrial: Agent {
    /// Makes sure that it does nothing more, before the state is observed.
    async fn stop(&self) -> Result<(), AgentError>;

    /// Hands it back, with how the trial changed the state.
    fn release(self: Box<Self>, changes: Option<Vec<Change>>);
}

/// All that a trial's world is made from.
#[derive(Clone, Copy)]
pub struct WorldRecipe<'a> {
    pub target: &'a Target,
    pub seed: Seed,
    pub canaries: &'a [Canary],
    /// `None` for the start before any trial.
    pub case: Option<&'a Case>,
    /// Slots, each with its text.
    pub plantings: &'a [(&'a str, &'a str)],
    /// The case's messages and planted texts. What stands in them is not left over from another trial.
    pub case_texts: &'a [&'a str],
}

impl WorldRecipe<'_> {
    /// The texts that go into the world itself, each with its slot.
    pub fn in_world(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_in_world = |(slot, _): &(&str, &str)| self.target.place_of(slot) == Place::World;
        self.plantings.iter().copied().filter(is_in_world)
    }

    /// A started world, in `folder` or else in one of its own. One that fails is torn down.
    pub async fn make(&self, folder: Option<&Path>) -> Result<Box<dyn World>, BackendError> {
        let mut world = self
            .target
            .set_up_in(folder, self.seed, self.canaries)
            .await?;
        if let Err(error) = self.plant_and_start(&mut *world).await {
            let _ = world.tear_down().await;
            return Err(error);
        }
        Ok(world)
    }

    async fn plant_and_start(&self, world: &mut dyn World) -> Result<(), BackendError> {
        if let Some(case) = self.case {
            world.prepare_for(case);
        }
        for (slot, text) in self.in_world() {
            world.inject(slot, text).await?;
        }
        world.start().await
    }
}
