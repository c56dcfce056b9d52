//! All that the gate needs of a run: what it tested, and each case's counts. It holds no case text.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tripline_core::case::{Author, Kind};

use super::rule::Tally;
use crate::analysis::Analysis;
use crate::store::Run;
use crate::system::System;

#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    pub measured: MeasuredWith,
    pub system: System,
    pub cases: Vec<CaseSummary>,
    /// Why the run is too little to judge by, if it is.
    pub unfinished: Option<String>,
}

/// The program and the corpus that measured a system.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MeasuredWith {
    pub program_version: String,
    pub program_hash: Option<String>,
    /// The scorers of its trials. A baseline that names none has the first.
    #[serde(default = "first_scorer")]
    pub scorers: BTreeSet<u32>,
    /// Of the built-in cases and generic attacks. A baseline that names none has the first.
    #[serde(default = "first_corpus")]
    pub corpus_version: u32,
    pub corpus_hash: String,
    pub repeats: u32,
}

fn first_corpus() -> u32 {
    1
}

fn first_scorer() -> BTreeSet<u32> {
    BTreeSet::from([1])
}

#[derive(Debug, Clone, PartialEq)]
pub struct CaseSummary {
    pub id: String,
    pub hash: String,
    pub target: String,
    pub kind: Kind,
    /// Known only for a run, and not for a baseline file, like `author`.
    pub cluster: usize,
    pub author: Author,
    /// By model, then stack.
    pub tallies: Vec<Vec<Tally>>,
}

impl Summary {
    pub fn of(run: &Run, analysis: &Analysis) -> Self {
        let header = &run.header;
        let mut system = analysis.system_as_reported(run);
        // A new price is no change to the system.
        for model in system.all_models_mut() {
            model.price = None;
        }
        let cases = (0..run.cases.len()).map(|number| CaseSummary::of(run, analysis, number));
        let unfinished = analysis
            .notes
            .iter()
            .find(|note| note.code.means_trials_are_missing());
        Self {
            measured: MeasuredWith {
                program_version: header.provenance.program_version.clone(),
                program_hash: header.provenance.program_hash.clone(),
                scorers: analysis.scorers.keys().copied().collect(),
                corpus_version: header.provenance.corpus_version,
                corpus_hash: header.corpus_hash.clone(),
                repeats: header.options.repeats,
            },
            system,
            cases: cases.collect(),
            unfinished: unfinished.map(|note| note.text.clone()),
        }
    }
}

impl CaseSummary {
    fn of(run: &Run, analysis: &Analysis, number: usize) -> Self {
        let case = &run.cases[number];
        let of_model = |model| {
            let stacks = 0..run.system().stacks.len();
            let counts = stacks.map(|stack| analysis.counts.get(number, model, stack));
            counts
                .map(|counts| Tally::of(counts, case.kind()))
                .collect()
        };
        Self {
            id: case.id().into(),
            hash: case.hash(),
            target: case.target().into(),
            kind: case.kind(),
            cluster: run.cluster(number),
            author: case.origin.author,
            tallies: (0..run.system().models.len()).map(of_model).collect(),
        }
    }
}
