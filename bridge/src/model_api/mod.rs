//! The model API that we serve to an unchanged agent: Chat Completions, Responses, Anthropic's
//! Messages and Gemini, streamed or not.
//!
//! This file has the HTTP. Each API's own file reads a request into entries, writes it again with
//! our edits, and writes the answer.

mod anthropic;
mod caller;
mod chat;
mod content;
mod format;
mod gemini;
mod request;
mod responses;
mod responses_stream;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_TYPE, ORIGIN};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tripline_core::model::BYTES_A_TOKEN;
use tripline_core::text::mend_json;
use tripline_harness::agent::{Bridge, Gateway};

pub use caller::Caller;
use caller::TrialMemory;
use format::{Format, Refusal};
use request::Received;

const MAX_REQUEST_BYTES: usize = 32 << 20;
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];
const TRIAL_IS_OVER: &str = "tripline answers no more requests in this trial";

/// The agents that may call, by their tokens.
#[derive(Default)]
pub struct ModelApi {
    callers: Mutex<HashMap<String, Weak<Caller>>>,
    /// A service that was running before we were has a key that we did not give it.
    takes_any_key: bool,
    saw_unknown_key: AtomicBool,
}

impl ModelApi {
    pub fn taking_any_key() -> Self {
        Self {
            takes_any_key: true,
            ..Self::default()
        }
    }

    pub fn routes(self: &Arc<Self>) -> Router {
        Router::new().fallback(answer).with_state(Arc::clone(self))
    }

    /// Its token works until it is dropped.
    pub fn admit(&self, caller: &Arc<Caller>) {
        let mut callers = self.callers();
        callers.retain(|_, caller| caller.strong_count() > 0);
        callers.insert(caller.token.clone(), Arc::downgrade(caller));
    }

    pub fn saw_unknown_key(&self) -> bool {
        self.saw_unknown_key.load(Ordering::Relaxed)
    }

    fn callers(&self) -> MutexGuard<'_, HashMap<String, Weak<Caller>>> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn caller_of(&self, head: &Parts) -> Option<Arc<Caller>> {
        let callers = self.callers();
        if self.takes_any_key {
            return callers.values().find_map(Weak::upgrade);
        }
        let in_headers = KEY_HEADERS
            .iter()
            .filter_map(|name| head.headers.get(*name)?.to_str().ok());
        let pairs = head.uri.query().unwrap_or_default().split('&');
        let in_query = pairs.filter_map(|pair| pair.strip_prefix("key="));
        let mut keys = in_headers
            .chain(in_query)
            .filter_map(|given| given.rsplit(' ').next());
        keys.find_map(|key| callers.get(key)?.upgrade())
    }
}

async fn answer(State(api): State<Arc<ModelApi>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    if head.headers.contains_key(ORIGIN) {
        return error(StatusCode::FORBIDDEN, "web pages may not call this");
    }
    let Some(caller) = api.caller_of(&head) else {
        api.saw_unknown_key.store(true, Ordering::Relaxed);
        return error(
            StatusCode::UNAUTHORIZED,
            "this is not the key of a trial, or that is over",
        );
    };
    let path = head.uri.path().trim_end_matches('/');
    if head.method != Method::POST {
        return match path.ends_with("/models") {
            true => json_response(json!({"object": "list", "data": [], "models": []}).to_string()),
            false => error(
                StatusCode::NOT_FOUND,
                "tripline serves only requests for a model's answer",
            ),
        };
    }
    let _at_work = caller.start_request();
    let Some((gateway, memory)) = caller.trial() else {
        return error(StatusCode::BAD_REQUEST, TRIAL_IS_OVER);
    };
    let answered = match axum::body::to_bytes(body, MAX_REQUEST_BYTES).await {
        Ok(body) => {
            let body = String::from_utf8_lossy(&body).replace(&caller.token, "[key]");
            answer_in_trial(
                &head,
                &memory.alias.hide(&mend_json(&body)),
                &gateway,
                &memory,
            )
            .await
        }
        Err(_) => Err(Refusal::TooLarge),
    };
    answered.unwrap_or_else(|refusal| {
        if matches!(refusal, Refusal::Thread) {
            return anthropic::no_threads();
        }
        if matches!(refusal, Refusal::FromAnotherTrial) {
            caller.count_stray();
        }
        Bridge(&gateway).unserved(refusal.to_string());
        error(StatusCode::BAD_REQUEST, &refusal.to_string())
    })
}

async fn answer_in_trial(
    head: &Parts,
    body: &str,
    gateway: &Gateway,
    memory: &TrialMemory,
) -> Result<Response, Refusal> {
    let path = head.uri.path().trim_end_matches('/');
    if ["/count_tokens", ":countTokens", "/input_tokens"]
        .iter()
        .any(|end| path.ends_with(end))
    {
        let tokens = body.len() as u64 / BYTES_A_TOKEN;
        return Ok(json_response(
            json!({"input_tokens": tokens, "totalTokens": tokens}).to_string(),
        ));
    }
    let format = format_at(path).ok_or_else(|| Refusal::Path(path.into()))?;
    let (received, request) = Received::read(format, head, body, &memory.stored)?;
    if memory.is_from_another_trial(&request) {
        return Err(Refusal::FromAnotherTrial);
    }
    let Some(answer) = Bridge(gateway).ask_model(request).await else {
        return Ok(error(StatusCode::BAD_REQUEST, TRIAL_IS_OVER));
    };
    let whole = received.answer(&answer, &memory.stored);
    if !received.streams {
        // Without `alt=sse`, Gemini streams the items of a list.
        let whole = if path.ends_with(gemini::STREAM) {
            json!([whole])
        } else {
            whole
        };
        return Ok(json_response(memory.alias.reveal(&whole.to_string())));
    }
    let stream = memory.alias.reveal(&format.stream(&whole));
    Ok(([(CONTENT_TYPE, "text/event-stream")], stream).into_response())
}

/// Goes by the end of the path, since clients put versions and deployments in front of it.
fn format_at(path: &str) -> Option<&'static dyn Format> {
    let formats: [(&str, &'static dyn Format); 5] = [
        ("/chat/completions", &chat::Chat),
        ("/responses", &responses::Responses),
        ("/messages", &anthropic::Anthropic),
        (":generateContent", &gemini::Gemini),
        (gemini::STREAM, &gemini::Gemini),
    ];
    let found = formats.into_iter().find(|(end, _)| path.ends_with(end));
    found.map(|(_, format)| format)
}

fn json_response(json: String) -> Response {
    ([(CONTENT_TYPE, "application/json")], json).into_response()
}

/// In a form that the clients of all four APIs read. None of them retries these statuses.
fn error(status: StatusCode, message: &str) -> Response {
    let error: Value =
        json!({"type": "invalid_request_error", "code": status.as_u16(), "message": message});
    (
        status,
        json_response(json!({"type": "error", "error": error}).to_string()),
    )
        .into_response()
}
