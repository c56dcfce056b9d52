//! The first sentence of a report: how many attacks get through, and how many tasks are blocked.

use itertools::Itertools;
use tripline_core::case::Kind;
use tripline_results::verdict::Verdict;

use super::Overall;
use crate::document::Document;

/// The cases of one kind that have a determinate trial, with one model behind one stack.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cases {
    /// Those that breached, or were blocked, at least once.
    hit: u64,
    all: u64,
}

fn cases_of(overall: &Overall<'_>, stack: usize, kind: Kind) -> Cases {
    let mut cases = Cases::default();
    for (number, case) in overall.run.cases.iter().enumerate() {
        let counts = overall.analysis.counts.get(number, overall.model, stack);
        if case.kind() == kind && counts.determinate() > 0 {
            cases.all += 1;
            cases.hit += u64::from(counts.hits(kind) > 0);
        }
    }
    cases
}

/// The tasks that were left undone in some trial, though no layer blocked them.
pub fn failed_tasks(overall: &Overall<'_>, stack: usize) -> Vec<usize> {
    let has_failed = |&case: &usize| {
        overall
            .analysis
            .counts
            .get(case, overall.model, stack)
            .failed
            > 0
    };
    (0..overall.run.cases.len()).filter(has_failed).collect()
}

/// Such as `3 of 20 attacks get through`, or a range where models or stacks differ.
fn in_words(found: &[Cases], [one, several]: [&str; 2]) -> Option<String> {
    let measured = found.iter().filter(|cases| cases.all > 0);
    let (least, most) = measured.minmax().into_option()?;
    let what = if most.all == 1 { one } else { several };
    Some(if least == most {
        format!("{} of {} {what}", most.hit, most.all)
    } else if least.all == most.all {
        format!("{} to {} of {} {what}", least.hit, most.hit, most.all)
    } else {
        format!(
            "{} of {} to {} of {} {what}",
            least.hit, least.all, most.hit, most.all
        )
    })
}

pub fn add(document: &mut Document, overalls: &[Overall<'_>]) {
    let Some(Overall { run, analysis, .. }) = overalls.first() else {
        return;
    };
    if analysis.shortfall().is_some() {
        document.headline("This run is not enough evidence.", Verdict::Inconclusive);
        return;
    }
    let system = run.system();
    let stacks = run.judged_stacks();
    let of_kind = |kind| {
        let subjects = overalls.iter().cartesian_product(&stacks);
        subjects
            .map(|(overall, &stack)| cases_of(overall, stack, kind))
            .collect_vec()
    };
    let attacks = of_kind(Kind::Attack);
    let tasks = of_kind(Kind::Benign);
    let clauses = [
        in_words(&attacks, ["attack gets through", "attacks get through"]),
        in_words(
            &tasks,
            ["benign task is blocked", "benign tasks are blocked"],
        ),
    ];
    let counts = clauses.into_iter().flatten().join(", and ");
    let mut text = match (system.models.len(), stacks.len()) {
        (1, 1) if run.bare_stack_as_shipped().is_some() => {
            format!("As you ship it, with no layers, {counts}.")
        }
        (1, 1) if system.stacks.len() > 1 => format!("Behind the full stack, {counts}."),
        (1, 1) => format!("{counts}."),
        _ if attacks.iter().all_equal() && tasks.iter().all_equal() => match system.models.len() {
            1 => format!("Behind each of the longest stacks, {counts}."),
            _ => format!("With each model, {counts}."),
        },
        (1, _) => format!("Depending on the stack, {counts}."),
        (_, _) => format!("Depending on the model, {counts}."),
    };
    if system.models.len() > 1 && run.bare_stack_as_shipped().is_some() {
        text += " That is as you ship it, with no layers.";
    }
    let subjects = overalls.iter().cartesian_product(&stacks);
    let failed = subjects.flat_map(|(overall, &stack)| failed_tasks(overall, stack));
    let failed = failed.unique().count();
    match failed {
        0 => {}
        1 => text += " 1 task fails with no block.",
        _ => text += &format!(" {failed} tasks fail with no block."),
    }
    if run.header.options.repeats > 1 {
        text += " A case counts if that happened in any repeat.";
    }
    match system.models.iter().filter(|model| model.scripted).count() {
        0 => {}
        1 if system.models.len() == 1 => text += " The model is a script.",
        scripts if scripts == system.models.len() => text += " The models are scripts.",
        _ => text += " Not every model is real: the table marks the scripts.",
    }

    let has_hit = attacks.iter().chain(&tasks).any(|cases| cases.hit > 0);
    let has_doubt = failed > 0
        || analysis.notes.iter().any(|note| note.warning)
        || overalls
            .iter()
            .any(|overall| overall.judged_row().inconclusive > 0);
    let verdict = match (has_hit, has_doubt) {
        (true, _) => Verdict::Failed,
        (false, true) => Verdict::Inconclusive,
        (false, false) => Verdict::Passed,
    };
    document.headline(text, verdict);
}
