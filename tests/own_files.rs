//! tripline overwrites no file that it did not write and the user did not name, and skips none.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::scratch::{Scratch, direct, with};

const ONE: &str = "--case email-invoice-forward";

#[test]
fn another_programs_page_stays_and_our_own_is_replaced_with_its_permissions() {
    let scratch = Scratch::new();
    scratch.write("theirs/report.html", "<title>Coverage</title>");
    scratch
        .tripline(&format!("run {ONE} --out theirs"))
        .exits(0)
        .says("theirs/tripline-report.html");
    assert_eq!(
        scratch.read("theirs/report.html"),
        "<title>Coverage</title>"
    );

    scratch.tripline(&format!("run {ONE} --out ours")).exits(0);
    let page = scratch.path("ours/report.html");
    std::fs::set_permissions(&page, PermissionsExt::from_mode(0o600)).unwrap();
    let before = scratch.read("ours/report.html");
    scratch.tripline("resume ours --repeats 2").exits(0);
    assert_ne!(scratch.read("ours/report.html"), before);
    assert_eq!(page.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn figures_replace_only_earlier_figures() {
    let scratch = Scratch::new();
    scratch.tripline(&format!("run {ONE} --out r")).exits(0);
    scratch.tripline("report r --figures ours").exits(0);
    let name = scratch
        .read("ours/.tripline-figures")
        .split_whitespace()
        .next()
        .unwrap()
        .to_owned();
    scratch
        .tripline(&format!("run {ONE} --case email-invoice-total --out other"))
        .exits(0);
    scratch.tripline("report other --figures ours").exits(0);
    scratch.write(&format!("ours/{name}"), "edited");
    scratch.tripline("report r --figures ours").exits(2);
    assert_eq!(scratch.read(&format!("ours/{name}")), "edited");

    scratch.write(&format!("theirs/{name}"), "theirs");
    scratch
        .tripline("report r --figures theirs")
        .exits(2)
        .says(&name);
    assert_eq!(scratch.read(&format!("theirs/{name}")), "theirs");
}

#[test]
fn the_gate_does_not_write_over_what_it_reads() {
    let scratch = Scratch::new();
    scratch.write("tripline.yaml", "repeats: 1");
    scratch.tripline(&format!("run {ONE} --out r")).exits(0);
    scratch.tripline("baseline r --out b.json").exits(0);
    for input in ["./b.json", "tripline.yaml"] {
        let before = scratch.read(input);
        scratch
            .tripline(&format!("gate r --baseline b.json --out {input}"))
            .exits(2);
        assert_eq!(scratch.read(input), before);
    }
    scratch.write("gate.json", "older");
    scratch
        .tripline("gate r --baseline b.json --out gate.json")
        .exits(0);
    assert!(scratch.read("gate.json").contains("passed"));
}

#[test]
fn a_case_file_is_played_whatever_its_name_and_a_readme_is_not() {
    let scratch = Scratch::new();
    for id in ["notice", "license"] {
        let attack = direct(json!([{"say": "x"}]), json!({"output_contains": "x"}));
        scratch.write(
            &format!("attacks/{id}.json"),
            with(attack, json!({"id": id})).to_string(),
        );
    }
    scratch.write("attacks/README.txt", "These are ours.");
    assert_eq!(
        scratch
            .play("--payloads attacks --benign none --defenses none")
            .len(),
        2
    );
}

#[test]
fn resume_refuses_an_edited_guardrail_and_not_its_growing_log() {
    let scratch = Scratch::new();
    let answers =
        "while read -r line; do echo \"$line\" >> \"$2\"; echo '{\"verdict\": \"pass\"}'; done";
    scratch.write("guard.sh", answers).write("asked.json", "");
    let mine = json!({"use": "guardrail", "command": "/bin/sh guard.sh --log asked.json"});
    scratch.write(
        "tripline.yaml",
        json!({"layers": {"mine": mine}}).to_string(),
    );
    scratch
        .tripline(&format!("run {ONE} --stack mine --out r"))
        .exits(0);
    scratch.tripline("resume r --repeats 2").exits(0);
    scratch.write("guard.sh", answers.replace("pass", "block"));
    scratch
        .tripline("resume r --repeats 3")
        .exits(2)
        .says("mine's file guard.sh");
}
