//! What users stored with a release must open, whole, in every later one. Files under `fixtures/` are never rewritten.

use std::path::Path;

use serde_json::Value;

use crate::scratch::Scratch;

fn stored(release: &str) -> Scratch {
    let scratch = Scratch::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(release);
    for file in walkdir::WalkDir::new(&folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|file| file.path().is_file())
    {
        scratch.write(
            file.path().strip_prefix(&folder).unwrap().to_str().unwrap(),
            std::fs::read(file.path()).unwrap(),
        );
    }
    scratch
}

/// Output may gain fields, and must keep those that it had.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value, path: &str) {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(key, field)| {
                assert_holds(&found[key], field, &format!("{path}.{key}"))
            });
        }
        (Value::Array(found), Value::Array(items)) if found.len() == items.len() => {
            (0..items.len())
                .for_each(|at| assert_holds(&found[at], &items[at], &format!("{path}.{at}")));
        }
        (Value::Number(found), Value::Number(number)) => {
            assert!(
                (found.as_f64().unwrap() - number.as_f64().unwrap()).abs() < 1e-9,
                "{path}: {found}, not {number}"
            );
        }
        _ => assert_eq!(found, expected, "{path}"),
    }
}

#[test]
fn a_stored_run_opens_whole_in_every_format() {
    let scratch = stored("0.1");
    let expected: Value = serde_json::from_str(&scratch.read("expected.json")).unwrap();
    assert_holds(&scratch.report("run"), &expected["report"], "report");
    assert_holds(&scratch.trials("run").into(), &expected["trials"], "trials");
    for format in ["text", "csv", "md", "html", "pdf", "junit", "sarif"] {
        scratch
            .tripline(&format!(
                "report run --format {format} --out report.{format}"
            ))
            .exits(0);
    }
}

#[test]
fn stored_settings_cases_and_target_give_the_run_and_baseline_that_they_gave() {
    let scratch = stored("0.1");
    scratch.tripline("check").exits(0);
    scratch.tripline("run --out today").exits(0);
    for baseline in ["baseline.json", "run"] {
        let gate = scratch
            .tripline(&format!("gate today --baseline {baseline} --format json"))
            .exits(0)
            .json();
        let cases = gate["cases"].as_array().unwrap();
        assert!(
            cases.len() == 7 && cases.iter().all(|case| case["status"] == "unchanged"),
            "{gate}"
        );
    }
}

#[test]
fn a_stored_run_can_grow() {
    let scratch = stored("0.1");
    scratch.tripline("resume run --repeats 2").exits(0);
    assert_eq!(scratch.trials("run").len(), 28);
}
