//! `--figures`: each chart as SVG, and each table as CSV and LaTeX.

use itertools::Itertools;

use crate::document::{Block, Document, Table};
use crate::inert;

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
        '[' | '*' => format!("{{{c}}}"),
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        _ => c.to_string(),
    };
    inert::line(text.trim().replace('\n', "; ").as_str())
        .chars()
        .map(escape)
        .collect()
}

impl Table {
    fn latex(&self, title: &str) -> String {
        let row = |cells: &Vec<String>| {
            let cells = cells.iter().map(|cell| latex(cell)).join(" & ");
            format!("{cells} \\\\\n")
        };
        let columns = "l".repeat(self.header.len());
        let head = row(&self.header);
        let body = self.rows.iter().map(row).join("");
        format!(
            "% {}\n\
             \\begin{{tabular}}{{{columns}}}\n\
             \\hline\n{head}\\hline\n{body}\\hline\n\
             \\end{{tabular}}\n",
            latex(title)
        )
    }

    /// A column of rates or differences becomes six of numbers.
    fn csv(&self) -> Vec<u8> {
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
                } else {
                    record.push(inert::cell(cell.trim()).into_owned());
                }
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
fn numbers(cell: &str) -> Option<[String; 6]> {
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

fn file_stem(number: usize, title: &str) -> String {
    let words = title
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .join("-");
    format!("{number:02}-{words:.120}")
}

impl Document {
    /// Each file's name and content. A name holds its title, so a scripted model's figures say so.
    pub fn figures(&self) -> Vec<(String, Vec<u8>)> {
        let mut files = Vec::new();
        let mut title = "";
        let mut number = 0;
        for block in &self.blocks {
            match block {
                Block::Part(text) | Block::Heading(text) => title = text,
                Block::Chart(chart) => {
                    number += 1;
                    let stem = file_stem(number, &chart.title);
                    let svg = chart.svg().into_string();
                    files.push((format!("{stem}.svg"), svg.into_bytes()));
                }
                Block::Table(table) => {
                    number += 1;
                    let stem = file_stem(number, title);
                    files.push((format!("{stem}.csv"), table.csv()));
                    files.push((format!("{stem}.tex"), table.latex(title).into_bytes()));
                }
                _ => {}
            }
        }
        files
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
