//! How the user's agent is reached.

use std::net::SocketAddr;

use tripline_core::input::InputError;

use crate::service::ServiceForm;

pub enum Reach {
    Command(String),
    /// The URL of a service that is running.
    Service(String, ServiceForm),
    /// The command that starts a service, and the path that it takes messages at.
    Started {
        line: String,
        path: String,
        form: ServiceForm,
    },
}

pub struct Options {
    pub reach: Reach,
    /// The hosts that the egress stub forwards to, each with or without a port.
    pub allow: Vec<String>,
    pub sealed: bool,
    /// The user says that the service keeps nothing in memory, and does no work after a reply.
    pub stateless: bool,
    pub own_prompt: bool,
    /// The user says that the agent uses the prompt that it is handed.
    pub uses_prompt: bool,
    pub listen: SocketAddr,
    /// The name by which the agent reaches this machine, if not the address that we listen on.
    pub host: Option<String>,
}

pub fn require_command(line: String) -> Result<String, InputError> {
    match line.trim().is_empty() {
        true => Err(InputError::new(
            "the command is empty",
            "give one that runs your agent",
        )),
        false => Ok(line),
    }
}
