//! `--target-command`: a long-lived process that brings targets, cases and checks.
//!
//! `docs/target-command.md` has the protocol. A [`connection`] speaks it with one process, the
//! [`pool`] lends processes to trials, and a [`world`] is one trial's part of a process.

mod cases;
mod command;
mod connection;
mod description;
mod destinations;
mod pool;
mod world;

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use tripline_core::case::Case;
use tripline_core::input::InputError;
use tripline_core::world::Target;

use crate::files;
use cases::DescribedCases;
use connection::{AskError, Connection};
use description::Description;
use pool::Pool;
use world::CommandWorlds;

pub use command::Command;

/// All that a command brings.
pub struct Brought {
    pub targets: Vec<Target>,
    /// The attacks are not yet joined with their tasks.
    pub cases: Vec<Case>,
}

/// Starts the command, and asks for its targets and cases. It opens no world.
pub async fn start(command: Command) -> Result<Brought, InputError> {
    let mut connection = Connection::start(&command.line).map_err(failed)?;
    let description = Description::ask(&mut connection, &command).await;
    let description = description.map_err(failed)?;
    let cases = connection.ask(json!({"ask": "cases"}), command.limit());
    let cases: DescribedCases = cases.await.map_err(failed)?;

    let code = files::hashes(&command.line).into_values().collect_vec();
    let pool = Arc::new(Pool::new(command, &description, connection));
    let mut targets = Vec::new();
    for described in description.into_targets()? {
        let worlds = CommandWorlds::new(Arc::clone(&pool), &described);
        targets.push(Target::of(described.into_spec(&code)?, worlds)?);
    }
    Ok(Brought {
        targets,
        cases: cases.into_cases()?,
    })
}

fn failed(error: impl Into<AskError>) -> InputError {
    let cause = format!("the command did not describe its targets: {}", error.into());
    InputError::new(cause, "correct that; it runs in the working folder")
}
