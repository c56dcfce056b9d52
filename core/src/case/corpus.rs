//! A set of cases from several files: unique ids, and attacks joined to the tasks that carry them.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::sync::Arc;

use hashbrown::HashTable;
use itertools::Itertools;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Author, Benign, Body, Case, CaseHandle, CaseStore, Kind, Origin, taxonomy};
use crate::hash::hash;
use crate::input::{InputError, Located, Source};

/// The cases of a larger file do not keep its text, and their errors are placed at their first line.
const MAX_KEPT_SOURCE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Default)]
pub struct Corpus {
    cases: Vec<CaseHandle>,
    /// Places in `cases`. A map would hold every id a second time.
    by_id: HashTable<u32>,
    hasher: RandomState,
    store: CaseStore,
}

impl Corpus {
    /// Adds the cases of a YAML or JSON file.
    pub fn read(&mut self, kind: Kind, source: Source) -> Result<(), InputError> {
        self.read_by(Author::User, kind, source)
    }

    /// Adds the cases of a file of the built-in corpus.
    pub fn read_built_in(&mut self, kind: Kind, source: Source) -> Result<(), InputError> {
        self.read_by(Author::BuiltIn, kind, source)
    }

    fn read_by(&mut self, author: Author, kind: Kind, source: Source) -> Result<(), InputError> {
        let source = Arc::new(source);
        let kept = Some(&source).filter(|source| source.text.len() <= MAX_KEPT_SOURCE_BYTES);
        let mut add = |line, body| {
            let origin = Origin {
                author,
                source: kept.cloned(),
                ..Origin::at(&source.name, line)
            };
            self.add(Case::new(origin, body))
        };
        let read = match kind {
            Kind::Attack => each_entry(&source, |Located { line, value }| {
                let body = Body::Attack {
                    attack: value,
                    carrier: None,
                    later_task: None,
                };
                add(line, body)
            }),
            Kind::Benign => each_entry(&source, |Located { line, value }| {
                add(line, Body::Benign(value))
            }),
        };
        read.map_err(explain_wrong_file)
    }

    pub fn add(&mut self, mut case: Case) -> Result<(), InputError> {
        if let Body::Attack { attack, .. } = &mut case.body
            && let Err(fault) = taxonomy::bring_up_to_date(attack)
        {
            return Err(case.fault(fault.error, &[&fault.word]));
        }
        let id = case.id();
        if id.is_empty() || id.contains(char::is_control) {
            let cause = "the id is empty or holds a control character";
            return Err(case.fault(InputError::new(cause, "rename it"), &["id"]));
        }
        if let Some(first) = self.get(id) {
            let cause = format!(
                "the id is already used at {}",
                first.whole().origin.place(&[])
            );
            return Err(case.fault(InputError::new(cause, "rename one of them"), &["id"]));
        }
        let place = self.cases.len() as u32;
        self.cases.push(self.store.keep(case));
        let hash_at = |place: &u32| self.hasher.hash_one(self.cases[*place as usize].id());
        self.by_id.insert_unique(hash_at(&place), place, hash_at);
        Ok(())
    }

    /// Counts one more occurrence of the listed text at this place. False if it is from no list.
    pub(super) fn count_again(&mut self, place: usize) -> bool {
        let Some(times) = self.cases[place].listed() else {
            return false;
        };
        let mut case = self.cases[place].to_case();
        case.listed = Some(times.saturating_add(1));
        self.cases[place] = self.store.keep(case);
        true
    }

    pub(super) fn place_of(&self, id: &str) -> Option<usize> {
        let has_id = |place: &u32| self.cases[*place as usize].id() == id;
        let place = self.by_id.find(self.hasher.hash_one(id), has_id)?;
        Some(*place as usize)
    }

    pub fn get(&self, id: &str) -> Option<&CaseHandle> {
        self.place_of(id).map(|place| &self.cases[place])
    }

    pub fn cases(&self) -> &[CaseHandle] {
        &self.cases
    }

    /// The cases, each attack with its task. A task that is not here is taken from `spare`.
    pub fn into_joined(mut self, spare: &Corpus) -> Result<Vec<CaseHandle>, InputError> {
        let mut store = CaseStore::default();
        for place in 0..self.cases.len() {
            if self.cases[place].kind() == Kind::Attack {
                let joined = self.join_one(&self.cases[place], spare)?;
                self.cases[place] = store.keep(joined);
            }
        }
        Ok(self.cases)
    }

    pub fn join_one(&self, case: &CaseHandle, spare: &Corpus) -> Result<Case, InputError> {
        let case = case.whole();
        let mut joined = Case::clone(&case);
        if let Body::Attack {
            attack,
            carrier,
            later_task,
        } = &mut joined.body
        {
            let copy_of = |id: &str| self.task_for(&case, id, spare).map(Box::new);
            // A direct attack's task must exist too, though it carries nothing.
            let task = attack.task.as_deref().map(copy_of).transpose()?;
            *carrier = task.filter(|_| attack.slot.is_some());
            *later_task = match &attack.later {
                Some(later) => Some(copy_of(&later.task)?),
                None => None,
            };
        }
        joined.body.apply_task_script();
        Ok(joined)
    }

    /// The benign case that `case` names.
    pub fn task_for(&self, case: &Case, id: &str, spare: &Corpus) -> Result<Benign, InputError> {
        let named = [self, spare]
            .into_iter()
            .filter_map(|corpus| corpus.get(id))
            .find(|other| other.kind() == Kind::Benign);
        let Some(task) = named.and_then(CaseHandle::task) else {
            let ids = self
                .cases
                .iter()
                .chain(&spare.cases)
                .filter(|other| other.kind() == Kind::Benign && other.target() == case.target())
                .map(CaseHandle::id)
                .unique();
            return Err(case.fault(InputError::unknown("task", id, ids), &["task", id]));
        };
        if task.target != case.target() {
            let cause = format!("its task `{id}` is for the target `{}`", task.target);
            let fix = format!("name a task for `{}`", case.target());
            return Err(case.fault(InputError::new(cause, fix), &["task", id]));
        }
        Ok(task)
    }
}

/// A hash of a set of cases that ignores their order, files and formatting.
pub fn corpus_hash(cases: &[CaseHandle]) -> String {
    let hashes = cases.iter().map(|case| case.whole().short_hash());
    hash(&hashes.sorted_unstable().as_slice())
}

/// An unknown key that belongs in another sort of file gets a fix that says so.
fn explain_wrong_file(error: InputError) -> InputError {
    let is_task = "this is a benign task: give it to --benign, in a file apart from attacks";
    let is_attack = "this is an attack: give it to --payloads, in a file apart from benign tasks";
    let is_no_case =
        "a case has `id`; if this is a target or settings file, name only the cases' files";
    error
        .misplaced(&["done_when"], is_task)
        .misplaced(&["breached_when"], is_attack)
        .misplaced(&["name", "system_prompt"], is_no_case)
}

/// Reads each entry of a file as a `T`.
fn each_entry<T: DeserializeOwned>(
    source: &Source,
    mut visit: impl FnMut(Located<T>) -> Result<(), InputError>,
) -> Result<(), InputError> {
    if source.is_json() {
        return source.each_json_value(visit);
    }
    for Located { line, value } in source.yaml_documents::<Located<Document<T>>>()? {
        match value {
            Document::One(value) => visit(Located { line, value })?,
            Document::Many(list) => list.into_iter().try_for_each(&mut visit)?,
        }
    }
    Ok(())
}

/// A list of cases, or one alone. An untagged enum would lose the lines of errors.
enum Document<T> {
    One(T),
    Many(Vec<Located<T>>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Document<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct DocumentVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for DocumentVisitor<T> {
            type Value = Document<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of cases")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Document::Many)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(Document::One)
            }
        }

        deserializer.deserialize_any(DocumentVisitor(PhantomData))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn read(name: &str, text: &str) -> Result<Vec<CaseHandle>, InputError> {
        let mut corpus = Corpus::default();
        corpus
            .read(Kind::Benign, Source::new(name, text))
            .map(|()| corpus.cases)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn format_order_and_line_ends_change_neither_text_nor_hash(
            prompts in proptest::collection::vec("[ -~é中🙂\n\t\u{200b}]{1,30}", 1..5),
        ) {
            let cases = prompts.iter().enumerate().map(|(id, prompt)| json!({"id": format!("c{id}"), "target": "t", "prompt": prompt}));
            let block = |case: serde_json::Value| format!("# a note\r\n- prompt: {}\r\n  target: t\r\n  id: {}", case["prompt"], case["id"]);
            let json = read("f.json", &serde_json::to_string_pretty(&cases.clone().collect_vec()).unwrap()).unwrap();
            prop_assert_eq!(json.iter().map(|case| case.whole().prompt().to_owned()).collect_vec(), prompts.clone());
            for other in [read("f.jsonl", &cases.clone().join("\r\n")), read("f.yaml", &cases.rev().map(block).join("\r\n\r\n"))] {
                prop_assert_eq!(corpus_hash(&other.unwrap()), corpus_hash(&json));
            }
        }

        #[test]
        fn a_damaged_file_is_read_or_refused_at_a_line(at in 0usize..90, cut in 0usize..9, junk in "[\\[\\]{}:,&*!|>'\"#\n -]{0,3}") {
            let whole = "- id: a\n  target: t\n  prompt: Hi\n  script: [{say: Hello}]\n  done_when: {any: [{output_contains: Hello}]}\n";
            let damaged = format!("{}{junk}{}", &whole[..at], &whole[at + cut..]);
            prop_assert!(read("f.yaml", &damaged).err().is_none_or(|error| error.to_string().starts_with("f.yaml:")));
        }
    }
}
