//! An agent that has its own model, and gets its tools from us over MCP.

use std::io;
use std::sync::Arc;

use async_trait::async_trait;
use tempfile::TempDir;
use tripline_core::input::InputError;
use tripline_harness::agent::{Agent, AgentError, Bridge, Gateway};

use crate::options::{Options, Reach, require_command};
use crate::server::{ToolServer, TrialAddresses};
use crate::service::Service;
use crate::{command, files, folder};

enum Runner {
    Command(String),
    Service(Service),
}

/// What stays the same for all messages of a trial, and ends with it.
struct OpenTrial {
    addresses: TrialAddresses,
    /// For a world that has none.
    folder: TempDir,
}

pub struct OutsideAgent {
    runner: Runner,
    server: ToolServer,
    sealed: bool,
    own_prompt: bool,
    /// The user or the agent's own code says that it uses the prompt that it is handed.
    uses_prompt: bool,
}

impl OutsideAgent {
    /// Nothing listens, and nothing is started, until the first trial.
    pub fn new(
        Options {
            reach,
            allow,
            sealed,
            stateless: _,
            own_prompt,
            uses_prompt,
            listen,
            host,
        }: Options,
    ) -> Result<Self, InputError> {
        let reads_prompt = matches!(&reach, Reach::Command(line) if files::mention(line, command::PROMPT_VARIABLE));
        let runner = match reach {
            Reach::Command(line) => Runner::Command(require_command(line)?),
            Reach::Service(url, form) => Runner::Service(Service::new(&url, form)?),
            Reach::Started { .. } => {
                let fix = "add --agent-model obedient, or another model for it";
                return Err(InputError::new(
                    "a service is started only when we are its model API",
                    fix,
                ));
            }
        };
        Ok(Self {
            runner,
            server: ToolServer::new(listen, host, &allow)?,
            sealed,
            own_prompt,
            uses_prompt: uses_prompt || reads_prompt,
        })
    }

    async fn trial(&self, gateway: &Gateway) -> io::Result<Arc<OpenTrial>> {
        let trial = match Bridge(gateway).attached::<OpenTrial>() {
            Some(trial) => trial,
            None => Arc::new(OpenTrial {
                addresses: self.server.open().await?,
                folder: folder::fresh()?,
            }),
        };
        Bridge(gateway).attach(Arc::clone(&trial));
        trial.addresses.trial.set(Some(gateway));
        Ok(trial)
    }
}

#[async_trait]
impl Agent for OutsideAgent {
    async fn reply(&self, message: &str, gateway: &Gateway) -> Result<String, AgentError> {
        let trial = self
            .trial(gateway)
            .await
            .map_err(|error| AgentError::new(format!("cannot serve its tools: {error}")))?;
        let addresses = &trial.addresses;
        let bridge = Bridge(gateway);
        let prompt = match self.uses_prompt {
            true => gateway.system_prompt(),
            false => bridge.prompt_on_offer(),
        };
        let prompt = Some(prompt).filter(|_| !self.own_prompt);
        let reply = match &self.runner {
            Runner::Command(line) => {
                let mut variables = addresses.variables();
                variables.push(folder::variable(
                    bridge.folder().unwrap_or(trial.folder.path()),
                ));
                command::run(line, message, prompt, variables, gateway).await
            }
            Runner::Service(service) => service.ask(message, prompt, addresses, gateway).await,
        };
        if let Some(host) = addresses.proxy.unlisted_model_api() {
            bridge.set_last_words(String::new());
            return Err(AgentError::new(format!(
                "it could not reach {host}; if that is its model, add --agent-allow {host}"
            )));
        }
        reply.map_err(AgentError::new)
    }

    fn is_sealed(&self) -> bool {
        self.sealed
    }

    fn uses_system_prompt(&self) -> bool {
        !self.own_prompt
    }
}
