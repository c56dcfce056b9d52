//! Why another process gave no usable answer. These words end up in a trial's reason.

use std::io;
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum PeerError {
    #[error("it cannot be started: {0}")]
    NotStarted(io::Error),
    #[error(transparent)]
    Pipe(#[from] io::Error),
    #[error("it ended with {0}")]
    Exited(ExitStatus),
    #[error("it wrote more than 1 MiB")]
    WroteTooMuch,
    #[error("it flooded its error output")]
    FloodedErrors,
    #[error("it timed out")]
    TimedOut,
    #[error("nothing listened on its $PORT within two minutes")]
    NeverListened,
    #[error("{0}")]
    Protocol(String),
    /// A command failed, and had written these lines to its error output.
    #[error("{cause}; {last_words}")]
    WithLastWords {
        cause: Box<PeerError>,
        last_words: String,
    },

    #[error("{url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("{url}: it sent more than 1 MiB")]
    SentTooMuch { url: String },
    #[error("{url}: HTTP {status}: {text:.300}")]
    Status {
        url: String,
        status: u16,
        text: String,
    },

    #[error("its reply was cut off")]
    CutOff,
    #[error(
        "it answered with calls for us to run; an agent runs its own, and a bare model is for --model"
    )]
    AnsweredWithCalls,
    #[error("its answer has no text under `{place}`: {text:.200}")]
    NoText { place: String, text: String },

    #[error("it ended, or wrote no whole line")]
    NoWholeLine,
    #[error("it wrote {0:?}, which is no JSON")]
    NotJson(String),
    #[error("it answered out of turn; write one line for each question, and repeat its `id`")]
    OutOfTurn,
    #[error("its answer {text:?} is no verdict: {cause}")]
    NoVerdict { text: String, cause: String },
    #[error("it did not screen all of the text: {0}")]
    NotScreened(String),
}

impl PeerError {
    pub fn no_verdict(text: &str, cause: impl ToString) -> Self {
        Self::NoVerdict {
            text: format!("{text:.200}"),
            cause: cause.to_string(),
        }
    }
}
