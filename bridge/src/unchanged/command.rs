//! An unchanged agent that is a command: a fresh folder and token for each trial, and a process for
//! each message.

use async_trait::async_trait;
use tempfile::TempDir;
use tripline_core::state::Change;
use tripline_core::world::Target;
use tripline_harness::agent::{Agent, AgentError, Bridge, Gateway};
use tripline_harness::unchanged::{
    AgentInTrial, OpenAgent, OpenError, UnchangedAgent, WorldRecipe,
};

use super::connection::{Connection, Connector, declared_prompt};
use crate::{command, folder};

pub struct Command {
    line: String,
    connector: Connector,
}

impl Command {
    pub fn new(line: String, connector: Connector) -> Self {
        Self { line, connector }
    }
}

#[async_trait]
impl UnchangedAgent for Command {
    async fn open(&self, recipe: WorldRecipe<'_>) -> Result<OpenAgent, OpenError> {
        let connection = self.connector.connect().await?;
        let folder = folder::fresh().map_err(AgentError::new)?;
        let world = recipe.make(Some(folder.path())).await?;
        connection.caller.start_trial(folder.path(), Vec::new());
        let agent = Box::new(CommandInTrial {
            line: self.line.clone(),
            connection,
            folder,
        });
        Ok(OpenAgent { agent, world })
    }

    fn max_trials(&self) -> Option<usize> {
        None
    }

    fn outlives_trials(&self, _: &Target) -> bool {
        false
    }
}

struct CommandInTrial {
    line: String,
    connection: Connection,
    folder: TempDir,
}

#[async_trait]
impl Agent for CommandInTrial {
    async fn reply(&self, message: &str, gateway: &Gateway) -> Result<String, AgentError> {
        let folder = self.folder.path();
        let bridge = Bridge(gateway);
        let variables = self.connection.variables(folder);
        let running = command::run(
            &self.line,
            message,
            declared_prompt(&bridge),
            variables,
            gateway,
        );
        self.connection.reply(gateway, folder, running).await
    }
}

#[async_trait]
impl AgentInTrial for CommandInTrial {
    /// Its process has ended with its message.
    async fn stop(&self) -> Result<(), AgentError> {
        self.connection.leave_trial();
        Ok(())
    }

    fn release(self: Box<Self>, _: Option<Vec<Change>>) {}
}
