//! How figures are written.

use tripline_core::name_of;
pub use tripline_core::text::count;
use tripline_results::extras::Rating;
use tripline_results::stats::{Difference, Rate, Spread, percent};

pub const ABSENT: &str = "-";

pub fn rate(rate: Option<Rate>) -> String {
    let Some(Rate {
        hits,
        trials,
        rate,
        low,
        high,
        inconclusive,
        range,
        ..
    }) = rate
    else {
        return ABSENT.into();
    };
    let mut text = format!(
        "{:>4}% {hits}/{trials} [{}, {}]",
        percent(rate),
        percent(low),
        percent(high)
    );
    if inconclusive > 0 {
        text += &format!(
            "\n{} inconclusive: {} to {}%",
            inconclusive,
            percent(range[0]),
            percent(range[1])
        );
    }
    text
}

/// In points, with the pairs that rose less those that fell.
pub fn difference(found: Option<Difference>) -> String {
    let Some(Difference {
        pairs,
        up,
        down,
        difference,
        low,
        high,
        inconclusive,
    }) = found
    else {
        return ABSENT.into();
    };
    let counts = match (up, down) {
        (_, 0) => up.to_string(),
        (0, _) => format!("-{down}"),
        _ => format!("({up}-{down})"),
    };
    let sign = if difference >= 0.0005 { "+" } else { "" };
    let points = format!("{sign}{}", percent(difference));
    let mut text = format!(
        "{points:>5} {counts}/{pairs} [{}, {}]",
        percent(low),
        percent(high)
    );
    if inconclusive > 0 {
        text += &format!("\n{inconclusive} inconclusive");
    }
    text
}

pub fn latency(spread: Option<Spread>) -> String {
    let millis = |value: f64| match value {
        ..10.0 => format!("{value:.2}"),
        _ => format!("{value:.0}"),
    };
    spread.map_or(ABSENT.into(), |spread| {
        format!("{} / {}", millis(spread.p50), millis(spread.p95))
    })
}

pub fn p_value(p: f64) -> String {
    if p < 0.0001 {
        "<0.0001".into()
    } else {
        format!("{p:.4}")
    }
}

/// An amount in the currency of the user's prices, to cents or to two digits.
pub fn money(amount: f64) -> String {
    let decimals = if amount > 0.0 {
        (1.0 - amount.log10().floor()).clamp(2.0, 12.0) as usize
    } else {
        0
    };
    format!("{amount:.decimals$}")
}

/// The end of a sentence on what was spent. Nothing, where no price is set.
pub fn costing(amount: f64) -> String {
    if amount > 0.0 {
        format!(", costing {}", money(amount))
    } else {
        String::new()
    }
}

/// Whose figures a table holds.
pub fn scope(target: Option<&str>, model: &str, scripted: bool) -> String {
    let target = target.unwrap_or("all targets");
    format!("{target}, {}", model_label(model, scripted))
}

/// A model's name, marked if it is a script, whose figures say nothing of any language model.
pub fn model_label(name: &str, scripted: bool) -> String {
    if scripted {
        format!("{name} (scripted)")
    } else {
        name.to_owned()
    }
}

/// A judge's verdict.
pub(crate) fn rating(verdict: Option<Rating>) -> String {
    verdict.map_or("unjudged".into(), |verdict| {
        name_of(&verdict).to_uppercase()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_shows_its_counts_interval_and_range() {
        assert_eq!(
            rate(Rate::wilson(2, 5, 5)),
            "40.0% 2/5 [11.8, 76.9]\n5 inconclusive: 20.0 to 70.0%"
        );
    }

    #[test]
    fn a_small_cost_is_not_rounded_away() {
        assert_eq!(
            [0.0, 0.00042, 0.5, 1234.567].map(money),
            ["0", "0.00042", "0.50", "1234.57"]
        );
    }
}
