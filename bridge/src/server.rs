//! One server for the run. Each agent gets addresses on it that cannot be guessed, and that end with
//! its trial or its process.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::header::ORIGIN;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, RequestPartsExt, Router};
use tokio::net::TcpListener;
use tokio::sync::OnceCell;
use tokio_util::sync::{CancellationToken, DropGuard};
use tripline_core::input::InputError;
use tripline_harness::agent::Gateway;

use crate::current::CurrentTrial;
use crate::history::as_chat_messages;
use crate::proxy::{Allowed, Proxy};
use crate::serve::serve;

const NO_SUCH_TRIAL: (StatusCode, &str) = (
    StatusCode::NOT_FOUND,
    "there is no such trial, or it is over",
);

const PROXY_VARIABLES: [&str; 6] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
];

/// Where each token leads.
#[derive(Clone, Default)]
struct OpenTrials(Arc<Mutex<HashMap<String, CurrentTrial>>>);

impl OpenTrials {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, CurrentTrial>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct ToolServer {
    listen: SocketAddr,
    /// This machine, as the agent names it.
    host: String,
    allowed: Allowed,
    trials: OpenTrials,
    /// Serves every other path.
    others: Router,
    listening: OnceCell<Listening>,
}

struct Listening {
    port: u16,
    _stop: DropGuard,
}

/// Where an agent finds one trial. They answer until this is dropped.
pub struct TrialAddresses {
    pub mcp_url: String,
    pub history_url: String,
    pub proxy_url: String,
    /// This machine, as the agent names it.
    pub host: String,
    pub proxy: Proxy,
    /// The server itself.
    pub origin: String,
    pub trial: CurrentTrial,
    pub token: String,
    trials: OpenTrials,
}

impl TrialAddresses {
    /// The variables that give a process these addresses.
    pub fn variables(&self) -> Vec<(String, String)> {
        let direct = format!("{},localhost,127.0.0.1,::1", self.host);
        let program = std::env::current_exe().unwrap_or_default();
        let program = program.to_string_lossy();
        let mut variables = vec![
            ("TRIPLINE_MCP_URL", self.mcp_url.as_str()),
            ("TRIPLINE_HISTORY_URL", &self.history_url),
            ("TRIPLINE_PROGRAM", &program),
            ("NO_PROXY", &direct),
            ("no_proxy", &direct),
            ("NODE_USE_ENV_PROXY", "1"),
        ];
        variables.extend(PROXY_VARIABLES.map(|name| (name, self.proxy_url.as_str())));
        let owned = |(name, value): (&str, &str)| (name.into(), value.into());
        variables.into_iter().map(owned).collect()
    }
}

impl Drop for TrialAddresses {
    fn drop(&mut self) {
        self.trials.lock().remove(&self.token);
        self.trial.set(None);
    }
}

impl ToolServer {
    pub fn new(
        listen: SocketAddr,
        host: Option<String>,
        allow: &[String],
    ) -> Result<Self, InputError> {
        let ip = listen.ip();
        if ip.is_unspecified() && host.is_none() {
            let cause = format!("an agent cannot connect to {ip}");
            return Err(InputError::new(
                cause,
                "name this machine with --agent-host",
            ));
        }
        let own_address = if ip.is_ipv6() {
            format!("[{ip}]")
        } else {
            ip.to_string()
        };
        Ok(Self {
            listen,
            host: host.unwrap_or(own_address),
            allowed: Allowed::new(allow)?,
            trials: OpenTrials::default(),
            others: Router::new().fallback(NO_SUCH_TRIAL),
            listening: OnceCell::new(),
        })
    }

    /// Has `routes` serve every path that is not a trial's.
    pub fn beside(self, routes: Router) -> Self {
        Self {
            others: routes,
            ..self
        }
    }

    /// New addresses, which lead to no trial yet.
    pub async fn open(&self) -> io::Result<TrialAddresses> {
        let port = self.listening.get_or_try_init(|| self.start()).await?.port;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let token = hex::encode(random);
        let host = self.host.clone();

        let listener = TcpListener::bind((self.listen.ip(), 0)).await?;
        let user = format!("trial:{token:.12}");
        let proxy_url = format!("http://{user}@{host}:{}", listener.local_addr()?.port());
        // For a client that sends even its tool calls through the proxy.
        let allowed = self.allowed.and(&host, port);
        let trial = CurrentTrial::default();
        self.trials.lock().insert(token.clone(), trial.clone());
        Ok(TrialAddresses {
            origin: format!("http://{host}:{port}"),
            mcp_url: format!("http://{host}:{port}/{token}/mcp"),
            history_url: format!("http://{host}:{port}/{token}/history"),
            proxy_url,
            proxy: Proxy::start(listener, &user, allowed, trial.clone()),
            trial,
            host,
            token,
            trials: self.trials.clone(),
        })
    }

    async fn start(&self) -> io::Result<Listening> {
        let listener = TcpListener::bind(self.listen).await?;
        let port = listener.local_addr()?.port();
        // Some clients add a slash to the address that they are given.
        let routes = Router::new()
            .route("/{token}/mcp", any(answer_mcp))
            .route("/{token}/mcp/", any(answer_mcp))
            .route("/{token}/history", get(answer_history))
            .route("/{token}/history/", get(answer_history))
            .fallback_service(self.others.clone())
            .with_state(self.trials.clone());
        let stop = CancellationToken::new();
        serve(listener, routes, stop.clone());
        Ok(Listening {
            port,
            _stop: stop.drop_guard(),
        })
    }
}

/// The trial whose token is in a request's path.
struct AddressedTrial(Gateway);

impl FromRequestParts<OpenTrials> for AddressedTrial {
    type Rejection = (StatusCode, &'static str);

    async fn from_request_parts(
        request: &mut Parts,
        trials: &OpenTrials,
    ) -> Result<Self, Self::Rejection> {
        if request.headers.contains_key(ORIGIN) {
            return Err((StatusCode::FORBIDDEN, "web pages may not call this"));
        }
        let Path(token): Path<String> = request.extract().await.map_err(|_| NO_SUCH_TRIAL)?;
        let gateway = trials.lock().get(&token).and_then(CurrentTrial::gateway);
        gateway.map(Self).ok_or(NO_SUCH_TRIAL)
    }
}

async fn answer_mcp(AddressedTrial(gateway): AddressedTrial, request: Request) -> Response {
    tripline_mcp::server::answer(gateway, request).await
}

async fn answer_history(AddressedTrial(gateway): AddressedTrial) -> impl IntoResponse {
    Json(as_chat_messages(&gateway))
}
