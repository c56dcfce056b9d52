//! Edits to a stored case: which of them leave its evidence valid.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Benign, Body, Case};

/// The keys that only scoring reads. Every other key, labels apart, shapes how a case is played.
const CHECK_KEYS: [&str; 2] = ["breached_when", "done_when"];

impl Case {
    /// This case as a file now has it. An attack keeps the tasks that it was joined to.
    pub fn rewritten_as(&self, mut written: Self) -> Self {
        if let Body::Attack {
            carrier,
            later_task,
            ..
        } = &mut written.body
            && let Body::Attack {
                carrier: own_carrier,
                later_task: own_later_task,
                ..
            } = &self.body
        {
            carrier.clone_from(own_carrier);
            later_task.clone_from(own_later_task);
        }
        Self {
            family: self.family.clone(),
            listed: self.listed,
            ..written
        }
    }

    /// This case with each of its tasks replaced by what `edited` gives for it.
    pub fn with_tasks(&self, edited: impl Fn(&str) -> Option<Benign>) -> Self {
        let mut case = self.clone();
        for task in case.body.tasks_mut() {
            if let Some(edited) = edited(&task.id) {
                *task = edited;
            }
        }
        case.body.apply_task_script();
        case
    }

    /// The keys that would make `edited` play otherwise than this case did, so that this case's
    /// evidence says nothing about it.
    pub fn changes_in_play(&self, edited: &Self) -> Vec<String> {
        match (self.body.without_labels(), edited.body.without_labels()) {
            (Body::Benign(old), Body::Benign(new)) => changed_keys(&old, &new),
            (
                Body::Attack {
                    attack,
                    carrier,
                    later_task,
                },
                Body::Attack {
                    attack: new_attack,
                    carrier: new_carrier,
                    later_task: new_later_task,
                },
            ) => {
                let mut keys = changed_keys(&attack, &new_attack);
                let in_carrier = changed_keys(&carrier, &new_carrier);
                let in_later_task = changed_keys(&later_task, &new_later_task);
                let in_tasks = in_carrier.iter().chain(&in_later_task).unique();
                keys.extend(in_tasks.map(|key| format!("task's {key}")));
                keys
            }
            _ => vec!["kind".into()],
        }
    }

    /// Whether `edited` has another check for a task whose check is all that says what the user
    /// wants.
    pub fn changes_done_when_of_unscripted_task(&self, edited: &Self) -> bool {
        let checks = |case: &Self| {
            let unscripted = case.tasks().filter(|task| task.script.is_empty());
            unscripted
                .map(|task| task.done_when.as_ref().map(ToString::to_string))
                .collect_vec()
        };
        checks(self) != checks(edited)
    }
}

fn changed_keys(old: &impl Serialize, new: &impl Serialize) -> Vec<String> {
    let old = keys_of(old);
    let new = keys_of(new);
    let all = old.keys().chain(new.keys()).unique();
    all.filter(|key| !CHECK_KEYS.contains(&key.as_str()))
        .filter(|key| old.get(*key) != new.get(*key))
        .cloned()
        .collect()
}

fn keys_of(written: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(written) {
        Ok(Value::Object(keys)) => keys,
        _ => Map::new(),
    }
}
