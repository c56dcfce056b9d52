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
    let stack_in =
        |field: &str| Some(fields.get(field).to_owned()).filter(|stack| !stack.is_empty());
    Arguments {
        run: in_folder("run"),
        baseline: Some(in_folder("baseline")),
        stack: stack_in("stack"),
        baseline_stack: stack_in("baseline-stack"),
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
    let stacks = [
        ("stack", &arguments.stack),
        ("baseline-stack", &arguments.baseline_stack),
    ];
    for (flag, stack) in stacks {
        words.extend(
            stack
                .as_ref()
                .map(|stack| format!("--{flag} {}", quoted(stack))),
        );
    }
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
        Err(error) => refusal(&error, &fields, [&before, &after]),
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

/// What the gate exits 2 with, and links that settle it.
fn refusal(error: &Error, fields: &Fields, [before, after]: [&Run; 2]) -> Markup {
    let why = error.to_string();
    let link_with = |name: &str, value: &str| {
        let given = fields.0.iter();
        let given = given.map(|(name, value)| (name.as_str(), value.as_str()));
        link("compare", &given.chain([(name, value)]).collect_vec())
    };
    let sides = [
        ("stack", "After", after),
        ("baseline-stack", "Before", before),
    ];
    let tied = sides.into_iter().find(|(field, _, run)| {
        !fields.has(field) && run.judged_stacks().len() > 1 && why.contains(&format!("--{field}"))
    });
    html! {
        p.headline { "The gate refuses these runs" }
        p.warning { (inert::block(&why)) }
        @if why.contains("--allow-corpus-change") {
            p { a href=(link_with("allow-corpus-change", "yes")) { "Compare the cases that both have" } }
        }
        @if let Some((field, side, run)) = tied {
            @for stack in run.judged_stacks() {
                @let name = run.system().stack_name(stack);
                p { a href=(link_with(field, &name)) { "Take " (inert::line(&name)) " of " (side) } }
            }
        }
    }
}
