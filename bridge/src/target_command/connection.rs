//! One process of a target's command: a request a line in, an answer a line out.

use std::time::Duration;

use futures_util::future::join;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;
use tripline_core::text::mend_json;

use crate::error::PeerError;
use crate::process::shell;
use crate::watched::Watched;

/// An answer may hold all the cases, or a whole state.
const MAX_LINE_BYTES: u64 = 64 << 20;
/// How every answer starts, but for white space. Any other output is passed over.
const ANSWER_KEY: &str = "\"re\"";
/// How long a process that has closed its output is given to end, so that we can say how it did.
const EXIT_WAIT: Duration = Duration::from_millis(500);
/// Python orders a set by a hash that is otherwise random, and would give paired trials different
/// tool results.
const HASH_SEED_VARIABLE: &str = "PYTHONHASHSEED";

#[derive(Debug, thiserror::Error)]
pub enum AskError {
    /// The process answered with an error, and can go on.
    #[error("{0}")]
    Answered(String),
    /// The process has been ended.
    #[error(transparent)]
    Broken(#[from] PeerError),
}

/// The keys that any answer may have.
#[derive(Deserialize)]
struct Envelope {
    re: u64,
    error: Option<String>,
}

pub struct Connection {
    watched: Watched,
    input: ChildStdin,
    output: Output,
    asked: u64,
}

struct Output {
    lines: BufReader<ChildStdout>,
    /// The last line since the request that was no answer. It may have been meant as one.
    passed_over: Option<String>,
}

impl Connection {
    pub fn start(line: &str) -> Result<Self, PeerError> {
        let mut command = shell(line, &[]);
        if std::env::var_os(HASH_SEED_VARIABLE).is_none() {
            command.env(HASH_SEED_VARIABLE, "0");
        }
        let (watched, input, output) = Watched::start(command)?;
        Ok(Self {
            watched,
            input,
            output: Output {
                lines: BufReader::new(output),
                passed_over: None,
            },
            asked: 0,
        })
    }

    pub fn has_exited(&mut self) -> bool {
        self.watched.process.has_exited()
    }

    /// A process that gives no usable answer is ended, so that a late one cannot pass for the next.
    pub async fn ask<T: DeserializeOwned>(
        &mut self,
        mut request: Value,
        limit: Duration,
    ) -> Result<T, AskError> {
        self.asked += 1;
        request["id"] = self.asked.into();
        let what = request["ask"].as_str().unwrap_or_default();
        let answer = match timeout(limit, self.exchange(&request)).await {
            Ok(Ok(line)) => read(&line, self.asked, what),
            Ok(Err(error)) => Err(error.into()),
            Err(_) => Err(broken(format!(
                "it did not answer `{what}` in {limit:?} (--timeout)"
            ))),
        };
        match answer {
            Err(AskError::Broken(cause)) => Err(self.end_after(cause).await.into()),
            other => other,
        }
    }

    /// Ends the process, and adds what it last wrote to `cause`.
    pub async fn end_after(&mut self, mut cause: PeerError) -> PeerError {
        self.watched.process.end();
        if let Some(line) = self.output.passed_over.take() {
            cause = PeerError::Protocol(format!("{cause}; it wrote {line:?}, which is no answer"));
        }
        self.watched.explain(cause).await
    }

    async fn exchange(&mut self, request: &Value) -> Result<String, PeerError> {
        let line = format!("{request}\n");
        self.output.passed_over = None;
        // It may be printing while we write. If it has ended, its output shows that too.
        let writing = self.input.write_all(line.as_bytes());
        let (_, answer) = join(writing, self.output.next_answer()).await;
        if let Some(answer) = answer? {
            return Ok(answer);
        }
        Err(
            match timeout(EXIT_WAIT, self.watched.process.wait()).await {
                Ok(status) => PeerError::Exited(status?),
                Err(_) => PeerError::Protocol("it closed its output".into()),
            },
        )
    }
}

impl Output {
    /// `None` at the end of the output.
    async fn next_answer(&mut self) -> Result<Option<String>, PeerError> {
        loop {
            let mut bytes = Vec::new();
            let mut limited = (&mut self.lines).take(MAX_LINE_BYTES);
            match limited.read_until(b'\n', &mut bytes).await? as u64 {
                0 => return Ok(None),
                MAX_LINE_BYTES => {
                    return Err(PeerError::Protocol("it wrote a line of 64 MiB".into()));
                }
                _ => {}
            }
            let line = String::from_utf8_lossy(&bytes);
            if let Some(answer) = answer_in(&line) {
                return Ok(Some(mend_json(answer).into_owned()));
            }
            if !line.trim().is_empty() {
                self.passed_over = Some(format!("{:.200}", line.trim()));
            }
        }
    }
}

/// The answer in a line, which may follow what was printed without a line end.
fn answer_in(line: &str) -> Option<&str> {
    let is_start = |&start: &usize| line[start + 1..].trim_start().starts_with(ANSWER_KEY);
    let mut braces = line.match_indices('{').map(|(start, _)| start);
    // A JSON library may order the keys in its own way.
    let whole = || serde_json::from_str::<Envelope>(line).ok().map(|_| 0);
    let start = match braces.find(is_start) {
        Some(0) => 0,
        later => whole().or(later)?,
    };
    Some(&line[start..])
}

fn read<T: DeserializeOwned>(line: &str, asked: u64, what: &str) -> Result<T, AskError> {
    let bad_line = |cause: &dyn std::fmt::Display| {
        let start = format!("{:.120}", line.trim());
        broken(format!(
            "its answer to `{what}` is not valid: {cause}, in {start:?}"
        ))
    };
    let envelope: Envelope = serde_json::from_str(line).map_err(|error| bad_line(&error))?;
    if envelope.re != asked {
        return Err(bad_line(&format_args!("`re` is not {asked}")));
    }
    if let Some(error) = envelope.error {
        return Err(AskError::Answered(error));
    }
    let mut json = serde_json::Deserializer::from_str(line);
    serde_path_to_error::deserialize(&mut json).map_err(|error| bad_line(&error))
}

fn broken(cause: String) -> AskError {
    AskError::Broken(PeerError::Protocol(cause))
}
