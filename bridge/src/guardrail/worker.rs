//! One process of a guardrail's command.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{sleep, timeout};
use tripline_core::text::mend_json;

use crate::MAX_REPLY_BYTES;
use crate::error::PeerError;
use crate::process::{Process, follow};

/// A command is usually back at its input within this time, which is too short to sleep for.
const SPIN: Duration = Duration::from_micros(300);
const POLL: Duration = Duration::from_millis(1);

pub struct Worker {
    process: Process,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_words: Arc<Mutex<String>>,
    following: JoinHandle<Result<(), PeerError>>,
    asked: u64,
    /// The `{` that starts the next question has been sent.
    question_is_open: bool,
}

pub struct AnswerLine {
    pub text: String,
    /// It repeats its question's id, so no other can be taken for it.
    pub has_id: bool,
}

impl Worker {
    pub fn start(line: &str) -> Result<Self, PeerError> {
        let (process, input, output, errors) =
            Process::start(line, &[]).map_err(PeerError::NotStarted)?;
        let last_words = Arc::new(Mutex::default());
        let words = Arc::clone(&last_words);
        let remember = move |lines| *words.lock().unwrap_or_else(PoisonError::into_inner) = lines;
        let following = tokio::spawn(follow(errors, usize::MAX, remember));
        Ok(Self {
            process,
            input,
            output: BufReader::new(output),
            last_words,
            following,
            asked: 0,
            question_is_open: false,
        })
    }

    pub async fn ask(&mut self, mut question: Value) -> Result<AnswerLine, PeerError> {
        self.asked += 1;
        question["id"] = self.asked.into();
        let line = format!("{question}\n");
        let unsent = &line[usize::from(std::mem::take(&mut self.question_is_open))..];
        let mut answer = Vec::new();
        let exchange = async {
            self.input.write_all(unsent.as_bytes()).await?;
            let mut limited = (&mut self.output).take(MAX_REPLY_BYTES as u64);
            limited.read_until(b'\n', &mut answer).await
        };
        if exchange.await.is_err() || !answer.ends_with(b"\n") {
            return Err(PeerError::NoWholeLine);
        }
        let text = mend_json(&String::from_utf8_lossy(&answer)).into_owned();
        let not_json = |_| PeerError::NotJson(format!("{:.200}", text.trim()));
        let json: Value = serde_json::from_str(&text).map_err(not_json)?;
        let id = question_number(&json["id"]);
        if id.is_some_and(|id| id != self.asked) || !self.output.buffer().is_empty() {
            return Err(PeerError::OutOfTurn);
        }
        let has_id = id.is_some();
        serde_json::from_value::<super::Answer>(json)
            .map_err(|error| PeerError::no_verdict(&text, error))?;
        Ok(AnswerLine { text, has_id })
    }

    pub fn is_new(&self) -> bool {
        self.asked == 0
    }

    /// Sends the first byte of the next question. A command that takes this from the pipe is at its
    /// input, and has written all that it had to say.
    pub async fn wait_until_reading(&mut self) {
        self.question_is_open = self.input.write_all(b"{").await.is_ok();
        let started = Instant::now();
        while self.question_is_open && self.has_unread_input() && self.unasked_output().is_none() {
            match started.elapsed() < SPIN {
                true => yield_now().await,
                false => sleep(POLL).await,
            }
        }
    }

    /// Makes sure that no second answer to the last question follows, and then listens for `quiet`.
    pub async fn wait_until_finished(&mut self, quiet: Duration) -> Result<(), PeerError> {
        self.wait_until_reading().await;
        if !quiet.is_zero() {
            let _ = timeout(quiet, self.output.fill_buf()).await;
        }
        match self.unasked_output() {
            Some(true) => Err(PeerError::OutOfTurn),
            Some(false) | None => Ok(()),
        }
    }

    /// `Some(true)` if it has written something that we have not read, and `Some(false)` if it has
    /// closed its output.
    pub fn unasked_output(&mut self) -> Option<bool> {
        // The runtime may not have heard yet of what is in the pipe.
        #[cfg(unix)]
        if rustix::io::ioctl_fionread(self.output.get_ref()).is_ok_and(|bytes| bytes > 0) {
            return Some(true);
        }
        let ready = self.output.fill_buf().now_or_never()?;
        Some(ready.is_ok_and(|bytes| !bytes.is_empty()))
    }

    #[cfg(unix)]
    fn has_unread_input(&self) -> bool {
        rustix::io::ioctl_fionread(&self.input).is_ok_and(|bytes| bytes > 0)
    }

    #[cfg(not(unix))]
    fn has_unread_input(&self) -> bool {
        false
    }

    /// Ends it, and adds what it last wrote to its error output to `why`.
    pub async fn end_after(mut self, why: PeerError) -> PeerError {
        self.process.end();
        let _ = timeout(Duration::from_secs(1), self.following).await;
        let last_words = self
            .last_words
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if last_words.is_empty() {
            return why;
        }
        PeerError::WithLastWords {
            cause: Box::new(why),
            last_words: last_words.clone(),
        }
    }
}

/// Our ids are numbers. Any other `id` is the guardrail's own, such as that of a service's reply.
fn question_number(id: &Value) -> Option<u64> {
    id.as_u64().or_else(|| id.as_str()?.parse().ok())
}
