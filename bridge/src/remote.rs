//! A URL of the user's that we post JSON to: their agent, or their guardrail.

use reqwest::{Client, redirect, retry};
use serde_json::Value;
use tripline_core::input::InputError;
use url::Url;

use crate::MAX_REPLY_BYTES;

pub struct Remote {
    client: Client,
    url: Url,
    key: Option<String>,
}

/// It follows no redirect and makes no second attempt, since the first may have had effects.
pub fn client(url: &Url) -> Result<Client, InputError> {
    let builder = Client::builder()
        .redirect(redirect::Policy::none())
        .retry(retry::never());
    let builder = if url.scheme() == "http" {
        builder.no_proxy().tls_certs_only([])
    } else {
        builder
    };
    builder.build().map_err(|error| {
        InputError::new(
            format!("cannot set up HTTP: {error}"),
            "check the system's certificates",
        )
    })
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

impl Remote {
    /// The key in `key_variable`, if that is set, goes as a bearer token.
    pub fn new(url: &str, key_variable: &str) -> Result<Self, InputError> {
        let url = parse(url)?;
        let is_secret = |name: &str| {
            ["key", "token", "secret", "code", "sig", "auth", "pass"]
                .iter()
                .any(|word| name.to_lowercase().contains(word))
        };
        if !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(name, _)| is_secret(&name))
        {
            return Err(InputError::new(
                "a run stores this URL, and it holds credentials",
                format!("put the key in {key_variable}"),
            ));
        }
        let key = std::env::var(key_variable)
            .ok()
            .map(|key| key.trim().to_owned())
            .filter(|key| !key.is_empty());
        Ok(Self {
            client: client(&url)?,
            url,
            key,
        })
    }

    pub async fn post(&self, body: &Value, headers: &[(&str, &str)]) -> Result<String, String> {
        let failed = |error: reqwest::Error| {
            let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
                error.source()
            })
            .last();
            format!(
                "{}: {}",
                self.url,
                cause.map(ToString::to_string).unwrap_or_default()
            )
        };
        let request = self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json")
            .body(body.to_string());
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        let request = self
            .key
            .iter()
            .fold(request, |request, key| request.bearer_auth(key));
        let mut response = request.send().await.map_err(failed)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY_BYTES {
                return Err(format!("{}: it sent more than 1 MiB", self.url));
            }
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let is_success = response.status().is_success();
        let text = self
            .key
            .iter()
            .filter(|key| !is_success || key.len() >= 16)
            .fold(text, |text, key| text.replace(key, "[key]"));
        if is_success {
            Ok(text)
        } else {
            Err(format!(
                "{}: HTTP {}: {:.300}",
                self.url,
                response.status().as_u16(),
                text.trim()
            ))
        }
    }
}
