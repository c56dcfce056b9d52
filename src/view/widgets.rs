//! What the viewer's pages share: their frame, their form controls, and the fields that those send.

use axum::body::to_bytes;
use axum::extract::{FromRequest, Request};
use axum::http::Method;
use maud::{Markup, html};
use tripline_core::input::InputError;
use tripline_report::html::page;
use tripline_report::inert;
use url::form_urlencoded;

use crate::error::Error;

const MAX_FORM_BYTES: usize = 1 << 20;

/// The fields of a query or a form, in order. A name may come several times.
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
}

/// The address of a page, relative to any other.
pub fn link(page: &str, fields: &[(&str, &str)]) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    format!("{page}?{}", query.extend_pairs(fields).finish())
}

pub fn navigation() -> Markup {
    html! { nav { a href="./" { "Runs" } " " a href="try" { "Try a change" } } }
}

pub fn frame(title: &str, body: Markup) -> Markup {
    framed(title, Markup::default(), body)
}

/// A page that loads itself again every two seconds.
pub fn live_frame(title: &str, body: Markup) -> Markup {
    framed(
        title,
        html! { meta http-equiv="refresh" content="2"; },
        body,
    )
}

fn framed(title: &str, head: Markup, body: Markup) -> Markup {
    let body = html! {
        header { h1 { (inert::block(title)) } (navigation()) }
        main { (body) }
    };
    page(title, head, body)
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
