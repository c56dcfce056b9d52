//! HTML pages. Each is one file that makes no request, and its policy lets only our own script run.

mod explorer;

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use sha2::{Digest, Sha256};
use tripline_core::name_of;
use tripline_results::analysis::Analysis;
use tripline_results::store::Run;

use crate::document::{Block, Document, Line, Mark, Table};
use crate::{ReportError, inert, sections};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("explorer.js");

/// For an element's text or a quoted attribute. Line feeds and tabs stay.
pub fn escape(text: &str) -> String {
    escape_only(&inert::block(text))
}

/// For a form's field, whose text must come back as it was.
pub fn escape_only(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

/// `body` is HTML. `head` is more of it, for the head.
pub fn page(title: &str, head: &str, body: &str) -> String {
    let script = STANDARD.encode(Sha256::digest(SCRIPT.replace('\r', "")));
    let policy = format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script}'; img-src data:; base-uri 'none'; form-action 'self'"
    );
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\
        <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><link rel=\"icon\" href=\"data:,\">{head}\
        <title>{}</title><style>{STYLE}</style></head>\n<body>{body}</body></html>\n",
        escape(title)
    )
}

pub fn trace(lines: &[Line]) -> String {
    let line = |line: &Line| {
        let piece =
            |(mark, text): &(Mark, String)| match (mark, escape(&explorer::shown(line.kind, text)))
            {
                (Mark::Plain, text) => text,
                (_, text) => format!("<mark class=\"{}\">{text}</mark>", name_of(mark)),
            };
        format!(
            "<div class=\"{}\">{}</div>",
            name_of(&line.kind),
            line.pieces.iter().map(piece).join("")
        )
    };
    format!(
        "<div class=\"trace\">{}</div>",
        lines.iter().map(line).join("")
    )
}

fn table(table: &Table, title: &str) -> String {
    let row = |tag: &str, cells: &[String]| {
        let cell = |text: &String| {
            format!(
                "<{tag}{}>{}</{tag}>",
                if text.len() > 48 {
                    " class=\"long\""
                } else {
                    ""
                },
                escape(text.trim())
            )
        };
        format!("<tr>{}</tr>", cells.iter().map(cell).join(""))
    };
    let body = table.rows.iter().map(|cells| row("td", cells)).join("\n");
    let head = row("th", &table.header);
    format!(
        "<div class=\"scroll\" tabindex=\"0\" role=\"group\" aria-label=\"{}\"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>",
        escape(title)
    )
}

fn anchor(part: &str) -> String {
    part.to_lowercase()
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .join("-")
}

impl Document {
    pub fn html(&self) -> String {
        let mut title = "";
        let blocks = self.blocks.iter().map(|block| match block {
            Block::Part(text) => format!("<h2 id=\"{}\">{}</h2>", anchor(text), escape(text)),
            Block::Heading(text) => {
                title = text;
                format!("<h3>{}</h3>", escape(text))
            }
            Block::Text(text) => format!("<p>{}</p>", escape(text)),
            Block::Warning(text) => format!(
                "<p class=\"warning\"><strong>Warning:</strong> {}</p>",
                escape(text)
            ),
            Block::List(items) => {
                format!(
                    "<ul>{}</ul>",
                    items
                        .iter()
                        .map(|item| format!("<li>{}</li>", escape(item)))
                        .join("")
                )
            }
            Block::Table(found) => table(found, title),
            Block::Chart(chart) => format!(
                "<figure class=\"scroll\" tabindex=\"0\">{}</figure>",
                chart.svg()
            ),
            Block::Trace { lines, open: true } => trace(lines),
            Block::Trace { lines, .. } => format!(
                "<details><summary>Trace</summary>{}</details>",
                trace(lines)
            ),
        });
        blocks.collect_vec().join("\n")
    }
}

/// `links` is HTML for the top of the page, where the viewer has its own.
pub fn write(
    run: &Run,
    analysis: &Analysis,
    links: &str,
    out: &mut dyn Write,
) -> Result<(), ReportError> {
    let document = sections::report(run, analysis)?;
    let parts = document.blocks.iter().filter_map(|block| {
        if let Block::Part(text) = block {
            Some(text.as_str())
        } else {
            None
        }
    });
    let contents = parts
        .chain(["Cases and traces"])
        .map(|part| format!("<a href=\"#{}\">{}</a>", anchor(part), escape(part)))
        .join(" ");
    let targets = run
        .header
        .targets
        .iter()
        .map(|target| &target.spec.name)
        .join(", ");
    let body = format!(
        "<header><h1>tripline report</h1><p>{}</p>{links}<nav>{contents}</nav></header><main>{}{}</main><script>{}</script>",
        escape(&format!("{targets} · {}", run.header.provenance.started)),
        document.html(),
        explorer::section(run, analysis)?,
        SCRIPT.replace('\r', ""),
    );
    Ok(out.write_all(page(&format!("tripline: {targets}"), "", &body).as_bytes())?)
}
