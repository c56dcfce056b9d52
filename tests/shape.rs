//! The shape that docs/architecture.md describes: which crate may use which, and no cycle of
//! modules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

/// Each library, with those of ours that it may depend on.
const CRATES: [(&str, &[&str]); 9] = [
    ("core", &[]),
    ("results", &["core"]),
    ("harness", &["core", "results"]),
    ("targets", &["core"]),
    ("defenses", &["core"]),
    ("providers", &["core"]),
    ("mcp", &["harness"]),
    ("bridge", &["core", "harness", "mcp", "providers"]),
    ("report", &["core", "results"]),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn dependencies(library: &str) -> Vec<String> {
    let manifest = std::fs::read_to_string(root().join(library).join("Cargo.toml")).unwrap();
    let (_, section) = manifest.split_once("\n[dependencies]\n").unwrap();
    let lines = section.lines().take_while(|line| !line.starts_with('['));
    lines
        .map(|line| line.split(['.', ' ']).next().unwrap().to_owned())
        .collect()
}

#[test]
fn each_library_uses_only_those_below_it() {
    for (library, allowed) in CRATES {
        for dependency in dependencies(library) {
            let ours = dependency.strip_prefix("tripline-");
            assert!(
                ours.is_none_or(|ours| allowed.contains(&ours)),
                "{library} uses {dependency}"
            );
        }
    }
}

#[test]
fn core_uses_no_runtime_database_or_network() {
    let used = dependencies("core");
    assert!(used.contains(&"serde".to_owned()));
    for outside in ["tokio", "rusqlite", "reqwest", "hyper", "axum"] {
        assert!(
            !used.iter().any(|name| name.starts_with(outside)),
            "core uses {outside}"
        );
    }
}

type Uses = BTreeMap<String, BTreeSet<String>>;

/// For each top-level module under `source`, the others that it names as `crate::module`.
fn uses_in(source: PathBuf) -> Uses {
    let mut uses = Uses::new();
    for file in walkdir::WalkDir::new(&source)
        .into_iter()
        .map(Result::unwrap)
    {
        if file.path().extension().is_none_or(|ending| ending != "rs") {
            continue;
        }
        let top = file
            .path()
            .strip_prefix(&source)
            .unwrap()
            .iter()
            .next()
            .unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs").to_owned();
        let code = std::fs::read_to_string(file.path()).unwrap();
        let named = modules_named_in(&code)
            .filter(|name| *name != module)
            .collect_vec();
        uses.entry(module).or_default().extend(named);
    }
    uses
}

fn modules_named_in(code: &str) -> impl Iterator<Item = String> {
    code.split("crate::").skip(1).flat_map(|path| {
        let paths = match path.strip_prefix('{') {
            Some(group) => group.split(';').next().unwrap().split(',').collect(),
            None => vec![path],
        };
        let is_in_name = |c: &char| c.is_alphanumeric() || *c == '_';
        paths
            .into_iter()
            .map(move |path| path.trim().chars().take_while(is_in_name).collect())
    })
}

/// What is left once modules that use no remaining one have been taken away, again and again.
fn modules_in_or_above_a_cycle(mut uses: Uses) -> Uses {
    loop {
        let remaining: BTreeSet<String> = uses.keys().cloned().collect();
        uses.retain(|_, used| !used.is_disjoint(&remaining));
        if uses.len() == remaining.len() {
            return uses;
        }
    }
}

#[test]
fn the_modules_of_a_crate_form_no_cycle() {
    let folders = CRATES.map(|(library, _)| library).into_iter().chain(["."]);
    for folder in folders {
        let uses = uses_in(root().join(folder).join("src"));
        let too_few = if folder == "mcp" { 2 } else { 5 };
        assert!(uses.len() > too_few, "{folder}");
        assert_eq!(modules_in_or_above_a_cycle(uses), Uses::new(), "{folder}");
    }
}

#[test]
fn a_cycle_is_found() {
    let code = [
        ("a", "use crate::{b, d::Thing};"),
        ("b", "crate::c::go()"),
        ("c", "use crate::a;"),
        ("d", ""),
    ];
    let uses = code.map(|(module, code)| (module.to_owned(), modules_named_in(code).collect()));
    let left = modules_in_or_above_a_cycle(uses.into());
    assert_eq!(left.keys().collect_vec(), ["a", "b", "c"]);
}
