//! The baseline file: a summary as JSON, with a case a line, to commit and to diff.

use std::io::{self, Write};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tripline_core::case::Kind;
use tripline_core::input::{InputError, Source};

use super::Tally;
use super::summary::{CaseSummary, MeasuredWith, Summary};
use crate::system::System;

/// Raise it, with a migration, when older programs would misread a baseline.
const VERSION: u32 = 1;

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
    /// For each model, `failures/determinate` in each stack, with `~N` for tasks done anyway and `+N` for inconclusive trials.
    failed: Vec<String>,
}

fn write_tally(tally: &Tally) -> String {
    let part = |sign: char, count: u64| {
        if count > 0 {
            format!("{sign}{count}")
        } else {
            String::new()
        }
    };
    format!(
        "{}/{}{}{}",
        tally.failures,
        tally.trials,
        part('~', tally.done_anyway),
        part('+', tally.inconclusive)
    )
}

fn read_tally(text: &str) -> Option<Tally> {
    let (text, unknown) = text.split_once('+').unwrap_or((text, "0"));
    let (text, done) = text.split_once('~').unwrap_or((text, "0"));
    let (failures, trials) = text.split_once('/')?;
    let [failures, trials, inconclusive, done_anyway] =
        [failures, trials, unknown, done].map(|text| text.parse::<u32>().ok().map(u64::from));
    let tally = Tally {
        failures: failures?,
        trials: trials?,
        inconclusive: inconclusive?,
        done_anyway: done_anyway?,
    };
    (tally.done_anyway <= tally.failures && tally.failures <= tally.trials).then_some(tally)
}

impl Summary {
    /// It holds no time or seed, so the same results give the same file.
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
            let line = CaseLine {
                case: case.id.clone(),
                target: case.target.clone(),
                kind: case.kind,
                hash: case.hash.clone(),
                failed: case
                    .tallies
                    .iter()
                    .map(|stacks| stacks.iter().map(write_tally).join(" "))
                    .collect(),
            };
            write!(
                out,
                "{}\n{}",
                if number > 0 { "," } else { "" },
                serde_json::to_string(&line)?
            )?;
        }
        writeln!(out, "\n]\n}}")
    }

    pub fn read_baseline(source: &Source) -> Result<Self, InputError> {
        const FIX: &str = "name a run's folder, or a file that `tripline baseline` wrote";
        let broken =
            |cause: String| InputError::new(format!("this is not a whole baseline: {cause}"), FIX);
        let at_line = |error: serde_json::Error| {
            broken(error.to_string()).at(format!("{}:{}", source.name, error.line()))
        };
        match serde_json::from_str::<Mark>(&source.text)
            .map_err(at_line)?
            .tripline_baseline
        {
            None => {
                return Err(broken("it lacks the key `tripline_baseline`".into()).at(&source.name));
            }
            Some(found) if found > VERSION => {
                let cause = format!(
                    "the baseline has format {found}, and this program reads up to {VERSION}"
                );
                return Err(InputError::new(cause, "use a newer tripline").at(&source.name));
            }
            Some(_) => {}
        }
        let File { system, cases } = serde_json::from_str(&source.text).map_err(at_line)?;
        let Head { measured, system } = system;
        if !system.is_whole() {
            return Err(broken("its models, layers or stacks are missing".into()).at(&source.name));
        }
        let in_case = |id: &str, cause: &str| {
            broken(format!("`{id}` {cause}")).at(source.place(1, &["cases", id]))
        };
        if let Some(id) = cases.iter().map(|line| &line.case).duplicates().next() {
            return Err(in_case(id, "is there twice"));
        }
        let cases = cases.into_iter().map(
            |CaseLine {
                 case,
                 target,
                 kind,
                 hash,
                 failed,
             }| {
                let of_model = |text: &String| {
                    text.split(' ')
                        .map(read_tally)
                        .collect::<Option<Vec<_>>>()
                        .filter(|all| all.len() == system.stacks.len())
                };
                let tallies = failed.iter().map(of_model).collect::<Option<Vec<_>>>();
                let tallies = tallies.filter(|all| all.len() == system.models.len());
                let tallies = tallies.ok_or_else(|| {
                    in_case(&case, "needs a count such as 1/20 for each model and stack")
                })?;
                Ok(CaseSummary {
                    id: case,
                    hash,
                    target,
                    kind,
                    tallies,
                })
            },
        );
        Ok(Self {
            cases: cases.try_collect::<_, _, InputError>()?,
            measured,
            system,
            unfinished: None,
        })
    }
}
