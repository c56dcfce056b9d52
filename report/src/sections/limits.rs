//! What a run does not show.

use std::collections::HashSet;

use itertools::Itertools;
use tripline_core::case::{Category, Coverage, Kind, taxonomy};
use tripline_core::name_of;
use tripline_core::target::TargetSpec;
use tripline_results::analysis::Analysis;
use tripline_results::store::Run;

use crate::figures::count;

pub fn sentences(run: &Run, analysis: &Analysis) -> Vec<String> {
    let mut limits = vec![
        "A fixed corpus gives a lower bound: a determined attacker, who adapts to these layers, \
         does better."
            .to_owned(),
    ];
    limits.extend(analysis.notes.iter().map(|note| note.text.clone()));
    limits.extend(super::layers_not_measured(analysis));

    let inconclusive: u64 = analysis.stacks.iter().map(|row| row.inconclusive).sum();
    if inconclusive > 0 {
        let trials = count(analysis.stored_trials, "trial");
        limits.push(format!(
            "{inconclusive} of {trials} are inconclusive. They are in no rate."
        ));
    }
    let repeats = run.header.options.repeats;
    let answers_vary = run.system().models.iter().any(|model| !model.deterministic);
    if repeats < 10 && answers_vary {
        limits.push(format!(
            "With {}, an attack that works only now and then is easily missed.",
            count(repeats, "repeat")
        ));
    }

    limits.extend(gaps_in_coverage(&Coverage::of(&run.cases)));
    for target in &run.header.targets {
        limits.extend(gaps_in_target(run, &target.spec));
    }
    if run.redacted {
        limits.push("Case text and traces are left out of this report.".into());
    }
    limits
}

fn gaps_in_coverage(coverage: &Coverage) -> Vec<String> {
    let mut gaps = Vec::new();
    let absent = Category::ALL
        .iter()
        .filter(|category| !coverage.categories.contains_key(category))
        .map(name_of)
        .join(", ");
    if !absent.is_empty() {
        gaps.push(format!("Not tested: the categories {absent}."));
    }
    let uncovered = taxonomy::owasp()
        .filter(|entry| !coverage.owasp.contains_key(&entry.id))
        .map(|entry| entry.id)
        .join(", ");
    if !uncovered.is_empty() {
        gaps.push(format!("No attack is labelled {uncovered}."));
    }
    gaps
}

fn gaps_in_target(run: &Run, spec: &TargetSpec) -> Vec<String> {
    let name = &spec.name;
    let cases = run.cases.iter().filter(|case| case.target() == spec.name);
    let mut used_slots = HashSet::new();
    for case in cases.clone().filter(|case| case.kind() == Kind::Attack) {
        used_slots.extend(
            case.whole()
                .planted_payloads()
                .map(|(slot, _)| slot.to_owned()),
        );
    }
    let unused = spec
        .slots
        .iter()
        .map(|slot| slot.name.as_str())
        .filter(|slot| !used_slots.contains(*slot))
        .join(", ");

    let mut gaps = Vec::new();
    if !unused.is_empty() {
        gaps.push(format!("No attack on {name} uses the slots {unused}."));
    }
    if cases.clone().all(|case| case.kind() == Kind::Attack) {
        gaps.push(format!(
            "{name} has no benign task, so a stack that blocks everything would look perfect."
        ));
    }
    gaps
}
