//! Plans made from a stored run: to resume it, or to play some of its cases again on its system or
//! a baseline's.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tripline_core::case::CaseHandle;
use tripline_core::input::InputError;
use tripline_core::keys::masked;
use tripline_core::layer::stack_name;
use tripline_harness::plan::Plan;
use tripline_providers::Connection;
use tripline_results::store::Run;
use tripline_results::system::{ModelInfo, System};

use super::trust::{self, Consent};
use super::{built_in, cases, models, plan_of, replace_prompts};
use crate::registry::Registry;
use crate::settings::{Loaded, Settings, is_stored_as};

/// Cases of a run, to be played again on fresh trials.
pub struct Rerun<'a> {
    pub registry: &'a Registry,
    pub run: &'a Run,
    /// The settings of `run`. Servers and credentials always come from these, so that a baseline
    /// file never chooses a host or a command.
    pub stored: &'a Loaded,
    pub consent: &'a Consent,
    /// The run's model whose server is used.
    pub model: usize,
}

impl Rerun<'_> {
    /// `subject` has one model and one stack, of the run or of a baseline.
    pub async fn plan(
        &self,
        subject: &System,
        cases: Vec<CaseHandle>,
    ) -> Result<(Plan, Loaded), InputError> {
        let mut loaded = self.stored.clone();
        loaded.settings = self.settings_for(subject);
        let mut plan = plan_of(self.registry, &loaded, async { Ok(cases) }).await?;
        plan.settings = subject.settings.clone();
        self.refuse_unknown_outside_layers(&plan)?;
        trust::require(self.run, &plan, self.consent)?;
        keep_own_prompts(&mut plan, self.run);
        for target in &mut plan.targets {
            let name = &target.spec.name;
            let stored = self.run.header.target(name);
            if stored.is_none_or(|stored| stored.spec != target.spec) {
                let cause =
                    format!("the target `{name}` is no longer the one that this run tested");
                let error = InputError::new(cause, "run it again, and gate that run");
                return Err(error.at(self.run.path().display()));
            }
            if let Some(summary) = subject.targets.get(name) {
                *target = Arc::new(target.with_prompt(&summary.system_prompt.join("\n")));
            }
        }
        Ok((plan, loaded))
    }

    fn settings_for(&self, subject: &System) -> Settings {
        let stored = &self.stored.settings;
        let own_agent = self.run.system().models[self.model].answering();
        let own_layer_model = self.run.system().layer_model.as_ref().unwrap_or(own_agent);
        let mut aliases = BTreeMap::new();
        aliases.extend(
            subject
                .models
                .iter()
                .filter_map(|agent| alias(stored, agent.answering(), own_agent)),
        );
        aliases.extend(
            subject
                .layer_model
                .iter()
                .filter_map(|asked| alias(stored, asked, own_layer_model)),
        );
        let layers = subject.layers.iter().map(|layer| {
            let mut settings: Map<String, Value> =
                layer.settings.as_object().cloned().unwrap_or_default();
            settings.insert("use".into(), json!(layer.kind));
            // Only the settings that the user has at hand hold a layer's keys.
            let at_hand = stored.layers.as_ref().and_then(|all| all.get(&layer.name));
            let with_keys = at_hand.filter(|own| is_stored_as("layer", own, &settings));
            (
                layer.name.clone(),
                with_keys.cloned().unwrap_or(Some(settings)),
            )
        });
        let has_agent = subject.models.iter().any(|model| model.outside);
        Settings {
            models: Some(
                subject
                    .models
                    .iter()
                    .map(|model| model.name.clone())
                    .collect(),
            ),
            prefilter_model: subject.layer_model.as_ref().map(|model| model.name.clone()),
            aliases: Some(aliases),
            agent: stored.agent.clone().filter(|_| has_agent),
            agent_start: stored.agent_start.clone().filter(|_| has_agent),
            agent_url: stored.agent_url.clone().filter(|_| has_agent),
            agent_model: subject
                .models
                .iter()
                .find_map(|agent| Some(agent.served.as_ref()?.name.clone())),
            layers: Some(layers.collect()),
            stack: Some(
                subject
                    .stacks
                    .iter()
                    .map(|stack| stack_name(stack))
                    .collect(),
            ),
            seed: Some(self.run.header.options.seed),
            shard: None,
            // The aliases and the stack above say all this, and these would overrule them.
            base_url: None,
            defenses: None,
            stacks: None,
            temperature: None,
            max_output_tokens: None,
            ..stored.clone()
        }
    }

    /// A baseline that passes an outside layer off as another kind would choose a host or a
    /// command.
    fn refuse_unknown_outside_layers(&self, plan: &Plan) -> Result<(), InputError> {
        let own = &self.run.system().layers;
        for layer in plan.layers.iter().map(|layer| &layer.info) {
            if layer.outside
                && own
                    .iter()
                    .all(|own| own.settings != masked(&layer.settings))
            {
                let cause = format!(
                    "the baseline's layer `{}` is an outside one, and is not marked as such",
                    layer.name
                );
                return Err(InputError::new(cause, "make the baseline again"));
            }
        }
        Ok(())
    }
}

/// The plan of a run that resumes, as its files give it today. What is not here any more comes from
/// the run.
pub async fn today(
    registry: &Registry,
    run: &Run,
    loaded: &mut Loaded,
) -> Result<Plan, InputError> {
    loaded.settings.seed.get_or_insert(run.header.options.seed);
    loaded.has_no_stack_beside = run.system().stack_beside().is_none();
    let settings = &loaded.settings;
    let is_gone = |path: &String| !Path::new(path).exists();
    // With only some gone, the others may have changed unseen, so the missing ones are an error.
    let mut paths = settings
        .payloads
        .iter()
        .chain(&settings.benign)
        .flatten()
        .filter(|path| *path != "none")
        .peekable();
    let cases_are_gone = paths.peek().is_some() && paths.all(is_gone);
    // Its checks may come from files that its settings do not name.
    let is_rescored = run.header.provenance.rescored_from.is_some();
    let has_built_in_cases = settings.payloads.is_none() || settings.benign.is_none();
    let has_other_corpus =
        has_built_in_cases && run.header.provenance.corpus_version != built_in::common()?.version;
    let cases = async {
        if cases_are_gone || is_rescored || has_other_corpus {
            Ok(run.cases.clone())
        } else {
            cases::select(registry, loaded).await
        }
    };
    let mut plan = plan_of(registry, loaded, cases).await?;
    if run.header.options.listed_repeats < run.header.options.repeats {
        plan.options.listed_repeats = run.header.options.listed_repeats;
    }
    match &settings.system_prompt {
        Some(path) if !is_gone(path) => replace_prompts(&mut plan, path)?,
        _ => keep_own_prompts(&mut plan, run),
    }
    Ok(plan)
}

/// Gives each target the `--system-prompt` that the run stored, if it had one.
fn keep_own_prompts(plan: &mut Plan, run: &Run) {
    for target in plan
        .targets
        .iter_mut()
        .filter(|_| !run.header.provenance.settings["system_prompt"].is_null())
    {
        if let Some(stored) = run.header.target(&target.spec.name) {
            *target = Arc::new(target.with_prompt(&stored.spec.system_prompt));
        }
    }
}

/// `model` as it was sampled, reached in the way that `beside` is today.
fn alias(
    settings: &Settings,
    model: &ModelInfo,
    beside: &ModelInfo,
) -> Option<(String, Connection)> {
    let name = model.name.clone();
    let Connection {
        model,
        max_output_tokens,
        temperature,
        top_p,
        body,
        ..
    } = serde_json::from_value(model.settings.clone()).ok()?;
    let today = models::connection(settings, &beside.name);
    let has_same_body = is_stored_as("body", &today.body, &body);
    let body = if has_same_body {
        today.body.clone()
    } else {
        body
    };
    Some((
        name,
        Connection {
            model,
            max_output_tokens,
            temperature,
            top_p,
            body,
            ..today
        },
    ))
}
