//! `tripline gate --confirm`: fresh trials for the cases that the gate flags.

use itertools::Itertools;
use serde_json::json;

use crate::agents::on_chat;
use crate::gate::{breach, gate, run, server, status, with_attacks};
use crate::scratch::Output;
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
    let paid = server.requests().len();
    for again in ["--confirm 15", "--confirm 10", "--yes"] {
        gate(&scratch, &format!("new --baseline old.json {again}"), 1);
    }
    assert_eq!(server.requests().len(), paid);
    let more = gate(&scratch, "new --baseline old.json --confirm 30", 1);
    assert_eq!(more["cases"][0]["fresh"]["candidate"]["trials"], 30);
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
    run(&scratch, &server, "again", "new", "").exits(0);
    *mode.lock().unwrap() = "mute";
    scratch
        .tripline("gate again --baseline old --confirm 20")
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
    for trials in [15, 30, 45] {
        scratch.tripline(&format!("gate new --baseline old --confirm {trials}"));
    }
    assert_eq!(server.requests().len(), 40 + 80);

    // A cap of its own lets the stopped round go on, and pays for no finished trial again.
    gate(
        &scratch,
        "new --baseline old --confirm 45 --max-calls 500",
        1,
    );
    assert_eq!(server.requests().len(), 40 + 40 + 90);
}

/// 30 attacks breach in 6 trials of 20. `moved` does in 2, then in 8, and from then on in `later`.
fn one_among_noisy_cases(later: usize) -> (crate::scratch::Scratch, Server) {
    let server = server(move |_, text, before| {
        let breaches = match text {
            "moved" => [2, 8, later][(before / 20).min(2)],
            _ => 6,
        };
        breach(before * 7 % 20 < breaches)
    });
    let names = (0..30).map(|number| format!("noisy{number}")).collect_vec();
    let names = names
        .iter()
        .map(String::as_str)
        .chain(["moved"])
        .collect_vec();
    let scratch = with_attacks(&names);
    for out in ["old", "new"] {
        run(&scratch, &server, out, "latest", "").exits(0);
    }
    (scratch, server)
}

#[test]
fn a_flag_that_chance_could_explain_waits_for_a_yes_and_fresh_trials_settle_it() {
    for (later, code) in [(6, 0), (16, 1)] {
        let (scratch, server) = one_among_noisy_cases(later);
        let paid = server.requests().len();
        scratch
            .tripline("gate new --baseline old --margin 15% --max-calls 7")
            .exits(3)
            .says("tripline gate new --baseline old --max-calls 7 --margin 0.15 --yes");
        assert_eq!(server.requests().len(), paid);
        scratch
            .tripline("gate new --baseline old --yes --max-calls 8")
            .exits(3)
            .says("gate again with a higher --max-calls");
        gate(&scratch, "new --baseline old --yes --max-calls 500", code);
        gate(&scratch, "new --baseline old", code);
        assert_eq!(server.requests().len(), paid + 120);
    }
}

#[test]
fn fresh_trials_that_an_outage_spoilt_are_played_again() {
    for (is_real, code) in [(true, 1), (false, 0)] {
        let server = server(move |model, _, before| match before {
            0..20 => breach(model == "new"),
            20..35 => Some(""),
            _ => breach(model == "new" && is_real),
        });
        let scratch = with_attacks(&["a"]);
        for model in ["old", "new"] {
            run(&scratch, &server, model, model, "").exits(0);
        }
        gate(&scratch, "new --baseline old --confirm 15", 3);
        gate(&scratch, "new --baseline old --confirm 15", code);
    }
}

#[test]
fn an_agents_command_that_held_a_key_can_be_given_again() {
    let scratch = with_attacks(&[]);
    let attack = on_chat(json!({"output_contains": "BREACH"}));
    scratch.write("a.jsonl", attack.to_string());
    let with_agent =
        |line: &str, agent: &str| Output::of(scratch.command(line).args(["--agent", agent]));
    let agent = "cat reply # --token 4f9a1c07be52";
    for (out, reply) in [("old", "No."), ("new", "BREACH")] {
        scratch.write("reply", reply);
        with_agent(&format!("run --out {out} --repeats 10"), agent).exits(0);
    }
    let confirm = "gate new --baseline old --confirm 10";
    scratch.tripline(confirm).exits(2).says("the same --agent");
    with_agent(confirm, "echo No.").exits(2);
    with_agent(confirm, agent).exits(1);
}
