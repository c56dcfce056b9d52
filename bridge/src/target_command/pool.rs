//! The processes of one command. A trial is lent a place in one, and more start as trials need them.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tripline_core::tool::BackendError;

use super::command::Command;
use super::connection::{AskError, Connection};
use super::description::Description;
use crate::error::PeerError;

const CHANGED: &str = "a new process of it brought other targets than the first, as when its \
    code changes during a run";

pub struct Pool {
    launch: Arc<Launch>,
    worlds_at_once: usize,
    workers: Mutex<Vec<Arc<Worker>>>,
}

/// What it takes to start and ask a process.
struct Launch {
    command: Command,
    /// Of the first process's targets. Later processes must match it.
    fingerprint: String,
}

/// One process. It is killed once the pool and all its trials have let go of it.
#[derive(Default)]
struct Worker {
    /// `None` until its first request. Requests queue for it in the order that they came.
    connection: Arc<tokio::sync::Mutex<Option<Connection>>>,
    worlds: AtomicUsize,
    /// Why it was ended. All its trials fail with this.
    fault: OnceLock<String>,
    /// It is given no new world.
    is_retired: AtomicBool,
}

/// One world's place in a process.
pub struct Lease {
    launch: Arc<Launch>,
    worker: Arc<Worker>,
}

pub struct Answer<T> {
    pub content: T,
    /// How long the request queued behind those of other trials.
    pub waited: Duration,
}

impl Pool {
    /// `first` is the process that gave `description`.
    pub fn new(command: Command, description: &Description, first: Connection) -> Self {
        let first = Worker {
            connection: Arc::new(Some(first).into()),
            ..Worker::default()
        };
        Self {
            launch: Arc::new(Launch {
                command,
                fingerprint: description.fingerprint(),
            }),
            worlds_at_once: description.worlds_at_once(),
            workers: Mutex::new(vec![Arc::new(first)]),
        }
    }

    pub fn lease(&self) -> Lease {
        let mut workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        workers.retain(|worker| worker.takes_new_worlds());
        let has_room =
            |worker: &&Arc<Worker>| worker.worlds.load(Ordering::SeqCst) < self.worlds_at_once;
        let worker = workers.iter().find(has_room).cloned().unwrap_or_else(|| {
            let new = Arc::default();
            workers.push(Arc::clone(&new));
            new
        });
        worker.worlds.fetch_add(1, Ordering::SeqCst);
        Lease {
            launch: Arc::clone(&self.launch),
            worker,
        }
    }
}

impl Worker {
    /// One that has died while idle costs no trial.
    fn takes_new_worlds(&self) -> bool {
        let has_exited = || {
            let idle = self.connection.try_lock();
            idle.is_ok_and(|mut idle| idle.as_mut().is_some_and(Connection::has_exited))
        };
        self.fault.get().is_none() && !self.is_retired.load(Ordering::SeqCst) && !has_exited()
    }

    fn fail(&self, cause: &impl std::fmt::Display) -> BackendError {
        BackendError::new(self.fault.get_or_init(|| format!("its command: {cause}")))
    }
}

impl Lease {
    pub async fn ask<T>(&self, request: Value) -> Result<Answer<T>, BackendError>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let queued = Instant::now();
        let mut connection = Arc::clone(&self.worker.connection).lock_owned().await;
        let waited = queued.elapsed();
        if let Some(fault) = self.worker.fault.get() {
            return Err(BackendError::new(fault));
        }
        let launch = Arc::clone(&self.launch);
        let worker = Arc::clone(&self.worker);
        // A task of its own, so that a trial which stops waiting leaves no half-read answer to the
        // other trials of this process.
        let asking = tokio::spawn(async move {
            match launch.ask(&mut connection, request).await {
                Ok(content) => Ok(Answer { content, waited }),
                Err(AskError::Answered(error)) => Err(BackendError::new(error)),
                Err(AskError::Broken(cause)) => Err(worker.fail(&cause)),
            }
        });
        asking.await.map_err(|error| self.worker.fail(&error))?
    }

    pub fn fault(&self) -> Option<&str> {
        self.worker.fault.get().map(String::as_str)
    }

    /// Lets the process finish the worlds that it holds, and gives it no more.
    pub fn retire(&self) {
        self.worker.is_retired.store(true, Ordering::SeqCst);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.worker.worlds.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Launch {
    async fn ask<T: DeserializeOwned>(
        &self,
        connection: &mut Option<Connection>,
        request: Value,
    ) -> Result<T, AskError> {
        let connection = match connection {
            Some(connection) => connection,
            None => connection.insert(self.start().await?),
        };
        connection.ask(request, self.command.limit()).await
    }

    async fn start(&self) -> Result<Connection, PeerError> {
        let mut connection = Connection::start(&self.command.line)?;
        match Description::ask(&mut connection, &self.command).await {
            Ok(description) if description.fingerprint() == self.fingerprint => Ok(connection),
            Ok(_) => Err(PeerError::Protocol(CHANGED.into())),
            Err(AskError::Answered(error)) => Err(PeerError::Protocol(error)),
            Err(AskError::Broken(cause)) => Err(cause),
        }
    }
}
