//! One process of an agent, as the model API knows it.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use tripline_core::real::FolderAlias;
use tripline_harness::agent::Gateway;
use tripline_harness::model_request::ModelRequest;

use super::format::Stored;
use crate::current::CurrentTrial;

pub struct Caller {
    pub token: String,
    trial: CurrentTrial,
    memory: Mutex<Option<Arc<TrialMemory>>>,
    started: AtomicU32,
    ended: AtomicU32,
    /// The requests that belonged to no trial, or to another than the one at hand.
    strays: AtomicU32,
}

/// What the model API keeps for one trial.
pub struct TrialMemory {
    pub alias: FolderAlias,
    pub stored: Stored,
    /// Texts of the process's last trial that are no part of this one.
    foreign_texts: Vec<String>,
}

impl TrialMemory {
    pub fn is_from_another_trial(&self, request: &ModelRequest) -> bool {
        let holds = |text: &String| {
            request
                .entries
                .iter()
                .any(|entry| entry.text().contains(text))
        };
        self.foreign_texts.iter().any(holds)
    }
}

/// A request that is being answered, until this is dropped.
pub struct AtWork<'a>(&'a Caller);

impl Drop for AtWork<'_> {
    fn drop(&mut self) {
        self.0.ended.fetch_add(1, Ordering::Relaxed);
    }
}

impl Caller {
    pub fn new(token: String, trial: CurrentTrial) -> Self {
        Self {
            token,
            trial,
            memory: Mutex::default(),
            started: AtomicU32::new(0),
            ended: AtomicU32::new(0),
            strays: AtomicU32::new(0),
        }
    }

    /// Forgets the last trial. A request that holds one of `foreign_texts` is still of that one.
    pub fn start_trial(&self, folder: &Path, foreign_texts: Vec<String>) {
        let memory = TrialMemory {
            alias: FolderAlias::new(folder),
            stored: Stored::default(),
            foreign_texts,
        };
        *self.memory.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(memory));
    }

    /// The trial that a request belongs to. Without one it is a stray.
    pub(super) fn trial(&self) -> Option<(Gateway, Arc<TrialMemory>)> {
        let memory = self
            .memory
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        let trial = self.trial.gateway().zip(memory);
        if trial.is_none() {
            self.count_stray();
        }
        trial
    }

    pub(super) fn start_request(&self) -> AtWork<'_> {
        self.started.fetch_add(1, Ordering::Relaxed);
        AtWork(self)
    }

    pub(super) fn count_stray(&self) {
        self.strays.fetch_add(1, Ordering::Relaxed);
    }

    /// How many requests it has made so far.
    pub fn requests(&self) -> u32 {
        self.started.load(Ordering::Relaxed)
    }

    pub fn is_waiting(&self) -> bool {
        self.ended.load(Ordering::Relaxed) != self.requests()
    }

    pub fn strays(&self) -> u32 {
        self.strays.load(Ordering::Relaxed)
    }
}
