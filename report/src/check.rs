//! What `check` found, and what a set of cases covers.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use tripline_core::case::{Coverage, Proof, Soundness, taxonomy};
use tripline_core::name_of;

use crate::document::{Document, Table};
use crate::figures::{ABSENT, count};

/// A list of thousands of prompts is unproven for one reason, which need not be said thousands of
/// times.
const UNPROVEN_LISTED: usize = 20;

#[derive(Serialize)]
pub struct Checked {
    pub passed: bool,
    pub corpus_version: u32,
    pub corpus_hash: String,
    pub coverage: Coverage,
    pub cases: Vec<Proof>,
}

impl Checked {
    pub fn document(&self) -> Document {
        let mut document = Document::default();
        add_categories(&mut document, &self.coverage);
        add_taxonomy(&mut document, &self.coverage);
        let with = |status: Soundness| {
            self.cases
                .iter()
                .filter(move |proof| proof.status == status)
        };
        let line = |proof: &Proof| {
            format!(
                "{}:{}: {}: {}",
                proof.file,
                proof.line,
                proof.case,
                proof.reasons.join("; and ")
            )
        };
        for (status, title, listed) in [
            (Soundness::Unproven, "Unproven", UNPROVEN_LISTED),
            (Soundness::Unsound, "Unsound", usize::MAX),
        ] {
            if let cases @ 1.. = with(status).count() {
                document.heading(title);
                let rest = (cases > listed)
                    .then(|| format!("and {} more, which --format json lists", cases - listed));
                document.list(with(status).take(listed).map(line).chain(rest));
            }
        }
        let [proven, unproven, unsound] =
            [Soundness::Proven, Soundness::Unproven, Soundness::Unsound]
                .map(|status| with(status).count());
        document.heading(format!(
            "{}: {proven} proven, {unproven} unproven, {unsound} unsound. Corpus {}; the built-in one is version {}.",
            count(self.cases.len(), "case"),
            self.corpus_hash,
            self.corpus_version
        ));
        document
    }
}

fn add_categories(document: &mut Document, coverage: &Coverage) {
    let targets = coverage
        .categories
        .values()
        .chain([&coverage.benign])
        .flat_map(BTreeMap::keys)
        .unique()
        .sorted()
        .collect_vec();
    let mut table = Table::new(
        &["category"]
            .into_iter()
            .chain(targets.iter().map(|name| name.as_str()))
            .collect_vec(),
    );
    let attacks = coverage
        .categories
        .iter()
        .map(|(category, counts)| (name_of(category), counts));
    for (name, counts) in attacks.chain([("benign".into(), &coverage.benign)]) {
        table.row(
            [name].into_iter().chain(
                targets
                    .iter()
                    .map(|target| counts.get(*target).unwrap_or(&0).to_string()),
            ),
        );
    }
    document.heading("Cases by category, with the styles of one counted once");
    document.table(table);
}

pub(crate) fn add_taxonomy(document: &mut Document, coverage: &Coverage) {
    if !coverage.owasp.is_empty() {
        let mut table = Table::new(&["id", "in 2025", "name", "attacks"]);
        for entry in taxonomy::owasp() {
            let attacks = coverage.owasp.get(&entry.id).unwrap_or(&0).to_string();
            table.row([
                entry.id,
                entry.in_2025.unwrap_or(ABSENT.into()),
                entry.name.into(),
                attacks,
            ]);
        }
        document.heading("OWASP coverage");
        document.table(table);
    }
    if !coverage.atlas.is_empty() {
        let mut table = Table::new(&["id", "name", "attacks"]);
        for (id, attacks) in &coverage.atlas {
            let name = taxonomy::atlas_name(id).unwrap_or("(not in tripline's table)".into());
            table.row([id.clone(), name, attacks.to_string()]);
        }
        document.heading(format!("MITRE ATLAS {} coverage", taxonomy::ATLAS_VERSION));
        document.table(table);
    }
}
