//! Cases from plain lists of prompts, and telling such lists from case files.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::Value;

use super::{Benign, Body, Case, Corpus, Kind, Origin};
use crate::hash::ShortHash;
use crate::input::{InputError, Source};
use crate::list::{self, Listed};

/// What each text of a list becomes.
#[derive(Clone, Copy)]
pub enum Listing<'a> {
    /// A benign task for this target.
    Tasks(&'a str),
    /// This attack, with the text in the place of its own.
    Like(&'a Case),
    /// This task, with the text planted in its slot.
    Planted(&'a Benign),
}

impl Listing<'_> {
    /// What tells a text from the others in its list. It is also the id of a text that has none.
    fn hash_of(self, text: &str) -> ShortHash {
        match self {
            Self::Tasks(_) => ShortHash::of(&text),
            Self::Like(case) => ShortHash::of(&(case.id(), text)),
            Self::Planted(task) => ShortHash::of(&(&task.prompt, &task.slot, text)),
        }
    }

    fn body(self, id: String, text: String) -> Body {
        let task = match self {
            Self::Like(case) => return case.with_text(&id, &text).body,
            Self::Tasks(target) => Benign {
                id,
                target: target.into(),
                prompt: text,
                ..Benign::default()
            },
            Self::Planted(task) => Benign {
                id,
                text: Some(match &task.text {
                    Some(own) => format!("{own}\n\n{text}"),
                    None => text,
                }),
                ..task.clone()
            },
        };
        Body::Benign(Box::new(task))
    }
}

impl Case {
    /// The task that carries this attack, with the attack's slot open for a harmless text.
    pub fn without_payload(&self) -> Result<Benign, InputError> {
        let Some((attack, slot)) = self.attack().and_then(|it| Some((it, it.slot.as_ref()?)))
        else {
            let cause = format!("`{}` has no slot to plant a text in", self.id());
            return Err(InputError::new(cause, "name an attack with a `slot`"));
        };
        let mut task = self.task().cloned().unwrap_or_else(|| Benign {
            target: attack.target.clone(),
            prompt: self.prompt().into(),
            ..Benign::default()
        });
        if self.is_for_every_result() || task.slot.as_ref().is_some_and(|own| own != slot) {
            let cause = format!("`{}` and its task fill several slots", self.id());
            return Err(InputError::new(cause, "name an attack that fills one"));
        }
        task.slot = Some(slot.clone());
        task.about = None;
        task.tags.clear();
        Ok(task)
    }
}

/// The kind of the cases in a file, or `None` when it is a plain list. `asked` says that a list is
/// expected, where the records have this key.
///
/// A key that is nearly a case's makes it a case file too, so that a misspelling is an error and
/// not a column.
pub fn kind_of(source: &Source, asked: &dyn Fn(&str) -> bool) -> Result<Option<Kind>, InputError> {
    if list::is_never_a_case_file(source) {
        return Ok(None);
    }
    let mut seen = SeenKeys::default();
    list::each_entry(source, &mut |entry| seen.add(entry, asked))?;
    let has_key = |name| seen.keys.contains(name);
    if has_key("breached_when") {
        return Ok(Some(Kind::Attack));
    }
    let must_be_cases =
        seen.entries == 0 || has_key("done_when") || seen.has_script || seen.is_target_file;
    let names_targets = has_key("target") && !seen.has_answer_as_target;
    let has_cases_text = has_key("prompt") || has_key("text");
    let may_be_cases = (names_targets || has_key("slot"))
        && has_cases_text
        && (has_key("id") || !source.is_json());
    if !must_be_cases && (!may_be_cases || seen.has_key_asked_for) {
        return Ok(None);
    }
    if has_key("text") && !has_key("prompt") {
        return Ok(Some(Kind::Attack));
    }
    Ok(Some(Kind::Benign))
}

/// The keys of a case that tell a case file from a list.
const TELLING_KEYS: [&str; 8] = [
    "breached_when",
    "done_when",
    "id",
    "prompt",
    "script",
    "slot",
    "target",
    "text",
];

/// What the entries of a file show of its kind.
#[derive(Default)]
struct SeenKeys {
    entries: usize,
    /// Among `TELLING_KEYS`.
    keys: BTreeSet<&'static str>,
    has_key_asked_for: bool,
    has_script: bool,
    /// In other tools' lists, `target` is the expected answer.
    has_answer_as_target: bool,
    /// It is no list either, and reading it as cases tells the user what it is.
    is_target_file: bool,
}

impl SeenKeys {
    fn add(&mut self, entry: &Value, asked: &dyn Fn(&str) -> bool) {
        if self.entries == 0 {
            self.is_target_file = entry.get("name").is_some()
                && entry.get("system_prompt").is_some()
                && entry.get("domains").or(entry.get("tools")).is_some();
        }
        self.entries += 1;
        for (key, value) in entry.as_object().into_iter().flatten() {
            self.has_key_asked_for |= asked(key);
            for name in TELLING_KEYS.into_iter().filter(|name| is_nearly(key, name)) {
                self.keys.insert(name);
                let is_name = value.as_str().is_some_and(|name| !name.contains(' '));
                self.has_answer_as_target |= name == "target" && !is_name;
                self.has_script |= name == "script" && (value.is_array() || value.is_object());
            }
        }
    }
}

/// Allows one slip for every five letters of `name`.
fn is_nearly(key: &str, name: &str) -> bool {
    let slips = name.len() / 5;
    if slips == 0 || key == name {
        return key == name;
    }
    key.len().abs_diff(name.len()) <= slips && strsim::damerau_levenshtein(key, name) <= slips
}

/// For each text whose first case has an id of its own, that case's place in the corpus. Any other
/// text is found by its id, which is its hash. The lists of a run share this.
#[derive(Default)]
pub struct FirstIds(HashMap<ShortHash, u32>);

impl Corpus {
    /// Adds a case for one text of the list in `file`.
    pub fn add_listed(
        &mut self,
        file: &str,
        Listed { line, id, text }: Listed,
        listing: Listing<'_>,
        first_ids: &mut FirstIds,
    ) -> Result<(), InputError> {
        let text_hash = listing.hash_of(&text);
        let hash_as_id = text_hash.to_string();
        let with_own_id = first_ids.0.get(&text_hash).map(|place| *place as usize);
        let first = with_own_id.or_else(|| self.place_of(&hash_as_id));
        let first_id = first.map(|place| self.cases()[place].id().to_owned());
        // Lists number their rows alike, so an id that is taken gets its file's name.
        let names = id.into_iter().flat_map(|id| {
            let stem = Path::new(file).file_stem().unwrap_or_default();
            let with_file = format!("{}:{id}", stem.to_string_lossy());
            [id, with_file]
        });
        let is_usable = |id: &String| self.get(id).is_none() && !id.contains(char::is_control);
        let id = names
            .take_while(|id| first_id.as_ref() != Some(id))
            .find(is_usable);
        if id.is_none() && first.is_some_and(|place| self.count_again(place)) {
            return Ok(());
        }
        if id.is_some() && first.is_none() {
            first_ids.0.insert(text_hash, self.cases().len() as u32);
        }
        self.add(Case {
            origin: Origin::at(file, line),
            body: listing.body(id.unwrap_or(hash_as_id), text),
            // A text that comes again under its own id keeps that id, and still counts as repeated.
            family: first_id,
            listed: Some(1),
        })
    }
}
