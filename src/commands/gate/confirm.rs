//! The gate's second stage: plays the flagged cases again, into runs inside the candidate's folder.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use itertools::Itertools;
use tripline_core::case::CaseHandle;
use tripline_harness::plan::Plan;
use tripline_harness::progress::Progress;
use tripline_harness::sweep::Sweep;
use tripline_results::gate::{Fresh, Gate, Procedure, Retested, Summary, USUAL_FRESH_TRIALS};
use tripline_results::spending::Caps;
use tripline_results::store::{Lock, Run, Status};
use tripline_results::system::System;

use super::fresh::{FreshRun, FreshRuns, Side, is_made_up_for, tally, trials_that_stand};
use crate::error::Error;
use crate::registry::{Additions, Registry};
use crate::runs::{self, program_hash};
use crate::settings::{Loaded, Settings};
use crate::terminal::consent::{Answer, ask, can_ask, describe, is_free};
use crate::terminal::output::tell;
use crate::terminal::progress::play;
use crate::wiring::learn;
use crate::wiring::rerun::Rerun;
use crate::wiring::target_command;
use crate::wiring::trust::Consent;

pub struct Confirm<'a> {
    /// The candidate's run.
    pub run: &'a Run,
    pub baseline: &'a Summary,
    pub candidate: &'a Summary,
    /// The trials that `--confirm` asks for.
    pub asked: Option<u32>,
    /// The server and the agent, where flags give them with the keys that the run lacks.
    pub given_again: Settings,
    /// For the fresh trials alone. Where there is none, the run's own cap holds.
    pub caps: Caps,
    pub yes: bool,
}

/// The flagged cases of one model, on one side.
struct Work {
    side: Side,
    /// The places of the two models that the gate compared.
    models: [usize; 2],
    subject: System,
    cases: Vec<CaseHandle>,
}

/// A run of fresh trials that is to be made, or finished.
struct PlannedRun {
    folder: PathBuf,
    is_begun: bool,
    plan: Plan,
    loaded: Loaded,
}

impl Confirm<'_> {
    /// Judges the flags by fresh trials, or leaves them open if nobody has agreed to those.
    pub async fn apply(self, gate: &mut Gate, additions: Additions) -> Result<(), Error> {
        let procedure = self.procedure(gate);
        let work = self.work(gate, &procedure);
        if work.is_empty() && self.asked.is_none() {
            return Ok(());
        }
        let stored = FreshRuns::of(self.run)?;
        if work
            .iter()
            .any(|work| self.lacks_trials(work, gate, &stored))
        {
            if self.asked.is_none() && !self.yes && !can_ask() {
                return Ok(());
            }
            let planned = self.plan_runs(&work, gate, &stored, additions).await?;
            if !self.is_agreed(&planned)? {
                return Ok(());
            }
            self.play(planned, stored).await?;
        }
        self.judge(gate, procedure, &work)
    }

    /// Judges the flags if the run has all the fresh trials for that, and plays none.
    pub fn apply_stored(self, gate: &mut Gate) -> Result<(), Error> {
        let procedure = self.procedure(gate);
        let work = self.work(gate, &procedure);
        if work.is_empty() {
            return Ok(());
        }
        let stored = FreshRuns::of(self.run)?;
        if work
            .iter()
            .any(|work| self.lacks_trials(work, gate, &stored))
        {
            return Ok(());
        }
        self.judge(gate, procedure, &work)
    }

    fn retested(&self) -> Retested {
        match self.asked {
            Some(_) => Retested::AllFlags,
            None => Retested::OpenFlags,
        }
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

    fn work(&self, gate: &Gate, procedure: &Procedure) -> Vec<Work> {
        let sides: &[Side] = match procedure {
            Procedure::BothSides => &[Side::Baseline, Side::Candidate],
            Procedure::CandidateOnly { .. } => &[Side::Candidate],
        };
        let mut flagged: BTreeMap<[usize; 2], Vec<CaseHandle>> = BTreeMap::new();
        // One set of fresh trials serves a case's verdicts for both users.
        let verdicts = gate.to_retest(self.retested());
        for verdict in verdicts.unique_by(|verdict| (verdict.models, verdict.number)) {
            let case = self.run.cases[verdict.number].clone();
            flagged.entry(verdict.models).or_default().push(case);
        }
        let on_side = |((models, cases), &side): ((&[usize; 2], &Vec<CaseHandle>), &Side)| Work {
            side,
            models: *models,
            subject: self
                .summary(side)
                .system
                .part(side.pick(*models), side.pick(gate.stacks)),
            cases: cases.clone(),
        };
        flagged
            .iter()
            .cartesian_product(sides)
            .map(on_side)
            .collect()
    }

    fn lacks_trials(&self, work: &Work, gate: &Gate, stored: &FreshRuns) -> bool {
        let runs = stored.playing(work.side, &work.subject, &work.cases);
        runs.iter().any(|fresh| !fresh.is_finished())
            || work
                .cases
                .iter()
                .any(|case| self.missing_trials(case, gate, &runs) > 0)
    }

    /// Without `--confirm`, as many as an earlier one asked for are enough.
    fn missing_trials(&self, case: &CaseHandle, gate: &Gate, runs: &[&FreshRun]) -> u32 {
        let planned = u32::try_from(trials_that_stand(runs, case)).unwrap_or(u32::MAX);
        let least = u32::try_from(gate.rule.min_trials).unwrap_or(u32::MAX);
        match self.asked {
            Some(trials) => trials.saturating_sub(planned),
            None if planned >= least => 0,
            None => USUAL_FRESH_TRIALS.max(least) - planned,
        }
    }

    /// Every plan is made before any is paid for.
    async fn plan_runs(
        &self,
        work: &[Work],
        gate: &Gate,
        stored: &FreshRuns,
        additions: Additions,
    ) -> Result<Vec<PlannedRun>, Error> {
        let given = &self.given_again;
        let mut settings = Loaded::stored(self.run, given.base_url.clone())?;
        settings.settings.restore_credentials(given);
        let consent = Consent::new(self.yes, [&given.base_url, &given.agent, &given.agent_url]);
        let additions = target_command::add_for(self.run, &consent, additions, &settings).await?;
        let mut registry = Registry::new(additions, &settings)?;
        learn::as_in(self.run, &mut registry)?;
        let repeats = [self.baseline, self.candidate].map(|side| side.measured.repeats);
        let first_repeat = stored.first_unused_repeat().max(repeats[0]).max(repeats[1]);

        let mut planned = Vec::new();
        for work in work {
            let model = Side::Candidate.pick(work.models);
            let rerun = Rerun {
                registry: &registry,
                run: self.run,
                stored: &settings,
                consent: &consent,
                model,
            };
            let runs = stored.playing(work.side, &work.subject, &work.cases);
            for begun in runs.iter().filter(|fresh| !fresh.is_finished()) {
                let (mut plan, loaded) = rerun.plan(&work.subject, begun.run.cases.clone()).await?;
                let options = &begun.run.header.options;
                plan.options
                    .set_repeats(options.first_repeat, options.repeats);
                planned.push(PlannedRun {
                    folder: begun.folder.clone(),
                    is_begun: true,
                    plan,
                    loaded,
                });
            }
            let by_missing = work.cases.iter().cloned();
            let by_missing =
                by_missing.into_group_map_by(|case| self.missing_trials(case, gate, &runs));
            let groups = by_missing.into_iter().filter(|(missing, _)| *missing > 0);
            for (part, (missing, cases)) in
                groups.sorted_by_key(|(missing, _)| *missing).enumerate()
            {
                let (mut plan, loaded) = rerun.plan(&work.subject, cases).await?;
                plan.options.set_repeats(first_repeat, missing);
                let suffix = if part == 0 {
                    String::new()
                } else {
                    format!("-{}", part + 1)
                };
                let name = format!("{}-{}{suffix}", work.side.name(), model + 1);
                planned.push(PlannedRun {
                    folder: stored.next_folder.join(name),
                    is_begun: false,
                    plan,
                    loaded,
                });
            }
        }
        Ok(planned)
    }

    /// `--confirm` is a yes wherever nobody can be asked, and for trials that cost nothing.
    fn is_agreed(&self, planned: &[PlannedRun]) -> Result<bool, Error> {
        let plans = || planned.iter().map(|planned| &planned.plan);
        if self.asked.is_some() && plans().all(is_free) {
            return Ok(true);
        }
        tell("Fresh trials will tell the flagged cases' regressions from chance.");
        plans()
            .flat_map(|plan| describe(plan, plan.trials()))
            .for_each(tell);
        if self.yes {
            return Ok(true);
        }
        match (ask(|| {}), self.asked) {
            (Answer::Yes, _) | (Answer::NobodyThere, Some(_)) => Ok(true),
            (Answer::No, Some(_)) => Err(Error::Interrupted),
            (Answer::No | Answer::NobodyThere, None) => Ok(false),
        }
    }

    async fn play(&self, planned: Vec<PlannedRun>, stored: FreshRuns) -> Result<(), Error> {
        let mut spent = stored.spent_with(self.run.spent);
        // Its readers would keep the unfinished runs from being written in place.
        drop(stored);
        for mut planned in planned {
            let own_caps = planned.plan.options.caps;
            planned.plan.options.caps = self.caps.on_top_of(self.run.spent, own_caps);
            let folder = planned.folder.clone();
            if play(planned.into_sweep()?.counting_from(spent)).await? == Status::Interrupted {
                return Err(Error::Interrupted);
            }
            spent = Run::open(&folder)?.spent;
        }
        Ok(())
    }

    fn judge(&self, gate: &mut Gate, procedure: Procedure, work: &[Work]) -> Result<(), Error> {
        let stored = FreshRuns::of(self.run)?;
        let mut tallies = HashMap::new();
        let mut folders = Vec::new();
        for work in work {
            let runs = stored.playing(work.side, &work.subject, &work.cases);
            for (place, fresh) in runs.iter().enumerate() {
                folders.push(fresh.folder.display().to_string());
                let is_past = |case| is_made_up_for(&runs, place, case);
                if !fresh.run.cases.iter().all(is_past) {
                    fresh.tell_warnings();
                    gate.doubts.extend(self.doubts(work.side, fresh));
                }
            }
            for case in &work.cases {
                tallies.insert((work.side, work.models, case.id()), tally(&runs, case));
            }
        }
        gate.confirm(procedure, self.retested(), folders, |verdict| {
            let of = |side| tallies.get(&(side, verdict.models, &verdict.case)).copied();
            Fresh::new(of(Side::Baseline), of(Side::Candidate).unwrap_or_default())
        });
        Ok(())
    }

    /// The reasons not to trust some fresh trials of one side.
    fn doubts(&self, side: Side, fresh: &FreshRun) -> Vec<String> {
        let mut doubts = Vec::new();
        if side == Side::Candidate {
            for note in fresh
                .analysis
                .notes
                .iter()
                .filter(|note| note.model.is_some())
            {
                doubts.push(format!("In the fresh trials, {}", note.text));
            }
        }
        // A model that answers under another id today is not the one that the gate compared.
        let today = &fresh.analysis.models[0];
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
}

impl PlannedRun {
    fn into_sweep(self) -> Result<Sweep, Error> {
        if !self.is_begun {
            return Ok(runs::create(&self.folder, self.plan, &self.loaded)?);
        }
        let lock = Lock::take(&self.folder)?;
        let run = Run::open(&self.folder)?;
        let progress = Progress::of(&run, false)?;
        let provenance = runs::provenance(&self.plan, &self.loaded);
        Ok(Sweep::resume(run, lock, self.plan, provenance, progress)?)
    }
}
