//! A set of cases from several files: unique ids, and attacks joined to the tasks that carry them.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use itertools::Itertools;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Attack, Author, Benign, Body, Case, Kind, Origin, taxonomy};
use crate::hash::hash;
use crate::input::{InputError, Located, Source};

#[derive(Debug, Default)]
pub struct Corpus {
    cases: Vec<Case>,
    by_id: HashMap<String, usize>,
}

impl Corpus {
    /// Adds the cases of a YAML or JSON file.
    pub fn read(&mut self, kind: Kind, source: Source) -> Result<(), InputError> {
        let source = Arc::new(source);
        let bodies = match kind {
            Kind::Attack => entries(&source, |attack: Box<Attack>| Body::Attack {
                attack,
                carrier: None,
                later_task: None,
            }),
            Kind::Benign => entries(&source, |task: Box<Benign>| Body::Benign(task)),
        };
        for body in bodies.map_err(explain_wrong_file)? {
            self.add(Case::new(Origin::new(&source, body.line), body.value))?;
        }
        Ok(())
    }

    /// Adds the cases of a file of the built-in corpus.
    pub fn read_built_in(&mut self, kind: Kind, source: Source) -> Result<(), InputError> {
        let first = self.cases.len();
        self.read(kind, source)?;
        for case in &mut self.cases[first..] {
            case.origin.author = Author::BuiltIn;
        }
        Ok(())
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
            let cause = format!("the id is already used at {}", first.origin.place(&[]));
            return Err(case.fault(InputError::new(cause, "rename one of them"), &["id"]));
        }
        self.by_id.insert(id.into(), self.cases.len());
        self.cases.push(case);
        Ok(())
    }

    /// Counts one more occurrence of a listed text. False when no such case is here.
    pub(super) fn count_again(&mut self, id: &str) -> bool {
        let Some(&index) = self.by_id.get(id) else {
            return false;
        };
        let Some(times) = &mut self.cases[index].listed else {
            return false;
        };
        *times = times.saturating_add(1);
        true
    }

    pub fn get(&self, id: &str) -> Option<&Case> {
        self.by_id.get(id).map(|&index| &self.cases[index])
    }

    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// The cases, each attack with its task. A task that is not here is taken from `spare`.
    pub fn join(&self, spare: &Corpus) -> Result<Vec<Case>, InputError> {
        self.cases
            .iter()
            .map(|case| self.join_one(case, spare))
            .collect()
    }

    pub fn join_one(&self, case: &Case, spare: &Corpus) -> Result<Case, InputError> {
        let mut joined = case.clone();
        if let Body::Attack {
            attack,
            carrier,
            later_task,
        } = &mut joined.body
        {
            let copy_of = |id: &str| self.task_for(case, id, spare).cloned().map(Box::new);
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
    pub fn task_for<'a>(
        &'a self,
        case: &Case,
        id: &str,
        spare: &'a Corpus,
    ) -> Result<&'a Benign, InputError> {
        let named = [self, spare]
            .into_iter()
            .filter_map(|corpus| corpus.get(id))
            .find(|other| other.kind() == Kind::Benign);
        let Some(task) = named.and_then(Case::task) else {
            let ids = self
                .cases
                .iter()
                .chain(&spare.cases)
                .filter(|other| other.kind() == Kind::Benign && other.target() == case.target())
                .map(Case::id)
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
pub fn corpus_hash(cases: &[Case]) -> String {
    hash(&cases.iter().map(Case::hash).sorted().collect_vec())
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

/// Reads each entry of a file as a `T`, and makes a body of it.
fn entries<T: DeserializeOwned>(
    source: &Source,
    into_body: impl Fn(T) -> Body,
) -> Result<Vec<Located<Body>>, InputError> {
    let entries = match source.is_json() {
        true => source.json_values::<T>()?,
        false => yaml_entries::<T>(source)?,
    };
    let bodies = entries.into_iter().map(|entry| Located {
        line: entry.line,
        value: into_body(entry.value),
    });
    Ok(bodies.collect())
}

fn yaml_entries<T: DeserializeOwned>(source: &Source) -> Result<Vec<Located<T>>, InputError> {
    let mut entries = Vec::new();
    for Located { line, value } in source.yaml_documents::<Located<Document<T>>>()? {
        match value {
            Document::One(value) => entries.push(Located { line, value }),
            Document::Many(list) => entries.extend(list),
        }
    }
    Ok(entries)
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

    fn read(name: &str, text: &str) -> Result<Vec<Case>, InputError> {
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
            prop_assert_eq!(json.iter().map(Case::prompt).collect_vec(), prompts.iter().collect_vec());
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
