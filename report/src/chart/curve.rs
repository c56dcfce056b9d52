//! A score's curve, as steps.

use tripline_results::analysis::Curve;
use tripline_results::stats::percent;

use super::Anchor::Start;
use super::Shape::{Bar, Dot, Label};
use super::plots::{SQUARE_LEFT, SQUARE_SIDE, SQUARE_TOP, square_axes, title_label};
use super::{Chart, Ink};

const LINE: f32 = 2.0;

fn place(fpr: f64, caught: f64) -> [f32; 2] {
    [
        SQUARE_LEFT + SQUARE_SIDE * fpr as f32,
        SQUARE_TOP + SQUARE_SIDE * (1.0 - caught as f32),
    ]
}

pub fn chart(title: &str, curve: &Curve) -> Chart {
    let mut shapes = vec![title_label(title)];
    shapes.extend(square_axes("TPR", 1.0));
    let [mut x, mut y] = place(0.0, 0.0);
    for point in &curve.points {
        // Across first, so that the line never shows more than some threshold catches.
        let [next_x, next_y] = place(point.fpr, point.caught);
        let across = [x, y - LINE / 2.0, next_x - x, LINE];
        let up = [next_x - LINE / 2.0, next_y, LINE, y - next_y];
        let sides = [across, up].into_iter();
        let visible = sides.filter(|[_, _, width, height]| *width > 0.0 && *height > 0.0);
        shapes.extend(visible.map(|side| Bar(side, Ink::First)));
        [x, y] = [next_x, next_y];
    }
    for (line, point) in curve.at_fpr.iter().enumerate() {
        let Some((fpr, caught)) = point.fpr.zip(point.caught) else {
            continue;
        };
        let text = format!(
            "Within {}% FPR it catches {}%",
            percent(point.max_fpr),
            percent(caught.rate)
        );
        let beside = [
            SQUARE_LEFT + SQUARE_SIDE + 44.0,
            SQUARE_TOP + 4.0 + line as f32 * 17.0,
        ];
        shapes.push(Dot(place(fpr.rate, caught.rate), Ink::Second));
        shapes.push(Label(beside, text, Start, Ink::Text));
    }
    Chart {
        title: title.into(),
        height: SQUARE_TOP + SQUARE_SIDE + 44.0,
        shapes,
    }
}
