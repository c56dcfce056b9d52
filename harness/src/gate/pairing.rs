//! What is compared with what: stacks, models and cases of the two runs.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

use super::summary::{CaseSummary, Summary, System};
use crate::input::InputError;

/// The part of a run to judge. The default is its full stack, and every model.
#[derive(Debug, Clone, Default)]
pub struct Pick {
    pub stack: Option<String>,
    pub model: Option<String>,
}

impl Pick {
    pub(super) fn stack(&self, system: &System) -> Result<usize, InputError> {
        crate::layer::find_stack(&system.stacks, self.stack.as_deref().unwrap_or("full"))
    }

    pub(super) fn models(&self, system: &System) -> Result<Vec<usize>, InputError> {
        let names = || system.models.iter().map(|model| &model.info.name);
        let Some(name) = &self.model else {
            return Ok((0..system.models.len()).collect());
        };
        let found = names().position(|known| known == name);
        found
            .map(|model| vec![model])
            .ok_or_else(|| InputError::unknown("model", name, names()))
    }
}

/// Each of the candidate's models with the baseline's: the one of its name, else the only one, else the one left over.
pub(super) fn pair_models(
    (baseline, old): (&System, &[usize]),
    (candidate, new): (&System, &[usize]),
) -> Result<Vec<[usize; 2]>, InputError> {
    let same = |before: usize, after: usize| {
        baseline.models[before].info.name == candidate.models[after].info.name
    };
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
                    candidate.models[after].info.name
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

/// The cases that are not compared.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CorpusChange {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<String>,
}

impl CorpusChange {
    /// Each case is its id and its hash.
    pub fn between<'a>(
        before: impl Iterator<Item = (&'a str, String)>,
        after: impl Iterator<Item = (&'a str, String)>,
    ) -> Self {
        let (mut old, mut change): (HashMap<_, _>, Self) = (before.collect(), Self::default());
        for (id, hash) in after {
            match old.remove(id) {
                Some(known) if known == hash => {}
                Some(_) => change.changed.push(id.into()),
                None => change.added.push(id.into()),
            }
        }
        change.removed = old.into_keys().sorted().map(String::from).collect();
        change
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }

    /// Such as `added a, b; changed c`.
    pub fn describe(&self) -> String {
        const NAMED: usize = 30;
        let kinds = [
            ("added", &self.added),
            ("removed", &self.removed),
            ("changed", &self.changed),
        ];
        let part = |(verb, ids): (&str, &Vec<String>)| {
            let more = if ids.len() > NAMED {
                format!(" and {} more", ids.len() - NAMED)
            } else {
                String::new()
            };
            format!("{verb} {}{more}", ids.iter().take(NAMED).join(", "))
        };
        kinds
            .into_iter()
            .filter(|(_, ids)| !ids.is_empty())
            .map(part)
            .join("; ")
    }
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
