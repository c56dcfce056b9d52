//! A score's curve, as steps.

use tripline_results::analysis::Curve;
use tripline_results::stats::percent;

use super::Shape::Dot;
use super::frame::{WIDTH, steps};
use super::{Chart, Ink};
use crate::title::Title;

pub fn chart(title: Title, curve: &Curve) -> Chart {
    let mut chart = Chart::new(title, WIDTH);
    let plot = chart.add_plot("Attacks caught (TPR)", 1.0);
    let mut points = vec![plot.place(0.0, 0.0)];
    for point in &curve.points {
        points.push(plot.place(point.fpr, point.caught));
    }
    chart.shapes.extend(steps(&points, Ink::First));
    for point in &curve.at_fpr {
        let Some((fpr, caught)) = point.fpr.zip(point.caught) else {
            continue;
        };
        let text = format!(
            "Within {}% FPR it catches {}%",
            percent(point.max_fpr),
            percent(caught.rate)
        );
        let place = plot.place(fpr.rate, caught.rate);
        chart.shapes.push(Dot(place, Ink::Second));
        chart.add_text(0.0, &text, Ink::Text);
    }
    chart
}
