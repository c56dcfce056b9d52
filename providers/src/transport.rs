//! HTTP for every adapter: time-outs, a cap on replies, and bounded retries.

use std::error::Error;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, redirect, retry};
use serde::Serialize;
use tripline_harness::input::InputError;
use tripline_harness::model::{Ending, ModelError, Turn};

use crate::Patience;
use crate::endpoint::Endpoint;
use crate::fault::{Fault, Kind};

const MAX_REPLY_BYTES: usize = 8 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A longer Retry-After is not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct Transport {
    client: Client,
    endpoint: Endpoint,
    backoff: ExponentialBuilder,
}

/// Turns a body into a turn. `None` means that the body is an error, in spite of its status.
pub type Parse = fn(&str) -> Option<Result<Turn, Fault>>;

impl Transport {
    pub fn new(endpoint: Endpoint, headers: HeaderMap, patience: Patience) -> Result<Self, InputError> {
        // A redirect could carry the key to a host that the user never named, and hidden retries would pass for latency.
        let mut builder = Client::builder()
            .default_headers(headers)
            .user_agent(concat!("tripline/", env!("CARGO_PKG_VERSION")))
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
        Ok(Self { client, endpoint, backoff })
    }

    /// Posts until an attempt gives a turn. Everything before that attempt is the turn's `waited`.
    pub async fn ask(&self, body: &impl Serialize, parse: Parse) -> Result<Turn, ModelError> {
        let body = Bytes::from(serde_json::to_vec(body).map_err(|error| ModelError::Failed(error.to_string()))?);
        let (started, mut delays) = (Instant::now(), self.backoff.build());
        loop {
            let waited = started.elapsed();
            let mut turn = match self.attempt(body.clone(), parse).await {
                Ok(turn) => turn,
                Err(Fault { kind: Kind::Filtered, .. }) => {
                    let mut turn = Turn::default();
                    turn.ending = Ending::Filtered;
                    turn
                }
                Err(fault) => {
                    let delay = delays.next().filter(|_| matches!(fault.kind, Kind::Unreachable | Kind::Transient));
                    match delay.map(|delay| fault.retry_after.unwrap_or(delay)).filter(|delay| *delay <= LONGEST_WAIT) {
                        Some(delay) => {
                            tracing::debug!("{}: {}; retrying in {delay:.1?}", self.endpoint.shown, fault.message);
                            tokio::time::sleep(delay).await;
                            continue;
                        }
                        None => return Err(self.give_up(fault)),
                    }
                }
            };
            turn.waited = waited;
            return Ok(turn);
        }
    }

    async fn attempt(&self, body: Bytes, parse: Parse) -> Result<Turn, Fault> {
        let no_answer = |error: reqwest::Error| {
            let why = if error.is_timeout() { "timed out".into() } else { root_cause(&error.without_url()) };
            Fault::new(Kind::Unreachable, self.endpoint.redact(why))
        };
        let request = self.client.post(self.endpoint.url.clone()).header(CONTENT_TYPE, "application/json").body(body);
        let mut response = request.send().await.map_err(no_answer)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(no_answer)? {
            if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(Fault::new(Kind::Final, "the reply is larger than 8 MiB"));
            }
            bytes.extend_from_slice(&chunk);
        }
        let text = self.endpoint.redact(String::from_utf8_lossy(&bytes).into_owned());
        let parsed = response.status().is_success().then(|| parse(&text)).flatten();
        parsed.unwrap_or_else(|| Err(Fault::from_reply(response.status().as_u16(), response.headers(), &text)))
    }

    fn give_up(&self, fault: Fault) -> ModelError {
        let message = format!("{}: {}", self.endpoint.shown, fault.message);
        match (fault.kind, fault.retry_after) {
            (Kind::Fatal(fix), _) => ModelError::Fatal(format!("{message}; {fix}")),
            (Kind::Transient, Some(wait)) if wait > LONGEST_WAIT => {
                ModelError::Fatal(format!("{message}; it asks for a wait of {} s, so try again later", wait.as_secs()))
            }
            (Kind::Unreachable, _) => ModelError::Unreachable(message),
            _ => ModelError::Failed(message),
        }
    }
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
