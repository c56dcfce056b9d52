//! Lays a document out on A4 pages.

use itertools::Itertools;

use super::font::{Fonts, Weight};
use crate::chart::{self, Anchor, Chart, Ink, Shape};
use crate::document::{Block, Line, LineKind, Mark, Table};
use crate::inert;

pub const PAGE: [f32; 2] = [595.0, 842.0];
pub const MARGIN: f32 = 48.0;
const WIDTH: f32 = PAGE[0] - 2.0 * MARGIN;
const BOTTOM: f32 = PAGE[1] - MARGIN - 8.0;
const LEADING: f32 = 1.42;
const GAP: f32 = 9.0;

#[derive(Clone, Copy)]
pub struct Style(pub Weight, pub f32, pub Ink);

const BODY: Style = Style(Weight::Regular, 9.0, Ink::Text);

pub enum Item {
    /// At its baseline's start.
    Text([f32; 2], String, Style),
    Bar([f32; 4], [u8; 3]),
    Dot([f32; 2], f32, [u8; 3]),
}

pub struct Layout<'a> {
    fonts: &'a Fonts,
    pub pages: Vec<Vec<Item>>,
    /// Each part's title, page and height.
    pub parts: Vec<(String, usize, f32)>,
    y: f32,
}

type Pieces = Vec<(Mark, String)>;

impl<'a> Layout<'a> {
    pub fn new(fonts: &'a Fonts, title: &str, subtitle: &str) -> Self {
        let mut layout = Self {
            fonts,
            pages: vec![Vec::new()],
            parts: Vec::new(),
            y: MARGIN,
        };
        layout.paragraph(title, Style(Weight::Bold, 20.0, Ink::Text), 0.0);
        layout.paragraph(subtitle, Style(Weight::Regular, 9.0, Ink::Faint), 0.0);
        layout
    }

    fn put(&mut self, item: Item) {
        self.pages
            .last_mut()
            .into_iter()
            .zip([item])
            .for_each(|(page, item)| page.push(item));
    }

    /// Starts a page unless `height` fits on this one, and says whether it did.
    fn need(&mut self, height: f32) -> bool {
        let is_full = self.y + height > BOTTOM && self.y > MARGIN;
        if is_full {
            self.pages.push(Vec::new());
            self.y = MARGIN;
        }
        is_full
    }

    /// Breaks after spaces and commas, and inside a word only when it is wider than a line.
    fn wrap(
        &self,
        pieces: &[(Mark, String)],
        Style(weight, size, _): Style,
        width: f32,
    ) -> Vec<Pieces> {
        let face = self.fonts.get(weight);
        let mut lines = vec![Pieces::new()];
        let mut used = 0.0;
        for (mark, text) in pieces {
            let text = face.showable(text);
            let words = text.split_inclusive([' ', ',', '\n']).flat_map(|word| {
                match face.width(word.trim_end(), size) > width + 0.01 {
                    true => word.split_inclusive(|_| true).collect(),
                    false => vec![word],
                }
            });
            for word in words {
                if used > 0.0 && used + face.width(word.trim_end(), size) > width + 0.01 {
                    used = 0.0;
                    lines.push(Pieces::new());
                }
                used += face.width(word, size);
                let Some(line) = lines.last_mut() else { break };
                match line.last_mut().filter(|(last, _)| last == mark) {
                    Some((_, so_far)) => so_far.push_str(word.trim_end_matches('\n')),
                    None => line.push((*mark, word.trim_end_matches('\n').into())),
                }
                if word.ends_with('\n') {
                    used = 0.0;
                    lines.push(Pieces::new());
                }
            }
        }
        lines
    }

    fn line(&mut self, pieces: Pieces, style @ Style(weight, size, _): Style, mut x: f32) {
        for (mark, text) in pieces {
            let width = self.fonts.get(weight).width(&text, size);
            if mark != Mark::Plain {
                let colour = if mark == Mark::Payload {
                    [0xff, 0xe2, 0xc2]
                } else {
                    [0xcf, 0xe8, 0xfa]
                };
                self.put(Item::Bar([x, self.y, width, size * LEADING], colour));
            }
            self.put(Item::Text([x, self.y + size * 1.05], text, style));
            x += width;
        }
    }

    /// `bar` is drawn down its left side.
    fn flow(&mut self, pieces: &[(Mark, String)], style: Style, indent: f32, bar: Option<Ink>) {
        for line in self.wrap(pieces, style, WIDTH - indent) {
            self.need(style.1 * LEADING);
            bar.into_iter().for_each(|ink| {
                self.put(Item::Bar(
                    [MARGIN + indent - 6.0, self.y, 2.0, style.1 * LEADING],
                    ink.rgb(),
                ))
            });
            self.line(line, style, MARGIN + indent);
            self.y += style.1 * LEADING;
        }
    }

    fn paragraph(&mut self, text: &str, style: Style, indent: f32) {
        self.flow(
            &[(Mark::Plain, inert::line(text).into())],
            style,
            indent,
            None,
        );
        self.y += 4.0;
    }

    pub fn block(&mut self, block: &Block) {
        match block {
            Block::Part(text) => {
                self.y += 16.0;
                self.need(150.0);
                self.parts
                    .push((text.clone(), self.pages.len() - 1, self.y));
                self.paragraph(text, Style(Weight::Bold, 14.0, Ink::Text), 0.0);
                self.put(Item::Bar(
                    [MARGIN, self.y - 2.0, WIDTH, 1.2],
                    Ink::Rule.rgb(),
                ));
                self.y += 5.0;
            }
            Block::Heading(text) => {
                self.y += 9.0;
                self.need(80.0);
                self.paragraph(text, Style(Weight::Bold, 9.5, Ink::Text), 0.0);
            }
            Block::Text(text) => self.paragraph(text, BODY, 0.0),
            Block::Warning(text) => {
                self.flow(
                    &[(Mark::Plain, format!("Warning: {}", inert::line(text)))],
                    Style(Weight::Bold, 9.0, Ink::Text),
                    8.0,
                    Some(Ink::First),
                );
                self.y += 6.0;
            }
            Block::List(items) => items.iter().for_each(|item| {
                self.need(BODY.1 * LEADING);
                self.line(vec![(Mark::Plain, "•".into())], BODY, MARGIN);
                self.paragraph(item, BODY, 11.0);
            }),
            Block::Table(table) => self.table(table),
            Block::Chart(chart) => self.chart(chart),
            Block::Trace { lines, .. } => lines.iter().for_each(|line| self.trace(line)),
        }
    }

    fn trace(&mut self, Line { kind, pieces }: &Line) {
        let (ink, indent, bar) = match kind {
            LineKind::Field | LineKind::Step => (Ink::Text, 0.0, None),
            LineKind::Quote => (Ink::Text, 14.0, Some(Ink::Rule)),
            LineKind::Remark => (Ink::Faint, 8.0, None),
            LineKind::Action => (Ink::Second, 8.0, None),
            LineKind::Effect => (Ink::First, 8.0, None),
        };
        self.y += if *kind == LineKind::Step { 4.0 } else { 0.0 };
        let one_line = |(mark, text): &(Mark, String)| {
            (
                *mark,
                if bar.is_some() {
                    text.clone()
                } else {
                    inert::line(text).into()
                },
            )
        };
        self.flow(
            &pieces.iter().map(one_line).collect_vec(),
            Style(Weight::Mono, 7.0, ink),
            indent,
            bar,
        );
    }

    /// Narrow columns keep their width, and wide ones share the rest.
    fn columns(&self, table: &Table, size: f32) -> Vec<f32> {
        let widest = |column: usize| {
            let face = self.fonts.get(Weight::Regular);
            let cells = table
                .rows
                .iter()
                .flat_map(|cells| cells[column].trim().lines())
                .map(|text| face.width(&face.showable(text), size));
            let head = table.header[column]
                .split(' ')
                .map(|word| self.fonts.get(Weight::Bold).width(word, size));
            cells.chain(head).fold(0.0, f32::max) + GAP
        };
        let mut widths = (0..table.header.len()).map(widest).collect_vec();
        let mut room = WIDTH;
        let order = (0..widths.len())
            .sorted_by(|a, b| widths[*a].total_cmp(&widths[*b]))
            .collect_vec();
        for (done, &column) in order.iter().enumerate() {
            widths[column] = widths[column].min(room / (order.len() - done) as f32);
            room -= widths[column];
        }
        let spare = room / widths.len() as f32;
        widths.into_iter().map(|width| width + spare).collect()
    }

    fn table(&mut self, table: &Table) {
        let size = if table.header.len() > 5 { 6.2 } else { 7.6 };
        let widths = self.columns(table, size);
        let head = Style(Weight::Bold, size, Ink::Faint);
        self.need(50.0);
        self.row(&table.header, &widths, head, None);
        table.rows.iter().for_each(|cells| {
            self.row(
                cells,
                &widths,
                Style(Weight::Regular, size, Ink::Text),
                Some((&table.header, head)),
            )
        });
        self.y += 7.0;
    }

    /// `header` comes again at the top of each new page.
    fn row(
        &mut self,
        cells: &[String],
        widths: &[f32],
        style: Style,
        header: Option<(&[String], Style)>,
    ) {
        let wrapped = cells.iter().zip(widths).map(|(cell, width)| {
            self.wrap(&[(Mark::Plain, cell.trim().into())], style, width - GAP)
                .into_iter()
        });
        let mut wrapped = wrapped.collect_vec();
        let lines = wrapped
            .iter()
            .map(ExactSizeIterator::len)
            .max()
            .unwrap_or(1);
        for at in 0..lines {
            // A row stays on one page, unless it is too tall for that.
            let kept_together = if at == 0 { lines.min(12) } else { 1 };
            if let (true, Some((cells, style))) = (
                self.need(kept_together as f32 * style.1 * LEADING + 4.0),
                header,
            ) {
                self.row(cells, widths, style, None);
            }
            self.y += if at == 0 { 2.0 } else { 0.0 };
            let mut x = MARGIN;
            for (cell, width) in wrapped.iter_mut().zip(widths) {
                self.line(cell.next().unwrap_or_default(), style, x);
                x += width;
            }
            self.y += style.1 * LEADING;
        }
        self.y += 2.0;
        self.put(Item::Bar([MARGIN, self.y, WIDTH, 0.4], Ink::Rule.rgb()));
    }

    fn chart(&mut self, chart: &Chart) {
        let scale = (WIDTH / chart::WIDTH).min((BOTTOM - MARGIN) / chart.height);
        self.y += 10.0;
        self.need(chart.height * scale);
        let top = self.y;
        let size = chart::FONT_SIZE * scale * 0.92;
        let face = self.fonts.get(Weight::Regular);
        let place = |[x, y]: [f32; 2]| [MARGIN + x * scale, top + y * scale];
        for shape in &chart.shapes {
            self.put(match shape {
                Shape::Bar([x, y, width, height], ink) => {
                    let [x, y] = place([*x, *y]);
                    Item::Bar([x, y, width * scale, height * scale], ink.rgb())
                }
                Shape::Dot(centre, ink) => Item::Dot(place(*centre), chart::DOT * scale, ink.rgb()),
                Shape::Label(at, text, anchor, ink) => {
                    let [x, y] = place(*at);
                    let text = face.showable(&inert::line(text));
                    let back = [(Anchor::Middle, 0.5), (Anchor::End, 1.0)]
                        .iter()
                        .find(|own| own.0 == *anchor)
                        .map_or(0.0, |own| own.1);
                    Item::Text(
                        [x - back * face.width(&text, size), y],
                        text,
                        Style(Weight::Regular, size, *ink),
                    )
                }
            });
        }
        self.y += chart.height * scale + 6.0;
    }
}
