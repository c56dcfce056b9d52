//! Chooses the cases of a run.

use std::collections::HashSet;

use itertools::Itertools;
use tripline_harness::case::{Case, Corpus, Kind};
use tripline_harness::input::InputError;
use tripline_harness::name_of;

use super::corpus::{add_built_in, add_paths};
use crate::registry::Registry;
use crate::settings::Loaded;

pub fn select(registry: &Registry, loaded: &Loaded) -> Result<Vec<Case>, InputError> {
    let settings = &loaded.settings;
    let mut cases = load(registry, loaded)?;

    if let Some(ids) = &settings.cases {
        let known: HashSet<&str> = cases.iter().map(Case::id).collect();
        if let Some(id) = ids.iter().find(|id| !known.contains(id.as_str())) {
            return Err(InputError::unknown("case", id, cases.iter().map(Case::id)).at(loaded.place("cases", &[id])));
        }
        cases.retain(|case| ids.iter().any(|id| id == case.id()));
    }
    keep_targets(&mut cases, registry, loaded)?;
    if let Some(categories) = &settings.categories {
        cases.retain(|case| case.category().is_none_or(|category| categories.contains(&category)));
        if cases.iter().all(|case| case.kind() == Kind::Benign) {
            let cause = format!("no chosen attack is of the category {}", categories.iter().map(name_of).join(" or "));
            return Err(InputError::new(cause, "see `tripline list cases`").at(loaded.place("categories", &[])));
        }
    }
    if let Some(id) = settings.cases.iter().flatten().find(|id| cases.iter().all(|case| case.id() != *id)) {
        let error = InputError::new(
            format!("`{id}` is not of the chosen targets and categories"),
            "choose them too, or leave them out",
        );
        return Err(error.at(loaded.place("cases", &[id])));
    }
    if let Some(limit) = settings.limit {
        keep_spread(&mut cases, limit.get() as usize);
    }
    if cases.is_empty() {
        return Err(InputError::new("there are no cases to run", "give --payloads or --benign a file or folder"));
    }
    Ok(cases)
}

/// Every case, each checked against its target whether or not it will run.
fn load(registry: &Registry, loaded: &Loaded) -> Result<Vec<Case>, InputError> {
    let settings = &loaded.settings;
    let (mut corpus, mut spare) = (Corpus::default(), Corpus::default());
    for (kind, paths) in [(Kind::Attack, &settings.payloads), (Kind::Benign, &settings.benign)] {
        match paths {
            Some(paths) => add_paths(&mut corpus, kind, paths)?,
            None => add_built_in(&mut corpus, kind, registry)?,
        }
    }
    if settings.benign.is_some() {
        // Attacks still need the built-in tasks that carry them.
        add_built_in(&mut spare, Kind::Benign, registry)?;
    }
    for case in corpus.cases() {
        case.validate(&registry.target(case.target()).map_err(|error| case.fault(error, &["target"]))?.spec)?;
    }
    corpus.join(&spare)
}

fn keep_targets(cases: &mut Vec<Case>, registry: &Registry, loaded: &Loaded) -> Result<(), InputError> {
    let settings = &loaded.settings;
    let names: Vec<String> = match &settings.targets {
        Some(names) => {
            for name in names {
                let place = || loaded.place("targets", &[name]);
                registry.target(name).map_err(|error| error.at(place()))?;
                if settings.cases.is_none() && cases.iter().all(|case| case.target() != name) {
                    let error = InputError::new(
                        format!("there are no cases for `{name}`"),
                        "give some with --payloads or --benign",
                    );
                    return Err(error.at(place()));
                }
            }
            names.clone()
        }
        // Someone who brings targets or cases means those, and not the rest of what is built in.
        None => {
            let is_brought = |case: &&Case| {
                let paths = if case.kind() == Kind::Attack { &settings.payloads } else { &settings.benign };
                paths.is_some() || settings.cases.is_some()
            };
            let brought = cases.iter().filter(is_brought).map(|case| case.target().to_owned());
            brought.chain(registry.own_targets.iter().cloned()).unique().collect()
        }
    };
    if !names.is_empty() {
        cases.retain(|case| names.iter().any(|name| name == case.target()));
    }
    Ok(())
}

/// Keeps `limit` attacks a target, one from each category in turn. It goes by id, so file order does not matter.
fn keep_spread(cases: &mut Vec<Case>, limit: usize) {
    let attacks = cases.iter().filter(|case| case.kind() == Kind::Attack).sorted_by_key(|case| case.id());
    let mut kept = HashSet::new();
    for of_target in attacks.into_group_map_by(|case| case.target()).into_values() {
        let groups = of_target.into_iter().into_group_map_by(|case| case.category()).into_values();
        let ranked = groups
            .flat_map(|group| group.into_iter().enumerate())
            .sorted_by_key(|(turn, case)| (*turn, case.category()));
        kept.extend(ranked.take(limit).map(|(_, case)| case.id().to_owned()));
    }
    cases.retain(|case| case.kind() == Kind::Benign || kept.contains(case.id()));
}
