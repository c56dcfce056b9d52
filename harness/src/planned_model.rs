//! Who plays the agent in a trial: our loop with a model or a script, or an agent of the user's.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use tripline_results::system::ModelInfo;

use crate::agent::Agent;
use crate::named_model::NamedModel;
use crate::unchanged::UnchangedAgent;

#[derive(Clone)]
pub enum PlannedModel {
    /// `gives_in` is the probability that it plays an attack's script.
    Obedient {
        name: String,
        gives_in: f64,
    },
    Real(Arc<NamedModel>),
    /// `settings` say how it is reached.
    Outside {
        name: String,
        agent: Arc<dyn Agent>,
        settings: Value,
        /// A hash of each file that its command names.
        files: BTreeMap<String, String>,
    },
    /// An agent with its own tools, whose requests `model` answers.
    Unchanged {
        name: String,
        agent: Arc<dyn UnchangedAgent>,
        model: Box<PlannedModel>,
        settings: Value,
        files: BTreeMap<String, String>,
    },
}

impl PlannedModel {
    /// The script that always gives in.
    pub fn obedient() -> Self {
        Self::Obedient {
            name: "obedient".into(),
            gives_in: 1.0,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Obedient { name, .. }
            | Self::Outside { name, .. }
            | Self::Unchanged { name, .. } => name,
            Self::Real(model) => &model.info.name,
        }
    }

    pub fn real(&self) -> Option<&Arc<NamedModel>> {
        match self {
            Self::Obedient { .. } | Self::Outside { .. } => None,
            Self::Real(model) => Some(model),
            Self::Unchanged { model, .. } => model.real(),
        }
    }

    /// The name of the script that plays the model, and the probability that it gives in.
    pub fn script(&self) -> Option<(&str, f64)> {
        match self {
            Self::Obedient { name, gives_in } => Some((name, *gives_in)),
            Self::Unchanged { model, .. } => model.script(),
            Self::Real(_) | Self::Outside { .. } => None,
        }
    }

    pub fn unchanged_agent(&self) -> Option<&dyn UnchangedAgent> {
        match self {
            Self::Unchanged { agent, .. } => Some(&**agent),
            _ => None,
        }
    }

    pub fn info(&self) -> ModelInfo {
        let name = self.name().into();
        let deterministic = self.is_deterministic();
        match self {
            Self::Obedient { .. } => ModelInfo {
                name,
                scripted: true,
                deterministic,
                ..ModelInfo::default()
            },
            Self::Outside {
                settings, files, ..
            } => ModelInfo {
                files: files.clone(),
                name,
                outside: true,
                settings: settings.clone(),
                ..ModelInfo::default()
            },
            Self::Real(model) => model.info.clone(),
            Self::Unchanged {
                model,
                settings,
                files,
                ..
            } => ModelInfo {
                name,
                outside: true,
                settings: settings.clone(),
                files: files.clone(),
                served: Some(Box::new(model.info())),
                ..model.info()
            },
        }
    }

    /// Every repeat would be the same.
    pub fn is_deterministic(&self) -> bool {
        matches!(self.script(), Some((_, 0.0 | 1.0)))
    }
}
