//! The person at the terminal: what they are told and asked, and how they stop a run.

pub mod consent;
pub mod files;
pub mod hints;
pub mod output;
pub mod progress;
pub mod signals;
pub mod summary;
