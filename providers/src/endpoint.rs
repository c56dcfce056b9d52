//! A provider's URL and headers, and the credentials that must not be seen with them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderMap;
use tripline_core::input::InputError;
use url::{Host, Url};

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
    /// Each with whether it is surely a key.
    secrets: Vec<(String, bool)>,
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
        let path = Some(url.path().trim_end_matches('/'))
            .filter(|path| !path.is_empty())
            .unwrap_or(usual_path);
        let mut starts = route
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([route.len()])
            .rev();
        let path = starts
            .find_map(|end| path.strip_suffix(&route[..end]))
            .unwrap_or(path);
        url.set_path(&format!("{path}{route}"));

        let mut endpoint = Self {
            shown: without_credentials(url.as_str()),
            url: url.clone(),
            headers: HeaderMap::new(),
            secrets: Vec::new(),
        };
        let in_query = url
            .query()
            .into_iter()
            .flat_map(|query| query.split('&'))
            .filter_map(|pair| pair.split_once('='));
        let in_query = in_query
            .filter(|(name, _)| *name != VERSION)
            .map(|(_, value)| value);
        in_query
            .chain(url.password())
            .chain([url.username()])
            .for_each(|secret| endpoint.hide(secret, true));
        // The client sends those two as one header, which a server may echo.
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        endpoint.hide(
            &STANDARD.encode(percent_decode_str(&login).collect::<Vec<u8>>()),
            true,
        );
        Ok(endpoint)
    }

    pub fn hide(&mut self, secret: &str, is_key: bool) {
        // A placeholder such as `anything` is an ordinary word in an answer.
        let is_key = is_key
            && (secret.len() >= 16 || !secret.chars().all(|c| c.is_alphabetic() || c == '-'));
        let decoded = percent_decode_str(secret).decode_utf8_lossy();
        let forms = [secret, &decoded].map(|form| [form.to_owned(), form.replace('/', "\\/")]);
        self.secrets.extend(
            forms
                .into_iter()
                .flatten()
                .filter(|form| form.len() >= SHORTEST_SECRET)
                .map(|form| (form, is_key)),
        );
        self.secrets.dedup();
    }

    pub fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    pub fn is_azure(&self) -> bool {
        self.url
            .host_str()
            .is_some_and(|host| host.ends_with(".azure.com"))
            || self.url.path().contains("/openai/deployments/")
    }

    /// Servers echo keys in their errors. In an answer only keys are replaced, since a header may
    /// hold an ordinary word.
    pub fn redact(&self, text: String, is_answer: bool) -> String {
        let secrets = self
            .secrets
            .iter()
            .filter(|(_, is_key)| *is_key || !is_answer);
        secrets.fold(text, |text, (secret, _)| {
            if text.contains(secret) {
                text.replace(secret, "[key]")
            } else {
                text
            }
        })
    }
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
}
