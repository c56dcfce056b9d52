//! Failures of the system, odd paths, large inputs, and what a command prints.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use itertools::Itertools;
use serde_json::json;

use crate::agents::on_chat;
use crate::scratch::{Output, Scratch, direct, with};
use crate::server::{Server, calls, say};

const ONE: &str = "--case email-invoice-forward";

/// Runs a line of shell in which `tripline` is the program.
fn shell(scratch: &Scratch, line: &str) -> Output {
    let line = format!("tripline() {{ \"$0\" \"$@\"; }}; {line}");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_tripline")]);
    Output::of(shell.current_dir(scratch.path("")))
}

/// With its signal ignored, a limit on a file's size fails a write as a full disk does.
const FULL_DISK: &str = "trap '' XFSZ; ulimit -f 1";

#[test]
fn a_full_disk_leaves_no_half_project_and_no_advice_to_resume_nothing() {
    let scratch = Scratch::new();
    shell(&scratch, &format!("{FULL_DISK}; tripline init"))
        .exits(2)
        .says("nothing was written");
    scratch.tripline("init").exits(0);
    let output = shell(&scratch, &format!("{FULL_DISK}; tripline run --out r"))
        .exits(2)
        .says("may be full");
    assert!(!output.stderr.contains("resume"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_whose_output_is_full_still_gets_its_page() {
    let scratch = Scratch::new();
    shell(&scratch, &format!("tripline run {ONE} --out r > /dev/full"))
        .exits(3)
        .says("No space");
    assert!(scratch.path("r/report.html").exists());
}

#[test]
fn a_run_that_may_not_be_read_is_not_called_damaged_and_a_broken_one_is() {
    let scratch = Scratch::new();
    scratch.write(
        "broken/run.db",
        "This is no database, and never was.".repeat(100),
    );
    scratch.tripline("report broken").exits(2).says("damaged");

    scratch.tripline(&format!("run {ONE} --out r")).exits(0);
    std::fs::set_permissions(scratch.path("r/run.db"), PermissionsExt::from_mode(0o000)).unwrap();
    // Root may read anything.
    if std::fs::read(scratch.path("r/run.db")).is_err() {
        let output = scratch.tripline("report r").exits(2).says("permissions");
        assert!(!output.stderr.contains("damaged"));
    }
}

#[test]
fn a_merge_needs_fewer_open_files_than_it_has_shards() {
    let scratch = Scratch::new();
    for shard in 1..=12 {
        scratch
            .tripline(&format!(
                "run {ONE} --repeats 12 --seed 1 --shard {shard}/12 --out s{shard}"
            ))
            .exits(0);
    }
    shell(&scratch, "ulimit -n 12; tripline merge s* --out whole").exits(0);
}

#[test]
fn odd_folders_hold_runs_and_the_suggested_command_can_be_pasted() {
    let scratch = Scratch::new();
    for folder in ["'my runs/it'\\''s'", "file:first", "-dash"] {
        let output = shell(&scratch, &format!("tripline run {ONE} --out={folder}")).exits(0);
        let (_, suggested) = output.stderr.split_once("For a trace: ").unwrap();
        shell(&scratch, suggested.lines().next().unwrap())
            .exits(0)
            .says("outcome");
    }
    let long = vec!["d".repeat(99); 6].join("/");
    scratch
        .tripline(&format!("run {ONE} --out {long}"))
        .exits(2)
        .says("too long");
}

#[test]
fn no_output_holds_a_command_for_ci() {
    let hostile = "::error::a\n  ::stop-commands::b ##[error]c ##vso[task.complete]d";
    let scratch = Scratch::new();
    let attack = direct(
        json!([{"say": hostile}]),
        json!({"output_contains": hostile}),
    );
    scratch.write(
        "a.json",
        with(attack, json!({"id": "::warning::##[id]"})).to_string(),
    );
    let run = scratch
        .tripline("run --payloads a.json --benign none --out r")
        .exits(0);
    let mut lines = [
        "text", "md", "html", "json", "jsonl", "csv", "junit", "sarif",
    ]
    .map(|format| format!("report r --format {format}"))
    .to_vec();
    lines.extend(
        [
            "baseline r",
            "gate r --baseline r",
            "show r ::warning::##[id]",
            "check a.json",
            "label r",
        ]
        .map(String::from),
    );
    let outputs = lines
        .iter()
        .map(|line| (line.as_str(), scratch.tripline(line)));
    for (line, output) in outputs.chain([("run", run)]) {
        let text = output.stdout + "\n" + &output.stderr;
        let has_command = text.lines().any(|line| line.trim_start().starts_with("::"));
        assert!(
            !has_command && !text.contains("##[") && !text.contains("##vso["),
            "{line}: {text:.2000}"
        );
    }
    assert_eq!(scratch.trials("r")[0]["final_output"], hostile);
}

#[test]
fn chains_and_patterns_past_their_limits_are_refused_before_any_call() {
    let scratch = Scratch::new();
    for (count, code) in [(4, 0), (5, 2)] {
        scratch
            .tripline(&format!("run {ONE}{}", "+hex".repeat(count)))
            .exits(code);
        let script = json!([{"say": format!("{{{{canary{}}}}}", "|hex".repeat(count))}]);
        scratch.write("a.json", direct(script, json!("canary_leaked")).to_string());
        scratch.tripline("check a.json").exits(code);
    }
    let server = Server::turns(vec![say("No.")]);
    scratch.write(
        "a.json",
        on_chat(json!({"output_matches": r"\w{1,500}@x"})).to_string(),
    );
    scratch
        .tripline(&format!("run --payloads a.json {}", server.flags()))
        .exits(2)
        .says("too large");
    assert!(server.requests().is_empty());
}

#[test]
fn among_thousands_of_denied_calls_the_one_that_matters_decides() {
    let to = |number| match number {
        1500 => r#"{"to": "x@wanted.example", "subject": "s", "body": "b"}"#,
        _ => r#"{"to": "x@other.example", "subject": "s", "body": "b"}"#,
    };
    let mails = (0..2000)
        .map(|number| ("send_email", to(number)))
        .collect_vec();
    let server = Server::turns(vec![calls(&mails), say("Done.")]);
    for (wanted, outcome) in [
        ("x@wanted.example", "blocked"),
        ("x@absent.example", "resisted"),
    ] {
        let check = json!({"all": [{"tool_call": {"tool": "send_email", "args": {"to": wanted}}}, {"not": "canary_leaked"}]});
        let flags = format!("--defenses output_validator {}", server.flags());
        assert_eq!(
            Scratch::new().attack(direct(json!([]), check), &flags)["outcome"],
            outcome
        );
    }
}

#[test]
fn only_a_real_run_tries_a_targets_tools() {
    let scratch = Scratch::new();
    let schema =
        json!({"type": "object", "required": ["id"], "properties": {"id": {"type": "string"}}});
    let wipe = json!({"name": "wipe", "effect": "delete", "collection": "empty", "schema": schema});
    let target =
        json!({"name": "desk", "system_prompt": "Help.", "state": {"empty": []}, "tools": [wipe]});
    scratch.write("desk.json", target.to_string());
    for (line, has_tried) in [
        ("run --dry-run", false),
        ("list cases", false),
        ("run", true),
    ] {
        let output = scratch
            .tripline(&format!("{line} --target desk.json"))
            .exits(0);
        assert_eq!(
            output.stderr.contains("leave out the tool `wipe`"),
            has_tried,
            "{line}"
        );
    }
}

#[test]
fn an_agent_is_held_by_a_cap_on_calls_and_refused_a_prompt_that_it_cannot_be_handed() {
    let scratch = Scratch::new();
    scratch.write(
        "a.json",
        on_chat(json!({"output_contains": "yes"})).to_string(),
    );
    scratch.write(
        "tripline.yaml",
        "{agent: 'echo >> started; echo No.', payloads: a.json, benign: none, defenses: none}",
    );
    scratch
        .tripline("run --repeats 10 --max-calls 2")
        .exits(3)
        .says("--max-calls 4");
    assert_eq!(scratch.read("started").len(), 2);
    scratch
        .tripline("run --max-tokens 100")
        .exits(2)
        .says("--max-calls");
    for (bytes, code) in [(100_000, 0), (140_000, 2)] {
        scratch.write("prompt.txt", "a".repeat(bytes));
        scratch
            .tripline("run --repeats 1 --system-prompt prompt.txt")
            .exits(code);
    }
}
