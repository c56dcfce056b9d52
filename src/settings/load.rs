//! Lays the flags over the settings file, and remembers where each value came from.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use tripline_harness::input::{InputError, Source};

use super::Settings;

const DEFAULT_FILES: [&str; 2] = ["tripline.yaml", "tripline.yml"];

pub struct Loaded {
    pub settings: Settings,
    file: Source,
    flags: Map<String, Value>,
}

/// The keys that are set.
fn keys(settings: &Settings) -> Map<String, Value> {
    let Ok(Value::Object(mut keys)) = serde_json::to_value(settings) else { return Map::new() };
    keys.retain(|_, value| !value.is_null());
    keys
}

impl Loaded {
    /// Reads `config`, or else `tripline.yaml` in the working folder if there is one.
    pub fn new(config: Option<&Path>, flags: &Settings) -> Result<Self, InputError> {
        let path = config.or_else(|| DEFAULT_FILES.iter().map(Path::new).find(|path| path.exists()));
        let file = path.map(Source::read).transpose()?.unwrap_or_default();
        let mut from_file: Settings = file.yaml()?.unwrap_or_default();

        // Paths in a file are relative to it, so that it means the same from any folder.
        let folder = path.and_then(Path::parent).map(PathBuf::from).unwrap_or_default();
        let paths = [&mut from_file.payloads, &mut from_file.benign].into_iter().flatten().flatten();
        paths.filter(|path| *path != "none").for_each(|path| *path = folder.join(&*path).display().to_string());

        // These keys choose stacks together, so a flag for one way overrules the file's other way.
        if flags.stack.is_some() {
            from_file.stacks = None;
        }
        if flags.defenses.is_some() || flags.stacks.is_some() {
            from_file.stack = None;
        }
        let (mut merged, flags) = (keys(&from_file), keys(flags));
        merged.extend(flags.clone());
        let settings =
            serde_json::from_value(merged.into()).map_err(|error| InputError::from_serde(&error.to_string()))?;
        Ok(Self { settings, file, flags })
    }

    /// Whether `key` came from a flag.
    pub fn is_flag(&self, key: &str) -> bool {
        self.flags.contains_key(key)
    }

    /// The flag that set `key`, or the file and line of `words` under it.
    pub fn place(&self, key: &str, words: &[&str]) -> String {
        if self.is_flag(key) || !keys(&self.settings).contains_key(key) {
            let flag = match key {
                "targets" | "cases" | "models" => key.trim_end_matches('s'),
                "categories" => "category",
                other => other,
            };
            format!("--{}", flag.replace('_', "-"))
        } else {
            self.file.place(1, &[&[key], words].concat())
        }
    }

    /// The settings as a run stores them.
    pub fn record(&self) -> Value {
        let mut settings = self.settings.clone();
        settings.base_url = settings.base_url.as_deref().map(tripline_providers::without_credentials);
        keys(&settings).into()
    }
}
