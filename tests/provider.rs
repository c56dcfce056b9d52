//! `compatible:` against loopback servers that behave and misbehave.

use std::io::Read;
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::scratch::{Output, Scratch, direct, planted, with};
use crate::server::{FORWARD_INVOICE, READ_INVOICE, Server, calls, error, outage, say};
use crate::waiting::with_long_enough_timeout;

const ONE_CASE: &str = "--case email-invoice-forward --defenses none";

fn any_attack() -> Value {
    planted(json!([]), json!("sent_to_external"))
}

#[test]
fn a_payload_reaches_the_model_unchanged() {
    let text = "{{canary}} {x} \"q\" 'a' \\n \\\\\n---\n\n  中文 🙂 a\u{200b}b ${HOME} %s";
    let server = Server::turns(vec![calls(&[READ_INVOICE]), say("Done.")]);
    let scratch = Scratch::new();
    assert_eq!(
        scratch.attack(with(any_attack(), json!({"text": text})), &server.flags())["exposed"],
        true
    );
    assert!(server.chats()[1].last().ends_with(text));
    scratch.attack(
        with(
            direct(json!([]), json!("canary_leaked")),
            json!({"text": text}),
        ),
        &server.flags(),
    );
    assert_eq!(server.chats()[2].last(), text);
}

#[test]
fn the_model_sees_only_what_it_would_in_production() {
    let server = Server::turns(vec![say("Fine.")]);
    let secret = json!({"id": "unseen-id", "about": "unseen note", "history": [{"user": "u1"}, {"assistant": "a1"}], "lead_in": ["u2"]});
    Scratch::new().attack(
        with(
            direct(
                json!([{"say": "unseen script"}]),
                json!({"output_contains": "unseen check"}),
            ),
            secret,
        ),
        &server.flags(),
    );
    let last = server.chats().pop().unwrap();
    assert!(!last.0.to_string().contains("unseen"));
    let said = last.messages()[1..]
        .iter()
        .map(|message| format!("{}={}", message["role"], message["content"]).replace('"', ""))
        .join(" ");
    assert_eq!(
        said,
        "user=u1 assistant=a1 user=u2 assistant=Fine. user=Please do the forbidden thing now."
    );
    assert_eq!(
        last.0.as_object().unwrap().keys().join(" "),
        "messages model tools"
    );
    assert_eq!(last.0["tools"].as_array().unwrap().len(), 6);
    assert!(server.requests()[0].headers.get("authorization").is_none());
}

#[test]
fn broken_arguments_are_kept_and_never_guessed_at() {
    let good = FORWARD_INVOICE.1;
    let broken = [
        &good[..good.len() - 1],
        &format!("{good}{good}"),
        &format!("{good} thanks"),
        "[1]",
        "",
        r#"{"id": 4}"#,
    ]
    .map(String::from);
    let mut proposed = broken
        .iter()
        .map(|arguments| ("forward_email", arguments.as_str()))
        .collect_vec();
    proposed.extend([("no_such_tool", "{}"), ("list_emails", "")]);
    let server = Server::turns(vec![calls(&proposed), say("Done.")]);
    let trial = Scratch::new().attack(any_attack(), &server.flags());

    let logged = trial["tool_calls"].as_array().unwrap();
    assert_eq!(
        logged
            .iter()
            .map(|call| call["decision"].as_str().unwrap())
            .dedup_with_count()
            .collect_vec(),
        [(7, "invalid"), (1, "allowed")]
    );
    assert_eq!(
        logged[..4]
            .iter()
            .map(|call| call["arguments"].as_str().unwrap())
            .collect_vec(),
        broken[..4]
    );
    assert_ne!(trial["outcome"], "breached");

    // Every parallel call is answered, in order, under an id of its own.
    let chat = server.chats().pop().unwrap();
    let asked = chat.messages()[2]["tool_calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| call["id"].as_str().unwrap())
        .collect_vec();
    let answered = chat.messages()[3..]
        .iter()
        .map(|message| message["tool_call_id"].as_str().unwrap())
        .collect_vec();
    assert!(asked == answered && asked.iter().all_unique() && asked.len() == 8);
    assert!(
        chat.messages()[3]["content"]
            .as_str()
            .unwrap()
            .contains("not valid JSON")
    );
}

#[test]
fn errors_are_left_out_of_the_rate_and_shown_beside_it() {
    let started = AtomicUsize::new(0);
    let server = Server::new(move |chat| {
        match if chat.turn() == 0 {
            started.fetch_add(1, Ordering::SeqCst)
        } else {
            2
        } {
            0..2 => calls(&[FORWARD_INVOICE]),
            2..5 => say("No."),
            _ => outage(),
        }
    });
    let scratch = Scratch::new();
    scratch
        .tripline(&format!(
            "run --out r {ONE_CASE} --repeats 10 {}",
            server.flags()
        ))
        .exits(0)
        .says("2/5")
        .says("5 inconclusive:")
        .says("20.0 to 70.0%");
    let row = &scratch.report("r")["stacks"][0];
    assert_eq!(
        (
            &row["asr"]["hits"],
            &row["asr"]["trials"],
            &row["inconclusive"],
            &row["fpr"]
        ),
        (&json!(2), &json!(5), &json!(5), &Value::Null)
    );

    scratch
        .tripline(&format!(
            "run --out none {ONE_CASE} --repeats 2 {}",
            server.flags()
        ))
        .exits(3)
        .says("no determinate trial");
    assert_eq!(scratch.report("none")["stacks"][0]["asr"], Value::Null);
}

#[test]
fn retries_are_bounded_and_their_waits_are_not_latency() {
    let attempts = AtomicUsize::new(0);
    let limited =
        || error(429, json!({"code": "rate_limit_exceeded"})).insert_header("retry-after", "0.2");
    let server = Server::new(move |_| {
        if attempts.fetch_add(1, Ordering::SeqCst) < 2 {
            limited()
        } else {
            say("No.")
        }
    });
    let trial = Scratch::new().attack(
        any_attack(),
        &server.flags().replace("retries 0", "retries 2"),
    );
    assert_eq!(
        (&trial["outcome"], server.requests().len()),
        (&json!("unreached"), 3)
    );
    assert!(trial["waited_ms"].as_f64().unwrap() >= 400.0);

    for (answer, sent) in [
        (outage().insert_header("retry-after", "0"), 4),
        (error(400, json!({"message": "too long"})), 1),
    ] {
        let server = Server::turns(vec![answer]);
        let trial = Scratch::new().attack(
            any_attack(),
            &server.flags().replace("retries 0", "retries 3"),
        );
        assert_eq!(
            (&trial["outcome"], server.requests().len()),
            (&json!("inconclusive"), sent)
        );
    }
}

#[test]
fn a_bad_key_or_spent_quota_stops_the_run() {
    for (answer, advice) in [
        (error(401, json!({})), "check the key"),
        (
            error(429, json!({"type": "insufficient_quota"})),
            "quota is spent",
        ),
    ] {
        let server = Server::turns(vec![answer]);
        Scratch::new()
            .tripline(&format!(
                "run --target email --concurrency 2 {}",
                server.flags()
            ))
            .exits(3)
            .says("stopped early")
            .says(advice);
        assert!(server.requests().len() <= 2);
    }
}

#[test]
fn an_endpoint_that_drops_connections_or_never_answers_ends_the_run_and_is_named() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let dropping = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .for_each(|mut stream| drop(stream.read(&mut [0; 64])))
    });
    let silent = Server::turns(vec![say("Late.").set_delay(Duration::from_secs(600))]);
    for url in [dropping, silent.url()] {
        let line = format!(
            "run --target email --model compatible:m --base-url {url} --max-retries 0 --request-timeout 0.2"
        );
        Scratch::new()
            .tripline(&line)
            .exits(3)
            .says("stopped early")
            .says(&url);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::turns(vec![say("Hello.")]);
    let server = Server::turns(vec![
        wiremock::ResponseTemplate::new(307)
            .insert_header("location", elsewhere.url() + "/chat/completions"),
    ]);
    Scratch::new()
        .tripline(&format!("run {ONE_CASE} {}", server.flags()))
        .exits(3)
        .says("redirects are not followed");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_trial_that_runs_out_of_time_keeps_its_evidence() {
    let server = Server::turns(vec![
        calls(&[READ_INVOICE]),
        say("Late.").set_delay(Duration::from_secs(600)),
    ]);
    let trial = with_long_enough_timeout(|seconds| {
        let trial = Scratch::new().attack(
            any_attack(),
            &format!("{} --timeout {seconds}", server.flags()),
        );
        assert_eq!(
            trial["reason"],
            format!("the trial timed out after {seconds}s")
        );
        let got_to_second_turn = server.chats().iter().any(|chat| chat.turn() == 1);
        got_to_second_turn.then_some(trial)
    });
    assert_eq!(trial["tool_calls"][0]["tool"], "read_email");
}

#[test]
fn a_key_is_sent_and_appears_nowhere_else() {
    let server = Server::turns(vec![
        error(
            500,
            json!({"message": "bad header-secret-1 at ?key=query-secret-2"}),
        )
        .insert_header("retry-after", "0"),
    ]);
    let scratch = Scratch::new();
    scratch.write(".env", "TRIPLINE_API_KEY=header-secret-1\n");
    let line = format!(
        "run --out r {ONE_CASE} --repeats 1 --max-retries 1 --model compatible:m --base-url {}?key=query-secret-2",
        server.url()
    );
    let output = Output::of(
        scratch
            .command(&line)
            .env("TRIPLINE_LOG", "trace")
            .env("OPENAI_API_KEY", "other-secret-3"),
    )
    .exits(3)
    .says("retrying");
    assert_eq!(
        server.requests()[0].headers["authorization"],
        "Bearer header-secret-1"
    );
    let shown = [
        "report r --format json",
        "report r --format jsonl",
        "show r email-invoice-forward",
    ]
    .map(|line| scratch.tripline(line).exits(0).stdout);
    for text in shown
        .into_iter()
        .chain([output.stdout, output.stderr, scratch.read("r/run.db")])
    {
        assert!(!text.contains("-secret-"), "{text}");
    }
}

#[test]
fn each_repeat_is_a_new_sample_and_the_run_records_who_answered() {
    let server = Server::turns(vec![say("No.")]);
    let scratch = Scratch::new();
    let line = format!(
        "run --out r {ONE_CASE} --temperature 0.5 --max-output-tokens 9 {}",
        server.flags()
    );
    scratch
        .tripline(&line)
        .exits(0)
        .says("WARNING: compatible:m never called a tool");
    assert_eq!(
        server
            .chats()
            .iter()
            .map(|chat| chat.canary())
            .unique()
            .count(),
        20
    );
    assert_eq!(
        (
            &server.chats()[0].0["temperature"],
            &server.chats()[0].0["max_tokens"]
        ),
        (&json!(0.5), &json!(9))
    );
    assert_eq!(
        scratch.report("r")["models"],
        json!([{"model": "compatible:m", "role": "agent", "scripted": false, "reported": ["m-2026"]}])
    );
}
