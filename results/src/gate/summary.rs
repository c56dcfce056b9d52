//! All that the gate needs of a run: what it tested, and each case's counts. It holds no case text.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tripline_core::case::{Author, CaseHandle, Kind};
use tripline_core::shared::Shared;

use super::rule::Tally;
use crate::analysis::Analysis;
use crate::store::{Header, Run};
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
    pub target: Arc<str>,
    pub kind: Kind,
    /// Known only for a run, and not for a baseline file, like `author`.
    pub cluster: usize,
    pub author: Author,
    /// By model, then stack. Most cases of a long list have the same, and share them.
    pub tallies: Arc<[Vec<Tally>]>,
}

impl Summary {
    pub fn of(run: &Run, analysis: &Analysis) -> Self {
        let as_played = |number| tallies_of(run, analysis, number);
        let mut summary = Self::with_tallies(&run.header, &run.cases, as_played);
        summary.system = without_prices(analysis.system_as_reported(run));
        summary.measured.scorers = analysis.scorers.keys().copied().collect();
        for (number, case) in summary.cases.iter_mut().enumerate() {
            case.cluster = run.cluster(number);
        }
        let mut notes = analysis.notes.iter();
        let unfinished = notes.find(|note| note.code.means_trials_are_missing());
        summary.unfinished = unfinished.map(|note| note.text.clone());
        summary
    }

    /// A run as it would be if every trial held. That shows whether a baseline could judge it.
    pub fn before_playing(header: &Header, cases: &[CaseHandle]) -> Self {
        let system = &header.system;
        Self::with_tallies(header, cases, |number| {
            let all_held = Tally::new(0, header.options.repeats_of(&cases[number]).into());
            vec![vec![all_held; system.stacks.len()]; system.models.len()]
        })
    }

    /// `tallies_of` takes a case's number.
    fn with_tallies(
        header: &Header,
        cases: &[CaseHandle],
        tallies_of: impl Fn(usize) -> Vec<Vec<Tally>>,
    ) -> Self {
        let mut targets = Shared::default();
        let mut tallies = Shared::<[_]>::default();
        let summarize = |(number, case): (usize, &CaseHandle)| CaseSummary {
            id: case.id().into(),
            hash: case.whole().hash(),
            target: targets.get(case.target()),
            kind: case.kind(),
            cluster: number,
            author: case.author(),
            tallies: tallies.get(&tallies_of(number)),
        };
        Self {
            measured: MeasuredWith {
                program_version: header.provenance.program_version.clone(),
                program_hash: header.provenance.program_hash.clone(),
                scorers: BTreeSet::new(),
                corpus_version: header.provenance.corpus_version,
                corpus_hash: header.corpus_hash.clone(),
                repeats: header.options.repeats,
            },
            system: without_prices(header.system.clone()),
            cases: cases.iter().enumerate().map(summarize).collect(),
            unfinished: None,
        }
    }
}

/// A new price is no change to the system.
fn without_prices(mut system: System) -> System {
    for model in system.all_models_mut() {
        model.price = None;
    }
    system
}

/// One case's trials, by model and then stack.
fn tallies_of(run: &Run, analysis: &Analysis, number: usize) -> Vec<Vec<Tally>> {
    let case = &run.cases[number];
    let tally = |model, stack| {
        let tally = Tally::of(analysis.counts.get(number, model, stack), case.kind());
        match run.header.provenance.against {
            Some(_) => tally.out_of(run.header.options.repeats_of(case)),
            None => tally,
        }
    };
    let stacks = 0..run.system().stacks.len();
    let of_model = |model| stacks.clone().map(|stack| tally(model, stack)).collect();
    (0..run.system().models.len()).map(of_model).collect()
}
