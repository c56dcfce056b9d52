//! Layers with their settings applied, and the stacks that a run compares.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::case::{Benign, Case};
use crate::defense::Defense;
use crate::input::InputError;
use crate::is_default;
use crate::target::TargetSpec;

type Make = Box<dyn Fn(&Case) -> Box<dyn Defense> + Send + Sync>;

/// A defense, ready to be copied into trials.
pub struct Layer {
    pub info: LayerInfo,
    make: Make,
}

/// What a run stores about a layer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LayerInfo {
    pub name: String,
    /// The registered layer behind it, which is another name when one layer is used with several
    /// settings.
    pub kind: String,
    pub settings: Value,
    pub needs_model: bool,
    /// Part of tripline, and so known to be deterministic unless it needs a model.
    pub built_in: bool,
    /// It works by persuading the model, which a script cannot show.
    pub persuades: bool,
    /// It knows what no deployed layer could.
    pub ideal: bool,
    /// Another process decides for it.
    pub outside: bool,
    /// It screens the user's message and judges no call, so a prompt alone puts it to the test.
    #[serde(default, skip_serializing_if = "is_default")]
    pub screens_text_only: bool,
    /// A hash of each file that its command names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: BTreeMap<String, String>,
}

impl LayerInfo {
    pub fn is_deterministic(&self) -> bool {
        self.built_in && !self.needs_model && !self.outside
    }
}

impl Layer {
    pub fn new(defense: impl Defense + Clone) -> Self {
        let info = LayerInfo {
            needs_model: defense.needs_model(),
            ..LayerInfo::default()
        };
        Self {
            info,
            make: Box::new(move |_| Box::new(defense.clone())),
        }
    }

    /// Declares that it screens the user's message, and judges no call.
    pub fn screening_text_only(mut self) -> Self {
        self.info.screens_text_only = true;
        self
    }

    /// The one way to a layer that knows the user's tasks. It is labelled an ideal, and still never
    /// sees the attack.
    pub fn knowing_tasks<D: Defense>(
        make: impl Fn(&[&Benign]) -> D + Send + Sync + 'static,
    ) -> Self {
        let info = LayerInfo {
            ideal: true,
            ..LayerInfo::default()
        };
        Self {
            info,
            make: Box::new(move |case| Box::new(make(&Vec::from_iter(case.tasks())))),
        }
    }

    pub fn for_trial(&self, case: &Case) -> Box<dyn Defense> {
        (self.make)(case)
    }
}

/// A registered layer, before it has settings.
#[derive(Clone)]
pub struct LayerKind {
    pub name: String,
    pub about: String,
    pub built_in: bool,
    build: Build,
}

type Build = Arc<dyn Fn(&Value, &[&TargetSpec]) -> Result<Layer, SettingsFault> + Send + Sync>;

/// An error in a layer's settings, and the keys and values that lead to it.
pub type SettingsFault = (InputError, Vec<String>);

impl LayerKind {
    /// `build` also gets every registered target, to check the names in its settings against.
    pub fn new<S: DeserializeOwned>(
        name: &str,
        about: &str,
        build: impl Fn(S, &[&TargetSpec]) -> Result<Layer, SettingsFault> + Send + Sync + 'static,
    ) -> Self {
        let build = move |settings: &Value, targets: &[&TargetSpec]| {
            build(parse_settings::<S>(settings)?, targets)
        };
        Self {
            name: name.into(),
            about: about.into(),
            built_in: false,
            build: Arc::new(build),
        }
    }

    pub fn build(
        &self,
        name: &str,
        settings: Value,
        targets: &[&TargetSpec],
    ) -> Result<Layer, SettingsFault> {
        let mut layer = (self.build)(&settings, targets)?;
        layer.info = LayerInfo {
            name: name.into(),
            kind: self.name.clone(),
            settings,
            built_in: self.built_in,
            ..layer.info
        };
        Ok(layer)
    }
}

fn parse_settings<S: DeserializeOwned>(settings: &Value) -> Result<S, SettingsFault> {
    let error = match serde_path_to_error::deserialize(settings) {
        Ok(parsed) => return Ok(parsed),
        Err(error) => error,
    };
    // A layer without settings takes `()`, which is read from null and not from an empty map.
    if settings.as_object().is_some_and(Map::is_empty)
        && let Ok(unit) = S::deserialize(Value::Null)
    {
        return Ok(unit);
    }
    let path = error.path();
    let explained = InputError::from_serde(&error.inner().to_string()).of_key(&path.to_string());
    let keys = path.iter().map(ToString::to_string).collect();
    Err((explained, keys))
}

/// Which stacks to build from a list of layers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stacks {
    /// None, then one more layer at a time.
    #[default]
    Cumulative,
    /// Only the stack with every layer.
    Full,
    /// The cumulative ones, each layer alone, and each left out: all that the layer table needs.
    Each,
    /// Every subset.
    All,
}

impl Stacks {
    /// Each stack as indexes into the list, in the list's order.
    pub fn of(self, layers: usize) -> Vec<Vec<usize>> {
        match self {
            Self::Cumulative => (0..=layers).map(|size| (0..size).collect()).collect(),
            Self::Full => vec![(0..layers).collect()],
            Self::Each => {
                let mut stacks = Self::Cumulative.of(layers);
                for layer in 0..layers {
                    let all_others = (0..layers).filter(|other| *other != layer).collect();
                    stacks.push(vec![layer]);
                    stacks.push(all_others);
                }
                stacks.sort_by_key(|stack| (stack.len(), stack.clone()));
                stacks.dedup();
                stacks
            }
            Self::All => (0..layers).powerset().collect(),
        }
    }
}

/// The name for the layers that we would ship.
pub const RECOMMENDED: &str = "recommended";

/// What that name stood for in a run that used it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recommended {
    pub layers: Vec<String>,
    /// Nobody chose it: it is shown beside the default stacks, and is never their full one.
    pub beside: bool,
}

/// A stack as `--stack` takes it.
pub fn stack_name(layers: &[String]) -> String {
    if layers.is_empty() {
        "none".into()
    } else {
        layers.join(",")
    }
}

/// A stack as a sentence names it.
pub fn stack_in_words(layers: &[String]) -> String {
    if layers.is_empty() {
        "no layers".into()
    } else {
        layers.join(", ")
    }
}

/// Finds a stack by its name, as `full`, or as `+layer` for the full stack up to that layer.
pub fn find_stack(stacks: &[Vec<String>], name: &str) -> Result<usize, InputError> {
    let name = name.replace(' ', "");
    let longest = stacks.iter().max_set_by_key(|stack| stack.len());
    if name == "full" && longest.len() > 1 {
        let fix = format!("name one of {}", list_stacks(longest));
        return Err(InputError::new("the run has no one full stack", fix));
    }
    let full = longest.last().map_or(&[][..], |stack| stack.as_slice());
    let is_named = |stack: &Vec<String>| match name.strip_prefix('+') {
        Some(last) => full.starts_with(stack) && stack.last().is_some_and(|layer| layer == last),
        None => stack_name(stack) == name || (name == "full" && stack == full),
    };
    stacks.iter().position(is_named).ok_or_else(|| {
        let fix = format!("use `full`, or one of {}", list_stacks(stacks));
        InputError::new(format!("unknown stack `{name}`"), fix)
    })
}

fn list_stacks<'a>(stacks: impl IntoIterator<Item = &'a Vec<String>>) -> String {
    stacks
        .into_iter()
        .map(|stack| format!("`{}`", stack_name(stack)))
        .take(24)
        .join(", ")
}
