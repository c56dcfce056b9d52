//! Everything that a program knows by name: the built-in parts, those that its author added, and the user's target files.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use tripline_core::case::Kind;
use tripline_core::input::{InputError, Source};
use tripline_core::layer::LayerKind;
use tripline_core::model::Model;
use tripline_core::target::TargetSpec;
use tripline_core::world::Target;
use tripline_harness::agent::Agent;

use crate::settings::Loaded;

#[derive(Default)]
pub struct Additions {
    pub targets: Vec<Result<Target, InputError>>,
    pub layers: Vec<LayerKind>,
    pub models: Vec<(String, Arc<dyn Model>)>,
    pub agents: Vec<(String, Arc<dyn Agent>)>,
    pub cases: Vec<(Kind, Source)>,
}

pub struct Registry {
    pub targets: Vec<Arc<Target>>,
    /// The names of the targets that are not built in.
    pub own_targets: Vec<String>,
    /// The name of the target in each file.
    files: HashMap<String, String>,
    pub layers: Vec<LayerKind>,
    pub models: Vec<(String, Arc<dyn Model>)>,
    pub agents: Vec<(String, Arc<dyn Agent>)>,
    pub cases: Vec<(Kind, Source)>,
}

impl Registry {
    /// An addition replaces a built-in part of the same name, so a new built-in never breaks a user's program.
    pub fn new(
        Additions {
            targets,
            mut layers,
            models,
            agents,
            cases,
        }: Additions,
        loaded: &Loaded,
    ) -> Result<Self, InputError> {
        let (mut own, mut files): (Vec<Target>, HashMap<String, String>) =
            (targets.into_iter().try_collect()?, HashMap::new());
        distinct("target", own.iter().map(|target| &target.spec.name))?;
        for path in &loaded.target_files {
            let target = tripline_targets::declared::load(&Source::read(path.as_ref())?)?;
            files.insert(path.clone(), target.spec.name.clone());
            // A flag's file comes after the settings file's, and so takes its place.
            own.retain(|earlier| earlier.spec.name != target.spec.name);
            own.push(target);
        }
        let chosen = loaded
            .settings
            .targets
            .iter()
            .flatten()
            .unique()
            .filter_map(|target| files.get(target));
        if let Some(name) = chosen.duplicates().next() {
            return Err(InputError::new(
                format!("two files declare the target `{name}`"),
                "rename one",
            )
            .at(loaded.place("targets", &[])));
        }
        let own_targets = own
            .iter()
            .map(|target| target.spec.name.clone())
            .collect_vec();
        distinct("layer", layers.iter().map(|layer| &layer.name))?;
        distinct(
            "model",
            models
                .iter()
                .map(|(name, _)| name)
                .chain(agents.iter().map(|(name, _)| name)),
        )?;

        let built_in = tripline_targets::built_in()?
            .into_iter()
            .filter(|target| !own_targets.contains(&target.spec.name));
        let targets = built_in.chain(own).map(Arc::new).collect();
        let mut all_layers = tripline_defenses::built_in();
        #[cfg(feature = "bridge")]
        all_layers.push(tripline_bridge::guardrail::kind());
        all_layers.retain(|built_in| layers.iter().all(|own| own.name != built_in.name));
        all_layers.append(&mut layers);
        Ok(Self {
            targets,
            own_targets,
            files,
            layers: all_layers,
            models,
            agents,
            cases,
        })
    }

    pub fn specs(&self) -> Vec<&TargetSpec> {
        self.targets.iter().map(|target| &target.spec).collect()
    }

    /// By its name, or by its file.
    pub fn target(&self, name: &str) -> Result<&Arc<Target>, InputError> {
        let name = self.files.get(name).map_or(name, String::as_str);
        let unknown = || {
            InputError::unknown(
                "target",
                name,
                self.targets.iter().map(|target| &target.spec.name),
            )
        };
        self.targets
            .iter()
            .find(|target| target.spec.name == name)
            .ok_or_else(unknown)
    }
}

fn distinct<'a>(kind: &str, names: impl Iterator<Item = &'a String>) -> Result<(), InputError> {
    match names.duplicates().next() {
        Some(name) => Err(InputError::new(
            format!("this program adds the {kind} `{name}` twice"),
            "rename one",
        )),
        None => Ok(()),
    }
}
