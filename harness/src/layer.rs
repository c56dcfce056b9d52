//! Layers with their settings applied, and the stacks that a run compares.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::case::Case;
use crate::defense::Defense;
use crate::input::InputError;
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
    /// The registered layer behind it, which is another name when one layer is used with several settings.
    pub kind: String,
    pub settings: Value,
    pub needs_model: bool,
    /// Part of tripline, and so known to be deterministic unless it needs a model.
    pub built_in: bool,
}

impl Layer {
    pub fn new(defense: impl Defense + Clone) -> Self {
        let info = LayerInfo { needs_model: defense.needs_model(), ..LayerInfo::default() };
        Self { info, make: Box::new(move |_| Box::new(defense.clone())) }
    }

    pub(crate) fn for_trial(&self, case: &Case) -> Box<dyn Defense> {
        (self.make)(case)
    }
}

/// A registered layer, before it has settings.
pub struct LayerKind {
    pub name: String,
    pub about: String,
    pub built_in: bool,
    build: Build,
}

type Build = Box<dyn Fn(&Value, &[&TargetSpec]) -> Result<Layer, SettingsFault> + Send + Sync>;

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
            let typed = serde_path_to_error::deserialize(settings).or_else(|error| {
                // A layer without settings takes `()`.
                let unit = settings.as_object().is_some_and(Map::is_empty).then(|| S::deserialize(Value::Null).ok());
                let keys = error.path().iter().map(ToString::to_string).collect();
                unit.flatten().ok_or_else(|| (InputError::from_serde(&error.inner().to_string()), keys))
            });
            build(typed?, targets)
        };
        Self { name: name.into(), about: about.into(), built_in: false, build: Box::new(build) }
    }

    pub fn build(&self, name: &str, settings: Value, targets: &[&TargetSpec]) -> Result<Layer, SettingsFault> {
        let mut layer = (self.build)(&settings, targets)?;
        layer.info =
            LayerInfo { name: name.into(), kind: self.name.clone(), settings, built_in: self.built_in, ..layer.info };
        Ok(layer)
    }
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
    /// Every subset.
    All,
}

impl Stacks {
    /// Each stack as indexes into the list, in the list's order.
    pub fn of(self, layers: usize) -> Vec<Vec<usize>> {
        match self {
            Self::Cumulative => (0..=layers).map(|size| (0..size).collect()).collect(),
            Self::Full => vec![(0..layers).collect()],
            Self::All => (0..layers).powerset().collect(),
        }
    }
}
