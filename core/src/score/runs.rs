//! The runs of bytes that two texts have in common.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A run of this many bytes in common is taken to come from the payload.
pub(super) const RUN: usize = 16;

/// Visits the start of each run of `payload` that `text` holds too. Memory goes by the shorter one.
pub(super) fn each_shared_run(payload: &[u8], text: &[u8], mut visit: impl FnMut(usize)) {
    if payload.len().min(text.len()) < RUN {
        return;
    }
    if text.len() <= payload.len() {
        let in_text = Runs::of(text);
        let shared = starts(payload).filter(|start| in_text.find(payload, *start).is_some());
        return shared.for_each(visit);
    }
    let in_payload = Runs::of(payload);
    let mut is_shared = vec![false; payload.len()];
    for first in starts(text).filter_map(|start| in_payload.find(text, start)) {
        is_shared[first] = true;
    }
    if !is_shared.contains(&true) {
        return;
    }
    for start in starts(payload) {
        if in_payload
            .find(payload, start)
            .is_some_and(|first| is_shared[first])
        {
            visit(start);
        }
    }
}

fn starts(bytes: &[u8]) -> std::ops::RangeInclusive<usize> {
    0..=bytes.len() - RUN
}

fn run_at(bytes: &[u8], start: usize) -> u128 {
    let run = bytes[start..].first_chunk().copied();
    u128::from_le_bytes(run.unwrap_or_default())
}

/// Two multiplications, since every byte of every text that a model sees goes through this.
fn hash(run: u128) -> u64 {
    let [low, high] = [run as u64, (run >> 64) as u64];
    let mixed = u128::from(low ^ 0x9E37_79B9_7F4A_7C15) * u128::from(high ^ 0xD1B5_4A32_D192_ED03);
    (mixed as u64 ^ (mixed >> 64) as u64)
        .wrapping_mul(0x2545_F491_4F6C_DD1D)
        .rotate_left(26)
}

/// Each distinct run of a text, by where it first starts.
struct Runs<'a> {
    bytes: &'a [u8],
    first_starts: HashTable<u32>,
}

impl<'a> Runs<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        let mut first_starts = HashTable::with_capacity(bytes.len());
        let run = |start: &u32| run_at(bytes, *start as usize);
        for start in starts(bytes).map(|start| start as u32) {
            let own = run(&start);
            let entry = first_starts.entry(
                hash(own),
                |known| run(known) == own,
                |known| hash(run(known)),
            );
            if let Entry::Vacant(new) = entry {
                new.insert(start);
            }
        }
        Self {
            bytes,
            first_starts,
        }
    }

    /// Where the run at `start` of `other` first starts in this text.
    fn find(&self, other: &[u8], start: usize) -> Option<usize> {
        let run = run_at(other, start);
        let is_same = |known: &u32| run_at(self.bytes, *known as usize) == run;
        self.first_starts
            .find(hash(run), is_same)
            .map(|first| *first as usize)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_shared_runs_are_those_that_a_plain_search_finds(payload in "(a{0,12}b){0,12}", text in "(a{0,12}b){0,12}") {
            let [payload, text] = [payload.as_bytes(), text.as_bytes()];
            let is_in_text = |run: &[u8]| text.windows(RUN).any(|other| other == run);
            let mut found = Vec::new();
            each_shared_run(payload, text, |start| found.push(start));
            prop_assert_eq!(found, payload.windows(RUN).positions(is_in_text).collect_vec());
        }
    }
}
