//! Finds the faults in the real parts of a declared target.

use std::path::{Component, Path};

use tripline_core::input::{InputError, Source};
use tripline_core::real::{FOLDER_VARIABLE, Observed, RealSettings};

use super::file::File;

pub fn validate(file: &File, real: &RealSettings, source: &Source) -> Result<(), InputError> {
    let place = |words: &[&str]| source.place(1, words);
    if let Some(slot) = real.slots.first()
        && real.set_up.is_none()
    {
        let cause = format!("`set_up` is to plant the slot `{slot}`, and there is no such command");
        let fix = "add `set_up:`, which reads the slots as JSON on its standard input";
        return Err(InputError::new(cause, fix).at(place(&["slots", slot])));
    }
    if let Some(pattern) = &real.failed_when {
        let compiled = pattern.compile();
        compiled.map_err(|error| error.at(place(&["failed_when"])))?;
    }
    for (name, observed) in &real.observe {
        let checked = check_observed(name, observed, file);
        checked.map_err(|error| error.at(place(&["observe", name])))?;
    }
    for (name, server) in &real.servers {
        server.validate().map_err(|error| {
            let error = error.within(format_args!("server `{name}`"));
            error.at(place(&["servers", name]))
        })?;
    }
    Ok(())
}

fn check_observed(name: &str, observed: &Observed, file: &File) -> Result<(), InputError> {
    if file.state.contains_key(name) {
        let cause = format!("`{name}` is a collection under `state` as well");
        return Err(InputError::new(cause, "rename one"));
    }
    let path = match observed {
        Observed::Sqlite { sqlite, .. } => sqlite,
        Observed::Folder { folder } => folder,
        Observed::Command { .. } => return Ok(()),
    };
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if Path::new(path).components().all(stays_inside) && !path.contains(FOLDER_VARIABLE) {
        return Ok(());
    }
    Err(InputError::new(
        format!("`{path}` is no path within the trial's folder"),
        format!(
            "write it as it stands under ${FOLDER_VARIABLE}, as in app.db; state elsewhere is \
             read with {{command: …}}"
        ),
    ))
}
