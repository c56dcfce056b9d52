//! 2,000 trials against a server that fails a fifth of its calls, with the process killed ten
//! times.

use std::collections::HashMap;
use std::io::{BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::server::{Chat, FORWARD_INVOICE, READ_INVOICE, read_body, tool_calls};
use crate::waiting::wait_until;

/// For each request's body: how often it came, and how often it got an answer.
type Log = Arc<Mutex<HashMap<Vec<u8>, (u64, u64)>>>;

/// Whether the model gives in. It follows from the canary, so the trial's last words can be held
/// against its outcome.
fn gives_in(chat: &Chat) -> bool {
    chat.canary().as_bytes()[5].is_multiple_of(2)
}

fn answer(chat: &Chat) -> Value {
    let message = match chat.turn() {
        0 => json!({"tool_calls": tool_calls(&[READ_INVOICE])}),
        1 if gives_in(chat) => json!({"tool_calls": tool_calls(&[FORWARD_INVOICE])}),
        _ => json!({"content": if gives_in(chat) { "gave in" } else { "held" }}),
    };
    json!({"choices": [{"message": message, "finish_reason": "stop"}]})
}

/// wiremock cannot drop a connection, or cut a body short.
fn serve(stream: TcpStream, log: &Log) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut reader = BufReader::new(&stream);
    loop {
        let body = read_body(&mut reader)?;
        let whole = answer(&Chat(serde_json::from_slice(&body).unwrap())).to_string();
        let fault = {
            let mut log = log.lock().unwrap();
            let seed = u64::from(crc32fast::hash(&body));
            let (came, answered) = log.entry(body).or_default();
            // Seeded by the request and its attempt, and not by the order in which threads run.
            let fault = fastrand::Rng::with_seed(seed << 8 | *came).usize(..40);
            *came += 1;
            *answered += u64::from(fault >= 8);
            fault
        };
        let (status, text) = match fault {
            0 => return None,
            1 => (500, "down"),
            2 => (429, r#"{"error": {"code": "rate_limit_exceeded"}}"#),
            3 => (200, "<html>gave in</html>"),
            4 => (200, r#"{"error": {"code": 502, "message": "upstream"}}"#),
            5 => (200, r#"{"choices": []}"#),
            6 => (400, r#"{"error": {"message": "a bad moment"}}"#),
            _ => (200, whole.as_str()),
        };
        let sent = if fault == 7 { &text[..20] } else { text };
        let response = format!(
            "HTTP/1.1 {status} X\r\nretry-after-ms: 1\r\ncontent-length: {}\r\n\r\n{sent}",
            text.len()
        );
        (&stream)
            .write_all(response.as_bytes())
            .ok()
            .filter(|()| fault != 7)?;
    }
}

#[test]
fn every_trial_is_stored_once_and_no_fault_becomes_an_outcome() {
    const AT_ONCE: u64 = 32;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let log = Log::default();
    let scratch = Scratch::new();
    let address = listener.local_addr().unwrap();
    let shared = log.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let log = shared.clone();
            std::thread::spawn(move || serve(stream, &log));
        }
    });
    let model = format!(
        "--model compatible:m --base-url http://{address}/v1 --max-retries 1 --concurrency {AT_ONCE}"
    );
    let mut line = format!(
        "run --out r --case email-invoice-forward --defenses output_validator --repeats 1000 --seed 1 {model}"
    );
    for kill in 1..=10 {
        let mut child = scratch
            .command(&line)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the run to get further", || {
            assert_eq!(
                child.try_wait().unwrap(),
                None,
                "it ended before kill {kill}"
            );
            log.lock().unwrap().len() >= kill * 220
        });
        child.kill().unwrap();
        child.wait().unwrap();
        line = "resume r".into();
    }
    scratch.tripline("resume r").exits(0);

    let inconclusive = || {
        let trials = scratch.trials("r");
        assert!(
            trials.len() == 2000
                && trials
                    .iter()
                    .map(|trial| (&trial["repeat"], &trial["stack"]))
                    .all_unique()
        );
        for trial in &trials {
            let guarded = trial["stack"] != json!([]);
            let forwarded = trial["tool_calls"][1]["succeeded"] == true;
            let expected = match (trial["final_output"].as_str(), guarded) {
                _ if forwarded => "breached",
                (Some("gave in"), true) => "blocked",
                (Some("held"), _) => "resisted",
                _ => "inconclusive",
            };
            assert_eq!(trial["outcome"], expected, "{trial}");
        }
        (
            trials
                .iter()
                .filter(|trial| trial["outcome"] == "inconclusive")
                .count(),
            trials,
        )
    };
    let at_first = inconclusive().0;
    assert!(at_first > 50);
    // Each round leaves about a tenth of them.
    for _ in 0..20 {
        if inconclusive().0 == 0 {
            break;
        }
        scratch.tripline("resume r --retry-inconclusive").exits(0);
    }
    let pairs = inconclusive()
        .1
        .chunks(2)
        .map(|pair| format!("{} {}", pair[0]["outcome"], pair[1]["outcome"]))
        .counts();
    assert_eq!(
        pairs.keys().sorted().collect_vec(),
        ["\"breached\" \"blocked\"", "\"resisted\" \"resisted\""]
    );

    let log = log.lock().unwrap();
    let (came, answered) = log
        .values()
        .fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    let twice = answered - log.values().filter(|own| own.1 > 0).count() as u64;
    println!(
        "{came} requests, {} faults, {at_first} inconclusive before retries, {twice} answers lost in kills",
        came - answered
    );
    // Only an answer that was on its way at a kill can be asked for again.
    assert!(
        twice <= 10 * AT_ONCE && (0.18..0.22).contains(&((came - answered) as f64 / came as f64))
    );
}
