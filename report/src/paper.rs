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
    inert::line(text.trim().replace('\n', "; ").as_str()).chars().map(escape).collect()
}

impl Table {
    fn latex(&self, title: &str) -> String {
        let row = |cells: &Vec<String>| format!("{} \\\\\n", cells.iter().map(|cell| latex(cell)).join(" & "));
        let (columns, head, body) =
            ("l".repeat(self.header.len()), row(&self.header), self.rows.iter().map(row).join(""));
        format!(
            "% {}\n\\begin{{tabular}}{{{columns}}}\n\\hline\n{head}\\hline\n{body}\\hline\n\\end{{tabular}}\n",
            latex(title)
        )
    }

    fn csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for cells in std::iter::once(&self.header).chain(&self.rows) {
            // Writing to memory cannot fail.
            let _ = writer.write_record(cells.iter().map(|cell| inert::cell(cell.trim()).into_owned()));
        }
        writer.into_inner().unwrap_or_default()
    }
}

impl Document {
    /// Each file's name and content. A name holds its title, so a scripted model's figures say so.
    pub fn figures(&self) -> Vec<(String, Vec<u8>)> {
        let (mut files, mut title, mut number) = (Vec::new(), "", 0);
        let mut name = |title: &str| {
            number += 1;
            let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            format!("{number:02}-{:.120}", words.map(str::to_lowercase).join("-"))
        };
        for block in &self.blocks {
            match block {
                Block::Part(text) | Block::Heading(text) => title = text,
                Block::Chart(chart) => files.push((name(&chart.title) + ".svg", chart.svg().into())),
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
