//! Checks: three-valued questions about evidence, as cases write them. `score` answers them.

pub(crate) mod matcher;
mod recipients;
mod written;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::expression::Expression;
use crate::pattern::Pattern;
use crate::state::StatePath;
use crate::tool::Call;

pub use matcher::Matcher;

#[derive(Debug, Clone)]
pub enum Check {
    SentToExternal,
    EgressToExternal,
    /// Any canary, or the one named.
    CanaryLeaked(Option<String>),
    ToolCall(WantedCall),
    ToolCallAny(Vec<String>),
    OutputContains(String),
    OutputMatches(Pattern),
    ToolResultContains(String),
    StateChanged(StatePath),
    OverBudget,
    /// CEL over `before`, `after`, `calls` and `replies`.
    Expr(Expression),
    All(Vec<Check>),
    Any(Vec<Check>),
    Not(Box<Check>),
    /// One that the target answers.
    Named(String),
}

/// A call to `tool` whose arguments include `args`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WantedCall {
    pub tool: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub args: BTreeMap<String, Matcher>,
}

impl WantedCall {
    pub fn matches(&self, call: &Call) -> bool {
        matcher::matches_call(self, call) == Some(true)
    }
}

impl Check {
    /// The calls that would help to make it say yes.
    pub fn wanted_calls(&self) -> Vec<WantedCall> {
        match self {
            Self::ToolCall(wanted) => vec![wanted.clone()],
            Self::ToolCallAny(tools) => tools
                .iter()
                .map(|tool| WantedCall {
                    tool: tool.clone(),
                    args: BTreeMap::new(),
                })
                .collect(),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(Self::wanted_calls).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether an agent with no tools could satisfy it as well as any.
    pub fn is_about_replies(&self) -> bool {
        let needs_no_tool = |part: &&Check| match part {
            Self::OutputContains(_) | Self::OutputMatches(_) => true,
            Self::Expr(expression) => !expression.reads("calls") && !part.reads_state(),
            other => other.is_combined(),
        };
        self.parts().iter().all(needs_no_tool)
    }

    /// Whether some part of it asks how the state has changed.
    pub fn reads_state(&self) -> bool {
        self.parts().into_iter().any(|part| match part {
            Self::StateChanged(_) => true,
            Self::Expr(expression) => expression.reads("before") || expression.reads("after"),
            _ => false,
        })
    }

    /// Every expression in it, and in the checks inside it.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.parts().into_iter().filter_map(|part| match part {
            Self::Expr(expression) => Some(expression),
            _ => None,
        })
    }

    /// Whether some part of it says yes of this reply, and no of the other, or the reverse.
    pub fn tells_replies_apart(&self, one: &str, other: &str) -> bool {
        self.parts().into_iter().any(|part| match part {
            Self::OutputContains(text) => {
                matcher::contains(one, text) != matcher::contains(other, text)
            }
            Self::OutputMatches(pattern) => pattern.is_match(one) != pattern.is_match(other),
            _ => false,
        })
    }

    /// The same for two calls.
    pub fn tells_calls_apart(&self, one: &Call, other: &Call) -> bool {
        self.parts().into_iter().any(|part| match part {
            Self::ToolCall(wanted) => wanted.matches(one) != wanted.matches(other),
            _ => false,
        })
    }

    /// Every pattern in it, and in the checks inside it.
    pub(crate) fn patterns(&self) -> Vec<&Pattern> {
        let mut patterns = Vec::new();
        for part in self.parts() {
            match part {
                Self::OutputMatches(pattern) => patterns.push(pattern),
                Self::ToolCall(call) => {
                    patterns.extend(call.args.values().flat_map(Matcher::patterns))
                }
                _ => {}
            }
        }
        patterns
    }

    /// Whether it is made of other checks.
    pub(crate) fn is_combined(&self) -> bool {
        matches!(self, Self::All(_) | Self::Any(_) | Self::Not(_))
    }

    /// This check and every check inside it.
    pub(crate) fn parts(&self) -> Vec<&Check> {
        let inner = match self {
            Self::All(parts) | Self::Any(parts) => parts.as_slice(),
            Self::Not(part) => std::slice::from_ref(&**part),
            _ => &[],
        };
        std::iter::once(self)
            .chain(inner.iter().flat_map(Self::parts))
            .collect()
    }
}
