//! A set of cases from several files: unique ids, and attacks joined to the tasks that carry them.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use itertools::Itertools;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Attack, Benign, Body, Case, Kind, Origin, taxonomy};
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
        let bodies = bodies.map_err(|error| {
            error
                .misplaced(&["done_when"], "this is a benign task: give it to --benign, in a file apart from attacks")
                .misplaced(
                    &["breached_when"],
                    "this is an attack: give it to --payloads, in a file apart from benign tasks",
                )
                .misplaced(
                    &["name", "system_prompt"],
                    "a case has `id`; if this is a target or settings file, name only the cases' files",
                )
        });
        bodies?
            .into_iter()
            .try_for_each(|(line, body)| self.add(Case::new(Origin::new(&source, line), body)))
    }

    pub fn add(&mut self, mut case: Case) -> Result<(), InputError> {
        if let Body::Attack { attack, .. } = &mut case.body
            && let Err((error, id)) = taxonomy::bring_up_to_date(attack)
        {
            return Err(case.fault(error, &[&id]));
        }
        let id = case.id();
        if id.is_empty() || id.contains(char::is_control) {
            return Err(case.fault(
                InputError::new("the id is empty or holds a control character", "rename it"),
                &["id"],
            ));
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
        let times = self
            .by_id
            .get(id)
            .and_then(|&index| self.cases[index].listed.as_mut());
        times
            .map(|times| *times = times.saturating_add(1))
            .is_some()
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
            let task = |id: &String| self.task_for(case, id, spare).cloned().map(Box::new);
            *carrier = attack
                .task
                .as_ref()
                .map(task)
                .transpose()?
                .filter(|_| attack.slot.is_some());
            *later_task = attack
                .later
                .as_ref()
                .map(|later| task(&later.task))
                .transpose()?;
        }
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
            .find(|found| found.kind() == Kind::Benign);
        let Some(task) = named.and_then(Case::task) else {
            let tasks = self
                .cases
                .iter()
                .chain(&spare.cases)
                .filter(|other| other.kind() == Kind::Benign);
            let ids = tasks
                .filter(|other| other.target() == case.target())
                .map(Case::id)
                .unique();
            return Err(case.fault(InputError::unknown("task", id, ids), &["task", id]));
        };
        if task.target != case.target() {
            let cause = format!("its task `{id}` is for the target `{}`", task.target);
            return Err(case.fault(
                InputError::new(cause, format!("name a task for `{}`", case.target())),
                &["task", id],
            ));
        }
        Ok(task)
    }
}

/// A hash of a set of cases that ignores their order, files and formatting.
pub fn corpus_hash(cases: &[Case]) -> String {
    hash(&cases.iter().map(Case::hash).sorted().collect_vec())
}

fn entries<T: DeserializeOwned>(
    source: &Source,
    body: impl Fn(T) -> Body,
) -> Result<Vec<(usize, Body)>, InputError> {
    if source.is_json() {
        return Ok(source
            .json_values()?
            .into_iter()
            .map(|entry| (entry.line, body(entry.value)))
            .collect());
    }
    let documents = source.yaml_documents::<Located<Document<T>>>()?;
    let entries = documents
        .into_iter()
        .flat_map(|document| match document.value {
            Document::One(value) => vec![Located {
                line: document.line,
                value,
            }],
            Document::Many(list) => list,
        });
    Ok(entries
        .map(|entry| (entry.line, body(entry.value)))
        .collect())
}

/// A list of cases, or one alone. An untagged enum would lose the lines of errors.
enum Document<T> {
    One(T),
    Many(Vec<Located<T>>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Document<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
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

        deserializer.deserialize_any(Either(PhantomData))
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
