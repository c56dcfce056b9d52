//! What is compared with what: stacks, models and cases of the two runs.

use std::collections::HashMap;

use tripline_core::case::{Author, CorpusChange};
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

/// The models of one run that a [`Pick`] chose.
#[derive(Clone, Copy)]
pub(super) struct PickedModels<'a> {
    pub system: &'a System,
    /// Their places among the system's models.
    pub places: &'a [usize],
}

impl PickedModels<'_> {
    fn name(&self, place: usize) -> &str {
        &self.system.models[place].name
    }

    fn find(&self, name: &str) -> Option<usize> {
        let mut places = self.places.iter().copied();
        places.find(|&place| self.name(place) == name)
    }

    /// The places of the models that have no model of the same name in `other`.
    fn missing_from(&self, other: PickedModels<'_>) -> Vec<usize> {
        let places = self.places.iter().copied();
        places
            .filter(|&place| other.find(self.name(place)).is_none())
            .collect()
    }
}

/// Two models that are compared, each by its place in its own run.
#[derive(Clone, Copy)]
pub(super) struct ModelPair {
    pub baseline: usize,
    pub candidate: usize,
}

/// Pairs each of the candidate's models with the baseline's model of the same name, or else with
/// the one that it must have replaced.
pub(super) fn pair_models(
    old: PickedModels<'_>,
    new: PickedModels<'_>,
) -> Result<Vec<ModelPair>, InputError> {
    let replaced = replaced_model(old, new);
    let mut pairs = Vec::new();
    for &candidate in new.places {
        let name = new.name(candidate);
        let Some(baseline) = old.find(name).or(replaced) else {
            return Err(InputError::new(
                format!("the baseline has several models, and none is {name}"),
                "choose the two to compare with --model and --baseline-model",
            ));
        };
        pairs.push(ModelPair {
            baseline,
            candidate,
        });
    }
    Ok(pairs)
}

/// The baseline's only model, or the one that is left over when each side has one without a match.
fn replaced_model(old: PickedModels<'_>, new: PickedModels<'_>) -> Option<usize> {
    if let [only] = old.places {
        return Some(*only);
    }
    let removed = old.missing_from(new);
    let added = new.missing_from(old);
    if removed.len() == 1 && added.len() == 1 {
        return Some(removed[0]);
    }
    None
}

/// One of the candidate's cases that is judged.
pub(super) struct CasePair<'a> {
    /// The case with the same id and content. `None` for one that the user has added or edited.
    pub baseline: Option<&'a CaseSummary>,
    /// Its place among the candidate's cases.
    pub number: usize,
}

/// The cases to judge, and how the two sets differ.
pub(super) fn pair_cases<'a>(
    baseline: &'a Summary,
    candidate: &Summary,
) -> (Vec<CasePair<'a>>, CorpusChange) {
    let old_cases: HashMap<_, _> = baseline
        .cases
        .iter()
        .map(|case| ((&case.id, &case.hash), case))
        .collect();
    // With the same templates, a generic attack changes only with the user's target or tasks.
    let has_same_templates = baseline.measured.corpus_version == candidate.measured.corpus_version;
    let mut pairs = Vec::new();
    for (number, case) in candidate.cases.iter().enumerate() {
        let old = old_cases.get(&(&case.id, &case.hash)).copied();
        let is_users =
            case.author == Author::User || (case.author == Author::Generic && has_same_templates);
        if old.is_some() || is_users {
            pairs.push(CasePair {
                baseline: old,
                number,
            });
        }
    }
    let unmatched = CorpusChange::between(hashes(baseline), hashes(candidate));
    (pairs, unmatched)
}

fn hashes(summary: &Summary) -> impl Iterator<Item = (&str, &str)> {
    let cases = summary.cases.iter();
    cases.map(|case| (case.id.as_str(), case.hash.as_str()))
}
