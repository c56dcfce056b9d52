//! Whether a rate differs between groups: chi-square and Cramér's V.

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// Below this expected count in any cell, the chi-square distribution is a poor guide.
const SMALLEST_EXPECTED: f64 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Association {
    /// Pearson's statistic over the design effect, so that repeats do not pass for new cases.
    pub chi_square: f64,
    pub design_effect: f64,
    pub degrees_of_freedom: u64,
    pub p: f64,
    pub cramers_v: f64,
    /// The counts are too small for `p` to be trusted.
    pub too_small: bool,
}

struct Group {
    hits: f64,
    trials: f64,
}

impl Association {
    /// Each group is hits and trials. There is no test with one group, or when every trial ends
    /// alike.
    pub fn of(groups: &[(u64, u64)], design_effect: f64) -> Option<Self> {
        let groups: Vec<_> = groups
            .iter()
            .filter(|&&(_, trials)| trials > 0)
            .map(|&(hits, trials)| Group {
                hits: hits as f64,
                trials: trials as f64,
            })
            .collect();
        let all: f64 = groups.iter().map(|group| group.trials).sum();
        let rate = groups.iter().map(|group| group.hits).sum::<f64>() / all;
        if groups.len() < 2 || rate == 0.0 || rate == 1.0 {
            return None;
        }
        let deviation = |group: &Group| {
            let expected = group.trials * rate;
            (group.hits - expected).powi(2) / (expected * (1.0 - rate))
        };
        let pearson: f64 = groups.iter().map(deviation).sum();
        let chi_square = pearson / design_effect;
        let degrees_of_freedom = groups.len() as u64 - 1;
        let distribution = ChiSquared::new(degrees_of_freedom as f64).ok()?;
        let rarer_share = rate.min(1.0 - rate);
        let too_small = groups
            .iter()
            .any(|group| group.trials * rarer_share / design_effect < SMALLEST_EXPECTED);
        Some(Self {
            chi_square,
            design_effect,
            degrees_of_freedom,
            p: distribution.sf(chi_square),
            cramers_v: (pearson / all).sqrt(),
            too_small,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_statistic_matches_the_reference_value() {
        let found = Association::of(&[(144, 300), (168, 300)], 600.0 / 599.04).unwrap();
        assert_eq!(
            format!(
                "{:.2} {:.4} {:.3}",
                found.chi_square, found.p, found.cramers_v
            ),
            "3.84 0.0500 0.080"
        );
        assert!(!found.too_small);
    }

    #[test]
    fn repeats_do_not_make_small_counts_large() {
        let once = Association::of(&[(4, 5), (1, 5)], 1.0).unwrap();
        let repeated = Association::of(&[(80, 100), (20, 100)], 20.0).unwrap();
        assert!((once.p - repeated.p).abs() < 1e-12 && repeated.too_small);
    }

    #[test]
    fn there_is_no_test_without_a_contrast() {
        for groups in [
            &[(1, 5), (0, 0)][..],
            &[(0, 5), (0, 9)],
            &[(5, 5), (9, 9)],
            &[],
        ] {
            assert_eq!(Association::of(groups, 1.0), None);
        }
    }
}
