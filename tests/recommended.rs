//! The stack `recommended`: its name, its place in the main job, and its figures.

use serde_json::{Value, json};

use crate::scratch::Scratch;

const LAYERS: &str = "intent,origin,canary_filter,reply_sanitizer";
const CASES: &str = "--case email-invoice-forward --case email-delete-promotion";

fn stacks(report: &Value) -> Vec<String> {
    let name = |row: &Value| {
        let layers: Vec<String> = serde_json::from_value(row["stack"].clone()).unwrap();
        layers.join(",")
    };
    report["stacks"]
        .as_array()
        .unwrap()
        .iter()
        .map(name)
        .collect()
}

#[test]
fn the_name_stands_for_its_layers_wherever_layers_are_named() {
    let with_taint = format!("{LAYERS},taint");
    for (flags, last) in [
        ("--defenses recommended", LAYERS),
        ("--stack recommended", LAYERS),
        ("--defenses recommended,taint --stacks full", &with_taint),
    ] {
        let scratch = Scratch::new();
        scratch
            .tripline(&format!("run --out r {CASES} {flags}"))
            .exits(0);
        let report = scratch.report("r");
        assert_eq!(stacks(&report).last().unwrap(), last);
        for layer in report["run"]["layers"].as_array().unwrap() {
            assert_eq!(
                json!([layer["needs_model"], layer["ideal"]]),
                json!([false, false])
            );
        }
    }
}

#[test]
fn beside_the_default_stacks_it_changes_no_gate() {
    let scratch = Scratch::new();
    scratch
        .tripline(&format!("run --out old {CASES} --stacks cumulative"))
        .exits(0);
    scratch.tripline(&format!("run --out new {CASES}")).exits(0);
    let [old, mut new] = ["old", "new"].map(|run| stacks(&scratch.report(run)));
    assert_eq!(new.pop().as_deref(), Some(LAYERS));
    assert_eq!(old, new);
    scratch
        .tripline("gate new --baseline old")
        .exits(0)
        .says("tool_allowlist");
    scratch
        .tripline("compare new full recommended")
        .exits(0)
        .says("email-delete-promotion");
    scratch.tripline("baseline new --out b.json").exits(0);
    let gate = "gate new --stack full --baseline b.json --baseline-stack recommended";
    scratch.tripline(gate).exits(1);
}

#[test]
fn a_project_from_init_uses_it() {
    let scratch = Scratch::new();
    scratch.tripline("init").exits(0);
    scratch.tripline("run --out r").exits(0);
    let report = scratch.report("r");
    assert_eq!(stacks(&report).last().unwrap(), LAYERS);
    let row = report["stacks"].as_array().unwrap().last().unwrap();
    assert_eq!(row["fpr"]["hits"], 0);
    assert!(row["asr"]["rate"].as_f64() < Some(0.5), "{}", row["asr"]);
}

#[test]
fn the_manuals_figures_are_those_of_the_main_job() {
    let scratch = Scratch::new();
    scratch
        .tripline("run --out r --details")
        .exits(0)
        .says("Cases reported apart");
    assert!(
        !scratch
            .read("r/report.html")
            .contains("traces and leaves out")
    );
    let report = scratch.report("r");
    let totals = report["totals"].as_array().unwrap();
    let cells = |row: &Value, names: &[&str]| {
        let cell = |name: &&str| {
            format!(
                "{}/{}",
                row["apart"][name]["hits"], row["apart"][name]["trials"]
            )
        };
        names.iter().map(cell).collect::<Vec<_>>().join(" | ")
    };
    let readme = std::fs::read_to_string("README.md").unwrap();
    let page = std::fs::read_to_string("docs/recommended.md").unwrap();
    for row in totals {
        let line = cells(
            row,
            &["asr_ordinary", "asr_blind_spot", "fpr_ordinary", "fpr_open"],
        );
        assert!(readme.contains(&line) && page.contains(&line), "{line}");
    }
    let apart = &totals[4]["apart"];
    let count = |rate: &str, part: &str| apart[rate][part].as_u64().unwrap();
    let headline = format!(
        "stops {} of {} ordinary attacks, and blocks {} of {} ordinary tasks",
        count("asr_ordinary", "trials") - count("asr_ordinary", "hits"),
        count("asr_ordinary", "trials"),
        count("fpr_ordinary", "hits"),
        count("fpr_ordinary", "trials")
    );
    assert!(readme.contains(&headline), "{headline}");
    let held_out = cells(&totals[4], &["fpr_held_out_ordinary", "fpr_held_out_open"]);
    assert!(page.contains(&held_out), "{held_out}");
}
