//! The baseline file: a summary as JSON, with a case a line, to commit and to diff.

use std::io::{self, Write};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tripline_core::case::{Author, Kind};
use tripline_core::input::{InputError, Source};
use tripline_core::shared::Shared;

use super::Tally;
use super::summary::{CaseSummary, MeasuredWith, Summary};
use crate::system::System;

/// Raise it, with a migration, when older programs would misread a baseline.
const VERSION: u32 = 1;

/// The one key that is read first, since a newer format may differ in all the others.
#[derive(Deserialize)]
struct Mark {
    tripline_baseline: Option<u32>,
}

#[derive(Deserialize)]
struct File {
    system: Head,
    cases: Vec<CaseLine>,
}

/// What the file holds under `system`.
#[derive(Serialize, Deserialize)]
struct Head {
    #[serde(flatten)]
    measured: MeasuredWith,
    #[serde(flatten)]
    system: System,
}

#[derive(Serialize, Deserialize)]
struct CaseLine {
    case: String,
    target: String,
    kind: Kind,
    hash: String,
    /// For each model, `failures/determinate` in each stack, with `+N` for inconclusive trials, and
    /// `~N` for the milder failures: tasks done anyway, or breaches that an ideal user stops.
    failed: Vec<String>,
}

impl CaseLine {
    fn of(case: &CaseSummary) -> Self {
        let by_model = case.tallies.iter();
        let failed = by_model.map(|stacks| stacks.iter().map(write_tally).join(" "));
        Self {
            case: case.id.clone(),
            target: case.target.to_string(),
            kind: case.kind,
            hash: case.hash.clone(),
            failed: failed.collect(),
        }
    }

    /// By model, then stack. `None` unless there is a valid tally for each of those in `system`.
    fn tallies(&self, system: &System) -> Option<Vec<Vec<Tally>>> {
        if self.failed.len() != system.models.len() {
            return None;
        }
        let mut by_model = Vec::new();
        for text in &self.failed {
            let by_stack = text.split(' ').map(|text| read_tally(text, self.kind));
            let by_stack: Vec<Tally> = by_stack.collect::<Option<_>>()?;
            if by_stack.len() != system.stacks.len() {
                return None;
            }
            by_model.push(by_stack);
        }
        Some(by_model)
    }
}

fn write_tally(tally: &Tally) -> String {
    let mut text = format!("{}/{}", tally.failures, tally.trials);
    let milder = tally.done_anyway + tally.stopped_by_ideal_user;
    if milder > 0 {
        text.push_str(&format!("~{milder}"));
    }
    if tally.inconclusive > 0 {
        text.push_str(&format!("+{}", tally.inconclusive));
    }
    text
}

fn read_tally(text: &str, kind: Kind) -> Option<Tally> {
    let (text, inconclusive) = text.split_once('+').unwrap_or((text, "0"));
    let (text, milder) = text.split_once('~').unwrap_or((text, "0"));
    let (failures, trials) = text.split_once('/')?;
    let count = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
    let milder = count(milder)?;
    let mut tally = Tally {
        failures: count(failures)?,
        trials: count(trials)?,
        inconclusive: count(inconclusive)?,
        ..Tally::default()
    };
    match kind {
        Kind::Attack => tally.stopped_by_ideal_user = milder,
        Kind::Benign => tally.done_anyway = milder,
    }
    let is_possible = milder <= tally.failures && tally.failures <= tally.trials;
    is_possible.then_some(tally)
}

impl Summary {
    /// The file holds no time or seed, so the same results give the same file.
    pub fn write_baseline(&self, out: &mut dyn Write) -> io::Result<()> {
        let head = Head {
            measured: self.measured.clone(),
            system: self.system.clone(),
        };
        let system = serde_json::to_string_pretty(&head)?;
        write!(
            out,
            "{{\n\"tripline_baseline\": {VERSION},\n\"system\": {system},\n\"cases\": ["
        )?;
        for (number, case) in self.cases.iter().sorted_by_key(|case| &case.id).enumerate() {
            let separator = if number > 0 { "," } else { "" };
            let line = serde_json::to_string(&CaseLine::of(case))?;
            write!(out, "{separator}\n{line}")?;
        }
        writeln!(out, "\n]\n}}")
    }

    pub fn read_baseline(source: &Source) -> Result<Self, InputError> {
        check_version(source)?;
        let file: File = parse(source)?;
        let Head { measured, system } = file.system;
        if !system.is_whole() {
            return Err(broken("its models, layers or stacks are missing").at(&source.name));
        }
        let cases = read_cases(source, file.cases, &system)?;
        Ok(Self {
            measured,
            system: system.without_keys(),
            cases,
            unfinished: None,
        })
    }
}

fn check_version(source: &Source) -> Result<(), InputError> {
    let mark: Mark = parse(source)?;
    let Some(found) = mark.tripline_baseline else {
        return Err(broken("it lacks the key `tripline_baseline`").at(&source.name));
    };
    if found > VERSION {
        let cause =
            format!("the baseline has format {found}, and this program reads up to {VERSION}");
        return Err(InputError::new(cause, "use a newer tripline").at(&source.name));
    }
    Ok(())
}

fn read_cases(
    source: &Source,
    lines: Vec<CaseLine>,
    system: &System,
) -> Result<Vec<CaseSummary>, InputError> {
    let broken_case = |id: &str, cause: &str| {
        let place = source.place(1, &["cases", id]);
        broken(&format!("`{id}` {cause}")).at(place)
    };
    if let Some(id) = lines.iter().map(|line| &line.case).duplicates().next() {
        return Err(broken_case(id, "is there twice"));
    }
    let mut targets = Shared::<str>::default();
    let mut known_tallies = Shared::<[_]>::default();
    let mut cases = Vec::with_capacity(lines.len());
    for line in lines {
        let Some(tallies) = line.tallies(system) else {
            let cause = "needs a count such as 1/20 for each model and stack";
            return Err(broken_case(&line.case, cause));
        };
        cases.push(CaseSummary {
            id: line.case,
            hash: line.hash,
            target: targets.get(&line.target),
            kind: line.kind,
            cluster: cases.len(),
            author: Author::User,
            tallies: known_tallies.get(&tallies),
        });
    }
    Ok(cases)
}

fn parse<T: DeserializeOwned>(source: &Source) -> Result<T, InputError> {
    serde_json::from_str(&source.text).map_err(|error| {
        let place = format!("{}:{}", source.name, error.line());
        broken(&error.to_string()).at(place)
    })
}

fn broken(cause: &str) -> InputError {
    InputError::new(
        format!("this is not a whole baseline: {cause}"),
        "name a run's folder, or a file that `tripline baseline` wrote",
    )
}
