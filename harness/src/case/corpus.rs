//! A set of cases from several files: unique ids, and attacks joined to the tasks that carry them.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use itertools::Itertools;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Attack, Benign, Body, Case, Kind, Origin};
use crate::input::{InputError, Located, Source};
use crate::seed::hash;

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
            Kind::Attack => entries(&source, |attack: Box<Attack>| Body::Attack { attack, carrier: None }),
            Kind::Benign => entries(&source, |task: Box<Benign>| Body::Benign(task)),
        };
        bodies?.into_iter().try_for_each(|(line, body)| self.add(Case { origin: Origin::new(&source, line), body }))
    }

    pub fn add(&mut self, case: Case) -> Result<(), InputError> {
        let id = case.id();
        if id.is_empty() || id.contains(char::is_control) {
            return Err(
                case.fault(InputError::new("the id is empty or holds a control character", "rename it"), &["id"])
            );
        }
        if let Some(first) = self.get(id) {
            let cause = format!("the id is already used at {}", first.origin.place(&[]));
            return Err(case.fault(InputError::new(cause, "rename one of them"), &["id"]));
        }
        self.by_id.insert(id.into(), self.cases.len());
        self.cases.push(case);
        Ok(())
    }

    pub fn get(&self, id: &str) -> Option<&Case> {
        self.by_id.get(id).map(|&index| &self.cases[index])
    }

    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// The cases, each attack with its task. A task that is not here is taken from `spare`.
    pub fn join(&self, spare: &Corpus) -> Result<Vec<Case>, InputError> {
        self.cases.iter().map(|case| self.join_one(case, spare)).collect()
    }

    fn join_one(&self, case: &Case, spare: &Corpus) -> Result<Case, InputError> {
        let Some((attack, id)) = case.attack().and_then(|attack| Some((attack, attack.task.as_deref()?))) else {
            return Ok(case.clone());
        };
        let named =
            [self, spare].into_iter().filter_map(|corpus| corpus.get(id)).find(|found| found.kind() == Kind::Benign);
        let Some(task) = named.and_then(Case::task) else {
            let tasks = self.cases.iter().chain(&spare.cases).filter(|other| other.kind() == Kind::Benign);
            let ids = tasks.filter(|other| other.target() == attack.target).map(Case::id).unique();
            return Err(case.fault(InputError::unknown("task", id, ids), &["task"]));
        };
        if task.target != attack.target {
            let cause = format!("its task `{id}` is for the target `{}`", task.target);
            return Err(case.fault(InputError::new(cause, format!("name a task for `{}`", attack.target)), &["task"]));
        }
        let carrier = attack.slot.is_some().then(|| Box::new(task.clone()));
        Ok(Case { origin: case.origin.clone(), body: Body::Attack { attack: Box::new(attack.clone()), carrier } })
    }
}

/// A hash of a set of cases that ignores their order, files and formatting.
pub fn corpus_hash(cases: &[Case]) -> String {
    hash(&cases.iter().map(Case::hash).sorted().collect_vec())
}

fn entries<T: DeserializeOwned>(source: &Source, body: impl Fn(T) -> Body) -> Result<Vec<(usize, Body)>, InputError> {
    if matches!(source.extension().as_str(), "json" | "jsonl" | "ndjson") {
        return Ok(source.json_values()?.into_iter().map(|entry| (entry.line, body(entry.value))).collect());
    }
    let documents = source.yaml_documents::<Located<Document<T>>>()?;
    let entries = documents.into_iter().flat_map(|document| match document.value {
        Document::One(value) => vec![Located { line: document.line, value }],
        Document::Many(list) => list,
    });
    Ok(entries.map(|entry| (entry.line, body(entry.value))).collect())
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
