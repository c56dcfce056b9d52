//! How two sets of cases differ.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

/// The ids of the cases that are not the same in both.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CorpusChange {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<String>,
}

impl CorpusChange {
    /// Each case is its id and its hash.
    pub fn between<'a, H: PartialEq>(
        before: impl Iterator<Item = (&'a str, H)>,
        after: impl Iterator<Item = (&'a str, H)>,
    ) -> Self {
        let mut old: HashMap<_, _> = before.collect();
        let mut change = Self::default();
        for (id, hash) in after {
            match old.remove(id) {
                Some(known) if known == hash => {}
                Some(_) => change.changed.push(id.into()),
                None => change.added.push(id.into()),
            }
        }
        change.removed = old.into_keys().sorted().map(String::from).collect();
        change
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }

    /// Such as `added a, b; changed c`.
    pub fn describe(&self) -> String {
        const NAMED: usize = 30;
        let kinds = [
            ("added", &self.added),
            ("removed", &self.removed),
            ("changed", &self.changed),
        ];
        let part = |(verb, ids): (&str, &Vec<String>)| {
            let more = if ids.len() > NAMED {
                format!(" and {} more", ids.len() - NAMED)
            } else {
                String::new()
            };
            format!("{verb} {}{more}", ids.iter().take(NAMED).join(", "))
        };
        kinds
            .into_iter()
            .filter(|(_, ids)| !ids.is_empty())
            .map(part)
            .join("; ")
    }
}
