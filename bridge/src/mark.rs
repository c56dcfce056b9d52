//! Finds the processes that left their process group, on Linux.
//!
//! The mark is a random limit on file locks. Linux ignores that limit, and children inherit it even
//! when they leave the group and clear their environment.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use rlimit::{Resource, prlimit};
use rustix::process::{Pid, Signal, kill_process};

/// How many marks one program has. They differ in their last six digits.
const MARKS: u64 = 1_000_000;

/// The digits that all marks of this program start with. They make a limit that is too large to be
/// a real one, and too small to mean "unlimited".
pub fn prefix() -> u64 {
    const LEAST: u64 = 1_000_000_000_000;
    static PREFIX: LazyLock<u64> = LazyLock::new(|| {
        let random = getrandom::u64().unwrap_or(std::process::id().into());
        LEAST + random % (7 * LEAST)
    });
    *PREFIX
}

pub struct Mark {
    limit: u64,
}

impl Mark {
    pub fn put_on(process: u32) -> Option<Self> {
        static MARKED: AtomicU64 = AtomicU64::new(0);
        let limit = prefix() * MARKS + MARKED.fetch_add(1, Ordering::Relaxed) % MARKS;
        let process = process.try_into().ok()?;
        prlimit(process, Resource::LOCKS, Some((limit, limit)), None).ok()?;
        Some(Self { limit })
    }

    /// This is asked of every process after each command. Reading `/proc/…/limits` for it would
    /// add about a third to a trial's CPU.
    fn is_on(&self, process: i32) -> bool {
        let (mut soft, mut hard) = (0, 0);
        let read = prlimit(process, Resource::LOCKS, None, Some((&mut soft, &mut hard)));
        read.is_ok() && hard == self.limit
    }

    /// The processes that bear it, each with its folder under `/proc`.
    fn bearers(&self) -> impl Iterator<Item = (Pid, PathBuf)> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| {
            let number = entry.file_name().to_str()?.parse().ok()?;
            let process = Pid::from_raw(number)?;
            self.is_on(number).then(|| (process, entry.path()))
        })
    }

    pub fn kill_bearers(&self) {
        for (process, _) in self.bearers() {
            let _ = kill_process(process, Signal::KILL);
        }
    }

    /// What its bearers hold open. A file that has been removed ends in ` (deleted)`.
    pub fn open_files(&self) -> Vec<PathBuf> {
        let tables = self
            .bearers()
            .flat_map(|(_, folder)| folder.join("fd").read_dir());
        let entries = tables.flatten().flatten();
        entries.flat_map(|entry| entry.path().read_link()).collect()
    }
}
