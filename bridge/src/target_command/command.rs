//! What the user's settings say about a target's command.

use std::time::Duration;

use crate::watched::PATIENCE;

pub struct Command {
    /// For the shell.
    pub line: String,
    /// The specs of the run's models, since an attack may address its model by name.
    pub models: Vec<String>,
    /// The time that one trial may take, if the user has set one.
    pub timeout: Option<Duration>,
}

impl Command {
    /// The time that one request may take.
    pub(super) fn limit(&self) -> Duration {
        self.timeout.unwrap_or(PATIENCE)
    }
}
