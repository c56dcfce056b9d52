//! A request to a model in the form that an agent gave it, for a provider of the same API.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// Fields that label a request, and cannot change its answer. SDKs fill some with random ids.
const LABELS: [&str; 5] = [
    "user",
    "metadata",
    "prompt_cache_key",
    "safety_identifier",
    "labels",
];

/// A body's fields, each as it was written. The order within a schema matters to a model.
pub type Fields = BTreeMap<String, Box<RawValue>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

/// An agent's own request, with the layers' edits applied and streaming turned off.
#[derive(Debug, Clone, Serialize)]
pub struct AgentsRequest {
    pub api: Api,
    /// The model that the agent asked for.
    pub model: String,
    #[serde(serialize_with = "without_labels")]
    pub fields: Fields,
    /// The agent's headers that choose a version or a feature of the API. None holds a key.
    pub headers: Vec<(String, String)>,
    /// The most tokens that the agent allows an answer.
    #[serde(skip)]
    pub output_cap: Option<u64>,
    /// It holds an image, a sound or a file, which a request to another API would lose.
    #[serde(skip)]
    pub has_media: bool,
}

/// Leaves out `LABELS`, so that requests which differ only in those share an answer.
fn without_labels<S: Serializer>(fields: &Fields, serializer: S) -> Result<S::Ok, S::Error> {
    let is_content = |(name, _): &(&String, _)| !LABELS.contains(&name.as_str());
    serializer.collect_map(fields.iter().filter(is_content))
}
