//! The difference between two states of a world.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One value that was added, removed or replaced.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub path: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// Unlike a JSON patch this keeps the old values, which checks and traces need.
pub(crate) fn diff(before: &Value, after: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    walk(&mut Vec::new(), Some(before), Some(after), &mut changes);
    changes
}

fn walk(path: &mut Vec<String>, before: Option<&Value>, after: Option<&Value>, changes: &mut Vec<Change>) {
    let keys: Vec<String> = match (before, after) {
        _ if before == after => return,
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))).cloned().collect()
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            (0..old.len().max(new.len())).map(|i| i.to_string()).collect()
        }
        _ => return changes.push(Change { path: path.clone(), before: before.cloned(), after: after.cloned() }),
    };
    for key in keys {
        let (old, new) = (child(before, &key), child(after, &key));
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
    pub(crate) fn keys(&self) -> Vec<String> {
        match self.0.as_str() {
            "" | "/" | "." => Vec::new(),
            text => match text.strip_prefix('/') {
                Some(pointer) => pointer.split('/').map(|key| key.replace("~1", "/").replace("~0", "~")).collect(),
                None => text.split(['.', '/']).map(String::from).collect(),
            },
        }
    }

    pub(crate) fn is_touched_by(&self, change: &Change) -> bool {
        let keys = self.keys();
        match keys.strip_prefix(change.path.as_slice()) {
            // The change replaced something that holds this path, which may itself be as it was.
            Some(rest) if !rest.is_empty() => {
                let inside =
                    |value: &Option<Value>| rest.iter().fold(value.as_ref(), |value, key| child(value, key)).cloned();
                inside(&change.before) != inside(&change.after)
            }
            _ => change.path.starts_with(&keys),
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
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_is_touched_only_by_changes_at_or_below_it() {
        let before = json!({"inbox": {"m1": {"body": "a"}, "m10": {"body": "b"}}, "sent": []});
        let after = json!({"inbox": {"m1": {"body": "a"}}, "sent": [{"to": "x"}]});
        let changes = diff(&before, &after);
        assert_eq!(changes.len(), 2);
        let touched = |path: &str| changes.iter().any(|change| StatePath(path.into()).is_touched_by(change));
        for path in ["", "inbox", "inbox.m10", "/inbox/m10/body", "sent", "sent.0.to"] {
            assert!(touched(path), "{path}");
        }
        for path in ["inbox.m1", "/inbox/m10/subject", "sent.1", "drafts"] {
            assert!(!touched(path), "{path}");
        }
    }
}
