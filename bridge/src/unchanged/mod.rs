//! `--agent-model`: an agent with its own loop and tools, which takes us for its model API.
//!
//! It is a `command` for each message, a service of which we start `copies`, or one that is
//! `running` already.

mod caution;
mod command;
mod connection;
mod copies;
mod copy;
mod environment;
mod leftovers;
mod running;
mod snapshot;

use std::sync::Arc;

use tripline_core::input::InputError;
use tripline_harness::unchanged::UnchangedAgent;

use crate::model_api::ModelApi;
use crate::options::{Options, Reach, require_command};
use crate::server::ToolServer;
use crate::service::Service;
use caution::Caution;
use connection::Connector;

/// Nothing listens, and nothing is started, until it is first opened. `key_variables` are those in
/// which the user's settings have a model's key.
pub fn agent(
    options: Options,
    key_variables: Vec<String>,
) -> Result<Arc<dyn UnchangedAgent>, InputError> {
    let is_running = matches!(options.reach, Reach::Service(..));
    if is_running && options.listen.port() == 0 {
        return Err(InputError::new(
            "a service that is already running has to be pointed at tripline beforehand",
            "add --agent-listen 127.0.0.1:PORT and start the service with OPENAI_BASE_URL or the \
             like set to that, or let tripline start it with --agent-start",
        ));
    }
    let api = Arc::new(if is_running {
        ModelApi::taking_any_key()
    } else {
        ModelApi::default()
    });
    let server = ToolServer::new(options.listen, options.host, &options.allow)?;
    let connector = Connector {
        server: server.beside(api.routes()),
        api,
        key_variables,
    };
    let caution = Caution {
        is_stateless: options.stateless,
    };
    Ok(match options.reach {
        Reach::Command(line) => Arc::new(command::Command::new(require_command(line)?, connector)),
        Reach::Service(url, form) => Arc::new(running::Running::new(
            Service::new(&url, form)?,
            connector,
            caution,
        )),
        Reach::Started { line, path, form } => Arc::new(copies::Copies::new(
            require_command(line)?,
            path,
            form,
            connector,
            caution,
        )?),
    })
}
