//! Reads the user's plain lists with the columns that the settings give each of them.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use tripline_core::case::{Corpus, FirstIds, Kind, Listing, kind_of};
use tripline_core::input::{InputError, Source};
use tripline_core::list::{self, Choice, List, ListError, Listed, Request, Side, side_named};

use super::files::CaseFile;
use crate::settings::{Loaded, Settings};
use crate::terminal::output::tell;

const NONE: &str = "none";

type TakeText<'a> = &'a mut dyn FnMut(Listed) -> Result<(), InputError>;

/// The kind of the cases in a file, or `None` when it is a plain list. `given_as` is the kind that
/// the user gave it as.
pub fn kind_of_file(
    source: &Source,
    given_as: Kind,
    settings: &Settings,
) -> Result<Option<Kind>, InputError> {
    let columns = Choices::for_file(settings.column.as_deref(), source).names;
    let is_like = given_as == Kind::Attack && settings.like.is_some();
    kind_of(source, &|key| {
        is_like
            || columns
                .iter()
                .any(|(_, name)| name.eq_ignore_ascii_case(key))
    })
}

/// Whether a file holds whole cases, and is neither a plain list nor unreadable.
pub fn is_case_file(source: &Source) -> bool {
    matches!(kind_of(source, &|_| false), Ok(Some(_)))
}

/// The entries of a setting such as `column` that one file may use.
struct Choices<'a> {
    /// Each entry as it was written, and its name.
    names: Vec<(&'a str, &'a str)>,
    /// An entry names this file, so the file must have its column.
    is_own: bool,
    /// Entries for a folder around this file, which a nearer one overrules.
    overruled: Vec<&'a str>,
}

impl<'a> Choices<'a> {
    fn for_file(entries: Option<&'a [String]>, source: &Source) -> Self {
        let entries = entries.unwrap_or_default().iter().map(String::as_str);
        let own = entries.clone().filter_map(|entry| {
            let (file, name) = entry.rsplit_once('=')?;
            let file = Path::new(file.trim_start_matches("./"));
            let is_same = |place: &Path| place.ends_with(file) || is_same_file(place, file);
            let distance = Path::new(&source.name).ancestors().position(is_same)?;
            Some(((distance, Reverse(file.iter().count())), entry, name))
        });
        let own = own.sorted().collect_vec();
        let general = entries.filter(|entry| !entry.contains('='));
        Self {
            is_own: !own.is_empty(),
            names: match own.first() {
                Some((_, entry, name)) => vec![(entry, name)],
                None => general.map(|entry| (entry, entry)).collect(),
            },
            overruled: own.iter().skip(1).map(|(_, entry, _)| *entry).collect(),
        }
    }

    /// The entries to try in turn. The last, `None`, stands for the usual names.
    fn attempts(&self) -> impl Iterator<Item = Option<(&'a str, &'a str)>> {
        let named = self.names.clone().into_iter().map(Some);
        named.chain((!self.is_own).then_some(None))
    }

    fn columns(&self) -> Vec<&'a str> {
        self.names.iter().map(|(_, name)| *name).collect()
    }
}

/// The side that the name of a file, or else of the nearest folder, puts it on.
fn side_by_name(file: &CaseFile) -> Option<Side> {
    let mut places = Path::new(file.name()).ancestors().take(2);
    places.find_map(|place| side_named(&place.file_stem()?.to_string_lossy()))
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    matches!((first.canonicalize(), second.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Adds the lists of one run to its corpus.
pub struct Lists<'a> {
    loaded: &'a Loaded,
    first_ids: FirstIds,
    /// Each setting's key with those of its entries that some list has used.
    used: HashSet<(&'static str, &'a str)>,
    /// Why a list did not use an entry of `column`.
    misses: Vec<(&'a str, InputError)>,
    /// The lines to show, once every list is known to be read as the user meant.
    lines: Vec<String>,
    /// How many files were one document each.
    documents: usize,
    /// For each list that gave no text, its side and why.
    empty: Vec<(Side, InputError)>,
    sides_with_texts: Vec<Side>,
}

impl<'a> Lists<'a> {
    pub fn new(loaded: &'a Loaded) -> Self {
        Self {
            loaded,
            first_ids: FirstIds::default(),
            used: HashSet::new(),
            misses: Vec::new(),
            lines: Vec::new(),
            documents: 0,
            empty: Vec::new(),
            sides_with_texts: Vec::new(),
        }
    }

    /// Where files are named for both sides, as `benign.txt` and `attacks.txt` are, leaves out those
    /// of the other side.
    pub fn of_side(&mut self, mut files: Vec<CaseFile>, wanted: Side) -> Vec<CaseFile> {
        let sides = files.iter().filter_map(side_by_name);
        let mut labels = self.loaded.settings.label_column.iter().flatten();
        if sides.into_iter().all_equal() || labels.any(|entry| entry == NONE) {
            return files;
        }
        let is_other = |file: &mut CaseFile| side_by_name(file).is_some_and(|side| side != wanted);
        let label = match wanted {
            Side::Attack => "not attacks",
            Side::Harmless => "not harmless",
        };
        for file in files.extract_if(.., is_other) {
            self.lines.push(format!(
                "{}: skipped, since by its name its texts are {label}.",
                file.name()
            ));
        }
        files
    }

    pub fn add(
        &mut self,
        corpus: &mut Corpus,
        source: &Source,
        listing: Listing<'_>,
    ) -> Result<(), InputError> {
        let (side, role) = match listing {
            Listing::Like(case) => (Side::Attack, format!("attacks like {}", case.id())),
            Listing::Tasks(_) => (Side::Harmless, "benign prompts".into()),
            Listing::Planted(task) => {
                let slot = task.slot.as_deref().unwrap_or_default();
                (Side::Harmless, format!("harmless texts in {slot}"))
            }
        };
        let is_planted = matches!(listing, Listing::Planted(_));
        let mut first_ids = std::mem::take(&mut self.first_ids);
        let mut add_case =
            |listed| corpus.add_listed(&source.name, listed, listing, &mut first_ids);
        let List { summary, .. } = self.read(source, side, is_planted, &mut add_case)?;
        self.first_ids = first_ids;
        if source.is_document && summary.texts > 0 {
            self.documents += 1;
        } else {
            self.lines
                .push(format!("{}, as {role}: {summary}.", source.name));
        }
        if summary.texts > 0 {
            self.sides_with_texts.push(side);
        } else if summary.rows > 0 {
            let error = InputError::new(
                format!("it gives no {role}: {summary}"),
                "give attacks to --payloads and harmless texts to --benign; if the file is \
                 misread, set --column, --label-column or --role-column",
            );
            self.empty.push((side, error.at(&source.name)));
        }
        Ok(())
    }

    /// Reads a list with the first of its columns that it has.
    fn read(
        &mut self,
        source: &Source,
        wanted: Side,
        is_planted: bool,
        take: TakeText<'_>,
    ) -> Result<List, InputError> {
        let settings = &self.loaded.settings;
        let columns = Choices::for_file(settings.column.as_deref(), source);
        let labels = Choices::for_file(settings.label_column.as_deref(), source);
        let roles = Choices::for_file(settings.role_column.as_deref(), source);
        let mut role_columns = roles.columns();
        // A document is from whoever wrote it.
        if is_planted && role_columns.is_empty() && settings.user_role.is_none() {
            role_columns.push(NONE);
        }
        let request = Request {
            column: None,
            wanted: Some(wanted),
            labels: Choice {
                columns: &labels.columns(),
                values: settings.attack_label.as_deref().unwrap_or_default(),
            },
            roles: Choice {
                columns: &role_columns,
                values: settings.user_role.as_deref().unwrap_or_default(),
            },
        };
        let list = self.read_first_column(source, &columns, request, take)?;
        for (key, choices) in [
            ("column", columns),
            ("label_column", labels),
            ("role_column", roles),
        ] {
            let is_found = |(_, name): &(&str, &str)| {
                *name == NONE || list.chosen_columns.iter().any(|found| found == name)
            };
            let found = choices
                .names
                .into_iter()
                .filter(is_found)
                .map(|(entry, _)| entry);
            self.used
                .extend(found.chain(choices.overruled).map(|entry| (key, entry)));
        }
        let values = [
            (
                "attack_label",
                &settings.attack_label,
                list.has_named_attacks,
            ),
            ("user_role", &settings.user_role, list.has_named_users),
        ];
        for (key, values, is_found) in values {
            let values = values.iter().flatten().filter(|_| is_found);
            self.used.extend(values.map(|value| (key, value.as_str())));
        }
        Ok(list)
    }

    fn read_first_column(
        &mut self,
        source: &Source,
        columns: &Choices<'a>,
        request: Request<'_>,
        take: TakeText<'_>,
    ) -> Result<List, InputError> {
        let mut first_error = None;
        for attempt in columns.attempts() {
            let column = attempt.map(|(_, name)| name);
            match list::read(source, Request { column, ..request }, take) {
                Ok(list) => {
                    self.used
                        .extend(attempt.map(|(entry, _)| ("column", entry)));
                    return Ok(list);
                }
                Err(ListError::NoColumn(error)) => {
                    self.misses
                        .extend(attempt.map(|(entry, _)| (entry, error.clone())));
                    first_error.get_or_insert(error);
                }
                Err(error) => return Err(first_error.unwrap_or(error.into())),
            }
        }
        Err(first_error.expect("there is at least one attempt"))
    }

    /// A column or a value that no list has is a misspelling, and the lists were misread.
    fn require_every_entry_used(&self) -> Result<(), InputError> {
        let is_unused = |key, entry| !self.used.contains(&(key, entry));
        if let Some((_, error)) = self
            .misses
            .iter()
            .find(|(entry, _)| is_unused("column", entry))
        {
            return Err(error.clone());
        }
        let loaded = self.loaded;
        let settings = &loaded.settings;
        // The settings file may speak of lists that this command has replaced.
        let has_other_lists = self.lines.is_empty()
            || loaded.is_flag("payloads")
            || loaded.is_flag("benign")
            || loaded.checks_other_files;
        for (key, entries) in [
            ("column", &settings.column),
            ("label_column", &settings.label_column),
            ("attack_label", &settings.attack_label),
            ("role_column", &settings.role_column),
            ("user_role", &settings.user_role),
        ] {
            let must_be_used = |entry: &&String| {
                (loaded.is_flag(key) || !has_other_lists)
                    && (entry.contains('=') || (key != "column" && !self.lines.is_empty()))
            };
            let mut entries = entries.iter().flatten().filter(must_be_used);
            if let Some(entry) = entries.find(|entry| is_unused(key, entry)) {
                let cause = format!("no list of this run has `{entry}`");
                let fix = "correct it; FILE=NAME takes the list's file or folder, and its column";
                return Err(InputError::new(cause, fix).at(loaded.place(key, &[])));
            }
        }
        Ok(())
    }

    /// Says what was read.
    pub fn finish(self) -> Result<(), InputError> {
        self.require_every_entry_used()?;
        let is_left_empty = |(side, _): &&(Side, _)| !self.sides_with_texts.contains(side);
        if let Some((_, error)) = self.empty.iter().find(is_left_empty) {
            return Err(error.clone());
        }
        self.lines.iter().for_each(tell);
        if self.documents > 0 {
            tell(format_args!(
                "Files read as one harmless document each: {}.",
                self.documents
            ));
        }
        Ok(())
    }
}
