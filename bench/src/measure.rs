//! Starts whole processes in a scratch folder, and measures what they take.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use wait4::Wait4;

use crate::{Result, server};

/// What a whole process took, in seconds and megabytes.
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    pub memory: f64,
    /// The same without the pages that are mapped from the program's file.
    pub own_memory: f64,
}

/// The most memory of a process in all, and without its file's pages. It is sampled until the process
/// ends, because the system's own peak also counts this program's memory at the start. Only Linux tells.
fn peak_memory(process: u32) -> [f64; 2] {
    let sample = || {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let megabytes = |name: &str| {
            let (_, rest) = status.split_once(name)?;
            let kibibytes: f64 = rest.split_whitespace().next()?.parse().ok()?;
            Some(kibibytes * 1024.0 / 1e6)
        };
        std::thread::sleep(Duration::from_millis(2));
        Some([megabytes("VmHWM:")?, megabytes("RssAnon:")?])
    };
    let higher =
        |[all, own]: [f64; 2], [all_now, own_now]: [f64; 2]| [all.max(all_now), own.max(own_now)];
    std::iter::from_fn(sample).fold([f64::NAN; 2], higher)
}

pub struct Bench {
    /// The mock model's.
    pub origin: String,
    /// This program, which is also the bare client.
    pub bare: PathBuf,
    /// The `tripline` beside it.
    pub program: PathBuf,
    folder: tempfile::TempDir,
}

impl Bench {
    pub fn new() -> Result<Self> {
        let bare = std::env::current_exe()?;
        Ok(Self {
            origin: server::start()?,
            program: bare.with_file_name("tripline"),
            bare,
            folder: tempfile::tempdir()?,
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn command(&self, program: &Path, line: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(line.split_whitespace())
            .current_dir(self.folder())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    pub fn measure(&self, program: &Path, line: &str) -> Result<Cost> {
        let started = Instant::now();
        let mut child = self.command(program, line).spawn()?;
        let process = child.id();
        let sampler = std::thread::spawn(move || peak_memory(process));
        let ended = child.wait4()?;
        if !ended.status.success() {
            return Err(format!("`{line}` ended with {}", ended.status).into());
        }
        let wall = started.elapsed().as_secs_f64();
        let usage = ended.rusage;
        let cpu = (usage.utime + usage.stime).as_secs_f64();
        let [memory, own_memory] = sampler.join().unwrap_or([f64::NAN; 2]);
        Ok(Cost {
            wall,
            cpu,
            memory,
            own_memory,
        })
    }

    pub fn tripline(&self, line: &str) -> Result<Cost> {
        self.measure(&self.program, line)
    }

    /// Plays a run into the folder `r`.
    pub fn run(&self, flags: &str) -> Result<Cost> {
        let _ = std::fs::remove_dir_all(self.folder().join("r"));
        self.tripline(&format!("run --out r {flags}"))
    }

    pub fn report(&self, run: &str) -> Result<Value> {
        let mut command = self.command(&self.program, &format!("report {run} --format json"));
        let report = command.stdout(Stdio::piped()).output()?;
        Ok(serde_json::from_slice(&report.stdout)?)
    }

    pub fn bytes(&self, file: &str) -> Result<f64> {
        Ok(self.folder().join(file).metadata()?.len() as f64)
    }
}

/// Several measurements, in the order of `key`.
pub fn sorted<T>(
    times: usize,
    mut measure: impl FnMut() -> Result<T>,
    key: impl Fn(&T) -> f64,
) -> Result<Vec<T>> {
    let mut all = (0..times).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    all.sort_by(|a, b| key(a).total_cmp(&key(b)));
    Ok(all)
}

pub fn median<T>(
    times: usize,
    measure: impl FnMut() -> Result<T>,
    key: impl Fn(&T) -> f64,
) -> Result<T> {
    Ok(sorted(times, measure, key)?.swap_remove(times / 2))
}
