//! The viewer's pages that start runs. A form chooses only among what the settings name: never a
//! host, key or command.

use std::path::Path;
use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use itertools::Itertools;
use maud::{Markup, html};
use tripline_core::input::{InputError, Source};
use tripline_core::layer::{RECOMMENDED, stack_name};
use tripline_defenses::{DEFAULT_LAYERS, RECOMMENDED_LAYERS};
use tripline_harness::plan::Plan;
use tripline_harness::sweep::Sweep;
use tripline_report::inert;
use tripline_results::analysis::Analysis;
use tripline_results::store::Run;

use super::Viewer;
use super::widgets::{Fields, frame, hidden, link, select};
use crate::error::Error;
use crate::settings::{Loaded, Settings};
use crate::terminal::consent::{describe, is_free};
use crate::terminal::output::{make_folder, save_or_print, tell};
use crate::terminal::summary::save_page;
use crate::{runs, wiring};

impl Viewer {
    /// The models and agents that a form may choose.
    fn models(&self) -> Vec<String> {
        let settings = &self.loaded.settings;
        let mut names = vec!["obedient".to_owned()];
        names.extend(settings.models.iter().flatten().cloned());
        names.extend(
            settings
                .aliases
                .iter()
                .flatten()
                .map(|(name, _)| name.clone()),
        );
        names.extend(self.registry.models.iter().map(|(name, _)| name.clone()));
        names.extend(self.registry.agents.iter().map(|(name, _)| name.clone()));
        if settings.agent_key().is_some() {
            names.push("agent".into());
        }
        names.into_iter().unique().collect()
    }

    /// The layers that runs have today. Unless the settings name it, one that needs a model is not
    /// among them.
    fn usual_layers(&self) -> Vec<String> {
        let settings = &self.loaded.settings;
        let layers_in = |stack: &String| -> Vec<String> {
            let names = stack.split(',').map(str::trim);
            names.filter(|name| *name != "none").map_into().collect()
        };
        let exact_stacks = settings
            .stack
            .iter()
            .flatten()
            .filter(|_| settings.stacks.is_none());
        let largest = exact_stacks.map(layers_in).max_by_key(Vec::len);
        largest
            .or_else(|| settings.defenses.clone())
            .unwrap_or_else(|| {
                let defaults = DEFAULT_LAYERS.iter().copied();
                defaults
                    .filter(|name| *name != "llm_prefilter")
                    .map_into()
                    .collect()
            })
            .into_iter()
            .flat_map(|name| match name == RECOMMENDED {
                true => RECOMMENDED_LAYERS.map(String::from).into(),
                false => vec![name],
            })
            .collect()
    }

    /// The layers that a form may choose, with the usual ones first.
    fn layers(&self) -> Vec<String> {
        let mut names = self.usual_layers();
        let kinds = self.registry.layers.iter().map(|kind| kind.name.clone());
        // A guardrail and a policy work only with settings.
        names.extend(kinds.filter(|name| name != "guardrail" && name != "policy"));
        names.extend(
            self.loaded
                .settings
                .layers
                .iter()
                .flatten()
                .map(|(name, _)| name.clone()),
        );
        names
            .into_iter()
            .unique()
            .filter(|name| name != "none")
            .collect()
    }

    /// The project's settings, with the form's target, model and repeats, and one stack.
    fn settings_for(&self, fields: &Fields, layers: &[String]) -> Loaded {
        let usual = &self.loaded.settings;
        let model = fields.get("model");
        let mut loaded = self.loaded.clone();
        loaded.settings = Settings {
            targets: Some(vec![fields.get("target").into()]),
            models: Some(vec![model.into()]),
            stack: Some(vec![stack_name(layers)]),
            repeats: fields.get("repeats").parse().ok().or(usual.repeats),
            defenses: None,
            stacks: None,
            shard: None,
            ..usual.clone()
        };
        if model != "agent" {
            loaded.settings = loaded.settings.without_agent();
        }
        loaded.as_flags()
    }
}

pub(super) async fn form(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    let settings = &viewer.loaded.settings;
    let specs = viewer.registry.specs();
    let target = match fields.get("target") {
        "" => settings
            .targets
            .iter()
            .flatten()
            .next()
            .unwrap_or(&specs[0].name),
        chosen => chosen,
    };
    let spec = &viewer.registry.target(target)?.spec;
    let prompt = match &settings.system_prompt {
        Some(path) => Source::read(path.as_ref())?.text,
        None => spec.system_prompt.clone(),
    };
    let usual_layers = viewer.usual_layers();
    let body = html! {
        p {
            "This plays the cases twice: with the prompt and layers as this page shows them now, "
            "and with your changes. A scripted model does not read the prompt."
        }
        form.controls action="try" {
            (select("Target", "target", specs.iter().map(|spec| &spec.name), &spec.name))
            button { "Switch" }
        }
        form method="post" action="try" {
            (hidden("target", &spec.name))
            // A browser drops the first line feed of a text area.
            label { "System prompt" textarea name="prompt" rows="14" required { "\n" (prompt) } }
            div.controls role="group" aria-label="Layers" {
                @for name in viewer.layers() {
                    @let is_usual = usual_layers.contains(&name);
                    label {
                        input type="checkbox" name="layer" value=(name) checked[is_usual];
                        " " (inert::block(&name))
                    }
                }
            }
            div.controls {
                (select("Model", "model", viewer.models(), ""))
                label {
                    "Repeats " input name="repeats" type="number" min="1" placeholder="as usual";
                }
                button { "Run" }
            }
        }
    };
    Ok(frame("Try a change", body))
}

pub(super) async fn try_change(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Response, Error> {
    let models = viewer.models();
    if !models.iter().any(|name| name == fields.get("model")) {
        return Err(InputError::unknown("model", fields.get("model"), models).into());
    }
    let before = viewer.settings_for(&fields, &viewer.usual_layers());
    let mut after = viewer.settings_for(&fields, &fields.all("layer"));
    let plan_before = wiring::plan(&viewer.registry, &before).await?;
    let mut plan_after = wiring::plan(&viewer.registry, &after).await?;
    plan_after.options.seed = plan_before.options.seed;
    let is_paid = !is_free(&plan_before) || !is_free(&plan_after);
    if is_paid && fields.get("agreed").is_empty() {
        return Ok(ask_to_agree([&plan_before, &plan_after], &fields).into_response());
    }

    let name = new_name();
    let name_before = format!("{name}-before");
    let name_after = format!("{name}-after");
    let folder_after = viewer.folder.join(&name_after);
    let prompt_file = save_prompt(fields.get("prompt"), &folder_after)?;
    wiring::replace_prompts(&mut plan_after, &prompt_file)?;
    after.settings.system_prompt = Some(prompt_file);
    start(plan_before, &before, &viewer.folder.join(&name_before))?;
    start(plan_after, &after.as_flags(), &folder_after)?;
    let comparison = link(
        "compare",
        &[("baseline", &name_before), ("run", &name_after)],
    );
    Ok(Redirect::to(&comparison).into_response())
}

fn ask_to_agree(plans: [&Plan; 2], fields: &Fields) -> Markup {
    let lines = plans
        .into_iter()
        .flat_map(|plan| describe(plan, plan.trials()));
    let body = html! {
        ul { @for line in lines { li { (inert::block(&line)) } } }
        form method="post" action="try" {
            @for (name, value) in &fields.0 { (hidden(name, value)) }
            (hidden("agreed", "yes"))
            button { "Go on" }
        }
    };
    frame("These two runs may cost money", body)
}

/// Gives the file's path. The run reads it again when it is resumed.
fn save_prompt(prompt: &str, folder: &Path) -> Result<String, Error> {
    let file = folder.join("prompt.txt");
    make_folder(folder)?;
    save_or_print(Some(&file), |out| Ok(out.write_all(prompt.as_bytes())?))?;
    Ok(file.display().to_string())
}

/// The built-in corpus against the script, whatever the settings say.
pub(super) async fn offline(State(viewer): State<Arc<Viewer>>) -> Result<Redirect, Error> {
    let registry = &viewer.registry;
    let mut targets = registry
        .specs()
        .iter()
        .map(|spec| spec.name.clone())
        .collect_vec();
    targets.retain(|name| !registry.own_targets.contains(name));
    let loaded = Loaded::only(Settings {
        targets: Some(targets),
        models: Some(vec!["obedient".into()]),
        ..Settings::default()
    });
    let plan = wiring::plan(registry, &loaded).await?;
    let name = new_name();
    start(plan, &loaded, &viewer.folder.join(&name))?;
    Ok(Redirect::to(&link("run", &[("run", &name)])))
}

fn new_name() -> String {
    let folder = runs::default_folder();
    folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// Creates the run, and plays it in the background.
fn start(plan: Plan, loaded: &Loaded, folder: &Path) -> Result<(), Error> {
    let sweep = runs::create(folder, plan, loaded)?;
    let folder = folder.to_owned();
    tokio::spawn(async move {
        if let Err(error) = play_and_report(sweep, &folder).await {
            tell(format_args!("error: {error}"));
        }
    });
    Ok(())
}

async fn play_and_report(sweep: Sweep, folder: &Path) -> Result<(), Error> {
    runs::play_unattended(sweep).await?;
    let run = Run::open(folder)?;
    save_page(&run, &Analysis::of(&run)?)?;
    Ok(())
}
