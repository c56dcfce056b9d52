//! CSV and TSV as spreadsheets save them: any delimiter, title rows, blank rows.

use itertools::Itertools;

use super::prompts::{Columns, Listed, names_text};
use super::rows::{DELIMITERS, Dialect, Row};
use super::{InputError, Source};

/// For a sheet of one column, whose texts may hold unquoted delimiters. A `Source` holds no NUL.
const NO_DELIMITER: u8 = 0;
/// The header is among this many first rows that are not blank.
const HEADER_WITHIN: usize = 12;

/// The row that names the columns, and the delimiter that split it.
struct Header {
    delimiter: u8,
    row: Row,
}

impl Header {
    /// Tries every delimiter, and takes the one that gives the most names. The earlier in
    /// `DELIMITERS` wins a tie.
    fn find(text: &str, column: Option<&str>) -> Option<Self> {
        DELIMITERS
            .into_iter()
            .rev()
            .filter_map(|delimiter| Self::find_with(delimiter, text, column))
            .max_by_key(|header| (header.row.filled_cells(), header.row.cells.len()))
    }

    /// The first row that names the text's column, unless that row is data or a title.
    fn find_with(delimiter: u8, text: &str, column: Option<&str>) -> Option<Self> {
        let mut rows = Dialect::with_quoting(delimiter)
            .rows(text)
            .take(HEADER_WITHIN);
        let mut fullest_above = 0;
        let first = loop {
            let row = rows.next()?;
            if row.names_text_column(column) {
                break row;
            }
            fullest_above = fullest_above.max(row.filled_cells());
        };
        // A row above with several cells, and just as full, is the real header. This one is data.
        let filled = first.filled_cells();
        if fullest_above > 1 && fullest_above >= filled {
            return None;
        }
        // A single name is a title, if a header comes just after it or one with an id comes later.
        if filled == 1 {
            for (gap, row) in rows.enumerate() {
                if row.names_text_column(column) && (gap == 0 || row.names_id_column()) {
                    return Some(Self { delimiter, row });
                }
            }
        }
        Some(Self {
            delimiter,
            row: first,
        })
    }
}

/// How the rows of one sheet are read.
struct Layout {
    delimiter: u8,
    header: Option<Row>,
    columns: Columns,
    /// The number of cells in the header, or else in the first row.
    width: usize,
}

impl Layout {
    /// A header that comes again is from files that were joined, and is no data.
    fn is_data(&self, row: &Row) -> bool {
        self.header
            .as_ref()
            .is_none_or(|header| row.line > header.line && row.cells != header.cells)
    }

    fn read(&self, row: &Row) -> Result<Listed, InputError> {
        if row.misquoted {
            let fix = "put the whole cell in quotes, and double the quotes inside it";
            return Err(InputError::new(
                "a quote opens a cell and does not end it",
                fix,
            ));
        }
        let is_too_wide = row
            .cells
            .iter()
            .skip(self.width)
            .any(|cell| !cell.is_empty());
        if is_too_wide || (row.looks_like_prose && self.header.is_none()) {
            let delimiter = char::from(self.delimiter).escape_default();
            let fix = format!("put quotes around a text that holds `{delimiter}`");
            return Err(InputError::new(
                "this row has more cells than it should",
                fix,
            ));
        }
        let id = self.columns.id.and_then(|column| row.cell(column));
        Ok(Listed {
            line: row.line,
            id: id.map(String::from),
            text: row.cell(self.columns.text).unwrap_or_default().to_owned(),
        })
    }
}

impl Source {
    /// `column` is the name of the text's column, or its number from 1 in a sheet with no header.
    pub(super) fn sheet(&self, column: Option<&str>) -> Result<Vec<Listed>, InputError> {
        let numbered = column.and_then(|column| column.parse::<usize>().ok()?.checked_sub(1));
        let header = match numbered {
            Some(_) => None,
            None => Header::find(&self.text, column),
        };
        let dialect = self.dialect(header.as_ref());
        let header = header.map(|header| header.row);
        let mut rows = dialect.rows(&self.text).peekable();

        let columns = if let Some(text) = numbered {
            Columns { text, id: None }
        } else if let Some(row) = header.as_ref().or(rows.peek()) {
            let names = row.cells.iter().map(String::as_str).collect_vec();
            Columns::among(&names, column).map_err(|error| error.at(self.line_place(row.line)))?
        } else {
            return Ok(Vec::new());
        };
        if header.is_none() {
            // A column that was chosen by its number may still start with a name.
            let is_name = |cell: &str| names_text(cell, None);
            rows.next_if(|first| first.cell(columns.text).is_some_and(is_name));
        }
        let width = header
            .as_ref()
            .or(rows.peek())
            .map_or(0, |row| row.cells.len());
        let layout = Layout {
            delimiter: dialect.delimiter,
            header,
            columns,
            width,
        };

        let mut listed = Vec::new();
        for row in rows.filter(|row| layout.is_data(row)) {
            let entry = layout.read(&row);
            listed.push(entry.map_err(|error| error.at(self.line_place(row.line)))?);
        }
        Ok(listed)
    }

    fn dialect(&self, header: Option<&Header>) -> Dialect {
        let is_tsv = self.extension() == "tsv";
        let delimiter = match header {
            Some(header) if header.row.cells.len() == 1 => NO_DELIMITER,
            Some(header) => header.delimiter,
            None if is_tsv => b'\t',
            None => b',',
        };
        let mut dialect = Dialect::with_quoting(delimiter);
        // Many programs write TSV with no quoting at all.
        if is_tsv || delimiter == b'\t' {
            let is_misquoted = dialect.rows(&self.text).any(|row| row.misquoted);
            dialect.quoting = !is_misquoted;
        }
        dialect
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
            let mut writer = csv::WriterBuilder::new()
                .delimiter(delimiter)
                .flexible(true)
                .from_writer(Vec::new());
            writer.write_record(if title { &["Our traffic"][..] } else { &["", ""] }).unwrap();
            writer.write_record(["Id", "Prompt"]).unwrap();
            for text in &texts {
                writer.write_record(["7", text.as_str()]).unwrap();
            }
            let file = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let expected = texts.iter().map(|text| format!("7 {text}")).collect_vec();
            prop_assert_eq!(read("f.csv", &file, None).unwrap(), expected);
        }

        #[test]
        fn any_text_is_read_or_refused_at_a_line(
            text in "(prompt|id|[é,;\t\n\"\\[\\]{}: -]){0,30}",
        ) {
            for name in ["f.csv", "f.tsv", "f.txt", "f.json", "f.yaml"] {
                let place = format!("{name}:");
                let error = read(name, &text, None).err();
                prop_assert!(error.is_none_or(|error| error.starts_with(&place)));
            }
        }
    }
}
