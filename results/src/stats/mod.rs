//! Rates, intervals and tests.

mod association;
pub mod exact;
mod latency;
mod paired;
mod rate;

pub use association::Association;
pub use latency::{Latencies, Spread};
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
}
