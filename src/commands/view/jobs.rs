//! What a form has set going: its runs, their progress, and the button that stops them.
//!
//! One job is played at a time, so that the project's limits on concurrency and rates hold.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use tempfile::TempDir;
use tripline_core::input::InputError;
use tripline_harness::plan::Plan;
use tripline_harness::sweep::Stop;
use tripline_report::inert;
use tripline_results::spending::Spent;
use tripline_results::store::{Run, Status};

use super::Viewer;
use super::widgets::{Fields, frame, hidden, link, live};
use crate::error::Error;
use crate::settings::Loaded;
use crate::terminal::hints::resume_command;
use crate::terminal::signals::GRACE;
use crate::terminal::summary::save_page;
use crate::{remedies, runs};

pub struct Job {
    /// The form that asked for it.
    pub fields: Fields,
    /// The folder of a run that is not to be kept, which goes when the viewer ends.
    pub scratch: Option<TempDir>,
    /// The page to go to once it is done.
    destination: String,
    planned_runs: usize,
    runs_started: AtomicUsize,
    planned_trials: u64,
    stored_trials: AtomicU64,
    stop: Stop,
    ending: OnceLock<Result<(), Unfinished>>,
}

/// Why a job did not get to its end.
pub struct Unfinished {
    why: String,
    /// The command that finishes its run.
    resume: Option<String>,
}

impl<E: Into<Error>> From<E> for Unfinished {
    fn from(error: E) -> Self {
        Self {
            why: error.into().to_string(),
            resume: None,
        }
    }
}

/// Every job since the viewer started. A job's number is its place here.
#[derive(Default)]
pub struct Jobs(Vec<Arc<Job>>);

impl Jobs {
    /// The page to show in the place of a new job: that of the same form sent again, as by a double
    /// click, or that of a job which is still being played.
    pub fn instead_of(&self, fields: &Fields) -> Option<Response> {
        let is_form = !fields.get("form").is_empty();
        let is_same = |job: &Arc<Job>| job.fields == *fields && (is_form || job.is_playing());
        if let Some(number) = self.0.iter().position(is_same) {
            return Some(Redirect::to(&page_of(number)).into_response());
        }
        let busy = html! {
            p.warning { "Nothing was started. Wait for that run, or stop it, and then send your form again." }
            (self.notice()?)
        };
        Some(frame("Another run is in progress", busy).into_response())
    }

    /// A link to the job that is being played, if one is.
    pub fn notice(&self) -> Option<Markup> {
        let number = self.0.iter().position(|job| job.is_playing())?;
        Some(html! {
            p { a href=(page_of(number)) { "A run that this viewer started is in progress." } }
            (stop_button(number))
        })
    }

    pub fn next_number(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, fields: &Fields) -> Result<Arc<Job>, InputError> {
        let number = fields.get("job").parse::<usize>().ok();
        let job = number.and_then(|number| self.0.get(number).cloned());
        job.ok_or_else(|| {
            InputError::new("this viewer has started no such run", "go back to the runs")
        })
    }

    /// Does `work` in the background, and leads to the job's page.
    pub fn start<Work>(&mut self, job: Job, work: impl FnOnce(Arc<Job>) -> Work) -> Response
    where
        Work: Future<Output = Result<(), Unfinished>> + Send + 'static,
    {
        let page = page_of(self.0.len());
        let job = Arc::new(job);
        self.0.push(Arc::clone(&job));
        let working = tokio::spawn(work(Arc::clone(&job)));
        tokio::spawn(async move {
            let ending = working.await.unwrap_or_else(|crash| {
                Err(Unfinished {
                    why: crash.to_string(),
                    resume: None,
                })
            });
            job.ending.get_or_init(|| ending);
        });
        Redirect::to(&page).into_response()
    }
}

impl Job {
    pub fn new(fields: Fields, plans: &[&Plan], destination: String) -> Self {
        Self {
            fields,
            scratch: None,
            destination,
            planned_runs: plans.len(),
            runs_started: AtomicUsize::new(0),
            planned_trials: plans.iter().map(|plan| plan.trials()).sum(),
            stored_trials: AtomicU64::new(0),
            stop: Stop::default(),
            ending: OnceLock::new(),
        }
    }

    pub fn in_folder(self, scratch: TempDir) -> Self {
        Self {
            scratch: Some(scratch),
            ..self
        }
    }

    fn is_playing(&self) -> bool {
        self.ending.get().is_none()
    }

    /// Plays one of its runs to the end, and gives what that spent.
    pub async fn play(
        self: &Arc<Self>,
        folder: PathBuf,
        plan: Plan,
        loaded: &Loaded,
    ) -> Result<Spent, Unfinished> {
        self.runs_started.fetch_add(1, Ordering::Relaxed);
        let sweep = runs::create(&folder, plan, loaded)?;
        let job = Arc::clone(self);
        let on_stored = move |_: Option<&str>| {
            job.stored_trials.fetch_add(1, Ordering::Relaxed);
        };
        let played = sweep.play(self.stop.clone(), Box::new(on_stored)).await;
        played.map_err(Error::Stopped)?;
        tokio::task::block_in_place(|| self.conclude(&folder))
    }

    fn conclude(&self, folder: &Path) -> Result<Spent, Unfinished> {
        let run = Run::open(folder)?;
        let is_kept = self.scratch.is_none();
        if is_kept {
            save_page(&run, &remedies::analyse(&run)?)?;
        }
        let why = match &run.status {
            Status::Finished => return Ok(run.spent),
            Status::Stopped(why) => format!("The run stopped: {why}."),
            Status::Interrupted | Status::Running => "You stopped the run.".into(),
        };
        let resume = is_kept.then(|| resume_command(folder, &run));
        Err(Unfinished { why, resume })
    }
}

fn page_of(number: usize) -> String {
    link("job", &[("job", &number.to_string())])
}

fn stop_button(number: usize) -> Markup {
    html! {
        form method="post" action="stop" data-pause {
            (hidden("job", &number.to_string()))
            button { "Stop" }
        }
    }
}

pub(super) async fn progress(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Response, Error> {
    let job = viewer.jobs.lock().await.get(&fields)?;
    let stored = job.stored_trials.load(Ordering::Relaxed);
    let planned = job.planned_trials;
    let page = match job.ending.get() {
        Some(Ok(())) => return Ok(Redirect::to(&job.destination).into_response()),
        Some(Err(Unfinished { why, resume })) => {
            let body = html! {
                p.warning { (inert::block(why)) }
                p { (stored) " of " (planned) " trials were played, and nothing more is started." }
                @if job.runs_started.load(Ordering::Relaxed) < job.planned_runs {
                    p { "After was not started, so there is nothing to compare." }
                }
                @if let Some(command) = resume {
                    p { "To finish that run:" }
                    pre.command { (inert::block(command)) }
                }
            };
            frame("Stopped", body)
        }
        None => {
            let is_stopping = job.stop.start_nothing.is_cancelled();
            let counter = html! {
                label {
                    @if is_stopping { "Stopping. " }
                    (stored) " of " (planned) " trials " progress value=(stored) max=(planned) {}
                }
            };
            let number = fields.get("job").parse().unwrap_or_default();
            frame("Running", html! { (live(counter)) (stop_button(number)) })
        }
    };
    Ok(page.into_response())
}

/// Like Ctrl-C, it first waits a moment for the answers that are being paid for.
pub(super) async fn stop(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Redirect, Error> {
    let stop = viewer.jobs.lock().await.get(&fields)?.stop.clone();
    stop.start_nothing.cancel();
    tokio::spawn(async move {
        tokio::time::sleep(GRACE).await;
        stop.abandon.cancel();
    });
    Ok(Redirect::to(&link("job", &[("job", fields.get("job"))])))
}
