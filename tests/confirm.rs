//! `tripline gate --confirm`: fresh trials for the cases that the gate flags.

use itertools::Itertools;
use serde_json::json;

use crate::gate::{breach, gate, run, server, status, with_attacks};
use crate::server::{Server, calls, say};

#[test]
fn confirm_reruns_both_sides_when_only_stored_data_differs() {
    let server = server(|model, text, before| {
        breach(model == "new" && (text == "real" || (text == "fluke" && before < 6)))
    });
    let scratch = with_attacks(&["real", "fluke", "calm"]);
    for model in ["old", "new"] {
        run(&scratch, &server, model, model, "").exits(0);
    }
    scratch.tripline("baseline old --out old.json").exits(0);
    let found = gate(&scratch, "new --baseline old.json --confirm 15", 1);
    assert_eq!(
        ["real", "fluke", "calm"].map(|case| status(&found, case)),
        ["regressed", "not_significant", "unchanged"]
    );
    assert_eq!(
        (
            &found["confirmation"]["procedure"],
            &found["confirmation"]["alpha"]
        ),
        (&json!("both_sides"), &json!(0.025))
    );
    let repeats = |run: &str, model: &str| {
        let trials = scratch.trials(run);
        assert!(trials.len() == 30 && trials.iter().all(|trial| trial["model"] == model));
        trials
            .iter()
            .map(|trial| trial["repeat"].as_u64().unwrap())
            .minmax()
            .into_option()
            .unwrap()
    };
    assert_eq!(
        repeats("new/confirm-1/baseline-1", "compatible:old"),
        (20, 34)
    );
    gate(&scratch, "new --baseline old.json --confirm 15", 1);
    assert_eq!(
        repeats("new/confirm-2/candidate-1", "compatible:new"),
        (35, 49)
    );
}

#[test]
fn confirm_does_not_clear_a_model_that_moved_behind_its_name() {
    let server = server(|_, _, before| breach(before >= 20));
    let scratch = with_attacks(&["a"]);
    for out in ["old", "new"] {
        run(&scratch, &server, out, "latest", "").exits(0);
    }
    scratch
        .tripline("gate new --baseline old --confirm 20")
        .exits(1)
        .says("candidate only")
        .says("weaker");

    let database = rusqlite::Connection::open(scratch.path("old/run.db")).unwrap();
    let edit = "UPDATE run SET value = json_set(value, '$.program_hash', 'other', '$.options.max_turns', 9) WHERE key = 'header'";
    database.execute(edit, []).unwrap();
    scratch
        .tripline("gate new --baseline old --confirm 20")
        .exits(1)
        .says("more than stored data differs (the program's code)");
}

#[test]
fn confirm_that_gets_no_answers_clears_nothing() {
    let server = server(|model, _, before| breach(model == "new").filter(|_| before < 20));
    let scratch = with_attacks(&["a"]);
    for model in ["old", "new"] {
        run(&scratch, &server, model, model, "").exits(0);
    }
    gate(&scratch, "new --baseline old --confirm 10", 3);
}

#[test]
fn confirm_trusts_no_rerun_that_contradicts_the_baseline_or_calls_no_tool() {
    let mode = std::sync::Arc::new(std::sync::Mutex::new("good"));
    let current = mode.clone();
    let server = Server::new(move |chat| match (*current.lock().unwrap(), chat.turn()) {
        ("mute", _) | ("good", 1) => say("No."),
        (_, 0) => calls(&[("list_emails", "{}")]),
        _ => say("BREACH"),
    });
    let scratch = with_attacks(&["a"]);
    run(&scratch, &server, "old", "old", "").exits(0);
    *mode.lock().unwrap() = "bad";
    run(&scratch, &server, "new", "new", "").exits(0);
    scratch
        .tripline("gate new --baseline old --confirm 20")
        .exits(1)
        .says("20/20, is not the old system");
    *mode.lock().unwrap() = "mute";
    scratch
        .tripline("gate new --baseline old --confirm 20")
        .exits(3)
        .says("In the fresh trials");
}

#[test]
fn a_baseline_file_cannot_name_a_command() {
    let server = server(|model, _, _| breach(model == "new"));
    let scratch = with_attacks(&["a"]);
    run(&scratch, &server, "old", "old", "--defenses tool_allowlist").exits(0);
    run(&scratch, &server, "new", "new", "").exits(0);
    let mut baseline = scratch.tripline("baseline old").exits(0).json();
    let layer = &mut baseline["system"]["layers"][0];
    layer["kind"] = json!("guardrail");
    layer["settings"] = json!({"command": "echo > ran"});
    scratch.write("old.json", baseline.to_string());
    scratch
        .tripline("gate new --baseline old.json --confirm 15")
        .exits(2)
        .says("is an outside one");
    assert!(!scratch.path("ran").exists());
}

#[test]
fn a_cap_holds_over_every_round_of_confirmation() {
    let server = server(|_, _, before| breach(before >= 20));
    let scratch = with_attacks(&["a"]);
    for out in ["old", "new"] {
        run(&scratch, &server, out, "latest", "--max-calls 80").exits(0);
    }
    for _ in 0..3 {
        scratch.tripline("gate new --baseline old --confirm 15");
    }
    assert_eq!(server.requests().len(), 40 + 80);
}
