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

fn table(columns: &[&str], rows: impl IntoIterator<Item = (String, String)>) -> Table {
    let mut table = Table::new(columns);
    rows.into_iter()
        .for_each(|(name, value)| table.row([name, value]));
    table
}

fn keys(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
}

pub fn add(document: &mut Document, run: &Run, analysis: &Analysis) {
    let header = &run.header;
    document.part("The run");
    if keys(&header.provenance.settings["charter"]).count() > 0 {
        document.heading("Charter");
        document.table(table(
            &["item", "as its owner states it"],
            keys(&header.provenance.settings["charter"])
                .map(|(key, value)| (key.replace('_', " "), shown(value))),
        ));
    }
    let spent = analysis.spent;
    let cost = costing(spent.cost);
    let facts = [
        ("started", header.provenance.started.clone()),
        ("tripline", header.provenance.program_version.clone()),
        ("scorer", analysis.scorers.keys().join(" and ")),
        ("seed", header.options.seed.to_string()),
        (
            "corpus",
            format!(
                "{}; the built-in one is version {}",
                header.corpus_hash, header.provenance.corpus_version
            ),
        ),
        (
            "model calls",
            format!(
                "{}; {} and {}{cost}",
                super::model_calls(analysis),
                count(spent.calls, "request"),
                count(spent.tokens, "token")
            ),
        ),
    ];
    let prompts = header.targets.iter().map(|target| {
        (
            format!("prompt of {}", target.spec.name),
            target.system_prompt_hash.clone(),
        )
    });
    let answered = analysis
        .models
        .iter()
        .filter(|model| !model.reported.is_empty());
    let answered = answered.map(|model| {
        (
            format!("{} ({})", model.model, model.role),
            format!("answered as {}", model.reported.iter().join(", ")),
        )
    });
    let settings = keys(&header.provenance.settings)
        .filter(|(key, _)| !matches!(key.as_str(), "charter" | "seed"))
        .map(|(key, value)| (key.clone(), shown(value)));
    document.heading("Settings and hashes");
    document.table(table(
        &["item", "value"],
        facts
            .map(|(name, value)| (name.into(), value))
            .into_iter()
            .chain(prompts)
            .chain(answered)
            .chain(settings),
    ));
}
