//! Lays a document out on A4 pages.

use itertools::Itertools;

use super::font::{Face, Fonts, Weight};
use crate::chart::{self, Anchor, Chart, Ink, Shape};
use crate::document::{Block, Line, LineKind, Mark, Table};
use crate::inert;
use crate::sentence::Sentence;

pub const PAGE_WIDTH: f32 = 595.0;
pub const PAGE_HEIGHT: f32 = 842.0;
pub const MARGIN: f32 = 48.0;
const WIDTH: f32 = PAGE_WIDTH - 2.0 * MARGIN;
const BOTTOM: f32 = PAGE_HEIGHT - MARGIN - 8.0;
/// The height of a line, as a multiple of its font's size.
const LEADING: f32 = 1.42;
/// At this scale a chart's labels are as large as the text around it.
const CHART_SCALE: f32 = 0.75;
const COLUMN_GAP: f32 = 9.0;

const PAYLOAD_HIGHLIGHT: [u8; 3] = [0xff, 0xe2, 0xc2];
const CANARY_HIGHLIGHT: [u8; 3] = [0xcf, 0xe8, 0xfa];

const TITLE: Style = Style::new(Weight::Bold, 20.0, Ink::Text);
const SUBTITLE: Style = Style::new(Weight::Regular, 9.0, Ink::Faint);
const PART: Style = Style::new(Weight::Bold, 14.0, Ink::Text);
const HEADING: Style = Style::new(Weight::Bold, 9.5, Ink::Text);
const HEADLINE: Style = Style::new(Weight::Bold, 11.0, Ink::Text);
const COMMAND: Style = Style::new(Weight::Mono, 8.0, Ink::Text);
const WARNING: Style = Style::new(Weight::Bold, 9.0, Ink::Text);
const BODY: Style = Style::new(Weight::Regular, 9.0, Ink::Text);

#[derive(Clone, Copy)]
pub struct Style {
    pub weight: Weight,
    pub size: f32,
    pub ink: Ink,
}

impl Style {
    pub const fn new(weight: Weight, size: f32, ink: Ink) -> Self {
        Self { weight, size, ink }
    }

    fn line_height(self) -> f32 {
        self.size * LEADING
    }
}

pub enum Item {
    /// The point is where the text's baseline starts.
    Text([f32; 2], String, Style),
    /// Left, top, width and height, and a colour.
    Bar([f32; 4], [u8; 3]),
    /// A centre, a radius and a colour.
    Dot([f32; 2], f32, [u8; 3]),
}

/// Where a part starts, for the PDF's outline.
pub struct Bookmark {
    pub title: String,
    pub page: usize,
    pub y: f32,
}

pub struct Layout<'a> {
    fonts: &'a Fonts,
    pub pages: Vec<Vec<Item>>,
    pub bookmarks: Vec<Bookmark>,
    /// How far down the last page the next line goes.
    y: f32,
}

type Pieces = Vec<(Mark, String)>;

/// Cuts after spaces and commas, and inside a word only when it is wider than a line.
fn unbreakable_parts<'t>(text: &'t str, face: &Face, size: f32, width: f32) -> Vec<&'t str> {
    let mut parts = Vec::new();
    for word in text.split_inclusive([' ', ',', '\n']) {
        if face.width(word.trim_end(), size) > width + 0.01 {
            parts.extend(word.split_inclusive(|_: char| true));
        } else {
            parts.push(word);
        }
    }
    parts
}

/// Adds `text` to the end of a line, as part of its last piece if that has the same mark.
fn append(line: &mut Pieces, mark: Mark, text: &str) {
    match line.last_mut() {
        Some((last_mark, so_far)) if *last_mark == mark => so_far.push_str(text),
        _ => line.push((mark, text.to_owned())),
    }
}

impl<'a> Layout<'a> {
    pub fn new(fonts: &'a Fonts, title: &str, subtitle: &str) -> Self {
        let mut layout = Self {
            fonts,
            pages: vec![Vec::new()],
            bookmarks: Vec::new(),
            y: MARGIN,
        };
        layout.paragraph(title, TITLE, 0.0);
        layout.paragraph(subtitle, SUBTITLE, 0.0);
        layout
    }

    fn put(&mut self, item: Item) {
        if let Some(page) = self.pages.last_mut() {
            page.push(item);
        }
    }

    /// Starts a new page unless `height` fits on this one. Returns whether it started one.
    fn make_room(&mut self, height: f32) -> bool {
        let is_full = self.y + height > BOTTOM && self.y > MARGIN;
        if is_full {
            self.pages.push(Vec::new());
            self.y = MARGIN;
        }
        is_full
    }

    fn wrap(&self, pieces: &[(Mark, String)], style: Style, width: f32) -> Vec<Pieces> {
        let face = self.fonts.get(style.weight);
        let mut lines = Vec::new();
        let mut line = Pieces::new();
        let mut used = 0.0;
        for (mark, text) in pieces {
            let text = face.showable(text);
            for word in unbreakable_parts(&text, face, style.size, width) {
                if used > 0.0 && used + face.width(word.trim_end(), style.size) > width + 0.01 {
                    used = 0.0;
                    lines.push(std::mem::take(&mut line));
                }
                used += face.width(word, style.size);
                append(&mut line, *mark, word.trim_end_matches('\n'));
                if word.ends_with('\n') {
                    used = 0.0;
                    lines.push(std::mem::take(&mut line));
                }
            }
        }
        lines.push(line);
        lines
    }

    fn line(&mut self, pieces: Pieces, style: Style, mut x: f32) {
        for (mark, text) in pieces {
            let width = self.fonts.get(style.weight).width(&text, style.size);
            let area = [x, self.y, width, style.line_height()];
            match mark {
                Mark::Plain => {}
                Mark::Payload => self.put(Item::Bar(area, PAYLOAD_HIGHLIGHT)),
                Mark::Canary => self.put(Item::Bar(area, CANARY_HIGHLIGHT)),
            }
            self.put(Item::Text([x, self.y + style.size * 1.05], text, style));
            x += width;
        }
    }

    /// Sets text over as many lines and pages as it takes. `bar` is drawn down its left side.
    fn flow(&mut self, pieces: &[(Mark, String)], style: Style, indent: f32, bar: Option<Ink>) {
        let height = style.line_height();
        for line in self.wrap(pieces, style, WIDTH - indent) {
            self.make_room(height);
            if let Some(ink) = bar {
                let area = [MARGIN + indent - 6.0, self.y, 2.0, height];
                self.put(Item::Bar(area, ink.rgb()));
            }
            self.line(line, style, MARGIN + indent);
            self.y += height;
        }
    }

    fn paragraph(&mut self, text: &str, style: Style, indent: f32) {
        let text = inert::line(text).into_owned();
        self.flow(&[(Mark::Plain, text)], style, indent, None);
        self.y += 4.0;
    }

    pub fn block(&mut self, block: &Block) {
        match block {
            Block::Part(title) => self.part(title),
            Block::Heading(title) => self.heading(&title.text),
            Block::Headline(text, _) => self.paragraph(text, HEADLINE, 0.0),
            Block::Text(sentence) => self.paragraph(&sentence.text, BODY, 0.0),
            Block::Command(command) => self.paragraph(command, COMMAND, 11.0),
            Block::Warning(text) => self.warning(text),
            Block::List(items) => self.list(items),
            Block::Table(table) => self.table(table),
            Block::Chart(chart) => self.chart(chart),
            Block::Trace { lines, .. } => {
                for line in lines {
                    self.trace_line(line);
                }
            }
        }
    }

    fn part(&mut self, title: &str) {
        self.y += 16.0;
        self.make_room(150.0);
        self.bookmarks.push(Bookmark {
            title: title.to_owned(),
            page: self.pages.len() - 1,
            y: self.y,
        });
        self.paragraph(title, PART, 0.0);
        let underline = [MARGIN, self.y - 2.0, WIDTH, 1.2];
        self.put(Item::Bar(underline, Ink::Rule.rgb()));
        self.y += 5.0;
    }

    fn heading(&mut self, text: &str) {
        self.y += 9.0;
        self.make_room(80.0);
        self.paragraph(text, HEADING, 0.0);
    }

    fn warning(&mut self, text: &str) {
        let text = format!("Warning: {}", inert::line(text));
        self.flow(&[(Mark::Plain, text)], WARNING, 8.0, Some(Ink::First));
        self.y += 6.0;
    }

    fn list(&mut self, items: &[Sentence]) {
        for item in items {
            self.make_room(BODY.line_height());
            self.line(vec![(Mark::Plain, "•".into())], BODY, MARGIN);
            self.paragraph(&item.text, BODY, 11.0);
        }
    }

    fn trace_line(&mut self, line: &Line) {
        let (ink, indent, bar) = match line.kind {
            LineKind::Quote => (Ink::Text, 14.0, Some(Ink::Rule)),
            LineKind::Remark => (Ink::Faint, 8.0, None),
            LineKind::Action => (Ink::Second, 8.0, None),
            LineKind::Effect => (Ink::First, 8.0, None),
            LineKind::Breach => (Ink::First, 14.0, Some(Ink::First)),
            _ => (Ink::Text, 0.0, None),
        };
        if line.kind.starts_turn() {
            self.y += 4.0;
        }
        // Only a quote may have several lines, so that no text can pass for a step.
        let mut pieces = line.pieces.clone();
        if line.kind != LineKind::Quote {
            for (_, text) in &mut pieces {
                *text = inert::line(text.as_str()).into_owned();
            }
        }
        self.flow(&pieces, Style::new(Weight::Mono, 7.0, ink), indent, bar);
    }

    /// The width at which no cell of the column wraps, and no word of its heading is cut.
    fn natural_width(&self, table: &Table, column: usize, size: f32) -> f32 {
        let regular = self.fonts.get(Weight::Regular);
        let bold = self.fonts.get(Weight::Bold);
        let cells = table
            .rows
            .iter()
            .flat_map(|cells| cells[column].trim().lines())
            .map(|text| regular.width(&regular.showable(text), size));
        let heading = table.header[column]
            .split(' ')
            .map(|word| bold.width(word, size));
        cells.chain(heading).fold(0.0, f32::max) + COLUMN_GAP
    }

    /// Narrow columns keep their width, and wide ones share the rest.
    fn column_widths(&self, table: &Table, size: f32) -> Vec<f32> {
        let columns = table.header.len();
        let mut widths = (0..columns)
            .map(|column| self.natural_width(table, column, size))
            .collect_vec();
        let narrowest_first = (0..columns)
            .sorted_by(|a, b| widths[*a].total_cmp(&widths[*b]))
            .collect_vec();
        let mut room = WIDTH;
        for (done, column) in narrowest_first.into_iter().enumerate() {
            let fair_share = room / (columns - done) as f32;
            widths[column] = widths[column].min(fair_share);
            room -= widths[column];
        }
        let spare = room / columns as f32;
        widths.into_iter().map(|width| width + spare).collect()
    }

    fn table(&mut self, table: &Table) {
        let size = if table.header.len() > 5 { 6.2 } else { 7.6 };
        let widths = self.column_widths(table, size);
        let head = Style::new(Weight::Bold, size, Ink::Faint);
        let body = Style::new(Weight::Regular, size, Ink::Text);
        self.make_room(50.0);
        self.row(&table.header, &widths, head, None);
        for cells in &table.rows {
            self.row(cells, &widths, body, Some((&table.header, head)));
        }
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
        let mut wrapped = Vec::new();
        for (cell, width) in cells.iter().zip(widths) {
            let pieces = [(Mark::Plain, cell.trim().to_owned())];
            wrapped.push(self.wrap(&pieces, style, width - COLUMN_GAP));
        }
        let line_count = wrapped.iter().map(Vec::len).max().unwrap_or(1);
        for index in 0..line_count {
            // A row stays on one page, unless it is too tall for that.
            let kept_together = if index == 0 { line_count.min(12) } else { 1 };
            let is_new_page = self.make_room(kept_together as f32 * style.size * LEADING + 4.0);
            if is_new_page && let Some((names, header_style)) = header {
                self.row(names, widths, header_style, None);
            }
            if index == 0 {
                self.y += 2.0;
            }
            let mut x = MARGIN;
            for (lines, width) in wrapped.iter().zip(widths) {
                if let Some(line) = lines.get(index) {
                    self.line(line.clone(), style, x);
                }
                x += width;
            }
            self.y += style.line_height();
        }
        self.y += 2.0;
        self.put(Item::Bar([MARGIN, self.y, WIDTH, 0.4], Ink::Rule.rgb()));
    }

    fn chart(&mut self, chart: &Chart) {
        let fitting = (WIDTH / chart.width).min((BOTTOM - MARGIN) / chart.height);
        let scale = fitting.min(CHART_SCALE);
        self.y += 10.0;
        self.make_room(chart.height * scale);
        for item in chart_items(chart, self.fonts, [MARGIN, self.y], scale) {
            self.put(item);
        }
        self.y += chart.height * scale + 6.0;
    }
}

/// A chart's shapes in a page's coordinates, with its top left corner at `corner`.
pub fn chart_items(chart: &Chart, fonts: &Fonts, corner: [f32; 2], scale: f32) -> Vec<Item> {
    let place = |[x, y]: [f32; 2]| [corner[0] + x * scale, corner[1] + y * scale];
    let item = |shape: &Shape| match shape {
        Shape::Bar([x, y, width, height], ink) => {
            let [x, y] = place([*x, *y]);
            Item::Bar([x, y, width * scale, height * scale], ink.rgb())
        }
        Shape::Dot(centre, ink) => Item::Dot(place(*centre), chart::DOT * scale, ink.rgb()),
        Shape::Label(point, text, anchor, ink) => {
            let [x, y] = place(*point);
            let size = chart::FONT_SIZE * scale * 0.92;
            let face = fonts.get(Weight::Regular);
            let text = face.showable(&inert::line(text));
            let share_before_point: f32 = match anchor {
                Anchor::Start => 0.0,
                Anchor::Middle => 0.5,
                Anchor::End => 1.0,
            };
            let start = x - share_before_point * face.width(&text, size);
            Item::Text([start, y], text, Style::new(Weight::Regular, size, *ink))
        }
    };
    chart.shapes.iter().map(item).collect()
}
