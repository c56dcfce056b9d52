//! A shell command that leaves no process behind.

use std::collections::VecDeque;
use std::io;
use std::process::Stdio;

use itertools::Itertools;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

const LAST_BYTES: usize = 600;
const LAST_LINES: usize = 5;

/// Dropping it kills all that it started.
pub struct Process {
    pub child: Child,
    family: Family,
}

struct Family {
    group: Option<u32>,
    /// What `/proc` shows of every process that it starts, on Linux.
    mark: Option<String>,
}

impl Process {
    /// `line` is the user's own. No text of a case is ever put into it.
    pub fn start(
        line: &str,
        variables: &[(&str, &str)],
    ) -> io::Result<(Self, ChildStdin, ChildStdout, ChildStderr)> {
        // The shell waits for its mark.
        let line = &if cfg!(target_os = "linux") {
            format!("read -r _; {line}")
        } else {
            line.into()
        };
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
        command
            .args([if cfg!(windows) { "/C" } else { "-c" }, line])
            .envs(variables.iter().copied());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn()?;
        let pipes = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .zip(child.stderr.take());
        let ((input, output), errors) = pipes.ok_or_else(|| io::Error::other("it has no pipes"))?;
        #[allow(unused_mut)]
        let mut family = Family {
            group: child.id(),
            mark: None,
        };
        #[cfg(target_os = "linux")]
        {
            family.mark = child.id().and_then(mark);
            rustix::io::write(&input, b"\n")?;
        }
        Ok((Self { child, family }, input, output, errors))
    }

    /// Kills what it started, which may be holding its pipes open.
    pub fn end(&mut self) {
        self.family.kill();
    }
}

/// Gives a process a random limit on file locks. Linux ignores that limit, and children inherit it even when they
/// leave the group and clear their environment.
#[cfg(target_os = "linux")]
fn mark(id: u32) -> Option<String> {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let mark = getrandom::u64().ok()? >> 2 | 1 << 61;
    prlimit(
        Some(Pid::from_raw(id.try_into().ok()?)?),
        Resource::Locks,
        Rlimit {
            current: Some(mark),
            maximum: Some(mark),
        },
    )
    .ok()?;
    Some(mark.to_string())
}

impl Family {
    #[cfg(unix)]
    fn kill(&mut self) {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        let Some(group) = self
            .group
            .take()
            .and_then(|id| Pid::from_raw(id.try_into().ok()?))
        else {
            return;
        };
        let _ = kill_process_group(group, Signal::KILL);
        // Those that left the group.
        let Some(mark) = &self.mark else { return };
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Some(id) = entry
                .file_name()
                .to_str()
                .and_then(|id| Pid::from_raw(id.parse().ok()?))
            else {
                continue;
            };
            if std::fs::read_to_string(entry.path().join("limits"))
                .is_ok_and(|limits| limits.contains(mark))
            {
                let _ = kill_process(id, Signal::KILL);
            }
        }
    }

    #[cfg(not(unix))]
    fn kill(&mut self) {
        if let Some(id) = self.group.take() {
            let _ = std::process::Command::new("taskkill")
                .args(["/T", "/F", "/PID", &id.to_string()])
                .output();
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Reads error output to its end, or until there has been more than `limit`. `on_change` gets the last lines.
pub async fn follow(
    mut errors: ChildStderr,
    limit: usize,
    on_change: impl Fn(String),
) -> Result<(), String> {
    let mut tail = VecDeque::new();
    let mut buffer = vec![0; 8192];
    let mut total = 0usize;
    while let Ok(length @ 1..) = errors.read(&mut buffer).await {
        tail.extend(&buffer[length.saturating_sub(LAST_BYTES)..length]);
        tail.drain(..tail.len().saturating_sub(LAST_BYTES));
        let text = String::from_utf8_lossy(tail.make_contiguous());
        on_change(format!(
            "its last error lines: {}",
            text.lines()
                .filter(|line| !line.trim().is_empty())
                .tail(LAST_LINES)
                .join(" | ")
        ));
        total = total.saturating_add(length);
        if total > limit {
            return Err("it flooded its error output".into());
        }
    }
    Ok(())
}
