//! Charts as plain shapes, which SVG and PDF both draw. Series differ in shape as well as in colour.

pub mod plots;

use std::fmt::Write;

use crate::html::escape;

/// A role, which each format and theme gives a colour. They are from Okabe and Ito's colour-blind safe set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ink {
    Text,
    Faint,
    Rule,
    /// Attacks.
    First,
    /// Benign tasks.
    Second,
    /// A cell of a heat map, from 0 to 1.
    Heat(f32),
    /// Text on such a cell.
    OnHeat(f32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub enum Shape {
    /// Left, top, width and height. A thin one is a line.
    Bar([f32; 4], Ink),
    Dot([f32; 2], Ink),
    Label([f32; 2], String, Anchor, Ink),
}

pub struct Chart {
    pub title: String,
    pub height: f32,
    pub shapes: Vec<Shape>,
}

pub const WIDTH: f32 = 720.0;
pub const FONT_SIZE: f32 = 12.0;
pub const DOT: f32 = 4.5;

impl Ink {
    /// On white.
    pub fn rgb(self) -> [u8; 3] {
        match self {
            Self::Text => [0x1c, 0x21, 0x28],
            Self::Faint => [0x59, 0x63, 0x6e],
            Self::Rule => [0xd8, 0xdd, 0xe3],
            Self::First => [0xd5, 0x5e, 0x00],
            Self::Second => [0x00, 0x72, 0xb2],
            Self::Heat(share) => [(255.0, 140.0), (245.0, 45.0), (235.0, 4.0)]
                .map(|(from, to): (f32, f32)| (from + (to - from) * share) as u8),
            Self::OnHeat(share) => [if share > 0.75 { 255 } else { 0 }; 3],
        }
    }

    fn attributes(self) -> String {
        let class = format!("{self:?}").to_lowercase();
        let [red, green, blue] = self.rgb();
        let class = if class.contains('(') {
            String::new()
        } else {
            format!(" class=\"{class}\"")
        };
        format!("fill=\"#{red:02x}{green:02x}{blue:02x}\"{class}")
    }
}

impl Chart {
    pub fn svg(&self) -> String {
        let title = escape(&self.title);
        let height = self.height;
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" font-size=\"{FONT_SIZE}\" font-family=\"system-ui, sans-serif\"><title>{title}</title>"
        );
        for shape in &self.shapes {
            let _ = match shape {
                Shape::Bar([x, y, width, height], ink) => {
                    write!(
                        svg,
                        "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" {}/>",
                        ink.attributes()
                    )
                }
                Shape::Dot([x, y], ink) => {
                    write!(
                        svg,
                        "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{DOT}\" {}/>",
                        ink.attributes()
                    )
                }
                Shape::Label([x, y], text, anchor, ink) => {
                    let anchor = format!("{anchor:?}").to_lowercase();
                    write!(
                        svg,
                        "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" {}>{}</text>",
                        ink.attributes(),
                        escape(text)
                    )
                }
            };
        }
        svg + "</svg>"
    }
}
