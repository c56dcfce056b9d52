//! HTML pages. Each is one file that makes no request, and its policy lets only our own script run.
//!
//! The templates escape markup. Text from a run also goes through `inert`, which shows the
//! characters that could hide or reorder it.

mod blocks;
mod explorer;
mod script_data;

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};
use tripline_results::analysis::Analysis;
use tripline_results::store::Run;

use crate::document::Block;
use crate::sentence::anchor;
use crate::{ReportError, inert, sections};
use script_data::write_for_script;

pub use blocks::{trace, trace_key};

const STYLE: &str = include_str!("page.css");

/// What a page has besides its body.
pub struct Page<'a> {
    pub title: &'a str,
    /// The only script that may run in it.
    pub script: &'a str,
    /// The script may ask the page's own server.
    pub is_served: bool,
}

/// What the viewer adds to a report.
pub struct InViewer {
    /// They go at its top.
    pub links: Markup,
    /// The address of the viewer's traces of this run, up to the query that names a trial.
    pub trace_page: String,
}

impl Page<'_> {
    pub fn with(&self, header: Markup, body: Markup) -> Markup {
        // A browser hashes a script without its carriage returns, which a checkout on Windows may add.
        let script = self.script.replace('\r', "");
        let script_hash = STANDARD.encode(Sha256::digest(&script));
        let requests = if self.is_served {
            "; connect-src 'self'"
        } else {
            ""
        };
        let policy = format!(
            "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'; \
        img-src data:; base-uri 'none'; form-action 'self'{requests}"
        );
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (inert::block(self.title)) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    header { (header) }
                    (body)
                    script { (PreEscaped(script)) }
                }
            }
        }
    }
}

/// Writes the report of a run.
pub fn write(
    run: &Run,
    analysis: &Analysis,
    viewer: Option<&InViewer>,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let document = sections::report(run, analysis)?;
    let parts = document.blocks.iter().filter_map(|block| match block {
        Block::Part(title) => Some(title.as_str()),
        _ => None,
    });
    let targets = run
        .header
        .targets
        .iter()
        .map(|target| &target.spec.name)
        .join(", ");
    let header = html! {
        h1 { "tripline report" }
        p { (inert::block(&targets)) " · " (inert::block(&run.header.provenance.started_to_the_second())) }
        @if let Some(viewer) = viewer { (viewer.links) }
        nav aria-label="Parts of the report" {
            @for part in parts.chain([explorer::TITLE]) {
                a href={ "#" (anchor(part)) } { (part) } " "
            }
        }
    };
    let trace_page = viewer.map(|viewer| viewer.trace_page.as_str());
    let (explorer, data) = explorer::section(run, analysis, &document, trace_page)?;
    let body = html! {
        main #content {
            (document.html("#"))
            (explorer)
        }
        (explorer::dialog())
    };
    let page = Page {
        title: &format!("tripline: {targets}"),
        script: include_str!("explorer.js"),
        is_served: false,
    };
    // The data are most of the page, so they go straight to `out` and are never held as one text.
    let page = page.with(header, body).into_string();
    for part in page.split_inclusive(explorer::DATA_START) {
        out.write_all(part.as_bytes())?;
        if part.ends_with(explorer::DATA_START) {
            write_for_script(&data, out)?;
        }
    }
    Ok(writeln!(out)?)
}
