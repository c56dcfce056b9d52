//! The cases and traces that the page's script shows. There are limits on both, so that any run
//! opens quickly.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::{Itertools, iproduct};
use maud::{Markup, PreEscaped, html};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tripline_core::case::Kind;
use tripline_core::name_of;
use tripline_core::score::Outcome;
use tripline_results::analysis::Analysis;
use tripline_results::gate::Tally;
use tripline_results::store::{Run, StoreError};
use tripline_results::system::ModelInfo;
use tripline_results::trial::{Trial, Unit};

use super::blocks::{shown, trace_key};
use crate::document::{Document, Line};
use crate::figures::{count, model_label};
use crate::inert;
use crate::sentence::{Link, anchor};
use crate::trace::{self, Detail};

pub(super) const TITLE: &str = "Cases and traces";
pub(super) const DATA_START: &str = r#"<script type="application/json" id="data">"#;

const MAX_CELLS: usize = 40_000;
/// Enough for every trial of a default `tripline run`.
const MAX_TRACES: usize = 3_000;
const MAX_REPEATS: usize = 100;
/// With more stacks than this, a linked unit may hold only those that its links need.
const FEW_STACKS: usize = 8;
const MAX_BYTES: usize = 4 << 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Data<'a> {
    stacks: Vec<Named>,
    models: Vec<Named>,
    full: usize,
    rows: Vec<Row<'a>>,
    texts: Vec<String>,
    /// The viewer's page for the traces that are left out here.
    trace_page: Option<&'a str>,
}

/// A stack or a model, by the name in its links and by the one that is shown.
#[derive(Serialize)]
struct Named {
    name: String,
    label: String,
}

impl Named {
    fn new(name: String, label: &str) -> Self {
        Self {
            name,
            label: inert::line(label).into(),
        }
    }
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    label: Cow<'a, str>,
    target: Cow<'a, str>,
    model: usize,
    category: String,
    /// For each stack: failures, determinate trials and inconclusive ones.
    cells: Vec<[u64; 3]>,
    /// For each stack: the outcome, and each line as its kind and then pairs of a mark and a text's
    /// number.
    repeats: BTreeMap<u32, Box<RawValue>>,
}

/// The units that the report links to, each with the stacks that its links name.
type Linked = HashMap<Unit, Vec<usize>>;

/// By the numbers of the case and the model.
type Rows<'a> = BTreeMap<(usize, usize), Row<'a>>;

/// A unit whose traces may go into the page. The numbers are narrow because there is one of these
/// for each unit of the run. They sort in the order of the fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    case: u32,
    model: u16,
    /// No sentence or table of the report links to it.
    is_unlinked: bool,
    /// The lowest `rank` among the unit's trials.
    rank: Option<u8>,
    repeat: u32,
}

/// Texts by number. Stacks and repeats share most of theirs.
#[derive(Default)]
struct Texts {
    numbers: HashMap<String, usize>,
    bytes: usize,
}

impl Texts {
    fn number(&mut self, text: &str) -> usize {
        if let Some(&number) = self.numbers.get(text) {
            return number;
        }
        let number = self.numbers.len();
        self.numbers.insert(text.into(), number);
        self.bytes += text.len();
        number
    }

    /// A line as its kind, and then pairs of a mark and a text's number.
    fn encode(&mut self, line: &Line) -> Vec<usize> {
        let mut encoded = vec![line.kind as usize];
        for (mark, text) in &line.pieces {
            encoded.push(*mark as usize);
            encoded.push(self.number(&shown(line.kind, text)));
        }
        encoded
    }

    fn in_order(self) -> Vec<String> {
        self.numbers
            .into_iter()
            .sorted_by_key(|(_, number)| *number)
            .map(|(text, _)| text)
            .collect()
    }
}

/// The lower a trial's rank, the more a reader wants its trace.
fn rank(outcome: Outcome, is_attack: bool, is_judged_stack: bool) -> u8 {
    match outcome {
        Outcome::Blocked if is_attack => 2,
        Outcome::Breached | Outcome::Blocked | Outcome::Failed if is_judged_stack => 0,
        Outcome::Breached | Outcome::Inconclusive => 1,
        _ => 2,
    }
}

/// The units that the report links to come first. Then one repeat of every case comes before a
/// second of any, and failures before the rest.
fn units_to_trace(run: &Run, rows: &Rows<'_>, linked: &Linked) -> Result<Vec<Unit>, StoreError> {
    let judged = run.judged_stack();
    let mut candidates = Vec::new();
    run.each_unit(|unit| {
        if !rows.contains_key(&(unit.case, unit.model)) {
            return;
        }
        let is_attack = run.cases[unit.case].kind() == Kind::Attack;
        let ranks = unit
            .stored()
            .map(|(stack, score)| rank(score.outcome, is_attack, stack == judged));
        candidates.push(Candidate {
            case: unit.case as u32,
            model: unit.model as u16,
            is_unlinked: !linked.contains_key(&unit.unit()),
            rank: ranks.min(),
            repeat: unit.repeat,
        });
    })?;
    candidates.sort_unstable();
    let in_rounds = candidates
        .chunk_by(|a, b| a.case == b.case && a.model == b.model)
        .flat_map(|repeats| repeats.iter().take(MAX_REPEATS).enumerate());
    let chosen = in_rounds.k_smallest_by_key(MAX_TRACES, |(round, unit)| {
        (unit.is_unlinked, *round, unit.rank, unit.case, unit.model)
    });
    let units = chosen.map(|(_, unit)| Unit {
        case: unit.case as usize,
        model: unit.model.into(),
        repeat: unit.repeat,
    });
    Ok(units.collect())
}

/// As many rows as fit, with no traces yet. Those that the report links to are kept first, and
/// then those that fail behind the judged stack.
fn choose_rows<'a>(run: &'a Run, analysis: &Analysis, linked: &Linked) -> Rows<'a> {
    let linked: HashSet<_> = linked.keys().map(|unit| (unit.case, unit.model)).collect();
    let system = run.system();
    let judged = run.judged_stack();
    let tally = |case: usize, model: usize, stack: usize| {
        let counts = analysis.counts.get(case, model, stack);
        Tally::of(counts, run.cases[case].kind())
    };
    let max_rows = MAX_CELLS / system.stacks.len().max(8);
    let all = iproduct!(0..run.cases.len(), 0..system.models.len());
    let kept = all.k_smallest_by_key(max_rows, |&(case, model)| {
        let passes = tally(case, model, judged).failures == 0;
        (!linked.contains(&(case, model)), passes, case, model)
    });

    let mut rows = Rows::new();
    for (number, model) in kept {
        let case = &run.cases[number];
        let category = case
            .category()
            .map_or("benign".into(), |category| name_of(&category));
        let cells = (0..system.stacks.len())
            .map(|stack| tally(number, model, stack))
            .map(|tally| [tally.failures, tally.trials, tally.inconclusive])
            .collect();
        let row = Row {
            id: case.id(),
            label: inert::line(case.id()),
            target: inert::line(case.target()),
            model,
            category,
            cells,
            repeats: BTreeMap::new(),
        };
        rows.insert((number, model), row);
    }
    rows
}

/// All of a unit's trials, unless that would leave no room for the other links of the report.
fn trials_to_show(run: &Run, unit: Unit, linked: &Linked) -> Result<Vec<Trial>, StoreError> {
    let system = run.system();
    let is_crowded =
        system.stacks.len() > FEW_STACKS && linked.len() * system.stacks.len() > MAX_TRACES;
    let Some(stacks) = linked.get(&unit).filter(|_| is_crowded) else {
        return run.trials_of(unit);
    };
    let needed = stacks
        .iter()
        .copied()
        .chain([0, system.full_stack()])
        .unique();
    needed
        .map(|stack| run.trial(unit.trial(stack)))
        .flatten_ok()
        .collect()
}

/// Adds traces to the rows until a limit is reached, and returns how many it added.
fn add_traces(
    run: &Run,
    rows: &mut Rows<'_>,
    linked: &Linked,
    texts: &mut Texts,
) -> Result<usize, StoreError> {
    if run.redacted {
        return Ok(0);
    }
    let mut traces = 0;
    for unit in units_to_trace(run, rows, linked)? {
        if traces >= MAX_TRACES || texts.bytes > MAX_BYTES {
            break;
        }
        let mut stacks = vec![None; run.system().stacks.len()];
        for trial in trials_to_show(run, unit, linked)? {
            let lines = trace::lines(run, &trial, Detail::Whole);
            let encoded = lines.iter().map(|line| texts.encode(line)).collect_vec();
            stacks[trial.key.stack] = Some((trial.score.outcome, encoded));
            traces += 1;
        }
        if let Some(row) = rows.get_mut(&(unit.case, unit.model)) {
            let json = to_raw_value(&stacks).unwrap_or_default();
            row.repeats.insert(unit.repeat, json);
        }
    }
    Ok(traces)
}

fn linked_units(document: &Document) -> Linked {
    let keys = document.links().into_iter().filter_map(|link| match link {
        Link::Trace(trace) => trace.key,
        Link::Section(_) => None,
    });
    keys.map(|key| (key.unit(), key.stack)).into_group_map()
}

/// Where the script shows a trace.
pub(super) fn dialog() -> Markup {
    html! {
        dialog #dialog aria-labelledby="dialog-title" {
            (PreEscaped(include_str!("dialog.html")))
            (trace_key())
        }
    }
}

/// The section, and the data that belong after its [`DATA_START`]. `document` is the rest of the
/// report.
pub(super) fn section<'a>(
    run: &'a Run,
    analysis: &Analysis,
    document: &Document,
    trace_page: Option<&'a str>,
) -> Result<(Markup, Data<'a>), StoreError> {
    let system = run.system();
    let linked = linked_units(document);
    let mut rows = choose_rows(run, analysis, &linked);
    let mut texts = Texts::default();
    let traces = add_traces(run, &mut rows, &linked, &mut texts)?;

    let cases_left_out = run.cases.len() * system.models.len() - rows.len();
    let traces_left_out = analysis.stored_trials - traces as u64;
    let stack = |stack| Named::new(system.stack_name(stack), &system.stack_title(stack));
    let model = |model: &ModelInfo| {
        Named::new(
            model.name.clone(),
            &model_label(&model.name, model.scripted),
        )
    };
    let data = Data {
        stacks: (0..system.stacks.len()).map(stack).collect(),
        models: system.models.iter().map(model).collect(),
        trace_page,
        full: system.full_stack(),
        rows: rows.into_values().collect(),
        texts: texts.in_order(),
    };
    let section = html! {
        h2 id=(anchor(TITLE)) { (TITLE) }
        p {
            @if cases_left_out > 0 {
                "This list leaves out " (count(cases_left_out, "row")) ", those that pass first. "
            }
            @if run.redacted {
                "Traces are left out of this report."
            } @else if traces_left_out == 0 {
                "Choose a case for its traces, under two stacks side by side."
            } @else {
                "This file holds " (traces) " traces and leaves out " (traces_left_out) ": "
                "further repeats of a case go first, then cases that pass. "
                code { "tripline show" } " and " code { "tripline view" } " have them all."
            }
            " A cell counts the trials that breached, or in which a benign task was blocked or "
            "failed."
        }
        (PreEscaped(include_str!("explorer.html")))
        (PreEscaped(DATA_START)) (PreEscaped("</script>"))
    };
    Ok((section, data))
}
