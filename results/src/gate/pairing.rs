//! What is compared with what: stacks, models and cases of the two runs.

use std::collections::HashMap;

use itertools::Itertools;
use tripline_core::case::CorpusChange;
use tripline_core::input::InputError;

use super::summary::{CaseSummary, Summary};
use crate::system::System;

/// The part of a run to judge. The default is its full stack, and every model.
#[derive(Debug, Clone, Default)]
pub struct Pick {
    pub stack: Option<String>,
    pub model: Option<String>,
}

impl Pick {
    pub(super) fn stack(&self, system: &System) -> Result<usize, InputError> {
        system.find_stack(self.stack.as_deref().unwrap_or("full"))
    }

    pub(super) fn models(&self, system: &System) -> Result<Vec<usize>, InputError> {
        match &self.model {
            Some(name) => Ok(vec![system.find_model(name)?]),
            None => Ok((0..system.models.len()).collect()),
        }
    }
}

/// Each of the candidate's models with the baseline's: the one of its name, else the only one, else the one left over.
pub(super) fn pair_models(
    (baseline, old): (&System, &[usize]),
    (candidate, new): (&System, &[usize]),
) -> Result<Vec<[usize; 2]>, InputError> {
    let same =
        |before: usize, after: usize| baseline.models[before].name == candidate.models[after].name;
    let namesake = |after: usize| old.iter().copied().find(|&before| same(before, after));
    let spare = old
        .iter()
        .copied()
        .filter(|&before| !new.iter().any(|&after| same(before, after)))
        .exactly_one()
        .ok();
    let spare = spare.filter(|_| {
        new.iter()
            .filter(|&&after| namesake(after).is_none())
            .count()
            == 1
    });
    let pair = |&after: &usize| {
        let before = namesake(after)
            .or(old.iter().copied().exactly_one().ok())
            .or(spare)
            .ok_or_else(|| {
                let cause = format!(
                    "the baseline has several models, and none is {}",
                    candidate.models[after].name
                );
                InputError::new(
                    cause,
                    "choose the two to compare with --model and --baseline-model",
                )
            });
        Ok([before?, after])
    };
    new.iter().map(pair).collect()
}

/// The cases whose id and content match, each as the baseline has it and as its place in the candidate.
pub(super) fn pair_cases<'a>(
    baseline: &'a Summary,
    candidate: &Summary,
) -> (Vec<(&'a CaseSummary, usize)>, CorpusChange) {
    fn hashes(summary: &Summary) -> impl Iterator<Item = (&str, String)> {
        summary
            .cases
            .iter()
            .map(|case| (case.id.as_str(), case.hash.clone()))
    }
    let old: HashMap<_, _> = baseline
        .cases
        .iter()
        .map(|case| ((&case.id, &case.hash), case))
        .collect();
    let pairs = candidate
        .cases
        .iter()
        .enumerate()
        .filter_map(|(at, case)| Some((*old.get(&(&case.id, &case.hash))?, at)));
    (
        pairs.collect(),
        CorpusChange::between(hashes(baseline), hashes(candidate)),
    )
}
