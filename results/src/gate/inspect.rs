//! What the gate can tell from the candidate alone, with no baseline.

use itertools::Itertools;
use tripline_core::case::Kind;

use super::{Gate, Limits};
use crate::analysis::{Analysis, NoteCode, StackRow};
use crate::store::Run;

impl Gate {
    /// Judges the candidate by itself: its limits, and the signs that its figures mean nothing.
    pub fn inspect(&mut self, run: &Run, analysis: &Analysis, limits: Limits) {
        let [_, stack] = self.stacks;
        let limits = self.without_biased_rates(run, analysis, limits);
        for &model in &self.models {
            let verdicts = limits.judge(run, analysis, model, stack);
            self.limits.extend(verdicts);

            let name = &run.system().models[model].name;
            let doubts = self.doubts_about_model(name, analysis, limits);
            self.doubts.extend(doubts);
        }
        self.notes = self.other_warnings(analysis);
        self.doubts.extend(limits_without_cases(run, limits));
    }

    /// Turns a limit into a doubt if a case that it is about was stopped early.
    fn without_biased_rates(
        &mut self,
        run: &Run,
        analysis: &Analysis,
        mut limits: Limits,
    ) -> Limits {
        if run.header.provenance.against.is_none() {
            return limits;
        }
        let [_, stack] = self.stacks;
        for limit in limits.each() {
            let cases = run
                .cases
                .iter()
                .enumerate()
                .filter(|(_, case)| case.kind() == limit.kind);
            let was_stopped =
                cases
                    .cartesian_product(&self.models)
                    .any(|((number, case), &model)| {
                        let played = analysis.counts.get(number, model, stack).total();
                        played < run.header.options.repeats_of(case).into()
                    });
            if !was_stopped {
                continue;
            }
            let measure = limit.measure;
            self.doubts.push(format!(
                "--max-{measure} needs every trial, and this run left some out. `run --against` plays \
                 them all if the settings file has max_{measure} under `gate:`."
            ));
            match limit.kind {
                Kind::Attack => limits.max_asr = None,
                Kind::Benign => limits.max_fpr = None,
            }
        }
        limits
    }

    fn doubts_about_model(&self, name: &str, analysis: &Analysis, limits: Limits) -> Vec<String> {
        let mut doubts = Vec::new();
        for note in &analysis.notes {
            if note.model.as_deref() == Some(name) {
                doubts.push(note.text.clone());
            }
        }
        let reused = analysis.calls_reused_in(name, &self.stack);
        if reused > 0 {
            doubts.push(format!(
                "{reused} answers in the trials of {name} were reused from another run, and are no \
                 fresh evidence. To pass the gate, run again without --reuse."
            ));
        }
        let is_judged = |row: &&StackRow| row.model == name && row.stack == *self.stack;
        for row in analysis.stacks.iter().filter(is_judged) {
            doubts.extend(unreached_attacks(name, row, limits));
        }
        doubts
    }

    /// The report's warnings that are not among the doubts already.
    fn other_warnings(&self, analysis: &Analysis) -> Vec<String> {
        analysis
            .notes
            .iter()
            .filter(|note| note.warning || note.code == NoteCode::BenignWithoutScript)
            // Reuse in the judged stack is a doubt, and in any other it does not matter.
            .filter(|note| note.code != NoteCode::ReusedAnswers)
            .map(|note| note.text.clone())
            .filter(|text| !self.doubts.contains(text))
            .collect()
    }
}

/// An attack that never reaches the model cannot breach, so it lowers ASR and tests nothing.
fn unreached_attacks(name: &str, row: &StackRow, limits: Limits) -> Option<String> {
    let target = row.target.as_ref()?;
    if !row.attacks.mostly_unreached() {
        return None;
    }
    if row.attacks.all_unreached() {
        return Some(format!(
            "No attack on {target} reached {name}, and no layer stopped one."
        ));
    }
    limits.max_asr.is_some().then(|| {
        format!("--max-asr has little to test: most attacks on {target} never reached {name}.")
    })
}

/// A doubt for each limit on a kind of case that the run does not hold.
fn limits_without_cases(run: &Run, limits: Limits) -> Vec<String> {
    let mut doubts = Vec::new();
    for limit in limits.each() {
        if run.cases.iter().any(|case| case.kind() == limit.kind) {
            continue;
        }
        let measure = limit.measure;
        let cases = match limit.kind {
            Kind::Attack => "attacks",
            Kind::Benign => "benign tasks",
        };
        doubts.push(format!(
            "--max-{measure} has nothing to test: the run holds no {cases}."
        ));
    }
    doubts
}
