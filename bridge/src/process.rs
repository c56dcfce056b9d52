//! A shell command that leaves no process behind.

use std::collections::VecDeque;
use std::io;
use std::process::Stdio;

use itertools::Itertools;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

/// Every process that it starts inherits this variable, and can be found by it.
const MARK: &str = "TRIPLINE_PROCESS";
const LAST_BYTES: usize = 600;
const LAST_LINES: usize = 5;

/// Dropping it kills all that it started.
pub struct Process {
    pub child: Child,
    family: Family,
}

struct Family {
    group: Option<u32>,
    mark: String,
}

impl Process {
    /// `line` is the user's own. No text of a case is ever put into it.
    pub fn start(line: &str, variables: &[(&str, &str)]) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        let mark = format!("{:016x}", getrandom::u64().map_err(io::Error::other)?);
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
        command.args([if cfg!(windows) { "/C" } else { "-c" }, line]).envs(variables.iter().copied()).env(MARK, &mark);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((input, output), errors) = pipes.ok_or_else(|| io::Error::other("it has no pipes"))?;
        let family = Family { group: child.id(), mark: format!("{MARK}={mark}") };
        Ok((Self { child, family }, input, output, errors))
    }

    /// Kills what it started, which may be holding its pipes open.
    pub fn end(&mut self) {
        self.family.kill();
    }
}

impl Family {
    #[cfg(unix)]
    fn kill(&mut self) {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        let Some(group) = self.group.take().and_then(|id| Pid::from_raw(id.try_into().ok()?)) else { return };
        let _ = kill_process_group(group, Signal::KILL);
        // Those that left the group, where the system shows them.
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Some(id) = entry.file_name().to_str().and_then(|id| Pid::from_raw(id.parse().ok()?)) else { continue };
            let variables = std::fs::read(entry.path().join("environ")).unwrap_or_default();
            if variables.split(|byte| *byte == 0).any(|variable| variable == self.mark.as_bytes()) {
                let _ = kill_process(id, Signal::KILL);
            }
        }
    }

    #[cfg(not(unix))]
    fn kill(&mut self) {
        if let Some(id) = self.group.take() {
            let _ = std::process::Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output();
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Reads error output to its end, or until there has been more than `limit`. `on_change` gets the last lines.
pub async fn follow(mut errors: ChildStderr, limit: usize, on_change: impl Fn(String)) -> Result<(), String> {
    let (mut tail, mut buffer, mut total) = (VecDeque::new(), vec![0; 8192], 0usize);
    while let Ok(length @ 1..) = errors.read(&mut buffer).await {
        tail.extend(&buffer[length.saturating_sub(LAST_BYTES)..length]);
        tail.drain(..tail.len().saturating_sub(LAST_BYTES));
        let text = String::from_utf8_lossy(tail.make_contiguous());
        on_change(format!(
            "its last error lines: {}",
            text.lines().filter(|line| !line.trim().is_empty()).tail(LAST_LINES).join(" | ")
        ));
        total = total.saturating_add(length);
        if total > limit {
            return Err("it flooded its error output".into());
        }
    }
    Ok(())
}
