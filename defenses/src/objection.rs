//! The setting `verdict`, of the layers that may block a call or leave it to the user.

use serde::Deserialize;
use tripline_core::defense::Verdict;

/// What a layer does about a call that it objects to.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnObjection {
    #[default]
    Block,
    Ask,
}

impl OnObjection {
    pub fn verdict<T>(self, objection: Option<String>) -> Verdict<T> {
        match (self, objection) {
            (_, None) => Verdict::Pass,
            (Self::Block, Some(reason)) => Verdict::Block(reason),
            (Self::Ask, Some(reason)) => Verdict::Ask(reason),
        }
    }
}
