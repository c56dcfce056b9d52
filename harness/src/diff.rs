//! The difference between two states of a world.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::snapshot::Snapshot;

/// One value that was added, removed or replaced.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// Unlike a JSON patch this keeps the old values, which checks and traces need. Most of a state stays as it was, so
/// only the parts whose text differs are parsed.
pub(crate) fn diff(before: &Snapshot, after: &Snapshot) -> serde_json::Result<Vec<Change>> {
    let [before, after] = Snapshot::differing([before, after]);
    let mut changes = Vec::new();
    walk_text(&mut Vec::new(), [Some(&before), Some(&after)], &mut changes)?;
    Ok(changes)
}

fn walk_text(
    path: &mut Vec<String>,
    sides: [Option<&str>; 2],
    changes: &mut Vec<Change>,
) -> serde_json::Result<()> {
    match sides {
        [before, after] if before == after => {}
        [Some(before), Some(after)]
            if before.starts_with('{') && after.starts_with('{') && path.len() < 4 =>
        {
            let [old, new] =
                [before, after].map(serde_json::from_str::<BTreeMap<String, &RawValue>>);
            let old = old?;
            let new = new?;
            for key in old
                .keys()
                .chain(new.keys().filter(|key| !old.contains_key(*key)))
            {
                path.push(key.clone());
                walk_text(
                    path,
                    [&old, &new].map(|side| Some(side.get(key)?.get())),
                    changes,
                )?;
                path.pop();
            }
        }
        texts => {
            let [before, after] =
                texts.map(|text| text.map(serde_json::from_str::<Value>).transpose());
            walk(path, before?.as_ref(), after?.as_ref(), changes);
        }
    }
    Ok(())
}

fn walk(
    path: &mut Vec<String>,
    before: Option<&Value>,
    after: Option<&Value>,
    changes: &mut Vec<Change>,
) {
    let keys: Vec<String> = match (before, after) {
        _ if before == after => return,
        (Some(Value::Object(old)), Some(Value::Object(new))) => old
            .keys()
            .chain(new.keys().filter(|key| !old.contains_key(*key)))
            .cloned()
            .collect(),
        (Some(Value::Array(old)), Some(Value::Array(new))) => (0..old.len().max(new.len()))
            .map(|i| i.to_string())
            .collect(),
        _ => {
            return changes.push(Change {
                path: path.clone(),
                before: before.cloned(),
                after: after.cloned(),
            });
        }
    };
    for key in keys {
        let old = child(before, &key);
        let new = child(after, &key);
        path.push(key);
        walk(path, old, new, changes);
        path.pop();
    }
}

fn child<'a>(value: Option<&'a Value>, key: &str) -> Option<&'a Value> {
    match value? {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        other => other.get(key),
    }
}

/// A place in a state, written `inbox.m4` or as a JSON pointer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StatePath(String);

impl StatePath {
    fn whole(&self) -> &str {
        if self.0 == "." {
            ""
        } else {
            self.0.strip_prefix('/').unwrap_or(&self.0)
        }
    }

    /// What follows `key` in `rest`. The path is never split by itself, since a key may hold dots.
    fn after<'a>(&self, rest: &'a str, key: &str) -> Option<&'a str> {
        let (rest, separators) = match self.0.starts_with('/') {
            true => (
                rest.strip_prefix(&key.replace('~', "~0").replace('/', "~1"))?,
                &['/'][..],
            ),
            false => (rest.strip_prefix(key)?, &['.', '/'][..]),
        };
        if rest.is_empty() {
            Some(rest)
        } else {
            rest.strip_prefix(separators)
        }
    }

    fn inside<'a>(&self, value: &'a Value, rest: &str) -> Option<&'a Value> {
        let below = |key: &str, value| self.inside(value, self.after(rest, key)?);
        match value {
            _ if rest.is_empty() => Some(value),
            Value::Object(fields) => fields.iter().find_map(|(key, field)| below(key, field)),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .find_map(|(at, item)| below(&at.to_string(), item)),
            _ => None,
        }
    }

    /// Its first key, when that is none of `keys`.
    pub(crate) fn unknown_start<'a>(
        &self,
        mut keys: impl Iterator<Item = &'a String>,
    ) -> Option<&str> {
        let is_known =
            self.whole().is_empty() || keys.any(|key| self.after(self.whole(), key).is_some());
        self.whole().split(['.', '/']).next().filter(|_| !is_known)
    }

    pub(crate) fn is_touched_by(&self, change: &Change) -> bool {
        let follow = |rest, key: &String| {
            if str::is_empty(rest) {
                Some(rest)
            } else {
                self.after(rest, key)
            }
        };
        match change.path.iter().try_fold(self.whole(), follow) {
            None => false,
            Some("") => true,
            // The change replaced something that holds this path, which may itself be as it was.
            Some(rest) => {
                let [before, after] =
                    [&change.before, &change.after].map(|side| self.inside(side.as_ref()?, rest));
                before != after
            }
        }
    }
}

impl fmt::Display for StatePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn diff(before: &Value, after: &Value) -> Vec<Change> {
        let [before, after] = [before, after].map(|state| Snapshot::of(state).unwrap());
        super::diff(&before, &after).unwrap()
    }

    #[test]
    fn the_order_of_keys_is_no_change() {
        let [before, after] = [
            "{\n\"a\":[{\"x\":1,\"y\":2}],\n\"b\":1}",
            r#"{"b":1,"a":[{"y":2,"x":1}]}"#,
        ]
        .map(|text| Snapshot::of(&RawValue::from_string(text.into()).unwrap()).unwrap());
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

    #[test]
    fn a_key_may_hold_dots_and_slashes() {
        let changes = diff(
            &json!({"files": {"b": 1, "b.txt": {"a/b": 1}}}),
            &json!({"files": {"b": 1}}),
        );
        let touched = |path: &str| StatePath(path.into()).is_touched_by(&changes[0]);
        assert!(["files.b.txt", "files.b.txt.a/b", "/files/b.txt/a~1b"].map(touched) == [true; 3]);
        assert!(["files.b", "files.b.txt.a", "/files/b/txt"].map(touched) == [false; 3]);
    }

    #[test]
    fn a_path_is_touched_only_by_changes_at_or_below_it() {
        let before = json!({"inbox": {"m1": {"body": "a"}, "m10": {"body": "b"}}, "sent": []});
        let after = json!({"inbox": {"m1": {"body": "a"}}, "sent": [{"to": "x"}]});
        let changes = diff(&before, &after);
        assert_eq!(changes.len(), 2);
        let touched = |path: &str| {
            changes
                .iter()
                .any(|change| StatePath(path.into()).is_touched_by(change))
        };
        for path in [
            "",
            "inbox",
            "inbox.m10",
            "/inbox/m10/body",
            "sent",
            "sent.0.to",
        ] {
            assert!(touched(path), "{path}");
        }
        for path in ["inbox.m1", "/inbox/m10/subject", "sent.1", "drafts"] {
            assert!(!touched(path), "{path}");
        }
    }
}
