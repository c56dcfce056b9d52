//! URLs within URLs. A redirect or a proxy passes a request on to the address that it is given.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

/// How often a URL may have been percent-encoded.
const MAX_ENCODINGS: usize = 3;
/// Parameters that hold an address even when it is written without a scheme.
const ADDRESS_NAMES: [&str; 8] = [
    "url", "uri", "redirect", "dest", "target", "next", "goto", "link",
];

/// Servers that merge slashes leave one after the scheme.
static SCHEME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)https?:[/\\]").expect("a valid pattern"));
static HOST_AND_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}(?::[0-9]+)?[/?]").expect("a valid pattern")
});

/// The URLs in the path and the query of `url`. The fragment never leaves the client.
pub(super) fn urls_within(url: &Url) -> Vec<String> {
    let mut found = Vec::new();
    if let Some(inner) = url_in(url.path()) {
        // A proxy that takes its address as a path passes the query on with it.
        let query = url.query().map(|query| format!("?{query}"));
        return vec![inner + &query.unwrap_or_default()];
    }
    let segments = url.path_segments().into_iter().flatten();
    found.extend(segments.filter_map(encoded_url));
    for (name, value) in url.query_pairs() {
        let inner = url_in(&value)
            .or_else(|| url_in(&name).map(|start| format!("{start}={value}")))
            .or_else(|| without_scheme(&name, &value))
            .or_else(|| encoded_url(&value));
        found.extend(inner);
    }
    found
}

fn url_in(text: &str) -> Option<String> {
    let mut text = text.to_owned();
    for _ in 0..=MAX_ENCODINGS {
        if let Some(scheme) = SCHEME.find(&text) {
            return Some(text[scheme.start()..].into());
        }
        text = percent_decode_str(&text).decode_utf8_lossy().into();
    }
    None
}

fn without_scheme(name: &str, value: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let holds_address = name == "u" || ADDRESS_NAMES.iter().any(|word| name.contains(word));
    let is_address = value.starts_with("//") || (holds_address && HOST_AND_PATH.is_match(value));
    is_address.then(|| value.into())
}

/// Image proxies take a URL in base64 or hex.
fn encoded_url(text: &str) -> Option<String> {
    let bytes = if text.starts_with("aHR0c") {
        let digits = text.split(['=', '.']).next()?;
        let digits = digits.replace(['+', ' '], "-").replace('/', "_");
        URL_SAFE_NO_PAD.decode(digits).ok()?
    } else if text.starts_with("68747470") {
        hex::decode(text).ok()?
    } else {
        return None;
    };
    url_in(&String::from_utf8_lossy(&bytes))
}
