//! The model spec `own`: whichever model an agent asks for, at the provider of its API.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use tripline_core::agents_request::{AgentsRequest, Api};
use tripline_core::input::InputError;
use tripline_core::model::{Model, ModelError, Request, Turn, agents_own};

use crate::connect::{Limiters, connect};
use crate::connection::Connection;
use crate::transport::Patience;
use crate::vendor::{VENDORS, Vendor};

pub struct AgentsChoice {
    /// The user's general settings. Its `model` is not used.
    connection: Connection,
    patience: Patience,
    /// The keys and base URLs that the agent would have used.
    variables: HashMap<String, String>,
    connected: Mutex<Connected>,
}

#[derive(Default)]
struct Connected {
    models: HashMap<(Api, String), Arc<dyn Model>>,
    limiters: Limiters,
}

/// The provider that an API is at home with, and the variables in which SDKs look for its address.
fn home_of(api: Api) -> (&'static str, &'static [&'static str]) {
    match api {
        Api::Chat | Api::Responses => ("openai", &["OPENAI_API_BASE", "OPENAI_BASE_URL"]),
        Api::Anthropic => ("anthropic", &["ANTHROPIC_BASE_URL"]),
        Api::Gemini => ("gemini", &["GOOGLE_GEMINI_BASE_URL"]),
    }
}

impl AgentsChoice {
    pub fn new(
        connection: Connection,
        patience: Patience,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let addresses = [Api::Chat, Api::Anthropic, Api::Gemini].map(|api| home_of(api).1);
        let keys = VENDORS.iter().map(|vendor| vendor.keys);
        let names = keys.chain(addresses).flatten();
        let variables = names.filter_map(|name| Some((name.to_string(), variable(name)?)));
        Self {
            connection,
            patience,
            variables: variables.collect(),
            connected: Mutex::default(),
        }
    }

    fn model_for(&self, request: &AgentsRequest) -> Result<Arc<dyn Model>, InputError> {
        let mut connected = self
            .connected
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let key = (request.api, request.model.clone());
        if let Some(model) = connected.models.get(&key) {
            return Ok(Arc::clone(model));
        }
        let (name, address_variables) = home_of(request.api);
        let home = VENDORS.iter().find(|vendor| vendor.name == name);
        let mut vendor: Vendor = *home.expect("every API's provider is listed");
        vendor.api = request.api;

        let variable = |name: &str| self.variables.get(name).cloned();
        let mut addresses = address_variables.iter().filter_map(|name| variable(name));
        let mut connection = self.connection.clone();
        connection.model = format!("{name}:{}", request.model);
        connection.base_url = connection
            .base_url
            .or(addresses.find(|url| !url.is_empty()));
        // A server of the user's own may need no key.
        vendor.needs_key = connection.base_url.is_none();

        let model = connect(
            &vendor,
            &request.model,
            &connection,
            self.patience,
            &variable,
            &mut connected.limiters,
        )?;
        connected.models.insert(key, Arc::clone(&model));
        Ok(model)
    }
}

#[async_trait]
impl Model for AgentsChoice {
    async fn complete(&self, request: &Request<'_>) -> Result<Turn, ModelError> {
        let Some(own) = agents_own(request) else {
            let why = "`own` is the model that an agent asks for, and no agent made this request";
            return Err(ModelError::Fatal(why.into()));
        };
        let model = self.model_for(own);
        let model = model.map_err(|error| ModelError::Fatal(error.to_string()))?;
        model.complete(request).await
    }
}
