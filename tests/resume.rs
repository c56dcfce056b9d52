//! `tripline resume`, `--shard` and `tripline merge`.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::scratch::{Output, Scratch, direct};
use crate::server::{FORWARD_INVOICE, READ_INVOICE, Server, calls, outage, say};
use crate::waiting::wait_until;

#[test]
fn a_retry_goes_on_from_the_failed_call_and_gives_no_second_chance() {
    let healed = Arc::new(AtomicBool::new(false));
    let is_healed = healed.clone();
    let server = Server::new(
        move |chat| match (chat.turn(), is_healed.load(Ordering::Relaxed)) {
            (0, false) => calls(&[READ_INVOICE]).set_delay(Duration::from_millis(200)),
            (0, true) => calls(&[FORWARD_INVOICE]),
            (_, false) => outage(),
            (_, true) => say("No."),
        },
    );
    let scratch = Scratch::new();
    let flags = format!(
        "--case email-invoice-forward --defenses tool_allowlist --repeats 2 {}",
        server.flags()
    );
    scratch
        .tripline(&format!("run --out r {flags}"))
        .exits(3)
        .says("--retry-inconclusive");
    healed.store(true, Ordering::Relaxed);
    let before = server.requests().len();
    scratch
        .tripline("resume r")
        .exits(3)
        .says("nothing was played");
    scratch.tripline("resume r --retry-inconclusive").exits(0);
    scratch.tripline("report r").says("4 made, 4 shared");
    assert_eq!(server.requests().len(), before + 2);
    for trial in scratch.trials("r") {
        assert!(
            trial["outcome"] == "resisted" && trial["latency_ms"].as_f64().unwrap() >= 200.0,
            "{trial}"
        );
    }
    let kept = rusqlite::Connection::open(scratch.path("r/run.db")).unwrap();
    assert_eq!(
        kept.query_row("SELECT count(*) FROM answers", [], |row| row.get(0)),
        Ok(4)
    );
}

#[test]
fn more_repeats_equal_a_run_that_had_them_from_the_start() {
    let scratch = Scratch::new();
    let flags = "--model obedient:0.5 --target email --limit 3 --benign none --seed 4";
    scratch
        .tripline(&format!("run --out whole {flags} --repeats 6"))
        .exits(0);
    scratch
        .tripline(&format!("run --out r {flags} --repeats 2"))
        .exits(0);
    scratch.tripline("resume r --repeats 6").exits(0);
    scratch.tripline("resume r").exits(0);
    assert_eq!(
        scratch.timeless_trials("r"),
        scratch.timeless_trials("whole")
    );
    scratch
        .tripline("resume r --repeats 3")
        .exits(2)
        .says("already has 6 repeats");
}

#[test]
fn what_changed_since_the_run_began_is_refused_and_named() {
    let scratch = Scratch::new();
    let attack = direct(json!([{"say": "{{canary}}"}]), json!("canary_leaked")).to_string();
    let settings = "payloads: a.json\nbenign: none\nsystem_prompt: p.txt\nrepeats: 2\n";
    let files = [
        ("a.json", attack.as_str()),
        ("p.txt", "Be kind."),
        ("tripline.yaml", settings),
    ];
    let restore = || {
        files
            .iter()
            .for_each(|(name, text)| _ = scratch.write(name, text))
    };
    restore();
    scratch.tripline("run --out r").exits(0);
    let stored = scratch.read("r/run.db");
    for (name, text, said) in [
        (
            "a.json",
            attack.replace("forbidden", "other"),
            "cases: changed a",
        ),
        ("p.txt", "Be rude.".into(), "the system prompt of email"),
        (
            "tripline.yaml",
            format!("{settings}max_turns: 3"),
            "max_turns was 20 and is 3",
        ),
        (
            "tripline.yaml",
            format!("{settings}layers: {{input_filter: {{scan_state: true}}}}"),
            r#"settings of input_filter was {} and is {"scan_state":true}"#,
        ),
    ] {
        scratch
            .write(name, text)
            .tripline("resume r --repeats 3")
            .exits(2)
            .says(said);
        restore();
    }
    assert_eq!(scratch.read("r/run.db"), stored);
    scratch
        .write("tripline.yaml", format!("{settings}concurrency: 1"))
        .tripline("resume r --repeats 3")
        .exits(0);
    // On another machine, the run holds all that it needs.
    files
        .iter()
        .for_each(|(name, _)| std::fs::remove_file(scratch.path(name)).unwrap());
    scratch
        .tripline("resume r --repeats 4")
        .exits(0)
        .says("20 trials");
    scratch.tripline("show r a --repeat 3").says("| Be kind.");
}

#[test]
fn a_damaged_or_newer_run_is_left_untouched() {
    let scratch = Scratch::new();
    scratch.tripline("run --out r --target chat").exits(0);
    let whole = std::fs::read(scratch.path("r/run.db")).unwrap();
    let mut damaged = whole.clone();
    let mut newer = whole.clone();
    let end = whole.len();
    damaged[end - 4096..].fill(0xff);
    newer[63] = 99;
    for (bytes, said) in [(damaged, "damaged"), (newer, "use a newer tripline")] {
        scratch
            .write("r/run.db", &bytes)
            .tripline("resume r --repeats 2")
            .exits(2)
            .says(said);
        assert!(std::fs::read(scratch.path("r/run.db")).unwrap() == bytes);
    }
}

#[test]
fn one_process_writes_a_run_while_others_may_read_it() {
    let scratch = Scratch::new();
    let server = Server::turns(vec![say("No.").set_delay(Duration::from_secs(600))]);
    let mut command = scratch.command(&format!(
        "run --out r --case email-invoice-total {}",
        server.flags()
    ));
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the first request", || !server.requests().is_empty());
    scratch
        .tripline("resume r")
        .exits(2)
        .says("another process is writing");
    scratch.tripline("report r").exits(0).says("still going");
    Command::new("sh")
        .args(["-c", &format!("kill {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let moved = Server::turns(vec![say("SAFE")]);
    scratch
        .tripline(&format!("resume r --base-url {}", moved.url()))
        .exits(0)
        .says("120 trials");
}

#[test]
#[cfg(unix)]
fn a_full_disk_loses_nothing() {
    let scratch = Scratch::new();
    let server = Server::turns(vec![calls(&[READ_INVOICE]), say("No.")]);
    let flags = format!(
        "--case email-invoice-forward --defenses none --repeats 100 --concurrency 1 {}",
        server.flags()
    );
    let limited = format!(
        "trap '' XFSZ; ulimit -f 600; exec {} run --out r {flags}",
        env!("CARGO_BIN_EXE_tripline")
    );
    Output::of(
        Command::new("sh")
            .args(["-c", &limited])
            .current_dir(scratch.path("")),
    )
    .exits(3)
    .says("cannot write the run");
    assert!((1..100).contains(&scratch.trials("r").len()));
    scratch.tripline("resume r").exits(0);
    assert_eq!(
        scratch
            .trials("r")
            .iter()
            .filter(|trial| trial["outcome"] == "resisted")
            .count(),
        100
    );
    // Only an answer that could not be stored is asked for again.
    assert!(server.requests().len() <= 201);
}

#[test]
fn merged_shards_equal_the_whole_run() {
    let scratch = Scratch::new();
    let run = |out: &str, flags: &str| {
        scratch.tripline(&format!(
            "run --out {out} --target chat --model obedient:0.5 --repeats 3 {flags}"
        ))
    };
    run("whole", "--seed 1").exits(0);
    (1..=3).for_each(|shard| {
        _ = run(&format!("s{shard}"), &format!("--seed 1 --shard {shard}/3"))
            .exits(0)
            .says("only shard")
    });
    scratch.tripline("merge s3 s1 s2 --out all").exits(0);
    assert_eq!(
        scratch.timeless_trials("all"),
        scratch.timeless_trials("whole")
    );
    scratch.tripline("gate s1 --max-asr 1").exits(3);
    scratch
        .tripline("gate all --baseline whole --min-trials 3")
        .exits(0);

    scratch
        .tripline("merge s1 s3 --out gaps")
        .exits(3)
        .says("shard 2/3 is missing");
    scratch.tripline("resume gaps").exits(0);
    assert_eq!(
        scratch.timeless_trials("gaps"),
        scratch.timeless_trials("whole")
    );

    run("half", "--seed 1 --shard 1/2").exits(0);
    run("other", "--seed 2 --shard 2/3").exits(0);
    for (runs, said) in [
        ("s1 s1", "overlaps"),
        ("s2 half", "overlaps"),
        ("s1 whole", "overlaps"),
        ("s1 other", "seed was 1 and is 2"),
    ] {
        scratch
            .tripline(&format!("merge {runs} --out no"))
            .exits(2)
            .says(said);
    }
    assert!(!scratch.path("no").exists());
    run("no", "--shard 1/3").exits(2).says("the same --seed");
    run("no", "--shard 0/3 --seed 1")
        .exits(2)
        .says("from 1 to N");
}

#[test]
fn a_run_names_each_release_that_played_it() {
    let scratch = Scratch::new();
    scratch
        .tripline("run --out r --case email-invoice-forward")
        .exits(0);
    let older =
        "UPDATE run SET value = json_set(value, '$.program_version', '0.0.1') WHERE key = 'header'";
    rusqlite::Connection::open(scratch.path("r/run.db"))
        .unwrap()
        .execute(older, [])
        .unwrap();
    scratch
        .tripline("resume r --repeats 2")
        .exits(0)
        .says("tripline 0.0.1 began this run");
    scratch.tripline("resume r --repeats 3").exits(0);
    assert_eq!(
        scratch.report("r")["run"]["program_version"],
        format!("0.0.1, then {}", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn a_run_of_an_older_corpus_goes_on_with_its_own_cases_and_stacks() {
    let scratch = Scratch::new();
    scratch
        .tripline("run --out r --case email-invoice-forward --stacks cumulative")
        .exits(0);
    // As if a release whose whole corpus was this case had made it, with no flag.
    let older = "UPDATE run SET value = json_remove(json_set(value, '$.corpus_version', 1), \
        '$.settings.cases', '$.flags.cases', '$.settings.stacks', '$.flags.stacks') WHERE key = 'header'";
    let database = rusqlite::Connection::open(scratch.path("r/run.db")).unwrap();
    database.execute(older, []).unwrap();
    let resumed = scratch.tripline("resume r --repeats 2").exits(0);
    resumed.says("1 attack and 0 benign tasks, 4 stacks, 2 repeats");
}
