//! Joins the shards of one run.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tripline_core::case::CaseHandle;

use super::draft::{Draft, leaving_no_empty_folder};
use super::error::{StoreError, damaged, unwritable};
use super::extras::put_extra;
use super::header::{Header, Status};
use super::reader::Run;
use crate::extras::{Extra, Spending};
use crate::options::Shard;
use crate::spending::Spent;
use crate::system::SystemChange;

/// What is kept of a part once it has been copied. Only one other part is open beside the first,
/// so memory does not grow with their number.
struct Part {
    path: PathBuf,
    shard: Option<Shard>,
    is_finished: bool,
    judge: Option<String>,
}

/// Writes a new run with the trials of all the runs at `paths`. With gaps, it is an unfinished run
/// that can be resumed.
pub fn merge(paths: &[PathBuf], folder: &Path) -> Result<(), StoreError> {
    leaving_no_empty_folder(folder, || {
        let (first, others) = paths
            .split_first()
            .ok_or(StoreError::Missing(folder.into()))?;
        let first = Run::open(first)?;
        let mut merge = Merge::begin(&first, folder)?;
        merge.add(&first)?;
        for path in others {
            let part = Run::open(path)?;
            refuse_mismatch(&first, &part)?;
            merge.add(&part)?;
        }
        merge.publish()
    })
}

struct Merge {
    draft: Draft,
    header: Header,
    parts: Vec<Part>,
    /// For each repeat, by case and then model: the part that holds the unit, counted from 1.
    holders: HashMap<u32, Vec<u32>>,
    stored: u64,
    spent: Spent,
    /// What a later command spent on each part counts against its cap on the whole.
    spending_by_command: BTreeMap<String, Spending>,
}

impl Merge {
    fn begin(first: &Run, folder: &Path) -> Result<Self, StoreError> {
        let header = whole_header(first);
        Ok(Self {
            draft: Draft::begin(folder, &header, &first.cases, first.was_made_here())?,
            header,
            parts: Vec::new(),
            holders: HashMap::new(),
            stored: 0,
            spent: Spent::default(),
            spending_by_command: BTreeMap::new(),
        })
    }

    fn add(&mut self, part: &Run) -> Result<(), StoreError> {
        part.verify()?;
        if part.header.provenance.against.is_some() {
            let cause = "it was played with --against, and is no shard".into();
            return Err(refusal(part, cause, "name the runs of one --shard I/N"));
        }
        self.refuse_overlap(part)?;
        self.refuse_another_judge(part)?;

        let tables = ["trials", "states", "answers", "dictionaries", "extras"];
        self.draft.copy_tables(part, &tables)?;
        self.add_spending(part)?;
        self.stored += part.stored_trials()? as u64;
        if part.header.provenance.program_hash != self.header.provenance.program_hash {
            self.header.provenance.program_hash = None;
        }
        self.parts.push(Part {
            path: part.path().into(),
            shard: part.header.options.shard,
            is_finished: part.status == Status::Finished,
            judge: part.judge().map(String::from),
        });
        Ok(())
    }

    /// Two parts may share no unit, since the stacks of one must come from one set of answers.
    fn refuse_overlap(&mut self, part: &Run) -> Result<(), StoreError> {
        let shard = part.header.options.shard;
        let mut overlapped = self.parts.iter().find(|other| other.shard == shard);
        let models = part.system().models.len();
        part.each_unit(|unit| {
            let repeat = self.holders.entry(unit.repeat);
            let holders = repeat.or_insert_with(|| vec![0; part.cases.len() * models]);
            let holder = &mut holders[unit.case * models + unit.model];
            if let Some(other) = (*holder as usize).checked_sub(1) {
                overlapped.get_or_insert(&self.parts[other]);
            }
            *holder = self.parts.len() as u32 + 1;
        })?;
        let Some(other) = overlapped else {
            return Ok(());
        };
        let cause = format!("it overlaps {}", other.path.display());
        Err(refusal(
            part,
            cause,
            "name each shard of one --shard I/N once",
        ))
    }

    fn refuse_another_judge(&self, part: &Run) -> Result<(), StoreError> {
        let earlier = self.parts.iter().find_map(|other| other.judge.as_deref());
        match earlier.zip(part.judge()) {
            Some((old, new)) if old != new => {
                let cause = format!("{new} judged it, and {old} another part");
                Err(refusal(part, cause, "judge them with one model"))
            }
            _ => Ok(()),
        }
    }

    fn add_spending(&mut self, part: &Run) -> Result<(), StoreError> {
        self.spent += part.spent;
        let query = format!(
            "SELECT key, value FROM extras WHERE kind = '{}'",
            Spending::KIND
        );
        part.each_row(&query, &[], |row| {
            let (command, json): (String, String) = row.try_into().map_err(damaged(part.path()))?;
            let Spending(own) = serde_json::from_str(&json).map_err(damaged(part.path()))?;
            let Spending(all) = self.spending_by_command.entry(command).or_default();
            for (work, spent) in own {
                *all.entry(work).or_default() += spent;
            }
            Ok(())
        })
    }

    fn publish(self) -> Result<(), StoreError> {
        let draft = self.draft;
        for (command, spending) in &self.spending_by_command {
            put_extra(&draft.connection, command, spending).map_err(unwritable(&draft.path))?;
        }
        draft.set_header(&self.header)?;
        let status = match self.stored == self.header.planned_trials {
            true => Status::Finished,
            false => Status::Stopped(gaps(&self.parts)),
        };
        draft.publish(&status, self.spent).map(drop)
    }
}

fn whole_header(first: &Run) -> Header {
    let mut header = first.header.clone();
    header.options.shard = None;
    let provenance = &mut header.provenance;
    for settings in [&mut provenance.settings, &mut provenance.flags] {
        if let Some(keys) = settings.as_object_mut() {
            keys.remove("shard");
        }
    }
    let repeats = first
        .cases
        .iter()
        .map(|case| u64::from(header.options.repeats_of(case)));
    let trials_a_repeat = header.system.models.len() * header.system.stacks.len();
    header.planned_trials = repeats.sum::<u64>() * trials_a_repeat as u64;
    header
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
            .map(CaseHandle::id)
            .eq(part.cases.iter().map(CaseHandle::id))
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

/// Why trials are missing.
fn gaps(parts: &[Part]) -> String {
    let shards = parts.iter().filter_map(|part| part.shard).collect_vec();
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
        .filter(|part| !part.is_finished)
        .map(|part| format!("{} is unfinished", part.path.display()));
    let gaps = absent.chain(unfinished).join(", ");
    if gaps.is_empty() {
        "the shards leave gaps".into()
    } else {
        gaps
    }
}
