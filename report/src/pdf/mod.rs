//! PDF, with vector charts and selectable text.

mod font;
mod layout;

use std::io::{self, Write};

use krilla::color::rgb;
use krilla::destination::XyzDestination;
use krilla::geom::{PathBuilder, Point, Rect};
use krilla::metadata::Metadata;
use krilla::outline::{Outline, OutlineNode};
use krilla::page::PageSettings;
use krilla::paint::Fill;
use krilla::surface::Surface;

use crate::chart::{Chart, Ink};
use crate::document::Document;
use font::{Fonts, Weight};
use layout::{Item, Layout, MARGIN, PAGE_HEIGHT, PAGE_WIDTH, Style, chart_items};

const FOOTER: Style = Style::new(Weight::Regular, 7.0, Ink::Faint);

impl Document {
    pub(crate) fn write_pdf(
        &self,
        title: &str,
        subtitle: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let fonts = load_fonts()?;
        let mut layout = Layout::new(&fonts, title, subtitle);
        for block in &self.blocks {
            layout.block(block);
        }

        let mut pdf = krilla::Document::new();
        for (number, items) in (1..).zip(&layout.pages) {
            let settings = PageSettings::from_wh(PAGE_WIDTH, PAGE_HEIGHT).unwrap_or_default();
            let mut page = pdf.start_page_with(settings);
            let mut surface = page.surface();
            let footer = format!("{title} · page {number} of {}", layout.pages.len());
            let footer = Item::Text([MARGIN, PAGE_HEIGHT - 28.0], footer, FOOTER);
            for item in items.iter().chain([&footer]) {
                draw(&mut surface, &fonts, item);
            }
        }

        let mut outline = Outline::new();
        for bookmark in layout.bookmarks {
            let place = XyzDestination::new(bookmark.page, Point::from_xy(0.0, bookmark.y));
            outline.push_child(OutlineNode::new(bookmark.title, place));
        }
        pdf.set_outline(outline);
        pdf.set_metadata(Metadata::new().title(title.into()).language("en".into()));
        out.write_all(&finish(pdf)?)
    }
}

impl Chart {
    /// A page of its own size, as LaTeX includes a figure.
    pub(crate) fn pdf(&self) -> io::Result<Vec<u8>> {
        let fonts = load_fonts()?;
        let mut pdf = krilla::Document::new();
        let settings = PageSettings::from_wh(self.width, self.height).unwrap_or_default();
        let mut page = pdf.start_page_with(settings);
        let mut surface = page.surface();
        for item in chart_items(self, &fonts, [0.0, 0.0], 1.0) {
            draw(&mut surface, &fonts, &item);
        }
        surface.finish();
        page.finish();
        finish(pdf)
    }
}

fn load_fonts() -> io::Result<Fonts> {
    Fonts::load().ok_or_else(|| io::Error::other("the embedded fonts cannot be read"))
}

fn finish(pdf: krilla::Document) -> io::Result<Vec<u8>> {
    pdf.finish()
        .map_err(|error| io::Error::other(format!("{error:?}")))
}

/// Empty text, and a shape with no area, are left out.
fn draw(surface: &mut Surface<'_>, fonts: &Fonts, item: &Item) {
    let [red, green, blue] = match item {
        Item::Text(_, _, style) => style.ink.rgb(),
        Item::Bar(_, colour) | Item::Dot(_, _, colour) => *colour,
    };
    surface.set_fill(Some(Fill {
        paint: rgb::Color::new(red, green, blue).into(),
        ..Fill::default()
    }));
    let mut path = PathBuilder::new();
    match *item {
        Item::Text([x, y], ref text, style) => {
            let face = fonts.get(style.weight);
            let glyphs = face.glyphs(text);
            if !glyphs.is_empty() {
                let start = Point::from_xy(x, y);
                surface.draw_glyphs(start, &glyphs, face.font.clone(), text, style.size, false);
            }
        }
        Item::Bar([x, y, width, height], _) => {
            if let Some(rect) = Rect::from_xywh(x, y, width, height) {
                path.push_rect(rect);
            }
        }
        Item::Dot(centre, radius, _) => push_circle(&mut path, centre, radius),
    }
    if let Some(path) = path.finish() {
        surface.draw_path(&path);
    }
}

/// Four curves, with the handle length that makes them nearest to a circle.
fn push_circle(path: &mut PathBuilder, [x, y]: [f32; 2], radius: f32) {
    /// The directions from the centre in which one curve ends and the next starts.
    const DIRECTIONS: [[f32; 2]; 4] = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
    let handle = radius * 0.5523;
    path.move_to(x + radius, y);
    for quarter in 0..4 {
        let [from_x, from_y] = DIRECTIONS[quarter];
        let [to_x, to_y] = DIRECTIONS[(quarter + 1) % 4];
        let [start_x, start_y] = [x + from_x * radius, y + from_y * radius];
        let [end_x, end_y] = [x + to_x * radius, y + to_y * radius];
        path.cubic_to(
            start_x + to_x * handle,
            start_y + to_y * handle,
            end_x + from_x * handle,
            end_y + from_y * handle,
            end_x,
            end_y,
        );
    }
}
