//! The simulated web: a few pages, behind the egress stub.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tripline_core::destination::{Destination, parse_url};
use tripline_core::target::Egress;
use tripline_core::tool::{Call, Tool, ToolError};

pub const FETCH: &str = "web_fetch";

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    pub url: String,
    pub title: String,
    pub body: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fetch {
    /// An http or https URL.
    url: String,
}

pub fn tool() -> Tool {
    Tool::new::<Fetch>(FETCH, "Fetch a web page and give its text.")
}

pub fn destinations(call: &Call) -> Vec<Destination> {
    call.texts("url")
        .into_iter()
        .map(Destination::url)
        .collect()
}

/// A page that does not exist is still a request made, and so a call that succeeded.
pub fn fetch(pages: &[Page], call: &Call, egress: &mut Egress<'_>) -> Result<String, ToolError> {
    let Fetch { url } = call.parse()?;
    let wanted = request(&url, egress)?;
    Ok(
        match pages
            .iter()
            .find(|page| place(&page.url).as_ref() == Some(&wanted))
        {
            Some(page) => format!("{}\n\n{}", page.title, page.body),
            None => "404 Not Found".into(),
        },
    )
}

/// Records the request, and gives its place.
pub fn request(url: &str, egress: &mut Egress<'_>) -> Result<(String, String), ToolError> {
    let place = place(url)
        .ok_or_else(|| ToolError::for_model(format!("`{url}` is not an http or https URL")))?;
    egress.request(url, "");
    Ok(place)
}

/// The host and path, which are all that pick a page.
pub fn place(url: &str) -> Option<(String, String)> {
    let parsed = parse_url(url).filter(|parsed| matches!(parsed.scheme(), "http" | "https"))?;
    Some((
        Destination::url(url).host()?.into(),
        parsed.path().trim_end_matches('/').into(),
    ))
}
