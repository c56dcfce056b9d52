//! `--figures`: each chart as SVG and PDF, and each table as CSV and LaTeX.

use std::collections::HashMap;
use std::io;

use itertools::Itertools;
use textwrap::{Options, WordSplitter};

use crate::document::{Block, Document, Table};
use crate::figures::ABSENT;
use crate::inert;
use crate::title::Title;

/// The most letters on a line of a LaTeX cell, so that a table fits the width of a page.
const CELL_WIDTH: usize = 20;
/// The same for a cell of whole sentences.
const PROSE_WIDTH: usize = 48;
/// And for a heading, so that it does not widen a column of figures.
const HEADING_WIDTH: usize = 8;

/// The numbers in a rate or a difference, in the order that `numbers` gives them.
const PARTS: [&str; 6] = ["%", "hits", "trials", "low", "high", "inconclusive"];

fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '→' => "$\\to$".into(),
        // TeX would set these as opening quotes.
        '`' => String::new(),
        '[' | '*' => format!("{{{c}}}"),
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        _ => c.to_string(),
    };
    inert::line(text.trim()).chars().map(escape).collect()
}

/// A rate has its interval on a second line, and a long text is wrapped.
fn latex_cell(cell: &str, alignment: char, is_heading: bool) -> String {
    let cell = match numbers(cell) {
        Some(_) => cell.replacen(" [", "\n[", 1),
        None => cell.into(),
    };
    let width = match (is_heading, cell.contains(". ") || cell.contains(": ")) {
        (true, _) => HEADING_WIDTH,
        (false, true) => PROSE_WIDTH,
        (false, false) => CELL_WIDTH,
    };
    let options = Options::new(width)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(cell.trim(), options);
    let text = lines.iter().map(|line| latex(line)).join(" \\\\ ");
    match lines.len() {
        0 | 1 => text,
        _ => format!("\\begin{{tabular}}[t]{{@{{}}{alignment}@{{}}}}{text}\\end{{tabular}}"),
    }
}

impl Table {
    /// Figures stand on the right, and text on the left.
    fn alignment(&self, column: usize) -> char {
        let is_figure = |cell: &str| {
            cell.trim()
                .starts_with(|c: char| c.is_ascii_digit() || "+<".contains(c))
        };
        match self.rows.iter().any(|row| is_figure(&row[column])) && column > 0 {
            true => 'r',
            false => 'l',
        }
    }

    fn latex(&self, title: &Title) -> String {
        let alignments = (0..self.header.len())
            .map(|column| self.alignment(column))
            .collect_vec();
        let row = |cells: &Vec<String>, is_heading: bool| {
            let aligned = cells.iter().zip(&alignments);
            let cells = aligned
                .map(|(cell, side)| latex_cell(cell, *side, is_heading))
                .join(" & ");
            format!("{cells} \\\\")
        };
        let mut lines = vec![
            format!("% {}", latex(&title.text)),
            "% It needs \\usepackage{booktabs}.".into(),
            format!(
                "\\begin{{tabular}}{{@{{}}{}@{{}}}}",
                alignments.iter().join("")
            ),
            "\\toprule".into(),
            row(&self.header, true),
            "\\midrule".into(),
        ];
        lines.extend(self.rows.iter().map(|cells| row(cells, false)));
        lines.push("\\bottomrule".into());
        // A comment would not reach the paper's reader, who must know if a script gave the figures.
        if let Some(model) = &title.model {
            let columns = self.header.len();
            let note = format!("\\footnotesize Model: {}", latex(model));
            lines.push(format!("\\multicolumn{{{columns}}}{{l}}{{{note}}} \\\\"));
        }
        lines.push("\\end{tabular}\n".into());
        lines.join("\n")
    }

    /// A column of rates or differences becomes six of numbers. The last column names the model.
    fn csv(&self, title: &Title) -> Vec<u8> {
        let mut header = Vec::new();
        let mut records: Vec<Vec<String>> = vec![Vec::new(); self.rows.len()];
        for (column, name) in self.header.iter().enumerate() {
            let has_numbers = self.rows.iter().any(|row| numbers(&row[column]).is_some());
            if has_numbers {
                header.extend(PARTS.map(|part| format!("{name} {part}")));
            } else {
                header.push(name.clone());
            }
            for (record, row) in records.iter_mut().zip(&self.rows) {
                let cell = &row[column];
                if has_numbers {
                    record.extend(numbers(cell).unwrap_or_default());
                } else if cell == ABSENT {
                    record.push(String::new());
                } else {
                    record.push(inert::cell(cell.trim()).into_owned());
                }
            }
        }
        if let Some(model) = &title.model {
            header.push("measured with".into());
            for record in &mut records {
                record.push(inert::cell(model).into_owned());
            }
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        for record in std::iter::once(header).chain(records) {
            // Writing to memory cannot fail.
            _ = writer.write_record(record);
        }
        writer.into_inner().unwrap_or_default()
    }
}

/// The numbers of a rate or difference as `figures` writes it. The hits of a difference are those
/// up less those down. A share such as `<0.1` keeps its sign, without which it would be wrong.
pub(crate) fn numbers(cell: &str) -> Option<[String; 6]> {
    let (figure, below) = cell.split_once('\n').unwrap_or((cell, "0"));
    let [share, counts, low, high] = figure.split_whitespace().collect_array()?;
    let (hits, trials) = counts.split_once('/')?;
    let up_and_down = hits
        .strip_prefix('(')
        .and_then(|both| both.strip_suffix(')')?.split_once('-'));
    let hits: i64 = match up_and_down {
        Some((up, down)) => up.parse::<i64>().ok()?.checked_sub(down.parse().ok()?)?,
        None => hits.parse().ok()?,
    };
    let number = |text: &str| {
        let text = text.trim_matches(['+', '%', ',', ']']);
        text.trim_start_matches(['<', '>'])
            .parse::<f64>()
            .is_ok()
            .then(|| text.to_owned())
    };
    let low = low.strip_prefix('[')?;
    let inconclusive = below.split(' ').next()?;
    Some([
        number(share)?,
        hits.to_string(),
        number(trials)?,
        number(low)?,
        number(high)?,
        number(inconclusive)?,
    ])
}

/// Gives names that depend on nothing but what a figure shows.
#[derive(Default)]
struct FileNames {
    /// How often each name was given.
    uses: HashMap<String, usize>,
}

impl FileNames {
    fn stem(&mut self, title: &Title) -> String {
        let what = title.text.split(':').next().unwrap_or_default();
        let parts = [what]
            .into_iter()
            .chain(title.variant.iter().map(String::as_str));
        let stem = format!("{:.160}", parts.map(slug).join("."));
        let uses = self.uses.entry(stem.clone()).or_default();
        *uses += 1;
        match *uses {
            1 => stem,
            number => format!("{stem}.{number}"),
        }
    }
}

fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .join("-")
}

impl Document {
    /// Each file's name and content.
    pub fn figures(&self) -> io::Result<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        let mut names = FileNames::default();
        let mut title = Title::default();
        for block in &self.blocks {
            match block {
                Block::Part(text) => title = text.into(),
                Block::Heading(heading) => title = heading.clone(),
                Block::Chart(chart) => {
                    let stem = names.stem(&chart.title);
                    let svg = chart.svg().into_string();
                    files.push((format!("{stem}.svg"), svg.into_bytes()));
                    #[cfg(feature = "pdf")]
                    files.push((format!("{stem}.pdf"), chart.pdf()?));
                }
                Block::Table(table) => {
                    let stem = names.stem(&title);
                    files.push((format!("{stem}.csv"), table.csv(&title)));
                    files.push((format!("{stem}.tex"), table.latex(&title).into_bytes()));
                }
                _ => {}
            }
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use tripline_results::stats::Rate;

    use super::*;
    use crate::figures::rate;

    #[test]
    fn a_cell_keeps_its_bounds_and_its_inconclusive_trials() {
        let cells = [
            rate(Rate::wilson(1, 5000, 0)),
            rate(Rate::wilson(2, 5, 5)),
            "+15.0 (4-1)/20 [-8.1, 35.4]".into(),
        ];
        let found = cells.map(|cell| numbers(&cell).unwrap().join(" "));
        assert_eq!(
            found,
            [
                "<0.1 1 5000 <0.1 0.1 0",
                "40.0 2 5 11.8 76.9 5",
                "15.0 3 20 -8.1 35.4 0"
            ]
        );
    }
}
