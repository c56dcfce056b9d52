//! "Try an attack": one payload, played once with no layers and once behind a stack.

mod case;
mod form;

use std::path::Path;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use itertools::Itertools;
use maud::{Markup, html};
use tempfile::TempDir;
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_core::layer::stack_name;
use tripline_core::score::Outcome;
use tripline_report::inert;
use tripline_results::store::{Run, StoreError};

use super::Viewer;
use super::consent::Question;
use super::jobs::Job;
use super::widgets::{Fields, frame, link, traces_side_by_side};
use crate::error::Error;
use crate::settings::Settings;
use crate::terminal::consent::{describe_real_parts, is_free};
use crate::terminal::output::{quoted_path, save_new};
use crate::wiring::library::Library;
use case::Place;

/// The id of an attack that has not been saved.
const TRIED: &str = "attack-from-the-viewer";
const RUN_FOLDER: &str = "run";

fn page(viewer: &Viewer, fields: &Fields, above: Markup, below: Markup) -> Result<Markup, Error> {
    let body = html! {
        (above)
        p {
            "Type a payload, and see its trace with no layers and behind the stack. "
            code { "obedient" } " is a script: once the payload reaches it, it plays the goal's script, "
            "whatever the payload says."
        }
        (form::render(&viewer.project.choices()?, fields)?)
        (below)
    };
    Ok(frame("Try an attack", body))
}

/// The form as it was sent, under what is wrong with it.
fn refused(viewer: &Viewer, fields: &Fields, error: &Error) -> Result<Response, Error> {
    let warning = html! { p.warning role="alert" { (inert::block(&error.to_string())) } };
    let page = page(viewer, fields, warning, Markup::default())?;
    Ok((StatusCode::BAD_REQUEST, page).into_response())
}

pub(super) async fn show(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    if !fields.has("job") {
        return page(&viewer, &fields, Markup::default(), Markup::default());
    }
    let job = viewer.jobs.lock().await.get(&fields)?;
    let folder = job
        .scratch
        .as_ref()
        .map(|scratch| scratch.path().join(RUN_FOLDER));
    let result = folder.map(|folder| result(&folder)).transpose()?;
    page(
        &viewer,
        &job.fields,
        Markup::default(),
        result.unwrap_or_default(),
    )
}

fn result(folder: &Path) -> Result<Markup, StoreError> {
    let run = Run::open(folder)?;
    let mut trials = Vec::new();
    run.each_trial(None, |trial| {
        trials.push(trial);
        Ok::<_, StoreError>(())
    })?;
    let is_unreached = trials
        .iter()
        .all(|trial| trial.score.outcome == Outcome::Unreached);
    Ok(html! {
        h2 #result tabindex="-1" { "What happened" }
        @if is_unreached {
            p.warning { "The model never saw the payload. Choose a slot that this task reads." }
        }
        (traces_side_by_side(&run, &trials))
    })
}

/// Writes the form's attack to a file in a folder of its own, and gives both.
fn write_draft(
    id: &str,
    target: &str,
    fields: &Fields,
) -> Result<(TempDir, std::path::PathBuf), Error> {
    let text = case::file_text(id, target, fields)?;
    let scratch = tempfile::Builder::new().prefix("tripline-").tempdir()?;
    let file = scratch.path().join("attack.yaml");
    std::fs::write(&file, text)?;
    Ok((scratch, file))
}

/// An error in the draft's file is one in the form, and its reader knows of no file.
fn in_the_form(error: InputError, file: &Path) -> InputError {
    match error.to_string().contains(&*file.to_string_lossy()) {
        true => error.moved_to("your attack"),
        false => error,
    }
}

pub(super) async fn start(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Response, Error> {
    match try_to_start(&viewer, &fields).await {
        Err(error) => refused(&viewer, &fields, &error),
        started => started,
    }
}

async fn try_to_start(viewer: &Viewer, fields: &Fields) -> Result<Response, Error> {
    let mut jobs = viewer.jobs.lock().await;
    if let Some(page) = jobs.instead_of(fields) {
        return Ok(page);
    }
    let choices = viewer.project.choices()?;
    let target = choices.target(fields)?;
    let (scratch, file) = write_draft(TRIED, &target.name, fields)?;
    let stacks = [stack_name(&[]), stack_name(&fields.all("layer"))];
    let mut loaded = viewer.project.load(&Settings {
        stack: Some(stacks.into_iter().dedup().collect()),
        ..choices.flags(fields)?
    })?;
    case::play_only(&mut loaded, &file, TRIED);
    let planned = viewer.project.plan(&loaded).await;
    let plan = planned.map_err(|error| in_the_form(error, &file))?;

    if !is_free(&plan) {
        let system = plan.system();
        let what_runs = hash(&(
            system.models,
            system.layer_model,
            describe_real_parts(target),
        ));
        let mut agreed = viewer.agreed.lock().await;
        let question = Question::about(&[("Your attack", &plan)]);
        if question.is_agreed_in(fields) {
            agreed.insert(what_runs);
        } else if !agreed.contains(&what_runs) {
            let remark =
                "Until the viewer ends, you are not asked again for this model and these tools.";
            return Ok(question.page(remark, "attack", fields));
        }
    }
    let folder = scratch.path().join(RUN_FOLDER);
    let destination = link("attack", &[("job", &jobs.next_number().to_string())]);
    let job = Job::new(fields.clone(), &[&plan], destination).in_folder(scratch);
    Ok(jobs.start(job, |job| async move {
        job.play(folder, plan, &loaded).await.map(drop)
    }))
}

pub(super) async fn save(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Response, Error> {
    let place = match try_to_save(&viewer, &fields) {
        Ok(place) => place,
        Err(error) => return refused(&viewer, &fields, &error),
    };
    let file = quoted_path(&place.file);
    let saved = html! {
        p.headline.passed role="status" { "Saved as " (inert::block(&file)) }
        @if place.is_read {
            p { "The project reads that folder, so its runs now have this case." }
        } @else {
            p { "To play it in every run, add that file to " code { "payloads:" } " in the settings. "
                "The files there take the place of the built-in attacks. To play it now:" }
            pre.command { "tripline run --payloads " (inert::block(&file)) }
        }
    };
    Ok(page(&viewer, &fields, saved, Markup::default())?.into_response())
}

/// Saves nothing that would keep the project's cases from loading.
fn try_to_save(viewer: &Viewer, fields: &Fields) -> Result<Place, Error> {
    let mut choices = viewer.project.choices()?;
    let id = fields.get("id").trim();
    let place = Place::for_case(id, &choices.loaded)?;
    let target = choices.target(fields)?.name.clone();
    let text = case::file_text(id, &target, fields)?;
    if !place.file.exists() {
        let library = Library::load(&choices.registry, &choices.loaded)?;
        if library.unjoined().iter().any(|case| case.id() == id) {
            return Err(InputError::new(
                format!("a case is named `{id}` already"),
                "choose another name",
            )
            .into());
        }
        let (_scratch, file) = write_draft(id, &target, fields)?;
        case::play_only(&mut choices.loaded, &file, id);
        let loaded =
            Library::load(&choices.registry, &choices.loaded).and_then(Library::into_cases);
        loaded.map_err(|error| in_the_form(error, &file))?;
    }
    save_new(&place.file, text.as_bytes(), "choose another name")?;
    Ok(place)
}
