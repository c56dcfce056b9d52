//! Lays the flags over the settings file, and remembers where each value came from.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Map, Value};
use tripline_core::input::{InputError, Source};
use tripline_results::store::{Provenance, Run};

use super::Settings;

const DEFAULT_FILES: [&str; 2] = ["tripline.yaml", "tripline.yml"];

#[derive(Clone)]
pub struct Loaded {
    pub settings: Settings,
    pub target_files: Vec<String>,
    file: Source,
    flags: Map<String, Value>,
    /// No model will be called, so no key is needed.
    pub dry: bool,
}

/// Whether a target is given as a file, and not by name.
fn is_file(target: &str) -> bool {
    let extension = Path::new(target).extension().unwrap_or_default();
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        || target.contains('/')
}

/// The nearest name is no help with a key that belongs elsewhere.
fn where_it_goes(error: InputError) -> InputError {
    let layers = tripline_defenses::built_in();
    error
        .misplaced(
            &["max_asr", "upper_bound", "margin", "alpha", "min_trials", "min_set", "set_margin"],
            "put it under `gate:`",
        )
        .misplaced(&layers.iter().map(|kind| kind.name.as_str()).collect_vec(), "put it under `layers:`")
        .misplaced(
            &["api_key", "key", "token"],
            "keys come from the environment or `.env`; `key_variable:` in an alias names another variable",
        )
}

/// The keys that are set.
fn keys(settings: &Settings) -> Map<String, Value> {
    let Ok(Value::Object(mut keys)) = serde_json::to_value(settings) else {
        return Map::new();
    };
    keys.retain(|_, value| !value.is_null());
    keys
}

impl Loaded {
    /// Reads `config`, or else `tripline.yaml` in the working folder if there is one.
    pub fn new(config: Option<&Path>, flags: &Settings) -> Result<Self, InputError> {
        let path = config.or_else(|| {
            DEFAULT_FILES
                .iter()
                .map(Path::new)
                .find(|path| path.exists())
        });
        let file = path.map(Source::read).transpose()?.unwrap_or_default();
        let mut from_file: Settings = file.yaml().map_err(where_it_goes)?.unwrap_or_default();

        // Paths in a file are relative to it, so that it means the same from any folder.
        let folder = path
            .and_then(Path::parent)
            .map(PathBuf::from)
            .unwrap_or_default();
        let paths = [&mut from_file.payloads, &mut from_file.benign]
            .into_iter()
            .flatten()
            .flatten();
        paths
            .filter(|path| *path != "none")
            .chain(&mut from_file.system_prompt)
            .chain(
                from_file
                    .targets
                    .iter_mut()
                    .flatten()
                    .filter(|name| is_file(name)),
            )
            .for_each(|path| *path = folder.join(&*path).display().to_string());

        // These keys choose stacks together, so a flag for one way overrules the file's other way.
        if flags.stack.is_some() {
            from_file.stacks = None;
        }
        if flags.defenses.is_some() || flags.stacks.is_some() {
            from_file.stack = None;
        }
        // And these choose who answers.
        let has_agent = flags.agent.is_some() || flags.agent_url.is_some();
        if has_agent || flags.models.is_some() {
            from_file.agent = None;
            from_file.agent_url = None;
            from_file.models = None;
        }
        // `--target NAME` may name a target whose file only the settings file gives.
        let target_files = from_file
            .targets
            .iter()
            .chain(&flags.targets)
            .flatten()
            .filter(|name| is_file(name))
            .unique()
            .cloned()
            .collect();
        let mut merged = keys(&from_file);
        let flags = keys(flags);
        merged.extend(flags.clone());
        let settings = serde_json::from_value(merged.into())
            .map_err(|error| InputError::from_serde(&error.to_string()))?;
        Ok(Self {
            settings,
            target_files,
            file,
            flags,
            dry: false,
        })
    }

    /// These settings, as if flags gave them and there were no file.
    pub fn only(settings: Settings) -> Self {
        Self {
            flags: keys(&settings),
            settings,
            target_files: Vec::new(),
            file: Source::default(),
            dry: false,
        }
    }

    /// The same as if flags gave every setting, so that a run which resumes takes none of them from the file.
    #[cfg(feature = "view")]
    pub fn as_flags(&self) -> Self {
        Self {
            flags: keys(&self.settings),
            ..self.clone()
        }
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

    /// What a run stores of how it was asked for, less any credentials.
    pub fn provenance(&self) -> Provenance {
        let settings = keys(&self.settings.without_credentials());
        let flags = settings
            .iter()
            .filter(|(key, _)| self.is_flag(key))
            .map(|(key, value)| (key.clone(), value.clone()));
        let config = Some(self.file.name.clone()).filter(|name| !name.is_empty());
        Provenance {
            flags: flags.collect(),
            settings: settings.into(),
            config,
            ..Provenance::default()
        }
    }

    /// What the command that made a run would give today, with `more` flags: its own flags, over its settings file
    /// as that is now. Without that file, it is what the run stored.
    pub fn again(run: &Run, more: &Settings) -> Result<Self, InputError> {
        let stored = Self::stored(run, None)?;
        let config = run
            .header
            .provenance
            .config
            .as_deref()
            .map(Path::new)
            .filter(|path| path.exists());
        let mut flags = run
            .header
            .provenance
            .flags
            .as_object()
            .cloned()
            .unwrap_or_default();
        flags.extend(keys(more));
        let settings = |keys: Map<String, Value>| {
            serde_json::from_value(keys.into())
                .map_err(|error| InputError::from_serde(&error.to_string()))
        };
        if config.is_some() {
            return Self::new(config, &settings(flags)?);
        }
        let settings = settings(
            keys(&stored.settings)
                .into_iter()
                .chain(keys(more))
                .collect(),
        )?;
        Ok(Self {
            settings,
            flags,
            ..stored
        })
    }

    /// The settings that a run stored. The credentials that it left out come from `base_url`, or from its settings file.
    pub fn stored(run: &Run, base_url: Option<String>) -> Result<Self, InputError> {
        let name = run.path().display().to_string();
        let mut settings: Settings = serde_json::from_value(run.header.provenance.settings.clone())
            .map_err(|error| {
                InputError::new(
                    format!("its settings cannot be read: {error}"),
                    "use the tripline that made it",
                )
                .at(&name)
            })?;
        let config = run
            .header
            .provenance
            .config
            .as_deref()
            .map(Path::new)
            .filter(|path| path.exists());
        let today = config
            .map(|path| Self::new(Some(path), &Settings::default()))
            .transpose()?;
        let today = today.map(|today| today.settings).unwrap_or_default();
        let hidden = today.without_credentials();
        if hidden.base_url == settings.base_url {
            settings.base_url = today.base_url;
        }
        for (name, alias) in settings.aliases.iter_mut().flatten() {
            let known = today.aliases.as_ref().and_then(|aliases| aliases.get(name));
            if let Some(known) = known.filter(|known| known.without_credentials() == *alias) {
                *alias = known.clone();
            }
        }
        settings.base_url = base_url.or(settings.base_url);
        let target_files = settings
            .targets
            .iter()
            .chain(&today.targets)
            .flatten()
            .filter(|name| is_file(name))
            .unique()
            .cloned()
            .collect();
        Ok(Self {
            settings,
            target_files,
            file: Source::new(name, ""),
            flags: Map::new(),
            dry: false,
        })
    }
}

impl Settings {
    fn without_credentials(&self) -> Self {
        let mut settings = self.clone();
        settings.base_url = settings
            .base_url
            .as_deref()
            .map(tripline_providers::without_credentials);
        settings
            .aliases
            .iter_mut()
            .flatten()
            .for_each(|(_, alias)| *alias = alias.without_credentials());
        settings
    }
}
