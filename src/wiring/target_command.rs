//! Starts `--target-command`, and adds its targets and cases to the program's own.

use serde_json::json;
use tripline_core::input::InputError;
use tripline_results::store::Run;

use super::trust::{self, Consent};
use crate::registry::Additions;
use crate::settings::Loaded;

/// The same as [`add`], for the settings of a stored run, which may have come from elsewhere.
pub async fn add_for(
    run: &Run,
    consent: &Consent,
    additions: Additions,
    loaded: &Loaded,
) -> Result<Additions, InputError> {
    if let Some(line) = &loaded.settings.target_command {
        trust::require_parts(run, &[json!({"command": line})], &[], consent)?;
    }
    add(additions, loaded).await
}

#[cfg(feature = "bridge")]
pub async fn add(mut additions: Additions, loaded: &Loaded) -> Result<Additions, InputError> {
    use tripline_bridge::target_command::{Command, start};

    use super::models;

    let settings = &loaded.settings;
    let Some(line) = &settings.target_command else {
        return Ok(additions);
    };
    let names = settings
        .models
        .iter()
        .flatten()
        .chain(&settings.agent_model);
    let command = Command {
        line: line.clone(),
        models: names
            .map(|name| models::connection(settings, name).model)
            .collect(),
        timeout: settings.timeout.map(|seconds| seconds.0),
    };
    let brought = start(command).await.map_err(|error| {
        let keys = models::keys_in(settings);
        error
            .with_cause(|cause| keys.hide_all(cause))
            .at(loaded.place("target_command", &[]))
    })?;
    additions
        .targets
        .extend(brought.targets.into_iter().map(Ok));
    additions.command_cases = brought.cases;
    Ok(additions)
}

#[cfg(not(feature = "bridge"))]
pub async fn add(additions: Additions, loaded: &Loaded) -> Result<Additions, InputError> {
    match loaded.settings.target_command {
        Some(_) => Err(crate::registry::without_bridge().at(loaded.place("target_command", &[]))),
        None => Ok(additions),
    }
}
