//! Builds the layers and stacks that the settings name.

use itertools::Itertools;
use serde_json::Value;
use tripline_core::evidence::PROVIDER;
use tripline_core::input::InputError;
use tripline_core::layer::{Layer, Stacks};
use tripline_defenses::DEFAULT_LAYERS;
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
    pub not_measured: Vec<NotMeasured>,
}

pub fn resolve(
    registry: &Registry,
    loaded: &Loaded,
    has_model: bool,
) -> Result<Stacked, InputError> {
    let settings = &loaded.settings;
    // A fault in the settings of a layer that is off today should not wait for the day it is on.
    for name in settings.layers.iter().flat_map(|layers| layers.keys()) {
        build(registry, loaded, name, "layers")?;
    }

    let exact: Vec<Vec<&str>> = settings
        .stack
        .iter()
        .flatten()
        .map(|stack| names([stack], "stack", loaded))
        .try_collect()?;
    let which = if exact.is_empty() {
        Some(settings.stacks.unwrap_or_default())
    } else {
        settings.stacks
    };
    let listed = match &settings.defenses {
        Some(defenses) => names(defenses, "defenses", loaded)?,
        None => DEFAULT_LAYERS.to_vec(),
    };
    let in_exact = |name: &str| exact.iter().any(|stack| stack.contains(&name));
    if let Some(name) = listed
        .iter()
        .find(|name| which.is_none() && loaded.is_flag("defenses") && !in_exact(name))
    {
        let error = InputError::new(
            format!("`{name}` is in no --stack"),
            "add it to one, or add --stacks cumulative",
        );
        return Err(error.at("--defenses"));
    }
    let listed = if which.is_some() { listed } else { Vec::new() };

    let mut layers = Vec::new();
    let mut not_measured = Vec::new();
    let mut generated = 0;
    for name in listed.iter().chain(exact.iter().flatten()).unique() {
        let key = if in_exact(name) { "stack" } else { "defenses" };
        let layer = build(registry, loaded, name, key)?;
        if has_model || !layer.info.needs_model {
            generated += usize::from(listed.contains(name));
            layers.push(layer);
        } else if settings.defenses.is_some() || in_exact(name) {
            return Err(
                InputError::new(format!("`{name}` needs a real model"), HOW_TO_MEASURE)
                    .at(loaded.place(key, &[name])),
            );
        } else {
            not_measured.push(NotMeasured {
                layer: (*name).into(),
                reason: format!("it needs a real model; {HOW_TO_MEASURE}."),
            });
        }
    }
    if which == Some(Stacks::All) && generated > MAX_FOR_ALL {
        let error = InputError::new(
            format!("every subset of {generated} layers is too many stacks"),
            "name the ones you need with --stack",
        );
        return Err(error.at(loaded.place("stacks", &[])));
    }

    if !loaded.is_flag("defenses") && !loaded.is_flag("stack") {
        let is_idle = |name: &&String| !listed.contains(&name.as_str()) && !in_exact(name);
        for name in settings
            .layers
            .iter()
            .flat_map(|layers| layers.keys())
            .filter(is_idle)
        {
            tell(format_args!(
                "warning: the layer `{name}` has settings, and is in no stack. Add it to `defenses`."
            ));
        }
    }

    let index = |name: &&str| layers.iter().position(|layer| layer.info.name == *name);
    let exact = exact
        .iter()
        .map(|stack| stack.iter().filter_map(index).collect());
    let stacks = which
        .into_iter()
        .flat_map(|which| which.of(generated))
        .chain(exact)
        .unique()
        .collect();
    Ok(Stacked {
        layers,
        stacks,
        not_measured,
    })
}

/// The layer names in lists such as `a,b`. `none` is the empty list.
fn names<'a>(
    lists: impl IntoIterator<Item = &'a String>,
    key: &str,
    loaded: &Loaded,
) -> Result<Vec<&'a str>, InputError> {
    let names = lists
        .into_iter()
        .flat_map(|list| list.split(','))
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .collect_vec();
    let refuse =
        |cause: String, fix: &str| Err(InputError::new(cause, fix).at(loaded.place(key, &[])));
    match names.iter().duplicates().next() {
        Some(name) => refuse(
            format!("`{name}` is named twice"),
            "remove one, or give it a second name under `layers:` with `use:`",
        ),
        None if names == ["none"] => Ok(Vec::new()),
        None if names.contains(&"none") => {
            refuse("`none` stands beside layers".into(), "give `none` alone")
        }
        None if names.is_empty() && loaded.is_flag(key) => {
            refuse("the list is empty".into(), "name layers, or say `none`")
        }
        None => Ok(names),
    }
}

/// `key` is the setting that asked for the layer.
pub fn build(
    registry: &Registry,
    loaded: &Loaded,
    name: &str,
    key: &str,
) -> Result<Layer, InputError> {
    let configured = loaded.settings.layers.as_ref();
    let mut settings = configured
        .and_then(|layers| layers.get(name))
        .cloned()
        .flatten()
        .unwrap_or_default();
    let used = settings
        .remove("use")
        .map(|kind| kind.as_str().map_or_else(|| kind.to_string(), String::from));
    let kind_name = used.as_deref().unwrap_or(name);
    let Some(kind) = registry.layers.iter().find(|kind| kind.name == kind_name) else {
        let kinds = registry.layers.iter().map(|kind| &kind.name);
        let own = configured
            .into_iter()
            .flat_map(|layers| layers.keys())
            .filter(|_| key != "layers");
        let error = InputError::unknown("layer", kind_name, kinds.chain(own).unique())
            .at(loaded.place(key, &[name, kind_name]));
        return Err(match kind_name {
            "full" => error.fixed_by("for the stack with every layer, use --stacks full"),
            _ if used.is_none()
                && ["command", "url"]
                    .iter()
                    .any(|key| settings.contains_key(*key)) =>
            {
                error.fixed_by("add `use: guardrail`")
            }
            _ => error,
        });
    };
    if ["none", "full", PROVIDER, ""].contains(&name)
        || name.contains(|c: char| c == ',' || c.is_whitespace())
    {
        let error = InputError::new(
            format!("`{name}` cannot name a layer"),
            "choose another, without commas or spaces",
        );
        return Err(error.at(loaded.place(key, &[name])));
    }
    kind.build(name, Value::Object(settings), &registry.specs())
        .map_err(|(error, words)| {
            let words = [name]
                .into_iter()
                .chain(words.iter().map(String::as_str))
                .collect_vec();
            let is_configured = configured.is_some_and(|layers| layers.contains_key(name));
            error
                .within(format_args!("layer `{name}`"))
                .at(if is_configured {
                    loaded.place("layers", &words)
                } else {
                    "tripline.yaml".into()
                })
        })
}
