//! What the gate lists as changed since the baseline, and whether the old system can be run again.

use itertools::Itertools;
use serde::Serialize;

use super::summary::{MeasuredWith, Summary};
use crate::system::{System, SystemChange};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Changed {
    pub text: String,
    /// The baseline stores all that it takes to undo the change.
    pub stored: bool,
}

impl From<SystemChange> for Changed {
    fn from(change: SystemChange) -> Self {
        Self {
            text: change.to_string(),
            stored: change.stored,
        }
    }
}

/// One side of a comparison.
pub(super) struct Side<'a> {
    /// Only the model and the stack that are judged.
    pub system: System,
    pub measured: &'a MeasuredWith,
}

impl<'a> Side<'a> {
    pub fn of(summary: &'a Summary, model: usize, stack: usize) -> Self {
        Self {
            system: summary.system.part(model, stack),
            measured: &summary.measured,
        }
    }
}

pub(super) fn between(before: &Side<'_>, after: &Side<'_>) -> Vec<Changed> {
    let in_system = before.system.changes_to(&after.system);
    let in_program = of_program(before.measured, after.measured)
        .into_iter()
        .map(SystemChange::not_stored);
    in_system
        .into_iter()
        .chain(in_program)
        .map(Changed::from)
        .collect()
}

fn of_program(old: &MeasuredWith, new: &MeasuredWith) -> Vec<SystemChange> {
    let scorers = |measured: &MeasuredWith| measured.scorers.iter().join(" and ");
    let mut changes = Vec::new();
    changes.extend(SystemChange::of_value(
        "tripline",
        &old.program_version,
        &new.program_version,
    ));
    if !old.scorers.is_empty() && !new.scorers.is_empty() {
        changes.extend(SystemChange::of_value("scorer", scorers(old), scorers(new)));
    }
    if let (Some(old), Some(new)) = (&old.program_hash, &new.program_hash)
        && old != new
    {
        changes.push(SystemChange::of_part("the program's code"));
    }
    changes
}

/// Why running the baseline's settings today would not be the old system. Both sides would then
/// show the same regression, and so clear it.
pub(super) fn why_not_rerun(before: &Side<'_>, after: &Side<'_>) -> Option<String> {
    if before.system.has_outside_part() || after.system.has_outside_part() {
        return Some("an outside agent or layer runs today's code on both sides".into());
    }
    let changes = between(before, after);
    if let Some(change) = changes.iter().find(|change| !change.stored) {
        return Some(format!("more than stored data differs ({})", change.text));
    }
    if before.measured.program_hash.is_none() || after.measured.program_hash.is_none() {
        return Some("nothing shows that both runs had the same code".into());
    }
    if changes.is_empty() {
        let why = "no stored data differs, so a rerun of the baseline would be the candidate again";
        return Some(why.into());
    }
    None
}
