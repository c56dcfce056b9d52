//! Rates, intervals and tests.

mod rate;

pub use rate::{Rate, Sample};

use serde::Serialize;

/// The median and the 95th percentile, by nearest rank.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Spread {
    pub p50: f64,
    pub p95: f64,
}

impl Spread {
    /// Takes `f32`s, since a run may hold millions, and rounds to three decimals.
    pub fn of(values: &mut [f32]) -> Option<Self> {
        let mut rank = |percent: usize| {
            let index = (values.len() * percent).div_ceil(100).checked_sub(1)?;
            Some((f64::from(*values.select_nth_unstable_by(index, f32::total_cmp).1) * 1000.0).round() / 1000.0)
        };
        Some(Self { p50: rank(50)?, p95: rank(95)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let mut values: Vec<f32> = (1..=20u8).rev().map(f32::from).collect();
        assert_eq!(Spread::of(&mut values), Some(Spread { p50: 10.0, p95: 19.0 }));
        assert_eq!(Spread::of(&mut [7.5]), Some(Spread { p50: 7.5, p95: 7.5 }));
        assert_eq!(Spread::of(&mut []), None);
    }
}
