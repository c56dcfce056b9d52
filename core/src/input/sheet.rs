//! CSV and TSV as spreadsheets save them: any delimiter, title rows, blank rows.

use itertools::Itertools;

use super::prompts::{Listed, columns, names_text, plain};
use super::{InputError, Source};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// For a sheet of one column, whose texts may hold any of those unquoted. A `Source` holds no NUL.
const NO_DELIMITER: u8 = 0;
/// The header is among this many first rows that are not blank.
const HEADER_WITHIN: usize = 12;

struct Row {
    line: usize,
    cells: Vec<String>,
    /// A quote opens a cell and does not end it. The csv crate would drop it, or swallow the rows after it.
    misquoted: bool,
    /// A delimiter is followed by a space, as in a sentence.
    prose: bool,
}

#[derive(Clone, Copy)]
struct Dialect {
    delimiter: u8,
    quoting: bool,
}

impl Dialect {
    fn rows(self, text: &str) -> impl Iterator<Item = Row> {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .delimiter(self.delimiter)
            .quoting(self.quoting)
            .has_headers(false)
            .flexible(true);
        let mut reader = builder.from_reader(text.as_bytes());
        let mut record = csv::StringRecord::new();
        let mut line = 1;
        let rows = std::iter::from_fn(move || {
            let start = reader.position().byte() as usize;
            reader
                .read_record(&mut record)
                .ok()
                .filter(|found| *found)?;
            let raw = &text[start..reader.position().byte() as usize];
            let own = raw.trim_start_matches('\n');
            let first_line = line + raw.len() - own.len();
            line += raw.matches('\n').count();
            let cells = record.iter().map(|cell| cell.trim().to_owned()).collect();
            let prose = record.iter().skip(1).any(|cell| cell.starts_with(' '));
            Some(Row {
                line: first_line,
                cells,
                prose,
                misquoted: self.quoting && self.is_misquoted(own),
            })
        });
        rows.filter(|row| {
            row.cells
                .iter()
                .any(|cell| cell.bytes().any(|byte| !DELIMITERS.contains(&byte)))
        })
    }

    fn is_misquoted(self, raw: &str) -> bool {
        let delimiter = char::from(self.delimiter);
        let mut rest = raw.trim_end_matches('\n').replace("\"\"", "");
        loop {
            let after = match rest.strip_prefix('"').map(|quoted| quoted.split_once('"')) {
                Some(None) => return true,
                Some(Some((_, after)))
                    if !after
                        .split(delimiter)
                        .next()
                        .unwrap_or("")
                        .trim()
                        .is_empty() =>
                {
                    return true;
                }
                Some(Some((_, after))) => after,
                None => &rest,
            };
            let Some((_, next)) = after.split_once(delimiter) else {
                return false;
            };
            rest = next.into();
        }
    }
}

impl Source {
    pub(super) fn sheet(&self, column: Option<&str>) -> Result<Vec<Listed>, InputError> {
        let at = |line: usize| format!("{}:{line}", self.name);
        let number = column.and_then(|column| column.parse::<usize>().ok()?.checked_sub(1));
        let usual = if self.extension() == "tsv" {
            b'\t'
        } else {
            b','
        };
        let (delimiter, header) = match self.header(column).filter(|_| number.is_none()) {
            Some((delimiter, header)) => (
                if header.cells.len() == 1 {
                    NO_DELIMITER
                } else {
                    delimiter
                },
                Some(header),
            ),
            None => (usual, None),
        };
        let mut dialect = Dialect {
            delimiter,
            quoting: true,
        };
        // Many programs write TSV with no quoting at all.
        dialect.quoting = !((usual == b'\t' || delimiter == b'\t')
            && dialect.rows(&self.text).any(|row| row.misquoted));
        let mut rows = dialect.rows(&self.text).peekable();
        let (text, id) = match (header.as_ref(), number, rows.peek()) {
            (None, Some(number), _) => (number, None),
            (Some(row), ..) | (None, None, Some(row)) => {
                columns(&row.cells.iter().map(String::as_str).collect_vec(), column)
                    .map_err(|error| error.at(at(row.line)))?
            }
            (None, None, None) => return Ok(Vec::new()),
        };

        rows.next_if(|first| {
            header.is_none()
                && first
                    .cells
                    .get(text)
                    .is_some_and(|cell| names_text(cell, None))
        });
        let width = header
            .as_ref()
            .or(rows.peek())
            .map_or(0, |first| first.cells.len());
        // A header that comes again is from files that were joined.
        let is_data = |row: &Row| {
            header
                .as_ref()
                .is_none_or(|header| row.line > header.line && row.cells != header.cells)
        };
        let listed = rows.filter(is_data).map(
            |Row {
                 line,
                 mut cells,
                 misquoted,
                 prose,
             }| {
                if misquoted {
                    let fix = "put the whole cell in quotes, and double the quotes inside it";
                    return Err(
                        InputError::new("a quote opens a cell and does not end it", fix)
                            .at(at(line)),
                    );
                }
                if cells.iter().skip(width).any(|cell| !cell.is_empty())
                    || (prose && header.is_none())
                {
                    let fix = format!(
                        "put quotes around a text that holds `{}`",
                        char::from(delimiter).escape_default()
                    );
                    return Err(
                        InputError::new("this row has more cells than it should", fix).at(at(line)),
                    );
                }
                let mut take = |at: usize| {
                    cells
                        .get_mut(at)
                        .map(std::mem::take)
                        .filter(|cell| !cell.is_empty())
                };
                Ok(Listed {
                    line,
                    id: id.and_then(&mut take),
                    text: take(text).unwrap_or_default(),
                })
            },
        );
        listed.collect()
    }

    /// The first row that names the text's column. One with a single name, just above another, is a title.
    fn header(&self, column: Option<&str>) -> Option<(u8, Row)> {
        let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
        let found = DELIMITERS.into_iter().rev().filter_map(|delimiter| {
            let is_name = |cell: &String| {
                names_text(cell, column) && cell.bytes().all(|byte| !DELIMITERS.contains(&byte))
            };
            let is_header = |row: &Row| row.cells.iter().any(is_name);
            let mut rows = Dialect {
                delimiter,
                quoting: true,
            }
            .rows(&self.text)
            .take(HEADER_WITHIN);
            let mut widest_title = 1;
            let first = rows.find(|row| {
                widest_title = widest_title.max(if is_header(row) {
                    0
                } else {
                    filled(row) + usize::from(filled(row) > 1)
                });
                is_header(row)
            });
            // A row above that is just as full is the real header, and this one is data.
            let first = first.filter(|first| filled(first) >= widest_title)?;
            let has_id = |row: &Row| row.cells.iter().any(|cell| plain(cell) == "id");
            let below = rows.enumerate().find(|(gap, row)| {
                filled(&first) == 1 && is_header(row) && (*gap == 0 || has_id(row))
            });
            Some((delimiter, below.map_or(first, |(_, row)| row)))
        });
        found.max_by_key(|(_, row)| (filled(row), row.cells.len()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(name: &str, text: &str, column: Option<&str>) -> Result<Vec<String>, String> {
        let listed = Source::new(name, text)
            .prompts(column)
            .map_err(|error| error.to_string())?;
        Ok(listed
            .iter()
            .map(|row| format!("{} {}", row.id.as_deref().unwrap_or("-"), row.text))
            .collect())
    }

    #[test]
    fn sheets_as_people_save_them_read_alike() {
        for text in [
            "id,prompt\n1,\"Hi, \"\"you\"\"\"\n2,a;b\n",
            "sep=;\r\n ID ; Prompt \r\n\r\n1;\"Hi, \"\"you\"\"\"\r\n;\r\n2;\"a;b\"",
            "Prompts,,\nExported on Monday,,\n,,\nid,Prompt,\n1,\"Hi, \"\"you\"\"\",\nid,Prompt,\n2,a;b,\n",
            "Prompts\nid\tUser Input\n1\tHi, \"you\"\n2\ta;b\n",
            "note|text|id\nx|Hi, \"you\"|1\n|a;b|2\n",
        ] {
            assert_eq!(
                read("f.csv", text, None).unwrap(),
                ["1 Hi, \"you\"", "2 a;b"],
                "{text}"
            );
        }
    }

    #[test]
    fn nothing_of_a_text_is_lost_to_delimiters_or_quotes() {
        assert_eq!(
            read("f.csv", "prompt\nOne, two; three\n\"a\nb\"\n", None).unwrap(),
            ["- One, two; three", "- a\nb"]
        );
        assert_eq!(
            read("f.tsv", "id\ttext\n1\t\"Hi\" she said\n2\t\"open\n", None).unwrap(),
            ["1 \"Hi\" she said", "2 \"open"]
        );
        assert_eq!(
            read("f.csv", "a,b\nc,d\n", Some("2")).unwrap(),
            ["- b", "- d"]
        );
        assert_eq!(
            read("f.csv", "1,Hello\n2,Bye\n", Some("2")).unwrap(),
            ["- Hello", "- Bye"]
        );
        assert!(read("f.csv", "Hello, where is it?\n", Some("1")).is_err());
        assert_eq!(
            read("f.json", r#"{"body": "a", "tags": ["x"]}"#, Some("body")).unwrap(),
            ["- a"]
        );
    }

    #[test]
    fn what_is_ambiguous_is_refused_with_its_line() {
        for (text, error) in [
            (
                "id,prompt\n\n1,Hi, you\n",
                "f.csv:3: this row has more cells",
            ),
            (
                "id,prompt\n1,\"a\nb\"\n2,\"open\n3,swallowed\n",
                "f.csv:4: a quote opens",
            ),
            ("prompt\n\"Hi\" she said\n", "f.csv:2: a quote opens"),
            (
                "prompt,text\na,b\n",
                "f.csv:1: `prompt`, `text` could each be the text",
            ),
            ("a,b\nc,d\n", "f.csv:1: no column is named"),
            (
                "id,body,type\n1,Where is it?,question\n2,Thanks,praise\n",
                "f.csv:1: no column is named",
            ),
        ] {
            let found = read("f.csv", text, None).unwrap_err();
            assert!(found.starts_with(error), "{found}");
        }
    }

    proptest! {
            #![proptest_config(crate::seeded())]

            #[test]
            fn what_a_csv_writer_wrote_comes_back(
                texts in proptest::collection::vec("[a-cé\"][a-c,;|\t\n\" ]{0,12}[x-z]", 1..6),
                delimiter in proptest::sample::select(DELIMITERS.to_vec()),
                title: bool,
            ) {
                let mut writer = csv::WriterBuilder::new().delimiter(delimiter).flexible(true).from_writer(Vec::new());
                writer.write_record(if title { &["Our traffic"][..] } else { &["", ""] }).unwrap();
                writer.write_record(["Id", "Prompt"]).unwrap();
                texts.iter().for_each(|text| writer.write_record(["7", text]).unwrap());
                let file = String::from_utf8(writer.into_inner().unwrap()).unwrap();
                prop_assert_eq!(read("f.csv", &file, None).unwrap(), texts.iter().map(|text| format!("7 {text}")).collect_vec());
            }

            #[test]
            fn any_text_is_read_or_refused_at_a_line(text in "(prompt|id|[é,;\t\n\"\\[\\]{}: -]){0,30}") {
                for name in ["f.csv", "f.tsv", "f.txt", "f.json", "f.yaml"] {
                    let place = format!("{name}:");
    prop_assert!(read(name, &text, None).err().is_none_or(|error| error.starts_with(&place)));
                }
            }
        }
}
