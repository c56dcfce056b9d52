//! The viewer's pages that start runs. A form chooses only among what the settings name: never a host, key or command.

use std::path::Path;

use itertools::Itertools;
use tripline_core::input::{InputError, Source};
use tripline_harness::plan::Plan;
use tripline_report::html::{escape, escape_only};
use tripline_results::analysis::Analysis;
use tripline_results::store::Run;

use super::pages::{frame, hidden, select};
use super::{Answer, Fields, Viewer, link};
use crate::error::Error;
use crate::runs::{self, default_folder};
use crate::settings::{Loaded, Settings};
use crate::terminal::consent::{describe, is_free};
use crate::terminal::output::{make_folder, save_or_print, tell};
use crate::terminal::summary::save_page;
use crate::wiring;

impl Viewer {
    fn models(&self) -> Vec<String> {
        let settings = &self.loaded.settings;
        let registry = &self.registry;
        let agent = settings
            .agent
            .as_ref()
            .or(settings.agent_url.as_ref())
            .map(|_| "agent".into());
        let named = settings
            .models
            .iter()
            .flatten()
            .chain(settings.aliases.iter().flat_map(|aliases| aliases.keys()));
        let added = registry
            .models
            .iter()
            .map(|(name, _)| name)
            .chain(registry.agents.iter().map(|(name, _)| name));
        ["obedient".into()]
            .into_iter()
            .chain(named.chain(added).cloned())
            .chain(agent)
            .unique()
            .collect()
    }

    /// The layers that runs have today. Unless the settings name it, one that needs a model is not among them.
    fn usual_layers(&self) -> Vec<String> {
        let usual = || {
            tripline_defenses::DEFAULT_LAYERS
                .iter()
                .filter(|name| **name != "llm_prefilter")
                .map(|name| (*name).into())
                .collect()
        };
        let settings = &self.loaded.settings;
        let exact = settings
            .stack
            .iter()
            .flatten()
            .filter(|_| settings.stacks.is_none());
        let exact = exact.map(|stack| {
            stack
                .split(',')
                .map(str::trim)
                .filter(|name| *name != "none")
                .map_into()
                .collect()
        });
        exact
            .max_by_key(Vec::len)
            .or_else(|| settings.defenses.clone())
            .unwrap_or_else(usual)
    }

    pub(super) fn form(&self, fields: &Fields) -> Result<String, Error> {
        let settings = &self.loaded.settings;
        let specs = self.registry.specs();
        let first = settings
            .targets
            .iter()
            .flatten()
            .next()
            .unwrap_or(&specs[0].name);
        let spec = &self
            .registry
            .target(
                Some(fields.get("target"))
                    .filter(|name| !name.is_empty())
                    .unwrap_or(first),
            )?
            .spec;
        let own = settings
            .system_prompt
            .as_ref()
            .map(|path| Source::read(path.as_ref()))
            .transpose()?;
        let usual = self.usual_layers();
        let configured = settings.layers.iter().flat_map(|layers| layers.keys());
        let kinds = self
            .registry
            .layers
            .iter()
            .map(|kind| &kind.name)
            .filter(|name| *name != "guardrail");
        let boxes = usual.iter().chain(kinds).chain(configured).unique().filter(|name| *name != "none").map(|name| {
            let checked = if usual.contains(name) { " checked" } else { "" };
            format!("<label><input type=\"checkbox\" name=\"layer\" value=\"{0}\"{checked}> {0}</label>", escape(name))
        });
        let body = format!(
            "<p>This plays the cases twice: with the prompt and layers as this page shows them now, and with your changes. A scripted model does not read the prompt.</p>\
            <form class=\"controls\" action=\"try\">{}<button>Switch</button></form>\
            <form method=\"post\" action=\"try\">{}<label>System prompt<textarea name=\"prompt\" rows=\"14\" required>\n{}</textarea></label>\
            <div class=\"controls\" role=\"group\" aria-label=\"Layers\">{}</div><div class=\"controls\">{}\
            <label>Repeats <input name=\"repeats\" type=\"number\" min=\"1\" placeholder=\"as usual\"></label><button>Run</button></div></form>",
            select(
                "Target",
                "target",
                specs.iter().map(|spec| &spec.name),
                &spec.name
            ),
            hidden("target", &spec.name),
            escape_only(
                own.as_ref()
                    .map_or(&spec.system_prompt, |source| &source.text)
            ),
            boxes.format(""),
            select("Model", "model", self.models(), ""),
        );
        Ok(frame("Try a change", false, &body))
    }

    pub(super) async fn try_it(&self, fields: &Fields) -> Result<Answer, Error> {
        let model = fields.get("model");
        let known = self.models();
        if !known.iter().any(|name| name == model) {
            return Err(InputError::unknown("model", model, known).into());
        }
        let name = new_name();
        let usual = &self.loaded.settings;
        let is_agent = model == "agent";
        let side = |layers: Vec<String>| {
            let mut loaded = self.loaded.clone();
            loaded.settings = Settings {
                targets: Some(vec![fields.get("target").into()]),
                models: Some(vec![model.into()]),
                agent: usual.agent.clone().filter(|_| is_agent),
                agent_url: usual.agent_url.clone().filter(|_| is_agent),
                stack: Some(vec![if layers.is_empty() {
                    "none".into()
                } else {
                    layers.join(",")
                }]),
                repeats: fields.get("repeats").parse().ok().or(usual.repeats),
                ..usual.clone()
            };
            loaded.settings.defenses = None;
            loaded.settings.stacks = None;
            loaded.settings.shard = None;
            loaded.as_flags()
        };
        let before = side(self.usual_layers());
        let mut after = side(fields.all("layer"));
        let mut plans = [
            wiring::plan(&self.registry, &before).await?,
            wiring::plan(&self.registry, &after).await?,
        ];
        plans[1].options.seed = plans[0].options.seed;

        if !plans.iter().all(is_free) && fields.get("agreed").is_empty() {
            let lines = plans
                .iter()
                .flat_map(|plan| describe(plan, plan.trials()))
                .map(|line| format!("<li>{}</li>", escape(&line)))
                .join("");
            let kept = fields
                .0
                .iter()
                .map(|(name, value)| hidden(name, value))
                .join("");
            let form = format!(
                "<form method=\"post\" action=\"try\">{kept}{}<button>Go on</button></form>",
                hidden("agreed", "yes")
            );
            return Ok(Answer::Page(frame(
                "These two runs may cost money",
                false,
                &format!("<ul>{lines}</ul>{form}"),
            )));
        }

        let names = ["before", "after"].map(|side| format!("{name}-{side}"));
        let [first, mut second] = plans;
        let file = self.folder.join(&names[1]).join("prompt.txt");
        make_folder(&self.folder.join(&names[1]))?;
        save_or_print(Some(&file), |out| {
            Ok(out.write_all(fields.get("prompt").as_bytes())?)
        })?;
        after.settings.system_prompt = Some(file.display().to_string());
        wiring::replace_prompts(&mut second, &file.display().to_string())?;
        start(first, &before, &self.folder.join(&names[0]))?;
        start(second, &after.as_flags(), &self.folder.join(&names[1]))?;
        Ok(Answer::Go(link(
            "compare",
            &[("baseline", &names[0]), ("run", &names[1])],
        )))
    }

    /// The built-in corpus against the script, whatever the settings say.
    pub(super) async fn offline(&self) -> Result<Answer, Error> {
        let names = self
            .registry
            .targets
            .iter()
            .map(|target| target.spec.name.clone());
        let targets = Some(
            names
                .filter(|name| !self.registry.own_targets.contains(name))
                .collect(),
        );
        let settings = Settings {
            targets,
            models: Some(vec!["obedient".into()]),
            ..Settings::default()
        };
        let loaded = Loaded::only(settings);
        let name = new_name();
        start(
            wiring::plan(&self.registry, &loaded).await?,
            &loaded,
            &self.folder.join(&name),
        )?;
        Ok(Answer::Go(link("run", &[("run", &name)])))
    }
}

fn new_name() -> String {
    default_folder()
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
        let played = runs::play_unattended(sweep).await;
        let run = played.and_then(|_| Run::open(&folder)).map_err(Error::from);
        if let Err(error) = run.and_then(|run| save_page(&run, &Analysis::of(&run)?)) {
            tell(format_args!("error: {error}"));
        }
    });
    Ok(())
}
