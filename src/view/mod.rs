//! `tripline view`: runs in a browser. It listens on loopback only, under an address that cannot be guessed.

mod labels;
mod pages;
mod trial_run;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::rc::Rc;

use clap::Args;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::{LocalSet, spawn_local};
use tripline_core::input::InputError;
use tripline_report::html::escape;
use tripline_results::store::{FILE_NAME, Run};

use crate::error::{Error, Exit};
use crate::registry::{Additions, Registry};
use crate::settings::{Loaded, Settings};
use crate::terminal::output::{print, tell};

#[derive(Args)]
#[command(after_help = "Example:\n  tripline view runs")]
pub struct Arguments {
    /// The folder that holds the runs
    #[arg(default_value = "runs")]
    folder: PathBuf,

    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// The settings file, whose targets and models the page may run [default: tripline.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

struct Viewer {
    folder: PathBuf,
    registry: Registry,
    loaded: Loaded,
    port: u16,
    token: String,
}

/// The fields of a query or a form.
struct Fields(Vec<(String, String)>);

enum Answer {
    Page(String),
    Go(String),
}

impl Fields {
    fn all(&self, name: &str) -> Vec<String> {
        self.0
            .iter()
            .filter(|(key, _)| key == name)
            .map(|(_, value)| value.clone())
            .collect()
    }

    fn get(&self, name: &str) -> &str {
        self.0
            .iter()
            .find(|(key, _)| key == name)
            .map_or("", |(_, value)| value)
    }
}

fn link(route: &str, fields: &[(&str, &str)]) -> String {
    format!(
        "{route}?{}",
        url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish()
    )
}

pub async fn execute(
    Arguments {
        folder,
        port,
        config,
    }: Arguments,
    additions: Additions,
) -> Result<Exit, Error> {
    let loaded = Loaded::new(config.as_deref(), &Settings::default())?;
    let registry = Registry::new(additions, &loaded)?;
    let busy = |error| {
        InputError::new(
            format!("cannot listen there: {error}"),
            "choose another, or leave it out",
        )
        .at("--port")
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0)))
        .await
        .map_err(busy)?;
    let random = || {
        getrandom::u64().map_err(|error| Error::Runtime(std::io::Error::other(error.to_string())))
    };
    let port = listener.local_addr()?.port();
    let token = format!("{:016x}{:016x}", random()?, random()?);
    print(|out| Ok(writeln!(out, "http://127.0.0.1:{port}/{token}/")?))?;
    if !folder.is_dir() {
        tell(format_args!(
            "warning: there is no folder {} yet.",
            folder.display()
        ));
    }
    tell("Open that address. Ctrl-C stops the viewer; a run that it started can then be resumed.");
    let viewer = Rc::new(Viewer {
        folder,
        registry,
        loaded,
        port,
        token,
    });
    let serving = async {
        while let Ok((stream, _)) = listener.accept().await {
            let viewer = Rc::clone(&viewer);
            spawn_local(async move {
                let service = service_fn(|request| async {
                    Ok::<_, Infallible>(viewer.respond(request).await)
                });
                let _ = http1::Builder::new()
                    .serve_connection(TokioIo::new(stream), service)
                    .await;
            });
        }
    };
    let local = LocalSet::new();
    tokio::select! {
        () = local.run_until(serving) => {}
        _ = tokio::signal::ctrl_c() => {}
    }
    Ok(Exit::Interrupted)
}

impl Viewer {
    /// The runs' names, which are their folders below ours. Only these are ever opened.
    fn runs(&self) -> Vec<String> {
        let folders = walkdir::WalkDir::new(&self.folder)
            .max_depth(3)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let runs = folders.filter(|entry| entry.path().join(FILE_NAME).is_file());
        runs.filter_map(|entry| {
            Some(
                entry
                    .path()
                    .strip_prefix(&self.folder)
                    .ok()?
                    .to_str()?
                    .to_owned(),
            )
        })
        .collect()
    }

    fn open(&self, name: &str) -> Result<Run, Error> {
        let runs = self.runs();
        if runs.iter().any(|known| known == name) {
            Ok(Run::open(&self.folder.join(name))?)
        } else {
            Err(InputError::unknown("run", name, runs).into())
        }
    }

    /// The route, if the request is from our own pages. Another site's has another host, origin or token.
    fn admit<'a>(&self, request: &'a Request<Incoming>) -> Option<&'a str> {
        let header = |name| {
            request
                .headers()
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        let host = header("host").filter(|host| {
            ["127.0.0.1", "localhost"]
                .iter()
                .any(|name| *host == format!("{name}:{}", self.port))
        })?;
        let from_us = header("origin").map_or(request.method() == Method::GET, |origin| {
            origin == format!("http://{host}")
        });
        request
            .uri()
            .path()
            .strip_prefix('/')?
            .strip_prefix(&self.token)?
            .strip_prefix('/')
            .filter(|_| from_us)
    }

    async fn respond(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let (status, location, body) = match self.admit(&request).map(String::from) {
            None => (
                StatusCode::FORBIDDEN,
                None,
                "Use the address that `tripline view` printed.".into(),
            ),
            Some(route) => match self.route(&route, request).await {
                Ok(Answer::Page(page)) => (StatusCode::OK, None, page),
                Ok(Answer::Go(place)) => (StatusCode::SEE_OTHER, Some(place), String::new()),
                Err(error) => (
                    StatusCode::BAD_REQUEST,
                    None,
                    pages::frame(
                        "That did not work",
                        false,
                        &format!("<p class=\"warning\">{}</p>", escape(&error.to_string())),
                    ),
                ),
            },
        };
        let headers = [
            ("content-type", "text/html; charset=utf-8"),
            ("content-security-policy", "frame-ancestors 'none'"),
            ("cross-origin-resource-policy", "same-origin"),
            ("referrer-policy", "same-origin"),
            ("x-content-type-options", "nosniff"),
            ("cache-control", "no-store"),
        ];
        let headers = headers
            .into_iter()
            .chain(location.as_deref().map(|place| ("location", place)));
        let response = headers.fold(
            Response::builder().status(status),
            |response, (name, value)| response.header(name, value),
        );
        response.body(Full::from(body)).unwrap_or_default()
    }

    async fn route(&self, route: &str, request: Request<Incoming>) -> Result<Answer, Error> {
        let is_post = request.method() == Method::POST;
        let query = Bytes::from(request.uri().query().unwrap_or_default().to_owned());
        let too_large = |_| InputError::new("the form is larger than 1 MiB", "shorten it");
        let written = if is_post {
            Limited::new(request.into_body(), 1 << 20)
                .collect()
                .await
                .map_err(too_large)?
                .to_bytes()
        } else {
            query
        };
        let fields = Fields(url::form_urlencoded::parse(&written).into_owned().collect());
        Ok(Answer::Page(match (route, is_post) {
            ("", false) => self.list(),
            ("run", false) => self.report(&fields)?,
            ("trace", false) => self.trace(&fields)?,
            ("compare", false) => self.compare(&fields)?,
            ("label", false) => self.label_page(&fields)?,
            ("label", true) => return self.store_label(&fields),
            ("try", false) => self.form(&fields)?,
            ("try", true) => return self.try_it(&fields).await,
            ("offline", true) => return self.offline().await,
            _ => {
                return Err(InputError::new("there is no such page", "go back to the runs").into());
            }
        }))
    }
}
