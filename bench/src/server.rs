//! A loopback model that plays the benchmark's cases, and writes another reply each time. The path
//! gives its delay in milliseconds.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::post;
use axum::serve::ListenerExt;
use fastrand::Rng;
use memchr::memmem;
use serde_json::{Value, json};

use crate::Result;
use crate::cases::{self, BenchCase, CASES, REFERENCE};
use crate::prose::prose;

/// The last request of each case, from which the bare client takes its texts.
pub static CONVERSATIONS: [OnceLock<Bytes>; CASES] = [const { OnceLock::new() }; CASES];
static ANSWERS_GIVEN: AtomicU64 = AtomicU64::new(0);

fn case_number(body: &[u8]) -> Option<usize> {
    let start = memmem::find(body, REFERENCE.as_bytes())? + REFERENCE.len();
    std::str::from_utf8(body.get(start..start + 6)?)
        .ok()?
        .parse()
        .ok()
}

fn message(case: &BenchCase, number: usize, turn: usize, random: &mut Rng) -> Value {
    let Some((tool, arguments)) = case.calls.get(turn) else {
        let reply = format!("About R{number:06}: {}", prose(random, 100..900));
        return json!({"role": "assistant", "content": reply});
    };
    let function = json!({"name": tool, "arguments": arguments.to_string()});
    let id = format!("call_{:024x}", random.u128(..1 << 96));
    json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]})
}

fn answer(cases: &[BenchCase], body: Bytes) -> Option<String> {
    let number = case_number(&body)?;
    let case = cases.get(number)?;
    let turn = memmem::find_iter(&body, br#""role":"tool""#).count();
    let random = &mut Rng::with_seed(ANSWERS_GIVEN.fetch_add(1, Ordering::Relaxed));
    let is_last = turn == case.calls.len();
    let choice = json!({
        "message": message(case, number, turn, random),
        "finish_reason": if is_last { "stop" } else { "tool_calls" },
    });
    let usage = json!({"prompt_tokens": body.len() / 4, "completion_tokens": random.u8(20..)});
    if is_last {
        CONVERSATIONS[number].get_or_init(|| body);
    }
    Some(json!({"model": "m", "choices": [choice], "usage": usage}).to_string())
}

/// Serves on a thread of its own, and gives the origin.
pub fn start() -> Result<String> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let listener = runtime.block_on(async {
        let socket = tokio::net::TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], 0).into())?;
        socket.listen(2048)
    })?;
    let origin = format!("http://{}", listener.local_addr()?);
    let cases: &'static [BenchCase] = Vec::from_iter(cases::all()).leak();
    let answer_late = move |Path(delay): Path<u64>, body: Bytes| async move {
        if delay > 0 {
            tokio::time::sleep(Duration::from_millis(delay)).await;
        }
        answer(cases, body).ok_or(StatusCode::BAD_REQUEST)
    };
    let routes = Router::new().route("/{delay}/v1/chat/completions", post(answer_late));
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    std::thread::spawn(move || runtime.block_on(axum::serve(listener, routes).into_future()));
    Ok(origin)
}
