//! Reads the real state: databases, folders, and what commands print.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use tokio::io::AsyncReadExt;
use tokio::task::spawn_blocking;
use tripline_core::real::{FolderAlias, Observed};
use tripline_core::tool::{BackendError, map_texts};
use walkdir::WalkDir;

use super::reading::{ObserveError, Room, as_text};
use super::sqlite;
use crate::folder;
use crate::process::shell;
use crate::watched::Watched;

#[derive(Default)]
pub struct Observation {
    /// By the names under `observe`.
    pub state: Map<String, Value>,
    pub shape: Map<String, Value>,
    /// The databases and folders that are not there.
    pub missing: Vec<String>,
}

pub async fn observe(
    parts: &BTreeMap<String, Observed>,
    folder: &Path,
) -> Result<Observation, BackendError> {
    let mut observation = Observation::default();
    let mut room = Room::WHOLE;
    for (name, part) in parts {
        let added = observation.add(name, part, folder, &mut room).await;
        added.map_err(|error| BackendError::new(format!("observing `{name}`: {error}")))?;
    }
    Ok(observation)
}

impl Observation {
    async fn add(
        &mut self,
        name: &str,
        part: &Observed,
        folder: &Path,
        room: &mut Room,
    ) -> Result<(), ObserveError> {
        let mut shape = Value::Null;
        let value = match part {
            Observed::Command { command } => printed_by(command, folder, room).await?,
            Observed::Folder { folder: inner } => match within(folder, inner)? {
                Some(path) => off_thread(room, move |room| files_in(&path, room)).await?,
                None => {
                    self.missing.push(inner.clone());
                    Map::new().into()
                }
            },
            Observed::Sqlite { sqlite, tables } => match within(folder, sqlite)? {
                Some(path) => {
                    let tables = tables.clone();
                    let read = move |room: &mut Room| sqlite::read(&path, tables.as_deref(), room);
                    let database = off_thread(room, read).await?;
                    shape = database.shape.into();
                    database.rows.into()
                }
                None => {
                    self.missing.push(sqlite.clone());
                    Map::new().into()
                }
            },
        };
        let alias = FolderAlias::new(folder);
        self.state
            .insert(name.into(), map_texts(&value, &|text| alias.hide(text)));
        self.shape.insert(name.into(), shape);
        Ok(())
    }
}

/// Reading waits for the disk and for locks, which must not hold up other trials.
async fn off_thread<T: Send + 'static>(
    room: &mut Room,
    read: impl FnOnce(&mut Room) -> Result<T, ObserveError> + Send + 'static,
) -> Result<T, ObserveError> {
    let mut left = *room;
    let reading = spawn_blocking(move || read(&mut left).map(|value| (value, left)));
    let (value, left) = reading.await.map_err(io::Error::other)??;
    *room = left;
    Ok(value)
}

/// Where a path really leads. `None` when nothing is there.
fn within(folder: &Path, path: &str) -> Result<Option<PathBuf>, ObserveError> {
    match folder.join(path).canonicalize() {
        Ok(real) if real.starts_with(folder.canonicalize()?) && !folder.is_symlink() => {
            Ok(Some(real))
        }
        Ok(_) => Err(ObserveError::LeadsOut(path.into())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Each file's text by its relative path. A link stands for itself, and is not followed. An empty
/// folder stands for itself too, since nothing else would show it.
fn files_in(folder: &Path, room: &mut Room) -> Result<Value, ObserveError> {
    if !folder.is_dir() {
        return Err(io::Error::from(io::ErrorKind::NotADirectory).into());
    }
    let mut files = Map::new();
    for entry in WalkDir::new(folder) {
        let entry = entry.map_err(io::Error::from)?;
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let mut path = path
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        room.take(path.len())?;
        let text = match entry.file_type() {
            kind if kind.is_dir() => {
                if entry.depth() == 0 || entry.path().read_dir()?.next().is_some() {
                    continue;
                }
                path.push('/');
                "[an empty folder]".into()
            }
            kind if kind.is_symlink() => {
                format!("[a link to {}]", entry.path().read_link()?.display())
            }
            kind if kind.is_file() => {
                let mut bytes = Vec::new();
                let file = std::fs::File::open(entry.path())?;
                file.take(room.bytes()).read_to_end(&mut bytes)?;
                room.take(bytes.len())?;
                as_text(&bytes)
            }
            _ => "[a pipe, socket or device]".into(),
        };
        files.insert(path, text.into());
    }
    Ok(files.into())
}

async fn printed_by(line: &str, folder: &Path, room: &mut Room) -> Result<Value, ObserveError> {
    let (mut command, input, output) = Watched::start(shell(line, &[folder::variable(folder)]))?;
    drop(input);
    let mut printed = Vec::new();
    let reading = async {
        output.take(room.bytes()).read_to_end(&mut printed).await?;
        room.take(printed.len())
    };
    let ending = async {
        command.succeed().await?;
        // What it left running would hold its output open.
        command.process.end();
        Ok(())
    };
    tokio::try_join!(reading, ending)?;
    serde_json::from_slice(&printed).map_err(ObserveError::NotJson)
}
