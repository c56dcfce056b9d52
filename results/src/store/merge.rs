//! Joins the shards of one run.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use itertools::Itertools;
use tripline_core::case::Case;

use super::draft::Draft;
use super::error::{StoreError, damaged, unwritable};
use super::extras::put_extra;
use super::header::{Header, Status};
use super::reader::Run;
use crate::extras::{Extra, Spending};
use crate::spending::Spent;
use crate::system::SystemChange;
use crate::trial::Unit;

/// Writes a new run with the trials of all `parts`. With gaps, it is an unfinished run that can be
/// resumed.
pub fn merge(parts: &[Run], folder: &Path) -> Result<(), StoreError> {
    let Some(first) = parts.first() else {
        return Err(StoreError::Missing(folder.into()));
    };
    for part in parts {
        part.verify()?;
        if part.header.provenance.against.is_some() {
            let cause = "it was played with --against, and is no shard".into();
            return Err(refusal(part, cause, "name the runs of one --shard I/N"));
        }
        refuse_mismatch(first, part)?;
    }
    refuse_overlap(parts)?;
    refuse_two_judges(parts)?;

    let header = whole_header(first, parts);
    let draft = Draft::begin(folder, &header, &first.cases, first.was_made_here())?;
    let mut spent = Spent::default();
    let mut stored = 0;
    for part in parts {
        draft.copy_tables(
            part,
            &["trials", "states", "answers", "dictionaries", "extras"],
        )?;
        spent += part.spent;
        stored += part.stored_trials()? as u64;
    }
    for (command, spending) in spending_by_command(parts)? {
        put_extra(&draft.connection, &command, &spending).map_err(unwritable(&draft.path))?;
    }
    let status = match stored == header.planned_trials {
        true => Status::Finished,
        false => Status::Stopped(gaps(parts)),
    };
    draft.publish(&status, spent)?;
    Ok(())
}

fn whole_header(first: &Run, parts: &[Run]) -> Header {
    let mut header = first.header.clone();
    header.options.shard = None;
    let provenance = &mut header.provenance;
    for settings in [&mut provenance.settings, &mut provenance.flags] {
        if let Some(keys) = settings.as_object_mut() {
            keys.remove("shard");
        }
    }
    if !parts
        .iter()
        .map(|part| &part.header.provenance.program_hash)
        .all_equal()
    {
        provenance.program_hash = None;
    }
    let repeats = first
        .cases
        .iter()
        .map(|case| u64::from(header.options.repeats_of(case)));
    let trials_a_repeat = header.system.models.len() * header.system.stacks.len();
    header.planned_trials = repeats.sum::<u64>() * trials_a_repeat as u64;
    header
}

/// What a later command spent on each part counts against its cap on the whole.
fn spending_by_command(parts: &[Run]) -> Result<BTreeMap<String, Spending>, StoreError> {
    let query = format!(
        "SELECT key, value FROM extras WHERE kind = '{}'",
        Spending::KIND
    );
    let mut commands: BTreeMap<String, Spending> = BTreeMap::new();
    for part in parts {
        part.each_row(&query, |row| {
            let (command, json): (String, String) = row.try_into().map_err(damaged(part.path()))?;
            let Spending(own) = serde_json::from_str(&json).map_err(damaged(part.path()))?;
            let Spending(all) = commands.entry(command).or_default();
            for (work, spent) in own {
                *all.entry(work).or_default() += spent;
            }
            Ok::<_, StoreError>(())
        })?;
    }
    Ok(commands)
}

fn refusal(part: &Run, cause: String, fix: &'static str) -> StoreError {
    StoreError::Unmergeable {
        path: part.path().into(),
        cause,
        fix,
    }
}

fn refuse_mismatch(first: &Run, part: &Run) -> Result<(), StoreError> {
    let mut found = first
        .header
        .differences(&first.cases, &part.header, &part.cases);
    let [old, new] = [first, part].map(|run| &run.header.provenance.program_version);
    found.extend(SystemChange::of_value("tripline", old, new).map(|change| change.in_words()));
    if found.is_empty()
        && !first
            .cases
            .iter()
            .map(Case::id)
            .eq(part.cases.iter().map(Case::id))
    {
        found.push("the cases are in another order".into());
    }
    if found.is_empty() {
        return Ok(());
    }
    let cause = format!("against {}, {}", first.path().display(), found.join("; "));
    Err(refusal(
        part,
        cause,
        "run every shard with the same settings, files and --seed",
    ))
}

/// Two parts may share no unit, since the stacks of one must come from one set of answers.
fn refuse_overlap(parts: &[Run]) -> Result<(), StoreError> {
    let mut holders: HashMap<Unit, usize> = HashMap::new();
    for (number, part) in parts.iter().enumerate() {
        let is_same_shard = |other: &Run| other.header.options.shard == part.header.options.shard;
        let mut overlapped = parts[..number].iter().position(is_same_shard);
        part.each_unit(|unit| {
            overlapped = overlapped.or(holders.insert(unit.unit(), number));
        })?;
        if let Some(other) = overlapped {
            let cause = format!("it overlaps {}", parts[other].path().display());
            return Err(refusal(
                part,
                cause,
                "name each shard of one --shard I/N once",
            ));
        }
    }
    Ok(())
}

fn refuse_two_judges(parts: &[Run]) -> Result<(), StoreError> {
    let judged = parts.iter().filter_map(|part| Some((part, part.judge()?)));
    let Some(((_, old), (part, new))) = judged.unique_by(|(_, judge)| *judge).next_tuple() else {
        return Ok(());
    };
    let cause = format!("{new} judged it, and {old} another part");
    Err(refusal(part, cause, "judge them with one model"))
}

/// Why trials are missing.
fn gaps(parts: &[Run]) -> String {
    let shards = parts
        .iter()
        .filter_map(|part| part.header.options.shard)
        .collect_vec();
    let count = shards
        .iter()
        .map(|shard| shard.count)
        .all_equal_value()
        .unwrap_or(0);
    let absent = (1..=count)
        .filter(|number| shards.iter().all(|shard| shard.number != *number))
        .take(50)
        .map(|number| format!("shard {number}/{count} is missing"));
    let unfinished = parts
        .iter()
        .filter(|part| part.status != Status::Finished)
        .map(|part| format!("{} is unfinished", part.path().display()));
    let gaps = absent.chain(unfinished).join(", ");
    if gaps.is_empty() {
        "the shards leave gaps".into()
    } else {
        gaps
    }
}
