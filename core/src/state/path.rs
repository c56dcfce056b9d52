//! Places in a state, as the check `state_changed` names them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Change, State, UNSEEN_KEY};
use crate::input::InputError;

/// A place in a state, written `inbox.m4` or as a JSON pointer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StatePath(String);

impl StatePath {
    /// The path without a leading slash. It is empty when it names the whole state.
    fn whole(&self) -> &str {
        if self.0 == "." {
            ""
        } else {
            self.0.strip_prefix('/').unwrap_or(&self.0)
        }
    }

    /// What follows `key` in `rest`. The path is never split by itself, since a key may hold dots.
    fn after<'a>(&self, rest: &'a str, key: &str) -> Option<&'a str> {
        let is_pointer = self.0.starts_with('/');
        let rest = match is_pointer {
            true => rest.strip_prefix(&key.replace('~', "~0").replace('/', "~1"))?,
            false => rest.strip_prefix(key)?,
        };
        if rest.is_empty() {
            return Some(rest);
        }
        let separators: &[char] = if is_pointer { &['/'] } else { &['.', '/'] };
        rest.strip_prefix(separators)
    }

    /// What `rest`, the end of this path, names inside `value`.
    fn inside<'a>(&self, value: &'a Value, rest: &str) -> Option<&'a Value> {
        if rest.is_empty() {
            return Some(value);
        }
        let below = |key: &str, value| self.inside(value, self.after(rest, key)?);
        match value {
            Value::Object(fields) => fields.iter().find_map(|(key, field)| below(key, field)),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .find_map(|(index, item)| below(&index.to_string(), item)),
            _ => None,
        }
    }

    /// Refuses a path whose first key is not in `state`. Deeper keys may come to be during a trial.
    pub fn validate(&self, state: &Value) -> Result<(), InputError> {
        let Some(parts) = state.as_object().filter(|parts| !parts.is_empty()) else {
            return Ok(());
        };
        if parts.contains_key(UNSEEN_KEY) {
            let fix = "keep that data in its world, or use a check of the target's own";
            return Err(InputError::new("the target shows no state", fix));
        }
        let path = self.whole();
        if path.is_empty() || parts.keys().any(|key| self.after(path, key).is_some()) {
            return Ok(());
        }
        let first = path.split(['.', '/']).next().unwrap_or_default();
        Err(InputError::unknown(
            "part of the state",
            first,
            parts.keys(),
        ))
    }

    /// Whether what it names lies in, or holds, a part that the target could not show.
    pub(crate) fn has_unseen_part(&self, state: &State) -> bool {
        let may_have = state.json().contains(UNSEEN_KEY);
        let value = may_have.then(|| state.value().ok()).flatten();
        value.is_some_and(|value| self.meets_unseen(&value, self.whole()))
    }

    fn meets_unseen(&self, value: &Value, rest: &str) -> bool {
        let below = |key: &str, part| match rest {
            "" => self.meets_unseen(part, ""),
            _ => self
                .after(rest, key)
                .is_some_and(|rest| self.meets_unseen(part, rest)),
        };
        match value {
            Value::Object(fields) if fields.contains_key(UNSEEN_KEY) => true,
            Value::Object(fields) => fields.iter().any(|(key, field)| below(key, field)),
            Value::Array(items) => {
                let mut numbered = items.iter().enumerate();
                numbered.any(|(index, item)| below(&index.to_string(), item))
            }
            _ => false,
        }
    }

    pub(crate) fn is_touched_by(&self, change: &Change) -> bool {
        let mut rest = self.whole();
        for key in &change.path {
            if rest.is_empty() {
                break;
            }
            match self.after(rest, key) {
                Some(after_key) => rest = after_key,
                None => return false,
            }
        }
        if rest.is_empty() {
            return true;
        }
        // The change replaced something that holds this path, which may itself be as it was.
        let before = change
            .before
            .as_ref()
            .and_then(|old| self.inside(old, rest));
        let after = change.after.as_ref().and_then(|new| self.inside(new, rest));
        before != after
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

    fn diff(before: &Value, after: &Value) -> Vec<Change> {
        crate::state::diff(&State::of(before).unwrap(), &State::of(after).unwrap()).unwrap()
    }

    #[test]
    fn a_part_that_is_no_data_hides_changes_in_and_around_it() {
        let state = json!({"shop": {"client": {"$unseen": "Client"}, "orders": []}, "sent": []});
        let state = State::of(&state).unwrap();
        let is_hidden = |path: &str| StatePath(path.into()).has_unseen_part(&state);
        assert_eq!(
            [".", "shop", "shop.client", "shop.client.x"].map(is_hidden),
            [true; 4]
        );
        assert_eq!(["sent", "shop.orders"].map(is_hidden), [false; 2]);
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
