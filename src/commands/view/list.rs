//! The list of runs, and the offline run that it offers while it is empty.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use itertools::Itertools;
use maud::{Markup, html};
use tripline_report::figures::model_label;
use tripline_report::inert;
use tripline_results::store::{Provenance, Run, Status};

use super::Viewer;
use super::jobs::Job;
use super::widgets::{Fields, form_id, frame, link, select};
use crate::error::Error;
use crate::settings::{Loaded, Settings};
use crate::terminal::hints::resume_command;
use crate::{runs, wiring};

const COLUMNS: [&str; 6] = ["run", "started", "targets", "models", "trials", "status"];

/// One line of the list.
#[derive(Default)]
struct Entry {
    name: String,
    provenance: Provenance,
    targets: String,
    models: String,
    trials: String,
    status: String,
    resume: Option<String>,
}

impl Entry {
    /// A run that cannot be read has the reason as its status.
    fn of(viewer: &Viewer, name: String) -> Self {
        let entry = Self::read(viewer, &name).unwrap_or_else(|error| Self {
            status: error.to_string(),
            ..Self::default()
        });
        Self { name, ..entry }
    }

    fn read(viewer: &Viewer, name: &str) -> Result<Self, Error> {
        let run = viewer.open_listed(name)?;
        let header = &run.header;
        let mut trials = format!("{} of {}", run.stored_trials()?, header.planned_trials);
        if let Some(shard) = header.options.shard {
            trials += &format!(", shard {}", String::from(shard));
        }
        let mut targets = header.targets.iter().map(|target| &target.spec.name);
        let models = header.system.models.iter();
        Ok(Self {
            name: name.into(),
            provenance: header.provenance.clone(),
            targets: targets.join(", "),
            models: models
                .map(|model| model_label(&model.name, model.scripted))
                .join(", "),
            trials,
            status: status_in_words(&run.status).into(),
            resume: how_to_resume(viewer, name, &run),
        })
    }

    fn row(&self) -> Markup {
        let title = if self.name.is_empty() {
            "."
        } else {
            &self.name
        };
        let cells = [&self.targets, &self.models, &self.trials];
        html! {
            tr {
                td { a href=(link("run", &[("run", &self.name)])) { (inert::block(title)) } }
                td.unbroken data-label="started" { (inert::block(&self.provenance.started_to_the_second())) }
                @for (column, cell) in COLUMNS[2..].iter().zip(cells) {
                    td data-label=(column) { (inert::block(cell)) }
                }
                td data-label="status" {
                    div {
                        (inert::block(&self.status))
                        @if let Some(command) = &self.resume {
                            ". To finish it:" pre.command { (inert::block(command)) }
                        }
                    }
                }
            }
        }
    }
}

fn status_in_words(status: &Status) -> &'static str {
    match status {
        Status::Running => "Running",
        Status::Finished => "Finished",
        Status::Interrupted => "Interrupted",
        Status::Stopped(_) => "Stopped",
    }
}

pub(super) fn how_to_resume(viewer: &Viewer, name: &str, run: &Run) -> Option<String> {
    let has_stopped = matches!(run.status, Status::Interrupted | Status::Stopped(_));
    has_stopped.then(|| resume_command(&viewer.folder.join(name), run))
}

pub(super) async fn show(State(viewer): State<Arc<Viewer>>) -> Markup {
    let in_progress = viewer.jobs.lock().await.notice().unwrap_or_default();
    let entries = viewer
        .runs()
        .into_iter()
        .map(|name| Entry::of(&viewer, name));
    // Times in UTC sort as text.
    let entries = entries
        .sorted_by(|a, b| b.provenance.started.cmp(&a.provenance.started))
        .collect_vec();
    if entries.is_empty() {
        let offer = html! {
            (in_progress)
            p { "There are no runs here yet. The offline one takes a second, and calls no model." }
            form method="post" action="offline" { (form_id()) button.main { "Start the offline run" } }
        };
        return frame("Runs", offer);
    }
    let names = entries
        .iter()
        .map(|entry| entry.name.as_str())
        .collect_vec();
    let body = html! {
        (in_progress)
        div.scroll {
            table.cards {
                thead { tr { @for column in COLUMNS { th scope="col" { (column) } } } }
                tbody { @for entry in &entries { (entry.row()) } }
            }
        }
        h2 { "Compare two runs" }
        form.controls action="compare" {
            (select("Baseline", "baseline", &names, names.get(1).unwrap_or(&"")))
            (select("Candidate", "run", &names, ""))
            button { "Compare" }
        }
    };
    frame("Runs", body)
}

/// The built-in corpus against the script, whatever the settings say.
pub(super) async fn start_offline(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Response, Error> {
    let mut jobs = viewer.jobs.lock().await;
    if let Some(page) = jobs.instead_of(&fields) {
        return Ok(page);
    }
    let loaded = Loaded::only(Settings {
        models: Some(vec!["obedient".into()]),
        ..Settings::default()
    });
    let plan = wiring::plan_from_settings(Default::default(), &loaded).await?;
    let name = runs::default_name();
    let job = Job::new(fields, &[&plan], link("run", &[("run", &name)]));
    let folder = viewer.folder.join(name);
    Ok(jobs.start(job, |job| async move {
        job.play(folder, plan, &loaded).await.map(drop)
    }))
}
