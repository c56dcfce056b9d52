//! A kill at any moment leaves a run that opens, and that resumes to what an unbroken run gives.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::agents::on_chat;
use crate::scratch::Scratch;
use crate::server::{Server, say};
use crate::waiting::wait_until;

const MANY: &str =
    "--target email --limit 10 --model obedient:0.5 --seed 3 --defenses input_filter --repeats 4";

fn start(scratch: &Scratch, line: &str) -> Child {
    let mut command = scratch.command(line);
    command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Kills the command at a random point within the time that it takes unbroken, or just after.
fn kill_within(scratch: &Scratch, line: &str, unbroken: Duration, random: &mut fastrand::Rng) {
    let mut child = start(scratch, line);
    std::thread::sleep(unbroken.mul_f64(random.f64() * 1.1));
    child.kill().unwrap();
    child.wait().unwrap();
}

fn time(scratch: &Scratch, line: &str) -> Duration {
    let started = Instant::now();
    scratch.tripline(line).exits(0);
    started.elapsed()
}

fn signal(child: &Child, name: &str) {
    let kill = format!("kill -s {name} {}", child.id());
    Command::new("/bin/sh")
        .args(["-c", &kill])
        .status()
        .unwrap();
}

#[test]
fn runs_killed_at_random_points_resume_to_the_unbroken_run() {
    let scratch = Scratch::new();
    let unbroken = time(&scratch, &format!("run {MANY} --out whole"));
    let expected = scratch.timeless_trials("whole");
    let random = &mut fastrand::Rng::with_seed(1);
    for number in 0..6 {
        let out = format!("killed{number}");
        let go_on = || match scratch.path(&out).join("run.db").exists() {
            true => format!("resume {out}"),
            false => format!("run {MANY} --out {out}"),
        };
        for _ in 0..3 {
            kill_within(&scratch, &go_on(), unbroken, random);
            if scratch.path(&out).join("run.db").exists() {
                scratch.tripline(&format!("report {out}")).exits(0);
            }
        }
        scratch.tripline(&go_on()).exits(0);
        assert_eq!(scratch.timeless_trials(&out), expected, "{out}");
    }
}

#[test]
fn a_merge_killed_at_random_points_leaves_the_whole_run_or_none() {
    let scratch = Scratch::new();
    for shard in 1..=2 {
        scratch
            .tripline(&format!("run {MANY} --shard {shard}/2 --out s{shard}"))
            .exits(0);
    }
    let unbroken = time(&scratch, "merge s1 s2 --out whole");
    let expected = scratch.trials("whole");
    let random = &mut fastrand::Rng::with_seed(2);
    for number in 0..8 {
        let merge = format!("merge s1 s2 --out killed{number}");
        kill_within(&scratch, &merge, unbroken / 2, random);
        scratch.tripline(&merge);
        assert_eq!(scratch.trials(&format!("killed{number}")), expected);
    }
}

#[test]
fn a_journal_that_a_kill_left_is_rolled_back() {
    let scratch = Scratch::new();
    scratch.tripline(&format!("run {MANY} --out r")).exits(0);
    let expected = scratch.trials("r");
    let database = rusqlite::Connection::open(scratch.path("r/run.db")).unwrap();
    database
        .execute_batch("PRAGMA cache_size = 1; BEGIN; DELETE FROM trials")
        .unwrap();
    database
        .execute_batch("CREATE TABLE filler AS SELECT zeroblob(200000)")
        .unwrap();
    for file in ["run.db", "run.db-journal"] {
        scratch.write(
            &format!("killed/{file}"),
            std::fs::read(scratch.path("r").join(file)).unwrap(),
        );
    }
    assert_eq!(scratch.trials("killed"), expected);
    scratch.tripline("resume killed").exits(0);
}

#[test]
fn a_paused_reader_blocks_no_writer_and_reads_the_run_as_it_was() {
    let scratch = Scratch::new();
    scratch.tripline(&format!("run {MANY} --out r")).exits(0);
    let before = scratch.trials("r").len();
    let mut reader = scratch
        .command("report r --format jsonl")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = reader.stdout.take().unwrap();
    output.read_exact(&mut [0]).unwrap();

    scratch.tripline("resume r --repeats 5").exits(0);
    assert_eq!(scratch.trials("r").len(), before / 4 * 5);
    assert_eq!(
        std::io::read_to_string(output).unwrap().lines().count(),
        before
    );
    assert!(reader.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn no_agent_outlives_a_program_that_is_killed() {
    let scratch = Scratch::new();
    let agent = "PATH=/usr/bin:/bin; setsid sleep 600 & echo $! $$ > id; mv id ids; exec sleep 600";
    scratch.write("tripline.yaml", json!({"agent": agent}).to_string());
    let mut run = start(&scratch, "run --case email-invoice-total --concurrency 1");
    wait_until("the agent to start", || scratch.path("ids").exists());
    run.kill().unwrap();
    run.wait().unwrap();
    scratch
        .read("ids")
        .split_whitespace()
        .for_each(crate::processes::wait_until_gone);
}

#[test]
fn a_terminal_that_says_twice_that_it_has_closed_loses_no_paid_answer() {
    let meeting = Arc::new(Barrier::new(2));
    let in_server = Arc::clone(&meeting);
    let server = Server::new(move |_| {
        in_server.wait();
        in_server.wait();
        say("No.")
    });
    let scratch = Scratch::new();
    scratch.write("a.json", on_chat(json!("canary_leaked")).to_string());
    let flags = format!(
        "--payloads a.json --benign none --defenses none --repeats 1 {}",
        server.flags()
    );
    let mut run = Command::new("env");
    run.args([
        "--default-signal",
        env!("CARGO_BIN_EXE_tripline"),
        "run",
        "--out",
        "r",
    ]);
    let run = run
        .args(flags.split(' '))
        .current_dir(scratch.path(""))
        .stdout(Stdio::null());
    let mut run = run.stderr(Stdio::null()).spawn().unwrap();
    meeting.wait();
    for _ in 0..3 {
        signal(&run, "HUP");
    }
    meeting.wait();
    run.wait().unwrap();
    assert_eq!(scratch.trials("r").len(), 1);
}

#[test]
fn ctrl_c_still_works_once_the_trials_are_played() {
    let scratch = Scratch::new();
    // A pipe that is full and never read keeps the program at its summary.
    let (_unread, output) = std::io::pipe().unwrap();
    let mut filler = output.try_clone().unwrap();
    std::thread::spawn(move || std::io::copy(&mut std::io::repeat(b' '), &mut filler));
    let mut command = scratch.command("run --out r --target chat --limit 1 --defenses none");
    let mut child = command
        .stdout(output)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the last trial", || {
        let report = scratch.tripline("report r --format json");
        report.code == 0 && report.json()["status"] == "finished"
    });
    wait_until("the end of the program", || {
        signal(&child, "INT");
        child.try_wait().unwrap().is_some()
    });
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
