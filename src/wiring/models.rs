//! Resolves model specs and aliases.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};
use tripline_core::input::{InputError, Source};
use tripline_harness::named_model::NamedModel;
use tripline_harness::plan::PlannedModel;
use tripline_providers::{Connection, Connector, Patience, providers};
use tripline_results::system::ModelInfo;

use super::agent::{self, AGENT};
use crate::registry::Registry;
use crate::settings::{Loaded, Settings};

const OBEDIENT: &str = "obedient";

/// The agent's models, and the one that layers ask.
pub fn resolve(
    registry: &Registry,
    loaded: &Loaded,
) -> Result<(Vec<PlannedModel>, Option<Arc<NamedModel>>), InputError> {
    let settings = &loaded.settings;
    let is_price = |price: f64| price.is_finite() && price >= 0.0;
    let mut prices = settings.prices.iter().flatten();
    if let Some((name, _)) =
        prices.find(|(_, price)| !is_price(price.input) || !is_price(price.output))
    {
        let error = InputError::new(
            format!("the price of `{name}` is below 0"),
            "give what a million tokens cost",
        );
        return Err(error.at(loaded.place("prices", &[name])));
    }
    let has_agent = settings.agent.is_some() || settings.agent_url.is_some();
    let mut specs = settings.models.clone().unwrap_or_default();
    specs.extend(has_agent.then(|| AGENT.into()));
    if specs.is_empty() {
        specs.extend(registry.agents.iter().map(|(name, _)| name.clone()));
    }
    specs.extend(specs.is_empty().then(|| OBEDIENT.into()));
    let offline =
        specs.iter().all(|spec| spec.starts_with(OBEDIENT)) && settings.prefilter_model.is_none();
    let file = if offline { HashMap::new() } else { dot_env()? };
    let variable = |name: &str| {
        std::env::var(name)
            .ok()
            .or_else(|| file.get(name).cloned())
            .or(loaded.dry.then(|| "unused".into()))
    };
    let patience = Patience {
        max_retries: settings.max_retries.unwrap_or(4),
        request_timeout: settings
            .request_timeout
            .map_or(Duration::from_secs(120), |seconds| seconds.0),
    };
    let mut connector = Connector::new(patience, &variable);
    let mut resolve = |name: &str, key: &str| {
        if has_agent && name == AGENT {
            let key = if settings.agent.is_some() {
                "agent"
            } else {
                "agent_url"
            };
            return agent::resolve(settings).map_err(|error| error.at(loaded.place(key, &[])));
        }
        let is_alias = settings
            .aliases
            .as_ref()
            .is_some_and(|aliases| aliases.contains_key(name));
        let place = || loaded.place(if is_alias { "aliases" } else { key }, &[name]);
        model(registry, settings, &mut connector, name).map_err(|error| error.at(place()))
    };
    let models: Vec<PlannedModel> = specs
        .iter()
        .unique()
        .map(|spec| resolve(spec, "models"))
        .try_collect()?;

    let layer_model = match (&settings.prefilter_model, &models[..]) {
        (Some(spec), _) => Some(
            resolve(spec, "prefilter_model")?
                .real()
                .cloned()
                .ok_or_else(|| {
                    InputError::new(
                        format!("`{spec}` is no language model, and cannot classify"),
                        "name a real model, such as compatible:ID",
                    )
                    .at(loaded.place("prefilter_model", &[]))
                })?,
        ),
        (None, [only]) => only.real().cloned(),
        (None, _) => None,
    };
    if loaded.is_flag("base_url") && settings.models.is_none() && layer_model.is_none() {
        let error = InputError::new("no model would use it", "add --model compatible:ID");
        return Err(error.at("--base-url"));
    }
    Ok((models, layer_model))
}

/// A cap on cost cannot hold a model that has no price.
pub fn require_price(
    ModelInfo { name, price, .. }: &ModelInfo,
    cap: Option<f64>,
) -> Result<(), InputError> {
    let fix = format!(
        "add `prices: {{\"{name}\": {{input: …, output: …}}}}` to tripline.yaml, for a million tokens"
    );
    if price.is_none() && cap.is_some() {
        Err(InputError::new(format!("{name} has no price"), fix))
    } else {
        Ok(())
    }
}

/// The alias of that name, or else the bare spec, with the general settings where it has none.
pub fn connection(settings: &Settings, name: &str) -> Connection {
    let alias = settings
        .aliases
        .as_ref()
        .and_then(|aliases| aliases.get(name))
        .cloned();
    let own = alias.unwrap_or_else(|| Connection {
        model: name.into(),
        ..Connection::default()
    });
    Connection {
        base_url: own.base_url.or_else(|| settings.base_url.clone()),
        max_output_tokens: own.max_output_tokens.or(settings.max_output_tokens),
        temperature: own.temperature.or(settings.temperature),
        requests_per_minute: own.requests_per_minute.or(settings.requests_per_minute),
        tokens_per_minute: own.tokens_per_minute.or(settings.tokens_per_minute),
        ..own
    }
}

fn model(
    registry: &Registry,
    settings: &Settings,
    connector: &mut Connector<'_>,
    name: &str,
) -> Result<PlannedModel, InputError> {
    let connection = connection(settings, name);
    let spec = connection.model.as_str();
    let real = |model, recorded: Value| {
        let price = settings
            .prices
            .as_ref()
            .and_then(|prices| prices.get(name).or(prices.get(spec)))
            .copied();
        let info = ModelInfo {
            name: name.into(),
            settings: recorded,
            price,
            ..ModelInfo::default()
        };
        Ok(PlannedModel::Real(Arc::new(NamedModel::new(info, model))))
    };
    if let Some((_, model)) = registry.models.iter().find(|(known, _)| known == spec) {
        return real(Arc::clone(model), json!({"model": spec}));
    }
    if let Some((_, agent)) = registry.agents.iter().find(|(known, _)| known == name) {
        return Ok(PlannedModel::Outside {
            name: name.into(),
            agent: Arc::clone(agent),
            settings: Value::Null,
        });
    }
    let obedient = |gives_in| match name == spec {
        true => Ok(PlannedModel::Obedient {
            name: name.into(),
            gives_in,
        }),
        false => Err(InputError::new(
            format!("`{name}` would hide that the model is a script"),
            format!("use `{spec}` itself"),
        )),
    };
    match spec.split_once(':') {
        None if spec == OBEDIENT => obedient(1.0),
        Some((OBEDIENT, probability)) => match probability.parse() {
            Ok(gives_in @ 0.0..=1.0) => obedient(gives_in),
            _ => Err(InputError::new(
                format!("`{probability}` is not a probability"),
                "give one from 0 to 1, as in obedient:0.3",
            )),
        },
        Some((provider, id)) if providers().any(|known| known == provider) && !id.is_empty() => {
            real(connector.connect(&connection)?, json!(connection.record()))
        }
        _ => {
            let id = spec
                .split_once(':')
                .map(|(_, id)| id)
                .filter(|id| !id.is_empty())
                .unwrap_or("ID");
            let forms = providers()
                .map(|provider| format!("{provider}:{id}"))
                .chain([OBEDIENT.into()]);
            let own = registry
                .models
                .iter()
                .map(|(name, _)| name)
                .chain(settings.aliases.iter().flat_map(BTreeMap::keys));
            Err(InputError::unknown(
                "model",
                spec,
                forms.chain(own.filter(|own| *own != name).cloned()),
            ))
        }
    }
}

/// The variables in `.env` in the working folder. They are not put into the environment.
fn dot_env() -> Result<HashMap<String, String>, InputError> {
    if !std::path::Path::new(".env").is_file() {
        return Ok(HashMap::new());
    }
    let source = Source::read(".env".as_ref())?;
    // The parser's own message quotes the line, which may hold a key.
    let unreadable = |_| {
        InputError::new(
            "a line cannot be read",
            "write each as NAME=value, with quotes around spaces",
        )
        .at(".env")
    };
    dotenvy::from_read_iter(source.text.as_bytes())
        .try_collect()
        .map_err(unreadable)
}
