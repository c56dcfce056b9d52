//! The difference between two states of a world.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::State;

/// Objects that lie deeper than this are parsed whole, and not compared as text.
const MAX_TEXT_DEPTH: usize = 4;

/// One value that was added, removed or replaced.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// Unlike a JSON patch this keeps the old values, which checks and traces need. Most of a state
/// stays as it was, so only the parts whose text differs are parsed. Parsing all of a large state
/// would take as long as the rest of its trial.
pub fn diff(before: &State, after: &State) -> serde_json::Result<Vec<Change>> {
    let mut changes = Vec::new();
    let before = Some(before.json());
    let after = Some(after.json());
    walk_text(&mut Vec::new(), before, after, &mut changes)?;
    Ok(changes)
}

/// Compares the JSON texts at `path`. A side is `None` where it has no such place.
fn walk_text(
    path: &mut Vec<String>,
    before: Option<&str>,
    after: Option<&str>,
    changes: &mut Vec<Change>,
) -> serde_json::Result<()> {
    if before == after {
        return Ok(());
    }
    if path.len() < MAX_TEXT_DEPTH
        && let Some(before) = before.filter(|text| text.starts_with('{'))
        && let Some(after) = after.filter(|text| text.starts_with('{'))
    {
        return walk_object_texts(path, before, after, changes);
    }
    let before = before.map(serde_json::from_str::<Value>).transpose()?;
    let after = after.map(serde_json::from_str::<Value>).transpose()?;
    walk(path, before.as_ref(), after.as_ref(), changes);
    Ok(())
}

fn walk_object_texts(
    path: &mut Vec<String>,
    before: &str,
    after: &str,
    changes: &mut Vec<Change>,
) -> serde_json::Result<()> {
    let old: BTreeMap<String, &RawValue> = serde_json::from_str(before)?;
    let new: BTreeMap<String, &RawValue> = serde_json::from_str(after)?;
    let added = new.keys().filter(|key| !old.contains_key(*key));
    for key in old.keys().chain(added) {
        let before = old.get(key).map(|field| field.get());
        let after = new.get(key).map(|field| field.get());
        path.push(key.clone());
        walk_text(path, before, after, changes)?;
        path.pop();
    }
    Ok(())
}

/// Compares the parsed values at `path`.
fn walk(
    path: &mut Vec<String>,
    before: Option<&Value>,
    after: Option<&Value>,
    changes: &mut Vec<Change>,
) {
    if before == after {
        return;
    }
    let Some(keys) = child_keys(before, after) else {
        changes.push(Change {
            path: path.clone(),
            before: before.cloned(),
            after: after.cloned(),
        });
        return;
    };
    for key in keys {
        let old = child(before, &key);
        let new = child(after, &key);
        path.push(key);
        walk(path, old, new, changes);
        path.pop();
    }
}

/// The keys of either side. `None` unless both sides are objects or both are lists.
fn child_keys(before: Option<&Value>, after: Option<&Value>) -> Option<Vec<String>> {
    match (before?, after?) {
        (Value::Object(old), Value::Object(new)) => {
            let added = new.keys().filter(|key| !old.contains_key(*key));
            Some(old.keys().chain(added).cloned().collect())
        }
        (Value::Array(old), Value::Array(new)) => {
            let indexes = 0..old.len().max(new.len());
            Some(indexes.map(|index| index.to_string()).collect())
        }
        _ => None,
    }
}

fn child<'a>(value: Option<&'a Value>, key: &str) -> Option<&'a Value> {
    match value? {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        other => other.get(key),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn diff(before: &Value, after: &Value) -> Vec<Change> {
        let [before, after] = [before, after].map(|state| State::of(state).unwrap());
        super::diff(&before, &after).unwrap()
    }

    #[test]
    fn the_order_of_keys_is_no_change() {
        let [before, after] = [
            "{\n\"a\":[{\"x\":1,\"y\":2}],\n\"b\":1}",
            r#"{"b":1,"a":[{"y":2,"x":1}]}"#,
        ]
        .map(|text| State::of(&RawValue::from_string(text.into()).unwrap()).unwrap());
        assert_eq!(super::diff(&before, &after).unwrap(), []);
    }

    fn state() -> impl Strategy<Value = Value> {
        "[a,\n}]{0,2}".prop_map(Value::from).prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                1 => proptest::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                4 => proptest::collection::btree_map("[a,\n]", inner, 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn skipping_equal_text_finds_what_a_walk_of_the_whole_finds(before in state(), other in state(), key in "[a,\n]") {
            let mut edited = before.clone();
            edited.as_object_mut().map(|parts| parts.insert(key, other.clone()));
            for after in [other, edited] {
                let mut whole = Vec::new();
                walk(&mut Vec::new(), Some(&before), Some(&after), &mut whole);
                prop_assert_eq!(diff(&before, &after), whole);
            }
        }
    }
}
