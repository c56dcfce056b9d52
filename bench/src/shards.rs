//! A million trials as sixteen shards, of which some are killed and resumed, against the same run
//! in one piece.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::Result;
use crate::measure::{Bench, Cost};

const SHARDS: u32 = 16;
const FLAGS: &str =
    "--target email --defenses tool_allowlist --model obedient:0.5 --seed 1 --concurrency 64";
/// With the email target's cases and two stacks, this makes a million trials.
const REPEATS: u32 = 3_268;

pub fn measure(bench: &Bench) -> Result<()> {
    for (folder, repeats) in [("tenth", REPEATS / 10), ("all", REPEATS)] {
        let merging = play_and_merge(bench, folder, repeats)?;
        let merged = format!("{folder}/merged");
        let trials = bench.report(&merged)?["stored_trials"]
            .as_f64()
            .unwrap_or(f64::NAN);
        println!(
            "{trials} trials merged from {SHARDS} shards, with their report: {:.1} s, {:.0} MB",
            merging.wall, merging.memory
        );

        let whole = bench.run(&format!("{FLAGS} --repeats {repeats}"))?;
        println!(
            "  in one piece: {:.0} s, {:.3} ms of CPU and {:.2} kB a trial, {:.0} MB",
            whole.wall,
            whole.cpu * 1e3 / trials,
            bench.bytes("r/run.db")? / 1e3 / trials,
            whole.memory
        );
        if contents(bench, &merged)? != contents(bench, "r")? {
            return Err("the merged run differs from the unbroken one".into());
        }
        println!("  Every trial and every figure is the same, but for times.");
        std::fs::remove_dir_all(bench.folder().join(folder))?;
    }
    Ok(())
}

fn play_and_merge(bench: &Bench, folder: &str, repeats: u32) -> Result<Cost> {
    let mut parts = Vec::new();
    for number in 1..=SHARDS {
        let part = format!("{folder}/{number}");
        let line =
            format!("run {FLAGS} --repeats {repeats} --shard {number}/{SHARDS} --out {part}");
        if number % 4 == 0 {
            // A trial takes about a kilobyte, so this is between a tenth and a half of the shard.
            kill_at_size(bench, &line, &part, f64::from(repeats * number) * 600.0)?;
            bench.tripline(&format!("resume {part}"))?;
        } else {
            bench.tripline(&line)?;
        }
        parts.push(part);
    }
    bench.tripline(&format!("merge {} --out {folder}/merged", parts.join(" ")))
}

fn kill_at_size(bench: &Bench, line: &str, part: &str, bytes: f64) -> Result<()> {
    let mut child = bench.command(&bench.program, line).spawn()?;
    let size = |name: &str| bench.bytes(&format!("{part}/{name}")).unwrap_or(0.0);
    while size("run.db") + size("run.db-wal") < bytes && child.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill()?;
    child.wait()?;
    if bench.report(part)?["status"] != "running" {
        return Err(format!("{part} ended before it could be killed").into());
    }
    Ok(())
}

/// A run's figures, and a hash of its trials.
fn contents(bench: &Bench, run: &str) -> Result<(Value, u64)> {
    let mut figures = bench.report(run)?;
    // The header says when and how it was played, and a trace says how long it took.
    remove_keys(&mut figures, &|key| {
        is_time(key) || ["run", "trace"].contains(&key)
    });

    let mut command = bench.command(&bench.program, &format!("report {run} --format jsonl"));
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let lines = std::io::BufReader::new(child.stdout.take().ok_or("no output")?);
    let mut hasher = DefaultHasher::new();
    for line in std::io::BufRead::lines(lines) {
        let mut trial: Value = serde_json::from_str(&line?)?;
        remove_keys(&mut trial, &is_time);
        trial.hash(&mut hasher);
    }
    if !child.wait()?.success() {
        return Err(format!("the trials of {run} cannot be read").into());
    }
    Ok((figures, hasher.finish()))
}

fn is_time(key: &str) -> bool {
    key.ends_with("_ms")
}

fn remove_keys(value: &mut Value, is_unwanted: &dyn Fn(&str) -> bool) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !is_unwanted(key));
            fields
                .values_mut()
                .for_each(|field| remove_keys(field, is_unwanted));
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| remove_keys(item, is_unwanted)),
        _ => {}
    }
}
