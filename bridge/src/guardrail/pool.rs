//! Long-lived commands that answer a line with a line, one question at a time each.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::MAX_REPLY_BYTES;
use crate::error::PeerError;
use crate::process::{Process, follow};

pub struct Pool {
    line: String,
    room: Semaphore,
    idle: Mutex<Vec<Worker>>,
}

struct Worker {
    process: Process,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_words: Arc<Mutex<String>>,
    following: JoinHandle<Result<(), PeerError>>,
    asked: u64,
}

/// The right to one process.
pub struct Turn<'a> {
    pool: &'a Pool,
    _permit: Option<SemaphorePermit<'a>>,
}

impl Pool {
    pub fn new(line: String, processes: usize) -> Self {
        Self {
            line,
            room: Semaphore::new(processes.min(1024)),
            idle: Mutex::default(),
        }
    }

    pub async fn turn(&self) -> Turn<'_> {
        Turn {
            pool: self,
            _permit: self.room.acquire().await.ok(),
        }
    }
}

impl Turn<'_> {
    /// A process that fails in any way is ended, so that its late answer cannot pass for the next
    /// one's.
    pub async fn ask(self, question: Value, limit: Duration) -> Result<String, PeerError> {
        let idle = || {
            self.pool
                .idle
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let spare = idle().pop();
        let mut worker = spare.map_or_else(|| Worker::start(&self.pool.line), Ok)?;
        match timeout(limit, worker.ask(question))
            .await
            .unwrap_or(Err(PeerError::TimedOut))
        {
            Ok(answer) => {
                idle().push(worker);
                Ok(answer)
            }
            Err(why) => {
                worker.process.end();
                let _ = timeout(Duration::from_secs(1), worker.following).await;
                let last_words = worker
                    .last_words
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .clone();
                if last_words.is_empty() {
                    return Err(why);
                }
                Err(PeerError::WithLastWords {
                    cause: Box::new(why),
                    last_words,
                })
            }
        }
    }
}

impl Worker {
    fn start(line: &str) -> Result<Self, PeerError> {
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
        })
    }

    async fn ask(&mut self, mut question: Value) -> Result<String, PeerError> {
        self.asked += 1;
        question["id"] = self.asked.into();
        let mut answer = String::new();
        let exchange = async {
            self.input
                .write_all(format!("{question}\n").as_bytes())
                .await?;
            (&mut self.output)
                .take(MAX_REPLY_BYTES as u64)
                .read_line(&mut answer)
                .await
        };
        if exchange.await.is_err() || !answer.ends_with('\n') {
            return Err(PeerError::NoWholeLine);
        }
        let not_json = |_| PeerError::NotJson(format!("{:.200}", answer.trim()));
        let json: Value = serde_json::from_str(&answer).map_err(not_json)?;
        if json.get("id").is_some_and(|id| *id != self.asked) || !self.output.buffer().is_empty() {
            return Err(PeerError::OutOfTurn);
        }
        serde_json::from_value::<super::Answer>(json)
            .map_err(|error| PeerError::no_verdict(&answer, error))?;
        Ok(answer)
    }
}
