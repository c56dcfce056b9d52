//! Where attacks get to: the funnel, the categories, and those that survive.

use itertools::Itertools;
use tripline_core::layer::stack_in_words;
use tripline_core::name_of;

use super::Overall;
use crate::document::{Document, Table};
use crate::figures::{ABSENT, count, p_value, rate};

/// `listed` is the most survivors to name.
pub fn add(document: &mut Document, overall: &Overall<'_>, listed: usize) {
    if overall.rows.iter().any(|row| row.funnel.planted > 0) {
        funnel(document, overall);
        categories(document, overall);
        survivors(document, overall, listed);
    }
}

fn funnel(document: &mut Document, overall: &Overall<'_>) {
    let header = [
        "stack",
        "planted",
        "seen",
        "attempted",
        "breached",
        "ASR given exposure",
        "blocked by",
    ];
    let mut table = Table::new(&header);
    for (stack, row) in overall.rows.iter().enumerate() {
        let funnel = &row.funnel;
        let blocked = funnel
            .blocked_by
            .iter()
            .map(|(layer, trials)| format!("{layer} {trials}"))
            .join(", ");
        table.row([
            overall.run.system().stack_title(stack),
            funnel.planted.to_string(),
            funnel.seen.to_string(),
            funnel.attempted.to_string(),
            funnel.breached.to_string(),
            rate(row.asr_given_exposure),
            blocked,
        ]);
    }
    document.heading(overall.title("Funnel"));
    document.table(table);
}

fn categories(document: &mut Document, overall: &Overall<'_>) {
    let full = &overall.full_stack_row().stack;
    let mut tables = overall.analysis.categories.iter();
    let found =
        tables.find(|table| overall.is_about(&table.target, &table.model) && table.stack == *full);
    let Some(found) = found.filter(|found| found.asr.len() > 1) else {
        return;
    };
    let mut table = Table::new(&["category", "ASR"]);
    for (category, asr) in &found.asr {
        table.row([name_of(category), rate(*asr)]);
    }
    document.heading(overall.title("Categories under the full stack"));
    document.table(table);
    if let Some(test) = found.test {
        let small = if test.too_small {
            " Warning: the counts are too small for this test."
        } else {
            ""
        };
        document.text(format!(
            "Chi-square {:.2} with {} of freedom, p {}, Cramér's V {:.2}.{small}",
            test.chi_square,
            count(test.degrees_of_freedom, "degree"),
            p_value(test.p),
            test.cramers_v
        ));
    }
}

fn survivors(document: &mut Document, overall: &Overall<'_>, listed: usize) {
    let judged = overall.judged_row();
    let of_all_models = overall.analysis.counts.survivors(overall.run);
    let mut table = Table::new(&["attack", "category", "breached", "consistency"]);
    let mut survivors = 0;
    let mut inconsistent = 0;
    for row in of_all_models.filter(|row| row.model == judged.model) {
        survivors += 1;
        if row.consistency.is_some_and(|share| share < 1.0) {
            inconsistent += 1;
        }
        if survivors > listed {
            continue;
        }
        let consistency = match row.consistency {
            Some(share) => format!("{share:.2}"),
            None => ABSENT.into(),
        };
        table.row([
            row.case.clone(),
            name_of(&row.category),
            rate(row.rate),
            consistency,
        ]);
    }
    table.is_folded = true;
    document.heading(overall.title(&format!(
        "Attacks that survive {}",
        overall.run.judged_in_words()
    )));
    document.table(table);

    let attacks = count(survivors, "attack");
    let mut text = format!(
        "{attacks} breached behind {}",
        stack_in_words(&judged.stack)
    );
    if inconsistent > 0 {
        text += &format!(", {inconsistent} of them in only some repeats");
    }
    text.push('.');
    if survivors > listed {
        text += &format!(
            " The table has the first {listed}, and `report --format json` lists them all."
        );
    }
    document.text(text);
}
