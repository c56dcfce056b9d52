//! Model APIs: one adapter to a file, over one transport.

mod adapter;
mod anthropic;
mod chat;
mod connection;
mod ending;
mod endpoint;
mod fault;
mod filter;
mod gemini;
mod limiter;
mod responses;
mod transport;
mod vendor;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tripline_core::input::InputError;
use tripline_core::model::Model;

use limiter::Limiter;
use transport::Transport;
use vendor::{Api, VENDORS};

pub use connection::Connection;
pub use endpoint::without_credentials;

/// The prefixes that a model spec can have.
pub fn providers() -> impl Iterator<Item = &'static str> {
    VENDORS.iter().map(|vendor| vendor.name)
}

/// Whether models of this provider run on a server of the user's choosing, with no vendor's key.
pub fn is_self_hosted(provider: &str) -> bool {
    VENDORS
        .iter()
        .any(|vendor| vendor.name == provider && !vendor.needs_key)
}

/// How long to try.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    pub max_retries: u32,
    pub request_timeout: Duration,
}

/// Makes the models of one run. Those on one server share its rate limits.
pub struct Connector<'a> {
    patience: Patience,
    variable: &'a dyn Fn(&str) -> Option<String>,
    limiters: HashMap<String, Arc<Limiter>>,
}

impl<'a> Connector<'a> {
    /// `variable` looks up keys.
    pub fn new(patience: Patience, variable: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self {
            patience,
            variable,
            limiters: HashMap::new(),
        }
    }

    /// Nothing is sent yet.
    pub fn connect(&mut self, connection: &Connection) -> Result<Arc<dyn Model>, InputError> {
        let (name, id) = connection.model.split_once(':').unwrap_or_default();
        let vendor = VENDORS.iter().find(|vendor| vendor.name == name);
        let vendor = vendor.ok_or_else(|| InputError::unknown("provider", name, providers()))?;
        connection.validate()?;
        let mut endpoint = vendor.endpoint(id, connection, self.variable)?;
        endpoint.hide_keys_in(&json!({"body": connection.body, "url": connection.base_url}));
        let server = endpoint.url.origin().ascii_serialization();
        let limiter = self.limiters.entry(server).or_default();
        limiter.tighten(connection);
        let chat = chat::Chat::new(id, connection, vendor.name == "groq", &endpoint);
        let transport = Transport::new(
            endpoint,
            Arc::clone(limiter),
            self.patience,
            connection,
            (vendor.api == Api::Anthropic).then_some(anthropic::MAX_TOKENS.into()),
        )?;
        let id = id.to_owned();
        let sampling = connection.sampling();
        Ok(match vendor.api {
            Api::Chat => adapter::model(chat, transport),
            Api::Responses => adapter::model(responses::Responses { id, sampling }, transport),
            Api::Anthropic => adapter::model(anthropic::Anthropic { id, sampling }, transport),
            Api::Gemini => adapter::model(gemini::Gemini { sampling }, transport),
        })
    }
}
