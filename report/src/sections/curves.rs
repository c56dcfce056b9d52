//! The layers that give scores: what each catches within an FPR, and its curve.

use tripline_results::analysis::Curve;
use tripline_results::stats::percent;

use super::Overall;
use crate::chart::curve;
use crate::document::{Document, Table};
use crate::figures::{count, rate};

const LEGEND: &str = "A trial is flagged when the layer's highest score in it reaches the threshold. \
    In an attack, only its scores of the payload and of the steps to a breach count. The \
    thresholds are chosen on these same cases, so others will do a little worse.";

fn curves<'a>(overall: &'a Overall<'_>) -> Vec<(&'a str, &'a Curve)> {
    let rows = overall.layer_rows().into_iter();
    rows.filter_map(|row| Some((row.layer.as_str(), row.curve.as_ref()?)))
        .collect()
}

pub fn add(document: &mut Document, overall: &Overall<'_>) {
    let curves = curves(overall);
    if curves.is_empty() {
        return;
    }
    let mut table = Table::new(&[
        "layer",
        "area",
        "FPR within",
        "threshold",
        "attacks caught",
        "tasks flagged",
    ]);
    for (layer, curve) in &curves {
        for point in &curve.at_fpr {
            let threshold = point.threshold.map(|threshold| threshold.to_string());
            table.row([
                (*layer).into(),
                format!("{:.3}", curve.area),
                format!("{}%", percent(point.max_fpr)),
                threshold.unwrap_or("none does".into()),
                rate(point.caught),
                rate(point.fpr),
            ]);
        }
    }
    document.heading(overall.title("What each score catches"));
    document.table(table);
    document.text(LEGEND);
    for (layer, curve) in &curves {
        document.list(doubts(layer, curve));
    }
}

fn doubts(layer: &str, curve: &Curve) -> Vec<String> {
    let mut doubts = Vec::new();
    for point in &curve.at_fpr {
        let Some(fpr) = point.fpr else {
            continue;
        };
        let limit = percent(point.max_fpr);
        if fpr.trials as f64 * point.max_fpr < 1.0 {
            let tasks = count(fpr.trials, "benign trial");
            doubts.push(format!("{layer}: {tasks} cannot show an FPR of {limit}%."));
        }
        if let Some(share) = point.fpr_as_listed {
            doubts.push(format!(
                "{layer}: with each text as often as it is listed, the threshold for {limit}% flags {}%.",
                percent(share)
            ));
        }
        if curve.cut_short > 0 && fpr.range[1] > point.max_fpr {
            doubts.push(format!(
                "{layer}: its blocks ended trials before it had scored all of them, so the \
                 threshold for {limit}% may flag up to {}%. A guardrail with `observe: true` blocks \
                 nothing, and gives the exact curve.",
                percent(fpr.range[1])
            ));
        }
        if let Some(caught) = point.caught.filter(|_| curve.cut_short > 0)
            && caught.range[1] > caught.rate
        {
            doubts.push(format!(
                "{layer}: an attack that it ended before it had scored all of it counts as missed, \
                 so the threshold for {limit}% may catch up to {}%.",
                percent(caught.range[1])
            ));
        }
    }
    if curve.left_out > 0 {
        let trials = count(curve.left_out, "attack trial");
        doubts.push(format!(
            "{layer}: the payload never came before it in {trials}, which it leaves out."
        ));
    }
    if curve.stack.len() > 1 {
        doubts.push(format!(
            "{layer}: it scored only what the other layers of {} left. --stacks each runs it alone.",
            curve.stack.join(",")
        ));
    }
    doubts
}

pub fn add_charts(document: &mut Document, overall: &Overall<'_>) {
    for (layer, scores) in curves(overall) {
        let title = overall.title(&format!("Attacks that {layer} catches, against FPR"));
        document.chart(Some(curve::chart(title, scores)));
    }
}
