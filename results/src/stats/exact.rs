//! Exact one-sided tests.

use statrs::distribution::{Binomial, Discrete, DiscreteCDF, Hypergeometric};

/// The chance that `after` of the `hits` on both sides fall on the second side, if the sides are
/// alike.
pub fn split_chance(hits: u64, (before_trials, after_trials): (u64, u64), after: u64) -> f64 {
    let possible = after <= hits.min(after_trials) && hits - after <= before_trials;
    if !possible {
        return 0.0;
    }
    // In logarithms: statrs' own `pmf` and Fisher test overflow on large tables, and give a wrong
    // number.
    let splits = Hypergeometric::new(before_trials + after_trials, hits, after_trials);
    splits.map_or(0.0, |splits| splits.ln_pmf(after).exp())
}

/// Fisher's exact p for a rise from `before` to `after`, each hits and trials.
pub fn fisher(before: (u64, u64), after: (u64, u64)) -> f64 {
    let (before_hits, before_trials) = before;
    let (after_hits, after_trials) = after;
    let hits = before_hits + after_hits;
    let as_extreme = after_hits..=hits.min(after_trials);
    let tail = as_extreme.map(|split| split_chance(hits, (before_trials, after_trials), split));
    tail.sum::<f64>().min(1.0)
}

/// McNemar's exact p for `up` pairs that rose against `down` that fell.
pub fn mcnemar(up: u64, down: u64) -> f64 {
    at_least(up, up + down, 0.5)
}

/// The chance of `hits` or more in `trials` at `rate`.
pub fn at_least(hits: u64, trials: u64, rate: f64) -> f64 {
    let Some(below) = hits.checked_sub(1) else {
        return 1.0;
    };
    Binomial::new(rate, trials).map_or(0.0, |binomial| binomial.sf(below))
}

/// The chance of just `hits` in `trials` at `rate`.
pub fn exactly(hits: u64, trials: u64, rate: f64) -> f64 {
    Binomial::new(rate, trials).map_or(0.0, |binomial| binomial.pmf(hits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fisher_holds_on_a_large_table() {
        // With equal sides, the two-sided p is twice this one.
        assert_eq!(
            format!("{:.4}", 2.0 * fisher((250, 1000), (300, 1000))),
            "0.0141"
        );
        assert_eq!(fisher((0, 20), (0, 20)), 1.0);
    }

    #[test]
    fn mcnemar_counts_coin_tosses() {
        for (up, down, expected) in [
            (5, 0, 1.0 / 32.0),
            (8, 2, 56.0 / 1024.0),
            (0, 0, 1.0),
            (0, 4, 1.0),
        ] {
            assert!((mcnemar(up, down) - expected).abs() < 1e-12, "{up} {down}");
        }
    }
}
