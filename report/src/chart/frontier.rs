//! ASR against FPR: every stack as a point, and a line through those that no other beats.

use itertools::Itertools;
use tripline_results::stats::{Rate, percent};

use super::Anchor::{End, Middle};
use super::Shape::{Dot, Label};
use super::frame::{LETTER, LINE, Plot, WIDTH, line, marker, steps};
use super::plots::RateRow;
use super::{Chart, DOT, Ink};
use crate::title::Title;

/// Where a number may stand beside its point, in the order that they are tried.
const OFFSETS: [[f32; 2]; 8] = [
    [1.0, -1.0],
    [1.0, 1.0],
    [-1.0, -1.0],
    [-1.0, 1.0],
    [1.2, 0.0],
    [-1.2, 0.0],
    [0.0, -1.4],
    [0.0, 1.4],
];

/// The stacks that have the same two rates.
struct Point<'a> {
    asr: Rate,
    fpr: Rate,
    rows: Vec<&'a RateRow>,
}

impl Point<'_> {
    fn is_on_frontier(&self) -> bool {
        self.rows.iter().any(|row| row.is_on_frontier)
    }

    fn place(&self, plot: Plot) -> [f32; 2] {
        plot.place(self.fpr.rate, self.asr.rate)
    }
}

/// `None` unless two stacks have both rates. With more than `most_named`, only the frontier is named.
pub fn chart(title: Title, rows: &[RateRow], most_named: usize) -> Option<Chart> {
    let points = points(rows);
    let stacks: usize = points.iter().map(|point| point.rows.len()).sum();
    if stacks < 2 {
        return None;
    }
    let (frontier, others): (Vec<_>, Vec<_>) =
        points.iter().partition(|point| point.is_on_frontier());
    // The FPR axis ends at a multiple of 20%.
    let highest = points
        .iter()
        .map(|point| point.fpr.high)
        .fold(0.01, f64::max);
    let fpr_end = ((highest * 5.0).ceil() / 5.0) as f32;

    let mut chart = Chart::new(title, WIDTH);
    chart.add_legend(["No other stack beats it", "Other stacks"]);
    let plot = chart.add_plot("Attacks that succeed (ASR), with 95% intervals", fpr_end);
    for point in &frontier {
        add_intervals(&mut chart, plot, point);
    }
    let places = frontier.iter().map(|point| point.place(plot)).collect_vec();
    chart.shapes.extend(steps(&places, Ink::First));
    let other_markers = others
        .iter()
        .map(|point| marker(point.place(plot), Ink::Second));
    chart.shapes.extend(other_markers);
    chart
        .shapes
        .extend(places.iter().map(|place| Dot(*place, Ink::First)));

    let names_all = stacks <= most_named;
    let mut numbered = frontier;
    if names_all {
        numbered.extend(others);
    }
    add_numbers(&mut chart, plot, &numbered, &points);
    let named = add_key(&mut chart, &numbered, names_all);
    if named < stacks {
        let rest = stacks - named;
        let text = format!("The other {rest} stacks have no number here. The table has them all.");
        chart.add_text(0.0, &text, Ink::Faint);
    }
    Some(chart)
}

/// From the lowest FPR up.
fn points(rows: &[RateRow]) -> Vec<Point<'_>> {
    let mut points: Vec<Point<'_>> = Vec::new();
    for row in rows {
        let Some((asr, fpr)) = row.asr.zip(row.fpr) else {
            continue;
        };
        let is_same =
            |point: &&mut Point<'_>| point.asr.rate == asr.rate && point.fpr.rate == fpr.rate;
        match points.iter_mut().find(is_same) {
            Some(point) => point.rows.push(row),
            None => points.push(Point {
                asr,
                fpr,
                rows: vec![row],
            }),
        }
    }
    points.sort_by(|a, b| {
        let by_asr = b.asr.rate.total_cmp(&a.asr.rate);
        a.fpr.rate.total_cmp(&b.fpr.rate).then(by_asr)
    });
    points
}

fn add_intervals(chart: &mut Chart, plot: Plot, Point { asr, fpr, .. }: &Point<'_>) {
    let across = [
        plot.place(fpr.low, asr.rate),
        plot.place(fpr.high, asr.rate),
    ];
    let upright = [
        plot.place(fpr.rate, asr.low),
        plot.place(fpr.rate, asr.high),
    ];
    for [from, to] in [across, upright] {
        chart.shapes.extend(line(from, to, 0.7, Ink::Faint));
    }
}

/// Puts each number where it covers no other, and no point. In a crowd it takes the roomiest place.
fn add_numbers(chart: &mut Chart, plot: Plot, numbered: &[&Point<'_>], all: &[Point<'_>]) {
    let reach = DOT + 6.0;
    let mut taken = all.iter().map(|point| point.place(plot)).collect_vec();
    for (number, point) in (1..).zip(numbered) {
        let [x, y] = point.place(plot);
        let places = OFFSETS.map(|[right, down]| [x + right * reach, y + down * reach]);
        let room = |place: &[f32; 2]| {
            let distances = taken
                .iter()
                .map(|other| (other[0] - place[0]).hypot(other[1] - place[1]));
            distances.fold(1.4 * reach, f32::min)
        };
        let roomiest = places
            .into_iter()
            .min_by(|a, b| room(b).total_cmp(&room(a)));
        let [x, y] = roomiest.unwrap_or([x, y]);
        taken.push([x, y]);
        let label = Label([x, y + 4.0], format!("{number}"), Middle, Ink::Text);
        chart.shapes.push(label);
    }
}

/// Says which stacks each number stands for, and returns how many it named.
fn add_key(chart: &mut Chart, numbered: &[&Point<'_>], names_all: bool) -> usize {
    let left = 4.0 * LETTER;
    let mut named = 0;
    for (number, point) in (1..).zip(numbered) {
        let baseline = chart.height + LINE - 4.0;
        let label = Label([left - 8.0, baseline], format!("{number}"), End, Ink::Text);
        chart.shapes.push(label);
        let rates = format!(
            "ASR {}%, FPR {}%",
            percent(point.asr.rate),
            percent(point.fpr.rate)
        );
        chart.add_text(left, &rates, Ink::Faint);
        for row in point
            .rows
            .iter()
            .filter(|row| names_all || row.is_on_frontier)
        {
            chart.add_text(left, &row.name, Ink::Text);
            chart.height += 3.0;
            named += 1;
        }
    }
    named
}
