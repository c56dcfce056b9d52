//! What all readers of real state share: its size limit, and their errors.

use std::io;

use tripline_core::hash::hash;

use crate::error::PeerError;

/// The most that one trial's observed state may hold. A run stores it before and after each trial.
const MAX_BYTES: usize = 16 << 20;
/// What each value counts for beside its text, so that many empty ones reach the limit too.
const BYTES_A_VALUE: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum ObserveError {
    #[error(
        "the state is over 16 MiB; observe less of it, with `tables`, a smaller folder or a command"
    )]
    TooLarge,
    #[error("{0} is a link that leads out of the trial's folder, and is not followed")]
    LeadsOut(String),
    #[error("it has no table `{name}`, only {}", known.join(", "))]
    NoTable { name: String, known: Vec<String> },
    #[error("it printed no JSON: {0}")]
    NotJson(serde_json::Error),
    #[error(transparent)]
    File(#[from] io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Command(#[from] PeerError),
}

/// The bytes that a state may still take.
#[derive(Clone, Copy)]
pub struct Room(usize);

impl Room {
    pub const WHOLE: Self = Self(MAX_BYTES);

    pub fn bytes(self) -> u64 {
        self.0 as u64
    }

    pub fn take(&mut self, bytes: usize) -> Result<(), ObserveError> {
        let left = self.0.checked_sub(bytes.saturating_add(BYTES_A_VALUE));
        self.0 = left.ok_or(ObserveError::TooLarge)?;
        Ok(())
    }
}

/// Bytes that are no text show as a hash, so that a change of them still shows.
pub fn as_text(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => format!(
            "[{} bytes, with the hash {}]",
            bytes.len(),
            hash(&hex::encode(bytes))
        ),
    }
}
