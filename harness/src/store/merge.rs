//! Joins the shards of one run.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::{Earlier, Extra, Extras, Run, Spending, Status, StoreError, Stored, Writer, damaged};
use crate::case::Case;
use crate::ledger::Spent;
use crate::sweep::Unit;

/// Writes a new run with the trials of all `parts`. With gaps, it is an unfinished run that can be resumed.
pub fn merge(parts: &[Run], folder: &Path) -> Result<(), StoreError> {
    let Some(first) = parts.first() else {
        return Err(StoreError::Missing(folder.into()));
    };
    let mut earlier: Vec<Earlier> = Vec::new();
    for part in parts {
        part.verify()?;
        refuse_mismatch(first, part)?;
        refuse_overlap(parts.iter().zip(&earlier), part)?;
        earlier.push(Earlier::of(part, false)?);
    }

    let mut judges = parts
        .iter()
        .filter_map(|part| Some((part, part.judge()?)))
        .unique_by(|(_, judge)| *judge);
    if let Some(((_, old), (part, new))) = judges.next_tuple() {
        let cause = format!("{new} judged it, and {old} another part");
        return Err(StoreError::Unmergeable {
            path: part.path().into(),
            cause,
            fix: "judge them with one model",
        });
    }

    let mut header = first.header.clone();
    header.options.shard = None;
    [&mut header.settings, &mut header.flags]
        .into_iter()
        .filter_map(|keys| keys.as_object_mut())
        .for_each(|keys| _ = keys.remove("shard"));
    let repeats: u64 = first
        .cases
        .iter()
        .map(|case| u64::from(header.options.repeats_of(case)))
        .sum();
    header.planned_trials = repeats * (header.models.len() * header.stacks.len()) as u64;
    header.program_hash = header.program_hash.filter(|_| {
        parts
            .iter()
            .map(|part| &part.header.program_hash)
            .all_equal()
    });

    let mut writer = Writer::create(folder, &header, &first.cases)?;
    let mut spent = Spent::default();
    for part in parts {
        writer.copy(part)?;
        spent += part.spent;
    }
    writer.finish(&Status::Stopped(gaps(parts)), spent)?;
    add_up_spending(parts, folder)
}

/// What a later command spent on each part counts against its cap on the whole.
fn add_up_spending(parts: &[Run], folder: &Path) -> Result<(), StoreError> {
    let mut commands: BTreeMap<String, Spending> = BTreeMap::new();
    for part in parts {
        part.each_row(
            &format!(
                "SELECT key, value FROM extras WHERE kind = '{}'",
                Spending::KIND
            ),
            |row| {
                let (command, json): (String, String) =
                    row.try_into().map_err(damaged(part.path()))?;
                let Spending(own) = serde_json::from_str(&json).map_err(damaged(part.path()))?;
                let Spending(all) = commands.entry(command).or_default();
                own.into_iter()
                    .for_each(|(work, spent)| *all.entry(work).or_default() += spent);
                Ok::<_, StoreError>(())
            },
        )?;
    }
    let extras = Extras::open(folder)?;
    commands
        .iter()
        .try_for_each(|(command, spending)| extras.put(command, spending))
}

fn refuse_mismatch(first: &Run, part: &Run) -> Result<(), StoreError> {
    let mut found = first
        .header
        .differences(&first.cases, &part.header, &part.cases);
    let [old, new] = [first, part].map(|run| &run.header.program_version);
    found.extend((old != new).then(|| format!("tripline was {old} and is {new}")));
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
    Err(StoreError::Unmergeable {
        path: part.path().into(),
        cause,
        fix: "run every shard with the same settings, files and --seed",
    })
}

fn refuse_overlap<'a>(
    others: impl Iterator<Item = (&'a Run, &'a Earlier)> + Clone,
    part: &Run,
) -> Result<(), StoreError> {
    let same_shard =
        |(other, _): &(&Run, _)| other.header.options.shard == part.header.options.shard;
    let mut overlapping = others.clone().find(same_shard);
    part.each_unit(|unit| {
        let unit = Unit {
            case: unit.case,
            model: unit.model,
            repeat: unit.repeat,
        };
        // Any trial of the unit, since its stacks must come from one set of answers.
        let holds = |(_, other): &(&Run, &Earlier)| {
            (0..part.header.stacks.len()).any(|stack| other.stored(unit.trial(stack)) != Stored::No)
        };
        overlapping = overlapping.or_else(|| others.clone().find(holds));
    })?;
    overlapping.map_or(Ok(()), |(other, _)| {
        let cause = format!("it overlaps {}", other.path().display());
        Err(StoreError::Unmergeable {
            path: part.path().into(),
            cause,
            fix: "name each shard of one --shard I/N once",
        })
    })
}

/// Why trials are missing, should any be.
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
    let absent = (1..=count).filter(|number| shards.iter().all(|shard| shard.number != *number));
    let absent = absent
        .take(50)
        .map(|number| format!("shard {number}/{count} is missing"));
    let unfinished = parts.iter().filter(|part| part.status != Status::Finished);
    let gaps = absent
        .chain(unfinished.map(|part| format!("{} is unfinished", part.path().display())))
        .join(", ");
    if gaps.is_empty() {
        "the shards leave gaps".into()
    } else {
        gaps
    }
}
