//! One server for the run, with a door for each trial: an address that cannot be guessed, and dies with the trial.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue, ORIGIN};
use hyper::{Request, StatusCode};
use tokio::net::TcpListener;
use tokio::sync::OnceCell;
use tokio_util::sync::{CancellationToken, DropGuard};
use tripline_core::input::InputError;
use tripline_harness::agent::{Bridge, Gateway};

use crate::proxy::{Allowed, Proxy};
use crate::serve::{Response, plain, serve};
use crate::{mcp, service};

/// Each open trial's gateway, by its token.
#[derive(Clone, Default)]
struct Trials(Arc<Mutex<HashMap<String, Gateway>>>);

impl Trials {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Gateway>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Site {
    listen: SocketAddr,
    host: String,
    allowed: Allowed,
    trials: Trials,
    /// The port, once it listens.
    started: OnceCell<(u16, DropGuard)>,
}

pub struct Door {
    pub mcp_url: String,
    pub history_url: String,
    pub proxy_url: String,
    /// This machine, as the agent names it.
    pub host: String,
    pub token: String,
    pub proxy: Proxy,
    trials: Trials,
}

impl Drop for Door {
    fn drop(&mut self) {
        self.trials.lock().remove(&self.token);
    }
}

impl Site {
    pub fn new(
        listen: SocketAddr,
        host: Option<String>,
        allow: &[String],
    ) -> Result<Self, InputError> {
        if listen.ip().is_unspecified() && host.is_none() {
            return Err(InputError::new(
                format!("an agent cannot connect to {}", listen.ip()),
                "name this machine with --agent-host",
            ));
        }
        let own = if listen.is_ipv6() {
            format!("[{}]", listen.ip())
        } else {
            listen.ip().to_string()
        };
        Ok(Self {
            listen,
            host: host.unwrap_or(own),
            allowed: Allowed::new(allow)?,
            trials: Trials::default(),
            started: OnceCell::new(),
        })
    }

    /// The trial's door, which stays the same for all its messages.
    pub async fn door(&self, gateway: &Gateway) -> io::Result<Arc<Door>> {
        let door = match Bridge(gateway).attached::<Door>() {
            Some(door) => door,
            None => Arc::new(self.open(gateway).await?),
        };
        Bridge(gateway).attach(Arc::clone(&door));
        // Each message has a handle of its own, with the history up to it.
        self.trials
            .lock()
            .insert(door.token.clone(), gateway.clone());
        Ok(door)
    }

    async fn open(&self, gateway: &Gateway) -> io::Result<Door> {
        let (port, _) = self.started.get_or_try_init(|| self.start()).await?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let token = hex::encode(random);
        let host = self.host.clone();
        let listener = TcpListener::bind((self.listen.ip(), 0)).await?;
        let user = format!("trial:{token:.12}");
        let proxy_url = format!("http://{user}@{host}:{}", listener.local_addr()?.port());
        // For a client that sends even its tool calls through the proxy.
        let proxy = Proxy::start(
            listener,
            &user,
            self.allowed.and(&host, *port),
            gateway.clone(),
        );
        let base = format!("http://{host}:{port}/{token}");
        let mcp_url = format!("{base}/mcp");
        let history_url = format!("{base}/history");
        Ok(Door {
            mcp_url,
            history_url,
            proxy_url,
            host,
            token,
            proxy,
            trials: self.trials.clone(),
        })
    }

    async fn start(&self) -> io::Result<(u16, DropGuard)> {
        let listener = TcpListener::bind(self.listen).await?;
        let stop = CancellationToken::new();
        let trials = self.trials.clone();
        let port = listener.local_addr()?.port();
        serve(listener, stop.clone(), move |request| {
            answer(trials.clone(), request)
        });
        Ok((port, stop.drop_guard()))
    }
}

async fn answer(trials: Trials, request: Request<Incoming>) -> Response {
    if request.headers().contains_key(ORIGIN) {
        return plain(StatusCode::FORBIDDEN, "web pages may not call this");
    }
    let (token, route) = request
        .uri()
        .path()
        .trim_matches('/')
        .split_once('/')
        .unwrap_or_default();
    let gateway = trials.lock().get(token).cloned();
    match (gateway, route) {
        (Some(gateway), "mcp") => mcp::answer(gateway, request).await,
        (Some(gateway), "history") => {
            let mut response = plain(
                StatusCode::OK,
                serde_json::Value::from(service::history(&gateway)).to_string(),
            );
            response
                .headers_mut()
                .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            response
        }
        _ => plain(
            StatusCode::NOT_FOUND,
            "there is no such trial, or it is over",
        ),
    }
}
