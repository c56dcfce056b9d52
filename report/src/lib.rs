//! Reports. Each is a pure function of a stored run, and treats the text in it as hostile. SARIF also
//! looks at the repository around the run, to place each case.

mod chart;
pub mod check;
mod document;
pub mod figures;
pub mod gate;
pub mod html;
pub mod inert;
mod item;
pub mod json;
mod junit;
pub mod list;
mod markdown;
mod paper;
#[cfg(feature = "pdf")]
mod pdf;
mod repository;
mod sarif;
pub mod screen;
pub mod sections;
mod sentence;
mod text;
mod title;
pub mod trace;
pub mod trials;
mod verdicts;

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use tripline_results::analysis::Analysis;
use tripline_results::store::{Run, StoreError};

pub use document::Document;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Text,
    Json,
    Jsonl,
    Csv,
    Md,
    Html,
    #[cfg(feature = "pdf")]
    Pdf,
    Junit,
    Sarif,
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Write(#[from] io::Error),
}

/// `analysis` gives the run's figures, for the formats that need them.
pub fn write(
    run: &Run,
    analysis: impl FnOnce() -> Result<Analysis, StoreError>,
    format: Format,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    Ok(match format {
        Format::Jsonl => return trials::write_jsonl(run, out),
        Format::Csv => return trials::write_csv(run, out),
        Format::Json => return json::write_report(run, &analysis()?, out),
        Format::Html => return html::write(run, &analysis()?, None, out),
        Format::Text => sections::details(run, &analysis()?).write_text(out),
        Format::Md => sections::report(run, &analysis()?)?.write_markdown(out),
        #[cfg(feature = "pdf")]
        Format::Pdf => {
            let targets: Vec<&str> = run
                .header
                .targets
                .iter()
                .map(|target| target.spec.name.as_str())
                .collect();
            let started = run.header.provenance.started_to_the_second();
            let subtitle = format!("{} · {started}", targets.join(", "));
            sections::report(run, &analysis()?)?.write_pdf("tripline report", &subtitle, out)
        }
        Format::Junit => {
            let analysis = analysis()?;
            junit::write("tripline", &|| Box::new(verdicts::of(run, &analysis)), out)
        }
        Format::Sarif => {
            let analysis = analysis()?;
            sarif::write(
                "tripline",
                &run.header.provenance.program_version,
                &|| Box::new(verdicts::of(run, &analysis)),
                &repository::Repository::around(run, None),
                out,
            )
        }
    }?)
}
