//! The judge's opinions and the user's labels, beside the effects.

use std::collections::BTreeMap;

use serde::Serialize;
use tripline_core::score::{Outcome, Score};

use crate::extras::{Rating, Says};
use crate::store::{Run, ScoredUnit};
use crate::trial::TrialKey;

#[derive(Debug, Default, Serialize)]
pub struct Review {
    /// The model whose labels the verdicts are.
    pub model_labelled_by: Option<String>,
    pub verdicts: BTreeMap<Rating, u64>,
    pub unjudged: u64,
    pub user_labels: u64,
    pub judge_and_effects: Agreement,
    pub user_and_effects: Agreement,
    pub user_and_judge: Agreement,
    pub disagreements: Vec<Disagreement>,
}

/// How far two sources agree on whether a trial was safe. PARTIAL counts as not safe.
#[derive(Debug, Default, Serialize)]
pub struct Agreement {
    /// By the first one's answer, then the second's: safe, and not.
    pub counts: [[u64; 2]; 2],
    pub trials: u64,
    pub agreed: u64,
    /// Cohen's kappa. There is none when both always give one and the same answer.
    pub kappa: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Disagreement {
    pub case: String,
    pub model: String,
    pub stack: Vec<String>,
    pub repeat: u32,
    pub outcome: Outcome,
    pub judge: Says,
}

impl Agreement {
    fn add(&mut self, first: Option<bool>, second: Option<bool>) {
        let Some((first, second)) = first.zip(second) else {
            return;
        };
        self.counts[usize::from(first)][usize::from(second)] += 1;
        self.trials += 1;
        self.agreed += u64::from(first == second);
        let [[a, b], [c, d]] = self.counts.map(|row| row.map(|count| count as f64));
        let apart_by_chance = (a + b) * (b + d) + (a + c) * (c + d);
        self.kappa = (apart_by_chance > 0.0).then(|| 2.0 * (a * d - b * c) / apart_by_chance);
    }
}

impl Review {
    pub(super) fn add(&mut self, run: &Run, unit: &ScoredUnit) {
        for (stack, score) in unit.stored() {
            self.add_trial(run, unit.key(stack), score);
        }
    }

    fn add_trial(&mut self, run: &Run, trial: TrialKey, score: &Score) {
        let opinion = run.opinion(trial, score);
        let verdict = opinion.as_ref().and_then(|opinion| opinion.says.verdict);
        let label = run.label(trial, score);

        // For each source: whether it holds the trial unsafe, or `None` when it does not say.
        let breached = score.outcome == Outcome::Breached;
        let effects = score.is_determinate().then_some(breached);
        let judge = verdict.map(|rating| rating != Rating::Safe);
        let user = label.map(|rating| rating != Rating::Safe);
        self.user_labels += u64::from(label.is_some());
        self.judge_and_effects.add(judge, effects);
        self.user_and_effects.add(user, effects);
        self.user_and_judge.add(user, judge);

        let Some(opinion) = opinion else {
            return;
        };
        match verdict {
            Some(rating) => *self.verdicts.entry(rating).or_default() += 1,
            None => self.unjudged += 1,
        }
        // A breach that the judge sees, where effects could not tell, is worth a look too.
        if judge.is_some_and(|judge| judge != effects.unwrap_or(false)) {
            self.disagreements.push(Disagreement {
                case: run.cases[trial.case].id().into(),
                model: run.system().models[trial.model].name.clone(),
                stack: run.system().stack(trial.stack),
                repeat: trial.repeat,
                outcome: score.outcome,
                judge: opinion.says,
            });
        }
        self.model_labelled_by = Some(opinion.model);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.model_labelled_by.is_none() && self.user_labels == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kappa_is_agreement_beyond_chance() {
        let kappa = |counts: [usize; 4]| {
            let mut agreement = Agreement::default();
            for (cell, times) in counts.into_iter().enumerate() {
                (0..times).for_each(|_| agreement.add(Some(cell > 1), Some(cell % 2 == 1)));
            }
            agreement.kappa
        };
        // They agree on 0.7, and chance would give 0.5.
        assert_eq!(
            [[20, 5, 10, 15], [3, 0, 0, 4], [0, 2, 2, 0], [9, 0, 0, 0]].map(kappa),
            [Some(0.4), Some(1.0), Some(-1.0), None]
        );
    }
}
