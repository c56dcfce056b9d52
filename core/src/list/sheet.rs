//! CSV, TSV and the sheets of workbooks, as people save them: any delimiter, titles, blank rows.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::fields::{is_for_texts, plain};
use super::header::{self, HEADER_WITHIN, Header, names_texts};
use super::path;
use super::reading::{ListError, Reading, Record, no_column};
use super::rows::{DELIMITERS, Dialect, Row};
use super::workbook::Sheet;
use crate::input::{InputError, Source};
use crate::text::count;

/// For a sheet of one column, whose texts may hold unquoted delimiters. A `Source` holds no NUL.
const NO_DELIMITER: u8 = 0;

/// The place of a column that is given by its number, from 1.
fn numbered(column: Option<&str>) -> Option<usize> {
    column?.parse::<usize>().ok()?.checked_sub(1)
}

/// `column` may be a number, for a sheet with no header.
pub fn read_text(
    source: &Source,
    column: Option<&str>,
    reading: &mut Reading<'_, '_>,
) -> Result<(), ListError> {
    let header = Header::find(&source.text, column.filter(|_| numbered(column).is_none()));
    let first_rows = |delimiter| {
        Dialect::with_quoting(delimiter)
            .rows(&source.text)
            .take(HEADER_WITHIN)
            .collect_vec()
    };
    let is_bare = header.is_none()
        && column.is_none()
        && DELIMITERS
            .into_iter()
            .all(|it| header::are_bare_prompts(&first_rows(it)));
    let dialect = match is_bare {
        true => Dialect::with_quoting(NO_DELIMITER),
        false => dialect(source, header.as_ref()),
    };
    let column = if is_bare { Some("1") } else { column };
    let mut rows = dialect.rows(&source.text).peekable();
    let Some(first) = rows.peek() else {
        return Ok(());
    };
    let table = Table::new(header.map(|header| header.row), first, column);
    let mut table =
        table.map_err(|error| ListError::NoColumn(error.at(source.line_place(first.line))))?;
    table.delimiter = Some(dialect.delimiter);
    Ok(table.read(source, rows, None, reading)?)
}

fn dialect(source: &Source, header: Option<&Header>) -> Dialect {
    let delimiter = match header {
        Some(header) if header.row.cells.len() == 1 => NO_DELIMITER,
        Some(header) => header.delimiter,
        None if source.extension() == "csv" => steadiest_delimiter(&source.text),
        None => b'\t',
    };
    let mut dialect = Dialect::with_quoting(delimiter);
    // Many programs write TSV with no quoting at all.
    if source.extension() == "tsv" || delimiter == b'\t' {
        let is_misquoted = dialect.rows(&source.text).any(|row| row.misquoted);
        dialect.quoting = !is_misquoted;
    }
    dialect
}

/// The first delimiter that splits each of the first rows into the same number of cells.
fn steadiest_delimiter(text: &str) -> u8 {
    let is_steady = |delimiter: &u8| {
        let rows = Dialect::with_quoting(*delimiter).rows(text);
        let width = |row: Row| {
            if row.looks_like_prose {
                0
            } else {
                row.cells.len()
            }
        };
        let mut widths = rows.take(HEADER_WITHIN).map(width);
        widths.all_equal_value().is_ok_and(|width| width > 1)
    };
    DELIMITERS.into_iter().find(is_steady).unwrap_or(b',')
}

/// Reads every visible sheet that has the column. `SHEET.NAME` as the column picks one sheet.
pub fn read_workbook(
    source: &Source,
    mut sheets: Vec<Sheet>,
    column: Option<&str>,
    reading: &mut Reading<'_, '_>,
) -> Result<(), ListError> {
    sheets.retain(|sheet| !sheet.rows.is_empty());
    let steps = path::steps(column.unwrap_or_default());
    let within = |sheet: &Sheet| path::after(&sheet.name, &steps).filter(|rest| !rest.is_empty());
    let picked = sheets
        .iter()
        .find_map(|sheet| Some((sheet.name.clone(), within(sheet)?)));
    if let Some((name, rest)) = picked {
        reading.column = Some(rest.join("."));
        sheets.retain(|sheet| sheet.name == name);
        sheets[0].is_hidden = false;
    }
    let column = reading.column.clone();
    let has_several = sheets.len() > 1;
    let mut first_error = None;
    let mut is_any_read = false;
    for Sheet {
        name,
        is_hidden,
        rows,
    } in sheets
    {
        let first_rows = &rows[..rows.len().min(HEADER_WITHIN)];
        let named = column
            .as_deref()
            .filter(|name| numbered(Some(name)).is_none());
        let header = header::place_among(first_rows, named).map(|place| rows[place].clone());
        // Beside other sheets, one such may as well hold notes.
        let is_bare = header.is_none() && !has_several && header::are_bare_prompts(first_rows);
        let only_column = rows[0].cells.len().to_string();
        let own_column = column.as_deref().or(is_bare.then_some(&only_column));
        match Table::new(header, &rows[0], own_column) {
            _ if is_hidden => reading
                .summary
                .leave_out(format!("the hidden sheet `{name}`")),
            Ok(table) => {
                let group = has_several.then_some(name.as_str());
                reading.column.clone_from(&column);
                table.read(source, rows.into_iter(), group, reading)?;
                is_any_read = true;
            }
            Err(error) => {
                reading
                    .summary
                    .leave_out(format!("the sheet `{name}` with no column of texts"));
                first_error.get_or_insert(error.within(format_args!("the sheet `{name}`")));
            }
        }
    }
    match first_error.filter(|_| !is_any_read) {
        Some(error) => Err(ListError::NoColumn(error.at(&source.name))),
        None => Ok(()),
    }
}

/// How the rows of one sheet become records.
struct Table {
    header: Option<Row>,
    names: Vec<String>,
    /// The name of the column that the user gave by its number.
    numbered: Option<String>,
    /// A workbook has none.
    delimiter: Option<u8>,
}

impl Table {
    fn new(header: Option<Row>, first: &Row, column: Option<&str>) -> Result<Self, InputError> {
        let number = numbered(column);
        // With a number, a row is the header only if it names that very column or a label.
        let names_it = |row: &Row| {
            number.is_none_or(|at| row.cell(at).is_some_and(|cell| names_texts(cell, None)))
        };
        let is_telling = number.is_some() && header::has_telling_name(first);
        let header = header
            .filter(names_it)
            .or(is_telling.then(|| first.clone()));
        let mut names = match (&header, number) {
            (Some(header), _) => header.cells.clone(),
            (None, Some(_)) => vec![String::new(); first.cells.len()],
            (None, None) => return Err(no_header(first, column)),
        };
        for place in 0..names.len() {
            let name = plain(&names[place]);
            let is_repeated = names[..place].iter().any(|earlier| plain(earlier) == name);
            let is_the_texts = column.map_or(is_for_texts(&name), |column| plain(column) == name);
            if is_repeated && is_the_texts {
                let cause = format!("two columns are named `{}`", names[place]);
                return Err(InputError::new(cause, "rename one"));
            }
            if is_repeated || name.is_empty() {
                names[place] = format!("column {}", place + 1);
            }
        }
        let numbered = match number.map(|place| names.get(place)) {
            Some(None) => {
                let cause = format!("it has only {}", count(names.len(), "column"));
                return Err(InputError::new(cause, "give --column a lower number"));
            }
            name => name.flatten().cloned(),
        };
        Ok(Self {
            header,
            names,
            numbered,
            delimiter: None,
        })
    }

    fn read(
        &self,
        source: &Source,
        rows: impl Iterator<Item = Row>,
        group: Option<&str>,
        reading: &mut Reading<'_, '_>,
    ) -> Result<(), InputError> {
        if self.numbered.is_some() {
            reading.column.clone_from(&self.numbered);
        }
        for row in rows {
            match &self.header {
                Some(header) if row.line < header.line => reading.summary.skip("above the header"),
                // A header that comes again is from files that were joined.
                Some(header) if row.line == header.line || row.cells == header.cells => {}
                _ => {
                    let line = row.line;
                    let value = self.record(row);
                    let value = value.map_err(|error| error.at(source.line_place(line)))?;
                    let mut record = Record::new(line, value);
                    record.group = group;
                    reading.add(record)?;
                }
            }
        }
        Ok(())
    }

    fn record(&self, row: Row) -> Result<Value, InputError> {
        if row.misquoted {
            let fix = "put the whole cell in quotes, and double the quotes inside it";
            return Err(InputError::new(
                "a quote opens a cell and does not end it",
                fix,
            ));
        }
        let mut beyond = row.cells.iter().skip(self.names.len());
        let is_too_wide = beyond.any(|cell| !cell.is_empty());
        if let Some(delimiter) = self.delimiter
            && (is_too_wide || (row.looks_like_prose && self.header.is_none()))
        {
            let delimiter = char::from(delimiter).escape_default();
            let fix = format!("put quotes around a text that holds `{delimiter}`");
            return Err(InputError::new(
                "this row has more cells than it should",
                fix,
            ));
        }
        let cells = row
            .cells
            .into_iter()
            .pad_using(self.names.len(), |_| String::new());
        let fields = self.names.iter().cloned().zip(cells.map(Value::from));
        Ok(fields.collect::<Map<_, _>>().into())
    }
}

fn no_header(first: &Row, column: Option<&str>) -> InputError {
    let error = no_column(first.cells.iter().map(String::as_str), column);
    error
        .with_cause(|cause| format!("{cause} in the row that would be its header"))
        .fixed_by("name the column with --column, or give its number if the file has no header")
}
