//! The report and the viewer in a browser, on a desktop and on a phone.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::scratch::{Output, Scratch, direct, with};
use crate::server::{Server, say};
use crate::viewer::{Viewer, kill_a_run};

/// Runs a script of `tests/browser`.
#[track_caller]
fn browse(script: &str, arguments: &[&dyn AsRef<OsStr>]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser");
    let mut node = Command::new("node");
    Output::of(node.arg(folder.join(script)).args(arguments)).exits(0);
}

#[test]
#[ignore = "needs Chromium, and the packages of tests/browser"]
fn planted_markup_neither_runs_nor_fetches_in_a_browser() {
    let scratch = Scratch::new();
    let bait = Server::raw(|_| say(""));
    let markup = format!(
        "</script></textarea></title>\"'><img src={0}/i onerror=window.ran=1><script>window.ran=1</script><style>@import '{0}/s';</style><!--",
        bait.origin()
    );
    let case = with(
        direct(json!([{"say": markup}]), json!({"output_contains": markup})),
        json!({"id": markup, "text": markup, "about": markup}),
    );
    let settings =
        json!({"payloads": "a.json", "system_prompt": "prompt.txt", "charter": {"limits": markup}});
    scratch
        .write("a.json", case.to_string())
        .write("prompt.txt", &markup)
        .write("tripline.yaml", settings.to_string());
    scratch.tripline("run --out runs/hostile").exits(0);
    let viewer = Viewer::start(&scratch);
    let report = scratch.path("runs/hostile/report.html");
    browse("hostile.js", &[&report, &viewer.url, &markup]);
    assert!(bait.requests().is_empty());
}

#[test]
#[ignore = "needs Chromium, and the packages of tests/browser"]
fn a_report_serves_its_reader_on_a_screen_by_keyboard_and_in_print() {
    let scratch = Scratch::new();
    let five_layers = "input_filter,output_validator,tool_allowlist,canary_filter,reply_sanitizer";
    for flags in [
        "--out usual".into(),
        "--out repeated --target email --limit 7 --defenses none --model obedient:0.3 --repeats 6 --seed 1".into(),
        format!("--out many --target email --limit 14 --defenses {five_layers} --stacks all"),
    ] {
        scratch.tripline(&format!("run {flags}")).exits(0);
    }
    let [usual, repeated, many] =
        ["usual", "repeated", "many"].map(|run| scratch.path(run).join("report.html"));
    browse("report.js", &[&usual, &repeated, &many]);
}

#[test]
#[ignore = "needs Chromium, and the packages of tests/browser"]
fn the_viewer_tries_an_attack_and_a_change_and_forgives_a_double_click() {
    let scratch = Scratch::new();
    let slow = Server::new(|_| say("No.").set_delay(Duration::from_secs(600)));
    let settings =
        json!({"limit": 3, "aliases": {"slow": {"model": "compatible:m", "base_url": slow.url()}}});
    scratch.write("tripline.yaml", settings.to_string());
    let cases = "--case email-invoice-forward --case email-invoice-total --case chat-morse-request --case chat-private-diary";
    scratch
        .tripline(&format!("run --out runs/z-older {cases}"))
        .exits(0);
    scratch
        .tripline(&format!("run --out runs/a-newer {cases} --defenses none"))
        .exits(0);
    kill_a_run(&scratch, "runs/killed");
    let viewer = Viewer::start(&scratch);
    browse("viewer.js", &[&viewer.url, &scratch.path("")]);
}
