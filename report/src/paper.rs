//! `--figures`: each chart as SVG, and each table as CSV and LaTeX.

use itertools::Itertools;

use crate::document::{Block, Document, Table};
use crate::inert;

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
            format!(
                "{} \\\\\n",
                cells.iter().map(|cell| latex(cell)).join(" & ")
            )
        };
        let columns = "l".repeat(self.header.len());
        let head = row(&self.header);
        let body = self.rows.iter().map(row).join("");
        format!(
            "% {}\n\\begin{{tabular}}{{{columns}}}\n\\hline\n{head}\\hline\n{body}\\hline\n\\end{{tabular}}\n",
            latex(title)
        )
    }

    /// A column of rates or differences becomes six of numbers.
    fn csv(&self) -> Vec<u8> {
        let is_split = |at: usize| self.rows.iter().any(|cells| numbers(&cells[at]).is_some());
        let split = (0..self.header.len()).map(is_split).collect_vec();
        let head = self
            .header
            .iter()
            .zip(&split)
            .flat_map(|(name, split)| match split {
                true => ["%", "hits", "trials", "low", "high", "inconclusive"]
                    .map(|part| format!("{name} {part}"))
                    .into(),
                false => vec![name.clone()],
            });
        let cell = |(text, split): (&String, &bool)| match split {
            true => numbers(text).unwrap_or_default().into(),
            false => vec![inert::cell(text.trim()).into_owned()],
        };
        let rows = self
            .rows
            .iter()
            .map(|cells| cells.iter().zip(&split).flat_map(cell).collect_vec());
        let mut writer = csv::Writer::from_writer(Vec::new());
        // Writing to memory cannot fail.
        std::iter::once(head.collect_vec())
            .chain(rows)
            .for_each(|cells| _ = writer.write_record(cells));
        writer.into_inner().unwrap_or_default()
    }
}

/// The numbers of a rate or difference as `figures` writes it. The hits of a difference are those
/// up less those down. A share such as `<0.1` keeps its sign, without which it would be wrong.
fn numbers(cell: &str) -> Option<[String; 6]> {
    let (figure, below) = cell.split_once('\n').unwrap_or((cell, "0"));
    let [share, counts, low, high] = figure.split_whitespace().collect_array()?;
    let (hits, trials) = counts.split_once('/')?;
    let hits: i64 = match hits
        .strip_prefix('(')
        .and_then(|both| both.strip_suffix(')')?.split_once('-'))
    {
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

impl Document {
    /// Each file's name and content. A name holds its title, so a scripted model's figures say so.
    pub fn figures(&self) -> Vec<(String, Vec<u8>)> {
        let mut files = Vec::new();
        let mut title = "";
        let mut number = 0;
        let mut name = |title: &str| {
            number += 1;
            let words = title
                .split(|c: char| !c.is_ascii_alphanumeric())
                .filter(|word| !word.is_empty());
            format!(
                "{number:02}-{:.120}",
                words.map(str::to_lowercase).join("-")
            )
        };
        for block in &self.blocks {
            match block {
                Block::Part(text) | Block::Heading(text) => title = text,
                Block::Chart(chart) => files.push((
                    name(&chart.title) + ".svg",
                    chart.svg().into_string().into(),
                )),
                Block::Table(table) => {
                    let name = name(title);
                    files.extend([
                        (format!("{name}.csv"), table.csv()),
                        (format!("{name}.tex"), table.latex(title).into()),
                    ]);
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
