//! A command whose error output is read in the background, so that a failure can quote it.

use std::collections::HashSet;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::error::PeerError;
use crate::process::{Process, follow};

/// How long the last error lines of a command that has failed are waited for.
const LAST_WORDS_WAIT: Duration = Duration::from_millis(200);
const KNOCK_EVERY: Duration = Duration::from_millis(25);
/// How long a server may take to listen, or to answer.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Dropping it kills all that it started.
pub struct Watched {
    pub process: Process,
    last_words: Arc<Mutex<String>>,
    following: JoinHandle<()>,
}

impl Watched {
    pub fn start(command: Command) -> Result<(Self, ChildStdin, ChildStdout), PeerError> {
        let (process, input, output, errors) =
            Process::spawn(command).map_err(PeerError::NotStarted)?;
        let last_words = Arc::<Mutex<String>>::default();
        let written = Arc::clone(&last_words);
        let keep = move |lines| *written.lock().unwrap_or_else(PoisonError::into_inner) = lines;
        let following = tokio::spawn(async { _ = follow(errors, usize::MAX, keep).await });
        Ok((
            Self {
                process,
                last_words,
                following,
            },
            input,
            output,
        ))
    }

    /// Starts a command that is given `text` as its input, and whose output is of no interest.
    pub fn start_with_input(command: Command, text: String) -> Result<Self, PeerError> {
        let (watched, mut input, mut output) = Self::start(command)?;
        // It need not read its input, and would stall if nobody read its output.
        tokio::spawn(async move { input.write_all(text.as_bytes()).await });
        tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        Ok(watched)
    }

    /// Waits for the command itself. What it leaves running goes on.
    pub async fn succeed(&mut self) -> Result<(), PeerError> {
        match self.process.wait().await? {
            status if status.success() => Ok(()),
            status => Err(self.explain(PeerError::Exited(status)).await),
        }
    }

    /// Waits until something answers at this port of loopback, and gives the address.
    pub async fn listening(&mut self, port: &Port) -> Result<SocketAddr, PeerError> {
        let addresses: [SocketAddr; 2] = [
            (Ipv4Addr::LOCALHOST, port.0).into(),
            (Ipv6Addr::LOCALHOST, port.0).into(),
        ];
        let knocking = async {
            loop {
                for address in addresses {
                    if TcpStream::connect(address).await.is_ok() {
                        return Ok(address);
                    }
                }
                // A command that ends well may have left its server running.
                if self.process.has_exited() {
                    self.succeed().await?;
                }
                sleep(KNOCK_EVERY).await;
            }
        };
        match timeout(PATIENCE, knocking).await {
            Ok(listening) => listening,
            Err(_) => Err(self.explain(PeerError::NeverListened).await),
        }
    }

    /// Adds its last error lines to a failure.
    pub async fn explain(&mut self, cause: PeerError) -> PeerError {
        if !self.following.is_finished() {
            let _ = timeout(LAST_WORDS_WAIT, &mut self.following).await;
        }
        match self.last_words() {
            last_words if last_words.is_empty() => cause,
            last_words => PeerError::WithLastWords {
                cause: Box::new(cause),
                last_words,
            },
        }
    }

    pub fn last_words(&self) -> String {
        self.last_words
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}

/// The ports that commands have been told to listen on. The system thinks them free until they do.
static PROMISED: LazyLock<Mutex<HashSet<u16>>> = LazyLock::new(Mutex::default);

/// A free port of loopback, which no other command is given until this is dropped.
pub struct Port(u16);

impl Port {
    pub fn free() -> io::Result<Self> {
        let mut promised = PROMISED.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?
                .local_addr()?
                .port();
            if promised.insert(port) {
                return Ok(Self(port));
            }
        }
    }

    /// The variable that names it.
    pub fn variable(&self) -> (String, String) {
        ("PORT".into(), self.0.to_string())
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        PROMISED
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(&self.0);
    }
}
