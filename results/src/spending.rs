//! What a run may spend, and what it has spent.

use serde::{Deserialize, Serialize};

/// Limits on a whole run, over all its resumptions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Caps {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// Every request that was sent, failed ones and retries too.
    pub calls: u64,
    /// As providers reported them, or else as estimated from the size of the text.
    pub tokens: u64,
    /// Of the models that have a price.
    pub cost: f64,
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.cost += other.cost;
    }
}

impl Caps {
    /// These caps counted on from `spent`. Where one is not set, `otherwise` holds.
    pub fn on_top_of(self, spent: Spent, otherwise: Self) -> Self {
        Self {
            calls: self
                .calls
                .map(|cap| cap.saturating_add(spent.calls))
                .or(otherwise.calls),
            tokens: self
                .tokens
                .map(|cap| cap.saturating_add(spent.tokens))
                .or(otherwise.tokens),
            cost: self.cost.map(|cap| cap + spent.cost).or(otherwise.cost),
        }
    }

    /// What is left of them.
    pub fn less(self, spent: Spent) -> Self {
        Self {
            calls: self.calls.map(|cap| cap.saturating_sub(spent.calls)),
            tokens: self.tokens.map(|cap| cap.saturating_sub(spent.tokens)),
            cost: self.cost.map(|cap| (cap - spent.cost).max(0.0)),
        }
    }

    /// The flag and value of a cap that allows no further call.
    pub fn reached(self, spent: Spent) -> Option<(&'static str, String)> {
        let caps = [
            (
                "--max-calls",
                self.calls
                    .filter(|cap| spent.calls >= *cap)
                    .map(|cap| cap.to_string()),
            ),
            (
                "--max-tokens",
                self.tokens
                    .filter(|cap| spent.tokens >= *cap)
                    .map(|cap| cap.to_string()),
            ),
            (
                "--max-cost",
                self.cost
                    .filter(|cap| spent.cost >= *cap)
                    .map(|cap| cap.to_string()),
            ),
        ];
        caps.into_iter().find_map(|(flag, cap)| Some((flag, cap?)))
    }

    /// Why no further call may be made.
    pub fn reached_by(self, spent: Spent) -> Option<String> {
        self.reached(spent)
            .map(|(flag, cap)| format!("it reached {flag} {cap}; resume it with a higher one"))
    }
}
