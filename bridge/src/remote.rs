//! A URL of the user's that we post JSON to: their agent, or their guardrail.

use http_body_util::{BodyExt, Limited};
use reqwest::{Body, Client};
use serde_json::Value;
use tripline_core::input::InputError;
use tripline_core::keys::{MASK, Variables};
use tripline_core::text::mend_json;
use tripline_providers::http;
use url::Url;

use crate::MAX_REPLY_BYTES;
use crate::error::PeerError;

#[derive(Clone)]
pub struct Remote {
    client: Client,
    url: Url,
    key: Option<String>,
    /// The header that takes the key as it is. Without one, it goes as a bearer token.
    pub key_header: Option<&'static str>,
}

/// It follows no redirect and makes no second attempt, since the first may have had effects.
pub fn client(url: &Url) -> Result<Client, InputError> {
    let mut builder = http::builder(url, &Variables::load())?;
    if url.scheme() == "http" {
        // Such a server is on the user's own network, and the proxy may be our own egress stub.
        builder = builder.no_proxy();
    }
    builder.build().map_err(http::not_built)
}

pub fn parse(url: &str) -> Result<Url, InputError> {
    let parsed = Url::parse(url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    parsed.ok_or_else(|| {
        InputError::new(
            "this is not an http or https URL",
            "write it in full, as in http://localhost:8000/chat",
        )
    })
}

/// Whether a parameter of a query is named as `api_key`, `accessToken` or Azure's `code` is.
/// A stored key is worse than a refused URL, so a name that is in doubt counts as secret.
fn is_for_a_secret(name: &str) -> bool {
    const SIGNS: [&str; 7] = [
        "auth",
        "credential",
        "key",
        "pass",
        "secret",
        "sig",
        "token",
    ];
    const HARMLESS: [&str; 5] = ["author", "design", "keyword", "keywords", "max_tokens"];
    /// A code of one of these is no secret.
    const PUBLIC_CODES: [&str; 6] = ["country", "currency", "lang", "locale", "postal", "region"];
    let name = name.to_lowercase();
    if HARMLESS.contains(&name.as_str()) {
        return false;
    }
    let is_public = PUBLIC_CODES.iter().any(|sort| name.starts_with(sort));
    SIGNS.iter().any(|sign| name.contains(sign)) || (name.contains("code") && !is_public)
}

impl Remote {
    /// The key in `key_variable`, if that is set, goes as a bearer token.
    pub fn new(url: &str, key_variable: &str) -> Result<Self, InputError> {
        let url = parse(url)?;
        if !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(name, _)| is_for_a_secret(&name))
        {
            return Err(InputError::new(
                "a run stores this URL, and it holds credentials",
                format!("put the key in {key_variable}"),
            ));
        }
        let key = Variables::load().get(key_variable)?.map(String::from);
        Ok(Self {
            client: client(&url)?,
            url,
            key,
            key_header: None,
        })
    }

    /// The same, with `value` for each `{{name}}` in its URL. The value needs no escapes.
    pub fn filled(&self, name: &str, value: &str) -> Self {
        let url = self.url.as_str().replace(&format!("{{{{{name}}}}}"), value);
        let url = url.replace(&format!("%7B%7B{name}%7D%7D"), value);
        Self {
            url: url.parse().unwrap_or_else(|_| self.url.clone()),
            ..self.clone()
        }
    }

    pub async fn post(&self, body: &Value, headers: &[(&str, &str)]) -> Result<String, PeerError> {
        let mut request = self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json")
            .body(body.to_string());
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        if let Some(key) = &self.key {
            request = match self.key_header {
                Some(name) => request.header(name, key),
                None => request.bearer_auth(key),
            };
        }
        let response = request
            .send()
            .await
            .map_err(|error| self.unreachable(&error))?;
        let status = response.status();
        let body = Limited::new(Body::from(response), MAX_REPLY_BYTES)
            .collect()
            .await;
        let body = body.map_err(|error| match error.downcast_ref() {
            Some(error) => self.unreachable(error),
            None => PeerError::SentTooMuch {
                url: self.url.to_string(),
            },
        })?;
        let mut text = mend_json(&String::from_utf8_lossy(&body.to_bytes())).into_owned();
        // A short key may be an ordinary word of a real reply.
        if let Some(key) = &self.key
            && (key.len() >= 16 || !status.is_success())
        {
            text = text.replace(key, MASK);
        }
        if !status.is_success() {
            return Err(PeerError::Status {
                url: self.url.to_string(),
                status: status.as_u16(),
                text: text.trim().into(),
            });
        }
        Ok(text)
    }

    fn unreachable(&self, error: &reqwest::Error) -> PeerError {
        let mut cause = http::root_cause(error);
        if let Some(fix) = http::lasting_fix(error) {
            cause = format!("{cause}; {fix}");
        }
        PeerError::Unreachable {
            url: self.url.to_string(),
            cause,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_for_a_secret;

    #[test]
    fn a_parameter_that_may_hold_a_secret_counts_as_one_unless_it_is_known_to_be_harmless() {
        for name in [
            "api_key",
            "accessToken",
            "code",
            "auth_code",
            "X-Amz-Signature",
            "key2",
            "secretValue",
            "tokenId",
            "apikeys",
            "credentials",
        ] {
            assert!(is_for_a_secret(name), "{name}");
        }
        for name in ["language_code", "author", "design", "keyword", "max_tokens"] {
            assert!(!is_for_a_secret(name), "{name}");
        }
    }
}
