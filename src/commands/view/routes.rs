//! Which request gets which page, and which requests get none.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use itertools::Itertools;
use maud::html;
use tripline_core::input::InputError;
use tripline_report::inert;

use super::widgets::frame;
use super::{Viewer, attack, change, compare, jobs, labels, list, pages};
use crate::error::Error;

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", "frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

pub(super) fn of(viewer: Viewer) -> Router {
    let viewer = Arc::new(viewer);
    let path = |page: &str| format!("/{}/{page}", viewer.token);
    Router::new()
        .route(&path(""), get(list::show))
        .route(&path("offline"), post(list::start_offline))
        .route(&path("run"), get(pages::report))
        .route(&path("trace"), get(pages::traces))
        .route(&path("compare"), get(compare::show))
        .route(&path("label"), get(labels::next_trial).post(labels::store))
        .route(&path("unlabel"), post(labels::undo))
        .route(&path("try"), get(change::form).post(change::start))
        .route(&path("attack"), get(attack::show).post(attack::start))
        .route(&path("save"), post(attack::save))
        .route(&path("job"), get(jobs::progress))
        .route(&path("stop"), post(jobs::stop))
        .method_not_allowed_fallback(no_such_page)
        .fallback(no_such_page)
        .layer(middleware::from_fn_with_state(Arc::clone(&viewer), admit))
        .with_state(viewer)
}

async fn no_such_page() -> Error {
    InputError::new("there is no such page", "go back to the runs").into()
}

async fn admit(State(viewer): State<Arc<Viewer>>, request: Request, next: Next) -> Response {
    if !is_from_our_pages(&viewer, &request) {
        let advice = "Use the address that `tripline view` printed.";
        return (StatusCode::FORBIDDEN, HEADERS, advice).into_response();
    }
    let address = request
        .uri()
        .path_and_query()
        .map_or("", |address| address.as_str());
    let usual = usual_address(&viewer, address);
    if usual != address && request.method() == Method::GET {
        return (HEADERS, Redirect::temporary(&usual)).into_response();
    }
    (HEADERS, next.run(request).await).into_response()
}

/// The address with one slash behind the token, and none at the end of a page's name or its query.
/// Our own links encode a slash in a query.
fn usual_address(viewer: &Viewer, address: &str) -> String {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let page = path
        .split('/')
        .skip(2)
        .filter(|part| !part.is_empty())
        .join("/");
    match query.trim_end_matches('/') {
        "" => format!("/{}/{page}", viewer.token),
        query => format!("/{}/{page}?{query}", viewer.token),
    }
}

/// Another site's request has another host, origin or token.
fn is_from_our_pages(viewer: &Viewer, request: &Request) -> bool {
    let header = |name| {
        request
            .headers()
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    };
    let host = header("host").unwrap_or_default();
    let our_hosts = ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", viewer.port));
    let is_our_origin = match header("origin") {
        Some(origin) => origin == format!("http://{host}"),
        // A browser names the origin of every request that can change something.
        None => request.method() == Method::GET,
    };
    let has_token = request.uri().path().split('/').nth(1) == Some(&viewer.token);
    our_hosts.iter().any(|ours| ours == host) && is_our_origin && has_token
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let body = html! { p.warning { (inert::block(&self.to_string())) } };
        (StatusCode::BAD_REQUEST, frame("That did not work", body)).into_response()
    }
}
