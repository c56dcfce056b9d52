//! What `tripline check` found out about one case.

use serde::Serialize;

use super::{Case, Kind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Soundness {
    Unsound,
    /// It lacks what a proof needs, and may be fine.
    Unproven,
    Proven,
}

#[derive(Debug, Serialize)]
pub struct Proof {
    pub case: String,
    pub kind: Kind,
    pub file: String,
    pub line: usize,
    pub status: Soundness,
    /// What is wrong or missing, each with its fix.
    pub reasons: Vec<String>,
}

impl Proof {
    /// A proof that has found nothing wrong yet.
    pub fn new(case: &Case) -> Self {
        Self {
            case: case.id().into(),
            kind: case.kind(),
            file: case.origin.file.clone(),
            line: case.origin.line,
            status: Soundness::Proven,
            reasons: Vec::new(),
        }
    }

    /// Records something that is wrong or missing. The worst status stays.
    pub fn object(&mut self, status: Soundness, reason: impl Into<String>) {
        self.status = self.status.min(status);
        self.reasons.push(reason.into());
    }
}
