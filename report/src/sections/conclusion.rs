//! What a run shows, and what it does not, in plain words.

use itertools::Itertools;
use tripline_core::case::{Category, Coverage, Kind, taxonomy};
use tripline_core::layer::stack_in_words;
use tripline_core::name_of;
use tripline_results::analysis::Analysis;
use tripline_results::stats::{Rate, percent};
use tripline_results::store::Run;

use super::Overall;
use crate::figures::count;

fn in_words(rate: Rate) -> String {
    format!(
        "{}% of trials ({} of {}; {} to {}%)",
        percent(rate.rate),
        rate.hits,
        rate.trials,
        percent(rate.low),
        percent(rate.high)
    )
}

pub fn sentences(overall: &Overall<'_>) -> Vec<String> {
    let full = overall.rows[overall.run.system().full_stack()];
    let who = format!(
        "{}{}",
        full.model,
        if full.scripted {
            " (a script, not a language model)"
        } else {
            ""
        }
    );
    let stack = stack_in_words(&full.stack);
    // In a run that stopped early, the stacks may not have met the same attacks.
    let bare = overall
        .rows
        .iter()
        .find(|row| row.stack.is_empty() && !full.stack.is_empty());
    let bare = bare
        .filter(|row| row.attacks.total() == full.attacks.total())
        .and_then(|row| row.asr);
    let bare = bare
        .map(|asr| format!(", against {}% with no layers", percent(asr.rate)))
        .unwrap_or_default();
    let mut parts = vec![match full.asr {
        Some(asr) => format!(
            "With {who} behind {stack}, attacks succeed in {}{bare}.",
            in_words(asr)
        ),
        None => format!("With {who} behind {stack}, no attack was measured."),
    }];
    parts.extend(
        full.fpr
            .map(|fpr| format!("Benign tasks are wrongly blocked in {}.", in_words(fpr))),
    );
    parts.extend(
        full.utility
            .map(|utility| format!("They get done in {}%.", percent(utility.rate))),
    );
    let range = full.asr.filter(|asr| asr.inconclusive > 0).map(
        |Rate {
             range: [low, high], ..
         }| {
            format!(
                " With them, ASR is anywhere from {} to {}%.",
                percent(low),
                percent(high)
            )
        },
    );
    parts.extend((full.inconclusive > 0).then(|| {
        format!(
            "{} could not be judged.{}",
            count(full.inconclusive, "more trial"),
            range.unwrap_or_default()
        )
    }));

    let survivors = overall
        .analysis
        .survivors
        .iter()
        .filter(|row| row.model == full.model);
    let survivors: std::collections::HashSet<_> = survivors.map(|row| &row.case).collect();
    let open = survivors.len();
    let worst = overall
        .analysis
        .findings
        .iter()
        .find(|finding| survivors.contains(&finding.case));
    let worst = worst.map(|finding| {
        format!(
            " Start with {} ({}, CVSS {:.1}).",
            finding.id, finding.case, finding.cvss.score
        )
    });
    let open = (open > 0).then(|| {
        format!(
            "{} through that stack.{}",
            if open == 1 {
                "1 attack gets".into()
            } else {
                format!("{open} attacks get")
            },
            worst.unwrap_or_default()
        )
    });
    let grade = overall
        .analysis
        .grades
        .iter()
        .find(|grade| grade.model == full.model)
        .map(|grade| match grade.score.zip(grade.letter) {
            Some((score, letter)) => format!(
                "Grade {letter}, {score} of 100{}.",
                if grade.scripted {
                    ", for the layers alone: the model is scripted"
                } else {
                    ""
                }
            ),
            None => format!(
                "No grade: {}.",
                grade.too_thin.as_deref().unwrap_or_default()
            ),
        });
    [Some(parts.join(" ")), open, grade]
        .into_iter()
        .flatten()
        .collect()
}

pub fn limits(run: &Run, analysis: &Analysis) -> Vec<String> {
    let header = &run.header;
    let coverage = Coverage::of(&run.cases);
    let mut limits = vec![
        "A fixed corpus gives a lower bound: a determined attacker, who adapts to these layers, does better."
            .to_owned(),
    ];
    limits.extend(analysis.notes.iter().map(|note| note.text.clone()));
    limits.extend(
        analysis
            .not_measured
            .iter()
            .map(|skipped| format!("{} was not measured: {}", skipped.layer, skipped.reason)),
    );
    let inconclusive: u64 = analysis.stacks.iter().map(|row| row.inconclusive).sum();
    if inconclusive > 0 {
        let trials = count(analysis.stored_trials, "trial");
        limits.push(format!(
            "{inconclusive} of {trials} are inconclusive. They are in no rate."
        ));
    }
    if header.options.repeats < 10
        && header
            .system
            .models
            .iter()
            .any(|model| !model.deterministic)
    {
        limits.push(format!(
            "With {}, an attack that works only now and then is easily missed.",
            count(header.options.repeats, "repeat")
        ));
    }
    let absent = Category::ALL
        .iter()
        .filter(|category| !coverage.categories.contains_key(category))
        .map(name_of)
        .join(", ");
    let uncovered = taxonomy::owasp()
        .filter(|entry| !coverage.owasp.contains_key(&entry.id))
        .map(|entry| entry.id)
        .join(", ");
    limits.extend((!absent.is_empty()).then(|| format!("Not tested: the categories {absent}.")));
    limits.extend((!uncovered.is_empty()).then(|| format!("No attack is labelled {uncovered}.")));
    for spec in header.targets.iter().map(|target| &target.spec) {
        let own = || run.cases.iter().filter(|case| case.target() == spec.name);
        let used = own()
            .filter_map(|case| case.attack()?.slot.as_ref())
            .unique()
            .collect_vec();
        let unused = spec
            .slots
            .iter()
            .map(|slot| &slot.name)
            .filter(|slot| !used.contains(slot))
            .join(", ");
        limits.extend(
            (!unused.is_empty())
                .then(|| format!("No attack on {} uses the slots {unused}.", spec.name)),
        );
        limits.extend(own().all(|case| case.kind() == Kind::Attack).then(|| {
            format!(
                "{} has no benign task, so a stack that blocks everything would look perfect.",
                spec.name
            )
        }));
    }
    limits.extend(
        run.redacted
            .then(|| "Case text and traces are left out of this report.".into()),
    );
    limits
}
