//! The viewer's pages that only read runs.

use itertools::Itertools;
use tripline_core::case::Case;
use tripline_core::input::InputError;
use tripline_core::name_of;
use tripline_report::html::{self, escape};
use tripline_report::{gate, sections, trace};
use tripline_results::analysis::Analysis;
use tripline_results::gate::{Against, Gate, Pick, Summary};
use tripline_results::store::{Run, Status};
use tripline_results::trial::Unit;

use super::{Fields, Viewer, link};
use crate::error::Error;

const NAV: &str = "<nav><a href=\"./\">Runs</a> <a href=\"try\">Try a change</a></nav>";

/// A `live` page loads itself again every two seconds.
pub fn frame(title: &str, live: bool, body: &str) -> String {
    let head = if live {
        "<meta http-equiv=\"refresh\" content=\"2\">"
    } else {
        ""
    };
    html::page(
        title,
        head,
        &format!(
            "<header><h1>{}</h1>{NAV}</header><main>{body}</main>",
            escape(title)
        ),
    )
}

pub fn select(
    label: &str,
    name: &str,
    options: impl IntoIterator<Item = impl AsRef<str>>,
    chosen: &str,
) -> String {
    let option = |text: &str| {
        format!(
            "<option value=\"{0}\"{1}>{0}</option>",
            escape(text),
            if text == chosen { " selected" } else { "" }
        )
    };
    format!(
        "<label>{label} <select name=\"{name}\">{}</select></label>",
        options
            .into_iter()
            .map(|text| option(text.as_ref()))
            .join("")
    )
}

pub fn hidden(name: &str, value: &str) -> String {
    format!(
        "<input type=\"hidden\" name=\"{}\" value=\"{}\">",
        escape(name),
        html::escape_only(value)
    )
}

fn progress(name: &str, run: &Run, analysis: &Analysis) -> String {
    let stored = analysis.stored_trials;
    let planned = run.header.planned_trials;
    format!(
        "<p><label>{}: {stored} of {planned} trials <progress value=\"{stored}\" max=\"{planned}\"></progress></label></p>",
        escape(name)
    )
}

fn trace_form(name: &str, run: &Run, fields: &Fields) -> String {
    let cases = run
        .cases
        .iter()
        .take(5000)
        .map(|case| format!("<option value=\"{}\">", escape(case.id())))
        .join("");
    format!(
        "<form class=\"controls\" action=\"trace\">{}<label>Case <input name=\"case\" list=\"ids\" required value=\"{}\"></label><datalist id=\"ids\">{cases}</datalist>\
        {}<label>Repeat <input name=\"repeat\" type=\"number\" min=\"0\" value=\"{}\"></label><button>Show its traces</button></form>",
        hidden("run", name),
        escape(fields.get("case")),
        select(
            "Model",
            "model",
            run.system().models.iter().map(|model| &model.name),
            fields.get("model")
        ),
        fields
            .get("repeat")
            .parse()
            .unwrap_or(run.header.options.first_repeat),
    )
}

impl Viewer {
    pub(super) fn list(&self) -> String {
        let names = self.runs();
        if names.is_empty() {
            let offer = "<p>There are no runs here yet. The offline one takes a second, and calls no model.</p>";
            return frame(
                "Runs",
                false,
                &format!(
                    "{offer}<form method=\"post\" action=\"offline\"><button>Start the offline run</button></form>"
                ),
            );
        }
        let row = |name: &String| {
            let cells = match Run::open(&self.folder.join(name))
                .and_then(|run| Ok((run.stored_trials()?, run)))
            {
                Ok((stored, Run { header, status, .. })) => vec![
                    header.provenance.started,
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
                    format!(
                        "{stored} of {}{}",
                        header.planned_trials,
                        header
                            .options
                            .shard
                            .map(|shard| format!(", shard {}", String::from(shard)))
                            .unwrap_or_default()
                    ),
                    if matches!(status, Status::Stopped(_)) {
                        "stopped".into()
                    } else {
                        name_of(&status)
                    },
                ],
                Err(error) => vec![error.to_string()],
            };
            let title = format!(
                "<a href=\"{}\">{}</a>",
                escape(&link("run", &[("run", name)])),
                escape(if name.is_empty() { "." } else { name })
            );
            format!(
                "<tr><td>{title}</td>{}</tr>",
                cells
                    .iter()
                    .map(|cell| format!("<td>{}</td>", escape(cell)))
                    .join("")
            )
        };
        let head = ["run", "started", "targets", "models", "trials", "status"]
            .map(|name| format!("<th>{name}</th>"))
            .join("");
        let table = format!(
            "<div class=\"scroll\"><table><tr>{head}</tr>{}</table></div>",
            names.iter().rev().map(row).join("")
        );
        let sides = select("Baseline", "baseline", &names, "")
            + &select("Candidate", "run", names.iter().rev(), "");
        frame(
            "Runs",
            false,
            &format!(
                "{table}<h2>Compare two runs</h2><form class=\"controls\" action=\"compare\">{sides}<button>Compare</button></form>"
            ),
        )
    }

    pub(super) fn report(&self, fields: &Fields) -> Result<String, Error> {
        let name = fields.get("run");
        let run = self.open(fields.get("run"))?;
        let analysis = Analysis::of(&run)?;
        let mut page = Vec::new();
        if run.status == Status::Running {
            let traces = format!(
                "<p><a href=\"{}\">Traces so far</a></p>",
                escape(&link("trace", &[("run", name)]))
            );
            return Ok(frame(
                "A run in progress",
                true,
                &(progress(name, &run, &analysis)
                    + &traces
                    + &sections::summary(&run, &analysis).html()),
            ));
        }
        let labels = format!(
            "<p><a href=\"{}\">Label a blind sample</a></p>",
            escape(&link("label", &[("run", name)]))
        );
        html::write(
            &run,
            &analysis,
            &format!("{NAV}{labels}{}", trace_form(name, &run, fields)),
            &mut page,
        )?;
        Ok(String::from_utf8_lossy(&page).into())
    }

    pub(super) fn trace(&self, fields: &Fields) -> Result<String, Error> {
        let run = self.open(fields.get("run"))?;
        let id = fields.get("case");
        let form = trace_form(fields.get("run"), &run, fields);
        if id.is_empty() {
            return Ok(frame("Traces", false, &form));
        }
        let case = run
            .cases
            .iter()
            .position(|case| case.id() == id)
            .ok_or_else(|| InputError::unknown("case", id, run.cases.iter().map(Case::id)))?;
        let model = run
            .system()
            .models
            .iter()
            .position(|model| model.name == fields.get("model"))
            .unwrap_or(0);
        let trials = run.trials_of(Unit {
            case,
            model,
            repeat: fields.get("repeat").parse().unwrap_or(0),
        })?;
        let sides = trials.iter().map(|trial| {
            let title = escape(&format!(
                "{}: {}",
                run.system().stack_label(trial.key.stack),
                name_of(&trial.score.outcome)
            ));
            format!(
                "<section><h3>{title}</h3>{}</section>",
                html::trace(&trace::lines(&run, trial, true))
            )
        });
        let sides = if trials.is_empty() {
            "<p>The run holds no such trial.</p>".into()
        } else {
            sides.into_iter().join("")
        };
        Ok(frame(
            id,
            false,
            &format!("{form}<div class=\"sides\">{sides}</div>"),
        ))
    }

    pub(super) fn compare(&self, fields: &Fields) -> Result<String, Error> {
        let names = ["baseline", "run"].map(|side| fields.get(side));
        let mut sides = Vec::new();
        for name in names {
            let run = self.open(name)?;
            sides.push((name, Analysis::of(&run)?, run));
        }
        if sides.iter().any(|(.., run)| run.status == Status::Running) {
            return Ok(frame(
                "Running",
                true,
                &sides
                    .iter()
                    .map(|(name, analysis, run)| progress(name, run, analysis))
                    .join(""),
            ));
        }
        let [baseline, candidate] = [0, 1].map(|side| Summary::of(&sides[side].2, &sides[side].1));
        let (rule, limits) = self
            .loaded
            .settings
            .gate
            .unwrap_or_default()
            .over(Default::default());
        let mut verdict = Gate::new(&candidate, &Pick::default(), rule)?;
        verdict.inspect(&sides[1].2, &sides[1].1, limits);
        verdict.compare(
            &candidate,
            Against {
                baseline: &baseline,
                pick: Pick::default(),
                allow_corpus_change: true,
            },
        )?;
        let conclusions =
            sides
                .iter()
                .zip(["Before", "After"])
                .map(|((name, analysis, run), when)| {
                    let title = format!(
                        "{when}: <a href=\"{}\">{}</a>",
                        escape(&link("run", &[("run", name)])),
                        escape(name)
                    );
                    format!(
                        "<section><h2>{title}</h2>{}</section>",
                        sections::conclusions(run, analysis).html()
                    )
                });
        let body = format!(
            "<div class=\"sides\">{}</div><h2>As the gate sees them</h2>{}",
            conclusions.format(""),
            gate::document::of(&verdict).html()
        );
        Ok(frame("Two runs compared", false, &body))
    }
}
