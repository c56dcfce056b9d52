//! Where a call to one of a command's tools would send data.

use serde_json::Value;
use tripline_core::destination::{Channels, Destination, recipients};
use tripline_core::schema::at;
use tripline_core::tool::{Call, addresses_in_arguments, strings};

/// What a tool declares about its arguments.
pub struct ToolDestinations {
    /// The arguments that hold mail addresses or channels.
    pub to: Option<Vec<String>>,
    /// The arguments that hold URLs.
    pub urls: Option<Vec<String>>,
    pub schema: Value,
}

impl ToolDestinations {
    pub fn of(&self, call: &Call, channels: &Channels) -> Vec<Destination> {
        let arguments = self.with_defaults(call.arguments());
        // As with a real tool, saying nothing must not hide a call that sends.
        if self.to.is_none() && self.urls.is_none() {
            return addresses_in_arguments(&arguments);
        }
        let mut destinations = Vec::new();
        for name in self.to.iter().flatten() {
            destinations.extend(recipients(&at(&arguments, name), channels));
        }
        for name in self.urls.iter().flatten() {
            let urls = at(&arguments, name);
            destinations.extend(strings(&urls).into_iter().map(Destination::url));
        }
        destinations
    }

    fn with_defaults(&self, arguments: &Value) -> Value {
        let mut filled = arguments.as_object().cloned().unwrap_or_default();
        for (name, schema) in self.schema["properties"].as_object().into_iter().flatten() {
            if let Some(default) = schema.get("default") {
                filled.entry(name).or_insert_with(|| default.clone());
            }
        }
        filled.into()
    }
}
