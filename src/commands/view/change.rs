//! "Try a change": a target as the project has it, and then with another prompt or other layers.

use std::path::Path;
use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use maud::{Markup, html};
use tripline_core::input::{InputError, Source};
use tripline_core::layer::stack_name;
use tripline_core::target::TargetSpec;
use tripline_harness::plan::Plan;
use tripline_results::spending::Spent;

use super::Viewer;
use super::consent::Question;
use super::jobs::Job;
use super::project::{Choices, Project};
use super::widgets::{self, Fields, frame, hidden, link, text_area};
use crate::error::Error;
use crate::settings::{Loaded, Settings};
use crate::terminal::consent::is_free;
use crate::terminal::output::{make_folder, save_or_print};
use crate::{runs, wiring};

/// The prompt that a run of the project would use. `None` for an agent that has its own.
fn usual_prompt(choices: &Choices, target: &TargetSpec) -> Result<Option<String>, InputError> {
    let settings = &choices.loaded.settings;
    if settings.agent_model.is_some() {
        return Ok(None);
    }
    Ok(Some(match &settings.system_prompt {
        Some(path) => Source::read(path.as_ref())?.text,
        None => target.system_prompt.clone(),
    }))
}

pub(super) async fn form(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    let choices = viewer.project.choices()?;
    let target = choices.target(&fields)?;
    let usual_layers = choices.usual_layers(target)?;
    let usual_cap = choices.loaded.settings.max_calls;
    let body = html! {
        p {
            "This plays the target's cases twice. Before is what " code { "tripline run" }
            " plays, and After has your changes. A scripted model does not read the prompt."
        }
        form method="post" action="try" data-draft=(target.name) data-fresh {
            (choices.form_start(target))
            (hidden("shown_target", &target.name))
            @match usual_prompt(&choices, target)? {
                Some(prompt) => (text_area("System prompt", "prompt", 14, &prompt)),
                None => p.hint { "Your agent brings its own prompt, so change that in its code." },
            }
            (widgets::layer_boxes(&choices.layers(&usual_layers), &usual_layers))
            div.controls {
                (choices.model_select(""))
                label { "Repeats " input name="repeats" type="number" min="1" placeholder="as usual"; }
                label {
                    "Most calls, for both runs "
                    input name="max_calls" type="number" min="1"
                        placeholder=(usual_cap.map_or("no cap".into(), |cap| cap.to_string()));
                }
                button.main { "Run" }
            }
        }
    };
    Ok(frame("Try a change", body))
}

/// The form's prompt, if it is not the one that the page showed.
fn edited_prompt(choices: &Choices, fields: &Fields) -> Result<Option<String>, InputError> {
    let chosen = choices.target(fields)?;
    let shown = match fields.get("shown_target") {
        "" => chosen,
        name => &choices.registry.target(name)?.spec,
    };
    let prompt = fields.text("prompt");
    let is_edited = |usual: String| {
        fields.has("prompt") && widgets::with_line_feeds(&usual).trim_end() != prompt.trim_end()
    };
    if !usual_prompt(choices, shown)?.is_some_and(is_edited) {
        return Ok(None);
    }
    if shown.name != chosen.name {
        let cause = format!(
            "the edited prompt is that of {}, and the target is {}",
            shown.name, chosen.name
        );
        return Err(InputError::new(
            cause,
            "choose the target first, and then edit its prompt",
        ));
    }
    if prompt.trim().is_empty() {
        return Err(InputError::new(
            "the system prompt is empty",
            "go back, and write one",
        ));
    }
    Ok(Some(prompt))
}

/// The second run, which is created only once the first has spent its part of the caps.
struct After {
    flags: Settings,
    plan: Plan,
    prompt: Option<String>,
}

impl After {
    /// Gives the plan, and the settings with which the run can be resumed.
    fn prepare(
        mut self,
        project: &Project,
        folder: &Path,
        spent: Spent,
    ) -> Result<(Plan, Loaded), Error> {
        if let Some(prompt) = &self.prompt {
            let file = folder.join("prompt.txt");
            make_folder(folder)?;
            save_or_print(Some(&file), |out| Ok(out.write_all(prompt.as_bytes())?))?;
            let file = file.display().to_string();
            wiring::replace_prompts(&mut self.plan, &file)?;
            self.flags.system_prompt = Some(file);
        }
        let caps = self.plan.options.caps.less(spent);
        self.plan.options.caps = caps;
        self.flags.max_calls = caps.calls;
        self.flags.max_tokens = caps.tokens;
        self.flags.max_cost = caps.cost;
        Ok((self.plan, project.load(&self.flags)?))
    }
}

pub(super) async fn start(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Response, Error> {
    let mut jobs = viewer.jobs.lock().await;
    if let Some(page) = jobs.instead_of(&fields) {
        return Ok(page);
    }
    let project = &viewer.project;
    let choices = project.choices()?;
    let prompt = edited_prompt(&choices, &fields)?;
    let mut flags = Settings {
        repeats: fields.number("repeats")?,
        max_calls: fields.number("max_calls")?,
        ..choices.flags(&fields)?
    };
    let before = project.load(&flags)?;
    let plan_before = project.plan(&before).await?;

    let usual_layers = choices.usual_layers(choices.target(&fields)?)?;
    let has_other_layers = fields.all("layer") != usual_layers;
    flags.seed = Some(plan_before.options.seed);
    flags.stack = has_other_layers.then(|| vec![stack_name(&fields.all("layer"))]);
    let plan = project.plan(&project.load(&flags)?).await?;
    let plans = [&plan_before, &plan];
    let question = Question::about(&[("Before", &plan_before), ("After", &plan)]);
    if !plans.into_iter().all(is_free) && !question.is_agreed_in(&fields) {
        return Ok(question.page("A cap holds for both runs together.", "try", &fields));
    }

    let name = runs::default_name();
    let name_before = format!("{name}-before");
    let name_after = format!("{name}-after");
    let mut query = vec![("baseline", name_before.as_str()), ("run", &name_after)];
    // The form showed these layers. A gate would take Before's full stack, or refuse a tie among several.
    let stack_before = stack_name(&usual_layers);
    let has_rivals = plan_before.system().longest_stacks().len() > 1;
    if has_rivals && !has_other_layers {
        query.push(("stack", &stack_before));
    } else if has_other_layers && (has_rivals || usual_layers.is_empty()) {
        query.push(("baseline-stack", &stack_before));
    }
    let job = Job::new(fields, &plans, link("compare", &query));
    let after = After {
        flags,
        plan,
        prompt,
    };
    let viewer = Arc::clone(&viewer);
    Ok(jobs.start(job, |job| async move {
        let spent = job
            .play(viewer.folder.join(name_before), plan_before, &before)
            .await?;
        let folder = viewer.folder.join(name_after);
        let (plan, loaded) = after.prepare(&viewer.project, &folder, spent)?;
        job.play(folder, plan, &loaded).await.map(drop)
    }))
}
