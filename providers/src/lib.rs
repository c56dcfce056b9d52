//! Model APIs: one adapter to a file, over one transport.

mod adapter;
mod address;
mod agents_choice;
mod anthropic;
mod chat;
mod connect;
mod connected;
mod connection;
mod credentials;
mod ending;
mod endpoint;
mod fault;
mod filter;
mod forward;
mod gemini;
pub mod http;
mod limiter;
mod offer;
mod patience;
mod responses;
mod token;
mod transport;
mod usage;
mod vendor;

use std::sync::Arc;

use tripline_core::input::InputError;
use tripline_core::keys::Variables;
use tripline_core::model::Model;

use agents_choice::AgentsChoice;
use connect::Shared;
use vendor::{VENDORS, Vendor};

pub use connection::Connection;
pub use endpoint::without_credentials;
pub use patience::Patience;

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
pub struct Connector(Shared);

impl Connector {
    /// With `is_dry`, no model will be called, and so no key is needed.
    pub fn new(patience: Patience, variables: Variables, is_dry: bool) -> Self {
        Self(Shared {
            patience,
            variables,
            is_dry,
            limiters: Arc::default(),
        })
    }

    /// Whichever model an agent asks for, with the user's general settings.
    pub fn agents_choice(&self, connection: &Connection) -> Arc<dyn Model> {
        Arc::new(AgentsChoice::new(connection.clone(), self.0.clone()))
    }

    /// Gives the model, and its connection with the address that was found for it. Nothing is
    /// sent yet.
    pub fn connect(
        &mut self,
        connection: &Connection,
    ) -> Result<(Arc<dyn Model>, Connection), InputError> {
        let (name, id) = connection.model.split_once(':').unwrap_or_default();
        let vendor = Vendor::serving(name, id);
        let vendor = vendor.ok_or_else(|| InputError::unknown("provider", name, providers()))?;
        let located = address::located(&vendor, connection, &self.0.variables)?;
        Ok((self.0.connect(&vendor, id, &located)?, located))
    }
}
