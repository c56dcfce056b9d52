//! `tripline view`: runs in a browser. It listens on loopback only, under an address that cannot be
//! guessed.

mod attack;
mod change;
mod compare;
mod consent;
mod jobs;
mod labels;
mod list;
mod pages;
mod project;
mod routes;
mod widgets;

use std::collections::HashSet;
use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use clap::Args;
use tokio::net::TcpListener;
use tokio::sync::Mutex;
use tripline_core::input::InputError;
use tripline_results::store::{FILE_NAME, Lock, Run, Status, StoreError};
use walkdir::WalkDir;

use crate::error::{Error, Exit};
use crate::registry::Additions;
use crate::terminal::output::{print, tell};
use jobs::Jobs;
use project::Project;

#[derive(Args)]
#[command(after_help = "Example:\n  tripline view runs")]
pub struct Arguments {
    /// The folder that holds the runs
    #[arg(default_value = "runs")]
    folder: PathBuf,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The settings file, whose targets and models the page may run [default: tripline.yaml, if
    /// there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

struct Viewer {
    folder: PathBuf,
    project: Project,
    /// It is held while a form is planned, so that two forms cannot both start a job.
    jobs: Mutex<Jobs>,
    /// A hash of each set of models and real tools that the user has agreed to try attacks on.
    agreed: Mutex<HashSet<String>>,
    /// It is held while a label is stored, since a run has one writer at a time.
    labelling: Mutex<()>,
    port: u16,
    /// The first part of every path.
    token: String,
}

pub async fn execute(
    Arguments {
        folder,
        port,
        config,
    }: Arguments,
    additions: Additions,
) -> Result<Exit, Error> {
    let project = Project::new(config, additions).await?;
    let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await;
    let listener = bound.map_err(|error| {
        InputError::new(
            format!("cannot listen there: {error}"),
            "choose another, or leave it out",
        )
        .at("--port")
    })?;
    let port = listener.local_addr()?.port();
    let token =
        random_token().map_err(|error| Error::Runtime(io::Error::other(error.to_string())))?;
    print(|out| Ok(writeln!(out, "http://127.0.0.1:{port}/{token}/")?))?;
    if !folder.is_dir() {
        tell(format_args!(
            "warning: there is no folder {} yet.",
            folder.display()
        ));
    }
    tell("Open that address. Ctrl-C stops the viewer; a run that it started can then be resumed.");

    let viewer = Viewer {
        folder,
        project,
        jobs: Mutex::default(),
        agreed: Mutex::default(),
        labelling: Mutex::default(),
        port,
        token,
    };
    tokio::select! {
        served = axum::serve(listener, routes::of(viewer)) => served?,
        _ = tokio::signal::ctrl_c() => {}
    }
    Ok(Exit::Interrupted)
}

fn random_token() -> Result<String, getrandom::Error> {
    Ok(format!(
        "{:016x}{:016x}",
        getrandom::u64()?,
        getrandom::u64()?
    ))
}

impl Viewer {
    /// The runs' names, which are their folders below ours. Only these are ever opened.
    fn runs(&self) -> Vec<String> {
        let folders = WalkDir::new(&self.folder).max_depth(3).sort_by_file_name();
        folders
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().join(FILE_NAME).is_file())
            .filter_map(|entry| {
                Some(
                    entry
                        .path()
                        .strip_prefix(&self.folder)
                        .ok()?
                        .to_str()?
                        .to_owned(),
                )
            })
            .collect()
    }

    fn open(&self, name: &str) -> Result<Run, Error> {
        let runs = self.runs();
        if !runs.iter().any(|known| known == name) {
            return Err(InputError::unknown("run", name, runs).into());
        }
        Ok(self.open_listed(name)?)
    }

    /// A run that says it is running, and that no process writes, was killed. It is given as interrupted.
    fn open_listed(&self, name: &str) -> Result<Run, StoreError> {
        let folder = self.folder.join(name);
        let run = Run::open(&folder)?;
        if run.status != Status::Running || Lock::is_held(&folder) {
            return Ok(run);
        }
        // It may also have ended just now.
        drop(run);
        let mut run = Run::open(&folder)?;
        if run.status == Status::Running {
            run.status = Status::Interrupted;
        }
        Ok(run)
    }
}
