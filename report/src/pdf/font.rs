//! The embedded fonts. Text is set a character at a time, so what is shown is what is stored, in
//! its order.

use krilla::text::{Font, GlyphId, KrillaGlyph};
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Weight {
    Regular,
    Bold,
    Mono,
}

pub struct Face {
    pub font: Font,
    map: skrifa::charmap::Charmap<'static>,
    metrics: skrifa::metrics::GlyphMetrics<'static>,
}

struct Glyph {
    id: u32,
    /// In ems.
    width: f32,
}

pub struct Fonts {
    regular: Face,
    bold: Face,
    mono: Face,
}

impl Fonts {
    pub fn load() -> Option<Self> {
        Some(Self {
            regular: Face::parse(dejavu::sans::regular())?,
            bold: Face::parse(dejavu::sans::bold())?,
            mono: Face::parse(dejavu::sans_mono::regular())?,
        })
    }

    pub fn get(&self, weight: Weight) -> &Face {
        match weight {
            Weight::Regular => &self.regular,
            Weight::Bold => &self.bold,
            Weight::Mono => &self.mono,
        }
    }
}

impl Face {
    fn parse(data: &'static [u8]) -> Option<Self> {
        let parsed = FontRef::new(data).ok()?;
        let font = Font::new(data.into(), 0)?;
        Some(Self {
            font,
            map: parsed.charmap(),
            metrics: parsed.glyph_metrics(Size::unscaled(), LocationRef::default()),
        })
    }

    fn glyph(&self, c: char) -> Option<Glyph> {
        let id = self.map.map(c)?;
        Some(Glyph {
            id: id.to_u32(),
            width: self.metrics.advance_width(id)? / self.font.units_per_em(),
        })
    }

    /// Writes by its code point each character that the font lacks, or that has no width.
    pub fn showable(&self, text: &str) -> String {
        let mut shown = String::new();
        for c in crate::inert::block(text).chars() {
            match c {
                '\n' => shown.push(c),
                '\t' => shown.push_str("    "),
                _ if self.glyph(c).is_some_and(|glyph| glyph.width > 0.0) => shown.push(c),
                _ => shown.extend(c.escape_unicode()),
            }
        }
        shown
    }

    pub fn width(&self, text: &str, size: f32) -> f32 {
        text.chars()
            .filter_map(|c| self.glyph(c))
            .map(|glyph| glyph.width * size)
            .sum()
    }

    pub fn glyphs(&self, text: &str) -> Vec<KrillaGlyph> {
        let mut glyphs = Vec::new();
        for (start, c) in text.char_indices() {
            let Some(glyph) = self.glyph(c) else {
                continue;
            };
            let id = GlyphId::new(glyph.id);
            let bytes = start..start + c.len_utf8();
            glyphs.push(KrillaGlyph::new(
                id,
                glyph.width,
                0.0,
                0.0,
                0.0,
                bytes,
                None,
            ));
        }
        glyphs
    }
}
