//! Which request gets which page, and which requests get none.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use maud::html;
use tripline_core::input::InputError;
use tripline_report::inert;

use super::widgets::frame;
use super::{Viewer, labels, pages, trial_run};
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
        .route(&path(""), get(pages::list))
        .route(&path("run"), get(pages::report))
        .route(&path("trace"), get(pages::traces))
        .route(&path("compare"), get(pages::compare))
        .route(&path("label"), get(labels::next_trial).post(labels::store))
        .route(
            &path("try"),
            get(trial_run::form).post(trial_run::try_change),
        )
        .route(&path("offline"), post(trial_run::offline))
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
    (HEADERS, next.run(request).await).into_response()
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
    let has_token = request
        .uri()
        .path()
        .starts_with(&format!("/{}/", viewer.token));
    our_hosts.iter().any(|ours| ours == host) && is_our_origin && has_token
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let body = html! { p.warning { (inert::block(&self.to_string())) } };
        (StatusCode::BAD_REQUEST, frame("That did not work", body)).into_response()
    }
}
