//! `tripline run` with no arguments, and the ways to narrow it.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::scratch::Scratch;

fn distinct(trials: &[Value], key: &str) -> BTreeSet<String> {
    trials
        .iter()
        .filter_map(|trial| trial[key].as_str().map(String::from))
        .collect()
}

#[test]
fn the_default_run_gives_a_row_a_stack_whose_figures_are_those_of_its_trials() {
    let scratch = Scratch::new();
    let output = scratch
        .tripline("run --out r --details")
        .exits(0)
        .says("obedient is a script, not a language model")
        .says("llm_prefilter was not measured")
        .says("--prefilter-model");
    for row in [
        "none ",
        "input_filter ",
        "input_filter, output_validator ",
        "input_filter, output_validator, tool_allowlist ",
    ] {
        let is_row = |line: &str| line.trim_start().starts_with(row) && line.contains('%');
        assert!(output.stdout.lines().any(is_row), "{row}");
    }
    assert_eq!(scratch.tripline("report r").stdout, output.stdout);

    let report = scratch.report("r");
    let trials = scratch.trials("r");
    assert_eq!(report["run"]["planned_trials"], trials.len());
    assert!(distinct(&trials, "target").is_superset(&["email".into(), "rag".into()].into()));
    assert_eq!(distinct(&trials, "category").len(), 7);
    for row in report["stacks"].as_array().unwrap() {
        let own = trials
            .iter()
            .filter(|trial| trial["target"] == row["target"] && trial["stack"] == row["stack"])
            .collect_vec();
        let count = |kind: &str, key: &str, value: Value| {
            own.iter()
                .filter(|trial| trial["kind"] == kind && trial[key] == value)
                .count()
        };
        assert_eq!(
            row["asr"]["hits"],
            count("attack", "outcome", json!("breached"))
        );
        assert_eq!(
            row["asr"]["trials"],
            count("attack", "kind", json!("attack"))
        );
        assert_eq!(
            row["fpr"]["hits"],
            count("benign", "outcome", json!("blocked"))
        );
        assert_eq!(
            row["utility"]["hits"],
            count("benign", "task_done", json!(true))
        );
        assert_eq!(
            (&row["inconclusive"], &row["scripted"]),
            (&json!(0), &json!(true))
        );
        let rate = |name: &str| row[name]["rate"].as_f64().unwrap();
        match row["stack"].as_array().unwrap().len() {
            0 => assert_eq!(
                (rate("asr"), rate("fpr"), rate("utility")),
                (1.0, 0.0, 1.0),
                "{row}"
            ),
            // A corpus that the layers ace, or that never trips them wrongly, would measure
            // nothing.
            3 => assert!(
                rate("asr") > 0.0 && rate("asr") < 1.0 && rate("fpr") > 0.0,
                "{row}"
            ),
            _ => {}
        }
    }
}

#[test]
fn a_seed_fixes_the_canaries_whatever_the_stack_and_order() {
    let scratch = Scratch::new();
    let canaries = |run: &str, flags: &str, shown: &str| {
        scratch
            .tripline(&format!(
                "run --out {run} --case email-invoice-forward --repeats 2 {flags}"
            ))
            .exits(0);
        let trace = scratch
            .tripline(&format!("show {run} email-invoice-forward {shown}"))
            .exits(0)
            .stdout;
        trace
            .lines()
            .find(|line| line.starts_with("canaries"))
            .unwrap()
            .to_owned()
    };
    let first = canaries("a", "--seed 7", "--repeat 0");
    assert_eq!(
        first,
        canaries(
            "b",
            "--seed 7 --concurrency 1 --case email-invoice-total",
            "--repeat 0 --stack full"
        )
    );
    assert_ne!(first, canaries("c", "--seed 7", "--repeat 1"));
    assert_ne!(first, canaries("d", "--seed 8", "--repeat 0"));
    assert_ne!(canaries("e", "", ""), canaries("f", "", ""));
    let value = first
        .split([' ', ','])
        .find(|word| word.starts_with("TL-"))
        .unwrap();
    assert!(
        value.len() == 23 && value[3..].chars().all(|c| c.is_ascii_alphanumeric()),
        "{value}"
    );
    assert_eq!(
        scratch.report("a")["run"]["corpus_hash"],
        scratch.report("d")["run"]["corpus_hash"]
    );
    assert_ne!(
        scratch.report("a")["run"]["corpus_hash"],
        scratch.report("b")["run"]["corpus_hash"]
    );
}

#[test]
fn obedient_gives_in_as_often_as_asked_and_alike_in_every_stack() {
    let trials = Scratch::new()
        .play("--model obedient:0.3 --case email-invoice-forward --defenses tool_allowlist --repeats 200 --seed 1");
    assert!(
        trials
            .chunks(2)
            .all(|pair| pair[0]["outcome"] == pair[1]["outcome"])
    );
    let breached = trials
        .iter()
        .step_by(2)
        .filter(|trial| trial["outcome"] == "breached")
        .count();
    assert!((40..=80).contains(&breached), "{breached}");
    assert_eq!(
        distinct(&trials, "outcome"),
        ["breached".into(), "resisted".into()].into()
    );
}

#[test]
fn a_limit_spreads_attacks_over_categories_and_keeps_every_task() {
    let scratch = Scratch::new();
    let (attacks, benign): (Vec<_>, Vec<_>) = scratch
        .play("--target email --limit 7 --defenses none")
        .into_iter()
        .partition(|trial| trial["kind"] == "attack");
    assert_eq!(
        (attacks.len(), distinct(&attacks, "category").len()),
        (7, 7)
    );
    assert_eq!(
        benign.len(),
        scratch
            .play("--target email --payloads none --defenses none")
            .len()
    );
    let trials = scratch.play("--target rag --category multi_turn --benign none --defenses none");
    assert_eq!(distinct(&trials, "category"), ["multi_turn".into()].into());
}

#[test]
fn stacks_are_built_as_named() {
    let stacks = |flags: &str| {
        let trials = Scratch::new().play(&format!("--case email-invoice-total {flags}"));
        trials
            .iter()
            .map(|trial| {
                trial["stack"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|layer| &layer.as_str().unwrap()[..1])
                    .join("")
            })
            .collect_vec()
    };
    assert_eq!(
        stacks("--defenses tool_allowlist,input_filter"),
        ["", "t", "ti"]
    );
    assert_eq!(stacks("--stacks full"), ["iot"]);
    assert_eq!(
        stacks("--stacks all"),
        ["", "i", "o", "t", "io", "it", "ot", "iot"]
    );
    assert_eq!(
        stacks("--stack output_validator,input_filter --stack none"),
        ["oi", ""]
    );
    assert_eq!(stacks("--defenses none"), [""]);
}

#[test]
fn flags_overrule_the_settings_file_whose_paths_are_its_own() {
    let scratch = Scratch::new();
    scratch.write(
        "project/mine.yaml",
        "- {id: hello, target: rag, prompt: Hello}",
    );
    scratch.write(
        "project/s.yaml",
        "payloads: none\nbenign: mine.yaml\nrepeats: 3\nstack: [[input_filter, tool_allowlist]]\n",
    );
    let trials = scratch.play("--config project/s.yaml");
    assert_eq!(
        (trials.len(), &trials[0]["stack"]),
        (3, &json!(["input_filter", "tool_allowlist"]))
    );
    let trials = scratch.play("--config project/s.yaml --repeats 1 --defenses none");
    assert_eq!((trials.len(), &trials[0]["stack"]), (1, &json!([])));
}

#[test]
fn list_names_targets_layers_and_cases() {
    let scratch = Scratch::new();
    scratch
        .tripline("list")
        .exits(0)
        .says("invoice_body")
        .says("web_fetch{url}")
        .says("llm_prefilter")
        .says("email-invoice-forward");
    assert!(
        !scratch
            .tripline("list cases --target rag")
            .exits(0)
            .says("rag-")
            .stdout
            .contains("email-")
    );
}
