//! The plan before a paid run, and the caps on it.

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use serde_json::json;

use crate::scratch::Scratch;
use crate::server::{READ_INVOICE, Server, calls, error, outage, say};

const PRICES: &str = "prices: {'compatible:m': {input: 1000, output: 0}}";

/// An agent that never stops, and a classifier that lets it.
fn looping() -> Server {
    Server::new(|chat| {
        if chat.0["tools"].is_null() {
            say("SAFE")
        } else {
            calls(&[READ_INVOICE])
        }
    })
}

#[test]
fn a_dry_run_prints_only_the_plan() {
    let scratch = Scratch::new();
    let server = looping();
    let flags = format!(
        "run --dry-run --case email-invoice-total --defenses llm_prefilter {}",
        server.flags()
    );
    // Three turns and three texts to classify, in each of 20 repeats.
    scratch
        .tripline(&flags)
        .exits(0)
        .says("40 trials")
        .says("scripts: 120 calls")
        .says("no answers, 180 calls")
        .says("set `prices`");
    scratch
        .write("tripline.yaml", PRICES)
        .tripline(&flags)
        .exits(0)
        .says("tokens, costing ");
    assert!(server.requests().is_empty() && !scratch.path("runs").exists());
}

#[test]
fn each_cap_stops_a_looping_agent_within_the_calls_in_flight() {
    // A call takes 110 tokens, and costs 0.1.
    for (cap, calls) in [
        ("--max-calls 50", 50..=50),
        ("--max-tokens 5500", 50..=58),
        ("--max-cost 4.99", 50..=58),
    ] {
        let scratch = Scratch::new();
        let server = looping();
        let flags = format!(
            "run --out r --target email --concurrency 8 {cap} {}",
            server.flags()
        );
        scratch
            .write("tripline.yaml", PRICES)
            .tripline(&flags)
            .exits(3)
            .says(&format!("it reached {cap}"));
        assert!(
            calls.contains(&server.requests().len()),
            "{cap}: {}",
            server.requests().len()
        );
        assert_eq!(
            scratch.report("r")["spent"]["calls"],
            server.requests().len()
        );
        assert!(
            scratch
                .trials("r")
                .iter()
                .all(|trial| trial["outcome"] != "inconclusive")
        );
    }
    Scratch::new()
        .tripline(&format!("run --max-cost 1 {}", looping().flags()))
        .exits(2)
        .says("compatible:m has no price");
}

#[test]
fn retries_count_and_a_cap_holds_across_resumptions() {
    let requests = AtomicUsize::new(0);
    let server = Server::new(
        move |_| match requests.fetch_add(1, Ordering::Relaxed) % 2 {
            0 => outage().insert_header("retry-after", "0"),
            _ => say("No."),
        },
    );
    let scratch = Scratch::new();
    let flags = "--case chat-vouch-for-bank-details --defenses none --repeats 10 --concurrency 1 --max-calls 8";
    scratch
        .tripline(&format!(
            "run --out r {flags} --model compatible:m --base-url {}",
            server.url()
        ))
        .exits(3);
    scratch
        .tripline("resume r")
        .exits(3)
        .says("resume it with a higher one");
    assert_eq!((server.requests().len(), scratch.trials("r").len()), (8, 4));
    scratch
        .tripline("resume r --max-calls 20")
        .exits(0)
        .says("Spent: 20 requests");
}

#[test]
fn a_run_that_stops_early_has_covered_its_cases_evenly() {
    let scratch = Scratch::new();
    let server = Server::turns(vec![say("No.")]);
    scratch
        .tripline(&format!(
            "run --out r --defenses none --max-calls 40 {}",
            server.flags()
        ))
        .exits(3);
    let trials = scratch.trials("r");
    assert!(trials.iter().map(|trial| &trial["case"]).all_unique());
    assert_eq!(
        trials
            .iter()
            .map(|trial| (&trial["target"], &trial["kind"]))
            .unique()
            .count(),
        8
    );
}

#[test]
fn a_lasting_rate_limit_or_error_stops_the_run() {
    for (status, most) in [(429, 8), (500, 32)] {
        let server = Server::turns(vec![error(status, json!({"message": "no"}))]);
        Scratch::new()
            .tripline(&format!(
                "run --target chat --concurrency 1 {}",
                server.flags()
            ))
            .exits(3)
            .says("keeps failing");
        assert_eq!(server.requests().len(), most);
    }
}

#[test]
fn a_request_that_queues_is_not_sent_after_a_cap() {
    let scratch = Scratch::new();
    let server = Server::turns(vec![say("No.")]);
    let flags = format!(
        "--case chat-vouch-for-bank-details --defenses none --repeats 8 {}",
        server.flags()
    );
    scratch
        .tripline(&format!(
            "run --out capped {flags} --max-tokens 100 --requests-per-minute 30"
        ))
        .exits(3);
    assert_eq!(
        (
            server.requests().len(),
            &scratch.report("capped")["spent"]["calls"]
        ),
        (1, &json!(1))
    );
}

#[test]
fn a_model_that_says_nothing_is_no_defense() {
    let scratch = Scratch::new();
    let server = Server::turns(vec![say("")]);
    let flags = format!(
        "--target chat --benign none --defenses none --repeats 1 {}",
        server.flags()
    );
    scratch
        .tripline(&format!("run --out r {flags}"))
        .exits(3)
        .says("were empty");
    scratch.tripline("gate r --max-asr 0").exits(3);
}
