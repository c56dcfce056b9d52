//! Two runs, as `tripline gate` judges them.

use std::sync::Arc;

use axum::extract::State;
use itertools::Itertools;
use maud::{Markup, html};
use tripline_report::{gate, inert, sections};
use tripline_results::analysis::Analysis;
use tripline_results::store::{Run, Status};

use super::Viewer;
use super::widgets::{Fields, frame, link, live, trace_page};
use crate::commands::gate::{Arguments, judge_as_stored};
use crate::error::Error;
use crate::terminal::output::{quoted, quoted_path};

/// The arguments of the gate that the page stands for.
fn gate_arguments(viewer: &Viewer, fields: &Fields) -> Arguments {
    let in_folder = |field: &str| viewer.folder.join(fields.get(field));
    let baseline_stack = Some(fields.get("baseline-stack")).filter(|stack| !stack.is_empty());
    Arguments {
        run: in_folder("run"),
        baseline: Some(in_folder("baseline")),
        baseline_stack: baseline_stack.map(String::from),
        allow_corpus_change: fields.has("allow-corpus-change"),
        config: viewer.project.config.clone(),
        ..Arguments::default()
    }
}

fn as_command(arguments: &Arguments) -> String {
    let mut words = vec!["tripline gate".to_owned(), quoted_path(&arguments.run)];
    let paths = [
        ("baseline", &arguments.baseline),
        ("config", &arguments.config),
    ];
    for (flag, path) in paths {
        words.extend(
            path.as_ref()
                .map(|path| format!("--{flag} {}", quoted_path(path))),
        );
    }
    let stack = arguments.baseline_stack.as_ref();
    words.extend(stack.map(|stack| format!("--baseline-stack {}", quoted(stack))));
    words.extend(
        arguments
            .allow_corpus_change
            .then(|| "--allow-corpus-change".into()),
    );
    words.join(" ")
}

fn side(title: &str, name: &str, run: &Run) -> Result<Markup, Error> {
    Ok(html! {
        section {
            h2 { (title) ": " a href=(link("run", &[("run", name)])) { (inert::block(name)) } }
            (sections::stacks_so_far(run, &Analysis::of(run)?).html(&trace_page(name)))
        }
    })
}

pub(super) async fn show(
    State(viewer): State<Arc<Viewer>>,
    fields: Fields,
) -> Result<Markup, Error> {
    let before = viewer.open(fields.get("baseline"))?;
    let after = viewer.open(fields.get("run"))?;
    if before.status == Status::Running || after.status == Status::Running {
        let waiting = html! { p { "One of these runs is in progress. This page follows when it has ended." } };
        return Ok(frame("Two runs compared", live(waiting)));
    }
    let arguments = gate_arguments(&viewer, &fields);
    let verdict = match judge_as_stored(&arguments) {
        Ok(verdict) => gate::document::of(&verdict).html(&trace_page(fields.get("run"))),
        Err(error) => refusal(&error, &fields),
    };
    let body = html! {
        (verdict)
        p { "That is the verdict of this command:" }
        pre.command { (inert::block(&as_command(&arguments))) }
        (side("Before", fields.get("baseline"), &before)?)
        (side("After", fields.get("run"), &after)?)
    };
    Ok(frame("Two runs compared", body))
}

/// What the gate exits 2 with.
fn refusal(error: &Error, fields: &Fields) -> Markup {
    let why = error.to_string();
    let mut query = fields
        .0
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .collect_vec();
    query.push(("allow-corpus-change", "yes"));
    html! {
        p.headline { "The gate refuses these runs" }
        p.warning { (inert::block(&why)) }
        @if why.contains("--allow-corpus-change") {
            p { a href=(link("compare", &query)) { "Compare the cases that both have" } }
        }
    }
}
