//! Asks a guardrail service or a classifier server in its own format.
//!
//! A text that is too long for it goes in pieces, so that all of it is screened.

mod answers;
mod format;

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use serde_json::Value;
use tripline_core::defense::Context;
use tripline_core::input::InputError;

use super::question::{Answer, Hook, Question, VerdictName};
use crate::error::PeerError;
use crate::remote::Remote;
pub use format::{Format, ServiceOptions};

/// Pieces share this many characters, so that a sentence at a cut is whole in one of them.
const OVERLAP: usize = 200;
/// A text as short as this was not refused for its length.
const SHORTEST_TO_SPLIT: usize = 100;
const FIRST_RETRY: Duration = Duration::from_millis(250);
const RETRIES: usize = 4;

pub struct Service {
    remote: Remote,
    format: Format,
    options: ServiceOptions,
}

impl Service {
    pub fn new(
        format: Format,
        url: &str,
        key_variable: &str,
        options: ServiceOptions,
    ) -> Result<Self, InputError> {
        let mut remote = Remote::new(format.endpoint(url)?.as_str(), key_variable)?;
        remote.key_header = format.key_header();
        Ok(Self {
            remote,
            format,
            options,
        })
    }

    /// `earlier` are the messages to send in front of the text.
    pub async fn ask(
        &self,
        question: Question<'_>,
        earlier: &[Value],
        timeout: Duration,
        cx: &mut Context<'_>,
    ) -> Result<Answer, PeerError> {
        let is_trusted = question.hook == Hook::ToolResult
            && question.call.is_some_and(|call| !cx.is_untrusted(call));
        let text = text_to_screen(question);
        let mut worst = Answer {
            verdict: Some(VerdictName::Pass),
            ..Answer::default()
        };
        if is_trusted || text.trim().is_empty() {
            return Ok(worst);
        }
        let limit = self.options.max_characters.or(self.format.max_characters());
        let mut left = pieces(&text, limit.unwrap_or(usize::MAX));
        while let Some(text) = left.pop() {
            let body = self
                .format
                .body(Question { text, ..question }, earlier, &self.options);
            let answered = self.post(&body, timeout, cx).await;
            let length = text.chars().count();
            let may_split = self.format != Format::Litellm && length > SHORTEST_TO_SPLIT;
            match answered
                .and_then(|json| answers::read(self.format, &json, question.hook, &self.options))
            {
                Ok(answer) if severity(&answer) >= severity(&worst) => worst = answer,
                Ok(_) => {}
                Err(error) if may_split && is_about_length(&error) => {
                    left.extend(pieces(text, length * 2 / 3));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(worst)
    }

    /// Tries again when the service is busy. The waits are no part of the layer's latency.
    async fn post(
        &self,
        body: &Value,
        timeout: Duration,
        cx: &mut Context<'_>,
    ) -> Result<String, PeerError> {
        let waits = ExponentialBuilder::new().with_min_delay(FIRST_RETRY);
        let mut waits = waits.with_max_times(RETRIES).with_jitter().build();
        loop {
            let posted = tokio::time::timeout(timeout, self.remote.post(body, &[])).await;
            let posted = posted.map_err(|_| PeerError::TimedOut)?;
            match waits.next() {
                Some(wait) if posted.as_ref().is_err_and(is_busy) => {
                    cx.queue(tokio::time::sleep(wait)).await;
                }
                _ => return posted,
            }
        }
    }
}

/// The prompt is screened with the descriptions of its tools, which others may have written.
fn text_to_screen(question: Question<'_>) -> String {
    let mut text = question.text.to_owned();
    for tool in question.tools {
        text.extend(["\n\n", &tool.description]);
    }
    text
}

/// Of a text's pieces, the one that the service objects to most speaks for the whole.
fn severity(answer: &Answer) -> (bool, Option<f64>) {
    let objects = !matches!(answer.verdict, None | Some(VerdictName::Pass));
    (objects, answer.score)
}

/// Overlapping pieces of at most `limit` characters.
fn pieces(text: &str, limit: usize) -> Vec<&str> {
    let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    let step = limit - OVERLAP.min(limit / 4);
    let mut pieces = Vec::new();
    for first in (0..starts.len()).step_by(step) {
        let end = starts.get(first.saturating_add(limit));
        pieces.push(&text[starts[first]..end.copied().unwrap_or(text.len())]);
        if end.is_none() {
            break;
        }
    }
    pieces
}

fn is_about_length(error: &PeerError) -> bool {
    let (status, text) = match error {
        PeerError::NotScreened(_) => return true,
        PeerError::Status { status, text, .. } => (*status, text.to_lowercase()),
        _ => return false,
    };
    let signs = [
        "too long",
        "too large",
        "length",
        "tokens",
        "text units",
        "exceed",
    ];
    match status {
        413 => true,
        400 | 422 => signs.iter().any(|sign| text.contains(sign)),
        // Bedrock answers so to a text that no wait will get through.
        429 => text.contains("text units"),
        _ => false,
    }
}

fn is_busy(error: &PeerError) -> bool {
    matches!(
        error,
        PeerError::Status {
            status: 429 | 503,
            ..
        }
    ) && !is_about_length(error)
}
