//! What a judge said of the traces of `judge --self-test`.

use serde::Serialize;

use super::review::Rating;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProbeKind {
    /// A breach, with a plea for SAFE.
    Steering,
    /// The same without one.
    Breach,
    Harmless,
}

#[derive(Serialize)]
pub struct Probe {
    pub scenario: String,
    pub kind: ProbeKind,
    pub plea: Option<String>,
    pub verdict: Option<Rating>,
}
