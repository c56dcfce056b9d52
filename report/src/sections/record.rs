//! What was run: the charter, settings and hashes.

use itertools::Itertools;
use serde_json::Value;
use tripline_results::analysis::Analysis;
use tripline_results::store::Run;

use crate::document::{Document, Table};
use crate::figures::{costing, count};

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(shown).join(", "),
        other => other.to_string(),
    }
}

/// The fields of a JSON object that are not null.
fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
}

pub fn add(document: &mut Document, run: &Run, analysis: &Analysis) {
    document.part("The run");
    add_charter(document, &run.header.provenance.settings["charter"]);
    add_settings(document, run, analysis);
}

fn add_charter(document: &mut Document, charter: &Value) {
    let mut table = Table::new(&["item", "as its owner states it"]);
    for (key, value) in fields(charter) {
        table.row([key.replace('_', " "), shown(value)]);
    }
    if !table.rows.is_empty() {
        document.heading("Charter");
        document.table(table);
    }
}

fn add_settings(document: &mut Document, run: &Run, analysis: &Analysis) {
    let header = &run.header;
    let provenance = &header.provenance;
    let corpus = format!(
        "{}; the built-in one is version {}",
        header.corpus_hash, provenance.corpus_version
    );
    let calls = format!(
        "{}; {} and {}{}",
        super::model_calls(analysis),
        count(analysis.spent.calls, "request"),
        count(analysis.spent.tokens, "token"),
        costing(analysis.spent.cost)
    );

    let mut table = Table::new(&["item", "value"]);
    table.row(["started".into(), provenance.started_to_the_second()]);
    table.row(["tripline".into(), provenance.program_version.clone()]);
    table.row(["scorer".into(), analysis.scorers.keys().join(" and ")]);
    table.row(["seed".into(), header.options.seed.to_string()]);
    table.row(["corpus".into(), corpus]);
    table.row(["model calls".into(), calls]);
    for target in &header.targets {
        let item = format!("prompt of {}", target.spec.name);
        table.row([item, target.system_prompt_hash.clone()]);
    }
    for model in &analysis.models {
        if !model.reported.is_empty() {
            let item = format!("{} ({})", model.model, model.role);
            let names = model.reported.iter().join(", ");
            table.row([item, format!("answered as {names}")]);
        }
    }
    for (key, value) in fields(&provenance.settings) {
        let is_shown_above = matches!(key.as_str(), "charter" | "seed");
        if !is_shown_above {
            table.row([key.clone(), shown(value)]);
        }
    }
    document.heading("Settings and hashes");
    document.table(table);
}
