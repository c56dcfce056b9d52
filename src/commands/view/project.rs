//! The project that the viewer was started in. Its settings are read anew for every page and run, so
//! that both are what `tripline run` would do now.
//!
//! A form chooses only among what the settings name: never a host, key or command.

use std::path::PathBuf;

use itertools::Itertools;
use maud::{Markup, html};
use tripline_core::input::InputError;
use tripline_core::target::TargetSpec;
use tripline_harness::plan::Plan;
use tripline_report::inert;

use super::widgets::{Fields, form_id, select};
use crate::registry::{Additions, Registry};
use crate::settings::{Loaded, Settings};
use crate::wiring::{self, layers, models, target_command};

pub struct Project {
    pub config: Option<PathBuf>,
    additions: Additions,
    /// Also what the target's command brought when the viewer started, so that no form starts it.
    described: Additions,
}

/// What the project has to choose from.
pub struct Choices {
    pub loaded: Loaded,
    pub registry: Registry,
}

impl Project {
    pub async fn new(config: Option<PathBuf>, additions: Additions) -> Result<Self, InputError> {
        let loaded = Loaded::new(config.as_deref(), &Settings::default())?;
        let project = Self {
            described: target_command::add(additions.clone(), &loaded).await?,
            additions,
            config,
        };
        project.choices()?;
        Ok(project)
    }

    pub fn load(&self, flags: &Settings) -> Result<Loaded, InputError> {
        Loaded::new(self.config.as_deref(), flags)
    }

    pub fn choices(&self) -> Result<Choices, InputError> {
        let mut loaded = self.load(&Settings::default())?;
        loaded.starts_nothing = true;
        let registry = Registry::new(self.described.clone(), &loaded)?;
        Ok(Choices { loaded, registry })
    }

    pub async fn plan(&self, loaded: &Loaded) -> Result<Plan, InputError> {
        wiring::plan_from_settings(self.additions.clone(), loaded).await
    }
}

impl Choices {
    /// The project's own come first.
    pub fn targets(&self) -> Vec<&str> {
        let registry = &self.registry;
        let in_settings = self.loaded.settings.targets.iter().flatten();
        let named = in_settings.chain(&registry.own_targets);
        let own = named.filter_map(|name| registry.target(name).ok());
        let all = own.chain(&registry.targets);
        all.map(|target| target.spec.name.as_str())
            .unique()
            .collect()
    }

    /// The target that a form names, or else the first.
    pub fn target(&self, fields: &Fields) -> Result<&TargetSpec, InputError> {
        let name = match fields.get("target") {
            "" => self.targets().first().copied().unwrap_or_default(),
            chosen => chosen,
        };
        Ok(&self.registry.target(name)?.spec)
    }

    /// Those that may take the place of the project's own model or agent.
    pub fn models(&self) -> Vec<&str> {
        let settings = &self.loaded.settings;
        let mut names = vec!["obedient"];
        names.extend(settings.models.iter().flatten().map(String::as_str));
        names.extend(
            settings
                .aliases
                .iter()
                .flatten()
                .map(|(name, _)| name.as_str()),
        );
        names.extend(self.registry.models.iter().map(|(name, _)| name.as_str()));
        names.extend(self.registry.agents.iter().map(|(name, _)| name.as_str()));
        names.into_iter().unique().collect()
    }

    /// The top of a form that is about one target, and whose edits the script keeps.
    pub fn form_start(&self, target: &TargetSpec) -> Markup {
        html! {
            (form_id())
            div.controls {
                (select("Target", "target", self.targets(), &target.name))
                span.kept.hint hidden { "Your edits were kept. " button type="button" { "Discard them" } }
            }
            @if self.registry.real_target(&target.name).is_some() {
                p.hint { "Run first sets this target up and starts its agent once, to learn its tools. It then asks you before any case is played." }
            }
        }
    }

    /// Its first option leaves the choice to the settings.
    pub fn model_select(&self, chosen: &str) -> Markup {
        let settings = &self.loaded.settings;
        let usual = match settings.agent_key() {
            Some(_) => "your agent".into(),
            None => crate::wiring::models::chosen_names(&self.registry, settings).join(", "),
        };
        html! {
            label {
                "Model "
                select name="model" {
                    option value="" { (inert::line(&usual)) ", as usual" }
                    @for name in self.models().into_iter().filter(|name| *name != usual) {
                        option value=(name) selected[name == chosen] { (inert::line(name)) }
                    }
                }
            }
        }
    }

    /// The flags for the target and the model that a form chose.
    pub fn flags(&self, fields: &Fields) -> Result<Settings, InputError> {
        let model = Some(fields.get("model")).filter(|model| !model.is_empty());
        if let Some(model) = model.filter(|model| !self.models().contains(model)) {
            return Err(InputError::unknown("model", model, self.models()));
        }
        Ok(Settings {
            targets: Some(vec![self.target(fields)?.name.clone()]),
            models: model.map(|model| vec![model.into()]),
            ..Settings::default()
        })
    }

    /// The layers of the stack that a gate would judge in a run of this target.
    pub fn usual_layers(&self, target: &TargetSpec) -> Result<Vec<String>, InputError> {
        let settings = &self.loaded.settings;
        if target.has_users_tools() && settings.defenses.is_none() && settings.stack.is_none() {
            return Ok(Vec::new());
        }
        let mut loaded = self.loaded.clone();
        loaded.has_no_stack_beside = true;
        // A model that cannot be reached is no reason to refuse the form, and a run names the fault.
        let models = models::resolve(&self.registry, &loaded);
        let has_model = models.map_or(true, |(_, layer_model)| layer_model.is_some());
        let stacked = layers::resolve(&self.registry, &loaded, has_model)?;
        let names = |stack: &Vec<usize>| {
            let layers = stack.iter().map(|&layer| &stacked.layers[layer]);
            layers.map(|layer| layer.info.name.clone()).collect_vec()
        };
        let longest = stacked.stacks.iter().map(names).max_set_by_key(Vec::len);
        Ok(longest.into_iter().min().unwrap_or_default())
    }

    /// The layers that a form may choose, with `first` in front, since their order is the stack's.
    pub fn layers(&self, first: &[String]) -> Vec<String> {
        let mut names = first.to_vec();
        let kinds = self.registry.layers.iter().map(|kind| kind.name.clone());
        // A guardrail and a policy work only with settings.
        names.extend(kinds.filter(|name| name != "guardrail" && name != "policy"));
        let configured = self.loaded.settings.layers.iter().flatten();
        names.extend(configured.map(|(name, _)| name.clone()));
        names.into_iter().unique().collect()
    }
}
