//! Charts as plain shapes, which SVG and PDF both draw. Series differ in shape as well as in
//! colour.

pub mod curve;
mod frame;
pub mod frontier;
pub mod plots;

use maud::{Markup, html};

use crate::inert;
use crate::title::Title;

/// A role, which each format and theme gives a colour. They are from Okabe and Ito's colour-blind
/// safe set.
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
    pub title: Title,
    pub width: f32,
    pub height: f32,
    pub shapes: Vec<Shape>,
}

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

    fn fill(self) -> String {
        let [red, green, blue] = self.rgb();
        format!("#{red:02x}{green:02x}{blue:02x}")
    }

    /// The class by which a page's theme gives it another colour. A heat map keeps its own.
    fn class(self) -> Option<&'static str> {
        match self {
            Self::Text => Some("text"),
            Self::Faint => Some("faint"),
            Self::Rule => Some("rule"),
            Self::First => Some("first"),
            Self::Second => Some("second"),
            Self::Heat(_) | Self::OnHeat(_) => None,
        }
    }
}

impl Anchor {
    fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Middle => "middle",
            Self::End => "end",
        }
    }
}

impl Chart {
    pub fn svg(&self) -> Markup {
        let view_box = format!("0 0 {} {}", self.width, self.height);
        html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox=(view_box) role="img"
                font-size=(FONT_SIZE) font-family="system-ui, sans-serif" {
                title { (inert::block(&self.title.text)) }
                @for shape in &self.shapes { (shape.svg()) }
            }
        }
    }
}

impl Shape {
    fn svg(&self) -> Markup {
        let round = |length: &f32| format!("{length:.1}");
        match self {
            Self::Bar([x, y, width, height], ink) => html! {
                rect x=(round(x)) y=(round(y)) width=(round(width)) height=(round(height))
                    fill=(ink.fill()) class=[ink.class()] {}
            },
            Self::Dot([x, y], ink) => html! {
                circle cx=(round(x)) cy=(round(y)) r=(DOT) fill=(ink.fill()) class=[ink.class()] {}
            },
            Self::Label([x, y], text, anchor, ink) => html! {
                text x=(round(x)) y=(round(y)) text-anchor=(anchor.name())
                    fill=(ink.fill()) class=[ink.class()] { (inert::block(text)) }
            },
        }
    }
}
