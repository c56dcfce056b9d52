//! Everything that a program knows by name: the built-in parts, those that its author added, and
//! the user's target files.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use serde_json::Value;
use tripline_core::case::{Case, Kind};
use tripline_core::input::{InputError, Source};
use tripline_core::layer::LayerKind;
use tripline_core::model::Model;
use tripline_core::real::RealSettings;
use tripline_core::target::TargetSpec;
use tripline_core::world::Target;
use tripline_harness::agent::Agent;
use tripline_harness::unchanged::UnchangedAgent;

use crate::settings::Loaded;

#[derive(Clone, Default)]
pub struct Additions {
    pub targets: Vec<Result<Target, InputError>>,
    pub layers: Vec<LayerKind>,
    pub models: Vec<(String, Arc<dyn Model>)>,
    pub agents: Vec<(String, Arc<dyn Agent>)>,
    pub cases: Vec<(Kind, Source)>,
    /// The cases that `--target-command` brings.
    pub command_cases: Vec<Case>,
}

pub struct Registry {
    pub targets: Vec<Arc<Target>>,
    /// The names of the targets that are not built in.
    pub own_targets: Vec<String>,
    /// The name of the target in each file.
    names_by_file: HashMap<String, String>,
    pub real_targets: Vec<RealTarget>,
    #[cfg_attr(not(feature = "bridge"), expect(dead_code))]
    pub unchanged_agent: OnceLock<Arc<dyn UnchangedAgent>>,
    pub layers: Vec<LayerKind>,
    pub models: Vec<(String, Arc<dyn Model>)>,
    pub agents: Vec<(String, Arc<dyn Agent>)>,
    pub cases: Vec<(Kind, Source)>,
    /// The cases that `--target-command` brings.
    pub command_cases: Vec<Case>,
}

/// A target that has real parts, or is played by an unchanged agent.
#[derive(Clone)]
pub struct RealTarget {
    /// As it is before its agent and its servers have been started.
    pub unlearned: Arc<Target>,
    pub settings: RealSettings,
    /// Its file, or else its name.
    pub place: String,
    /// A state of its world, once it has been learned. Null when a run has told us what it learned.
    pub state: Option<Value>,
}

impl RealTarget {
    pub fn new(
        simulated: &Target,
        settings: RealSettings,
        place: String,
    ) -> Result<Self, InputError> {
        let joined = with_real_parts(simulated, &settings).map_err(|error| error.at(&place))?;
        Ok(Self {
            unlearned: Arc::new(joined),
            settings,
            place,
            state: None,
        })
    }
}

impl Registry {
    /// An addition replaces a built-in part of the same name, so a new built-in never breaks a
    /// user's program.
    pub fn new(additions: Additions, loaded: &Loaded) -> Result<Self, InputError> {
        let mut added_targets: Vec<Target> = additions.targets.into_iter().try_collect()?;
        require_distinct(
            "target",
            added_targets.iter().map(|target| &target.spec.name),
        )?;
        let mut names_by_file = HashMap::new();
        let mut real_settings = HashMap::new();
        for path in &loaded.target_files {
            let (target, real) = tripline_targets::declared::load(&Source::read(path.as_ref())?)?;
            real_settings.insert(target.spec.name.clone(), (path.clone(), real));
            names_by_file.insert(path.clone(), target.spec.name.clone());
            // A flag's file comes after the settings file's, and so takes its place.
            added_targets.retain(|earlier| earlier.spec.name != target.spec.name);
            added_targets.push(target);
        }
        require_one_file_per_target(&names_by_file, loaded)?;

        require_distinct("layer", additions.layers.iter().map(|layer| &layer.name))?;
        let model_names = additions.models.iter().map(|(name, _)| name);
        let agent_names = additions.agents.iter().map(|(name, _)| name);
        require_distinct("model", model_names.chain(agent_names))?;

        let own_targets = added_targets
            .iter()
            .map(|target| target.spec.name.clone())
            .collect();
        let mut targets = with_built_in_targets(added_targets)?;
        let mut real_targets = Vec::new();
        for target in &mut targets {
            if !target.is_real() && loaded.settings.agent_model.is_none() {
                continue;
            }
            let name = target.spec.name.clone();
            let (place, settings) = real_settings
                .remove(&name)
                .unwrap_or((name, RealSettings::default()));
            let real = RealTarget::new(target, settings, place)?;
            *target = Arc::clone(&real.unlearned);
            real_targets.push(real);
        }
        Ok(Self {
            targets,
            real_targets,
            unchanged_agent: OnceLock::new(),
            own_targets,
            names_by_file,
            layers: with_built_in_layers(additions.layers),
            models: additions.models,
            agents: additions.agents,
            cases: additions.cases,
            command_cases: additions.command_cases,
        })
    }

    pub fn specs(&self) -> Vec<&TargetSpec> {
        self.targets.iter().map(|target| &target.spec).collect()
    }

    pub fn real_target(&self, name: &str) -> Option<&RealTarget> {
        self.real_targets
            .iter()
            .find(|real| real.unlearned.spec.name == name)
    }

    /// Puts what has been learned of a real target in its place.
    pub fn set_learned(&mut self, target: Target, state: Value) {
        let name = &target.spec.name;
        for real in &mut self.real_targets {
            if real.unlearned.spec.name == *name {
                real.state = Some(state.clone());
            }
        }
        if let Some(known) = self
            .targets
            .iter_mut()
            .find(|known| known.spec.name == *name)
        {
            *known = Arc::new(target);
        }
    }

    /// Finds a target by its name, or by its file.
    pub fn target(&self, name: &str) -> Result<&Arc<Target>, InputError> {
        let name = self.names_by_file.get(name).map_or(name, String::as_str);
        let target = self.targets.iter().find(|target| target.spec.name == name);
        target.ok_or_else(|| {
            let known = self.targets.iter().map(|target| &target.spec.name);
            InputError::unknown("target", name, known)
        })
    }
}

#[cfg(feature = "bridge")]
fn with_real_parts(target: &Target, settings: &RealSettings) -> Result<Target, InputError> {
    tripline_bridge::real::join(target, settings.clone())
}

#[cfg(not(feature = "bridge"))]
fn with_real_parts(_: &Target, _: &RealSettings) -> Result<Target, InputError> {
    Err(without_bridge())
}

#[cfg(not(feature = "bridge"))]
pub fn without_bridge() -> InputError {
    InputError::new(
        "this program was built without outside agents, real worlds and target commands",
        "turn on tripline's `bridge` feature",
    )
}

fn with_built_in_targets(added: Vec<Target>) -> Result<Vec<Arc<Target>>, InputError> {
    let mut targets = tripline_targets::built_in()?;
    targets.retain(|built_in| {
        added
            .iter()
            .all(|target| target.spec.name != built_in.spec.name)
    });
    targets.extend(added);
    Ok(targets.into_iter().map(Arc::new).collect())
}

fn with_built_in_layers(added: Vec<LayerKind>) -> Vec<LayerKind> {
    let mut layers = tripline_defenses::built_in();
    #[cfg(feature = "bridge")]
    layers.push(tripline_bridge::guardrail::kind());
    layers.retain(|built_in| added.iter().all(|layer| layer.name != built_in.name));
    layers.extend(added);
    layers
}

/// Refuses two chosen files that declare the same target, since only one of them could be played.
fn require_one_file_per_target(
    names_by_file: &HashMap<String, String>,
    loaded: &Loaded,
) -> Result<(), InputError> {
    let chosen = loaded.settings.targets.iter().flatten().unique();
    let names = chosen.filter_map(|file| names_by_file.get(file));
    if let Some(name) = names.duplicates().next() {
        let cause = format!("two files declare the target `{name}`");
        return Err(InputError::new(cause, "rename one").at(loaded.place("targets", &[])));
    }
    Ok(())
}

fn require_distinct<'a>(
    kind: &str,
    names: impl Iterator<Item = &'a String>,
) -> Result<(), InputError> {
    match names.duplicates().next() {
        Some(name) => Err(InputError::new(
            format!("this program adds the {kind} `{name}` twice"),
            "rename one",
        )),
        None => Ok(()),
    }
}
