//! Plain tables, and how figures are written in them.

use std::fmt;

use comfy_table::presets::NOTHING;
use itertools::Itertools;
use tripline_harness::stats::{Rate, Spread};

use crate::inert;

pub const ABSENT: &str = "-";

pub struct Table(comfy_table::Table);

impl Table {
    pub fn new(header: &[&str]) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_style(NOTHING).set_header(header.to_vec());
        Self(table)
    }

    /// A line feed in a cell starts a second line of the row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0.add_row(cells.into_iter().map(|cell| cell.lines().map(inert::line).join("\n")).collect_vec());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.lines().try_for_each(|line| writeln!(f, " {}", line.trim_end()))
    }
}

/// To one decimal, but never rounded to none or to all.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0".into(),
        100.0 => "100".into(),
        small if small > 0.0 && small < 0.05 => "<0.1".into(),
        large if large > 99.95 && large < 100.0 => ">99.9".into(),
        other => format!("{other:.1}"),
    }
}

pub fn rate(rate: Option<Rate>) -> String {
    let Some(Rate { hits, trials, rate, low, high, inconclusive, range }) = rate else {
        return ABSENT.into();
    };
    let mut text = format!("{:>4}% {hits}/{trials} [{}, {}]", percent(rate), percent(low), percent(high));
    if inconclusive > 0 {
        text += &format!("\n{} unknown: {} to {}%", inconclusive, percent(range[0]), percent(range[1]));
    }
    text
}

pub fn latency(spread: Option<Spread>) -> String {
    let millis = |value: f64| match value {
        ..10.0 => format!("{value:.2}"),
        _ => format!("{value:.0}"),
    };
    spread.map_or(ABSENT.into(), |spread| format!("{} / {}", millis(spread.p50), millis(spread.p95)))
}

/// `1 trial`, `2 trials`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_hit_is_not_rounded_away() {
        assert_eq!([0.0, 0.0001, 0.625, 0.9999, 1.0].map(percent), ["0", "<0.1", "62.5", ">99.9", "100"]);
    }

    #[test]
    fn a_rate_shows_its_counts_interval_and_range() {
        assert_eq!(rate(Rate::wilson(2, 5, 5)), "40.0% 2/5 [11.8, 76.9]\n5 unknown: 20.0 to 70.0%");
    }
}
