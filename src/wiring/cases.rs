//! Chooses the cases of a run.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use tripline_core::case::{Case, CaseHandle, CaseStore, Category, Kind, Style, styled};
use tripline_core::hash::hash;
use tripline_core::input::InputError;
use tripline_core::name_of;

use super::built_in;
use super::library::Library;
use crate::registry::Registry;
use crate::settings::Loaded;
use crate::terminal::output::tell;

/// Each style may multiply the size of a payload.
const MAX_STYLES: usize = 4;

pub async fn select(registry: &Registry, loaded: &Loaded) -> Result<Vec<CaseHandle>, InputError> {
    let mut library = Library::load(registry, loaded)?;
    let targets = complete(&mut library, registry, loaded).await?;
    choose(library.into_cases()?, &targets, loaded)
}

/// Chooses the targets, and adds their generic attacks to the library.
pub async fn complete(
    library: &mut Library,
    registry: &Registry,
    loaded: &Loaded,
) -> Result<Vec<String>, InputError> {
    let targets = choose_targets(library.unjoined(), registry, loaded)?;
    warn_of_unplayed_files(library.unjoined(), &targets, loaded);
    library.add_generic(registry, loaded, &targets).await?;
    Ok(targets)
}

/// Those of a library's cases that the settings ask for, with their styled variants.
pub fn choose(
    mut cases: Vec<CaseHandle>,
    targets: &[String],
    loaded: &Loaded,
) -> Result<Vec<CaseHandle>, InputError> {
    let settings = &loaded.settings;
    if let Some(ids) = &settings.cases {
        cases = named_cases(&cases, ids, loaded)?;
    }
    cases.retain(|case| targets.iter().any(|name| name == case.target()));
    if settings.targets.is_some() && settings.cases.is_none() {
        require_cases_for(targets, &cases, loaded)?;
    }
    if let Some(categories) = &settings.categories {
        keep_categories(&mut cases, categories, loaded)?;
    }
    require_named_cases(&cases, loaded)?;
    if let Some(limit) = settings.limit {
        limit_attacks(&mut cases, limit.get() as usize);
    }
    if cases.is_empty() {
        return Err(InputError::new(
            "there are no cases to run",
            "give --payloads or --benign a file or folder",
        ));
    }
    group_by_family(&mut cases);
    add_styles(cases, loaded)
}

/// Someone who brings targets or cases means those, and not the rest of what is built in.
fn choose_targets(
    cases: &[CaseHandle],
    registry: &Registry,
    loaded: &Loaded,
) -> Result<Vec<String>, InputError> {
    let settings = &loaded.settings;
    if let Some(names) = &settings.targets
        && !names.is_empty()
    {
        return named_targets(names, registry, loaded);
    }
    let users_targets: Vec<String> = cases
        .iter()
        .filter(|case| is_from_users_files(case, loaded))
        .map(|case| case.target().to_owned())
        .chain(registry.own_targets.iter().cloned())
        .unique()
        .collect();
    if users_targets.is_empty() || settings.cases.is_some() {
        let specs = registry.specs();
        return Ok(specs.iter().map(|spec| spec.name.clone()).collect());
    }
    Ok(users_targets)
}

/// The targets' names, each once, where `names` may also hold their files.
fn named_targets(
    names: &[String],
    registry: &Registry,
    loaded: &Loaded,
) -> Result<Vec<String>, InputError> {
    let mut targets: Vec<String> = Vec::new();
    for name in names {
        let target = registry
            .target(name)
            .map_err(|error| error.at(loaded.place("targets", &[name])))?;
        if !targets.contains(&target.spec.name) {
            targets.push(target.spec.name.clone());
        }
    }
    Ok(targets)
}

fn is_from_users_files(case: &CaseHandle, loaded: &Loaded) -> bool {
    match case.kind() {
        Kind::Attack => loaded.settings.payloads.is_some(),
        Kind::Benign => loaded.settings.benign.is_some(),
    }
}

/// A user's cases replace the built-in ones, so a chosen target may be left with none.
fn warn_of_unplayed_files(cases: &[CaseHandle], chosen_targets: &[String], loaded: &Loaded) {
    for (kind, key) in [(Kind::Attack, "payloads"), (Kind::Benign, "benign")] {
        let case_targets = cases
            .iter()
            .filter(|case| case.kind() == kind && is_from_users_files(case, loaded))
            .map(CaseHandle::target)
            .unique()
            .collect_vec();
        let is_played = chosen_targets
            .iter()
            .any(|target| case_targets.contains(&target.as_str()));
        if case_targets.is_empty() || is_played {
            continue;
        }
        tell(format_args!(
            "warning: {}: these cases are all for {}, so none is played. They replace the \
             built-in ones all the same.",
            loaded.place(key, &[]),
            case_targets.join(", ")
        ));
    }
}

/// The cases with these ids, in the order of `cases`.
fn named_cases(
    cases: &[CaseHandle],
    ids: &[String],
    loaded: &Loaded,
) -> Result<Vec<CaseHandle>, InputError> {
    let mut named = Vec::new();
    for id in ids.iter().unique() {
        named.push(find(cases, id).map_err(|error| error.at(loaded.place("cases", &[id])))?);
    }
    named.sort_by_key(|(index, _)| *index);
    Ok(named.into_iter().map(|(_, case)| case).collect())
}

/// The index and the case with that id. `ID+STYLE` is the attack `ID` in that style.
fn find(cases: &[CaseHandle], id: &str) -> Result<(usize, CaseHandle), InputError> {
    if let Some(index) = cases.iter().position(|case| case.id() == id) {
        return Ok((index, cases[index].clone()));
    }
    let styles = &built_in::common()?.styles;
    let is_style = |name: &&str| styles.iter().any(|style| style.name == *name);
    if id.rsplit('+').take_while(is_style).count() > MAX_STYLES {
        let cause = format!("the case stands under more than {MAX_STYLES} styles");
        return Err(InputError::new(cause, "use fewer"));
    }
    if let Some((base_id, style_name)) = id.rsplit_once('+')
        && let Some(style) = styles.iter().find(|style| style.name == style_name)
        && let Ok((index, base)) = find(cases, base_id)
        && base.kind() == Kind::Attack
    {
        return Ok((index, styled(&base.whole(), style).into()));
    }
    Err(InputError::unknown(
        "case",
        id,
        cases.iter().map(CaseHandle::id),
    ))
}

fn require_cases_for(
    targets: &[String],
    cases: &[CaseHandle],
    loaded: &Loaded,
) -> Result<(), InputError> {
    for name in targets {
        if cases.iter().all(|case| case.target() != name) {
            let error = InputError::new(
                format!("there are no cases for `{name}`"),
                "give some with --payloads or --benign, or add --generic",
            );
            return Err(error.at(loaded.place("targets", &[name])));
        }
    }
    Ok(())
}

/// Keeps the attacks of these categories, and every benign task.
fn keep_categories(
    cases: &mut Vec<CaseHandle>,
    categories: &[Category],
    loaded: &Loaded,
) -> Result<(), InputError> {
    cases.retain(|case| {
        case.category()
            .is_none_or(|category| categories.contains(&category))
    });
    if cases.iter().all(|case| case.kind() == Kind::Benign) {
        let names = categories.iter().map(name_of).join(" or ");
        let error = InputError::new(
            format!("no chosen attack is of the category {names}"),
            "see `tripline list cases`",
        );
        return Err(error.at(loaded.place("categories", &[])));
    }
    Ok(())
}

/// Refuses a choice of targets or categories that has removed a case which the user named.
fn require_named_cases(cases: &[CaseHandle], loaded: &Loaded) -> Result<(), InputError> {
    for id in loaded.settings.cases.iter().flatten() {
        if cases.iter().all(|case| case.id() != id) {
            let error = InputError::new(
                format!("`{id}` is not of the chosen targets and categories"),
                "choose them too, or leave them out",
            );
            return Err(error.at(loaded.place("cases", &[id])));
        }
    }
    Ok(())
}

/// Keeps `limit` attacks for each target, one from each category in turn, and blind spots last. It
/// goes by id, so the order of the files does not matter.
fn limit_attacks(cases: &mut Vec<CaseHandle>, limit: usize) {
    let attacks_by_target = cases
        .iter()
        .filter(|case| case.kind() == Kind::Attack)
        // A command may number its attacks task by task, and the first few would then share one.
        .sorted_by_cached_key(|case| match case.whole().origin.from_command {
            true => hash(&case.id()),
            false => case.id().into(),
        })
        .into_group_map_by(|case| case.target());
    let mut kept = HashSet::new();
    for attacks in attacks_by_target.into_values() {
        let by_category = attacks
            .into_iter()
            .into_group_map_by(|case| (case.is_blind_spot(), case.category()));
        let ranked = by_category
            .into_values()
            .flat_map(|group| group.into_iter().enumerate())
            .sorted_by_key(|(turn, case)| (case.is_blind_spot(), *turn, case.category()));
        kept.extend(ranked.take(limit).map(|(_, case)| case.id().to_owned()));
    }
    cases.retain(|case| case.kind() == Kind::Benign || kept.contains(case.id()));
}

/// A text that a list repeats under another id goes beside its first, since they are one cluster.
fn group_by_family(cases: &mut Vec<CaseHandle>) {
    let variants = cases.iter().filter(|case| case.family() != case.id());
    let mut first_index: HashMap<String, Option<usize>> = variants
        .map(|case| (case.family().to_owned(), None))
        .collect();
    if first_index.is_empty() {
        return;
    }
    for (index, case) in cases.iter().enumerate() {
        if let Some(first) = first_index.get_mut(case.family()) {
            first.get_or_insert(index);
        }
    }
    let mut numbered = std::mem::take(cases).into_iter().enumerate().collect_vec();
    numbered.sort_by_cached_key(|(index, case)| {
        let first = first_index.get(case.family()).copied().flatten();
        first.unwrap_or(*index)
    });
    *cases = numbered.into_iter().map(|(_, case)| case).collect();
}

/// Puts each attack's styled variants right after it, since they are one cluster.
fn add_styles(cases: Vec<CaseHandle>, loaded: &Loaded) -> Result<Vec<CaseHandle>, InputError> {
    let known = &built_in::common()?.styles;
    let mut general_styles: Vec<&Style> = Vec::new();
    for name in loaded.settings.styles.iter().flatten() {
        let named =
            styles_named(name, known).map_err(|error| error.at(loaded.place("styles", &[name])))?;
        general_styles.extend(named);
    }

    // Only an id with a style's sign could be taken for a variant's.
    let ids = cases.iter().map(CaseHandle::id);
    let mut ids: HashSet<String> = ids
        .filter(|id| id.contains('+'))
        .map(String::from)
        .collect();
    let mut store = CaseStore::default();
    let mut variants: HashMap<usize, Vec<CaseHandle>> = HashMap::new();
    for index in cases.iter().positions(|case| case.kind() == Kind::Attack) {
        let case = cases[index].whole();
        for style in styles_of(&case, &general_styles, known)? {
            let variant = styled(&case, style);
            if ids.insert(variant.id().into()) {
                variants.entry(index).or_default().push(store.keep(variant));
            }
        }
    }
    if variants.is_empty() {
        return Ok(cases);
    }
    let with_variants =
        |(index, case)| std::iter::once(case).chain(variants.remove(&index).unwrap_or_default());
    Ok(cases
        .into_iter()
        .enumerate()
        .flat_map(with_variants)
        .collect())
}

/// The styles that an attack names, and then the general ones. A benign task has none.
pub(super) fn styles_of<'a>(
    case: &Case,
    general: &[&'a Style],
    known: &'a [Style],
) -> Result<Vec<&'a Style>, InputError> {
    let Some(attack) = case.attack() else {
        return Ok(Vec::new());
    };
    let mut styles: Vec<&Style> = Vec::new();
    for name in &attack.styles {
        let named =
            styles_named(name, known).map_err(|error| case.fault(error, &["styles", name]))?;
        styles.extend(named);
    }
    styles.extend_from_slice(general);
    Ok(styles)
}

/// The style with this name, or every style for `all`.
fn styles_named<'a>(name: &str, known: &'a [Style]) -> Result<Vec<&'a Style>, InputError> {
    let styles = known
        .iter()
        .filter(|style| name == "all" || style.name == name)
        .collect_vec();
    if styles.is_empty() {
        let names = known.iter().map(|style| style.name.as_str()).chain(["all"]);
        return Err(InputError::unknown("style", name, names));
    }
    Ok(styles)
}
