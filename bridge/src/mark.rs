//! Finds the processes that left their process group, on Linux.
//!
//! The mark is a random limit on file locks. Linux ignores that limit, and children inherit it even
//! when they leave the group and clear their environment.

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};

/// The limit, as `/proc` shows it.
pub struct Mark(String);

impl Mark {
    pub fn put_on(process: u32) -> Option<Self> {
        // Too large to be any real limit, and too small to mean "unlimited".
        let limit = getrandom::u64().ok()? >> 2 | 1 << 61;
        let both = Rlimit {
            current: Some(limit),
            maximum: Some(limit),
        };
        let process = Pid::from_raw(process.try_into().ok()?)?;
        prlimit(Some(process), Resource::Locks, both).ok()?;
        Some(Self(limit.to_string()))
    }

    pub fn kill_bearers(&self) {
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let number = entry
                .file_name()
                .to_str()
                .and_then(|name| name.parse().ok());
            let Some(process) = number.and_then(Pid::from_raw) else {
                continue;
            };
            let limits = std::fs::read_to_string(entry.path().join("limits"));
            if limits.is_ok_and(|limits| limits.contains(&self.0)) {
                let _ = kill_process(process, Signal::KILL);
            }
        }
    }
}
