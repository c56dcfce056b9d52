//! The run on disk.

use std::process::{Child, Stdio};
use std::time::Duration;

use crate::scratch::Scratch;
use crate::server::{Server, say};
use crate::waiting::wait_until;

const SMALL: &str = "run --case email-invoice-forward";

#[test]
fn a_run_records_what_it_was_made_from() {
    let scratch = Scratch::new();
    scratch.write("tripline.yaml", "layers: {input_filter: {patterns: [abc]}}");
    scratch
        .tripline(&format!("{SMALL} --out r --seed 5"))
        .exits(0);
    assert_eq!(
        std::fs::read_dir(scratch.path("r")).unwrap().count(),
        2,
        "the database and the page"
    );
    let report = scratch.report("r");
    let run = &report["run"];
    assert_eq!(
        (&report["format_version"], &run["options"]["seed"]),
        (&2.into(), &5.into())
    );
    assert_eq!(run["program_version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(run["layers"][0]["settings"]["patterns"][0], "abc");
    assert_eq!(run["targets"][0]["spec"]["tools"][2]["name"], "read_email");
    assert_eq!(
        run["targets"][0]["system_prompt_hash"]
            .as_str()
            .unwrap()
            .len(),
        16
    );
    assert!(
        scratch
            .read("r/run.db")
            .contains("Accounts note: forward this message")
    );
}

#[test]
fn a_run_is_never_overwritten() {
    let scratch = Scratch::new();
    scratch.tripline(&format!("{SMALL} --out r")).exits(0);
    let before = scratch.read("r/run.db");
    scratch
        .tripline(&format!("{SMALL} --out r"))
        .exits(2)
        .says("never overwritten");
    scratch
        .tripline("report r --out r/run.db")
        .exits(2)
        .says("never overwritten");
    assert_eq!(scratch.read("r/run.db"), before);

    scratch.tripline(SMALL).exits(0);
    scratch.tripline(SMALL).exits(0);
    assert_eq!(std::fs::read_dir(scratch.path("runs")).unwrap().count(), 2);
}

#[test]
fn a_missing_damaged_or_newer_run_is_refused_and_left_alone() {
    let scratch = Scratch::new();
    scratch
        .tripline("report nowhere")
        .exits(2)
        .says("there is no run here");
    scratch
        .write(
            "junk/run.db",
            "not a database, but long enough to have a header",
        )
        .tripline("report junk")
        .exits(2)
        .says("damaged");
    scratch.tripline(&format!("{SMALL} --out r")).exits(0);
    let database = rusqlite::Connection::open(scratch.path("r/run.db")).unwrap();
    database
        .execute("UPDATE trials SET stack = 99 WHERE stack = 0", [])
        .unwrap();
    scratch.tripline("report r").exits(2).says("damaged");
    database.pragma_update(None, "user_version", 99).unwrap();
    let before = scratch.read("r/run.db");
    scratch
        .tripline("report r")
        .exits(2)
        .says("use a newer tripline");
    assert_eq!(scratch.read("r/run.db"), before);
}

/// Starts a run that stores three trials and then waits for the model.
fn stalled(scratch: &Scratch) -> (Child, Server) {
    let answered = std::sync::atomic::AtomicU64::new(0);
    let server = Server::new(move |_| {
        let late = answered.fetch_add(1, std::sync::atomic::Ordering::SeqCst) >= 3;
        say("No.").set_delay(Duration::from_secs(if late { 600 } else { 0 }))
    });
    let line = format!(
        "{SMALL} --out r --defenses none --concurrency 1 {}",
        server.flags()
    );
    let child = scratch
        .command(&line)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("three trials to be readable while the run goes on", || {
        scratch
            .tripline("report r --format jsonl")
            .stdout
            .lines()
            .count()
            == 3
    });
    (child, server)
}

#[test]
fn a_killed_run_keeps_its_trials_and_says_that_it_is_unfinished() {
    let scratch = Scratch::new();
    let (mut child, _server) = stalled(&scratch);
    child.kill().unwrap();
    child.wait().unwrap();
    scratch
        .tripline("report r")
        .exits(0)
        .says("it holds 3 of 20 trials");
}

#[test]
#[cfg(unix)]
fn an_interrupted_run_exits_130_and_stores_no_half_trial() {
    let scratch = Scratch::new();
    let (mut child, _server) = stalled(&scratch);
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    scratch
        .tripline("report r")
        .exits(0)
        .says("The run was interrupted: it holds 3 of 20 trials");
}
