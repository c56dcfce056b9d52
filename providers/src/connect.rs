//! Joins a vendor's adapter to a transport.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;
use tripline_core::agents_request::Api;
use tripline_core::input::InputError;
use tripline_core::model::Model;

use crate::connection::Connection;
use crate::forward::Forwarding;
use crate::limiter::Limiter;
use crate::transport::{Patience, Transport};
use crate::vendor::Vendor;
use crate::{adapter, anthropic, chat, gemini, responses};

/// Each server's rate limits, by its origin.
pub type Limiters = HashMap<String, Arc<Limiter>>;

/// Nothing is sent yet. `variable` looks up keys.
pub fn connect(
    vendor: &Vendor,
    id: &str,
    connection: &Connection,
    patience: Patience,
    variable: &dyn Fn(&str) -> Option<String>,
    limiters: &mut Limiters,
) -> Result<Arc<dyn Model>, InputError> {
    connection.validate()?;
    let mut endpoint = vendor.endpoint(id, connection, variable)?;
    endpoint.hide_keys_in(&json!({"body": connection.body, "url": connection.base_url}));
    let server = endpoint.url.origin().ascii_serialization();
    let limiter = limiters.entry(server).or_default();
    limiter.tighten(connection);
    let chat = chat::Chat::new(id, connection, vendor.name == "groq", &endpoint);
    let transport = Transport::new(
        endpoint,
        Arc::clone(limiter),
        patience,
        connection,
        (vendor.api == Api::Anthropic).then_some(anthropic::MAX_TOKENS.into()),
    )?;

    let id = id.to_owned();
    let sampling = connection.sampling();
    let forwarding = Forwarding {
        api: vendor.api,
        id: id.clone(),
        sampling,
    };
    Ok(match vendor.api {
        Api::Chat => adapter::model(chat, forwarding, transport),
        Api::Responses => {
            adapter::model(responses::Responses { id, sampling }, forwarding, transport)
        }
        Api::Anthropic => {
            adapter::model(anthropic::Anthropic { id, sampling }, forwarding, transport)
        }
        Api::Gemini => adapter::model(gemini::Gemini { sampling }, forwarding, transport),
    })
}
