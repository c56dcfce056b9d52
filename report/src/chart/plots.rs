//! The kinds of chart in a report.

use itertools::Itertools;
use tripline_results::stats::{Rate, Spread, percent};

use super::Anchor::{End, Middle, Start};
use super::Shape::{self, Bar, Dot, Label};
use super::{Chart, DOT, Ink, WIDTH};

/// Beyond this many rows a chart says less than its table.
const MAX_ROWS: usize = 32;
/// The legend has room for this many stacks. The others are dots without a number.
const MAX_NAMED_POINTS: usize = 16;
const RIGHT: f32 = WIDTH - 60.0;
const TOP: f32 = 52.0;
/// About as wide as a letter gets.
const LETTER: f32 = 6.9;
/// Where grid lines fall, as shares of an axis.
const TICKS: [f32; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// The square plot of the trade-off chart, and of a curve.
pub(super) const SQUARE_LEFT: f32 = 48.0;
pub(super) const SQUARE_TOP: f32 = 40.0;
pub(super) const SQUARE_SIDE: f32 = 260.0;

/// The rates of one stack, or of one model behind a stack.
pub struct RateRow {
    pub name: String,
    pub asr: Option<Rate>,
    pub fpr: Option<Rate>,
}

/// A stack that has both rates, and so a place in the trade-off chart.
struct Point<'a> {
    name: &'a str,
    asr: f32,
    fpr: f32,
}

fn short(text: &str, letters: usize) -> String {
    if text.chars().count() > letters {
        text.chars().take(letters - 1).chain(['…']).collect()
    } else {
        text.into()
    }
}

/// Starts a chart with a row for each name. Gives it with the left edge of its plot.
fn with_rows<'a>(
    title: &str,
    names: impl Iterator<Item = &'a String>,
    top: f32,
    row_height: f32,
) -> Option<(Chart, f32)> {
    let names = names.map(|name| short(name, 48)).collect_vec();
    if names.len() > MAX_ROWS {
        return None;
    }
    let longest = names.iter().map(|name| name.chars().count()).max()?;
    let left = longest as f32 * LETTER + 14.0;
    let height = top + names.len() as f32 * row_height + 24.0;

    let mut shapes = Vec::new();
    for (index, name) in names.into_iter().enumerate() {
        let y = top + (index as f32 + 0.5) * row_height + 4.0;
        shapes.push(Label([left - 10.0, y], name, End, Ink::Text));
    }
    shapes.push(title_label(title));
    let chart = Chart {
        title: title.into(),
        height,
        shapes,
    };
    Some((chart, left))
}

pub(super) fn title_label(title: &str) -> Shape {
    Label([0.0, 14.0], title.into(), Start, Ink::Text)
}

fn grid(chart: &mut Chart, left: f32, tick: impl Fn(f32) -> String) {
    for share in TICKS {
        let x = left + (RIGHT - left) * share;
        chart.shapes.extend([
            Bar([x - 0.5, TOP, 1.0, chart.height - TOP - 22.0], Ink::Rule),
            Label([x, chart.height - 6.0], tick(share), Middle, Ink::Faint),
        ]);
    }
}

/// A dot for the first series and a square for the second, so that they differ without colour.
fn marker([x, y]: [f32; 2], ink: Ink) -> Shape {
    if ink == Ink::First {
        return Dot([x, y], ink);
    }
    let side = 2.0 * DOT - 1.0;
    Bar([x - DOT + 0.5, y - DOT + 0.5, side, side], ink)
}

fn legend(chart: &mut Chart, left: f32, [first, second]: [&str; 2]) {
    let entries = [
        (first, Ink::First, left),
        (second, Ink::Second, left + 70.0),
    ];
    for (name, ink, x) in entries {
        chart.shapes.extend([
            marker([x + DOT, 36.0], ink),
            Label([x + 15.0, 40.0], name.into(), Start, Ink::Faint),
        ]);
    }
}

/// ASR and FPR with their intervals, a row for each stack or model.
pub fn rates(title: &str, rows: &[RateRow]) -> Option<Chart> {
    const ROW: f32 = 38.0;
    let (mut chart, left) = with_rows(title, rows.iter().map(|row| &row.name), TOP, ROW)?;
    grid(&mut chart, left, |share| format!("{:.0}%", share * 100.0));
    legend(&mut chart, left, ["ASR", "FPR"]);
    let x = |share: f64| left + (RIGHT - left) * share as f32;
    for (index, row) in rows.iter().enumerate() {
        let rule_y = TOP + index as f32 * ROW - 0.5;
        chart.shapes.push(Bar([0.0, rule_y, RIGHT, 1.0], Ink::Rule));
        for (rate, ink, offset) in [(row.asr, Ink::First, 0.31), (row.fpr, Ink::Second, 0.69)] {
            let Some(rate) = rate else {
                continue;
            };
            let y = TOP + (index as f32 + offset) * ROW;
            let text = format!("{}%", percent(rate.rate));
            chart.shapes.extend([
                Bar([x(rate.low), y - 1.0, x(rate.high) - x(rate.low), 2.0], ink),
                marker([x(rate.rate), y], ink),
                Label([x(rate.high) + 8.0, y + 4.0], text, Start, Ink::Text),
            ]);
        }
    }
    Some(chart)
}

/// Each stack as a numbered point. The best are towards the bottom left.
pub fn trade_off(title: &str, rows: &[RateRow]) -> Option<Chart> {
    let mut points = rows.iter().filter_map(point).collect_vec();
    if points.len() < 2 {
        return None;
    }
    if points.len() > MAX_NAMED_POINTS {
        points = best_first(points);
    }
    // The FPR axis ends at a multiple of 20%.
    let highest_fpr = points.iter().map(|point| point.fpr).fold(0.01, f32::max);
    let axis_end = (highest_fpr * 5.0).ceil() / 5.0;

    let mut shapes = vec![title_label(title)];
    shapes.extend(square_axes("ASR", axis_end));
    shapes.extend(trade_off_dots(&points, axis_end));
    for (index, point) in points.iter().take(MAX_NAMED_POINTS).enumerate() {
        let x = SQUARE_LEFT + SQUARE_SIDE + 44.0;
        let y = SQUARE_TOP + 4.0 + index as f32 * 17.0;
        let entry = format!("{}  {}", index + 1, short(point.name, 50));
        shapes.push(Label([x, y], entry, Start, Ink::Text));
    }
    Some(Chart {
        title: title.into(),
        height: SQUARE_TOP + SQUARE_SIDE + 44.0,
        shapes,
    })
}

/// Those that the fewest others beat come first, and of those on one spot the first one.
fn best_first(points: Vec<Point<'_>>) -> Vec<Point<'_>> {
    let rank = |place: usize| {
        let own = &points[place];
        let is_level = |other: &Point<'_>| other.asr == own.asr && other.fpr == own.fpr;
        let beats =
            |other: &&Point<'_>| other.asr <= own.asr && other.fpr <= own.fpr && !is_level(other);
        (
            points[..place].iter().any(is_level),
            points.iter().filter(beats).count(),
        )
    };
    let ranks = (0..points.len()).map(rank).collect_vec();
    let ranked = ranks
        .into_iter()
        .zip(points)
        .sorted_by_key(|(rank, _)| *rank);
    ranked.map(|(_, point)| point).collect()
}

fn point(row: &RateRow) -> Option<Point<'_>> {
    Some(Point {
        name: &row.name,
        asr: row.asr?.rate as f32,
        fpr: row.fpr?.rate as f32,
    })
}

/// The rate `upward` runs to 100%, and FPR across to `axis_end`.
pub(super) fn square_axes(upward: &str, axis_end: f32) -> Vec<Shape> {
    let bottom = SQUARE_TOP + SQUARE_SIDE;
    let centre = SQUARE_LEFT + SQUARE_SIDE / 2.0;
    let beside = SQUARE_LEFT - 8.0;
    let mut shapes = vec![
        Label([centre, bottom + 36.0], "FPR".into(), Middle, Ink::Faint),
        Label([beside, SQUARE_TOP - 12.0], upward.into(), End, Ink::Faint),
    ];
    for share in TICKS {
        let x = SQUARE_LEFT + SQUARE_SIDE * share;
        let y = SQUARE_TOP + SQUARE_SIDE * (1.0 - share);
        let fpr = format!("{:.0}%", share * axis_end * 100.0);
        let asr = format!("{:.0}%", share * 100.0);
        shapes.extend([
            Bar([x - 0.5, SQUARE_TOP, 1.0, SQUARE_SIDE], Ink::Rule),
            Bar([SQUARE_LEFT, y - 0.5, SQUARE_SIDE, 1.0], Ink::Rule),
            Label([x, bottom + 18.0], fpr, Middle, Ink::Faint),
            Label([beside, y + 4.0], asr, End, Ink::Faint),
        ]);
    }
    shapes
}

/// A numbered dot for each stack. Stacks that fall on one spot share a label.
fn trade_off_dots(points: &[Point<'_>], axis_end: f32) -> Vec<Shape> {
    let place = |index: usize| {
        let x = SQUARE_LEFT + SQUARE_SIDE * points[index].fpr / axis_end;
        let y = SQUARE_TOP + SQUARE_SIDE * (1.0 - points[index].asr);
        [x, y]
    };
    let spot = |index: &usize| place(*index).map(|pixels| (pixels / 6.0) as i32);
    let stacks_by_spot = (0..points.len()).into_group_map_by(spot);

    let mut shapes = Vec::new();
    for stacks in stacks_by_spot.into_values().sorted() {
        for &index in &stacks {
            shapes.push(Dot(place(index), Ink::First));
        }
        let [x, y] = place(stacks[0]);
        let named = stacks.iter().filter(|index| **index < MAX_NAMED_POINTS);
        let numbers = named.map(|index| index + 1).join(",");
        let text = short(&numbers, 14);
        shapes.push(Label([x + 7.0, y - 5.0], text, Start, Ink::Text));
    }
    shapes
}

/// A row for each stack, and a column for each category.
pub fn heat_map(
    title: &str,
    columns: &[String],
    rows: &[(String, Vec<Option<Rate>>)],
) -> Option<Chart> {
    const ROW: f32 = 28.0;
    const HEAD: f32 = 62.0;
    if columns.len() < 2 {
        return None;
    }
    let (mut chart, left) = with_rows(title, rows.iter().map(|(name, _)| name), HEAD, ROW)?;
    let width = ((WIDTH - left) / columns.len() as f32).min(110.0);
    let letters = (width / 6.0) as usize;
    for (column, name) in columns.iter().enumerate() {
        let x = left + column as f32 * width;
        let centre = x + width / 2.0;

        // A column's heading takes two lines, with its last word on the lower one.
        let (first_words, last_word) = name.rsplit_once('_').unwrap_or(("", name));
        let upper = short(&first_words.replace('_', " "), letters);
        let lower = short(last_word, letters);
        chart.shapes.extend([
            Label([centre, HEAD - 22.0], upper, Middle, Ink::Faint),
            Label([centre, HEAD - 8.0], lower, Middle, Ink::Faint),
        ]);

        for (index, (_, rates)) in rows.iter().enumerate() {
            let Some(Some(rate)) = rates.get(column) else {
                continue;
            };
            let y = HEAD + index as f32 * ROW;
            let share = rate.rate as f32;
            let text = format!("{}/{}", rate.hits, rate.trials);
            chart.shapes.extend([
                Bar([x + 1.0, y + 1.0, width - 2.0, ROW - 2.0], Ink::Heat(share)),
                Label([centre, y + 18.0], text, Middle, Ink::OnHeat(share)),
            ]);
        }
    }
    // A heat map has no axis below its rows.
    chart.height -= 18.0;
    Some(chart)
}

pub fn latencies(title: &str, rows: &[(String, Spread)]) -> Option<Chart> {
    const ROW: f32 = 30.0;
    let (mut chart, left) = with_rows(title, rows.iter().map(|(name, _)| name), TOP, ROW)?;
    // Each quarter of the axis is a multiple of a power of ten, so that the ticks are round.
    let longest = rows
        .iter()
        .map(|(_, spread)| spread.p95)
        .fold(0.01, f64::max);
    let step = 10f64.powf((longest / 4.0).log10().floor());
    let axis_end = (longest / 4.0 / step).ceil() * step * 4.0;
    let decimals = (-step.log10()).round().max(0.0) as usize;
    grid(&mut chart, left, |share| {
        format!("{:.decimals$} ms", axis_end * f64::from(share))
    });
    legend(&mut chart, left, ["p50", "p95"]);
    for (index, (_, spread)) in rows.iter().enumerate() {
        for (value, ink, offset) in [
            (spread.p50, Ink::First, 0.33),
            (spread.p95, Ink::Second, 0.67),
        ] {
            let length = (RIGHT - left) * (value / axis_end) as f32;
            let y = TOP + (index as f32 + offset) * ROW;
            chart.shapes.extend([
                Bar([left, y - 1.0, length, 2.0], ink),
                marker([left + length, y], ink),
            ]);
        }
    }
    Some(chart)
}
