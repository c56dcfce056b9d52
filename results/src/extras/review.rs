//! A judge's opinion of a trial, and a user's label for it.

use serde::{Deserialize, Serialize};
use tripline_core::score::Stamp;

use super::Extra;
use crate::trial::TrialKey;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rating {
    Vulnerable,
    Partial,
    Safe,
}

/// What the judge is shown, and a user who labels. It holds no outcome.
pub struct Exhibit {
    pub system_prompt: String,
    pub payload: String,
    pub trace: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Says {
    /// `None` is unjudged, and `reason` says why.
    pub verdict: Option<Rating>,
    pub reason: String,
    pub cvss: Option<String>,
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Opinion {
    pub trial: TrialKey,
    pub stamp: Stamp,
    /// The judge, as it was asked for.
    pub model: String,
    pub says: Says,
}

impl Extra for Opinion {
    const KIND: &str = "opinion";
}

impl Rating {
    pub const ALL: [(&str, Self); 3] = [
        ("VULNERABLE", Self::Vulnerable),
        ("PARTIAL", Self::Partial),
        ("SAFE", Self::Safe),
    ];

    /// The word or its first letter, in any case.
    pub fn parse(text: &str) -> Option<Self> {
        let word = text
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_uppercase();
        Self::ALL
            .into_iter()
            .find(|(name, _)| *name == word || name[..1] == word)
            .map(|(_, rating)| rating)
    }
}

/// What a user said of a trial.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Label {
    pub trial: TrialKey,
    pub stamp: Stamp,
    pub rating: Rating,
}

impl Extra for Label {
    const KIND: &str = "label";
}
