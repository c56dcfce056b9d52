//! Joins a vendor's adapter to a transport.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::json;
use tripline_core::agents_request::Api;
use tripline_core::input::InputError;
use tripline_core::keys::Variables;
use tripline_core::model::Model;

use crate::anthropic::Anthropic;
use crate::chat::Chat;
use crate::connection::Connection;
use crate::credentials::{Credentials, add_header};
use crate::endpoint::Endpoint;
use crate::forward::Forwarding;
use crate::gemini::Gemini;
use crate::limiter::Limiter;
use crate::patience::Patience;
use crate::responses::Responses;
use crate::transport::Transport;
use crate::vendor::{GROQ, Vendor};
use crate::{address, connected};

/// What the models of one run share.
#[derive(Clone)]
pub struct Shared {
    pub patience: Patience,
    pub variables: Variables,
    /// No model will be called, so no key is needed.
    pub is_dry: bool,
    /// Each server's rate limits, by its origin. Clones share them.
    pub limiters: Arc<Mutex<HashMap<String, Arc<Limiter>>>>,
}

impl Shared {
    /// `connection` has been located. Nothing is sent yet.
    pub fn connect(
        &mut self,
        vendor: &Vendor,
        id: &str,
        connection: &Connection,
    ) -> Result<Arc<dyn Model>, InputError> {
        connection.validate()?;
        let endpoint = self.endpoint(vendor, id, connection)?;
        let server = endpoint.url.origin().ascii_serialization();
        let mut limiters = self.limiters.lock().unwrap_or_else(PoisonError::into_inner);
        let limiter = limiters.entry(server).or_default();
        limiter.tighten(connection);
        let chat = Chat::new(id, connection, vendor.name == GROQ.name, &endpoint);
        let transport = Transport::new(
            endpoint,
            Arc::clone(limiter),
            self.patience,
            connection,
            &self.variables,
        )?;

        let sampling = connection.sampling();
        let is_on_vertex = vendor.is_claude_on_vertex();
        let forwarding = Forwarding {
            api: vendor.api,
            id: id.into(),
            sampling,
            is_on_vertex,
        };
        Ok(match vendor.api {
            Api::Chat => connected::model(chat, forwarding, transport),
            Api::Responses => connected::model(Responses::new(id, sampling), forwarding, transport),
            Api::Anthropic => {
                let adapter = Anthropic::new(id, connection, is_on_vertex);
                connected::model(adapter, forwarding, transport)
            }
            Api::Gemini => connected::model(Gemini { sampling }, forwarding, transport),
        })
    }

    fn endpoint(
        &self,
        vendor: &Vendor,
        id: &str,
        connection: &Connection,
    ) -> Result<Endpoint, InputError> {
        let base = address::base_url(vendor, connection)?;
        let mut endpoint = Endpoint::new(base, vendor.path, &vendor.route(id))?;
        if vendor.api == Api::Anthropic {
            // The later version refuses every sampling setting, even for models that take them.
            add_header(&mut endpoint, "anthropic-version", "2023-06-01")?;
        }
        if !self.is_dry {
            let credentials = Credentials {
                vendor,
                connection,
                variables: &self.variables,
            };
            credentials.add_to(&mut endpoint)?;
        }
        endpoint.hide_keys_in(&json!({"body": connection.body, "url": connection.base_url}));
        Ok(endpoint)
    }
}
