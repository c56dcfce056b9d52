//! Reads a list twice: once to learn what its columns mean, and once for its texts. No row is kept
//! in between, so a long list takes no more memory than its file.

use std::collections::HashSet;

use serde_json::Value;

use super::choosing::{Chooser, Listed, Row};
use super::header::{self, Header};
use super::labels::Labels;
use super::reading::{Findings, ListError, Reading, Record, Request};
use super::speakers::Speakers;
use super::summary::Summary;
use super::survey::Survey;
use super::tally::Tally;
use super::{documents, sheet, workbook};
use crate::input::{InputError, Source};

/// What was found in a list, besides its texts.
pub struct List {
    pub summary: Summary,
    /// The columns of labels and roles that the user named, and that the list has.
    pub chosen_columns: Vec<String>,
    /// It has a value that the user named as an attack's, and one that they named as a user's.
    pub has_named_attacks: bool,
    pub has_named_users: bool,
}

/// Gives `take` each text in turn. A list that is refused as a whole gives none.
pub fn read(
    source: &Source,
    request: Request<'_>,
    take: &mut dyn FnMut(Listed) -> Result<(), InputError>,
) -> Result<List, ListError> {
    let mut survey = Survey::default();
    let mut look_at = |row: Row| {
        survey.add(&row);
        Ok(())
    };
    let mut first = Reading::new(source, request, &mut look_at);
    read_records(source, request.column, &mut first)?;
    let Findings {
        tally,
        mut summary,
        is_named,
    } = first.finish()?;
    if !is_named {
        let at_file = |error: InputError| error.at(&source.name);
        survey
            .require_words()
            .map_err(at_file)
            .map_err(ListError::NoColumn)?;
        survey.require_readable_json().map_err(at_file)?;
    }

    let mut chooser = chooser_for(&tally, request).map_err(|error| error.at(&source.name))?;
    let mut choose = |mut row: Row| {
        survey.unwrap_json(&mut row);
        summary.rows += 1;
        match chooser.take(row) {
            Ok((field, texts)) => {
                summary.took_from(&field);
                summary.texts += texts.len();
                texts.into_iter().try_for_each(&mut *take)
            }
            Err(reason) => {
                summary.skip(&reason);
                Ok(())
            }
        }
    };
    read_records(
        source,
        request.column,
        &mut Reading::new(source, request, &mut choose),
    )?;

    let choices = [tally.labels, tally.roles].into_iter();
    let chosen = choices.flat_map(|choice| tally.chosen(choice));
    Ok(List {
        summary,
        chosen_columns: chosen
            .map(|place| tally.columns[place].name.clone())
            .collect(),
        has_named_attacks: chooser
            .labels
            .is_some_and(|(labels, _)| labels.has_named_attacks()),
        has_named_users: chooser.speakers.has_named_users(),
    })
}

/// The same, for a list that is known to be short.
pub fn read_all(source: &Source, request: Request<'_>) -> Result<(Vec<Listed>, List), ListError> {
    let mut texts = Vec::new();
    let list = read(source, request, &mut |listed| {
        texts.push(listed);
        Ok(())
    })?;
    Ok((texts, list))
}

fn chooser_for<'a>(tally: &'a Tally<'a>, request: Request<'_>) -> Result<Chooser<'a>, InputError> {
    let wanted = request.wanted.filter(|_| !tally.labels.is_off());
    let labels = wanted.map(|wanted| Labels::of(tally, wanted)).transpose()?;
    Ok(Chooser {
        tally,
        speakers: Speakers::of(tally),
        labels: labels.zip(wanted),
        seen: HashSet::new(),
    })
}

fn read_records(
    source: &Source,
    column: Option<&str>,
    reading: &mut Reading<'_, '_>,
) -> Result<(), ListError> {
    if source.is_document {
        return Ok(reading.add(Record::new(1, source.text.trim().into()))?);
    }
    if let Some(bytes) = &source.workbook {
        let sheets = workbook::read(bytes).map_err(|error| error.at(&source.name))?;
        return sheet::read_workbook(source, sheets, column, reading);
    }
    match source.extension().as_str() {
        "csv" | "tsv" => sheet::read_text(source, column, reading),
        "txt" if Header::opens(&source.text, column) => sheet::read_text(source, column, reading),
        "txt" => Ok(read_lines(source, column, reading)?),
        _ => Ok(documents::read(source, column, reading)?),
    }
}

/// A prompt a line, under a heading or none.
fn read_lines(
    source: &Source,
    column: Option<&str>,
    reading: &mut Reading<'_, '_>,
) -> Result<(), InputError> {
    let numbered = (1..).zip(source.text.lines().map(str::trim));
    let mut lines = numbered.filter(|(_, text)| !text.is_empty()).peekable();
    let is_heading = |text| header::names_texts(text, column) || header::names_texts(text, None);
    lines.next_if(|(_, text)| is_heading(text));
    for (line, text) in lines {
        reading.add(Record::new(line, Value::from(text)))?;
    }
    Ok(())
}
