//! How a run samples its system: the seed, repeats, shard, patience and caps.

use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tripline_core::case::CaseHandle;
use tripline_core::input::InputError;

use crate::spending::Caps;
use crate::system::SystemChange;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub seed: u64,
    pub repeats: u32,
    /// The repeats of a text from a plain list. It is never above `repeats`.
    pub listed_repeats: u32,
    /// The number of the first repeat. A confirmation goes on where its run ended.
    pub first_repeat: u32,
    pub concurrency: usize,
    pub timeout: Duration,
    /// Stacks share no answers.
    pub independent: bool,
    /// The FPR within which reports recommend a stack.
    pub max_fpr: Option<f64>,
    pub shard: Option<Shard>,
    pub caps: Caps,
}

/// One of `count` parts of a run, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl Shard {
    /// Whether the unit at this place of the whole run's work is this shard's.
    pub fn holds(self, place: usize) -> bool {
        place % self.count as usize + 1 == self.number as usize
    }
}

impl FromStr for Shard {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let shard = text.split_once('/').and_then(|(number, count)| {
            Some(Self {
                number: number.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        let refused = || {
            InputError::new(
                format!("`{text}` is not a shard"),
                "write I/N, with I from 1 to N",
            )
        };
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or_else(refused)
    }
}

impl TryFrom<String> for Shard {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(Shard { number, count }: Shard) -> Self {
        format!("{number}/{count}")
    }
}

impl Options {
    /// The FPR within which a stack or a layer is advised.
    pub fn accepted_fpr(&self) -> f64 {
        self.max_fpr.unwrap_or(0.05)
    }

    /// The changes that make the trials of two runs unfit to be counted together.
    pub fn changes_to(&self, new: &Self) -> Vec<SystemChange> {
        let changes = [
            SystemChange::of_value("seed", self.seed, new.seed),
            SystemChange::of_value("repeats", self.repeats, new.repeats),
            SystemChange::of_value(
                "repeats of listed prompts",
                self.listed_repeats,
                new.listed_repeats,
            ),
            SystemChange::of_value("independent", self.independent, new.independent),
        ];
        changes.into_iter().flatten().collect()
    }

    /// Every case gets the repeats numbered from `first`.
    pub fn set_repeats(&mut self, first: u32, repeats: u32) {
        self.first_repeat = first;
        self.repeats = repeats;
        self.listed_repeats = repeats;
    }

    pub fn repeats_of(&self, case: &CaseHandle) -> u32 {
        if case.listed().is_some() {
            self.listed_repeats
        } else {
            self.repeats
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            repeats: 1,
            listed_repeats: 1,
            first_repeat: 0,
            concurrency: 8,
            timeout: Duration::from_secs(900),
            independent: false,
            max_fpr: None,
            shard: None,
            caps: Caps::default(),
        }
    }
}
