//! A provider's URL, and the credentials that must not be seen with it.

use percent_encoding::percent_decode_str;
use tripline_harness::input::InputError;
use url::{Host, Url};

/// Shorter values, such as the placeholder keys that local servers take, would be found in ordinary text.
const SHORTEST_SECRET: usize = 8;

pub struct Endpoint {
    pub url: Url,
    /// The URL without credentials, for messages.
    pub shown: String,
    secrets: Vec<String>,
}

impl Endpoint {
    /// `route` is added to the base URL's path, unless the user has written it already.
    pub fn new(base: &str, route: &str, key: Option<&str>) -> Result<Self, InputError> {
        let parsed = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = parsed.ok_or_else(|| {
            InputError::new(
                "the base URL is not an http or https URL",
                "write it in full, as in http://localhost:8080/v1",
            )
        })?;
        let path = url.path().trim_end_matches('/');
        url.set_path(&format!("{}{route}", path.strip_suffix(route).unwrap_or(path)));

        let in_query =
            url.query().into_iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.split_once('='));
        let in_query = in_query.filter(|(name, _)| *name != "api-version").map(|(_, value)| value);
        let written = in_query.chain(url.password()).chain([url.username()]).chain(key);
        let secrets =
            written.flat_map(|secret| [secret.to_owned(), percent_decode_str(secret).decode_utf8_lossy().into_owned()]);
        let secrets = secrets.filter(|secret| secret.len() >= SHORTEST_SECRET).collect();
        Ok(Self { shown: without_credentials(url.as_str()), url, secrets })
    }

    pub fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    /// Servers echo keys in their errors.
    pub fn redact(&self, text: String) -> String {
        let forms = self.secrets.iter().flat_map(|secret| [secret.clone(), secret.replace('/', "\\/")]);
        forms.fold(text, |text, secret| if text.contains(&secret) { text.replace(&secret, "[key]") } else { text })
    }
}

/// A URL without its user, password and query, any of which may hold a key.
pub fn without_credentials(url: &str) -> String {
    match Url::parse(url) {
        Ok(url) if url.has_host() => format!("{}{}", url.origin().ascii_serialization(), url.path()),
        _ => "[not a URL]".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_route_is_added_once_and_the_query_stays() {
        for base in ["http://h.example/v1", "http://h.example/v1/", "http://h.example/v1/chat"] {
            let endpoint = Endpoint::new(&format!("{base}?a=1"), "/chat", None).unwrap();
            assert_eq!(endpoint.url.as_str(), "http://h.example/v1/chat?a=1");
        }
        assert!(Endpoint::new("localhost:8080/v1", "/chat", None).is_err());
    }

    #[test]
    fn credentials_are_hidden_wherever_they_were_given() {
        let endpoint =
            Endpoint::new("https://me:password-1@h.example/v1?key=query%2Fkey", "/chat", Some("header-key")).unwrap();
        assert_eq!(endpoint.shown, "https://h.example/v1/chat");
        assert_eq!(
            endpoint.redact("password-1 query/key query\\/key header-key me".into()),
            "[key] [key] [key] [key] me"
        );
    }
}
