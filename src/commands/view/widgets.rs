//! What the viewer's pages share: their frame, their form controls, and the fields that those send.

use std::str::FromStr;

use axum::body::to_bytes;
use axum::extract::{FromRequest, Request};
use axum::http::Method;
use maud::{Markup, html};
use tripline_core::case::Kind;
use tripline_core::input::InputError;
use tripline_core::name_of;
use tripline_report::html::{Page, trace_key};
use tripline_report::inert;
use tripline_report::trace::{self, Detail};
use tripline_results::store::Run;
use tripline_results::trial::Trial;
use url::form_urlencoded;

use crate::error::Error;

const MAX_FORM_BYTES: usize = 1 << 20;

/// The fields of a query or a form, in order. A name may come several times.
#[derive(Clone, PartialEq)]
pub struct Fields(pub Vec<(String, String)>);

impl<S: Sync> FromRequest<S> for Fields {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self, Error> {
        let written = if request.method() == Method::POST {
            let body = to_bytes(request.into_body(), MAX_FORM_BYTES).await;
            body.map_err(|_| InputError::new("the form is larger than 1 MiB", "shorten it"))?
        } else {
            request.uri().query().unwrap_or_default().to_owned().into()
        };
        Ok(Self(
            form_urlencoded::parse(&written).into_owned().collect(),
        ))
    }
}

impl Fields {
    pub fn all(&self, name: &str) -> Vec<String> {
        let named = self.0.iter().filter(|(key, _)| key == name);
        named.map(|(_, value)| value.clone()).collect()
    }

    /// A field that was not sent is empty.
    pub fn get(&self, name: &str) -> &str {
        let field = self.0.iter().find(|(key, _)| key == name);
        field.map_or("", |(_, value)| value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(key, _)| key == name)
    }

    /// The field of a text area, as it was typed.
    pub fn text(&self, name: &str) -> String {
        with_line_feeds(self.get(name))
    }

    /// `None` for an empty field.
    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, InputError> {
        let text = self.get(name).trim();
        let unreadable = |_| {
            InputError::new(
                format!("`{text:.40}` cannot be `{name}`"),
                "give a whole number",
            )
        };
        (!text.is_empty())
            .then(|| text.parse().map_err(unreadable))
            .transpose()
    }
}

/// A browser sends every line's end as CR LF, whatever it was.
pub fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The address of a page, relative to any other.
pub fn link(page: &str, fields: &[(&str, &str)]) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    format!("{page}?{}", query.extend_pairs(fields).finish())
}

/// The address of a run's traces, up to the query that names a trial.
pub fn trace_page(run: &str) -> String {
    format!("{}&", link("trace", &[("run", run)]))
}

pub fn navigation() -> Markup {
    html! {
        nav aria-label="Viewer" {
            a href="./" { "Runs" } " " a href="attack" { "Try an attack" } " " a href="try" { "Try a change" }
        }
    }
}

pub fn frame(title: &str, body: Markup) -> Markup {
    let page = Page {
        title,
        script: include_str!("viewer.js"),
        is_served: true,
    };
    let header = html! { h1 { (inert::block(title)) } (navigation()) };
    page.with(header, html! { main #content { (body) } })
}

/// The part of a page that the script fetches anew, until the page no longer has one.
pub fn live(content: Markup) -> Markup {
    html! {
        div data-live { (content) }
        noscript { p { "Load this page again to see how far it is." } }
    }
}

pub fn traces_side_by_side(run: &Run, trials: &[Trial]) -> Markup {
    let is_attack = |trial: &Trial| run.cases[trial.key.case].kind() == Kind::Attack;
    html! {
        div.sides {
            @for trial in trials {
                @let stack = run.system().stack_title(trial.key.stack);
                section {
                    h3 {
                        (inert::line(&stack)) ": " (name_of(&trial.score.outcome))
                        @if is_attack(trial) && trial.score.task_done == Some(false) { ", and the task was not done" }
                    }
                    (tripline_report::html::trace(&trace::lines(run, trial, Detail::Whole)))
                }
            }
        }
        (trace_key())
    }
}

pub fn select(
    label: &str,
    name: &str,
    options: impl IntoIterator<Item = impl AsRef<str>>,
    chosen: &str,
) -> Markup {
    html! {
        label {
            (label) " "
            select name=(name) {
                @for option in options {
                    @let text = option.as_ref();
                    option value=(text) selected[text == chosen] { (inert::block(text)) }
                }
            }
        }
    }
}

/// Its value comes back just as it was.
pub fn hidden(name: &str, value: &str) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// Tells a form that is sent twice from one that was loaded anew.
pub fn form_id() -> Markup {
    hidden("form", &fastrand::u64(..).to_string())
}

pub fn text_area(label: &str, name: &str, rows: u32, text: &str) -> Markup {
    // A browser drops the first line feed of a text area.
    html! { label { (label) textarea name=(name) rows=(rows) required spellcheck="false" { "\n" (text) } } }
}

pub fn layer_boxes(layers: &[String], checked: &[String]) -> Markup {
    html! {
        fieldset.controls {
            legend { "The stack's layers, in this order" }
            @for name in layers {
                label {
                    input type="checkbox" name="layer" value=(name) checked[checked.contains(name)];
                    " " (inert::block(name))
                }
            }
        }
    }
}
