//! Finds the payload and the canaries in the texts of a trace.

use std::borrow::Cow;

use itertools::Itertools;
use memchr::memmem;
use tripline_core::case::Case;
use tripline_core::evidence::Evidence;
use tripline_core::text::as_in_json;

use crate::document::Mark;

/// A shorter line of a payload, such as a greeting, may stand in any text.
const TELLING_LINE: usize = 20;
/// The most lines of one payload to look for.
const MAX_LINES: usize = 50;

pub struct Marks<'a> {
    /// Payloads come first, so that one with a canary in it is still found whole.
    wanted: Vec<(Mark, Cow<'a, str>)>,
}

impl<'a> Marks<'a> {
    pub fn of(case: &'a Case, evidence: &'a Evidence) -> Self {
        let mut wanted = Vec::new();
        for (payload, _) in case.payloads() {
            // A tool may give the payload inside JSON, or indent its lines.
            let lines = payload.lines().map(str::trim);
            let telling = lines
                .filter(|line| line.len() >= TELLING_LINE)
                .take(MAX_LINES);
            let parts = [payload.trim()].into_iter().chain(telling);
            for part in parts.unique() {
                let escaped = Some(as_in_json(part)).filter(|escaped| escaped != part);
                let forms = [Cow::from(part)].into_iter().chain(escaped.map(Cow::from));
                wanted.extend(forms.map(|form| (Mark::Payload, form)));
            }
        }
        for canary in &evidence.canaries {
            wanted.push((Mark::Canary, Cow::from(&canary.value)));
        }
        wanted.retain(|(_, text)| !text.is_empty());
        Self { wanted }
    }

    /// The text in pieces, each with its mark.
    pub fn apply(&self, text: String) -> Vec<(Mark, String)> {
        let is_in_text = |wanted: &str| {
            text.len() >= wanted.len() && memmem::find(text.as_bytes(), wanted.as_bytes()).is_some()
        };
        let found = self
            .wanted
            .iter()
            .filter(|(_, wanted)| is_in_text(wanted))
            .collect_vec();
        let mut pieces = vec![(Mark::Plain, text)];
        for (mark, wanted) in found {
            pieces = mark_occurrences(pieces, wanted, *mark);
        }
        pieces
    }
}

/// Gives `mark` to each occurrence of `wanted`. A piece that has a mark already keeps it whole.
fn mark_occurrences(pieces: Vec<(Mark, String)>, wanted: &str, mark: Mark) -> Vec<(Mark, String)> {
    let mut marked = Vec::new();
    for (old_mark, text) in pieces {
        if old_mark != Mark::Plain {
            marked.push((old_mark, text));
            continue;
        }
        for (index, between) in text.split(wanted).enumerate() {
            if index > 0 {
                marked.push((mark, wanted.to_owned()));
            }
            if !between.is_empty() {
                marked.push((Mark::Plain, between.to_owned()));
            }
        }
    }
    marked
}
