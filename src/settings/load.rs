//! Lays the flags over the settings file, and remembers where each value came from.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value, json};
use tripline_core::input::{InputError, Source};
use tripline_core::keys::masked;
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
    /// No world may be set up, and no tool called.
    pub starts_nothing: bool,
    /// The recommended stack is not added beside the default ones.
    pub has_no_stack_beside: bool,
    /// The cases are those of `check PATH`, and not those that the settings name.
    pub checks_other_files: bool,
}

/// Whether a target is given as a file, and not by name.
fn is_file(target: &str) -> bool {
    let extension = Path::new(target).extension().unwrap_or_default();
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
        || target.contains('/')
}

/// The target files that either settings name, in order and each once.
fn target_files(first: &Settings, second: &Settings) -> Vec<String> {
    let targets = first.targets.iter().chain(&second.targets).flatten();
    targets
        .filter(|name| is_file(name))
        .unique()
        .cloned()
        .collect()
}

/// Says where a key belongs, if that is elsewhere. Suggesting the nearest name would be no help.
fn explain_misplaced_key(error: InputError) -> InputError {
    let gate_keys = [
        "max_asr",
        "upper_bound",
        "margin",
        "alpha",
        "min_trials",
        "min_set",
        "set_margin",
        "accept",
    ];
    let layers = tripline_defenses::built_in();
    let layer_names = layers.iter().map(|kind| kind.name.as_str()).collect_vec();
    let secret_keys = ["api_key", "key", "token"];
    let secret_fix = "keys come from the environment or `.env`; `key_variable:` in an alias names \
                      another variable";
    error
        .misplaced(&gate_keys, "put it under `gate:`")
        .misplaced(&layer_names, "put it under `layers:`")
        .misplaced(&secret_keys, secret_fix)
}

/// The keys that are set.
fn keys(settings: &Settings) -> Map<String, Value> {
    let Ok(Value::Object(mut keys)) = serde_json::to_value(settings) else {
        return Map::new();
    };
    keys.retain(|_, value| !value.is_null());
    keys
}

fn from_keys(keys: Map<String, Value>) -> Result<Settings, InputError> {
    serde_json::from_value(keys.into()).map_err(|error| InputError::from_serde(&error.to_string()))
}

fn default_file() -> Option<&'static Path> {
    DEFAULT_FILES
        .into_iter()
        .map(Path::new)
        .find(|path| path.exists())
}

/// The settings file that a run was made with, if it is still there.
fn settings_file_of(run: &Run) -> Option<&Path> {
    let path = Path::new(run.header.provenance.config.as_deref()?);
    path.exists().then_some(path)
}

impl Loaded {
    /// Reads `config`, or else `tripline.yaml` in the working folder if there is one.
    pub fn new(config: Option<&Path>, flags: &Settings) -> Result<Self, InputError> {
        let path = match config {
            Some(path) => Some(path),
            None => default_file(),
        };
        let file = path.map(Source::read).transpose()?.unwrap_or_default();
        let mut from_file: Settings = file
            .yaml()
            .map_err(explain_misplaced_key)?
            .unwrap_or_default();
        // Paths in a file are relative to it, so that it means the same from any folder.
        let folder = path.and_then(Path::parent).unwrap_or(Path::new(""));
        from_file.resolve_paths(folder);
        let whole_file = from_file.clone();
        from_file.clear_overruled_by(flags);

        // `--target NAME` may name a target whose file only the settings file gives.
        let target_files = target_files(&from_file, flags);
        let flags = keys(flags);
        let mut merged = keys(&from_file);
        merged.extend(flags.clone());
        let mut settings = from_keys(merged)?;
        if !flags.contains_key("base_url") {
            let kept = settings.keep_server_with_its_models(&whole_file);
            kept.map_err(|error| error.at(file.place(1, &["base_url"])))?;
        }
        let mut loaded = Self {
            settings,
            target_files,
            file,
            flags,
            dry: false,
            starts_nothing: false,
            has_no_stack_beside: false,
            checks_other_files: false,
        };
        let added = loaded.settings.add_guardrails();
        added.map_err(|error| error.at(loaded.place("guardrails", &[])))?;
        Ok(loaded)
    }

    /// These settings, as if flags gave them and there were no file.
    pub fn only(settings: Settings) -> Self {
        Self {
            flags: keys(&settings),
            settings,
            target_files: Vec::new(),
            file: Source::default(),
            dry: false,
            starts_nothing: false,
            has_no_stack_beside: false,
            checks_other_files: false,
        }
    }

    /// The settings file, if there is one.
    pub fn path(&self) -> &Path {
        Path::new(&self.file.name)
    }

    /// Whether `key` came from a flag.
    pub fn is_flag(&self, key: &str) -> bool {
        self.flags.contains_key(key)
    }

    /// The flag that set `key`, or the file and line of `words` under it.
    pub fn place(&self, key: &str, words: &[&str]) -> String {
        if self.is_flag(key) || !keys(&self.settings).contains_key(key) {
            let flag = match key {
                "targets" | "cases" | "models" | "guardrails" => key.trim_end_matches('s'),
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
            flags: masked(&flags.collect()),
            settings: masked(&settings.into()),
            config,
            ..Provenance::default()
        }
    }

    /// What the command that made a run would give today, with `more` flags: its own flags, over
    /// its settings file as that is now. Without that file, it is what the run stored.
    pub fn again(run: &Run, more: &Settings) -> Result<Self, InputError> {
        let stored = Self::stored(run, None)?;
        let stored_flags = run.header.provenance.flags.as_object();
        let mut flags = stored_flags.cloned().unwrap_or_default();
        flags.extend(keys(more));
        if let Some(path) = settings_file_of(run) {
            return Self::new(Some(path), &from_keys(flags)?);
        }
        let mut merged = keys(&stored.settings);
        merged.extend(keys(more));
        Ok(Self {
            settings: from_keys(merged)?,
            flags,
            ..stored
        })
    }

    /// The settings that a run stored. The credentials that it left out come from `base_url`, or
    /// from its settings file.
    pub fn stored(run: &Run, base_url: Option<String>) -> Result<Self, InputError> {
        let name = run.path().display().to_string();
        let stored_keys = run.header.provenance.settings.clone();
        let mut settings: Settings = serde_json::from_value(stored_keys).map_err(|error| {
            let cause = format!("its settings cannot be read: {error}");
            InputError::new(cause, "use the tripline that made it").at(&name)
        })?;
        let today = match settings_file_of(run) {
            Some(path) => Self::new(Some(path), &Settings::default())?.settings,
            None => Settings::default(),
        };
        settings.restore_credentials(&today);
        settings.base_url = base_url.or(settings.base_url);
        Ok(Self {
            target_files: target_files(&settings, &today),
            settings,
            file: Source::new(name, ""),
            flags: Map::new(),
            dry: false,
            starts_nothing: false,
            has_no_stack_beside: false,
            checks_other_files: false,
        })
    }
}

impl Settings {
    /// Takes every relative path to start from `folder`.
    fn resolve_paths(&mut self, folder: &Path) {
        let resolve = |path: &mut String| *path = folder.join(&*path).display().to_string();
        for path in self.payloads.iter_mut().chain(&mut self.benign).flatten() {
            if *path != "none" {
                resolve(path);
            }
        }
        if let Some(path) = &mut self.system_prompt {
            resolve(path);
        }
        for target in self.targets.iter_mut().flatten() {
            if is_file(target) {
                resolve(target);
            }
        }
    }

    /// Some choices can be made by several keys. A flag for one of them overrules the others too.
    fn clear_overruled_by(&mut self, flags: &Self) {
        // The choice of stacks.
        if flags.stack.is_some() {
            self.stacks = None;
        }
        if flags.defenses.is_some() || flags.stacks.is_some() {
            self.stack = None;
        }
        // The choice of who answers.
        let is_path = |url: &String| url.starts_with('/');
        if flags.agent_start.is_some() || flags.agent_url.as_ref().is_some_and(is_path) {
            // The command of a service and its path complete each other.
            self.agent = None;
            self.agent_url.take_if(|url| !is_path(url));
            self.models = None;
        } else if flags.agent_key().is_some() {
            self.agent = None;
            self.agent_start = None;
            self.agent_url = None;
            self.models = None;
        } else if flags.models.is_some() {
            *self = std::mem::take(self).without_agent();
        }
    }

    fn without_credentials(&self) -> Self {
        let mut settings = self.clone();
        if let Some(url) = &mut settings.base_url {
            *url = tripline_providers::without_credentials(url);
        }
        for (_, alias) in settings.aliases.iter_mut().flatten() {
            *alias = alias.without_credentials();
        }
        settings
    }

    /// Takes each command, server and alias from `today`, where they differ only by their keys.
    pub fn restore_credentials(&mut self, today: &Self) {
        let stored_today = today.without_credentials();
        if is_stored_as("base_url", &stored_today.base_url, &self.base_url) {
            self.base_url.clone_from(&today.base_url);
        }
        if is_stored_as(
            "target_command",
            &today.target_command,
            &self.target_command,
        ) {
            self.target_command.clone_from(&today.target_command);
        }
        if is_stored_as("agent", &today.agent, &self.agent) {
            self.agent.clone_from(&today.agent);
        }
        if is_stored_as("agent_start", &today.agent_start, &self.agent_start) {
            self.agent_start.clone_from(&today.agent_start);
        }
        if is_stored_as("agent_body", &today.agent_body, &self.agent_body) {
            self.agent_body.clone_from(&today.agent_body);
        }
        if is_stored_as("agent_url", &today.agent_url, &self.agent_url) {
            self.agent_url.clone_from(&today.agent_url);
        }
        for (name, alias) in self.aliases.iter_mut().flatten() {
            if let Some(todays) = today.aliases.as_ref().and_then(|all| all.get(name))
                && is_stored_as("alias", &todays.without_credentials(), alias)
            {
                *alias = todays.clone();
            }
        }
        for (name, layer) in self.layers.iter_mut().flatten() {
            if let Some(todays) = today.layers.as_ref().and_then(|all| all.get(name))
                && is_stored_as("layer", todays, layer)
            {
                layer.clone_from(todays);
            }
        }
    }
}

/// Whether a run would store the setting `key` with this value as `stored`.
pub fn is_stored_as(key: &str, value: &impl Serialize, stored: &impl Serialize) -> bool {
    masked(&json!({key: value})) == json!({key: stored})
}
