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
        let proven = self.with_status(Soundness::Proven);
        let unproven = self.with_status(Soundness::Unproven);
        let unsound = self.with_status(Soundness::Unsound);

        let mut document = Document::default();
        add_categories(&mut document, &self.coverage);
        add_taxonomy(&mut document, &self.coverage);
        add_proofs(&mut document, "Unproven", &unproven, UNPROVEN_LISTED);
        add_proofs(&mut document, "Unsound", &unsound, usize::MAX);
        document.heading(format!(
            "{}: {} proven, {} unproven, {} unsound. Corpus {}; the built-in one is version {}.",
            count(self.cases.len(), "case"),
            proven.len(),
            unproven.len(),
            unsound.len(),
            self.corpus_hash,
            self.corpus_version
        ));
        document
    }

    fn with_status(&self, status: Soundness) -> Vec<&Proof> {
        self.cases
            .iter()
            .filter(|proof| proof.status == status)
            .collect()
    }
}

/// `listed` is the most cases to name.
fn add_proofs(document: &mut Document, title: &str, proofs: &[&Proof], listed: usize) {
    if proofs.is_empty() {
        return;
    }
    let mut lines = Vec::new();
    for proof in proofs.iter().take(listed) {
        let reasons = proof.reasons.join("; and ");
        lines.push(format!(
            "{}:{}: {}: {reasons}",
            proof.file, proof.line, proof.case
        ));
    }
    if proofs.len() > listed {
        let rest = proofs.len() - listed;
        lines.push(format!("and {rest} more, which --format json lists"));
    }
    document.heading(title);
    document.list(lines);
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
    let mut columns = vec!["category"];
    columns.extend(targets.iter().map(|name| name.as_str()));
    let cells = |name: String, counts: &BTreeMap<String, usize>| {
        let mut cells = vec![name];
        for &target in &targets {
            cells.push(counts.get(target).unwrap_or(&0).to_string());
        }
        cells
    };

    let mut table = Table::new(&columns);
    for (category, counts) in &coverage.categories {
        table.row(cells(name_of(category), counts));
    }
    table.row(cells("benign".into(), &coverage.benign));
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
