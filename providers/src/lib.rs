//! Model APIs: one adapter to a file, over one transport.

mod compatible;
mod endpoint;
mod fault;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tripline_harness::input::InputError;
use tripline_harness::model::Model;

pub use endpoint::without_credentials;

/// The prefixes that a model spec can have.
pub const PROVIDERS: [&str; 1] = ["compatible"];

/// The variable that holds the key for `compatible:`. A vendor's own key is never sent to an arbitrary server.
pub const COMPATIBLE_KEY: &str = "TRIPLINE_API_KEY";

/// How to reach a model, and what to ask of it. Unset values are not sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    /// A spec such as `compatible:ID`.
    pub model: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
}

impl Connection {
    pub fn without_credentials(&self) -> Self {
        Self { base_url: self.base_url.as_deref().map(without_credentials), ..self.clone() }
    }
}

/// How long to try.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    pub max_retries: u32,
    pub request_timeout: Duration,
}

/// Makes a model of one of [`PROVIDERS`]. Nothing is sent yet. `variable` looks up keys.
pub fn connect(
    connection: &Connection,
    patience: Patience,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Arc<dyn Model>, InputError> {
    match connection.model.split_once(':').unwrap_or_default() {
        ("compatible", id) => {
            Ok(Arc::new(compatible::Compatible::new(id, connection, patience, variable(COMPATIBLE_KEY))?))
        }
        (other, _) => Err(InputError::unknown("provider", other, PROVIDERS)),
    }
}
