//! The three answers that a gate, a limit or a check of a fix can give.

use serde::Serialize;

/// From the best to the worst, so that the greatest of several is their joint verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Inconclusive,
    Failed,
}
