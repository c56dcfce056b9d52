//! HTML pages. Each is one file that makes no request, and its policy lets only our own script run.
//!
//! The templates escape markup. Text from a run also goes through `inert`, which shows the
//! characters that could hide or reorder it.

mod blocks;
mod explorer;

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};
use tripline_results::analysis::Analysis;
use tripline_results::store::{Run, StoreError};

use crate::document::Block;
use crate::{ReportError, inert, sections};
use blocks::anchor;

pub use blocks::trace;

const STYLE: &str = include_str!("page.css");

/// A browser hashes a script without its carriage returns, which a checkout on Windows may add.
fn script() -> String {
    include_str!("explorer.js").replace('\r', "")
}

/// A whole page. `head` goes into its head.
pub fn page(title: &str, head: Markup, body: Markup) -> Markup {
    let script_hash = STANDARD.encode(Sha256::digest(script()));
    let policy = format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'; \
        img-src data:; base-uri 'none'; form-action 'self'"
    );
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                (head)
                title { (inert::block(title)) }
                style { (PreEscaped(STYLE)) }
            }
            body { (body) }
        }
    }
}

/// The report of a run. `links` go at its top, where the viewer has its own.
pub fn report(run: &Run, analysis: &Analysis, links: Markup) -> Result<Markup, StoreError> {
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
    let body = html! {
        header {
            h1 { "tripline report" }
            p { (inert::block(&targets)) " · " (inert::block(&run.header.provenance.started)) }
            (links)
            nav {
                @for part in parts.chain([explorer::TITLE]) {
                    a href={ "#" (anchor(part)) } { (part) } " "
                }
            }
        }
        main {
            (document)
            (explorer::section(run, analysis)?)
        }
        script { (PreEscaped(script())) }
    };
    Ok(page(
        &format!("tripline: {targets}"),
        Markup::default(),
        body,
    ))
}

pub fn write(run: &Run, analysis: &Analysis, out: &mut dyn Write) -> Result<(), ReportError> {
    let page = report(run, analysis, Markup::default())?;
    Ok(writeln!(out, "{}", page.into_string())?)
}
