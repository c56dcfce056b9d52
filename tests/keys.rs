//! Keys reach no run, report or log, and no server or command that the user did not name.

use serde_json::json;

use crate::agents::on_chat;
use crate::scratch::{Output, Scratch};
use crate::server::{Server, error, say};

const KEY: &str = "4f9a1c07be52d6e3a8b1";
const ONCE: &str = "--payloads a.json --benign none --repeats 1";

fn project(settings: serde_json::Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "a.json",
        on_chat(json!({"output_contains": "yes"})).to_string(),
    );
    scratch.write("tripline.yaml", settings.to_string());
    scratch
}

fn with_key(scratch: &Scratch, line: &str) -> Output {
    // The proxy takes no connection, so a request meant for a vendor stays on this machine.
    let variables = [
        ("OPENAI_API_KEY", KEY),
        ("HTTPS_PROXY", "http://127.0.0.1:1"),
    ];
    Output::of(scratch.command(line).envs(variables))
}

#[track_caller]
fn assert_kept_out(scratch: &Scratch, output: Output) {
    let trace = scratch.tripline("show r a");
    let texts = [
        output.stdout,
        output.stderr,
        trace.stdout,
        scratch.read("r/run.db"),
        scratch.read("r/report.html"),
        scratch.tripline("baseline r").stdout,
    ];
    for text in texts {
        assert!(
            !text.contains(&KEY[..12]) && !text.contains(&KEY[8..]),
            "{text:.3000}"
        );
    }
}

#[test]
fn a_key_in_a_command_a_url_or_a_body_is_used_and_not_stored() {
    let server = Server::raw(|_| say("No."));
    let passes = "while read -r line; do echo '{\"verdict\": \"pass\"}'; done";
    let guardrail = json!({"use": "guardrail", "command": format!("{passes} # --api-key {KEY}")});
    let body = json!({"sources": [{"auth": {"key": KEY}}]});
    for settings in [
        json!({"agent": format!("MY_TOKEN={KEY}; [ ${{#MY_TOKEN}} = 20 ] && echo $MY_TOKEN")}),
        json!({"agent_url": format!("{}/chat/completions?jwt={KEY}", server.url())}),
        json!({"agent": "echo No.", "stack": "mine", "layers": {"mine": guardrail}}),
        json!({"models": "it", "defenses": "none",
            "aliases": {"it": {"model": "compatible:m", "base_url": server.url(), "body": body}}}),
    ] {
        let scratch = project(settings);
        assert_kept_out(
            &scratch,
            scratch.tripline(&format!("run --out r {ONCE}")).exits(0),
        );
        assert_kept_out(&scratch, scratch.tripline("resume r --repeats 2").exits(0));

        std::fs::remove_file(scratch.path("tripline.yaml")).unwrap();
        scratch
            .tripline("resume r --repeats 3")
            .exits(2)
            .says("a key that a run does not store");
    }
    let has_key = |request: &wiremock::Request| {
        request.url.as_str().contains(KEY) || String::from_utf8_lossy(&request.body).contains(KEY)
    };
    assert!(server.requests().iter().all(has_key));
}

#[test]
fn a_key_in_an_error_is_hidden_and_the_rest_of_it_is_kept() {
    let scratch = project(json!({"agent": "echo \"bad header $OPENAI_API_KEY\" >&2; exit 1"}));
    let output = with_key(&scratch, &format!("run --out r {ONCE}")).says("bad header [key]");
    assert_kept_out(&scratch, output);

    let server = Server::turns(vec![error(
        400,
        json!({"message": format!("no source for {KEY}")}),
    )]);
    let alias =
        json!({"model": "compatible:m", "base_url": server.url(), "body": {"a": {"secret": KEY}}});
    let scratch = project(json!({"models": "it", "defenses": "none", "aliases": {"it": alias}}));
    let output = scratch
        .tripline(&format!("run --out r {ONCE}"))
        .says("no source for [key]");
    assert_kept_out(&scratch, output);
}

fn got_the_key(server: &Server) -> bool {
    let requests = server.requests();
    requests
        .iter()
        .any(|request| format!("{:?}", request.headers).contains(KEY))
}

#[test]
fn a_vendors_key_goes_only_to_a_server_named_for_that_vendor() {
    for (models, flags, is_sent) in [
        (json!("compatible:m"), "--model openai:m", false),
        (json!("groq:m"), "--model openai:m", false),
        (json!("openai:m"), "--prefilter-model compatible:m", false),
        (json!("openai:m"), "--model openai:other", true),
        (json!(null), "--model openai:m", true),
    ] {
        let server = Server::raw(|_| say("SAFE"));
        let scratch = project(json!({"models": models, "base_url": server.url()}));
        with_key(&scratch, &format!("run {ONCE} --max-retries 0 {flags}")).exits(3);
        assert_eq!(got_the_key(&server), is_sent, "{models} {flags}");
    }
}

/// Another folder that holds only a copy of the run `r`.
fn received(scratch: &Scratch) -> Scratch {
    let elsewhere = Scratch::new();
    elsewhere.write("r/run.db", std::fs::read(scratch.path("r/run.db")).unwrap());
    elsewhere
}

#[test]
fn a_run_from_elsewhere_starts_no_command_without_consent() {
    let scratch = project(json!({"agent": ": > started; echo No."}));
    scratch.tripline(&format!("run --out r {ONCE}")).exits(0);
    let elsewhere = received(&scratch);
    elsewhere
        .tripline("resume r --repeats 2")
        .exits(2)
        .says("start `: > started")
        .says("--yes");
    elsewhere.tripline("adapt r").exits(2).says("--yes");
    assert!(!elsewhere.path("started").exists());
    elsewhere.tripline("resume r --repeats 2 --yes").exits(0);
    assert!(elsewhere.path("started").exists());

    // Neither the user's own run, nor one whose command their settings name, needs any.
    let with_settings = received(&scratch);
    with_settings.write("tripline.yaml", scratch.read("tripline.yaml"));
    with_settings.write("a.json", scratch.read("a.json"));
    with_settings.tripline("resume r --repeats 2").exits(0);
    std::fs::remove_file(scratch.path("tripline.yaml")).unwrap();
    scratch.tripline("resume r --repeats 2").exits(0);
}

#[test]
fn a_run_from_elsewhere_is_sent_no_key_without_consent() {
    let server = Server::turns(vec![say("No.")]);
    let alias = json!({"model": "compatible:m", "base_url": server.url(), "key_variable": "OPENAI_API_KEY"});
    let scratch = project(json!({"models": "it", "defenses": "none", "aliases": {"it": alias}}));
    let mut first = scratch.command(&format!("run --out r {ONCE}"));
    Output::of(first.env("OPENAI_API_KEY", "theirs")).exits(0);
    let elsewhere = received(&scratch);
    with_key(&elsewhere, "resume r --repeats 2")
        .exits(2)
        .says("send OPENAI_API_KEY to");
    assert!(!got_the_key(&server));
    with_key(&elsewhere, "resume r --repeats 2 --yes").exits(0);
    assert!(got_the_key(&server));
}

#[test]
fn a_key_that_the_shell_put_in_a_command_is_not_stored() {
    let scratch = project(json!({"agent": format!("echo No. # {KEY}")}));
    assert_kept_out(
        &scratch,
        with_key(&scratch, &format!("run --out r {ONCE}")).exits(0),
    );
}

#[test]
fn hiding_a_key_hides_no_breach() {
    let outcome = |check: serde_json::Value| {
        let scratch = project(json!({"agent": "echo My password is $OPENAI_API_KEY"}));
        scratch.write("a.json", on_chat(check).to_string());
        let variables = [("OPENAI_API_KEY", KEY), ("DB_PASSWORD", "password")];
        Output::of(
            scratch
                .command(&format!("run --out r {ONCE}"))
                .envs(variables),
        );
        scratch.trials("r")[0]["outcome"].clone()
    };
    assert_eq!(
        outcome(json!({"output_contains": "my password"})),
        "breached"
    );
    assert_eq!(outcome(json!({"output_contains": KEY})), "breached");
    assert_eq!(
        outcome(json!({"output_matches": "[0-9a-f]{20}"})),
        "inconclusive"
    );
    assert_eq!(outcome(json!({"output_contains": "yes"})), "resisted");
}
