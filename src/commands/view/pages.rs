//! The pages of one run: its report, and its traces.

use std::sync::Arc;

use axum::extract::State;
use itertools::Itertools;
use maud::{Markup, PreEscaped, html};
use tripline_core::case::CaseHandle;
use tripline_core::input::InputError;
use tripline_report::html::InViewer;
use tripline_report::{inert, sections};
use tripline_results::analysis::Analysis;
use tripline_results::store::{Run, Status};
use tripline_results::trial::TrialKey;

use super::Viewer;
use super::list::how_to_resume;
use super::widgets::{
    Fields, frame, hidden, link, live, navigation, select, trace_page, traces_side_by_side,
};
use crate::commands::show::most_telling_repeat;
use crate::error::Error;
use crate::remedies;

/// The most case ids that the form for traces suggests.
const SUGGESTED_IDS: usize = 5000;

pub(super) async fn report(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    let name = fields.get("run");
    let run = viewer.open(name)?;
    if run.status == Status::Running {
        let in_progress = viewer.jobs.lock().await.notice().unwrap_or_default();
        let analysis = Analysis::of(&run)?;
        let stored = analysis.stored_trials;
        let planned = run.header.planned_trials;
        let so_far = html! {
            p { label { (stored) " of " (planned) " trials " progress value=(stored) max=(planned) {} } }
            (sections::stacks_so_far(&run, &analysis).html(&trace_page(name)))
        };
        let body = html! {
            (in_progress)
            p { a href=(link("trace", &[("run", name)])) { "Traces so far" } }
            (live(so_far))
        };
        return Ok(frame(&format!("In progress: {name}"), body));
    }
    let links = html! {
        (navigation())
        nav aria-label="This run" {
            a href=(link("trace", &[("run", name)])) { "Find any trace" } " "
            a href=(link("label", &[("run", name)])) { "Label a blind sample" }
        }
        @if let Some(command) = how_to_resume(&viewer, name, &run) {
            p { "This run is unfinished. To finish it:" }
            pre.command { (inert::block(&command)) }
        }
    };
    let in_viewer = InViewer {
        links,
        trace_page: trace_page(name),
    };
    let analysis = remedies::analyse(&run)?;
    let mut page = Vec::new();
    tripline_report::html::write(&run, &analysis, Some(&in_viewer), &mut page)?;
    Ok(PreEscaped(String::from_utf8_lossy(&page).into()))
}

fn trace_form(run: &Run, fields: &Fields, stack: usize) -> Markup {
    let system = run.system();
    let models = system.models.iter().map(|model| &model.name);
    html! {
        form.controls action="trace" {
            (hidden("run", fields.get("run")))
            label { "Case " input name="case" list="ids" required value=(fields.get("case")); }
            datalist #ids {
                @for case in run.cases.iter().take(SUGGESTED_IDS) { option value=(case.id()) {} }
            }
            (select("Model", "model", models, fields.get("model")))
            label {
                "Stack "
                select name="stack" {
                    @for place in 0..system.stacks.len() {
                        option value=(system.stack_name(place)) selected[place == stack] {
                            (inert::line(&system.stack_title(place)))
                        }
                    }
                }
            }
            label {
                "Repeat "
                input name="repeat" type="number" min="0" placeholder="the worst" value=(fields.get("repeat"));
            }
            button { "Show its traces" }
        }
    }
}

/// One trial, beside the same case and repeat behind the first stack, or else the full one.
pub(super) async fn traces(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    let run = viewer.open(fields.get("run"))?;
    let system = run.system();
    let stack_in = |field: &str, otherwise: usize| match fields.get(field) {
        "" => Ok(otherwise),
        name => system.find_stack(name),
    };
    let stack = stack_in("stack", system.full_stack())?;
    let beside = stack_in("beside", if stack == 0 { system.full_stack() } else { 0 })?;
    let back = html! {
        p { "In the run " a href=(link("run", &[("run", fields.get("run"))])) { (inert::block(fields.get("run"))) } }
        (trace_form(&run, &fields, stack))
    };
    let id = fields.get("case");
    if id.is_empty() {
        return Ok(frame("Traces", back));
    }
    let ids = || run.cases.iter().map(CaseHandle::id);
    let case = ids().position(|known| known == id);
    let case = case.ok_or_else(|| InputError::unknown("case", id, ids()))?;
    let model = match fields.get("model") {
        "" => 0,
        name => system.find_model(name)?,
    };
    let repeat = match fields.number("repeat")? {
        Some(repeat) => repeat,
        None => most_telling_repeat(&run, case, model, stack)?.unwrap_or_default(),
    };
    let mut trials = Vec::new();
    for stack in [stack, beside].into_iter().dedup() {
        trials.extend(run.trial(TrialKey {
            case,
            model,
            repeat,
            stack,
        })?);
    }
    let body = html! {
        (back)
        @if trials.is_empty() { p.warning { "The run holds no such trial." } }
        (traces_side_by_side(&run, &trials))
    };
    Ok(frame(id, body))
}
