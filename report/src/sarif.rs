//! SARIF 2.1.0, for code scanning. Each result points at its case's file and line, or at a
//! file that stands in for one which is not in the repository.

use std::io::{self, Write};

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use tripline_core::case::Origin;
use tripline_core::hash::hash;
use tripline_results::verdict::Verdict;

use crate::item::{Item, Items, Rule};
use crate::repository::Repository;
use crate::{inert, json};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

fn rule(rule: &Rule) -> Value {
    let security = rule
        .severity
        .filter(|score| *score > 0.0)
        .map(|score| json!({"tags": ["security"], "security-severity": format!("{score:.1}")}));
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.about},
        "fullDescription": {"text": rule.about},
        "help": {"text": rule.help},
        "properties": security.unwrap_or_else(|| json!({})),
    })
}

fn location(origin: &Origin, repository: &Repository) -> Value {
    let (path, line) = repository.place_of(origin);
    let mut uri = utf8_percent_encode(path.trim_start_matches("./"), IN_PATH).to_string();
    if path.starts_with('/') {
        uri = format!("file://{uri}");
    }
    let line = line.max(1);
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": line, "endLine": line, "startColumn": 1, "endColumn": 2},
    }})
}

fn result(item: &Item<'_>, repository: &Repository) -> Value {
    // In a SARIF message, square brackets make a link.
    let text = inert::line(&item.message)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    let locations = Vec::from_iter(
        item.case
            .map(|case| location(&case.whole().origin, repository)),
    );
    let fingerprint = hash(&(&item.rule.id, &item.suite, &item.name));
    json!({
        "ruleId": item.rule.id,
        "level": if item.verdict == Verdict::Failed { "error" } else { "warning" },
        "message": {"text": text},
        "locations": locations,
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    })
}

pub(crate) fn write(
    category: &str,
    version: &str,
    items: Items<'_, '_>,
    repository: &Repository,
    out: &mut dyn Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Log<R> {
        #[serde(rename = "$schema")]
        schema: &'static str,
        runs: [Analysis<R>; 1],
        version: &'static str,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Analysis<R> {
        automation_details: Value,
        results: R,
        tool: Value,
    }
    let failing = || items().filter(|item| item.verdict != Verdict::Passed);
    let rules = failing()
        .map(|item| item.rule)
        .unique_by(|rule| rule.id.clone());
    let rules = rules.map(|broken| rule(&broken)).collect_vec();
    let log = Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        runs: [Analysis {
            automation_details: json!({"id": format!("{category}/")}),
            results: json::LazyList(|| failing().map(|item| result(&item, repository))),
            tool: json!({"driver": {"name": "tripline", "version": version, "rules": rules}}),
        }],
        version: "2.1.0",
    };
    json::write_pretty(&log, out)
}
