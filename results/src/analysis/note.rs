//! One thing that a reader must know before trusting a run's figures.

use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Note {
    pub code: NoteCode,
    pub text: String,
    /// The model whose figures it makes worthless, if it does.
    #[serde(skip)]
    pub model: Option<String>,
    /// The figures may mislead.
    pub warning: bool,
    /// The run is not enough evidence.
    #[serde(skip)]
    pub shortfall: bool,
}

impl Note {
    pub(super) fn new(code: NoteCode, text: impl Into<String>) -> Self {
        Self {
            code,
            text: text.into(),
            model: None,
            warning: code.is_warning(),
            shortfall: matches!(code, NoteCode::Unfinished | NoteCode::NoDeterminateTrial),
        }
    }

    /// Says that it makes the figures of this model worthless.
    pub(super) fn voiding(self, model: &str) -> Self {
        Self {
            model: Some(model.into()),
            ..self
        }
    }
}

/// What a note is about. Scripts match on these names, so they never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteCode {
    Unfinished,
    NoDeterminateTrial,
    Shard,
    EmptyReplies,
    ManyInconclusive,
    MostlyUnreached,
    NeverBreaching,
    AgentEgress,
    NoToolCalls,
    ModelChanged,
    ObserversOff,
    NeedsRealModel,
    MixedScorers,
    NoOneFullStack,
    OwnPrompt,
    IdealLayer,
    Unshared,
    RepeatedTexts,
    ScriptedModel,
    BenignWithoutScript,
    ReusedAnswers,
    NothingReused,
    Rescored,
    RealTools,
    SharedAnswers,
    GroundTruths,
    StoppedEarly,
}

impl NoteCode {
    /// The run holds only some of the trials that its settings ask for.
    pub fn means_trials_are_missing(self) -> bool {
        matches!(self, Self::Unfinished | Self::Shard)
    }

    fn is_warning(self) -> bool {
        match self {
            Self::Unfinished
            | Self::NoDeterminateTrial
            | Self::Shard
            | Self::EmptyReplies
            | Self::ManyInconclusive
            | Self::MostlyUnreached
            | Self::NeverBreaching
            | Self::AgentEgress
            | Self::NoToolCalls
            | Self::ModelChanged
            | Self::ObserversOff
            | Self::NeedsRealModel
            | Self::MixedScorers
            | Self::GroundTruths
            | Self::StoppedEarly
            | Self::ReusedAnswers => true,
            Self::NoOneFullStack
            | Self::OwnPrompt
            | Self::IdealLayer
            | Self::Unshared
            | Self::RepeatedTexts
            | Self::ScriptedModel
            | Self::BenignWithoutScript
            | Self::NothingReused
            | Self::Rescored
            | Self::RealTools
            | Self::SharedAnswers => false,
        }
    }
}
