//! A world's state, the difference between two states, and places in one.

mod diff;
mod path;

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

pub use diff::{Change, diff};
pub use path::StatePath;

/// The key of an object that stands for a part of a world which is no data, such as a connection.
const UNSEEN_KEY: &str = "$unseen";

/// A world's whole state at one moment. It is kept as JSON text, since most are never parsed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct State(Arc<String>);

impl State {
    pub fn of(state: &impl Serialize) -> serde_json::Result<Self> {
        serde_json::to_string(state).map(Self::from_json)
    }

    pub fn from_json(json: String) -> Self {
        Self(Arc::new(json))
    }

    pub fn json(&self) -> &str {
        &self.0
    }

    /// Whether the target could show none of it.
    pub(crate) fn is_unseen(&self) -> bool {
        self.0.contains(UNSEEN_KEY) && self.value().is_ok_and(|all| all.get(UNSEEN_KEY).is_some())
    }

    pub fn value(&self) -> serde_json::Result<Value> {
        serde_json::from_str(&self.0)
    }
}
