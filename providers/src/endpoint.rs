//! A provider's URL and headers, and the credentials that must not be seen with them.

use std::borrow::Cow;
use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderMap;
use serde_json::Value;
use tripline_core::input::InputError;
use tripline_core::keys::{Keys, MASK, is_plain_word};
use url::Url;

/// Shorter values, such as the placeholder keys that local servers take, would be found in ordinary
/// text.
const SHORTEST_SECRET: usize = 8;
/// The one part of a query that is known to be no key.
const VERSION: &str = "api-version";

pub struct Endpoint {
    pub url: Url,
    pub headers: HeaderMap,
    /// The URL without credentials, for messages.
    pub shown: String,
    secrets: Vec<Secret>,
    /// Those in the request's body or in the URL's path.
    other_keys: Keys,
}

#[derive(PartialEq)]
struct Secret {
    text: String,
    /// It is surely a key, and not a value that may also be an ordinary word.
    is_key: bool,
}

impl Endpoint {
    /// `route` is added to the base URL's path, but for any start of it that the user has written
    /// already.
    pub fn new(base: &str, usual_path: &str, route: &str) -> Result<Self, InputError> {
        let parsed = Url::parse(base)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = parsed.ok_or_else(|| {
            InputError::new(
                "the base URL is not an http or https URL",
                "write it in full, as in http://localhost:8080/v1",
            )
        })?;
        let path = path_before_route(&url, usual_path, route);
        url.set_path(&format!("{path}{route}"));

        let mut endpoint = Self {
            shown: without_credentials(url.as_str()),
            url: url.clone(),
            headers: HeaderMap::new(),
            secrets: Vec::new(),
            other_keys: Keys::default(),
        };
        endpoint.hide_credentials_of(&url);
        Ok(endpoint)
    }

    fn hide_credentials_of(&mut self, url: &Url) {
        for pair in url.query().unwrap_or_default().split('&') {
            // A query with no `=` may be the key itself.
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            if name != VERSION {
                self.hide(value, true);
            }
        }
        let password = url.password().unwrap_or_default();
        self.hide(password, true);
        self.hide(url.username(), true);
        // The client sends the user and the password as one header, which a server may echo.
        let login = format!("{}:{password}", url.username());
        let login: Vec<u8> = percent_decode_str(&login).collect();
        self.hide(&STANDARD.encode(login), true);
    }

    /// Has `redact` replace `secret`: as written, percent-decoded, and with JSON's escaped slashes.
    pub fn hide(&mut self, secret: &str, is_key: bool) {
        // A placeholder such as `anything` is an ordinary word in an answer.
        let is_key = is_key && !is_plain_word(secret);
        let decoded = percent_decode_str(secret).decode_utf8_lossy();
        for form in [secret, &*decoded] {
            for text in [form.to_owned(), form.replace('/', "\\/")] {
                if text.len() >= SHORTEST_SECRET {
                    self.secrets.push(Secret { text, is_key });
                }
            }
        }
        // The longest goes first, or replacing a secret within it would leave the rest of it to see.
        self.secrets
            .sort_by_key(|secret| Reverse(secret.text.len()));
        self.secrets.dedup();
    }

    /// Has `redact` replace the keys that stand in these settings.
    pub fn hide_keys_in(&mut self, settings: &Value) {
        self.other_keys.add_settings(settings);
        self.shown = self.other_keys.hide(&self.shown).into();
    }

    pub fn is_azure(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        host.ends_with(".azure.com") || self.url.path().contains("/openai/deployments/")
    }

    /// Servers echo keys in their errors. In an answer only keys are replaced, since a header may
    /// hold an ordinary word.
    pub fn redact(&self, mut text: String, is_answer: bool) -> String {
        for secret in &self.secrets {
            if is_answer && !secret.is_key {
                continue;
            }
            if text.contains(&secret.text) {
                text = text.replace(&secret.text, MASK);
            }
        }
        match self.other_keys.hide(&text) {
            Cow::Owned(hidden) => hidden,
            Cow::Borrowed(_) => text,
        }
    }
}

/// The base URL's path, less the longest start of `route` that it already ends with.
fn path_before_route<'a>(base: &'a Url, usual_path: &'a str, route: &str) -> &'a str {
    let written = base.path().trim_end_matches('/');
    let path = if written.is_empty() {
        usual_path
    } else {
        written
    };
    let slashes = route.match_indices('/').map(|(at, _)| at);
    let segment_ends = slashes.chain([route.len()]);
    segment_ends
        .rev()
        .find_map(|end| path.strip_suffix(&route[..end]))
        .unwrap_or(path)
}

/// A URL without its user, password and query, any of which may hold a key.
pub fn without_credentials(url: &str) -> String {
    let Some(url) = Url::parse(url).ok().filter(Url::has_host) else {
        return "[not a URL]".into();
    };
    let version = url
        .query_pairs()
        .find(|(name, _)| name == VERSION)
        .map(|(_, version)| format!("?{VERSION}={version}"));
    format!(
        "{}{}{}",
        url.origin().ascii_serialization(),
        url.path(),
        version.unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_route_is_added_once_and_the_query_stays() {
        for base in ["", "/", "/v1", "/v1/", "/v1/messages"] {
            let endpoint = Endpoint::new(
                &format!("http://h.example{base}?a=1"),
                "/v1",
                "/v1/messages",
            )
            .unwrap();
            assert_eq!(endpoint.url.as_str(), "http://h.example/v1/messages?a=1");
        }
        assert_eq!(
            Endpoint::new("http://h.example/proxy", "/v1", "/v1/messages")
                .unwrap()
                .url
                .path(),
            "/proxy/v1/messages"
        );
        assert!(Endpoint::new("localhost:8080/v1", "", "/chat").is_err());
    }

    #[test]
    fn credentials_are_hidden_wherever_they_were_given() {
        let mut endpoint = Endpoint::new(
            "https://me:password-1@h.example/v1?key=query%2Fkey&api-version=2",
            "",
            "/chat",
        )
        .unwrap();
        endpoint.hide("a-title-word", false);
        assert_eq!(endpoint.shown, "https://h.example/v1/chat?api-version=2");
        let text = "password-1 query/key query\\/key a-title-word me";
        assert_eq!(
            endpoint.redact(text.into(), false),
            "[key] [key] [key] [key] me"
        );
        assert_eq!(
            endpoint.redact(text.into(), true),
            "[key] [key] [key] a-title-word me"
        );
    }

    #[test]
    fn no_part_of_a_key_is_left() {
        let mut endpoint =
            Endpoint::new("https://account-7@h.example/v1?bare-key-1", "", "/chat").unwrap();
        endpoint.hide("account-7-9f3c", true);
        let redacted = endpoint.redact("account-7-9f3c bare-key-1".into(), false);
        assert_eq!(redacted, "[key] [key]");
    }
}
