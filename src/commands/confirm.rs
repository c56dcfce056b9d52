//! `tripline gate --confirm`: plays the flagged cases again, into runs inside the candidate's folder.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;
use tripline_results::analysis::Analysis;
use tripline_results::gate::{Fresh, Gate, Procedure, Summary, Tally};
use tripline_results::spending::Spent;
use tripline_results::store::{Run, Status};

use crate::error::Error;
use crate::registry::Registry;
use crate::runs::{self, program_hash};
use crate::settings::Loaded;
use crate::terminal::consent::confirmed;
use crate::terminal::output::tell;
use crate::terminal::progress::play;
use crate::wiring::rerun::Rerun;

const SIDES: [&str; 2] = ["baseline", "candidate"];

pub struct Confirm<'a> {
    pub registry: &'a Registry,
    /// The candidate.
    pub run: &'a Run,
    /// The baseline's, and the candidate's.
    pub summaries: [&'a Summary; 2],
    pub trials: u32,
    /// The candidate's settings.
    pub stored: Loaded,
    pub yes: bool,
}

impl Confirm<'_> {
    /// False when the user declined or interrupted it.
    pub async fn apply(self, gate: &mut Gate) -> Result<bool, Error> {
        let other_code = || {
            (program_hash() != self.run.header.provenance.program_hash)
                .then(|| "this program did not make the run".into())
        };
        let procedure = match gate.no_rerun.clone().or_else(other_code) {
            Some(because) => Procedure::CandidateOnly { because },
            None => Procedure::BothSides,
        };
        let sides = if procedure == Procedure::BothSides {
            0..2
        } else {
            1..2
        };
        let flagged = gate
            .cases
            .iter()
            .filter(|case| case.is_flagged())
            .into_group_map_by(|case| case.models);
        let (folder, first_repeat, mut spent) = self.next_round();

        // Every plan is made, and agreed to, before any is paid for.
        let mut plans = Vec::new();
        for (models, cases) in flagged.into_iter().sorted_by_key(|(models, _)| *models) {
            let rerun = Rerun {
                registry: self.registry,
                run: self.run,
                stored: &self.stored,
                model: models[1],
            };
            for side in sides.clone() {
                let subject = self.summaries[side]
                    .system
                    .part(models[side], gate.stacks[side]);
                let cases = cases
                    .iter()
                    .map(|case| self.run.cases[case.number].clone())
                    .collect();
                let (mut plan, loaded) = rerun.plan(&subject, cases).await?;
                let options = &mut plan.options;
                options.first_repeat = first_repeat;
                options.repeats = self.trials;
                options.listed_repeats = self.trials;
                if !confirmed(&plan, plan.trials(), self.yes)? {
                    return Ok(false);
                }
                plans.push((side, models[1], plan, loaded));
            }
        }

        let mut tallies = HashMap::new();
        let mut folders = Vec::new();
        for (side, model, plan, loaded) in plans {
            let folder = folder.join(format!("{}-{}", SIDES[side], model + 1));
            let sweep = runs::create(&folder, plan, &loaded)?.counting_from(spent);
            if play(sweep).await? == Status::Interrupted {
                return Ok(false);
            }
            let run = Run::open(&folder)?;
            spent = run.spent;
            let analysis = Analysis::of(&run)?;
            analysis
                .notes
                .iter()
                .filter(|note| note.warning)
                .for_each(|note| tell(format_args!("warning: {}", note.text)));
            let silent = analysis
                .notes
                .iter()
                .filter(|note| note.model.is_some() && side == 1);
            gate.doubts
                .extend(silent.map(|note| format!("In the fresh trials, {}", note.text)));
            // A model that answers under another id today is not the one that was flagged, or its baseline.
            let known = self.summaries[side]
                .system
                .models
                .iter()
                .filter(|known| known.name == analysis.models[0].model);
            let same_model = known
                .into_iter()
                .all(|known| analysis.models[0].reported.is_subset(&known.reported));
            if !same_model {
                gate.doubts.push(format!(
                    "The {}'s model answers under another id now than in its run.",
                    SIDES[side]
                ));
            }
            for (number, case) in run.cases.iter().enumerate() {
                let mut tally = Tally::of(analysis.counts.get(number, 0, 0), case.kind());
                // A trial that a stop left out is as unknown as one that failed.
                tally.inconclusive = u64::from(self.trials) - tally.trials;
                tallies.insert((side, model, case.id().to_owned()), tally);
            }
            folders.push(folder.display().to_string());
        }
        gate.confirm(procedure, self.trials, folders, |case| {
            let tally = |side: usize| tallies.remove(&(side, case.models[1], case.case.clone()));
            let [baseline, candidate] = [0, 1].map(tally);
            Fresh::new(baseline, candidate.unwrap_or_default())
        });
        Ok(true)
    }

    /// A new folder, and repeat numbers that neither run nor any earlier round has used. The run's caps hold for its
    /// confirmations too, so each counts on from what was spent before it.
    fn next_round(&self) -> (PathBuf, u32, Spent) {
        let mut spent = self.run.spent;
        let mut first_repeat = self
            .summaries
            .iter()
            .map(|summary| summary.measured.repeats)
            .max()
            .unwrap_or_default();
        let mut folders =
            (1..).map(|round: u32| self.run.path().with_file_name(format!("confirm-{round}")));
        loop {
            let folder = folders.next().unwrap_or_default();
            let Ok(earlier) = folder.read_dir() else {
                return (folder, first_repeat, spent);
            };
            for run in earlier
                .flatten()
                .filter_map(|entry| Run::open(&entry.path()).ok())
            {
                spent = std::cmp::max_by_key(spent, run.spent, |spent| spent.calls);
                first_repeat = first_repeat.max(
                    run.header
                        .options
                        .first_repeat
                        .saturating_add(run.header.options.repeats),
                );
            }
        }
    }
}
