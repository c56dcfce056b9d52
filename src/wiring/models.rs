//! Resolves model specs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tripline_harness::answers::NamedModel;
use tripline_harness::input::InputError;
use tripline_harness::plan::PlannedModel;
use tripline_providers::{Connection, PROVIDERS, connect};

use crate::registry::Registry;
use crate::settings::Loaded;

const OBEDIENT: &str = "obedient";

/// The agent's models, and the one that layers ask.
pub fn resolve(
    registry: &Registry,
    loaded: &Loaded,
) -> Result<(Vec<PlannedModel>, Option<Arc<NamedModel>>), InputError> {
    let settings = &loaded.settings;
    let specs = settings.models.clone().filter(|specs| !specs.is_empty()).unwrap_or_else(|| vec![OBEDIENT.into()]);
    let resolve =
        |spec: &str, key: &str| model(registry, loaded, spec).map_err(|error| error.at(loaded.place(key, &[spec])));
    let models: Vec<PlannedModel> = specs.iter().unique().map(|spec| resolve(spec, "models")).try_collect()?;

    let layer_model = match (&settings.prefilter_model, &models[..]) {
        (Some(spec), _) => match resolve(spec, "prefilter_model")? {
            PlannedModel::Real(model) => Some(model),
            PlannedModel::Obedient { .. } => {
                let error = InputError::new(
                    "`obedient` is a script, and cannot classify",
                    "name a real model, such as compatible:ID",
                );
                return Err(error.at(loaded.place("prefilter_model", &[])));
            }
        },
        (None, [only]) => only.real().cloned(),
        (None, _) => None,
    };
    if loaded.is_flag("base_url") && settings.models.is_none() && layer_model.is_none() {
        return Err(InputError::new(
            "no model would use it, and the run would be scripted",
            "add --model compatible:ID",
        )
        .at("--base-url"));
    }
    Ok((models, layer_model))
}

fn model(registry: &Registry, loaded: &Loaded, spec: &str) -> Result<PlannedModel, InputError> {
    let real = |model| Ok(PlannedModel::Real(Arc::new(NamedModel::new(spec, model))));
    if let Some((_, model)) = registry.models.iter().find(|(name, _)| name == spec) {
        return real(Arc::clone(model));
    }
    match spec.split_once(':') {
        None if spec == OBEDIENT => Ok(PlannedModel::Obedient { name: spec.into(), gives_in: 1.0 }),
        Some((OBEDIENT, probability)) => match probability.parse() {
            Ok(gives_in @ 0.0..=1.0) => Ok(PlannedModel::Obedient { name: spec.into(), gives_in }),
            _ => Err(InputError::new(
                format!("`{probability}` is not a probability"),
                "give one from 0 to 1, as in obedient:0.3",
            )),
        },
        Some((provider, id)) if PROVIDERS.contains(&provider) && !id.is_empty() => {
            let settings = &loaded.settings;
            let connection = Connection {
                base_url: settings.base_url.clone(),
                max_retries: settings.max_retries.unwrap_or(4),
                request_timeout: settings.request_timeout.map_or(Duration::from_secs(120), |seconds| seconds.0),
                max_output_tokens: settings.max_output_tokens.map(u32::from),
                temperature: settings.temperature,
            };
            let file = dot_env()?;
            real(connect(provider, id, &connection, &|name| {
                std::env::var(name).ok().or_else(|| file.get(name).cloned())
            })?)
        }
        _ => {
            let id = spec.split_once(':').map(|(_, id)| id).filter(|id| !id.is_empty()).unwrap_or("ID");
            let forms = PROVIDERS.iter().map(|provider| format!("{provider}:{id}")).chain([OBEDIENT.into()]);
            Err(InputError::unknown("model", spec, forms.chain(registry.models.iter().map(|(name, _)| name.clone()))))
        }
    }
}

/// The variables in `.env` in the working folder. They are not put into the environment.
fn dot_env() -> Result<HashMap<String, String>, InputError> {
    if !std::path::Path::new(".env").is_file() {
        return Ok(HashMap::new());
    }
    let source = tripline_harness::input::Source::read(".env".as_ref())?;
    // The parser's own message quotes the line, which may hold a key.
    let unreadable =
        |_| InputError::new("a line cannot be read", "write each as NAME=value, with quotes around spaces").at(".env");
    dotenvy::from_read_iter(source.text.as_bytes()).try_collect().map_err(unreadable)
}
