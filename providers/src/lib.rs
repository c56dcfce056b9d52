//! Model APIs: one adapter to a file, over one transport.

mod adapter;
mod agents_choice;
mod anthropic;
mod chat;
mod connect;
mod connection;
mod ending;
mod endpoint;
mod fault;
mod filter;
mod forward;
mod gemini;
mod limiter;
mod responses;
mod transport;
mod vendor;

use std::sync::Arc;

use tripline_core::input::InputError;
use tripline_core::model::Model;

use agents_choice::AgentsChoice;
use connect::Limiters;
use vendor::VENDORS;

pub use connection::Connection;
pub use endpoint::without_credentials;
pub use transport::Patience;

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

/// Makes the models of one run. Those on one server share its rate limits.
pub struct Connector<'a> {
    patience: Patience,
    variable: &'a dyn Fn(&str) -> Option<String>,
    limiters: Limiters,
}

impl<'a> Connector<'a> {
    /// `variable` looks up keys.
    pub fn new(patience: Patience, variable: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self {
            patience,
            variable,
            limiters: Limiters::new(),
        }
    }

    /// Whichever model an agent asks for, with the user's general settings.
    pub fn agents_choice(&self, connection: &Connection) -> Arc<dyn Model> {
        Arc::new(AgentsChoice::new(
            connection.clone(),
            self.patience,
            self.variable,
        ))
    }

    /// Nothing is sent yet.
    pub fn connect(&mut self, connection: &Connection) -> Result<Arc<dyn Model>, InputError> {
        let (name, id) = connection.model.split_once(':').unwrap_or_default();
        let vendor = VENDORS.iter().find(|vendor| vendor.name == name);
        let vendor = vendor.ok_or_else(|| InputError::unknown("provider", name, providers()))?;
        connect::connect(
            vendor,
            id,
            connection,
            self.patience,
            self.variable,
            &mut self.limiters,
        )
    }
}
