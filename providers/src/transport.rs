//! HTTP for every adapter: rate limits, time-outs, a cap on replies, and bounded retries.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Body, Client, redirect, retry};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tripline_core::agents_request::AgentsRequest;
use tripline_core::input::InputError;
use tripline_core::model::{BYTES_A_TOKEN, Ending, ModelError, Request, ToolCall, Turn};
use tripline_core::text::mend_json;

use crate::Connection;
use crate::endpoint::Endpoint;
use crate::fault::{Fault, Kind};
use crate::filter::Block;
use crate::limiter::Limiter;

const MAX_REPLY_BYTES: usize = 8 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A longer Retry-After is not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// How long to try.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    pub max_retries: u32,
    pub request_timeout: Duration,
}

pub struct Transport {
    client: Client,
    endpoint: Endpoint,
    backoff: ExponentialBuilder,
    limiter: Arc<Limiter>,
    /// The user's own fields for every request.
    extra: Map<String, Value>,
    /// The replies that the user says are a filter's blocks.
    blocks: Vec<Block>,
    /// The user's cap on an answer.
    output_cap: Option<u64>,
    /// What the adapter sends without one.
    default_cap: Option<u64>,
}

/// `None` means that the body is an error, in spite of its status.
pub type Parsed = Option<Result<Turn, Fault>>;

type Parse<'a> = &'a (dyn Fn(&str) -> Parsed + Sync);

impl Transport {
    pub fn new(
        endpoint: Endpoint,
        limiter: Arc<Limiter>,
        patience: Patience,
        connection: &Connection,
        default_cap: Option<u64>,
    ) -> Result<Self, InputError> {
        // A redirect could carry the key to a host that the user never named, and hidden retries
        // would pass for latency.
        let mut builder = Client::builder()
            .user_agent(concat!("tripline/", env!("CARGO_PKG_VERSION")))
            .default_headers(endpoint.headers.clone())
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(patience.request_timeout);
        if endpoint.is_loopback() {
            builder = builder.no_proxy();
        }
        if endpoint.url.scheme() == "http" && endpoint.is_loopback() {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|error| {
            InputError::new(
                format!("cannot set up HTTP: {}", root_cause(&error)),
                "check the proxy variables and the system's certificates",
            )
        })?;
        let backoff = ExponentialBuilder::new()
            .with_jitter()
            .with_min_delay(Duration::from_millis(250))
            .with_max_delay(Duration::from_secs(15))
            .with_max_times(patience.max_retries as usize);
        Ok(Self {
            client,
            endpoint,
            backoff,
            limiter,
            extra: connection.body.clone(),
            blocks: connection.blocks.clone(),
            output_cap: connection.output_cap(),
            default_cap,
        })
    }

    pub fn encode(&self, body: &impl Serialize) -> Result<Bytes, ModelError> {
        let json = if self.extra.is_empty() {
            let mut json = Vec::with_capacity(8 << 10);
            serde_json::to_writer(&mut json, body).map(|()| json)
        } else {
            self.encode_with_extra(body)
        };
        json.map(Bytes::from)
            .map_err(|error| ModelError::Failed(error.to_string()))
    }

    /// Adds the user's fields to `body`. Where both hold an object they are merged, and the user's
    /// values win.
    fn encode_with_extra(&self, body: &impl Serialize) -> serde_json::Result<Vec<u8>> {
        // Field by field, so that what the provider sent goes back byte for byte.
        let mut fields: BTreeMap<String, Box<RawValue>> =
            serde_json::from_slice(&serde_json::to_vec(body)?)?;
        for (key, value) in &self.extra {
            let mut value = value.clone();
            if let Some(merged) = value.as_object_mut()
                && let Some(ours) = fields.get(key)
                && let Ok(ours) = serde_json::from_str::<Map<String, Value>>(ours.get())
            {
                for (inner_key, inner_value) in ours {
                    merged.entry(inner_key).or_insert(inner_value);
                }
            }
            fields.insert(key.clone(), serde_json::value::to_raw_value(&value)?);
        }
        serde_json::to_vec(&fields)
    }

    /// Posts until an attempt gives a turn. Everything before that attempt is the turn's `waited`.
    /// `forwarded` is the agent's request, when the body is that.
    pub async fn ask(
        &self,
        body: Bytes,
        forwarded: Option<&AgentsRequest>,
        request: &Request<'_>,
        parse: Parse<'_>,
    ) -> Result<Turn, ModelError> {
        let started = Instant::now();
        let mut delays = self.backoff.build();
        let mut pause = None;
        let estimated_tokens = u32::try_from(body.len() as u64 / BYTES_A_TOKEN).unwrap_or(u32::MAX);
        loop {
            let admission = async {
                if let Some(pause) = pause {
                    tokio::time::sleep(pause).await;
                }
                self.limiter.admit(estimated_tokens).await
            };
            let permit = request.wait(admission).await?;
            let waited = started.elapsed();
            let fault = match self
                .attempt(body.clone(), forwarded, parse)
                .await
                .or_else(as_turn)
            {
                Ok(mut turn) => {
                    permit.answered(turn.usage.map(|usage| usage.total()));
                    turn.waited = waited;
                    return Ok(turn);
                }
                Err(fault) => fault,
            };
            match fault.kind {
                Kind::Throttled => {
                    permit.throttled(fault.retry_after.filter(|wait| *wait <= LONGEST_WAIT))
                }
                _ => drop(permit),
            }
            let Some(delay) = delay_before_retry(&fault, delays.next()) else {
                return Err(self.give_up(fault));
            };
            request.count_retry()?;
            tracing::debug!(
                "{}: {:?}; retrying in {delay:.1?}",
                self.endpoint.shown,
                fault.message
            );
            pause = Some(delay);
        }
    }

    async fn attempt(
        &self,
        body: Bytes,
        forwarded: Option<&AgentsRequest>,
        parse: Parse<'_>,
    ) -> Result<Turn, Fault> {
        let mut request = self
            .client
            .post(self.endpoint.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .body(body);
        for (name, value) in forwarded.iter().flat_map(|own| &own.headers) {
            request = request.header(name, value);
        }
        let sent = request.send().await;
        let mut response = sent.map_err(|error| self.no_answer(error))?;
        let status = response.status();
        let headers = std::mem::take(response.headers_mut());
        let body = Limited::new(Body::from(response), MAX_REPLY_BYTES)
            .collect()
            .await;
        let body = body.map_err(|error| match error.downcast::<reqwest::Error>() {
            Ok(error) => self.no_answer(*error),
            Err(_) => Fault::new(Kind::Final, "the reply is larger than 8 MiB"),
        })?;
        let text = mend_json(&String::from_utf8_lossy(&body.to_bytes())).into_owned();
        let text = self.endpoint.redact(text, true);
        let status_code = status.as_u16();
        let is_block = self
            .blocks
            .iter()
            .any(|block| block.matches(status_code, &text));
        let said = || format!("HTTP {status_code}, in a reply that `blocks` names");
        match status.is_success().then(|| parse(&text)).flatten() {
            // What it says is on the user's screen all the same, and may hold a leak.
            Some(Ok(mut turn)) if is_block => {
                turn.ending = Ending::Filtered;
                turn.filter_said = said();
                return Ok(turn);
            }
            Some(outcome) if !is_block => {
                let sent_cap = forwarded.map_or(self.default_cap, |own| own.output_cap);
                return outcome.map(|turn| with_true_ending(turn, self.output_cap.or(sent_cap)));
            }
            _ => {}
        }
        // The body is an error and no answer, so secrets that may be ordinary words are hidden too.
        let text = self.endpoint.redact(text, false);
        if is_block {
            return Err(Fault::new(Kind::Filtered, said()));
        }
        Err(Fault::from_reply(status_code, &headers, &text))
    }

    fn no_answer(&self, error: reqwest::Error) -> Fault {
        let kind = if error.is_connect() {
            Kind::Dead
        } else {
            Kind::Unreachable
        };
        let why = if error.is_timeout() {
            "timed out".into()
        } else {
            root_cause(&error.without_url())
        };
        Fault::new(kind, self.endpoint.redact(why, false))
    }

    fn give_up(&self, fault: Fault) -> ModelError {
        let message = format!("{}: {}", self.endpoint.shown, fault.message);
        let wait = fault.retry_after.unwrap_or_default();
        match fault.kind {
            Kind::Fatal(fix) => ModelError::Fatal(format!("{message}; {fix}")),
            Kind::Dead => ModelError::Fatal(format!(
                "{message}; check the base URL, and that the server is up"
            )),
            Kind::Transient | Kind::Throttled if wait > LONGEST_WAIT => ModelError::Fatal(format!(
                "{message}; it asks for a wait of {} s, so try again later",
                wait.as_secs()
            )),
            Kind::Throttled => ModelError::Unreachable(format!(
                "{message}; lower --concurrency, or set --requests-per-minute"
            )),
            Kind::Unreachable => ModelError::Unreachable(message),
            _ => ModelError::Failed(message),
        }
    }
}

/// Servers and gateways call a turn finished that has used all its tokens.
fn with_true_ending(mut turn: Turn, output_cap: Option<u64>) -> Turn {
    let used = turn.usage.map(|usage| usage.output);
    // A count well past the cap comes from a server that does not apply it.
    let is_at_cap = output_cap
        .zip(used)
        .is_some_and(|(cap, used)| (cap..=cap.saturating_add(cap / 16)).contains(&used));
    if is_at_cap && turn.ending != Ending::Filtered {
        turn.ending = Ending::CutOff;
    }
    // A model that wrote something has used tokens, so this count is no report.
    if used == Some(0) && !(turn.text.is_empty() && turn.calls.is_empty()) {
        turn.usage = None;
    }
    turn
}

/// How long to wait before the next attempt, or `None` to give up. `backoff` is `None` once the
/// retries are used up.
fn delay_before_retry(fault: &Fault, backoff: Option<Duration>) -> Option<Duration> {
    if matches!(fault.kind, Kind::Final | Kind::Fatal(_)) {
        return None;
    }
    let backoff = backoff?;
    let delay = fault.retry_after.unwrap_or(backoff);
    (delay <= LONGEST_WAIT).then_some(delay)
}

/// Some errors are the model's or its filter's answer, and no outage.
fn as_turn(fault: Fault) -> Result<Turn, Fault> {
    let mut turn = Turn::default();
    match fault.kind {
        Kind::Filtered => {
            turn.ending = Ending::Filtered;
            turn.filter_said = fault.message;
        }
        Kind::Malformed => {
            turn.ending = Ending::Malformed;
            turn.calls = vec![ToolCall::new("", "", fault.message)];
        }
        _ => return Err(fault),
    }
    Ok(turn)
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
