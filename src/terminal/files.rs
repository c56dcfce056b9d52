//! Files whose names tripline chooses. It replaces only those that it wrote itself.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tripline_core::hash::hash;
use tripline_core::input::InputError;

use super::output::{make_folder, save_or_print, tell};
use crate::error::Error;

/// Lists the figures that we wrote into a folder, each with a hash, since a CSV file has no room for a mark.
const FIGURE_LIST: &str = ".tripline-figures";
/// How far into one of our pages its marks stand.
const PAGE_HEAD: u64 = 2048;

/// Where the page of the run in `folder` goes: `report.html`, unless another's file has that name.
pub fn page_in(folder: &Path) -> Result<PathBuf, InputError> {
    let names = ["report.html", "tripline-report.html"];
    let mut pages = names.into_iter().map(|name| folder.join(name));
    pages.find(|page| may_hold_page(page)).ok_or_else(|| {
        let cause = "this is not tripline's page, and is never overwritten";
        InputError::new(cause, "move it away").at(folder.join(names[0]).display())
    })
}

fn may_hold_page(page: &Path) -> bool {
    let Ok(found) = page.symlink_metadata() else {
        return true;
    };
    let mut head = Vec::new();
    let read = || File::open(page)?.take(PAGE_HEAD).read_to_end(&mut head);
    if !found.is_file() || { read }().is_err() {
        return false;
    }
    let head = String::from_utf8_lossy(&head).to_lowercase();
    head.contains("default-src 'none'") && head.contains("<title>tripline")
}

/// Writes each figure into `folder`, or none if one would replace another's file.
pub fn save_figures(folder: &Path, figures: Vec<(String, Vec<u8>)>) -> Result<(), Error> {
    make_folder(folder)?;
    let list = folder.join(FIGURE_LIST);
    let listed = std::fs::read_to_string(&list).unwrap_or_default();
    let mut ours: BTreeSet<String> = listed.lines().map(String::from).collect();
    let entry = |name: &str, content: &[u8]| format!("{name} {}", hash(&content));
    ours.extend(figures.iter().map(|(name, content)| entry(name, content)));
    for (name, _) in &figures {
        let file = folder.join(name);
        let is_free = file.symlink_metadata().is_err();
        let is_ours =
            || std::fs::read(&file).is_ok_and(|found| ours.contains(&entry(name, &found)));
        if !is_free && !is_ours() {
            let cause = "tripline did not write this file as it stands, and never overwrites it";
            let error = InputError::new(cause, "delete it, or name another folder");
            return Err(error.at(file.display()).into());
        }
    }
    save_or_print(Some(&list), |out| {
        Ok(writeln!(out, "{}", ours.iter().join("\n"))?)
    })?;
    for (name, content) in &figures {
        save_or_print(Some(&folder.join(name)), |out| Ok(out.write_all(content)?))?;
    }
    let earlier = listed.lines().filter_map(|line| line.split(' ').next());
    let is_left =
        |name: &&str| figures.iter().all(|(new, _)| new != name) && folder.join(name).exists();
    let left = earlier.unique().filter(is_left).join(", ");
    if !left.is_empty() {
        tell(format_args!(
            "warning: this run has no such figures, so these are still an earlier run's: {left}"
        ));
    }
    Ok(())
}

/// Refuses an output that is one of the command's inputs, or another of its outputs.
pub fn refuse_overwriting(outputs: &[PathBuf], inputs: &[&Path]) -> Result<(), InputError> {
    let is_same =
        |a: &Path, b: &Path| a.is_file() && a.canonicalize().ok() == b.canonicalize().ok();
    for (place, output) in outputs.iter().enumerate() {
        let cause = if inputs.iter().any(|input| is_same(output, input)) {
            "this command reads that file, and never overwrites its input"
        } else if output != "-" && outputs[..place].contains(output) {
            "two reports would go to that file"
        } else {
            continue;
        };
        return Err(InputError::new(cause, "name another with --out").at(output.display()));
    }
    Ok(())
}
