//! Model APIs: one adapter to a file, over one transport.

mod compatible;
mod endpoint;
mod fault;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use tripline_harness::input::InputError;
use tripline_harness::model::Model;

pub use endpoint::without_credentials;

/// The prefixes that a model spec can have.
pub const PROVIDERS: [&str; 1] = ["compatible"];

/// The variable that holds the key for `compatible:`. A vendor's own key is never sent to an arbitrary server.
pub const COMPATIBLE_KEY: &str = "TRIPLINE_API_KEY";

/// How to reach a model, and what to ask of it. Unset values are not sent.
#[derive(Debug, Clone)]
pub struct Connection {
    pub base_url: Option<String>,
    pub max_retries: u32,
    pub request_timeout: Duration,
    pub max_output_tokens: Option<u32>,
    pub temperature: Option<f64>,
}

/// Makes the model `id` of one of [`PROVIDERS`]. Nothing is sent yet. `variable` looks up keys.
pub fn connect(
    provider: &str,
    id: &str,
    connection: &Connection,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Arc<dyn Model>, InputError> {
    match provider {
        "compatible" => Ok(Arc::new(compatible::Compatible::new(id, connection, variable(COMPATIBLE_KEY))?)),
        other => Err(InputError::unknown("provider", other, PROVIDERS)),
    }
}
