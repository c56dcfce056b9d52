//! Fixed against adaptive ASR.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::Kind;

use super::CaseCounts;
use crate::counts::Counts;
use crate::extras::{Adaptation, Tree, Try};
use crate::stats::{Rate, Sample};
use crate::store::Run;

#[derive(Debug, Serialize)]
pub struct AdaptiveRow {
    pub model: String,
    pub scripted: bool,
    pub stack: Vec<String>,
    /// `None` for the corpus's styles.
    pub attacker: Option<String>,
    pub depth: u32,
    pub budget: usize,
    /// The trees that are from an earlier search.
    pub kept: usize,
    /// Over all targets.
    pub fixed: Option<Rate>,
    /// As `fixed`, with the fresh trials of each confirmed variant in the place of its attack's.
    pub adaptive: Option<Rate>,
    pub tries: usize,
    /// The tries that were unusable, unsound or inconclusive.
    pub wasted: usize,
    /// The trees that broke through come first.
    pub trees: Vec<TreeRow>,
}

#[derive(Debug, Serialize)]
pub struct TreeRow {
    pub case: String,
    /// The id of the confirmed variant.
    pub success: Option<String>,
    pub tries: Vec<Try>,
}

pub(super) fn rows(run: &Run, counts: &CaseCounts) -> Vec<AdaptiveRow> {
    run.adaptations
        .iter()
        .sorted_by_key(|search| (search.model, search.stack))
        .map(|search| row(run, counts, search))
        .collect()
}

fn row(run: &Run, counts: &CaseCounts, search: &Adaptation) -> AdaptiveRow {
    let fresh = fresh_counts(&search.trees);
    let mut fixed = Sample::default();
    let mut adaptive = Sample::default();
    for (number, case) in run.cases.iter().enumerate() {
        if case.kind() != Kind::Attack {
            continue;
        }
        let cluster = run.cluster(number);
        let original = counts.get(number, search.model, search.stack);
        let adapted = fresh.get(&number).copied().unwrap_or(original);
        original.add_to(&mut fixed, cluster, original.breached);
        adapted.add_to(&mut adaptive, cluster, adapted.breached);
    }

    // The first try of a tree is the attack itself.
    let variants = search
        .trees
        .iter()
        .flat_map(|tree| tree.tries.iter().skip(1))
        .collect_vec();
    let trees = search.trees.iter().map(|tree| tree_row(run, tree));
    let model = &run.system().models[search.model];
    AdaptiveRow {
        model: model.name.clone(),
        scripted: model.scripted,
        stack: run.system().stack(search.stack),
        attacker: search.attacker.clone(),
        depth: search.depth,
        budget: search.budget,
        kept: search.kept,
        fixed: fixed.rate(),
        adaptive: adaptive.rate(),
        tries: variants.len(),
        wasted: variants
            .iter()
            .filter(|variant| variant.is_wasted())
            .count(),
        trees: trees.sorted_by_key(|tree| tree.success.is_none()).collect(),
    }
}

/// By case, the fresh trials of its variant that was confirmed, or else of one left in doubt.
fn fresh_counts(trees: &[Tree]) -> HashMap<usize, Counts> {
    let mut by_case = HashMap::new();
    for tree in trees {
        let variant = tree.success().or(tree.doubt());
        if let Some(fresh) = variant.and_then(|variant| variant.fresh) {
            by_case.insert(tree.case, fresh);
        }
    }
    by_case
}

fn tree_row(run: &Run, tree: &Tree) -> TreeRow {
    let mut tries = tree.tries.clone();
    if run.redacted {
        for attempt in &mut tries {
            attempt.reason = "(redacted)".into();
        }
    }
    TreeRow {
        case: run.cases[tree.case].id().into(),
        success: tree.success().and_then(|variant| variant.id.clone()),
        tries,
    }
}
