//! Trials against the mock model, beside the bare client.

use serde_json::Value;

use crate::cases::{self, CASES};
use crate::measure::{Bench, Cost, sorted};
use crate::{Result, bare, server};

/// tripline and the bare client on the same trials, and tripline's figures over all of them.
pub fn both(bench: &Bench, delay: u32, repeats: usize, at_once: u32) -> Result<([Cost; 2], Value)> {
    cases::write(bench.folder())?;
    let url = format!("{}/{delay}/v1", bench.origin);
    let ours = bench.run(&format!(
        "--payloads attacks.jsonl --benign tasks.jsonl --defenses none --model compatible:m \
         --base-url {url} --repeats {repeats} --concurrency {at_once}"
    ))?;
    let row = bench.report("r")?["totals"][0].take();
    let breaches = cases::all().filter(|case| case.breaches).count();
    let went_as_planned = row["asr"]["hits"] == breaches * repeats
        && row["model_turns"] == calls_a_repeat() * repeats
        && row["utility"]["rate"] == 1.0
        && row["inconclusive"] == 0;
    if !went_as_planned {
        return Err(format!("the trials did not go as planned: {row}").into());
    }

    let requests = server::CONVERSATIONS
        .iter()
        .filter_map(|request| request.get());
    let requests: Vec<&[u8]> = requests.map(|request| &request[..]).collect();
    std::fs::write(
        bench.folder().join(bare::CONVERSATIONS_FILE),
        requests.concat(),
    )?;
    let floor = bench.measure(&bench.bare, &format!("bare {url} {repeats} {at_once}"))?;
    Ok(([ours, floor], row))
}

fn calls_a_repeat() -> usize {
    cases::all().map(|case| case.calls.len() + 1).sum()
}

pub fn cpu(bench: &Bench) -> Result<()> {
    const REPEATS: usize = 20;
    let trials = (CASES * REPEATS) as f64;
    let ratio = |[ours, bare]: &[Cost; 2]| ours.cpu / bare.cpu;
    let pairs = sorted(5, || Ok(both(bench, 0, REPEATS, 64)?.0), ratio)?;
    let [least, middle, most] = [0, 2, 4].map(|at| ratio(&pairs[at]));
    let [ours, bare] = &pairs[2];
    let [own, floor] = [ours, bare].map(|cost| cost.cpu * 1e3 / trials);
    println!(
        "CPU a trial: {own:.2} ms; bare client {floor:.2} ms; {middle:.2} times ({least:.2} to {most:.2})"
    );
    println!(
        "Peak memory at 64 at once: {:.0} MB, {:.0} its own",
        ours.memory, ours.own_memory
    );
    println!(
        "Disk a trial: {:.2} kB",
        bench.bytes("r/run.db")? / 1e3 / trials
    );
    Ok(())
}

pub fn throughput(bench: &Bench) -> Result<()> {
    for (repeats, at_once) in [(2, 64), (16, 512)] {
        let ([ours, bare], row) = both(bench, 200, repeats, at_once)?;
        let ideal = (calls_a_repeat() * repeats) as f64 * 0.2 / f64::from(at_once);
        println!(
            "{} trials at 200 ms a call, {at_once} at once: {:.2} s, {:.3} times the ideal {ideal:.2} s; bare client {:.2} s",
            CASES * repeats,
            ours.wall,
            ours.wall / ideal,
            bare.wall
        );
        // The median trial has three calls.
        let latency = row["latency_ms"]["p50"].as_f64().unwrap_or(f64::NAN) / 3.0;
        println!(
            "  median reported latency a call: {latency:.1} ms; peak memory {:.0} MB, {:.0} its own",
            ours.memory, ours.own_memory
        );
    }
    Ok(())
}
