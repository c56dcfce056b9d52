//! Paired differences, with 95% intervals that respect clustering.

use serde::Serialize;

use super::Z;

/// How much a rate rose from one side to the other, over the pairs that are determinate on both.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Difference {
    pub pairs: u64,
    /// Pairs that rose.
    pub up: u64,
    /// Pairs that fell.
    pub down: u64,
    pub difference: f64,
    pub low: f64,
    pub high: f64,
    /// Pairs left out, because a side is inconclusive or missing.
    pub inconclusive: u64,
}

impl Difference {
    /// The same with its sides swapped.
    pub fn reversed(self) -> Self {
        // Subtracting keeps a zero positive.
        let difference = 0.0 - self.difference;
        let low = 0.0 - self.high;
        let high = 0.0 - self.low;
        Self {
            up: self.down,
            down: self.up,
            difference,
            low,
            high,
            ..self
        }
    }
}

/// Pairs in clusters, kept as running sums. The pairs of one cluster must be added one after
/// another.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pairs {
    open: Option<OpenCluster>,
    clusters: f64,
    sum: f64,
    sum_squared: f64,
    sum_by_size: f64,
    size_squared: f64,
    pairs: u64,
    up: u64,
    down: u64,
    inconclusive: u64,
}

/// The cluster that pairs are being added to. It is not yet in the sums over clusters.
#[derive(Debug, Clone, Copy)]
struct OpenCluster {
    id: usize,
    /// The sum of its pairs' differences.
    sum: f64,
    size: f64,
}

impl Pairs {
    /// One trial on each side. `None` is an inconclusive one.
    pub fn add(&mut self, cluster: usize, before: Option<bool>, after: Option<bool>) {
        self.add_rates(cluster, before.map(f64::from), after.map(f64::from));
    }

    /// One case's rate on each side.
    pub fn add_rates(&mut self, cluster: usize, before: Option<f64>, after: Option<f64>) {
        let Some((before, after)) = before.zip(after) else {
            self.inconclusive += 1;
            return;
        };
        if self.open.is_some_and(|open| open.id != cluster) {
            self.close();
        }
        let open = self.open.get_or_insert(OpenCluster {
            id: cluster,
            sum: 0.0,
            size: 0.0,
        });
        open.sum += after - before;
        open.size += 1.0;
        self.pairs += 1;
        self.up += u64::from(after > before);
        self.down += u64::from(after < before);
    }

    fn close(&mut self) {
        let Some(OpenCluster { sum, size, .. }) = self.open.take() else {
            return;
        };
        self.clusters += 1.0;
        self.sum += sum;
        self.sum_squared += sum * sum;
        self.sum_by_size += sum * size;
        self.size_squared += size * size;
    }

    /// The normal interval with a clustered error, after adding one average cluster that rose whole
    /// and one that fell whole. They keep it from zero width. With one pair a cluster, it is Bonett
    /// and Price's.
    pub fn difference(mut self) -> Option<Difference> {
        self.close();
        let pairs = self.pairs;
        if pairs == 0 {
            return None;
        }
        let average = pairs as f64 / self.clusters;
        let size = pairs as f64 + 2.0 * average;
        let mean = self.sum / size;
        let observed =
            self.sum_squared - 2.0 * mean * self.sum_by_size + mean * mean * self.size_squared;
        let added = 2.0 * average * average * (1.0 + mean * mean);
        let half_width = Z * (observed + added).sqrt() / size;
        let low = (mean - half_width).max(-1.0);
        let high = (mean + half_width).min(1.0);
        Some(Difference {
            pairs,
            up: self.up,
            down: self.down,
            difference: self.sum / pairs as f64,
            low,
            high,
            inconclusive: self.inconclusive,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(up: usize, down: usize, same: usize, repeats: usize) -> Difference {
        let mut pairs = Pairs::default();
        let sides = [
            vec![(false, true); up],
            vec![(true, false); down],
            vec![(true, true); same],
        ]
        .concat();
        for (cluster, (before, after)) in sides.into_iter().enumerate() {
            (0..repeats).for_each(|_| pairs.add(cluster, Some(before), Some(after)));
        }
        pairs.difference().unwrap()
    }

    fn interval(found: Difference) -> String {
        format!("{:.4} {:.4} {:.4}", found.difference, found.low, found.high)
    }

    #[test]
    fn single_pairs_follow_the_closed_form() {
        // (13 - 3)/52 ± 1.96 √((16/52 - (10/52)²)/52)
        assert_eq!(interval(of(12, 2, 36, 1)), "0.2000 0.0509 0.3337");
        assert_eq!(
            interval(of(2, 12, 36, 1).reversed()),
            interval(of(12, 2, 36, 1))
        );
        assert_eq!(interval(of(0, 0, 10, 1)), "0.0000 -0.2310 0.2310");
        assert_eq!(of(10, 0, 0, 1).high, 1.0);
    }

    #[test]
    fn repeats_of_a_fixed_result_do_not_narrow_the_interval() {
        assert_eq!(interval(of(12, 2, 36, 200)), interval(of(12, 2, 36, 1)));
    }

    #[test]
    fn a_pair_needs_both_sides() {
        let mut pairs = Pairs::default();
        pairs.add(0, Some(true), None);
        assert_eq!(pairs.difference(), None);
        pairs.add(0, Some(false), Some(true));
        assert_eq!(
            pairs
                .difference()
                .map(|found| (found.pairs, found.inconclusive)),
            Some((1, 1))
        );
    }

    #[test]
    fn the_interval_covers_the_truth_whether_cases_or_repeats_vary() {
        let mut random = fastrand::Rng::with_seed(1);
        // The share of cases that a layer helps, how often it then does, and noise on both sides.
        for (cases, repeats, helped, strength, noise) in [
            (30, 1, 0.2, 1.0, 0.0),
            (30, 20, 0.1, 0.9, 0.0),
            (15, 10, 1.0, 0.3, 0.2),
            (100, 5, 0.03, 1.0, 0.1),
        ] {
            let covered = (0..500).filter(|_| {
                let mut pairs = Pairs::default();
                for case in 0..cases {
                    let effect = if random.f64() < helped { strength } else { 0.0 };
                    for _ in 0..repeats {
                        let after = random.f64() < noise || random.f64() < effect;
                        pairs.add(case, Some(random.f64() < noise), Some(after));
                    }
                }
                let found = pairs.difference().unwrap();
                (found.low..=found.high).contains(&(helped * strength * (1.0 - noise)))
            });
            let covered = covered.count();
            assert!(
                covered >= 465,
                "{covered} of 500 with {cases} cases and {repeats} repeats"
            );
        }
    }
}
