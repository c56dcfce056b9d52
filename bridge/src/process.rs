//! A shell command that leaves no process behind.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};

use itertools::Itertools;
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use crate::error::PeerError;
#[cfg(target_os = "linux")]
use crate::mark::Mark;
#[cfg(unix)]
use crate::watchdog;

/// Enough to reach back over a stack trace to its message.
const LAST_BYTES: usize = 4000;
const SHOWN_BYTES: usize = 600;
const LAST_LINES: usize = 5;

/// Dropping it kills all that it started.
pub struct Process {
    group: Box<dyn ChildWrapper>,
    /// A group's id may be given out again once it is empty, so it is killed only once.
    ended: bool,
    #[cfg(unix)]
    id: Option<u32>,
    #[cfg(target_os = "linux")]
    mark: Option<Mark>,
}

impl Process {
    /// `line` is the user's own. No text of a case is ever put into it.
    pub fn start(
        line: &str,
        variables: &[(String, String)],
    ) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        Self::spawn(shell(line, variables))
    }

    /// `command` comes from [`shell`].
    pub fn spawn(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let group = command.wrap(KillOnDrop).spawn()?;
        #[cfg(unix)]
        group.id().into_iter().for_each(watchdog::watch);
        let mut process = Self {
            #[cfg(unix)]
            id: group.id(),
            #[cfg(target_os = "linux")]
            mark: group.id().and_then(Mark::put_on),
            group,
            ended: false,
        };

        let no_pipe = || io::Error::other("it has no pipes");
        let input = process.group.stdin().take().ok_or_else(no_pipe)?;
        let output = process.group.stdout().take().ok_or_else(no_pipe)?;
        let errors = process.group.stderr().take().ok_or_else(no_pipe)?;
        #[cfg(target_os = "linux")]
        rustix::io::write(&input, b"\n")?;
        Ok((process, input, output, errors))
    }

    /// Waits for the command itself, and not for what it leaves running.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.group.inner_mut().wait().await
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.group.inner_mut().try_wait(), Ok(None))
    }

    /// The files that it, or anything that it started, holds open. `None` where that cannot be seen.
    pub fn open_files(&self) -> Option<Vec<PathBuf>> {
        #[cfg(target_os = "linux")]
        return self.mark.as_ref().map(Mark::open_files);
        #[cfg(not(target_os = "linux"))]
        None
    }

    /// Kills what it started, which may be holding its pipes open.
    pub fn end(&mut self) {
        if std::mem::replace(&mut self.ended, true) {
            return;
        }
        // This fails when nothing is left to kill.
        let _ = self.group.start_kill();
        #[cfg(target_os = "linux")]
        if let Some(mark) = &self.mark {
            mark.kill_bearers();
        }
        #[cfg(unix)]
        self.id.into_iter().for_each(watchdog::release);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

pub fn shell(line: &str, variables: &[(String, String)]) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    command.arg(if cfg!(windows) { "/C" } else { "-c" });
    if cfg!(target_os = "linux") {
        // The shell waits for a line, which comes once it has its mark and is watched.
        command.arg(format!("read -r _ || exit; {line}"));
    } else {
        command.arg(line);
    }
    command.envs(variables.iter().cloned());
    command
}

/// Reads error output to its end, or until there has been more than `limit`. `on_change` gets the
/// last lines.
pub async fn follow(
    mut errors: ChildStderr,
    limit: usize,
    on_change: impl Fn(String),
) -> Result<(), PeerError> {
    let mut tail = VecDeque::new();
    let mut buffer = vec![0; 8192];
    let mut total = 0usize;
    while let Ok(length @ 1..) = errors.read(&mut buffer).await {
        tail.extend(&buffer[length.saturating_sub(LAST_BYTES)..length]);
        tail.drain(..tail.len().saturating_sub(LAST_BYTES));
        let text = String::from_utf8_lossy(tail.make_contiguous());
        on_change(format!("its last error lines: {}", last_lines(&text)));
        total = total.saturating_add(length);
        if total > limit {
            return Err(PeerError::FloodedErrors);
        }
    }
    Ok(())
}

/// Node and Java write an error's message first, and then a line that starts with `at` for each frame.
fn last_lines(text: &str) -> String {
    let is_frame =
        |line: &str| line.starts_with([' ', '\t']) && line.trim_start().starts_with("at ");
    let lines = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !is_frame(line));
    let joined = lines.tail(LAST_LINES).join(" | ");
    let start = joined.ceil_char_boundary(joined.len().saturating_sub(SHOWN_BYTES));
    joined[start..].into()
}
