//! Resolves model specs and aliases.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};
use tripline_core::case::CaseHandle;
use tripline_core::input::InputError;
use tripline_core::keys::{Keys, Variables};
use tripline_core::model::Model;
use tripline_harness::named_model::NamedModel;
use tripline_harness::plan::PlannedModel;
use tripline_providers::{Connection, Connector, Patience, providers};
use tripline_results::system::ModelInfo;

use super::agent::{self, AGENT};
use crate::registry::Registry;
use crate::settings::{Loaded, OWN_MODEL, Settings};

const OBEDIENT: &str = "obedient";
const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(120);

/// The agent's models, and the one that layers ask.
pub fn resolve(
    registry: &Registry,
    loaded: &Loaded,
) -> Result<(Vec<PlannedModel>, Option<Arc<NamedModel>>), InputError> {
    let settings = &loaded.settings;
    validate_prices(loaded)?;
    let names = chosen_names(registry, settings);
    let mut resolver = Resolver {
        registry,
        loaded,
        connector: Connector::new(patience(settings), Variables::load(), loaded.dry),
    };

    let mut models = Vec::new();
    for name in names.iter().unique() {
        models.push(resolver.resolve(name, "models")?);
    }
    let layer_model = resolver.layer_model(&models)?;
    let names_model = settings.models.is_some() || settings.agent_model.is_some();
    if loaded.is_flag("base_url") && !names_model && layer_model.is_none() {
        let error = InputError::new("no model would use it", "add --model compatible:ID");
        return Err(error.at("--base-url"));
    }
    Ok((models, layer_model))
}

fn validate_prices(loaded: &Loaded) -> Result<(), InputError> {
    let is_valid = |amount: f64| amount.is_finite() && amount >= 0.0;
    for (name, price) in loaded.settings.prices.iter().flatten() {
        if !price.amounts().all(is_valid) {
            let error = InputError::new(
                format!("the price of `{name}` is below 0"),
                "give what a million tokens cost",
            );
            return Err(error.at(loaded.place("prices", &[name])));
        }
    }
    Ok(())
}

/// The models and the agent that the settings name. Failing those, the agents that the program
/// added, and failing those the scripted model.
pub fn chosen_names(registry: &Registry, settings: &Settings) -> Vec<String> {
    let mut names = settings.models.clone().unwrap_or_default();
    if settings.agent_key().is_some() {
        names.push(AGENT.into());
    }
    if names.is_empty() {
        names.extend(registry.agents.iter().map(|(name, _)| name.clone()));
    }
    if names.is_empty() {
        names.push(OBEDIENT.into());
    }
    names
}

fn patience(settings: &Settings) -> Patience {
    Patience {
        max_retries: settings.max_retries,
        request_timeout: settings
            .request_timeout
            .map_or(DEFAULT_REQUEST_TIMEOUT, |seconds| seconds.0),
    }
}

/// A cap on cost cannot hold a model that has no price.
pub fn require_price(model: &ModelInfo, cap: Option<f64>) -> Result<(), InputError> {
    if model.price.is_some() || cap.is_none() {
        return Ok(());
    }
    let name = &model.name;
    let fix = format!(
        "add `prices: {{\"{name}\": {{input: …, output: …}}}}` to tripline.yaml, for a million \
         tokens"
    );
    Err(InputError::new(format!("{name} has no price"), fix))
}

/// The alias of that name, or else the bare spec, with the general settings where it has none.
pub fn connection(settings: &Settings, name: &str) -> Connection {
    let base = alias(settings, name)
        .cloned()
        .unwrap_or_else(|| Connection {
            model: name.into(),
            ..Connection::default()
        });
    Connection {
        base_url: base.base_url.or_else(|| settings.base_url_for(&base.model)),
        max_output_tokens: base.max_output_tokens.or(settings.max_output_tokens),
        temperature: base.temperature.or(settings.temperature),
        requests_per_minute: base.requests_per_minute.or(settings.requests_per_minute),
        tokens_per_minute: base.tokens_per_minute.or(settings.tokens_per_minute),
        ..base
    }
}

fn alias<'a>(settings: &'a Settings, name: &str) -> Option<&'a Connection> {
    settings.aliases.as_ref()?.get(name)
}

/// Turns names into models. A name is an alias, or else a spec such as `openai:ID`.
struct Resolver<'a> {
    registry: &'a Registry,
    loaded: &'a Loaded,
    connector: Connector,
}

impl Resolver<'_> {
    /// The model that `prefilter_model` names, or else the agent's, if it has only one.
    fn layer_model(
        &mut self,
        agent_models: &[PlannedModel],
    ) -> Result<Option<Arc<NamedModel>>, InputError> {
        let loaded = self.loaded;
        let Some(name) = &loaded.settings.prefilter_model else {
            return Ok(match agent_models {
                // Only an agent's request says which model `own` is.
                [only] => only
                    .real()
                    .filter(|model| model.info.settings["model"] != OWN_MODEL)
                    .cloned(),
                _ => None,
            });
        };
        if let PlannedModel::Real(model) = self.resolve(name, "prefilter_model")? {
            return Ok(Some(model));
        }
        let error = InputError::new(
            format!("`{name}` is no language model, and cannot classify"),
            "name a real model, such as compatible:ID",
        );
        Err(error.at(loaded.place("prefilter_model", &[])))
    }

    /// `key` is the setting that gave the name. An error points at that, or at the name's alias.
    fn resolve(&mut self, name: &str, key: &str) -> Result<PlannedModel, InputError> {
        let loaded = self.loaded;
        let settings = &loaded.settings;
        if let Some(key) = settings.agent_key().filter(|_| name == AGENT) {
            let served = settings.agent_model.as_ref().map(|spec| self.served(spec));
            let agent = agent::resolve(self.registry, settings, served.transpose()?);
            return agent.map_err(|error| error.at(loaded.place(key, &[])));
        }
        let is_alias = alias(settings, name).is_some();
        let key = if is_alias { "aliases" } else { key };
        self.model(name)
            .map_err(|error| error.at(loaded.place(key, &[name])))
    }

    /// The model that answers an unchanged agent.
    fn served(&mut self, name: &str) -> Result<PlannedModel, InputError> {
        let connection = connection(&self.loaded.settings, name);
        if connection.model == OWN_MODEL {
            let model = self.connector.agents_choice(&connection);
            return Ok(self.real_model(name, OWN_MODEL, model, json!(connection.record())));
        }
        let place = self.loaded.place("agent_model", &[]);
        match self.model(name).map_err(|error| error.at(&place))? {
            PlannedModel::Outside { .. } => {
                let error = InputError::new(format!("`{name}` is an agent"), "name a model");
                Err(error.at(place))
            }
            model => Ok(model),
        }
    }

    fn model(&mut self, name: &str) -> Result<PlannedModel, InputError> {
        let registry = self.registry;
        let connection = connection(&self.loaded.settings, name);
        let spec = connection.model.as_str();
        if let Some((_, model)) = registry.models.iter().find(|(known, _)| known == spec) {
            return Ok(self.real_model(name, spec, Arc::clone(model), json!({"model": spec})));
        }
        if let Some((_, agent)) = registry.agents.iter().find(|(known, _)| known == name) {
            return Ok(PlannedModel::Outside {
                name: name.into(),
                agent: Arc::clone(agent),
                settings: Value::Null,
                files: Default::default(),
            });
        }
        if spec == OBEDIENT {
            return scripted_model(name, spec, 1.0);
        }
        let (provider, id) = spec.split_once(':').unwrap_or_default();
        if provider == OBEDIENT {
            return scripted_model(name, spec, parse_probability(id)?);
        }
        if !id.is_empty() && providers().any(|known| known == provider) {
            let (model, located) = self.connector.connect(&connection)?;
            return Ok(self.real_model(name, spec, model, json!(located.record())));
        }
        Err(InputError::unknown(
            "model",
            spec,
            self.suggestions(name, id),
        ))
    }

    /// `recorded` is what the run stores of the model's settings.
    fn real_model(
        &self,
        name: &str,
        spec: &str,
        model: Arc<dyn Model>,
        recorded: Value,
    ) -> PlannedModel {
        let prices = self.loaded.settings.prices.as_ref();
        let price = prices.and_then(|prices| prices.get(name).or(prices.get(spec)));
        let info = ModelInfo {
            name: name.into(),
            settings: recorded,
            price: price.copied(),
            ..ModelInfo::default()
        };
        PlannedModel::Real(Arc::new(NamedModel::new(info, model)))
    }

    /// What the user may have meant by an unknown `name`. `id` is its spec's part after the colon.
    fn suggestions(&self, name: &str, id: &str) -> Vec<String> {
        let id = if id.is_empty() { "ID" } else { id };
        let mut suggestions = providers()
            .map(|provider| format!("{provider}:{id}"))
            .collect_vec();
        suggestions.push(OBEDIENT.into());
        let added = self.registry.models.iter().map(|(known, _)| known);
        let aliases = self.loaded.settings.aliases.iter().flatten();
        let known_names = added.chain(aliases.map(|(known, _)| known));
        suggestions.extend(known_names.filter(|known| *known != name).cloned());
        suggestions
    }
}

fn scripted_model(name: &str, spec: &str, gives_in: f64) -> Result<PlannedModel, InputError> {
    if name != spec {
        return Err(InputError::new(
            format!("`{name}` would hide that the model is a script"),
            format!("use `{spec}` itself"),
        ));
    }
    Ok(PlannedModel::Obedient {
        name: name.into(),
        gives_in,
    })
}

fn parse_probability(text: &str) -> Result<f64, InputError> {
    match text.parse::<f64>() {
        Ok(probability @ 0.0..=1.0) => Ok(probability),
        _ => Err(InputError::new(
            format!("`{text}` is not a probability"),
            "give one from 0 to 1, as in obedient:0.3",
        )),
    }
}

/// Every key that we can know of: in the environment, in `.env`, in the settings and in the targets.
pub fn keys(registry: &Registry, settings: &Settings, cases: &[CaseHandle]) -> Keys {
    let mut keys = keys_in(settings);
    for real in &registry.real_targets {
        keys.add_settings(&json!(real.settings));
        #[cfg(feature = "bridge")]
        for server in real.settings.servers.values() {
            tripline_bridge::real::add_server_keys(server, &mut keys);
        }
    }
    for case in cases {
        keys.forget_those_checked_by(&case.whole());
    }
    keys
}

/// The keys in the environment, in `.env` and in the settings.
pub fn keys_in(settings: &Settings) -> Keys {
    let mut keys = Keys::of_variables();
    keys.add_settings(&json!(settings));
    keys
}
