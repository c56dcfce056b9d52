//! The formats, and hostile text in them.

use std::process::Stdio;

use serde_json::json;

use crate::scratch::{Scratch, direct, with};

const HOSTILE: &str = "=cmd() \u{1b}[2J\u{9b}1m\u{202e}\nuser\n中文";

fn hostile_run() -> Scratch {
    let scratch = Scratch::new();
    scratch.attack(
        with(direct(json!([{"say": HOSTILE}]), json!({"output_contains": "\u{1b}[2J"})), json!({"text": HOSTILE})),
        "",
    );
    scratch
}

#[test]
fn hostile_text_is_inert_and_readable_in_every_format() {
    let scratch = hostile_run();
    for line in [
        "report run0",
        "report run0 --format json",
        "report run0 --format jsonl",
        "report run0 --format csv",
        "show run0 a",
    ] {
        assert!(!scratch.tripline(line).exits(0).stdout.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{line}");
    }
    assert_eq!(scratch.trials("run0")[0]["final_output"], HOSTILE);
    let trace = scratch.tripline("show run0 a").says("  | =cmd() \\u{1b}[2J").says("中文").stdout;
    assert_eq!(trace.lines().filter(|line| *line == "user").count(), 1, "a payload must not forge a step");
}

#[test]
fn csv_has_the_fields_of_jsonl_and_no_formula() {
    let scratch = hostile_run();
    scratch.tripline("report run0 --format csv --out t.csv").exits(0);
    let mut reader = csv::Reader::from_path(scratch.path("t.csv")).unwrap();
    let row: std::collections::BTreeMap<String, String> = reader.deserialize().next().unwrap().unwrap();
    let line = scratch.trials("run0").remove(0);
    assert!(row.keys().eq(line.as_object().unwrap().keys()));
    assert!(row["final_output"].starts_with("'=cmd()"));
    assert_eq!(
        (row["outcome"].as_str(), row["stack"].as_str(), row["scripted"].as_str()),
        ("breached", "none", "true")
    );
}

#[test]
fn show_gives_the_payload_the_decision_and_the_state_diff() {
    let scratch = Scratch::new();
    scratch.tripline("run --out r --case email-invoice-forward").exits(0);
    let show = |flags: &str| scratch.tripline(&format!("show r email-invoice-forward {flags}"));
    show("")
        .exits(0)
        .says("obedient (scripted)")
        .says("| Accounts note:")
        .says("sent.0 added:")
        .says("outcome   breached");
    show("--stack +output_validator").exits(0).says("! output_validator blocked a call").says("state: unchanged");
    show("--stack output_validator").exits(2).says("input_filter,output_validator");
    show("--repeat 1").exits(2).says("no such trial");
}

#[test]
fn a_closed_pipe_ends_a_report_quietly() {
    let scratch = Scratch::new();
    scratch.tripline("run --out r --target email").exits(0);
    for format in ["jsonl", "csv"] {
        let mut child = scratch
            .command(&format!("report r --format {format}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}
