//! The trial that an agent's addresses lead to. A service keeps its addresses from one to the next.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tripline_harness::agent::Gateway;

#[derive(Clone, Default)]
pub struct CurrentTrial(Arc<Mutex<Option<Gateway>>>);

impl CurrentTrial {
    fn lock(&self) -> MutexGuard<'_, Option<Gateway>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn gateway(&self) -> Option<Gateway> {
        self.lock().clone()
    }

    /// Each message has a handle of its own, with the history up to it.
    pub fn set(&self, gateway: Option<&Gateway>) {
        *self.lock() = gateway.cloned();
    }
}
