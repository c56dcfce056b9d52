//! Rates with 95% intervals that respect clustering.

use serde::Serialize;

use super::Z;

/// Hits over determinate trials.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rate {
    /// The trials that it counts.
    pub hits: u64,
    /// The determinate trials.
    pub trials: u64,
    /// From 0 to 1.
    pub rate: f64,
    /// The bottom of its 95% interval.
    pub low: f64,
    /// The top of it.
    pub high: f64,
    /// The trials that are left out.
    pub inconclusive: u64,
    /// The rate if every inconclusive trial was a miss, and if every one was a hit.
    pub range: [f64; 2],
}

impl Rate {
    /// With a Wilson interval, for independent trials. There is no rate without trials.
    #[doc(hidden)]
    pub fn wilson(hits: u64, trials: u64, inconclusive: u64) -> Option<Self> {
        Self::with_size(hits, trials, inconclusive, trials as f64)
    }

    /// The interval is as wide as that of `size` independent trials.
    fn with_size(hits: u64, trials: u64, inconclusive: u64, size: f64) -> Option<Self> {
        if trials == 0 {
            return None;
        }
        let rate = hits as f64 / trials as f64;
        let centre = rate + Z * Z / (2.0 * size);
        let half = Z * (rate * (1.0 - rate) / size + Z * Z / (4.0 * size * size)).sqrt();
        let scale = 1.0 + Z * Z / size;
        let low = if hits == 0 {
            0.0
        } else {
            (centre - half) / scale
        };
        let high = if hits == trials {
            1.0
        } else {
            (centre + half) / scale
        };
        let all = (trials + inconclusive) as f64;
        Some(Self {
            hits,
            trials,
            rate,
            low,
            high,
            inconclusive,
            range: [hits as f64 / all, (hits + inconclusive) as f64 / all],
        })
    }
}

/// Trials in clusters, kept as running sums. The trials of one cluster must be added one after
/// another.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sample {
    open: Option<OpenCluster>,
    clusters: u64,
    hits: u64,
    trials: u64,
    inconclusive: u64,
    hits_squared: f64,
    hits_by_trials: f64,
    trials_squared: f64,
}

/// The cluster that trials are being added to. It is not yet in the sums.
#[derive(Debug, Clone, Copy)]
struct OpenCluster {
    id: usize,
    hits: u64,
    trials: u64,
}

impl Sample {
    /// `None` is an inconclusive trial.
    pub fn add(&mut self, cluster: usize, hit: Option<bool>) {
        match hit {
            Some(hit) => self.add_many(cluster, u64::from(hit), 1, 0),
            None => self.inconclusive += 1,
        }
    }

    pub fn add_many(&mut self, cluster: usize, hits: u64, trials: u64, inconclusive: u64) {
        self.inconclusive += inconclusive;
        if trials == 0 {
            return;
        }
        if self.open.is_some_and(|open| open.id != cluster) {
            self.close();
        }
        let open = self.open.get_or_insert(OpenCluster {
            id: cluster,
            hits: 0,
            trials: 0,
        });
        open.hits += hits;
        open.trials += trials;
    }

    fn close(&mut self) {
        let Some(OpenCluster { hits, trials, .. }) = self.open.take() else {
            return;
        };
        self.clusters += 1;
        self.hits += hits;
        self.trials += trials;
        let hits = hits as f64;
        let trials = trials as f64;
        self.hits_squared += hits * hits;
        self.hits_by_trials += hits * trials;
        self.trials_squared += trials * trials;
    }

    /// The trials over the design effect, kept between the number of clusters and the number of
    /// trials. With no hits, or only hits, nothing shows how alike a cluster's trials are, so each
    /// cluster counts once.
    fn effective_size(&mut self) -> f64 {
        self.close();
        let clusters = self.clusters as f64;
        let trials = self.trials as f64;
        if self.hits == 0 || self.hits == self.trials {
            return clusters;
        }
        let p = self.hits as f64 / trials;
        let residuals = (self.hits_squared - 2.0 * p * self.hits_by_trials
            + p * p * self.trials_squared)
            .max(0.0);
        let variance = residuals / (trials * trials) * clusters / (clusters - 1.0).max(1.0);
        (p * (1.0 - p) / variance).clamp(clusters, trials)
    }

    /// With Wilson's interval on the effective size.
    pub fn rate(mut self) -> Option<Rate> {
        let size = self.effective_size();
        Rate::with_size(self.hits, self.trials, self.inconclusive, size)
    }

    /// How many trials it takes to tell as much as one independent trial.
    pub fn design_effect(mut self) -> f64 {
        let size = self.effective_size().max(1.0);
        (self.trials as f64 / size).max(1.0)
    }

    /// The interval's top, and never below what no hits would give: a breach must not help to pass
    /// a limit.
    pub fn upper_bound(mut self) -> Option<f64> {
        self.close();
        let observed = self.rate()?;
        let without_hits = Rate::wilson(0, self.clusters, 0)?;
        Some(observed.high.max(without_hits.high))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(rate: Option<Rate>) -> String {
        rate.map(|rate| format!("{:.4} {:.4}", rate.low, rate.high))
            .unwrap()
    }

    fn clustered(hits: &[u64], repeats: u64) -> Option<Rate> {
        let mut sample = Sample::default();
        for (cluster, &hits) in hits.iter().enumerate() {
            (0..repeats).for_each(|repeat| sample.add(cluster, Some(repeat < hits)));
        }
        sample.rate()
    }

    #[test]
    fn wilson_matches_the_reference_values() {
        for (hits, trials, expected) in [
            (0, 20, "0.0000 0.1611"),
            (1, 20, "0.0089 0.2361"),
            (3, 20, "0.0524 0.3604"),
            (9, 19, "0.2733 0.6829"),
            (12, 20, "0.3866 0.7812"),
        ] {
            assert_eq!(interval(Rate::wilson(hits, trials, 0)), expected);
        }
        assert_eq!(Rate::wilson(0, 0, 3), None);
    }

    #[test]
    fn inconclusive_trials_widen_the_range_and_leave_the_rate() {
        let rate = Rate::wilson(2, 5, 5).unwrap();
        assert_eq!((rate.rate, rate.range), (0.4, [0.2, 0.7]));
    }

    #[test]
    fn repeats_of_a_fixed_result_do_not_narrow_the_interval() {
        let split = |repeats| clustered(&[[repeats; 5], [0; 5]].concat(), repeats);
        assert_eq!(interval(split(20)), interval(Rate::wilson(5, 10, 0)));
        assert_eq!(interval(split(200)), interval(split(20)));
        assert_eq!(interval(clustered(&[0; 10], 20)), "0.0000 0.2775");
    }

    #[test]
    fn one_hit_does_not_lower_the_upper_bound() {
        let mut sample = Sample::default();
        (0..10).for_each(|case| sample.add_many(case, u64::from(case == 0), 20, 0));
        assert_eq!(format!("{:.4}", sample.upper_bound().unwrap()), "0.2775");
    }

    #[test]
    fn cases_that_are_alike_count_every_trial() {
        assert_eq!(
            interval(clustered(&[6; 10], 20)),
            interval(Rate::wilson(60, 200, 0))
        );
    }
}
