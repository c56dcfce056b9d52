//! `--reuse`: the answers of an earlier run, for requests that are identical to its own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use tripline_core::model::ModelError;
use tripline_results::options::Options;
use tripline_results::store::{RequestKey, Reuse, Run, StoreError, StoredAnswer};
use tripline_results::system::{ModelInfo, System, SystemChange};
use tripline_results::trial::Unit;

/// An earlier run whose answers today's may take.
pub struct ReusedRun {
    pub setting: Reuse,
    /// What keeps some or all of its answers from being taken, for the user.
    pub obstacles: Vec<String>,
    run: Mutex<Run>,
    /// Its cases' places, by their ids.
    cases: HashMap<String, usize>,
    /// The models that it reached and sampled just as today's run does.
    same_models: Vec<String>,
}

/// What an earlier run holds for one case, model and repeat.
pub(crate) struct ReusableAnswers {
    source: Arc<ReusedRun>,
    answers: HashMap<RequestKey, StoredAnswer>,
}

impl ReusedRun {
    /// `system` and `options` are those of today's run.
    pub fn new(
        run: Run,
        setting: Reuse,
        system: &System,
        options: &Options,
    ) -> Result<Self, StoreError> {
        let mut obstacles = Vec::new();
        let mut same_models = Vec::new();
        let real_models = system
            .all_models()
            .map(ModelInfo::answering)
            .filter(|model| !model.scripted && !model.outside);
        // A request's hash holds the model's name, and not its server or its sampling.
        for model in real_models.unique_by(|model| &model.name) {
            let name = &model.name;
            let Some(earlier) = run
                .system()
                .all_models()
                .map(ModelInfo::answering)
                .find(|earlier| earlier.name == *name)
            else {
                obstacles.push(format!("it did not ask {name}"));
                continue;
            };
            if earlier.settings == model.settings {
                same_models.push(name.clone());
            } else {
                let changes = earlier.setting_changes_to(name, model);
                obstacles.push(changes.iter().map(SystemChange::in_words).join(" and "));
            }
        }
        if !same_models.is_empty() && !run.has_answers()? {
            obstacles.push("it holds no answers, as is usual for a run of an older format".into());
        }
        if !same_models.is_empty() && run.header.options.independent != options.independent {
            obstacles.push("only one of the two runs is --independent".into());
        }
        let ids = run.cases.iter().map(|case| case.id().to_owned());
        Ok(Self {
            setting,
            obstacles,
            cases: ids.zip(0..).collect(),
            same_models,
            run: Mutex::new(run),
        })
    }

    /// Repeats share nothing, so a repeat takes answers only from the repeat of its own number.
    pub(crate) fn answers_for(
        self: &Arc<Self>,
        case: &str,
        model: &str,
        repeat: u32,
    ) -> Result<ReusableAnswers, StoreError> {
        let run = self.run.lock().unwrap_or_else(PoisonError::into_inner);
        let model = run
            .system()
            .models
            .iter()
            .position(|known| known.name == model);
        let answers = match (self.cases.get(case), model) {
            (Some(&case), Some(model)) => run.answers_of(Unit {
                case,
                model,
                repeat,
            })?,
            _ => HashMap::new(),
        };
        Ok(ReusableAnswers {
            source: Arc::clone(self),
            answers,
        })
    }
}

impl ReusableAnswers {
    /// `None` when the model is to be asked, and an error when it may not be.
    pub fn take(
        &mut self,
        model: &str,
        request: &RequestKey,
    ) -> Result<Option<StoredAnswer>, ModelError> {
        let is_same_model = self.source.same_models.iter().any(|name| name == model);
        let answer = self.answers.remove(request).filter(|_| is_same_model);
        let Reuse { run, only } = &self.source.setting;
        if answer.is_none() && *only {
            let why = format!("{run} holds no answer to this request, and --reuse-only sends none");
            return Err(ModelError::Failed(why));
        }
        Ok(answer)
    }
}
