//! One process of a service that we have started.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tokio::time::sleep;
use tripline_harness::agent::{AgentError, Bridge, Gateway};

use super::connection::{Connection, Connector, declared_prompt};
use crate::process::shell;
use crate::service::{Service, ServiceForm};
use crate::watched::{Port, Watched};

/// A service may go on after it has replied, as to give the conversation a title. It is taken to
/// have finished once it has asked its model nothing for this long.
const QUIET: Duration = Duration::from_millis(50);

/// How a copy is started and reached.
pub struct Launch {
    pub line: String,
    pub path: String,
    pub form: ServiceForm,
    pub connector: Connector,
}

impl Launch {
    /// Returns once its port answers.
    pub async fn start(&self, folder: TempDir) -> Result<Copy, AgentError> {
        let connection = self.connector.connect().await?;
        let port = Port::free().map_err(AgentError::new)?;
        let mut variables = connection.variables(folder.path());
        variables.push(port.variable());
        let failed = |error| AgentError::new(format!("`agent_start`: {error}"));
        let watched = Watched::start_with_input(shell(&self.line, &variables), String::new());
        let mut watched = watched.map_err(failed)?;
        let address = watched.listening(&port).await.map_err(failed)?;
        let service = Service::new(&format!("http://{address}{}", self.path), self.form.clone());
        Ok(Copy {
            service: service.map_err(AgentError::new)?,
            connection,
            is_at_work: AtomicBool::new(false),
            watched: Mutex::new(watched),
            _port: port,
            folder,
        })
    }
}

/// Dropping it kills the process, and then removes its folder.
pub struct Copy {
    service: Service,
    connection: Connection,
    /// It has a message that it has not answered.
    is_at_work: AtomicBool,
    watched: Mutex<Watched>,
    _port: Port,
    folder: TempDir,
}

impl Copy {
    fn watched(&self) -> MutexGuard<'_, Watched> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Whether it has ended, or has been killed.
    pub fn has_exited(&self) -> bool {
        self.is_at_work.load(Ordering::Relaxed) || self.watched().process.has_exited()
    }

    /// The files in its folder that it holds open. `None` where that cannot be seen.
    pub fn open_files(&self) -> Option<Vec<PathBuf>> {
        let mut files = self.watched().process.open_files()?;
        files.retain(|file| file.starts_with(self.folder()));
        Some(files)
    }

    pub fn strays(&self) -> u32 {
        self.connection.caller.strays()
    }

    /// A request that holds one of `foreign_texts` is of an earlier trial.
    pub fn start_trial(&self, foreign_texts: Vec<String>) {
        self.connection
            .caller
            .start_trial(self.folder(), foreign_texts);
    }

    pub async fn reply(&self, message: &str, gateway: &Gateway) -> Result<String, AgentError> {
        let bridge = Bridge(gateway);
        let asking = async {
            let prompt = declared_prompt(&bridge);
            let reply = self
                .service
                .ask(message, prompt, &self.connection.addresses, gateway)
                .await;
            bridge.note_idle(self.fall_quiet().await);
            reply
        };
        self.is_at_work.store(true, Ordering::Relaxed);
        let reply = self.connection.reply(gateway, self.folder(), asking).await;
        match reply {
            Ok(_) => self.is_at_work.store(false, Ordering::Relaxed),
            Err(_) => bridge.set_last_words(self.watched().last_words()),
        }
        reply
    }

    /// Gives the time in which it was only waited for.
    async fn fall_quiet(&self) -> Duration {
        let caller = &self.connection.caller;
        loop {
            let started = Instant::now();
            let requests = caller.requests();
            let was_waiting = caller.is_waiting();
            sleep(QUIET).await;
            if !was_waiting && caller.requests() == requests {
                return started.elapsed();
            }
        }
    }

    /// One that has not finished its message is killed, so that it changes nothing later.
    pub fn leave_trial(&self) {
        if self.is_at_work.load(Ordering::Relaxed) {
            self.watched().process.end();
        }
        self.connection.leave_trial();
    }
}
