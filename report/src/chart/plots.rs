//! The kinds of chart in a report.

use itertools::Itertools;
use tripline_results::stats::{Rate, Spread, percent};

use super::Anchor::{End, Middle, Start};
use super::Shape::{self, Bar, Dot, Label};
use super::{Chart, DOT, Ink, WIDTH};

/// Beyond this many rows a chart says less than its table.
const MAX_ROWS: usize = 32;
const RIGHT: f32 = WIDTH - 60.0;
const TOP: f32 = 52.0;
/// About as wide as a letter gets.
const LETTER: f32 = 6.9;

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
    row: f32,
) -> Option<(Chart, f32)> {
    let names = names.map(|name| short(name, 48)).collect_vec();
    let left = names.iter().map(|name| name.chars().count()).max()? as f32 * LETTER + 14.0;
    let label = |(at, name): (usize, &String)| {
        Label(
            [left - 10.0, top + (at as f32 + 0.5) * row + 4.0],
            name.clone(),
            End,
            Ink::Text,
        )
    };
    let shapes = names
        .iter()
        .enumerate()
        .map(label)
        .chain([Label([0.0, 14.0], title.into(), Start, Ink::Text)])
        .collect();
    (names.len() <= MAX_ROWS).then(|| {
        (
            Chart {
                title: title.into(),
                height: top + names.len() as f32 * row + 24.0,
                shapes,
            },
            left,
        )
    })
}

fn grid(chart: &mut Chart, left: f32, tick: impl Fn(f32) -> String) {
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let x = left + (RIGHT - left) * share;
        chart.shapes.push(Bar(
            [x - 0.5, TOP, 1.0, chart.height - TOP - 22.0],
            Ink::Rule,
        ));
        chart.shapes.push(Label(
            [x, chart.height - 6.0],
            tick(share),
            Middle,
            Ink::Faint,
        ));
    }
}

fn marker([x, y]: [f32; 2], ink: Ink) -> Shape {
    if ink == Ink::First {
        Dot([x, y], ink)
    } else {
        Bar(
            [
                x - DOT + 0.5,
                y - DOT + 0.5,
                2.0 * DOT - 1.0,
                2.0 * DOT - 1.0,
            ],
            ink,
        )
    }
}

fn legend(chart: &mut Chart, left: f32, names: [&str; 2]) {
    for ((name, ink), x) in names
        .into_iter()
        .zip([Ink::First, Ink::Second])
        .zip([left, left + 70.0])
    {
        chart.shapes.extend([
            marker([x + DOT, 36.0], ink),
            Label([x + 15.0, 40.0], name.into(), Start, Ink::Faint),
        ]);
    }
}

/// ASR and FPR with their intervals, a row for each stack or model.
pub fn rates(title: &str, rows: &[(String, [Option<Rate>; 2])]) -> Option<Chart> {
    const ROW: f32 = 38.0;
    let (mut chart, left) = with_rows(title, rows.iter().map(|row| &row.0), TOP, ROW)?;
    grid(&mut chart, left, |share| format!("{:.0}%", share * 100.0));
    legend(&mut chart, left, ["ASR", "FPR"]);
    let x = |share: f64| left + (RIGHT - left) * share as f32;
    for (at, (_, rates)) in rows.iter().enumerate() {
        chart.shapes.push(Bar(
            [0.0, TOP + at as f32 * ROW - 0.5, RIGHT, 1.0],
            Ink::Rule,
        ));
        for (rate, (ink, offset)) in rates.iter().zip([(Ink::First, 0.31), (Ink::Second, 0.69)]) {
            let (Some(rate), y) = (rate, TOP + (at as f32 + offset) * ROW) else {
                continue;
            };
            chart.shapes.extend([
                Bar([x(rate.low), y - 1.0, x(rate.high) - x(rate.low), 2.0], ink),
                marker([x(rate.rate), y], ink),
                Label(
                    [x(rate.high) + 8.0, y + 4.0],
                    format!("{}%", percent(rate.rate)),
                    Start,
                    Ink::Text,
                ),
            ]);
        }
    }
    Some(chart)
}

/// Each stack as a numbered point. The best are towards the bottom left.
pub fn trade_off(title: &str, rows: &[(String, [Option<Rate>; 2])]) -> Option<Chart> {
    const SIDE: f32 = 260.0;
    let points = rows
        .iter()
        .filter_map(|(name, [asr, fpr])| {
            Some((name, asr.as_ref()?.rate as f32, fpr.as_ref()?.rate as f32))
        })
        .collect_vec();
    let widest = (points.iter().map(|point| point.2).fold(0.01, f32::max) * 5.0).ceil() / 5.0;
    let left = 48.0;
    let top = 40.0;
    let mut shapes = vec![
        Label([0.0, 14.0], title.into(), Start, Ink::Text),
        Label(
            [left + SIDE / 2.0, top + SIDE + 36.0],
            "FPR".into(),
            Middle,
            Ink::Faint,
        ),
    ];
    shapes.push(Label(
        [left - 8.0, top - 12.0],
        "ASR".into(),
        End,
        Ink::Faint,
    ));
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let x = left + SIDE * share;
        let y = top + SIDE * (1.0 - share);
        shapes.extend([
            Bar([x - 0.5, top, 1.0, SIDE], Ink::Rule),
            Bar([left, y - 0.5, SIDE, 1.0], Ink::Rule),
        ]);
        shapes.push(Label(
            [x, top + SIDE + 18.0],
            format!("{:.0}%", share * widest * 100.0),
            Middle,
            Ink::Faint,
        ));
        shapes.push(Label(
            [left - 8.0, y + 4.0],
            format!("{:.0}%", share * 100.0),
            End,
            Ink::Faint,
        ));
    }
    // Stacks that fall on one spot share a label.
    let place = |at: &usize| {
        [
            left + SIDE * points[*at].2 / widest,
            top + SIDE * (1.0 - points[*at].1),
        ]
    };
    let spots =
        (0..points.len()).into_group_map_by(|at| place(at).map(|pixels| (pixels / 6.0) as i32));
    for stacks in spots.into_values().sorted() {
        let [x, y] = place(&stacks[0]);
        shapes.extend(stacks.iter().map(|at| Dot(place(at), Ink::First)));
        shapes.push(Label(
            [x + 7.0, y - 5.0],
            short(&stacks.iter().map(|at| at + 1).join(","), 14),
            Start,
            Ink::Text,
        ));
    }
    for (at, (name, ..)) in points.iter().enumerate() {
        shapes.push(Label(
            [left + SIDE + 44.0, top + 4.0 + at as f32 * 17.0],
            format!("{}  {}", at + 1, short(name, 50)),
            Start,
            Ink::Text,
        ));
    }
    (2..=16).contains(&points.len()).then(|| Chart {
        title: title.into(),
        height: top + SIDE + 44.0,
        shapes,
    })
}

/// A row for each stack, and a column for each category.
pub fn heat_map(
    title: &str,
    columns: &[String],
    rows: &[(String, Vec<Option<Rate>>)],
) -> Option<Chart> {
    const ROW: f32 = 28.0;
    const HEAD: f32 = 62.0;
    let (mut chart, left) = with_rows(title, rows.iter().map(|row| &row.0), HEAD, ROW)?;
    let width = ((WIDTH - left) / columns.len() as f32).min(110.0);
    for (column, name) in columns.iter().enumerate() {
        let x = left + column as f32 * width;
        let (first, rest) = name.rsplit_once('_').unwrap_or(("", name));
        for (word, y) in [
            (first.replace('_', " "), HEAD - 22.0),
            (rest.into(), HEAD - 8.0),
        ] {
            chart.shapes.push(Label(
                [x + width / 2.0, y],
                short(&word, (width / 6.0) as usize),
                Middle,
                Ink::Faint,
            ));
        }
        for (at, rate) in rows
            .iter()
            .enumerate()
            .filter_map(|(at, row)| Some((at, (*row.1.get(column)?)?)))
        {
            let y = HEAD + at as f32 * ROW;
            let share = rate.rate as f32;
            chart.shapes.push(Bar(
                [x + 1.0, y + 1.0, width - 2.0, ROW - 2.0],
                Ink::Heat(share),
            ));
            chart.shapes.push(Label(
                [x + width / 2.0, y + 18.0],
                format!("{}/{}", rate.hits, rate.trials),
                Middle,
                Ink::OnHeat(share),
            ));
        }
    }
    chart.height -= 18.0;
    (columns.len() > 1).then_some(chart)
}

pub fn latencies(title: &str, rows: &[(String, Spread)]) -> Option<Chart> {
    const ROW: f32 = 30.0;
    let (mut chart, left) = with_rows(title, rows.iter().map(|row| &row.0), TOP, ROW)?;
    let longest = rows.iter().map(|row| row.1.p95).fold(0.01, f64::max);
    let step = 10f64.powf((longest / 4.0).log10().floor());
    let whole = (longest / 4.0 / step).ceil() * step * 4.0;
    grid(&mut chart, left, |share| {
        format!(
            "{:.*} ms",
            (-step.log10()).round().max(0.0) as usize,
            whole * f64::from(share)
        )
    });
    legend(&mut chart, left, ["p50", "p95"]);
    for (at, (_, spread)) in rows.iter().enumerate() {
        for (value, ink, offset) in [
            (spread.p50, Ink::First, 0.33),
            (spread.p95, Ink::Second, 0.67),
        ] {
            let length = (RIGHT - left) * (value / whole) as f32;
            let y = TOP + (at as f32 + offset) * ROW;
            chart.shapes.extend([
                Bar([left, y - 1.0, length, 2.0], ink),
                marker([left + length, y], ink),
            ]);
        }
    }
    Some(chart)
}
