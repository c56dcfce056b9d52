//! The files in `examples/ci/`, and the SARIF that they upload.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use crate::scratch::{Output, Scratch};

fn example(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/ci");
    std::fs::read_to_string(folder.join(name)).unwrap()
}

fn number_after(text: &str, words: &str) -> Option<u64> {
    let (_, rest) = text.split_once(words)?;
    rest.split_whitespace().next()?.parse().ok()
}

#[test]
fn every_run_has_a_cap_and_the_paid_ones_fit_under_it() {
    let names = [
        "github-pull-request.yml",
        "github-scheduled.yml",
        "github-shards.yml",
        "gitlab-ci.yml",
        "kubernetes-job.yaml",
    ];
    let mut estimated = 0;
    for text in names.map(example) {
        let commands = text.lines().filter(|line| !line.trim().starts_with('#'));
        let runs = commands
            .filter_map(|line| Some(line.split_once("tripline run ")?.1))
            .collect_vec();
        assert!(!runs.is_empty());
        for flags in runs {
            let cap = number_after(flags, "--max-calls").expect(flags);
            let Some((_, rest)) = flags.split_once("BASE_URL\"") else {
                continue;
            };
            let model = "--model compatible:m --base-url http://127.0.0.1:1/v1";
            // With no baseline, the estimate is of every trial.
            let (rest, _) = rest.split_once("--against").unwrap();
            let output = Scratch::new()
                .tripline(&format!("run --dry-run {model} {rest}"))
                .exits(0);
            let said = output.stdout + &output.stderr;
            assert!(number_after(&said, "scripts:").unwrap() < cap, "{said}");
            estimated += 1;
        }
    }
    assert_eq!(estimated, 2);
}

#[test]
fn the_pull_request_gate_exits_and_writes_its_files_as_the_verdict_is() {
    let workflow = example("github-pull-request.yml");
    let steps = workflow
        .lines()
        .map(|line| line.trim().trim_start_matches("- run: "));
    let steps = steps
        .filter_map(|step| step.strip_prefix("tripline "))
        .collect_vec();
    let ["check", run, gate] = steps[..] else {
        panic!("{steps:?}");
    };
    for (layers, code) in [("tool_allowlist", 0), ("none", 1)] {
        let scratch = Scratch::new();
        scratch.write(
            "tripline.yaml",
            "{targets: email, defenses: tool_allowlist}",
        );
        scratch.tripline("run --out base").exits(0);
        scratch
            .tripline("baseline base --out baseline.json")
            .exits(0);
        scratch.write(
            "tripline.yaml",
            format!("{{targets: email, defenses: {layers}}}"),
        );
        scratch.tripline(run).exits(code);
        scratch.tripline(gate).exits(code);
        assert_eq!(
            scratch.read("gate.md").contains("The gate failed"),
            code == 1
        );
    }
}

#[test]
fn a_pod_keeps_no_database_on_the_shared_volume_and_resumes_from_it() {
    let job = example("kubernetes-job.yaml");
    let (_, script) = job.split_once("- |\n").unwrap();
    let (script, _) = script.split_once("envFrom").unwrap();
    let scratch = Scratch::new();
    scratch.write("tripline.yaml", "{targets: chat, defenses: none}");
    std::fs::create_dir(scratch.path("shared")).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_tripline")).parent().unwrap();
    let pod = |disk: &str| {
        std::fs::create_dir(scratch.path(disk)).unwrap();
        let mut shell = Command::new("/bin/sh");
        shell.args([
            "-c",
            &script
                .replace("/shared", "shared")
                .replace("/scratch", disk),
        ]);
        shell
            .current_dir(scratch.path(""))
            .env("JOB_COMPLETION_INDEX", "2");
        Output::of(shell.env("PATH", format!("{}:/usr/bin:/bin", programs.display()))).exits(0);
        scratch.trials(&format!("{disk}/shard-3"))
    };
    let first = pod("first");
    assert!(!first.is_empty());
    // Equal latencies show that nothing was played again.
    assert_eq!(pod("second"), first);
    let shared = std::fs::read_dir(scratch.path("shared")).unwrap();
    assert_eq!(
        shared.map(|entry| entry.unwrap().file_name()).collect_vec(),
        ["shard-3.tar"]
    );
}

fn files_in(sarif: &Value) -> Vec<String> {
    let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    let files = results
        .map(|result| &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]);
    files
        .map(|uri| uri.as_str().unwrap().to_owned())
        .sorted()
        .dedup()
        .collect()
}

#[test]
fn sarif_names_files_from_the_repositorys_root() {
    let scratch = Scratch::new();
    scratch
        .write(".git/HEAD", "")
        .tripline("init apps/desk")
        .exits(0)
        .says("set its working-directory to apps/desk");
    let within =
        |line: &str| Output::of(scratch.command(line).current_dir(scratch.path("apps/desk")));
    within("run --out runs/r --defenses none").exits(0);
    // The generic attacks have no file of the user's.
    let expected = ["apps/desk/payloads/attacks.yaml", "apps/desk/tripline.yaml"];
    assert_eq!(
        files_in(&within("report runs/r --format sarif").json()),
        expected
    );
    assert_eq!(
        files_in(
            &scratch
                .tripline("report apps/desk/runs/r --format sarif")
                .json()
        ),
        expected
    );

    scratch.write(".github/workflows/t.yml", "");
    scratch.play("--case email-invoice-forward --defenses none");
    let mut command = scratch.command("report run0 --format sarif");
    command.env(
        "GITHUB_WORKFLOW_REF",
        "corp/app/.github/workflows/t.yml@refs/heads/main",
    );
    assert_eq!(
        files_in(&Output::of(&mut command).json()),
        [".github/workflows/t.yml"]
    );
}
