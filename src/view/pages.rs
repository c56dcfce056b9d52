//! The viewer's pages that only read runs.

use std::sync::Arc;

use axum::extract::State;
use itertools::Itertools;
use maud::{Markup, html};
use tripline_core::case::Case;
use tripline_core::input::InputError;
use tripline_core::name_of;
use tripline_report::{gate, inert, sections, trace};
use tripline_results::analysis::Analysis;
use tripline_results::gate::{Against, Gate, Pick, Summary};
use tripline_results::store::{Run, Status, StoreError};
use tripline_results::trial::Unit;

use super::Viewer;
use super::widgets::{Fields, frame, hidden, link, live_frame, navigation, select};
use crate::error::Error;
use crate::settings::GateSettings;

/// The most case ids that the form for traces suggests.
const SUGGESTED_IDS: usize = 5000;

/// A run with its figures, under its name in the viewer's folder.
struct OpenRun<'a> {
    name: &'a str,
    run: Run,
    analysis: Analysis,
}

impl<'a> OpenRun<'a> {
    fn new(viewer: &Viewer, name: &'a str) -> Result<Self, Error> {
        let run = viewer.open(name)?;
        Ok(Self {
            name,
            analysis: Analysis::of(&run)?,
            run,
        })
    }

    fn link_to(&self, page: &str) -> String {
        link(page, &[("run", self.name)])
    }

    fn progress(&self) -> Markup {
        let stored = self.analysis.stored_trials;
        let planned = self.run.header.planned_trials;
        html! {
            p {
                label {
                    (inert::block(self.name)) ": " (stored) " of " (planned) " trials "
                    progress value=(stored) max=(planned) {}
                }
            }
        }
    }

    fn conclusions(&self, title: &str) -> Markup {
        html! {
            section {
                h2 { (title) ": " a href=(self.link_to("run")) { (inert::block(self.name)) } }
                (sections::conclusions(&self.run, &self.analysis))
            }
        }
    }
}

pub(super) async fn list(State(viewer): State<Arc<Viewer>>) -> Markup {
    let names = viewer.runs();
    if names.is_empty() {
        let offer = html! {
            p { "There are no runs here yet. The offline one takes a second, and calls no model." }
            form method="post" action="offline" { button { "Start the offline run" } }
        };
        return frame("Runs", offer);
    }
    let columns = ["run", "started", "targets", "models", "trials", "status"];
    let body = html! {
        div.scroll {
            table {
                tr { @for column in columns { th { (column) } } }
                @for name in names.iter().rev() { (row(&viewer, name)) }
            }
        }
        h2 { "Compare two runs" }
        form.controls action="compare" {
            (select("Baseline", "baseline", &names, ""))
            (select("Candidate", "run", names.iter().rev(), ""))
            button { "Compare" }
        }
    };
    frame("Runs", body)
}

fn row(viewer: &Viewer, name: &str) -> Markup {
    let run = Run::open(&viewer.folder.join(name));
    let cells = run
        .and_then(|run| cells_of(&run))
        .unwrap_or_else(|error| vec![error.to_string()]);
    let title = if name.is_empty() { "." } else { name };
    html! {
        tr {
            td { a href=(link("run", &[("run", name)])) { (inert::block(title)) } }
            @for cell in cells { td { (inert::block(&cell)) } }
        }
    }
}

fn cells_of(run: &Run) -> Result<Vec<String>, StoreError> {
    let header = &run.header;
    let mut trials = format!("{} of {}", run.stored_trials()?, header.planned_trials);
    if let Some(shard) = header.options.shard {
        trials += &format!(", shard {}", String::from(shard));
    }
    let status = match &run.status {
        Status::Stopped(_) => "stopped".into(),
        other => name_of(other),
    };
    Ok(vec![
        header.provenance.started.clone(),
        header
            .targets
            .iter()
            .map(|target| &target.spec.name)
            .join(", "),
        header
            .system
            .models
            .iter()
            .map(|model| &model.name)
            .join(", "),
        trials,
        status,
    ])
}

pub(super) async fn report(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    let open = OpenRun::new(&viewer, fields.get("run"))?;
    if open.run.status == Status::Running {
        let body = html! {
            (open.progress())
            p { a href=(open.link_to("trace")) { "Traces so far" } }
            (sections::summary(&open.run, &open.analysis))
        };
        return Ok(live_frame("A run in progress", body));
    }
    let links = html! {
        (navigation())
        p { a href=(open.link_to("label")) { "Label a blind sample" } }
        (trace_form(&open.run, &fields))
    };
    Ok(tripline_report::html::report(
        &open.run,
        &open.analysis,
        links,
    )?)
}

fn trace_form(run: &Run, fields: &Fields) -> Markup {
    let models = run.system().models.iter().map(|model| &model.name);
    let repeat = fields
        .get("repeat")
        .parse()
        .unwrap_or(run.header.options.first_repeat);
    html! {
        form.controls action="trace" {
            (hidden("run", fields.get("run")))
            label { "Case " input name="case" list="ids" required value=(fields.get("case")); }
            datalist #ids {
                @for case in run.cases.iter().take(SUGGESTED_IDS) { option value=(case.id()) {} }
            }
            (select("Model", "model", models, fields.get("model")))
            label { "Repeat " input name="repeat" type="number" min="0" value=(repeat); }
            button { "Show its traces" }
        }
    }
}

pub(super) async fn traces(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    let run = viewer.open(fields.get("run"))?;
    let form = trace_form(&run, &fields);
    let id = fields.get("case");
    if id.is_empty() {
        return Ok(frame("Traces", form));
    }
    let ids = || run.cases.iter().map(Case::id);
    let case = ids().position(|known| known == id);
    let trials = run.trials_of(Unit {
        case: case.ok_or_else(|| InputError::unknown("case", id, ids()))?,
        model: run.system().find_model(fields.get("model")).unwrap_or(0),
        repeat: fields.get("repeat").parse().unwrap_or(0),
    })?;
    let body = html! {
        (form)
        div.sides {
            @if trials.is_empty() { p { "The run holds no such trial." } }
            @for trial in &trials {
                @let stack = run.system().stack_label(trial.key.stack);
                section {
                    h3 { (inert::block(&stack)) ": " (name_of(&trial.score.outcome)) }
                    (tripline_report::html::trace(&trace::lines(&run, trial, true)))
                }
            }
        }
    };
    Ok(frame(id, body))
}

pub(super) async fn compare(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    let before = OpenRun::new(&viewer, fields.get("baseline"))?;
    let after = OpenRun::new(&viewer, fields.get("run"))?;
    if before.run.status == Status::Running || after.run.status == Status::Running {
        return Ok(live_frame(
            "Running",
            html! { (before.progress()) (after.progress()) },
        ));
    }

    let baseline = Summary::of(&before.run, &before.analysis);
    let candidate = Summary::of(&after.run, &after.analysis);
    let thresholds = viewer.loaded.settings.gate.clone().unwrap_or_default();
    let (rule, limits) = thresholds.over(&GateSettings::default());
    let mut verdict = Gate::new(&candidate, &Pick::default(), rule)?;
    verdict.inspect(&after.run, &after.analysis, limits);
    let against = Against {
        baseline: &baseline,
        pick: Pick::default(),
        allow_corpus_change: true,
        accept: &thresholds.acceptances(),
    };
    verdict.compare(&candidate, against)?;
    let body = html! {
        div.sides { (before.conclusions("Before")) (after.conclusions("After")) }
        h2 { "As the gate sees them" }
        (gate::document::of(&verdict))
    };
    Ok(frame("Two runs compared", body))
}
