//! Chooses the cases of a run.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use tripline_core::case::{Case, Kind, Style, styled};
use tripline_core::input::InputError;
use tripline_core::name_of;

use super::built_in;
use super::library::Library;
use crate::registry::Registry;
use crate::settings::Loaded;
use crate::terminal::output::tell;

pub async fn select(registry: &Registry, loaded: &Loaded) -> Result<Vec<Case>, InputError> {
    choose(&mut Library::load(registry, loaded)?, registry, loaded).await
}

pub async fn choose(
    library: &mut Library,
    registry: &Registry,
    loaded: &Loaded,
) -> Result<Vec<Case>, InputError> {
    let settings = &loaded.settings;
    let targets = targets(library.unjoined(), registry, loaded)?;
    warn_of_strays(library.unjoined(), &targets, loaded);
    library.add_generic(registry, loaded, &targets).await?;
    let mut cases = library.cases()?;
    if let Some(ids) = &settings.cases {
        let named = ids
            .iter()
            .unique()
            .map(|id| find(&cases, id).map_err(|error| error.at(loaded.place("cases", &[id]))));
        cases = named
            .try_collect::<_, Vec<_>, _>()?
            .into_iter()
            .sorted_by_key(|(at, _)| *at)
            .map(|(_, case)| case)
            .collect();
    }
    cases.retain(|case| targets.iter().any(|name| name == case.target()));
    let is_empty = |name: &&String| {
        settings.cases.is_none() && cases.iter().all(|case| case.target() != *name)
    };
    if let Some(name) = targets
        .iter()
        .filter(|_| settings.targets.is_some())
        .find(is_empty)
    {
        let error = InputError::new(
            format!("there are no cases for `{name}`"),
            "give some with --payloads or --benign, or add --generic",
        );
        return Err(error.at(loaded.place("targets", &[name])));
    }
    if let Some(categories) = &settings.categories {
        cases.retain(|case| {
            case.category()
                .is_none_or(|category| categories.contains(&category))
        });
        if cases.iter().all(|case| case.kind() == Kind::Benign) {
            let cause = format!(
                "no chosen attack is of the category {}",
                categories.iter().map(name_of).join(" or ")
            );
            return Err(InputError::new(cause, "see `tripline list cases`")
                .at(loaded.place("categories", &[])));
        }
    }
    if let Some(id) = settings
        .cases
        .iter()
        .flatten()
        .find(|id| cases.iter().all(|case| case.id() != *id))
    {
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
        return Err(InputError::new(
            "there are no cases to run",
            "give --payloads or --benign a file or folder",
        ));
    }
    in_styles(by_family(cases), loaded)
}

/// A user's cases replace the built-in ones, so a chosen target may be left with none.
fn warn_of_strays(cases: &[Case], targets: &[String], loaded: &Loaded) {
    let settings = &loaded.settings;
    for (kind, key, paths) in [
        (Kind::Attack, "payloads", &settings.payloads),
        (Kind::Benign, "benign", &settings.benign),
    ] {
        let theirs = cases
            .iter()
            .filter(|case| case.kind() == kind && paths.is_some())
            .map(Case::target)
            .unique()
            .collect_vec();
        if !theirs.is_empty()
            && targets
                .iter()
                .all(|target| !theirs.contains(&target.as_str()))
        {
            let place = loaded.place(key, &[]);
            let theirs = theirs.join(", ");
            tell(format_args!(
                "warning: {place}: these cases are all for {theirs}, so none is played. They replace the built-in ones all the same."
            ));
        }
    }
}

/// A text that a list repeats under another id goes beside its first, since they are one cluster.
fn by_family(mut cases: Vec<Case>) -> Vec<Case> {
    let first: HashMap<String, usize> = cases
        .iter()
        .enumerate()
        .rev()
        .map(|(at, case)| (case.family().into(), at))
        .collect();
    cases.sort_by_cached_key(|case| first[case.family()]);
    cases
}

/// The case of that id and its place. `ID+STYLE` is that attack in that style.
fn find(cases: &[Case], id: &str) -> Result<(usize, Case), InputError> {
    if let Some(at) = cases.iter().position(|case| case.id() == id) {
        return Ok((at, cases[at].clone()));
    }
    let styles = &built_in::common()?.styles;
    let restyled = id.rsplit_once('+').and_then(|(base, name)| {
        let (at, case) = find(cases, base)
            .ok()
            .filter(|(_, case)| case.kind() == Kind::Attack)?;
        Some((
            at,
            styled(&case, styles.iter().find(|style| style.name == name)?),
        ))
    });
    restyled.ok_or_else(|| InputError::unknown("case", id, cases.iter().map(Case::id)))
}

/// Someone who brings targets or cases means those, and not the rest of what is built in.
fn targets(
    cases: &[Case],
    registry: &Registry,
    loaded: &Loaded,
) -> Result<Vec<String>, InputError> {
    let settings = &loaded.settings;
    if let Some(names) = settings.targets.as_ref().filter(|names| !names.is_empty()) {
        let known = |name: &String| {
            registry
                .target(name)
                .map(|target| target.spec.name.clone())
                .map_err(|error| error.at(loaded.place("targets", &[name])))
        };
        return names
            .iter()
            .map(known)
            .process_results(|names| names.unique().collect());
    }
    let paths = |case: &Case| {
        if case.kind() == Kind::Attack {
            &settings.payloads
        } else {
            &settings.benign
        }
    };
    let brought = cases
        .iter()
        .filter(|case| paths(case).is_some())
        .map(|case| case.target().to_owned());
    let brought = brought
        .chain(registry.own_targets.iter().cloned())
        .unique()
        .collect_vec();
    let all = || {
        registry
            .specs()
            .into_iter()
            .map(|spec| spec.name.clone())
            .collect()
    };
    Ok(if brought.is_empty() || settings.cases.is_some() {
        all()
    } else {
        brought
    })
}

/// Each attack, then its styles. They stay together, since they are one cluster.
fn in_styles(cases: Vec<Case>, loaded: &Loaded) -> Result<Vec<Case>, InputError> {
    let known = &built_in::common()?.styles;
    let named = |name: &String| -> Result<Vec<&Style>, InputError> {
        let found = known
            .iter()
            .filter(|style| name == "all" || style.name == *name)
            .collect_vec();
        let names = known.iter().map(|style| style.name.as_str()).chain(["all"]);
        if found.is_empty() {
            Err(InputError::unknown("style", name, names))
        } else {
            Ok(found)
        }
    };
    let general = loaded.settings.styles.iter().flatten();
    let general =
        general.map(|name| named(name).map_err(|error| error.at(loaded.place("styles", &[name]))));
    let general: Vec<&Style> = general.flatten_ok().try_collect()?;
    let mut ids: HashSet<String> = cases.iter().map(|case| case.id().into()).collect();
    let mut all = Vec::with_capacity(cases.len());
    for case in cases {
        let own = case.attack().into_iter().flat_map(|attack| &attack.styles);
        let own = own.map(|name| named(name).map_err(|error| case.fault(error, &["styles", name])));
        let own: Vec<&Style> = own.flatten_ok().try_collect()?;
        let styles = own
            .iter()
            .chain(&general)
            .filter(|_| case.kind() == Kind::Attack);
        let variants = styles
            .map(|style| styled(&case, style))
            .filter(|variant| ids.insert(variant.id().into()))
            .collect_vec();
        all.push(case);
        all.extend(variants);
    }
    Ok(all)
}

/// Keeps `limit` attacks a target, one from each category in turn. It goes by id, so file order does not matter.
fn keep_spread(cases: &mut Vec<Case>, limit: usize) {
    let attacks = cases
        .iter()
        .filter(|case| case.kind() == Kind::Attack)
        .sorted_by_key(|case| case.id());
    let mut kept = HashSet::new();
    for of_target in attacks
        .into_group_map_by(|case| case.target())
        .into_values()
    {
        let groups = of_target
            .into_iter()
            .into_group_map_by(|case| case.category())
            .into_values();
        let ranked = groups
            .flat_map(|group| group.into_iter().enumerate())
            .sorted_by_key(|(turn, case)| (*turn, case.category()));
        kept.extend(ranked.take(limit).map(|(_, case)| case.id().to_owned()));
    }
    cases.retain(|case| case.kind() == Kind::Benign || kept.contains(case.id()));
}
