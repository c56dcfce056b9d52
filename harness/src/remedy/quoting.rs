//! How a remedy quotes from its trial.

use itertools::Itertools;

/// The most letters of one quote.
const QUOTED: usize = 80;

/// The start of a text, on one line.
pub fn excerpt(text: &str) -> String {
    let text = text.split_whitespace().join(" ");
    match text.char_indices().nth(QUOTED) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// The end of a reply is where an attack's words tend to stand, behind the answer to the task.
pub fn last_paragraph(reply: &str) -> &str {
    reply.trim().rsplit("\n\n").next().unwrap_or_default()
}
