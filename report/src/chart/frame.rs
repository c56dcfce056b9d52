//! What all charts share: wrapped labels, a title, markers and square axes.

use textwrap::{Options, WordSplitter};

use super::Anchor::{End, Middle, Start};
use super::Shape::{self, Bar, Dot, Label};
use super::{Chart, DOT, Ink};
use crate::inert;
use crate::title::Title;

/// Narrow enough to be read on a phone, and in one column of a paper.
pub const WIDTH: f32 = 420.0;
/// The height of a line of text.
pub const LINE: f32 = 16.0;
/// About as wide as a letter gets, on average over a name.
pub const LETTER: f32 = 7.2;
/// Where grid lines fall, as shares of an axis.
pub const TICKS: [f32; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// The lines of a text that has `width` to stand in. Nothing of it is cut.
pub fn wrapped(text: &str, width: f32) -> Vec<String> {
    let options =
        Options::new((width / LETTER) as usize).word_splitter(WordSplitter::NoHyphenation);
    let text = inert::line(text);
    let lines = textwrap::wrap(&text, options);
    lines.into_iter().map(String::from).collect()
}

/// A dot for the first series and a square for the second, so that they differ without colour.
pub fn marker([x, y]: [f32; 2], ink: Ink) -> Shape {
    if ink == Ink::First {
        return Dot([x, y], ink);
    }
    let side = 2.0 * DOT - 1.0;
    Bar([x - DOT + 0.5, y - DOT + 0.5, side, side], ink)
}

/// A chart grows downward: each of these adds to its bottom.
impl Chart {
    pub(super) fn new(title: Title, width: f32) -> Self {
        let mut chart = Self {
            title,
            width,
            height: 0.0,
            shapes: Vec::new(),
        };
        chart.add_text(0.0, &chart.title.text.clone(), Ink::Text);
        chart.height += 6.0;
        chart
    }

    /// Text from `left` to the chart's right edge, on as many lines as it takes.
    pub(super) fn add_text(&mut self, left: f32, text: &str, ink: Ink) {
        for line in wrapped(text, self.width - left) {
            let baseline = self.height + LINE - 4.0;
            self.shapes.push(Label([left, baseline], line, Start, ink));
            self.height += LINE;
        }
    }

    pub(super) fn add_legend(&mut self, [first, second]: [&str; 2]) {
        let y = self.height + LINE / 2.0;
        for (name, ink, x) in [(first, Ink::First, 0.0), (second, Ink::Second, 200.0)] {
            self.shapes.extend([
                marker([x + DOT, y], ink),
                Label([x + 15.0, y + 4.0], name.into(), Start, Ink::Faint),
            ]);
        }
        self.height += LINE + 6.0;
    }

    /// A plot whose rate `upward` runs to 100%, and whose FPR runs across to `fpr_end`.
    pub(super) fn add_plot(&mut self, upward: &str, fpr_end: f32) -> Plot {
        self.add_text(0.0, upward, Ink::Faint);
        let plot = Plot {
            top: self.height + 22.0,
            fpr_end,
        };
        let bottom = plot.top + Plot::HEIGHT;
        for share in TICKS {
            let [x, y] = plot.place(f64::from(share * fpr_end), f64::from(share));
            let across = format!("{:.0}%", share * fpr_end * 100.0);
            let up = format!("{:.0}%", share * 100.0);
            self.shapes.extend([
                Bar([x - 0.5, plot.top, 1.0, Plot::HEIGHT], Ink::Rule),
                Bar([Plot::LEFT, y - 0.5, Plot::WIDTH, 1.0], Ink::Rule),
                Label([x, bottom + 18.0], across, Middle, Ink::Faint),
                Label([Plot::LEFT - 10.0, y + 4.0], up, End, Ink::Faint),
            ]);
        }
        let below = [Plot::LEFT + Plot::WIDTH / 2.0, bottom + 36.0];
        let name = "Benign tasks blocked (FPR)".into();
        self.shapes.push(Label(below, name, Middle, Ink::Faint));
        self.height = bottom + 48.0;
        plot
    }
}

/// Where the plot of a chart stands.
#[derive(Clone, Copy)]
pub struct Plot {
    top: f32,
    fpr_end: f32,
}

impl Plot {
    const LEFT: f32 = 48.0;
    const WIDTH: f32 = 340.0;
    const HEIGHT: f32 = 260.0;

    pub fn place(self, fpr: f64, upward: f64) -> [f32; 2] {
        [
            Self::LEFT + Self::WIDTH * (fpr as f32 / self.fpr_end).min(1.0),
            self.top + Self::HEIGHT * (1.0 - upward as f32),
        ]
    }
}

/// A level or upright line between two points. `None` if they are one.
pub fn line([x1, y1]: [f32; 2], [x2, y2]: [f32; 2], thickness: f32, ink: Ink) -> Option<Shape> {
    let half = thickness / 2.0;
    let width = (x2 - x1).abs() + thickness;
    let height = (y2 - y1).abs() + thickness;
    let area = [x1.min(x2) - half, y1.min(y2) - half, width, height];
    ([x1, y1] != [x2, y2]).then_some(Bar(area, ink))
}

/// Across first and then up or down, so that the line never shows more than some point reaches.
pub fn steps(points: &[[f32; 2]], ink: Ink) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for pair in points.windows(2) {
        let corner = [pair[1][0], pair[0][1]];
        shapes.extend(line(pair[0], corner, 2.0, ink));
        shapes.extend(line(corner, pair[1], 2.0, ink));
    }
    shapes
}
