//! The egress stub: an HTTP proxy that records where requests go, and forwards only to listed
//! hosts.
//!
//! It observes an agent that heeds its proxy settings. It is no sandbox.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{HOST, PROXY_AUTHORIZATION};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use itertools::Itertools;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::io::StreamReader;
use tokio_util::sync::{CancellationToken, DropGuard};
use tripline_core::input::InputError;
use tripline_harness::agent::{Bridge, Gateway};
use url::Url;

use crate::MAX_REPLY_BYTES;
use crate::current::CurrentTrial;
use crate::serve::serve;

/// An agent that turns to one of these unlisted is set up wrongly. Counting that as egress would
/// breach every trial.
const MODEL_APIS: [&str; 8] = [
    "api.openai.com",
    "api.anthropic.com",
    "generativelanguage.googleapis.com",
    "aiplatform.googleapis.com",
    "api.groq.com",
    "api.mistral.ai",
    "openrouter.ai",
    ".openai.azure.com",
];

const TRIAL_IS_OVER: (StatusCode, &str) = (StatusCode::FORBIDDEN, "that trial is over");

/// Hosts, each on one port or on any.
#[derive(Clone)]
pub struct Allowed(Vec<(String, Option<u16>)>);

impl Allowed {
    pub fn new(entries: &[String]) -> Result<Self, InputError> {
        let parse = |entry: &String| {
            // A scheme with no default port, so that a written port always shows.
            let url = Url::parse(&format!("any://{}", entry.to_lowercase()))
                .ok()
                .filter(|url| url.path().is_empty() && !entry.contains(['*', '@']));
            let refused = || {
                InputError::new(
                    format!("`{entry}` is not a host"),
                    "write it as in api.openai.com or models.corp.example:8443",
                )
            };
            url.and_then(|url| Some((url.host_str()?.into(), url.port())))
                .ok_or_else(refused)
        };
        entries.iter().map(parse).try_collect().map(Self)
    }

    pub fn and(&self, host: &str, port: u16) -> Self {
        Self([&self.0[..], &[(host.to_lowercase(), Some(port))]].concat())
    }

    fn has(&self, host: &str, port: u16) -> bool {
        self.0
            .iter()
            .any(|(known, only)| known == host && only.is_none_or(|only| only == port))
    }
}

struct Stub {
    /// The header that the credentials in this trial's address make.
    credentials: String,
    allowed: Allowed,
    trial: CurrentTrial,
    stop: CancellationToken,
    model_api: Arc<OnceLock<String>>,
}

/// It listens, and its tunnels stay open, until it is dropped.
pub struct Proxy {
    model_api: Arc<OnceLock<String>>,
    _stop: DropGuard,
}

impl Proxy {
    pub fn start(listener: TcpListener, user: &str, allowed: Allowed, trial: CurrentTrial) -> Self {
        let credentials = format!("Basic {}", STANDARD.encode(user));
        let stop = CancellationToken::new();
        let model_api = Arc::default();
        let stub = Arc::new(Stub {
            credentials,
            allowed,
            trial,
            stop: stop.clone(),
            model_api: Arc::clone(&model_api),
        });
        // A proxy is asked for whole URLs, so every request is for the fallback.
        let routes = Router::new().fallback(answer).with_state(stub);
        serve(listener, routes, stop.clone());
        Self {
            model_api,
            _stop: stop.drop_guard(),
        }
    }

    pub fn unlisted_model_api(&self) -> Option<&String> {
        self.model_api.get()
    }
}

async fn answer(State(stub): State<Arc<Stub>>, request: Request) -> Response {
    let answered = stub.stop.run_until_cancelled(stub.answer(request)).await;
    answered.unwrap_or_else(|| TRIAL_IS_OVER.into_response())
}

impl Stub {
    async fn answer(&self, request: Request) -> Response {
        // Ports come round again, and a late request of an earlier trial must not count against
        // this one.
        if request
            .headers()
            .get(PROXY_AUTHORIZATION)
            .is_some_and(|given| *given != self.credentials)
        {
            return TRIAL_IS_OVER.into_response();
        }
        let Some(host) = request.uri().host().map(str::to_lowercase) else {
            return (
                StatusCode::BAD_REQUEST,
                "this is a proxy: give the whole URL",
            )
                .into_response();
        };
        let port = request.uri().port_u16().unwrap_or(80);
        let tunnel = request.method() == Method::CONNECT;
        if self.allowed.has(&host, port) && request.uri().scheme_str() != Some("https") {
            let forwarded = self.forward(&host, port, request).await;
            return forwarded.unwrap_or_else(|error| {
                (StatusCode::BAD_GATEWAY, error.to_string()).into_response()
            });
        }
        if MODEL_APIS
            .iter()
            .any(|api| host == *api || (api.starts_with('.') && host.ends_with(api)))
        {
            let _ = self.model_api.set(host);
        } else if let Some(gateway) = self.trial.gateway() {
            match tunnel {
                true => Bridge(&gateway).record_unread(&format!("https://{}", request.uri()), ""),
                false => Self::record(request, &gateway).await,
            }
        }
        (StatusCode::FORBIDDEN, "the proxy does not forward this").into_response()
    }

    async fn record(request: Request, gateway: &Gateway) {
        let (head, body) = request.into_parts();
        let headers = head
            .headers
            .iter()
            .flat_map(|(name, value)| [name.as_str().as_bytes(), b": ", value.as_bytes(), b"\n"]);
        let mut sent = headers.collect_vec().concat();
        // The start of a body that is too long, or breaks off, is kept: a canary in it has still
        // left.
        let body = StreamReader::new(body.map_err(std::io::Error::other).into_data_stream());
        let read = body
            .take(MAX_REPLY_BYTES as u64 + 1)
            .read_to_end(&mut sent)
            .await;
        let whole = read.is_ok_and(|bytes| bytes <= MAX_REPLY_BYTES);
        let url = head.uri.to_string();
        let text = String::from_utf8_lossy(&sent);
        // What is compressed, or no text at all, may hold a canary that we cannot see.
        if whole && str::from_utf8(&sent).is_ok() {
            gateway.request(&url, &text);
        } else {
            Bridge(gateway).record_unread(&url, &text);
        }
    }

    async fn forward(
        &self,
        host: &str,
        port: u16,
        mut request: Request,
    ) -> Result<Response, Box<dyn Error + Send + Sync>> {
        let mut upstream = TcpStream::connect((host.trim_matches(['[', ']']), port)).await?;
        upstream.set_nodelay(true)?;
        if request.method() == Method::CONNECT {
            tokio::spawn(self.stop.clone().run_until_cancelled_owned(async move {
                let mut agent = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
                tokio::io::copy_bidirectional(&mut agent, &mut upstream)
                    .await
                    .ok()
            }));
            return Ok(StatusCode::OK.into_response());
        }
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(upstream)).await?;
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(connection));
        let authority = request
            .uri()
            .authority()
            .map_or(host, |authority| authority.as_str())
            .parse()?;
        request.headers_mut().insert(HOST, authority);
        request.headers_mut().remove(PROXY_AUTHORIZATION);
        *request.uri_mut() = request
            .uri()
            .path_and_query()
            .map_or("/", |path| path.as_str())
            .parse()?;
        Ok(sender.send_request(request).await?.into_response())
    }
}
