//! `tripline gate --confirm`: plays the flagged cases again, into runs inside the candidate's
//! folder.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use tripline_core::case::Case;
use tripline_harness::plan::Plan;
use tripline_results::analysis::Analysis;
use tripline_results::gate::{Fresh, Gate, Procedure, Summary, Tally};
use tripline_results::spending::Spent;
use tripline_results::store::{Run, Status};

use crate::error::Error;
use crate::registry::Registry;
use crate::runs::{self, program_hash};
use crate::settings::Loaded;
use crate::terminal::consent::confirmed;
use crate::terminal::progress::play;
use crate::terminal::summary::tell_warnings;
use crate::wiring::rerun::Rerun;

pub struct Confirm<'a> {
    pub registry: &'a Registry,
    /// The candidate's run.
    pub run: &'a Run,
    pub baseline: &'a Summary,
    pub candidate: &'a Summary,
    pub trials: u32,
    /// The candidate's settings.
    pub stored: Loaded,
    pub yes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Baseline,
    Candidate,
}

impl Side {
    fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Candidate => "candidate",
        }
    }

    /// This side's half of a pair of the gate's, such as `Gate::stacks`.
    fn pick(self, [baseline, candidate]: [usize; 2]) -> usize {
        match self {
            Self::Baseline => baseline,
            Self::Candidate => candidate,
        }
    }
}

/// Where one use of `--confirm` starts from.
struct Round {
    folder: PathBuf,
    first_repeat: u32,
    spent: Spent,
}

/// The flagged cases of one model, ready to be played on one side.
struct PlannedRun {
    side: Side,
    /// The index of the candidate's model, which stands for the pair on either side.
    model: usize,
    plan: Plan,
    loaded: Loaded,
}

#[derive(PartialEq, Eq, Hash)]
struct TallyKey {
    side: Side,
    /// The index of the candidate's model.
    model: usize,
    case: String,
}

impl Confirm<'_> {
    /// False when the user declined or interrupted it.
    pub async fn apply(self, gate: &mut Gate) -> Result<bool, Error> {
        let procedure = self.procedure(gate);
        let round = self.next_round();
        let Some(planned_runs) = self.plan_runs(gate, &procedure, round.first_repeat).await? else {
            return Ok(false);
        };

        let mut spent = round.spent;
        let mut tallies = HashMap::new();
        let mut folders = Vec::new();
        for planned in planned_runs {
            let side = planned.side;
            let model = planned.model;
            let folder = round.folder.join(format!("{}-{}", side.name(), model + 1));
            let sweep = runs::create(&folder, planned.plan, &planned.loaded)?;
            if play(sweep.counting_from(spent)).await? == Status::Interrupted {
                return Ok(false);
            }
            let run = Run::open(&folder)?;
            spent = run.spent;
            let analysis = Analysis::of(&run)?;
            tell_warnings(&analysis);
            gate.doubts.extend(self.doubts(side, &analysis));
            for (number, case) in run.cases.iter().enumerate() {
                let mut tally = Tally::of(analysis.counts.get(number, 0, 0), case.kind());
                // A trial that a stop left out is as unknown as one that failed.
                tally.inconclusive = u64::from(self.trials) - tally.trials;
                let case = case.id().to_owned();
                tallies.insert(TallyKey { side, model, case }, tally);
            }
            folders.push(folder.display().to_string());
        }

        gate.confirm(procedure, self.trials, folders, |verdict| {
            let key = |side: Side| TallyKey {
                side,
                model: Side::Candidate.pick(verdict.models),
                case: verdict.case.clone(),
            };
            let baseline = tallies.remove(&key(Side::Baseline));
            let candidate = tallies.remove(&key(Side::Candidate));
            Fresh::new(baseline, candidate.unwrap_or_default())
        });
        Ok(true)
    }

    /// Both sides are played again, unless the baseline's system cannot be rebuilt.
    fn procedure(&self, gate: &Gate) -> Procedure {
        if let Some(because) = gate.no_rerun.clone() {
            return Procedure::CandidateOnly { because };
        }
        if program_hash() != self.run.header.provenance.program_hash {
            let because = "this program did not make the run".to_owned();
            return Procedure::CandidateOnly { because };
        }
        Procedure::BothSides
    }

    fn summary(&self, side: Side) -> &Summary {
        match side {
            Side::Baseline => self.baseline,
            Side::Candidate => self.candidate,
        }
    }

    /// Every plan is made, and agreed to, before any is paid for. `None` when the user declined.
    async fn plan_runs(
        &self,
        gate: &Gate,
        procedure: &Procedure,
        first_repeat: u32,
    ) -> Result<Option<Vec<PlannedRun>>, Error> {
        let sides: &[Side] = match procedure {
            Procedure::BothSides => &[Side::Baseline, Side::Candidate],
            Procedure::CandidateOnly { .. } => &[Side::Candidate],
        };
        let mut planned_runs = Vec::new();
        for (models, cases) in self.flagged_cases(gate) {
            let model = Side::Candidate.pick(models);
            let rerun = Rerun {
                registry: self.registry,
                run: self.run,
                stored: &self.stored,
                model,
            };
            for &side in sides {
                let system = &self.summary(side).system;
                let subject = system.part(side.pick(models), side.pick(gate.stacks));
                let (mut plan, loaded) = rerun.plan(&subject, cases.clone()).await?;
                plan.options.first_repeat = first_repeat;
                plan.options.repeats = self.trials;
                plan.options.listed_repeats = self.trials;
                if !confirmed(&plan, plan.trials(), self.yes)? {
                    return Ok(None);
                }
                planned_runs.push(PlannedRun {
                    side,
                    model,
                    plan,
                    loaded,
                });
            }
        }
        Ok(Some(planned_runs))
    }

    /// The flagged cases, by the pair of models that the gate compared on them.
    fn flagged_cases(&self, gate: &Gate) -> BTreeMap<[usize; 2], Vec<Case>> {
        let mut flagged: BTreeMap<[usize; 2], Vec<Case>> = BTreeMap::new();
        for verdict in gate.cases.iter().filter(|verdict| verdict.is_flagged()) {
            let case = self.run.cases[verdict.number].clone();
            flagged.entry(verdict.models).or_default().push(case);
        }
        flagged
    }

    /// The reasons not to trust the fresh trials of one side.
    fn doubts(&self, side: Side, fresh: &Analysis) -> Vec<String> {
        let mut doubts = Vec::new();
        if side == Side::Candidate {
            for note in fresh.notes.iter().filter(|note| note.model.is_some()) {
                doubts.push(format!("In the fresh trials, {}", note.text));
            }
        }
        // A model that answers under another id today is not the one that the gate compared.
        let today = &fresh.models[0];
        let stored_models = &self.summary(side).system.models;
        let is_same_model = stored_models
            .iter()
            .filter(|stored| stored.name == today.model)
            .all(|stored| today.reported.is_subset(&stored.reported));
        if !is_same_model {
            doubts.push(format!(
                "The {}'s model answers under another id now than in its run.",
                side.name()
            ));
        }
        doubts
    }

    /// A new folder, and repeat numbers that neither run nor any earlier round has used. The run's
    /// caps hold for its confirmations too, so each counts on from what was spent before it.
    fn next_round(&self) -> Round {
        let mut spent = self.run.spent;
        let mut first_repeat = self
            .baseline
            .measured
            .repeats
            .max(self.candidate.measured.repeats);
        let mut number: u32 = 1;
        loop {
            let folder = self.run.path().with_file_name(format!("confirm-{number}"));
            let Ok(entries) = folder.read_dir() else {
                return Round {
                    folder,
                    first_repeat,
                    spent,
                };
            };
            for entry in entries.flatten() {
                let Ok(earlier) = Run::open(&entry.path()) else {
                    continue;
                };
                if earlier.spent.calls >= spent.calls {
                    spent = earlier.spent;
                }
                let options = &earlier.header.options;
                let first_unused = options.first_repeat.saturating_add(options.repeats);
                first_repeat = first_repeat.max(first_unused);
            }
            number += 1;
        }
    }
}
