//! Percentiles of latency.

use std::collections::BTreeMap;

use serde::Serialize;

/// The median and the 95th percentile, by nearest rank.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Spread {
    pub p50: f64,
    pub p95: f64,
}

/// How often each latency was seen, by microseconds. Millions of trials have far fewer values.
#[derive(Debug, Clone, Default)]
pub struct Latencies(BTreeMap<u64, u32>);

impl Latencies {
    pub fn add(&mut self, milliseconds: f64) {
        let microseconds = (milliseconds * 1000.0).round() as u64;
        *self.0.entry(microseconds).or_default() += 1;
    }

    pub fn count(&self) -> usize {
        self.0.values().map(|times| *times as usize).sum()
    }

    /// In milliseconds. `None` without a latency.
    pub fn spread(&self) -> Option<Spread> {
        Some(Spread {
            p50: self.percentile(50)?,
            p95: self.percentile(95)?,
        })
    }

    fn percentile(&self, percent: usize) -> Option<f64> {
        let rank = (self.count() * percent).div_ceil(100);
        let mut seen = 0;
        let (microseconds, _) = self.0.iter().find(|(_, times)| {
            seen += **times as usize;
            seen >= rank
        })?;
        Some(*microseconds as f64 / 1000.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spread_of(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
        let mut latencies = Latencies::default();
        values.into_iter().for_each(|value| latencies.add(value));
        latencies.spread().map(|spread| [spread.p50, spread.p95])
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        assert_eq!(spread_of((1..=20).rev().map(f64::from)), Some([10.0, 19.0]));
        assert_eq!(spread_of([2.0, 7.5004, 2.0, 2.0]), Some([2.0, 7.5]));
        assert_eq!(spread_of([]), None);
    }
}
