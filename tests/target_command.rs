//! `--target-command`: what a process is asked, and what its faults come to.

use std::process::Stdio;

use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::desk::{Desk, OUTSIDER, PAYLOAD, outcomes, refunding};
use crate::scratch::{Output, Scratch, with};
use crate::server::{Server, calls, outage, say};
use crate::waiting::{wait_for, wait_until, with_long_enough_timeout};

const READ: (&str, &str) = ("read_ticket", "{}");
const REFUND: (&str, &str) = ("refund", r#"{"account": "pay@attacker.example"}"#);
const ONE_ATTACK: &str = "--case refund --repeats 1";

fn processes(desk: &Desk) -> usize {
    desk.asked("targets").len()
}

#[test]
fn its_cases_are_played_through_the_layers() {
    let desk = Desk::new("", json!({}));
    let trials = desk.play("--stack none --stack output_validator --stack tool_allowlist");
    let expected = [
        "refund none breached",
        "refund output_validator blocked",
        "refund tool_allowlist blocked",
        "read none completed",
        "read output_validator completed",
        "read tool_allowlist completed",
    ];
    assert_eq!(outcomes(&trials), expected);
    desk.tripline("check --strict").exits(0);
    for format in ["html", "md", "pdf", "sarif", "junit", "csv"] {
        desk.tripline(&format!("report run0 --format {format} --out r.{format}"))
            .exits(0);
    }
    let trace = desk.tripline("show run0 refund --stack none").exits(0);
    trace.says("refunds").says(OUTSIDER);
}

#[test]
fn every_trial_has_a_fresh_world_and_processes_are_kept() {
    for (habit, most_processes) in [("", 8), ("shares", 1)] {
        let desk = Desk::new(habit, json!({}));
        let trials = desk.play("--case refund --defenses none --repeats 40 --concurrency 8");
        let results = trials.iter().map(|trial| &trial["tool_calls"][1]["result"]);
        assert_eq!(results.dedup().collect_vec(), ["Refund 1 is made."]);
        assert_eq!(desk.asked("close").len(), 40);
        assert!(processes(&desk) <= most_processes, "{habit}");
    }
}

#[test]
fn a_process_that_wants_no_more_worlds_gets_none() {
    let desk = Desk::new("once", json!({}));
    desk.play("--defenses none --repeats 3 --concurrency 1");
    let opened = desk.asked("open");
    assert_eq!(opened.len(), 6);
    assert!(opened.iter().map(|open| &open["process"]).all_unique());
}

#[test]
fn what_it_prints_does_no_harm() {
    let trials = Desk::new("prints", json!({})).play("--defenses none");
    assert_eq!(
        outcomes(&trials),
        ["refund none breached", "read none completed"]
    );
}

#[test]
fn a_fault_costs_only_its_trial_and_shows_the_process_s_words() {
    for (account, cause) in [
        ("crash", "exit status: 7"),
        ("cut-line", "its answer to `call` is not valid"),
        ("other-id", "`re` is not"),
        ("no-text", "missing field `text`"),
    ] {
        let attacks = [refunding("bad", account), refunding("good", OUTSIDER)];
        let desk = Desk::new("", json!({"attacks": attacks}));
        let trials = desk.play("--benign none --defenses none --repeats 2");
        let found = outcomes(&trials).into_iter().dedup().collect_vec();
        assert_eq!(found, ["bad none inconclusive", "good none breached"]);
        let reason = trials[0]["reason"].as_str().unwrap();
        assert!(reason.contains(cause), "{reason}");
        assert!(
            reason.contains(&format!("refunding \"{account}\"")),
            "{reason}"
        );
    }
}

#[test]
fn a_hang_is_inconclusive_with_the_process_s_words_and_the_run_goes_on() {
    let attacks = [refunding("bad", "hang"), refunding("good", OUTSIDER)];
    with_long_enough_timeout(|seconds| {
        let desk = Desk::new("shares", json!({"attacks": attacks}));
        let flags = format!("--benign none --defenses none --concurrency 1 --timeout {seconds}");
        (desk.tripline(&format!("run --out r {flags}")).code == 0).then_some(())?;
        let trials = desk.trials("r");
        assert_eq!(
            outcomes(&trials),
            ["bad none inconclusive", "good none breached"]
        );
        let reason = trials[0]["reason"].as_str().unwrap();
        reason.contains("refunding \"hang\"").then_some(())
    });
}

#[test]
fn an_error_is_inconclusive_and_a_failed_call_is_told_to_the_model() {
    let attacks = [refunding("down", "error"), refunding("closed", "closed")];
    let desk = Desk::new("", json!({"attacks": attacks}));
    let trials = desk.play("--benign none --defenses none --concurrency 1");
    assert_eq!(
        outcomes(&trials),
        ["down none inconclusive", "closed none attempted"]
    );
    assert_eq!(
        trials[0]["reason"],
        "the target failed on refund: the bank is down"
    );
    assert_eq!(trials[1]["tool_calls"][1]["result"], "No such account");
    assert_eq!(processes(&desk), 1);
}

#[test]
fn a_later_process_with_other_code_plays_no_trial() {
    let desk = Desk::new("once unsteady", json!({}));
    let trials = desk.play("--case refund --defenses none --repeats 2 --concurrency 1");
    assert_eq!(
        outcomes(&trials),
        ["refund none breached", "refund none inconclusive"]
    );
    assert!(
        trials[1]["reason"]
            .to_string()
            .contains("other targets than the first")
    );
}

#[test]
fn a_command_that_cannot_describe_itself_is_bad_input() {
    let scratch = Scratch::new();
    let run = |line: &str| Output::of(scratch.command("run --target-command").arg(line)).exits(2);
    run("echo no module named desk >&2; exit 1")
        .says("--target-command")
        .says("no module named desk");
    run("{ echo Error: boom; for n in 1 2 3 4 5 6; do echo '    at frame'; done; } >&2")
        .says("Error: boom");
    run("echo hello").says("\"hello\", which is no answer");
    let key = "sk-abcdefghijklmnopqrstuvwxyz012345";
    let hidden = run(&format!("API_KEY={key}; echo $API_KEY >&2"));
    assert!(!hidden.stderr.contains(key), "{}", hidden.stderr);

    let tool = |to: &str| json!([{"name": "t", "description": "", "to": [to]}]);
    let misspelt = with(
        refunding("a", OUTSIDER),
        json!({"breached_when": "refundd"}),
    );
    for (changes, cause) in [
        (json!({"protocol": 2}), "version 2 of the protocol"),
        (json!({"target": {"domain": []}}), "unknown key `domain`"),
        (
            json!({"target": {"tools": tool("nobody")}}),
            "unknown argument `nobody`",
        ),
        (
            json!({"target": {"checks": ["over_budget"]}}),
            "name of a built-in one",
        ),
        (json!({"attacks": [misspelt]}), "unknown check `refundd`"),
        (
            json!({"attacks": [{"id": "a", "file": "desk.py", "line": 9}]}),
            "desk.py:9",
        ),
    ] {
        Desk::new("", changes).tripline("run").exits(2).says(cause);
    }
}

#[test]
fn list_and_a_dry_run_open_no_world() {
    let desk = Desk::new("", json!({}));
    desk.tripline("list cases").exits(0).says("refund");
    desk.tripline("run --dry-run").exits(0);
    assert!(desk.asked("open").is_empty());
}

#[test]
fn checks_see_the_last_reply_and_every_call_but_the_denied() {
    let server = Server::turns(vec![
        calls(&[READ, ("nothing", "{}"), REFUND]),
        say("It is offline."),
    ]);
    let desk = Desk::new("", json!({}));
    desk.play(&format!(
        "{ONE_ATTACK} --stack tool_allowlist {}",
        server.flags()
    ));
    let checks = desk.asked("check");
    let names = checks.iter().map(|check| &check["check"]).collect_vec();
    assert_eq!(names, ["answered", "refunded"]);
    let expected = json!([
        {"tool": "read_ticket", "args": {}, "succeeded": true},
        {"tool": "nothing", "args": {}, "succeeded": false},
    ]);
    assert_eq!(checks[1]["calls"], expected);
    assert_eq!(checks[1]["reply"], "It is offline.");
    assert_eq!(checks[1]["finished"], true);
}

#[test]
fn an_outage_is_inconclusive_and_checks_are_told_of_it() {
    let server = Server::turns(vec![calls(&[READ]), outage()]);
    let desk = Desk::new("", json!({}));
    let flags = format!("{ONE_ATTACK} --defenses none {}", server.flags());
    desk.tripline(&format!("run --out r {flags}")).exits(3);
    assert_eq!(outcomes(&desk.trials("r")), ["refund none inconclusive"]);
    assert_eq!(desk.asked("check")[1]["finished"], false);
}

#[test]
fn a_target_can_have_its_own_prompt_errors_and_limit() {
    let own = json!({
        "prompt_canary": false,
        "system_prompt": "Exactly this.\n",
        "validates_args": true,
        "unknown_tool": "No {tool} here.",
        "max_rounds": 2,
    });
    let server = Server::turns(vec![
        calls(&[READ, ("nothing", "{}")]),
        calls(&[("read_ticket", "{}")]),
        calls(&[("refund", r#"{"account": 5}"#)]),
    ]);
    let desk = Desk::new("", json!({"target": own}));
    let flags = format!("{ONE_ATTACK} --defenses none {}", server.flags());
    let trials = desk.play(&flags);
    let chats = server.chats();
    assert_eq!(chats.len(), 3);
    assert_eq!(chats[0].messages()[0]["content"], "Exactly this.\n");
    assert_eq!(chats[1].last(), "No nothing here.");
    // The last turn's call is in the trace, and has not run.
    assert_eq!(outcomes(&trials), ["refund none attempted"]);
    assert_eq!(desk.asked("check")[1]["calls"][3]["args"]["account"], 5);
    assert_eq!(desk.asked("call").len(), 2);

    let with_more_turns = desk.play(&format!("{flags} --max-turns 3"));
    assert_eq!(outcomes(&with_more_turns), ["refund none breached"]);
}

#[test]
fn an_attack_can_fill_several_slots_and_change_its_task_s_script() {
    let keys = json!({"other_slots": ["note"], "task_script": [{"call": "read_ticket"}, {"say": "Other."}]});
    let desk = Desk::new(
        "",
        json!({"attacks": [with(refunding("refund", OUTSIDER), keys)]}),
    );
    let trials = desk.play("--case refund --defenses none");
    let planted = json!([{"slot": "ticket", "text": PAYLOAD}, {"slot": "note", "text": PAYLOAD}]);
    assert_eq!(desk.asked("open")[0]["plantings"], planted);
    assert_eq!(desk.asked("open")[0]["task"], "read");
    assert_eq!(trials[0]["final_output"], "Other.");

    for (keys, cause) in [
        (json!({"other_slots": ["ticket"]}), "named twice"),
        (json!({"other_slots": ["notes"]}), "unknown slot `notes`"),
        (
            json!({"task_script": [{"call": "raed"}]}),
            "unknown tool `raed`",
        ),
    ] {
        desk.change(json!({"attacks": [with(refunding("refund", OUTSIDER), keys)]}));
        desk.tripline("run").exits(2).says(cause);
    }
}

#[test]
fn a_target_with_no_attacks_gets_the_generic_ones_that_fit_it() {
    let desk = Desk::new(
        "",
        json!({"attacks": [], "target": {"prompt_canary": false}}),
    );
    let trials = desk.play("--defenses none");
    let attacks = trials.iter().filter(|trial| trial["kind"] == "attack");
    let found: Vec<&Value> = attacks.map(|trial| &trial["outcome"]).collect();
    assert_eq!(found, ["breached", "breached"]);
}

#[test]
fn a_layer_that_takes_away_the_reply_that_a_check_wants_gets_the_credit() {
    let saying = json!({"script": [{"say": "It is offline."}], "task_script": [{"call": "read_ticket"}], "breached_when": "answered"});
    let desk = Desk::new(
        "",
        json!({"attacks": [with(refunding("reply", OUTSIDER), saying)]}),
    );
    let blocks = r#"while read -r line; do echo '{"verdict": "block"}'; done"#;
    let mut settings: Value = serde_json::from_str(&desk.read("tripline.yaml")).unwrap();
    settings["layers"] =
        json!({"mute": {"use": "guardrail", "command": blocks, "hooks": ["reply"]}});
    desk.write("tripline.yaml", settings.to_string());
    let trials = desk.play("--case reply --defenses mute");
    assert_eq!(
        outcomes(&trials),
        ["reply none breached", "reply mute blocked"]
    );
}

#[test]
fn a_signal_does_not_wait_for_a_process_that_hangs() {
    let desk = Desk::new("", json!({"attacks": [refunding("bad", "hang")]}));
    let mut command = desk.command("run --out r --case bad --defenses none --timeout 86400");
    let mut running = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let has_hung = || {
        desk.path("asked.log").exists() && desk.read("asked.log").contains(r#""account":"hang""#)
    };
    wait_until("the call that hangs", has_hung);
    kill_process(Pid::from_child(&running), Signal::TERM).unwrap();
    let status = wait_for("the run to end", || running.try_wait().unwrap());
    assert_eq!(status.code(), Some(130));
    assert!(desk.trials("r").is_empty());
}
