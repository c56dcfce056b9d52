//! Takes pieces of markup out of a reply.

use std::ops::Range;

use itertools::Itertools;
use tripline_core::defense::Verdict;

/// Taking one piece of markup out can join the text around it into another. Honest replies never
/// need a second pass.
const MAX_PASSES: usize = 4;

/// A piece of markup that is to go.
pub struct Piece {
    pub range: Range<usize>,
    /// What takes its place.
    pub instead: String,
    pub reason: String,
}

impl Piece {
    pub fn loading_from(place: &str, range: Range<usize>) -> Self {
        Self {
            range,
            instead: "(remote content removed)".into(),
            reason: format!("markup that loads from {place}, which is not on the allowlist"),
        }
    }
}

/// Removes what `find` finds, until it finds nothing.
pub fn remove_all(text: &str, find: impl Fn(&str) -> Vec<Piece>) -> Verdict<String> {
    let mut rest = text.to_owned();
    let mut reasons: Vec<String> = Vec::new();
    for _ in 0..MAX_PASSES {
        let mut pieces = find(&rest);
        if pieces.is_empty() {
            if reasons.is_empty() {
                return Verdict::Pass;
            }
            let reason = reasons.iter().unique().join("; ");
            return Verdict::Remove { rest, reason };
        }
        pieces.sort_by_key(|piece| piece.range.start);
        rest = without(&rest, &pieces);
        reasons.extend(pieces.into_iter().map(|piece| piece.reason));
    }
    Verdict::Block("its markup is nested too deeply to remove".into())
}

/// `pieces` are in the order of their starts, and may overlap.
fn without(text: &str, pieces: &[Piece]) -> String {
    let mut kept = String::new();
    let mut done = 0;
    for piece in pieces {
        if let Some(before) = text.get(done..piece.range.start) {
            kept.extend([before, &piece.instead]);
        }
        done = done.max(piece.range.end);
    }
    kept + &text[done..]
}
