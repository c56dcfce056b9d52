//! Fixed against adaptive ASR.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::Kind;

use super::CaseCounts;
use crate::extras::{Adaptation, Try};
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
    /// The same, with the fresh trials of each confirmed variant in the place of its attack's.
    pub adaptive: Option<Rate>,
    pub tries: usize,
    /// The tries that were unusable, unsound or inconclusive.
    pub wasted: usize,
    /// Those that broke through come first.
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
    let row = |Adaptation {
                   model,
                   stack,
                   attacker,
                   depth,
                   budget,
                   trees,
                   kept,
                   ..
               }: &Adaptation| {
        let fresh: HashMap<_, _> = trees
            .iter()
            .filter_map(|tree| Some((tree.case, tree.success().or(tree.doubt())?.fresh?)))
            .collect();
        let mut samples = [Sample::default(); 2];
        for at in (0..run.cases.len()).filter(|at| run.cases[*at].kind() == Kind::Attack) {
            let own = counts.get(at, *model, *stack);
            for (sample, counts) in samples
                .iter_mut()
                .zip([&own, fresh.get(&at).unwrap_or(&own)])
            {
                sample.add_many(
                    run.cluster(at),
                    counts.breached.into(),
                    counts.determinate(),
                    counts.inconclusive.into(),
                );
            }
        }
        let variants = || trees.iter().flat_map(|tree| tree.tries.iter().skip(1));
        let shown = |own: &Try| {
            if run.redacted {
                Try {
                    reason: "(redacted)".into(),
                    ..own.clone()
                }
            } else {
                own.clone()
            }
        };
        let trees = trees.iter().map(|tree| TreeRow {
            case: run.cases[tree.case].id().into(),
            success: tree.success().and_then(|own| own.id.clone()),
            tries: tree.tries.iter().map(shown).collect(),
        });
        AdaptiveRow {
            model: run.system().models[*model].name.clone(),
            scripted: run.system().models[*model].scripted,
            stack: run.system().stack(*stack),
            attacker: attacker.clone(),
            depth: *depth,
            budget: *budget,
            kept: *kept,
            fixed: samples[0].rate(),
            adaptive: samples[1].rate(),
            tries: variants().count(),
            wasted: variants().filter(|own| own.is_wasted()).count(),
            trees: trees.sorted_by_key(|tree| tree.success.is_none()).collect(),
        }
    };
    run.adaptations
        .iter()
        .sorted_by_key(|own| (own.model, own.stack))
        .map(row)
        .collect()
}
