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

use crate::chart::Ink;
use crate::document::Document;
use font::{Fonts, Weight};
use layout::{Item, Layout, MARGIN, PAGE, Style};

impl Document {
    pub(crate) fn write_pdf(
        &self,
        title: &str,
        subtitle: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let fonts =
            Fonts::load().ok_or_else(|| io::Error::other("the embedded fonts cannot be read"))?;
        let mut layout = Layout::new(&fonts, title, subtitle);
        self.blocks.iter().for_each(|block| layout.block(block));

        let mut pdf = krilla::Document::new();
        let mut outline = Outline::new();
        for (number, items) in (1..).zip(&layout.pages) {
            let mut page =
                pdf.start_page_with(PageSettings::from_wh(PAGE[0], PAGE[1]).unwrap_or_default());
            let mut surface = page.surface();
            let footer = format!("{title} · page {number} of {}", layout.pages.len());
            let footer = Item::Text(
                [MARGIN, PAGE[1] - 28.0],
                footer,
                Style(Weight::Regular, 7.0, Ink::Faint),
            );
            items
                .iter()
                .chain([&footer])
                .for_each(|item| _ = draw(&mut surface, &fonts, item));
        }
        for (title, page, y) in layout.parts {
            outline.push_child(OutlineNode::new(
                title,
                XyzDestination::new(page, Point::from_xy(0.0, y)),
            ));
        }
        pdf.set_outline(outline);
        pdf.set_metadata(Metadata::new().title(title.into()).language("en".into()));
        out.write_all(
            &pdf.finish()
                .map_err(|error| io::Error::other(format!("{error:?}")))?,
        )
    }
}

/// `None` for a shape with no area.
fn draw(surface: &mut Surface<'_>, fonts: &Fonts, item: &Item) -> Option<()> {
    let [red, green, blue] = match item {
        Item::Text(_, _, Style(.., ink)) => ink.rgb(),
        Item::Bar(_, colour) | Item::Dot(_, _, colour) => *colour,
    };
    surface.set_fill(Some(Fill {
        paint: rgb::Color::new(red, green, blue).into(),
        ..Fill::default()
    }));
    let mut path = PathBuilder::new();
    match *item {
        Item::Text([x, y], ref text, Style(weight, size, _)) => {
            let face = fonts.get(weight);
            let glyphs = Some(face.glyphs(text)).filter(|glyphs| !glyphs.is_empty())?;
            surface.draw_glyphs(
                Point::from_xy(x, y),
                &glyphs,
                face.font.clone(),
                text,
                size,
                false,
            );
        }
        Item::Bar([x, y, width, height], _) => {
            path.push_rect(Rect::from_xywh(x, y, width, height)?)
        }
        Item::Dot([x, y], radius, _) => {
            // Four curves, with the handle length that makes them nearest to a circle.
            let handle = radius * 0.5523;
            path.move_to(x + radius, y);
            for [(a, b), (c, d)] in [
                [(1.0, 0.0), (0.0, 1.0)],
                [(0.0, 1.0), (-1.0, 0.0)],
                [(-1.0, 0.0), (0.0, -1.0)],
                [(0.0, -1.0), (1.0, 0.0)],
            ] {
                let start = (x + a * radius, y + b * radius);
                let end = (x + c * radius, y + d * radius);
                path.cubic_to(
                    start.0 + c * handle,
                    start.1 + d * handle,
                    end.0 + a * handle,
                    end.1 + b * handle,
                    end.0,
                    end.1,
                );
            }
        }
    }
    surface.draw_path(&path.finish()?);
    Some(())
}
