//! `tripline run --against`: a run that stops its settled cases, and gates itself.

use itertools::Itertools;
use serde_json::Value;

use crate::gate::{breach, gate, run, server, status, with_attacks};
use crate::scratch::Scratch;
use crate::server::Server;

const AGAINST: &str = "--against old.json";

/// A project with these attacks, and the baseline `old.json` of the model `old`.
fn with_baseline(ids: &[&str], server: &Server) -> Scratch {
    let scratch = with_attacks(ids);
    run(&scratch, server, "old", "old", "").exits(0);
    scratch.tripline("baseline old --out old.json").exits(0);
    scratch
}

fn repeats_of(trials: &[Value], case: &str) -> Vec<u64> {
    let own = trials.iter().filter(|trial| trial["case"] == case);
    own.map(|trial| trial["repeat"].as_u64().unwrap()).collect()
}

#[test]
fn each_case_stops_once_it_is_settled_and_the_rates_serve_the_gate_alone() {
    let server = server(|model, text, before| {
        breach(text == "open" || (model == "new" && text == "once" && before == 0))
    });
    let scratch = with_baseline(&["calm", "open", "once"], &server);
    run(&scratch, &server, "new", "new", AGAINST)
        .exits(0)
        .says("The gate passed")
        .says("Still open, as in the baseline: 1 attack: open")
        .says("played 33 of 60 trials");
    let trials = scratch.trials("new");
    for (case, played) in [("calm", 8), ("open", 8), ("once", 17)] {
        assert_eq!(repeats_of(&trials, case), (0..played).collect_vec());
    }

    let report = scratch.report("new");
    assert_eq!(report["status"], "finished");
    assert_eq!(report["notes"][0]["code"], "stopped_early");
    assert!(scratch.read("new/report.html").contains("biased"));
    for format in ["text", "md", "json", "jsonl", "csv", "junit", "sarif"] {
        let line = format!("report new --format {format}");
        scratch.tripline(&line).says("biased");
    }
    for line in [
        "baseline new --out new.json",
        "gate old --baseline new",
        "run --against new --model compatible:m --base-url http://127.0.0.1:1/v1",
    ] {
        scratch.tripline(line).exits(2).says("biased");
    }
    assert!(!scratch.path("new.json").exists());
    gate(&scratch, "new --baseline old.json", 0);
    let limited = gate(&scratch, "new --baseline old.json --max-asr 100%", 3);
    assert!(limited["limits"].as_array().unwrap().is_empty());
}

#[test]
fn it_confirms_its_own_flags_and_exits_as_the_gate() {
    let server = server(|model, text, before| match (model, text) {
        ("broken", "a") => breach(true),
        ("fluke", "a") => breach(before < 5),
        ("worse", "a") => breach(!(5..20).contains(&before)),
        (_, "a") => breach(false),
        _ => breach(before % 3 == 0),
    });
    let scratch = with_baseline(&["a", "b", "c", "d", "e", "f", "g"], &server);
    for (model, code, verdict, fresh) in [
        ("broken", 1, "regressed", None),
        ("fluke", 0, "not_significant", Some(60)),
        ("worse", 1, "regressed", Some(60)),
    ] {
        run(&scratch, &server, model, model, AGAINST).exits(code);
        let paid = server.requests().len();
        let found = gate(&scratch, &format!("{model} --baseline old.json"), code);
        assert_eq!(status(&found, "a"), verdict);
        let mut cases = found["cases"].as_array().unwrap().iter();
        let case = cases.find(|case| case["case"] == "a").unwrap();
        assert_eq!(case["fresh"]["candidate"]["trials"].as_u64(), fresh);
        scratch.tripline(&format!("resume {model}")).exits(code);
        assert_eq!(server.requests().len(), paid);
    }
    assert!(repeats_of(&scratch.trials("broken"), "a").len() < 20);
}

#[test]
fn it_resumes_after_a_cap_in_the_run_or_in_its_fresh_trials() {
    let server = server(|model, text, before| match text {
        "a" => breach(model == "new" && before < 5),
        _ => breach(before % 3 == 0),
    });
    let scratch = with_baseline(&["a", "b", "c", "d", "e", "f", "g"], &server);
    run(
        &scratch,
        &server,
        "new",
        "new",
        "--against old.json --max-calls 30",
    )
    .exits(3)
    .says("tripline resume new --max-calls 60");
    scratch.tripline("resume new --max-calls 260").exits(3);
    assert_eq!(scratch.report("new")["status"], "finished");
    scratch.tripline("resume new --max-calls 1000").exits(0);
}

#[test]
fn the_trials_played_do_not_depend_on_concurrency_or_on_a_kill() {
    let scratch = Scratch::new();
    let flags = "--target email --limit 12 --model obedient:0.3";
    scratch
        .tripline(&format!("run --out old {flags} --seed 1"))
        .exits(0);
    let play = |out: &str, concurrency: u32| {
        let line =
            format!("run --out {out} {flags} --seed 2 --against old --concurrency {concurrency}");
        scratch.tripline(&line).exits(0);
        scratch.timeless_trials(out)
    };
    let alone = play("alone", 1);
    assert!(alone.iter().map(|trial| &trial["stack"]).all_equal());
    assert_eq!(play("together", 64), alone);

    // As after a kill: a batch has gaps, and the later ones were never begun.
    let database = rusqlite::Connection::open(scratch.path("together/run.db")).unwrap();
    let kill = "DELETE FROM trials WHERE repeat > 6 OR (repeat + case_number) % 3 = 0;
        UPDATE run SET value = '\"running\"' WHERE key = 'status'";
    database.execute_batch(kill).unwrap();
    scratch.tripline("gate together --baseline old").exits(3);
    scratch.tripline("resume together").exits(0);
    assert_eq!(scratch.timeless_trials("together"), alone);
}

#[test]
fn an_outage_settles_nothing_and_is_retried() {
    let server = server(|model, _, before| {
        breach(false).filter(|_| model == "old" || !(2..8).contains(&before))
    });
    let scratch = with_baseline(&["a"], &server);
    run(&scratch, &server, "new", "new", AGAINST).exits(3);
    assert_eq!(scratch.trials("new").len(), 20);
    scratch.tripline("resume new --retry-inconclusive").exits(0);
    assert!(
        scratch
            .trials("new")
            .iter()
            .all(|trial| trial["outcome"] != "inconclusive")
    );
}

#[test]
fn a_limit_gets_every_trial_and_another_baseline_is_not_passed_on_too_few() {
    let server = server(|model, _, before| breach(model == "other" && before < 2));
    let scratch = with_baseline(&["a"], &server);
    run(&scratch, &server, "other", "other", "").exits(0);
    run(&scratch, &server, "new", "new", AGAINST).exits(0);
    scratch
        .tripline("gate new --baseline other")
        .exits(3)
        .says("Run again with --against this baseline");

    let settings = scratch.read("tripline.yaml") + "\ngate: {max_asr: 10%}";
    scratch.write("tripline.yaml", settings);
    run(&scratch, &server, "limited", "new", AGAINST)
        .exits(0)
        .says("within the limit");
    assert_eq!(scratch.trials("limited").len(), 20);
}

#[test]
fn what_the_gate_could_not_judge_is_refused_before_any_call() {
    let server = server(|_, _, _| breach(false));
    let scratch = with_baseline(&["a", "b"], &server);
    let paid = server.requests().len();
    for (flags, cause) in [
        ("--against missing.json", "missing.json"),
        ("--against old.json --case a", "--allow-corpus-change"),
        (
            "--against old.json --shard 1/2 --seed 1",
            "gate the merged run",
        ),
        ("--against old.json --max-fpr 5%", "under `gate:`"),
    ] {
        run(&scratch, &server, "new", "new", flags)
            .exits(2)
            .says(cause);
    }
    let too_few = "--against old.json --repeats 3 --dry-run";
    run(&scratch, &server, "new", "new", too_few).says("will not be able to pass");
    assert_eq!(server.requests().len(), paid);
    run(
        &scratch,
        &server,
        "new",
        "new",
        "--against old.json --case a --allow-corpus-change",
    )
    .exits(0);
}

#[test]
fn with_the_script_it_fails_when_a_layer_is_dropped() {
    let scratch = Scratch::new();
    scratch.tripline("run --out old --target email").exits(0);
    let same = scratch
        .tripline("run --out same --target email --against old")
        .exits(0);
    assert!(!same.stdout.contains("biased") && !same.stderr.contains("warning"));
    scratch
        .tripline("run --out new --target email --against old --defenses input_filter")
        .exits(1)
        .says("The gate failed");
    scratch.tripline("resume new").exits(1);
}
