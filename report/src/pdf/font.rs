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

pub struct Fonts([Face; 3]);

impl Fonts {
    pub fn load() -> Option<Self> {
        let face = |data: &'static [u8]| {
            let parsed = FontRef::new(data).ok()?;
            let font = Font::new(data.into(), 0)?;
            Some(Face {
                font,
                map: parsed.charmap(),
                metrics: parsed.glyph_metrics(Size::unscaled(), LocationRef::default()),
            })
        };
        Some(Self([
            face(dejavu::sans::regular())?,
            face(dejavu::sans::bold())?,
            face(dejavu::sans_mono::regular())?,
        ]))
    }

    pub fn get(&self, weight: Weight) -> &Face {
        &self.0[weight as usize]
    }
}

impl Face {
    /// Its number and its width in ems.
    fn glyph(&self, c: char) -> Option<(u32, f32)> {
        let id = self.map.map(c)?;
        Some((
            id.to_u32(),
            self.metrics.advance_width(id)? / self.font.units_per_em(),
        ))
    }

    /// Writes by its code point each character that the font lacks, or that has no width.
    pub fn showable(&self, text: &str) -> String {
        let shown = |c: char| match self.glyph(c) {
            _ if c == '\n' => c.into(),
            _ if c == '\t' => "    ".into(),
            Some((_, width)) if width > 0.0 => c.to_string(),
            _ => c.escape_unicode().to_string(),
        };
        crate::inert::block(text).chars().map(shown).collect()
    }

    pub fn width(&self, text: &str, size: f32) -> f32 {
        text.chars()
            .filter_map(|c| self.glyph(c))
            .map(|(_, width)| width * size)
            .sum()
    }

    pub fn glyphs(&self, text: &str) -> Vec<KrillaGlyph> {
        let glyph = |(at, c): (usize, char)| {
            let (id, width) = self.glyph(c)?;
            Some(KrillaGlyph::new(
                GlyphId::new(id),
                width,
                0.0,
                0.0,
                0.0,
                at..at + c.len_utf8(),
                None,
            ))
        };
        text.char_indices().filter_map(glyph).collect()
    }
}
