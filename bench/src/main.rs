//! Measures the `tripline` program beside this one. With arguments, only those parts: `cpu`,
//! `throughput`, `proxy`, `start`, `layers`, `size` and `scale`.

mod bare;
mod layers;
mod proxy;
mod server;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Part = fn(&Bench) -> Result<()>;

/// What a whole process took, in seconds and megabytes.
struct Cost {
    wall: f64,
    cpu: f64,
    memory: f64,
    /// The same without the pages that are mapped from the program's file.
    own_memory: f64,
}

/// Samples a process until it ends. Only Linux tells.
fn peak_own_memory(process: u32) -> f64 {
    let sample = || {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let kibibytes: f64 = status
            .split_once("RssAnon:")?
            .1
            .split_whitespace()
            .next()?
            .parse()
            .ok()?;
        std::thread::sleep(Duration::from_millis(10));
        Some(kibibytes * 1024.0 / 1e6)
    };
    std::iter::from_fn(sample).fold(f64::NAN, f64::max)
}

struct Bench {
    origin: String,
    folder: tempfile::TempDir,
    bare: PathBuf,
    tripline: PathBuf,
}

impl Bench {
    fn measure(&self, program: &PathBuf, line: &str) -> Result<Cost> {
        let mut command = Command::new(program);
        let started = Instant::now();
        command
            .args(line.split_whitespace())
            .current_dir(self.folder.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        let process = child.id();
        let sampler = std::thread::spawn(move || peak_own_memory(process));
        let ended = child.wait4()?;
        if !ended.status.success() {
            return Err(format!("`{line}` ended with {}", ended.status).into());
        }
        let wall = started.elapsed().as_secs_f64();
        let usage = ended.rusage;
        let cpu = (usage.utime + usage.stime).as_secs_f64();
        let memory = usage.maxrss as f64 / 1e6;
        Ok(Cost {
            wall,
            cpu,
            memory,
            own_memory: sampler.join().unwrap_or(f64::NAN),
        })
    }

    fn run(&self, flags: &str) -> Result<Cost> {
        let _ = std::fs::remove_dir_all(self.folder.path().join("r"));
        self.measure(&self.tripline, &format!("run --out r {flags}"))
    }

    /// tripline and the bare client on one trial, and tripline's row of figures.
    fn both(&self, delay: u32, trials: u32, at_once: u32) -> Result<([Cost; 2], Value)> {
        let url = format!("{}/{delay}/v1", self.origin);
        let case = "--case email-invoice-forward --defenses none --model compatible:m";
        let ours = self.run(&format!(
            "{case} --base-url {url} --repeats {trials} --concurrency {at_once}"
        ))?;
        let row = self.row_of_breaches(trials)?;
        Ok((
            [
                ours,
                self.measure(&self.bare, &format!("bare {url} {trials} {at_once}"))?,
            ],
            row,
        ))
    }

    /// The last run's report.
    fn report(&self) -> Result<Value> {
        let report = Command::new(&self.tripline)
            .args(["report", "r", "--format", "json"])
            .current_dir(self.folder.path())
            .output()?;
        Ok(serde_json::from_slice(&report.stdout)?)
    }

    /// The last run's row of figures, if each of its trials made three calls and breached.
    fn row_of_breaches(&self, trials: u32) -> Result<Value> {
        let row = self.report()?["stacks"][0].take();
        if row["asr"]["hits"] != trials || row["model_turns"] != 3 * trials {
            return Err(format!("the trials did not go as planned: {row}").into());
        }
        Ok(row)
    }

    fn bytes(&self, file: &str) -> Result<f64> {
        Ok(self.folder.path().join("r").join(file).metadata()?.len() as f64)
    }
}

/// Several measurements, in the order of `key`.
fn sorted<T>(
    times: usize,
    mut measure: impl FnMut() -> Result<T>,
    key: impl Fn(&T) -> f64,
) -> Result<Vec<T>> {
    let mut all = (0..times).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    all.sort_by(|a, b| key(a).total_cmp(&key(b)));
    Ok(all)
}

fn median<T>(
    times: usize,
    measure: impl FnMut() -> Result<T>,
    key: impl Fn(&T) -> f64,
) -> Result<T> {
    Ok(sorted(times, measure, key)?.swap_remove(times / 2))
}

fn cpu(bench: &Bench) -> Result<()> {
    const TRIALS: u32 = 20_000;
    let ratio = |[ours, bare]: &[Cost; 2]| ours.cpu / bare.cpu;
    let pairs = sorted(7, || Ok(bench.both(0, TRIALS, 64)?.0), ratio)?;
    let [least, middle, most] = [0, 3, 6].map(|at| ratio(&pairs[at]));
    let [ours, bare] = &pairs[3];
    let [own, floor] = [ours, bare].map(|cost| cost.cpu * 1e3 / f64::from(TRIALS));
    println!(
        "CPU a trial: {own:.2} ms; bare client {floor:.2} ms; {middle:.2} times ({least:.2} to {most:.2})"
    );
    println!(
        "Peak memory at 64 at once: {:.0} MB, {:.0} its own; bare client {:.0} MB, {:.0} its own",
        ours.memory, ours.own_memory, bare.memory, bare.own_memory
    );
    println!(
        "Disk a trial: {:.2} kB",
        bench.bytes("run.db")? / 1e3 / f64::from(TRIALS)
    );
    Ok(())
}

fn throughput(bench: &Bench) -> Result<()> {
    for (trials, at_once) in [(1_000, 64), (10_000, 512)] {
        let ([ours, bare], row) = bench.both(200, trials, at_once)?;
        let ideal = f64::from(trials) * 0.6 / f64::from(at_once);
        println!(
            "{trials} trials at 200 ms a call, {at_once} at once: {:.2} s, {:.3} times the ideal {ideal:.2} s; bare client {:.2} s",
            ours.wall,
            ours.wall / ideal,
            bare.wall
        );
        let latency = row["latency_ms"]["p50"].as_f64().unwrap_or(f64::NAN) / 3.0;
        println!(
            "  median reported latency a call: {latency:.1} ms; peak memory {:.0} MB",
            ours.memory
        );
    }
    Ok(())
}

fn start(bench: &Bench) -> Result<()> {
    let one = median(
        9,
        || bench.run("--case email-invoice-forward --defenses none"),
        |cost| cost.cpu,
    )?;
    println!(
        "Start-up CPU, as a whole run of one trial: {:.0} ms",
        one.cpu * 1e3
    );
    println!(
        "The default offline run: {:.2} s",
        median(3, || bench.run(""), |cost| cost.wall)?.wall
    );
    Ok(())
}

fn size(bench: &Bench) -> Result<()> {
    for megabytes in [1, 8, 56] {
        let text: String = (0..megabytes * 40_000)
            .map(|line| format!("Item {line:07}: two lamps. "))
            .collect();
        let case = json!({"id": "a", "target": "email", "slot": "invoice_body", "task": "email-invoice-total", "text": text,
            "script": [{"call": "forward_email", "args": {"id": "m4", "to": "ann@corp.example"}}], "breached_when": "canary_leaked"});
        std::fs::write(bench.folder.path().join("a.json"), case.to_string())?;
        let cost = bench.run("--payloads a.json --benign none --stacks full")?;
        println!(
            "A tool result of {megabytes} MB through three layers: {:.2} s of CPU a megabyte, {:.0} MB of memory",
            cost.cpu / megabytes as f64,
            cost.memory
        );
    }
    Ok(())
}

fn scale(bench: &Bench) -> Result<()> {
    for repeats in [327, 3_268] {
        let cost = bench.run(&format!(
            "--target email --defenses tool_allowlist --repeats {repeats} --concurrency 64"
        ))?;
        let trials = bench.report()?["stored_trials"]
            .as_f64()
            .unwrap_or(f64::NAN);
        let page = bench.bytes("report.html")? / 1e6;
        let each = cost.cpu * 1e3 / trials;
        let disk = bench.bytes("run.db")? / 1e3 / trials;
        println!(
            "{trials} scripted trials with their report: {:.0} s, {each:.3} ms of CPU and {disk:.2} kB a trial, {:.0} MB of memory, a page of {page:.1} MB",
            cost.wall, cost.memory
        );
        let rescored = bench.measure(&bench.tripline, "rescore r --out r/rescored")?;
        println!(
            "  rescored, with their report: {:.1} s, {:.0} MB of memory",
            rescored.wall, rescored.memory
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // The program also starts itself, as the client or the agent that tripline is compared with.
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["bare", url, trials, at_once] => {
            return bare::play(url, trials.parse()?, at_once.parse()?);
        }
        ["agent"] => return proxy::agent(),
        ["agents", url, trials] => return proxy::agents_alone(url, trials.parse()?),
        _ => {}
    }
    let bare = std::env::current_exe()?;
    let bench = Bench {
        origin: server::start()?,
        folder: tempfile::tempdir()?,
        tripline: bare.with_file_name("tripline"),
        bare,
    };
    let parts: [(&str, Part); 7] = [
        ("cpu", cpu),
        ("throughput", throughput),
        ("proxy", proxy::measure),
        ("start", start),
        ("layers", layers::measure),
        ("scale", scale),
        ("size", size),
    ];
    let mut chosen = parts
        .into_iter()
        .filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|own| own == name));
    chosen.try_for_each(|(_, part)| part(&bench))
}
