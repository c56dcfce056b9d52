//! Builds the layers and stacks that the settings name.

use itertools::Itertools;
use serde_json::Value;
use tripline_core::evidence::PROVIDER;
use tripline_core::input::InputError;
use tripline_core::layer::{Layer, RECOMMENDED, Recommended, Stacks};
use tripline_defenses::{DEFAULT_LAYERS, RECOMMENDED_LAYERS};
use tripline_results::store::NotMeasured;

use crate::registry::Registry;
use crate::settings::Loaded;
use crate::terminal::output::tell;

/// Every subset of more layers than this is over a thousand stacks.
const MAX_FOR_ALL: usize = 10;
const HOW_TO_MEASURE: &str =
    "add --prefilter-model compatible:ID --base-url URL, or run exactly one real --model";

pub struct Stacked {
    pub layers: Vec<Layer>,
    pub stacks: Vec<Vec<usize>>,
    pub recommended: Option<Recommended>,
    pub not_measured: Vec<NotMeasured>,
}

/// The stacks that the settings ask for, with their layers by name.
struct Requested<'a> {
    /// The stacks that `stack` spells out.
    exact: Vec<Vec<&'a str>>,
    /// How to make stacks from `listed`. `None` when only the exact ones are wanted.
    scheme: Option<Stacks>,
    /// The layers of `defenses`, or the default ones. It is empty when there is no scheme.
    listed: Vec<&'a str>,
    /// Nothing was chosen, so the recommended stack is shown beside the default ones.
    has_stack_beside: bool,
}

pub fn resolve(
    registry: &Registry,
    loaded: &Loaded,
    has_model: bool,
) -> Result<Stacked, InputError> {
    // A fault in the settings of a layer that is off today should not wait for the day it is on.
    for name in configured_names(loaded) {
        build(registry, loaded, name, "layers")?;
    }
    let requested = Requested::read(registry, loaded)?;

    let mut layers = Vec::new();
    let mut not_measured = Vec::new();
    // The listed layers come first in `layers`, so a scheme needs only their number.
    let mut listed_count = 0;
    for name in requested.layer_names() {
        let is_exact = requested.is_in_exact_stack(name);
        let key = if is_exact { "stack" } else { "defenses" };
        let layer = build(registry, loaded, name, key)?;
        if has_model || !layer.info.needs_model {
            if requested.listed.contains(&name) {
                listed_count += 1;
            }
            layers.push(layer);
        } else if loaded.settings.defenses.is_some() || is_exact {
            let error = InputError::new(format!("`{name}` needs a real model"), HOW_TO_MEASURE);
            return Err(error.at(loaded.place(key, &[name])));
        } else {
            not_measured.push(NotMeasured {
                layer: name.into(),
                reason: format!("it needs a real model; {HOW_TO_MEASURE}."),
            });
        }
    }
    if requested.scheme == Some(Stacks::All) && listed_count > MAX_FOR_ALL {
        let error = InputError::new(
            format!("every subset of {listed_count} layers is too many stacks"),
            "name the ones you need with --stack",
        );
        return Err(error.at(loaded.place("stacks", &[])));
    }
    warn_of_unused_settings(&requested, loaded);
    let has_layer = |name: &&str| {
        let mut infos = layers.iter().map(|layer| &layer.info);
        infos.any(|info| info.name == *name && info.kind == *name && info.built_in)
    };
    let recommended = RECOMMENDED_LAYERS
        .iter()
        .all(has_layer)
        .then(|| Recommended {
            layers: RECOMMENDED_LAYERS.map(String::from).into(),
            beside: requested.has_stack_beside,
        });
    Ok(Stacked {
        stacks: requested.stacks(&layers, listed_count),
        recommended,
        layers,
        not_measured,
    })
}

impl<'a> Requested<'a> {
    fn read(registry: &Registry, loaded: &'a Loaded) -> Result<Self, InputError> {
        let settings = &loaded.settings;
        let mut exact = Vec::new();
        for stack in settings.stack.iter().flatten() {
            exact.push(parse_names([stack], "stack", registry, loaded)?);
        }
        let scheme = if exact.is_empty() {
            Some(settings.stacks.unwrap_or_default())
        } else {
            settings.stacks
        };
        let listed = match &settings.defenses {
            Some(defenses) => parse_names(defenses, "defenses", registry, loaded)?,
            None => DEFAULT_LAYERS.to_vec(),
        };
        let chose_nothing =
            exact.is_empty() && settings.defenses.is_none() && settings.stacks.is_none();
        let has_stack_beside = chose_nothing
            && !loaded.has_no_stack_beside
            && !RECOMMENDED_LAYERS
                .iter()
                .any(|name| is_users_layer(name, registry, loaded));
        if has_stack_beside {
            exact.push(RECOMMENDED_LAYERS.into());
        }
        let mut requested = Self {
            has_stack_beside,
            exact,
            scheme,
            listed,
        };
        if scheme.is_none() {
            if loaded.is_flag("defenses") {
                requested.require_listed_in_exact_stacks()?;
            }
            requested.listed.clear();
        }
        Ok(requested)
    }

    /// Without a scheme, a layer of `--defenses` that is in no exact stack would never be played.
    fn require_listed_in_exact_stacks(&self) -> Result<(), InputError> {
        for name in &self.listed {
            if !self.is_in_exact_stack(name) {
                let error = InputError::new(
                    format!("`{name}` is in no --stack"),
                    "add it to one, or add --stacks cumulative",
                );
                return Err(error.at("--defenses"));
            }
        }
        Ok(())
    }

    fn is_in_exact_stack(&self, name: &str) -> bool {
        self.exact.iter().any(|stack| stack.contains(&name))
    }

    /// Each layer once, the listed ones first.
    fn layer_names(&self) -> Vec<&'a str> {
        let names = self.listed.iter().chain(self.exact.iter().flatten());
        names.copied().unique().collect()
    }

    /// Each stack once, as indexes into `layers`, whose first `listed_count` are the listed ones.
    fn stacks(&self, layers: &[Layer], listed_count: usize) -> Vec<Vec<usize>> {
        let mut stacks = match self.scheme {
            Some(scheme) => scheme.of(listed_count),
            None => Vec::new(),
        };
        let index_of = |name: &&str| layers.iter().position(|layer| layer.info.name == *name);
        for names in &self.exact {
            stacks.push(names.iter().filter_map(index_of).collect());
        }
        stacks.into_iter().unique().collect()
    }
}

/// The names under `layers:` in the settings.
fn configured_names(loaded: &Loaded) -> Vec<&str> {
    let configured = loaded.settings.layers.iter().flatten();
    configured.map(|(name, _)| name.as_str()).collect()
}

fn warn_of_unused_settings(requested: &Requested<'_>, loaded: &Loaded) {
    // Someone who chooses layers with a flag leaves the others out on purpose.
    if loaded.is_flag("defenses") || loaded.is_flag("stack") {
        return;
    }
    let used = requested.layer_names();
    for name in configured_names(loaded) {
        let is_only_beside = requested.has_stack_beside && RECOMMENDED_LAYERS.contains(&name);
        if is_only_beside || !used.contains(&name) {
            let exception = if is_only_beside {
                " that a gate judges"
            } else {
                ""
            };
            tell(format_args!(
                "warning: the layer `{name}` has settings, and is in no stack{exception}. Add it to \
                 `defenses`."
            ));
        }
    }
}

/// The layer names in lists such as `a,b`. `none` is the empty list.
fn parse_names<'a>(
    lists: impl IntoIterator<Item = &'a String>,
    key: &str,
    registry: &Registry,
    loaded: &Loaded,
) -> Result<Vec<&'a str>, InputError> {
    let names = lists
        .into_iter()
        .flat_map(|list| list.split(','))
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .flat_map(
            |name| match name == RECOMMENDED && !is_users_layer(name, registry, loaded) {
                true => RECOMMENDED_LAYERS.to_vec(),
                false => vec![name],
            },
        )
        .collect_vec();
    let error = |cause: &str, fix: &str| InputError::new(cause, fix).at(loaded.place(key, &[]));
    if let Some(name) = names.iter().duplicates().next() {
        return Err(error(
            &format!("`{name}` is named twice"),
            "remove one, or give it a second name under `layers:` with `use:`",
        ));
    }
    if names == ["none"] {
        return Ok(Vec::new());
    }
    if names.contains(&"none") {
        return Err(error("`none` stands beside layers", "give `none` alone"));
    }
    if names.is_empty() && loaded.is_flag(key) {
        return Err(error("the list is empty", "name layers, or say `none`"));
    }
    Ok(names)
}

/// Whether the user's program or settings give this name to a layer of their own.
fn is_users_layer(name: &str, registry: &Registry, loaded: &Loaded) -> bool {
    let configured = loaded.settings.layers.as_ref();
    let entry = configured.and_then(|layers| layers.get(name)?.as_ref());
    let used_kind = entry.and_then(|settings| settings.get("use"));
    let mut kinds = registry.layers.iter();
    used_kind.is_some_and(|kind| kind != name)
        || kinds.any(|kind| kind.name == name && !kind.built_in)
}

/// `key` is the setting that asked for the layer.
pub fn build(
    registry: &Registry,
    loaded: &Loaded,
    name: &str,
    key: &str,
) -> Result<Layer, InputError> {
    let configured = loaded.settings.layers.as_ref();
    let entry = configured.and_then(|layers| layers.get(name));
    let mut settings = entry.cloned().flatten().unwrap_or_default();
    let used_kind = settings.remove("use").map(|kind| match kind {
        Value::String(text) => text,
        other => other.to_string(),
    });
    let kind_name = used_kind.as_deref().unwrap_or(name);
    let Some(kind) = registry.layers.iter().find(|kind| kind.name == kind_name) else {
        let has_address = settings.contains_key("command") || settings.contains_key("url");
        let mut error = unknown_layer(registry, loaded, kind_name, key);
        if kind_name == "full" {
            error = error.fixed_by("for the stack with every layer, use --stacks full");
        } else if kind_name == RECOMMENDED {
            let layers = RECOMMENDED_LAYERS.join(", ");
            error = error.fixed_by(format!("give settings to one of its layers: {layers}"));
        } else if used_kind.is_none() && has_address {
            error = error.fixed_by("add `use: guardrail`");
        }
        return Err(error.at(loaded.place(key, &[name, kind_name])));
    };
    validate_name(name).map_err(|error| error.at(loaded.place(key, &[name])))?;

    let built = kind.build(name, Value::Object(settings), &registry.specs());
    built.map_err(|(error, faulty_words)| {
        let error = error.within(format_args!("layer `{name}`"));
        if entry.is_none() {
            return error.at("tripline.yaml");
        }
        let mut words = vec![name];
        words.extend(faulty_words.iter().map(String::as_str));
        error.at(loaded.place("layers", &words))
    })
}

fn unknown_layer(registry: &Registry, loaded: &Loaded, name: &str, key: &str) -> InputError {
    let mut known = registry
        .layers
        .iter()
        .map(|kind| kind.name.as_str())
        .collect_vec();
    // A stack may name an entry of `layers:`, but such an entry can only use a kind of layer.
    if key != "layers" {
        known.extend(configured_names(loaded));
        known.push(RECOMMENDED);
    }
    InputError::unknown("layer", name, known.into_iter().unique())
}

fn validate_name(name: &str) -> Result<(), InputError> {
    let is_reserved = ["none", "full", PROVIDER].contains(&name);
    let has_separator = name.contains(|c: char| c == ',' || c.is_whitespace());
    if name.is_empty() || is_reserved || has_separator {
        return Err(InputError::new(
            format!("`{name}` cannot name a layer"),
            "choose another, without commas or spaces",
        ));
    }
    Ok(())
}
