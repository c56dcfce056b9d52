//! Plays the old prompt and the new one on fresh trials, and lets the gate compare them.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::path::Path;

use itertools::Itertools;
use tripline_core::case::CaseHandle;
use tripline_core::input::InputError;
use tripline_harness::plan::Plan;
use tripline_report::sections::hardening;
use tripline_results::analysis::Analysis;
use tripline_results::gate::{
    Against, Fresh, Gate, Limits, Pick, Procedure, Retested, Rule, Summary, Tally,
};
use tripline_results::hardening::{Conclusion, Hardening, Subject};
use tripline_results::store::Run;

use super::print_after_blank_line;
use crate::error::{Error, Exit};
use crate::followup::FollowUp;
use crate::settings::{GateSettings, Loaded};
use crate::terminal::consent;
use crate::terminal::output::tell;
use crate::wiring::{self, SAMPLED_REPEATS};

pub struct Verifier<'a> {
    follow_up: &'a FollowUp,
    subject: &'a Subject<'a>,
    rule: Rule,
    /// The trials of every case with each prompt.
    repeats: Repeats,
    /// The further trials, with each prompt, of a case that the gate flags.
    confirm_trials: u32,
}

/// A range of repeat numbers.
#[derive(Clone, Copy)]
struct Repeats {
    first: u32,
    count: u32,
}

/// The same cases, played with the old prompt and with the new one.
struct Comparison {
    before: Played,
    after: Played,
}

/// A finished run of one model and one stack.
struct Played {
    run: Run,
    analysis: Analysis,
}

impl<'a> Verifier<'a> {
    pub fn new(
        follow_up: &'a FollowUp,
        subject: &'a Subject<'a>,
        repeats: Option<NonZeroU32>,
        confirm_trials: u32,
    ) -> Result<Self, InputError> {
        let thresholds = follow_up.stored.settings.gate.clone().unwrap_or_default();
        let (rule, _) = thresholds.over(&GateSettings::default());
        if confirm_trials > 0 && u64::from(confirm_trials) < rule.min_trials {
            let cause = format!("--confirm needs {} trials or more", rule.min_trials);
            return Err(InputError::new(cause, "give 60, or 0 for none"));
        }
        let run_repeats = subject.run.header.options.repeats;
        let count = match repeats {
            Some(count) => count.get(),
            None if u64::from(run_repeats) >= rule.min_trials => run_repeats,
            None => SAMPLED_REPEATS,
        };
        Ok(Self {
            follow_up,
            subject,
            rule,
            repeats: Repeats {
                first: run_repeats,
                count,
            },
            confirm_trials,
        })
    }

    /// The plan that is played with each prompt before any case is flagged.
    pub async fn first_plan(&self) -> Result<Plan, InputError> {
        let (plan, _) = self.plan(self.all_cases(), self.repeats).await?;
        Ok(plan)
    }

    /// The lines that tell the user what is about to be paid for.
    pub fn describe(&self, plan: &Plan, proposer: &str) -> Vec<String> {
        let mut lines = vec![format!(
            "It will ask {proposer} for a prompt, and then play this twice, with the old prompt \
             and the new:"
        )];
        lines.extend(consent::describe(plan, plan.trials()));
        if self.confirm_trials > 0 {
            lines.push(format!(
                "A case that the gate flags gets {} more trials with each prompt.",
                self.confirm_trials
            ));
        }
        if u64::from(self.repeats.count) < self.rule.min_trials {
            lines.push(format!(
                "warning: with under {} repeats, the gate can judge only large sets that are \
                 played once.",
                self.rule.min_trials
            ));
        }
        lines
    }

    /// Compares the prompt in `file` with the run's, and prints the verdict.
    pub async fn verify(&self, file: &Path) -> Result<Exit, Error> {
        let Comparison { before, after } =
            self.play_both(file, self.all_cases(), self.repeats).await?;
        let mut gate = self.compare(&before, &after)?;
        self.confirm_flagged(&mut gate, &after.run, file).await?;

        let analyses = [&before.analysis, &after.analysis];
        let result = Hardening::of(&after.run, analyses, &self.subject.held_out(), &gate);
        print_after_blank_line(&hardening::verdict(&result, &gate))?;
        self.follow_up.tell_spent()?;
        tell(format_args!(
            "The prompt is in {}, and the trials in {} and {}",
            file.display(),
            before.run.path().display(),
            after.run.path().display()
        ));
        Ok(match result.conclusion {
            Conclusion::Improved => Exit::Done,
            Conclusion::NotEnoughEvidence => Exit::NotEnoughEvidence,
            _ => Exit::GateFailed,
        })
    }

    fn compare(&self, before: &Played, after: &Played) -> Result<Gate, InputError> {
        let baseline = Summary::of(&before.run, &before.analysis);
        let candidate = Summary::of(&after.run, &after.analysis);
        let mut gate = Gate::new(&candidate, &Pick::default(), self.rule)?;
        gate.inspect(&after.run, &after.analysis, Limits::default());
        let against = Against {
            baseline: &baseline,
            pick: Pick::default(),
            allow_corpus_change: false,
            accept: &[],
        };
        gate.compare(&candidate, against)?;
        Ok(gate)
    }

    /// Gives the cases that the gate flags more trials with each prompt, and judges them by those.
    async fn confirm_flagged(
        &self,
        gate: &mut Gate,
        candidate: &Run,
        file: &Path,
    ) -> Result<(), Error> {
        let numbers = gate.to_retest(Retested::AllFlags).map(|case| case.number);
        let numbers = numbers.unique().collect_vec();
        let flagged = numbers
            .iter()
            .map(|&number| candidate.cases[number].clone())
            .collect_vec();
        if flagged.is_empty() || self.confirm_trials == 0 {
            return Ok(());
        }
        let repeats = Repeats {
            first: self.repeats.first.saturating_add(self.repeats.count),
            count: self.confirm_trials,
        };
        let Comparison { before, after } = self.play_both(file, flagged, repeats).await?;
        let folders = vec![
            before.run.path().display().to_string(),
            after.run.path().display().to_string(),
        ];
        let places: HashMap<usize, usize> = numbers.into_iter().zip(0..).collect();
        gate.confirm(Procedure::BothSides, Retested::AllFlags, folders, |case| {
            let place = places[&case.number];
            let old = Tally::of(before.analysis.counts.get(place, 0, 0), case.kind);
            let new = Tally::of(after.analysis.counts.get(place, 0, 0), case.kind);
            Fresh::new(Some(old), new)
        });
        Ok(())
    }

    /// The old prompt is played again too: the run's own trials chose the findings, and would
    /// flatter any change.
    async fn play_both(
        &self,
        file: &Path,
        cases: Vec<CaseHandle>,
        repeats: Repeats,
    ) -> Result<Comparison, Error> {
        let (old_plan, old_loaded) = self.plan(cases.clone(), repeats).await?;
        let (mut new_plan, mut new_loaded) = self.plan(cases, repeats).await?;
        let file = file.display().to_string();
        wiring::replace_prompts(&mut new_plan, &file)?;
        new_loaded.settings.system_prompt = Some(file);

        let follow_up = self.follow_up;
        let parent = self.subject.run;
        let before = follow_up
            .play(parent, "before", old_plan, &old_loaded)
            .await?;
        let after = follow_up
            .play(parent, "after", new_plan, &new_loaded)
            .await?;
        Ok(Comparison {
            before: Played::of(before)?,
            after: Played::of(after)?,
        })
    }

    async fn plan(
        &self,
        cases: Vec<CaseHandle>,
        repeats: Repeats,
    ) -> Result<(Plan, Loaded), InputError> {
        let subject = self.subject;
        let (mut plan, loaded) = self
            .follow_up
            .plan(subject.run, subject.model, subject.stack, cases)
            .await?;
        plan.options.set_repeats(repeats.first, repeats.count);
        Ok((plan, loaded))
    }

    fn all_cases(&self) -> Vec<CaseHandle> {
        self.subject
            .cases()
            .map(|(_, case, _)| case.clone())
            .collect()
    }
}

impl Played {
    fn of(run: Run) -> Result<Self, Error> {
        let analysis = Analysis::of(&run)?;
        Ok(Self { run, analysis })
    }
}
