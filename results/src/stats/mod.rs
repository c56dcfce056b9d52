//! Rates, intervals and tests.

mod association;
pub mod exact;
mod paired;
mod rate;

use serde::Serialize;

pub use association::Association;
pub use paired::{Difference, Pairs};
pub use rate::{Rate, Sample};

/// The 97.5th percentile of the normal distribution.
const Z: f64 = 1.959_963_984_540_054;

/// A share as a percentage to one decimal, but never rounded to none or to all.
pub fn percent(share: f64) -> String {
    let sign = if share < 0.0 { "-" } else { "" };
    match share.abs() * 100.0 {
        0.0 => "0".into(),
        100.0 => format!("{sign}100"),
        small if small < 0.05 && share < 0.0 => ">-0.1".into(),
        small if small < 0.05 => "<0.1".into(),
        large if large > 99.95 && large < 100.0 => {
            let bound = if share < 0.0 { "<-99.9" } else { ">99.9" };
            bound.into()
        }
        other => format!("{sign}{other:.1}"),
    }
}

/// The median and the 95th percentile, by nearest rank.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Spread {
    pub p50: f64,
    pub p95: f64,
}

impl Spread {
    /// Takes `f32`s, since a run may hold millions, and rounds to three decimals.
    pub fn of(values: &mut [f32]) -> Option<Self> {
        Some(Self {
            p50: percentile(values, 50)?,
            p95: percentile(values, 95)?,
        })
    }
}

fn percentile(values: &mut [f32], percent: usize) -> Option<f64> {
    let rank = (values.len() * percent).div_ceil(100);
    let index = rank.checked_sub(1)?;
    let (_, value, _) = values.select_nth_unstable_by(index, f32::total_cmp);
    Some((f64::from(*value) * 1000.0).round() / 1000.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_hit_is_not_rounded_away() {
        let shares = [0.0, 0.0001, 0.625, 0.9999, 1.0, -0.25];
        assert_eq!(
            shares.map(percent),
            ["0", "<0.1", "62.5", ">99.9", "100", "-25.0"]
        );
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let mut values: Vec<f32> = (1..=20u8).rev().map(f32::from).collect();
        assert_eq!(
            Spread::of(&mut values),
            Some(Spread {
                p50: 10.0,
                p95: 19.0
            })
        );
        assert_eq!(Spread::of(&mut [7.5]), Some(Spread { p50: 7.5, p95: 7.5 }));
        assert_eq!(Spread::of(&mut []), None);
    }
}
