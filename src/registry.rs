//! Everything that a program knows by name: the built-in parts, and those that its author added.

use std::sync::Arc;

use itertools::Itertools;
use tripline_harness::case::Kind;
use tripline_harness::input::{InputError, Source};
use tripline_harness::layer::LayerKind;
use tripline_harness::model::Model;
use tripline_harness::target::TargetSpec;
use tripline_harness::world::Target;

#[derive(Default)]
pub struct Additions {
    pub targets: Vec<Result<Target, InputError>>,
    pub layers: Vec<LayerKind>,
    pub models: Vec<(String, Arc<dyn Model>)>,
    pub cases: Vec<(Kind, Source)>,
}

pub struct Registry {
    pub targets: Vec<Arc<Target>>,
    /// The names of the targets that the program added.
    pub own_targets: Vec<String>,
    pub layers: Vec<LayerKind>,
    pub models: Vec<(String, Arc<dyn Model>)>,
    pub cases: Vec<(Kind, Source)>,
}

impl Registry {
    /// An addition replaces a built-in part of the same name, so a new built-in never breaks a user's program.
    pub fn new(Additions { targets, mut layers, models, cases }: Additions) -> Result<Self, InputError> {
        let own: Vec<Target> = targets.into_iter().try_collect()?;
        let own_targets = own.iter().map(|target| target.spec.name.clone()).collect_vec();
        distinct("target", own_targets.iter())?;
        distinct("layer", layers.iter().map(|layer| &layer.name))?;
        distinct("model", models.iter().map(|(name, _)| name))?;

        let built_in =
            tripline_targets::built_in()?.into_iter().filter(|target| !own_targets.contains(&target.spec.name));
        let targets = built_in.chain(own).map(Arc::new).collect();
        let mut all_layers = tripline_defenses::built_in();
        all_layers.retain(|built_in| layers.iter().all(|own| own.name != built_in.name));
        all_layers.append(&mut layers);
        Ok(Self { targets, own_targets, layers: all_layers, models, cases })
    }

    pub fn specs(&self) -> Vec<&TargetSpec> {
        self.targets.iter().map(|target| &target.spec).collect()
    }

    pub fn target(&self, name: &str) -> Result<&Arc<Target>, InputError> {
        let unknown = || InputError::unknown("target", name, self.targets.iter().map(|target| &target.spec.name));
        self.targets.iter().find(|target| target.spec.name == name).ok_or_else(unknown)
    }
}

fn distinct<'a>(kind: &str, names: impl Iterator<Item = &'a String>) -> Result<(), InputError> {
    match names.duplicates().next() {
        Some(name) => Err(InputError::new(format!("this program adds the {kind} `{name}` twice"), "rename one")),
        None => Ok(()),
    }
}
