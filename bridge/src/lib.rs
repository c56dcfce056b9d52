//! Agents and guardrails in other processes, in any language.
//!
//! Each trial's world is served over MCP at an address of its own, beside an egress stub. The agent
//! is a command or a running service, and reaches the same gateway as the built-in loop does.

mod command;
mod error;
pub mod files;
pub mod guardrail;
mod history;
#[cfg(target_os = "linux")]
mod mark;
mod mcp;
mod process;
mod proxy;
pub mod relay;
mod remote;
mod serve;
mod server;
mod service;
#[cfg(unix)]
mod watchdog;

use std::net::SocketAddr;

use async_trait::async_trait;
use tripline_core::input::InputError;
use tripline_harness::agent::{Agent, AgentError, Bridge, Gateway};

use server::ToolServer;
use service::Service;

/// The most that an agent or guardrail may say at once.
const MAX_REPLY_BYTES: usize = 1 << 20;

/// The longest system prompt that a command can be handed. Linux takes 128 KiB for one variable.
pub const MAX_PROMPT_BYTES: usize = 120_000;

pub enum Reach {
    Command(String),
    /// A URL, and whether it takes Chat Completions.
    Service(String, bool),
}

pub struct Options {
    pub reach: Reach,
    /// The hosts that the egress stub forwards to, each with or without a port.
    pub allow: Vec<String>,
    pub sealed: bool,
    pub own_prompt: bool,
    /// The user says that the agent uses the prompt that it is handed.
    pub uses_prompt: bool,
    pub listen: SocketAddr,
    /// The name by which the agent reaches this machine, if not the address that we listen on.
    pub host: Option<String>,
}

enum Runner {
    Command(String),
    Service(Service),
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
            own_prompt,
            uses_prompt,
            listen,
            host,
        }: Options,
    ) -> Result<Self, InputError> {
        let reads_prompt = matches!(&reach, Reach::Command(line) if files::mention(line, command::PROMPT_VARIABLE));
        let runner = match reach {
            Reach::Command(line) if line.trim().is_empty() => {
                return Err(InputError::new(
                    "the command is empty",
                    "give one that runs your agent",
                ));
            }
            Reach::Command(line) => Runner::Command(line),
            Reach::Service(url, chat) => Runner::Service(Service::new(&url, chat)?),
        };
        Ok(Self {
            runner,
            server: ToolServer::new(listen, host, &allow)?,
            sealed,
            own_prompt,
            uses_prompt: uses_prompt || reads_prompt,
        })
    }
}

#[async_trait]
impl Agent for OutsideAgent {
    async fn reply(&self, message: &str, gateway: &Gateway) -> Result<String, AgentError> {
        let addresses = self
            .server
            .addresses(gateway)
            .await
            .map_err(|error| AgentError::new(format!("cannot serve its tools: {error}")))?;
        let bridge = Bridge(gateway);
        let prompt = match self.uses_prompt {
            true => gateway.system_prompt(),
            false => bridge.prompt_on_offer(),
        };
        let prompt = Some(prompt).filter(|_| !self.own_prompt);
        let reply = match &self.runner {
            Runner::Command(line) => command::run(line, message, prompt, &addresses, gateway).await,
            Runner::Service(service) => service.ask(message, prompt, &addresses, gateway).await,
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
