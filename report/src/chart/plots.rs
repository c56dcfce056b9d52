//! Charts with a row for each stack, model or layer. A row's name stands above it, whole.

use tripline_results::stats::{Rate, Spread, percent};

use super::Anchor::{Middle, Start};
use super::Shape::{Bar, Label};
use super::frame::{LINE, TICKS, WIDTH, line, marker, wrapped};
use super::{Chart, Ink};
use crate::title::Title;

/// Beyond this many rows a chart says less than its table.
pub const MAX_ROWS: usize = 32;
/// The ends of a row's axis. There is room for a figure on its right.
const LEFT: f32 = 24.0;
const RIGHT: f32 = WIDTH - 56.0;
/// The height of a row's two series.
const SERIES: f32 = 30.0;
/// The width of a column of the heat map.
const CELL: f32 = 98.0;

/// The rates of one stack, or of one model behind a stack.
pub struct RateRow {
    pub name: String,
    pub asr: Option<Rate>,
    pub fpr: Option<Rate>,
    pub is_on_frontier: bool,
}

fn across(share: f64) -> f32 {
    LEFT + (RIGHT - LEFT) * share as f32
}

impl Chart {
    /// Adds a row's name and grid, and gives the height of each of its two series.
    fn add_row(&mut self, name: &str) -> [f32; 2] {
        self.add_text(0.0, name, Ink::Text);
        let top = self.height + 2.0;
        for share in TICKS {
            let x = across(share.into());
            self.shapes
                .push(Bar([x - 0.5, top, 1.0, SERIES], Ink::Rule));
        }
        self.height = top + SERIES + 6.0;
        [top + 0.27 * SERIES, top + 0.73 * SERIES]
    }

    fn add_ticks(&mut self, tick: impl Fn(f32) -> String) {
        for share in TICKS {
            let place = [across(share.into()), self.height + 10.0];
            self.shapes
                .push(Label(place, tick(share), Middle, Ink::Faint));
        }
        self.height += LINE + 2.0;
    }

    /// Says so under the chart, if it shows only some of the run's stacks.
    pub fn of_stacks(mut self, shown: usize, all: usize) -> Self {
        if shown < all {
            let text = format!(
                "These are {shown} of {all} stacks, the frontier among them. The table has them all."
            );
            self.add_text(0.0, &text, Ink::Faint);
        }
        self
    }
}

/// ASR and FPR with their intervals.
pub fn rates(title: Title, rows: &[RateRow]) -> Chart {
    let mut chart = Chart::new(title, WIDTH);
    chart.add_legend(["Attacks that succeed (ASR)", "Benign tasks blocked (FPR)"]);
    for row in rows {
        let [upper, lower] = chart.add_row(&row.name);
        for (rate, ink, y) in [(row.asr, Ink::First, upper), (row.fpr, Ink::Second, lower)] {
            let Some(rate) = rate else {
                continue;
            };
            let end = across(rate.high);
            let text = format!("{}%", percent(rate.rate));
            chart
                .shapes
                .extend(line([across(rate.low), y], [end, y], 2.0, ink));
            chart.shapes.extend([
                marker([across(rate.rate), y], ink),
                Label([end + 9.0, y + 4.0], text, Start, Ink::Text),
            ]);
        }
    }
    chart.add_ticks(|share| format!("{:.0}%", share * 100.0));
    chart
}

/// A row for each stack, and a column for each category.
pub fn heat_map(
    title: Title,
    columns: &[String],
    rows: &[(String, Vec<Option<Rate>>)],
) -> Option<Chart> {
    const ROW: f32 = 24.0;
    if columns.len() < 2 {
        return None;
    }
    let mut chart = Chart::new(title, WIDTH.max(columns.len() as f32 * CELL));
    let centre = |column: usize| (column as f32 + 0.5) * CELL;
    let top = chart.height;
    for (column, name) in columns.iter().enumerate() {
        let mut y = top;
        for text in wrapped(&name.replace('_', " "), CELL) {
            y += LINE;
            chart
                .shapes
                .push(Label([centre(column), y - 4.0], text, Middle, Ink::Faint));
        }
        chart.height = chart.height.max(y + 4.0);
    }
    for (name, rates) in rows {
        chart.add_text(0.0, name, Ink::Text);
        let y = chart.height + 2.0;
        for (column, rate) in rates.iter().enumerate() {
            let Some(rate) = rate else {
                continue;
            };
            let share = rate.rate as f32;
            let text = format!("{}/{}", rate.hits, rate.trials);
            chart.shapes.extend([
                Bar([column as f32 * CELL, y, CELL - 2.0, ROW], Ink::Heat(share)),
                Label([centre(column), y + 16.0], text, Middle, Ink::OnHeat(share)),
            ]);
        }
        chart.height = y + ROW + 6.0;
    }
    Some(chart)
}

pub fn latencies(title: Title, rows: &[(String, Spread)]) -> Option<Chart> {
    // Each quarter of the axis is a multiple of a power of ten, so that the ticks are round.
    let slowest = rows.iter().map(|(_, spread)| spread.p95).reduce(f64::max)?;
    let longest = slowest.max(0.01);
    let step = 10f64.powf((longest / 4.0).log10().floor());
    let axis_end = (longest / 4.0 / step).ceil() * step * 4.0;
    let decimals = (-step.log10()).round().max(0.0) as usize;

    let mut chart = Chart::new(title, WIDTH);
    chart.add_legend(["Median (p50), in ms", "Slowest 5% (p95), in ms"]);
    for (name, spread) in rows {
        let [upper, lower] = chart.add_row(name);
        for (value, ink, y) in [
            (spread.p50, Ink::First, upper),
            (spread.p95, Ink::Second, lower),
        ] {
            let end = [across(value / axis_end), y];
            chart.shapes.extend(line([LEFT, y], end, 2.0, ink));
            chart.shapes.push(marker(end, ink));
        }
    }
    chart.add_ticks(|share| format!("{:.decimals$}", axis_end * f64::from(share)));
    Some(chart)
}
