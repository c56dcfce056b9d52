//! Ends the commands that we started when this program ends, even if it is killed.
//!
//! A small shell waits on a pipe that only we hold. The system closes that pipe however we end,
//! and the shell then kills the process groups that we last named to it.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use itertools::Itertools;

/// `$1` starts the marks of this program's processes, which finds those that left their group.
const SCRIPT: &str = r#"
trap '' HUP INT QUIT TERM
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
[ -n "$1" ] && for limits in $(grep -l "^Max file locks  *$1" /proc/[0-9]*/limits); do
    process=${limits#/proc/}
    kill -s KILL "${process%/limits}"
done
"#;

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(|| {
    Mutex::new(Watchdog {
        pipe: start(),
        groups: BTreeSet::new(),
    })
});

struct Watchdog {
    /// `None` if the shell could not be started. Commands then still end with their trial.
    pipe: Option<ChildStdin>,
    groups: BTreeSet<u32>,
}

fn start() -> Option<ChildStdin> {
    #[cfg(target_os = "linux")]
    let marks = crate::mark::prefix().to_string();
    #[cfg(not(target_os = "linux"))]
    let marks = String::new();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, "tripline-watchdog", &marks]);
    // In a group of its own, so that a signal to ours does not end it first.
    shell.process_group(0).current_dir("/");
    shell
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    shell.spawn().ok()?.stdin.take()
}

pub fn watch(group: u32) {
    update(|groups| groups.insert(group));
}

pub fn release(group: u32) {
    update(|groups| groups.remove(&group));
}

fn update(change: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    change(&mut watchdog.groups);
    let line = format!("{}\n", watchdog.groups.iter().join(" "));
    if let Some(pipe) = &mut watchdog.pipe {
        let _ = pipe.write_all(line.as_bytes());
    }
}
