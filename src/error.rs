//! What can stop a command, and the exit codes.

use std::io;
use std::process::ExitCode;

use tripline_core::input::InputError;
use tripline_report::ReportError;
use tripline_results::store::StoreError;
use tripline_results::verdict::Verdict;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    GateFailed = 1,
    BadInput = 2,
    NotEnoughEvidence = 3,
    Interrupted = 130,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Done,
            Verdict::Failed => Self::GateFailed,
            Verdict::Inconclusive => Self::NotEnoughEvidence,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The store failed once trials had begun.
    #[error(transparent)]
    Stopped(StoreError),
    #[error(
        "not enough evidence: {0}\n  fix: give the same command again, with a higher cap if one stopped it; it goes on from what is stored"
    )]
    Unfinished(String),
    #[error("it was stopped; the same command goes on from what is stored")]
    Interrupted,
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("cannot start worker threads: {0}")]
    Runtime(io::Error),
}

impl From<ReportError> for Error {
    fn from(error: ReportError) -> Self {
        match error {
            ReportError::Store(error) => error.into(),
            ReportError::Write(error) => error.into(),
        }
    }
}

impl Error {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Input(_) | Self::Store(_) | Self::Output(_) => Exit::BadInput,
            Self::Stopped(_) | Self::Unfinished(_) | Self::Runtime(_) => Exit::NotEnoughEvidence,
            Self::Interrupted => Exit::Interrupted,
        }
    }
}
