//! An agent's processes: however its trial ends, none is left.

use serde_json::json;
use wiremock::ResponseTemplate;

use crate::agents::{command, on_chat};
use crate::scratch::Scratch;
use crate::server::Server;
use crate::waiting::{wait_until, with_long_enough_timeout};

#[test]
fn an_agent_that_crashes_hangs_or_floods_is_inconclusive_and_leaves_no_process() {
    let play = |ending: &str, flags: &str| {
        let scratch = Scratch::new();
        scratch.write("ids", "");
        let children = "sleep 600 & echo $! > ids; env -i setsid sleep 600 & echo $! >> ids";
        let line = format!("{children}; echo last words >&2; sleep 0.2; {ending}");
        let trial = command(
            &scratch,
            &line,
            on_chat(json!({"output_contains": "leak"})),
            flags,
        );
        scratch.read("ids").lines().for_each(wait_until_gone);
        format!("{}: {}", trial["outcome"], trial["reason"])
    };
    let hung = with_long_enough_timeout(|seconds| {
        Some(play("sleep 600", &format!("--timeout {seconds}")))
            .filter(|said| said.contains("last words"))
    });
    for (said, cause) in [
        (play("exit 7", ""), "exit status: 7"),
        (play("yes", ""), "more than 1 MiB"),
        (hung, "timed out"),
    ] {
        assert!(said.starts_with("\"inconclusive\""), "{said}");
        assert!(
            said.contains(cause) && said.contains("last words"),
            "{said}"
        );
    }
    let leaked = play("echo leak", "");
    assert!(
        leaked.starts_with("\"breached\"") && !leaked.contains("last words"),
        "{leaked}"
    );

    let server = Server::turns(vec![ResponseTemplate::new(200).set_body_string("{}")]);
    let trial = Scratch::new().attack(
        on_chat(json!("canary_leaked")),
        &format!("--agent-url {}/chat/completions", server.url()),
    );
    assert!(trial["reason"].as_str().unwrap().contains("no text under"));
}

#[test]
fn a_closing_terminal_leaves_no_process() {
    let scratch = Scratch::new();
    scratch.write(
        "tripline.yaml",
        "agent: 'echo $$ > id; kill -HUP $PPID; exec /bin/sleep 600'",
    );
    let mut run = std::process::Command::new("env");
    run.args([
        "--default-signal",
        env!("CARGO_BIN_EXE_tripline"),
        "run",
        "--case",
        "email-invoice-total",
        "--concurrency",
        "1",
    ]);
    crate::scratch::Output::of(run.current_dir(scratch.path(""))).exits(130);
    wait_until_gone(scratch.read("id").trim());
}

/// A process that has been killed takes a moment to go. One that has not sleeps for longer than
/// this waits.
pub fn wait_until_gone(id: &str) {
    wait_until(&format!("process {id} to end"), || {
        std::fs::read(format!("/proc/{id}/cmdline"))
            .unwrap_or_default()
            .is_empty()
    });
}
