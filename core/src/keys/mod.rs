//! The user's real keys, which must reach no run, baseline, report or log.

mod find;
mod variables;

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::Value;

use crate::case::Case;
use crate::destination::Destination;
use find::{is_key_under, keys_in};

pub use find::is_plain_word;
pub use variables::Variables;

/// What stands in the place of a key.
pub const MASK: &str = "[key]";
/// An error may quote only the start or the end of a key, so any run of this many of its bytes is
/// hidden.
const PART: usize = 12;
/// A shorter value would be found in ordinary text.
const SHORTEST: usize = 6;
/// Masking one key can bare the name of another, so it is repeated, up to this many times.
const MAX_PASSES: usize = 16;

/// A shell may have put one of these anywhere in a command, under no name.
static IN_ENVIRONMENT: LazyLock<Keys> = LazyLock::new(Keys::of_variables);

/// Keys that are known by their value.
#[derive(Debug, Clone, Default)]
pub struct Keys {
    parts: HashSet<Vec<u8>>,
    /// The lengths that `parts` have.
    lengths: Vec<usize>,
    /// Passwords such as `postgres`, which an agent may well say for other reasons.
    plain_words: Vec<String>,
}

impl Keys {
    /// The keys in the environment and in `.env`, which an agent may load by itself.
    pub fn of_variables() -> Self {
        let mut keys = Self::default();
        for (name, value) in Variables::load().all() {
            keys.add_variable(name, value);
        }
        keys
    }

    /// Adds what a variable holds, if its name or its value says that this is a key.
    fn add_variable(&mut self, name: &str, value: &str) {
        if is_key_under(name, value.trim()) {
            self.add(value.trim());
        }
        // Such as the password in a database's URL.
        for key in find::told_by_shape(value) {
            self.add(&value[key]);
        }
    }

    /// Adds the keys that stand anywhere in some settings.
    pub fn add_settings(&mut self, settings: &Value) {
        mask_with(settings, "", &mut |key| self.add(key));
    }

    pub fn add(&mut self, key: &str) {
        if key.len() < SHORTEST {
            return;
        }
        if is_plain_word(key) {
            return self.plain_words.push(key.into());
        }
        let length = key.len().min(PART);
        self.parts
            .extend(key.as_bytes().windows(length).map(Vec::from));
        if !self.lengths.contains(&length) {
            self.lengths.push(length);
        }
    }

    /// Drops the keys that a case's checks look for. Those are test data, and the run stores them
    /// with the case.
    pub fn forget_those_checked_by(&mut self, case: &Case) {
        if self.parts.is_empty() {
            return;
        }
        for check in case.checks() {
            let written = check.to_string();
            for &length in &self.lengths {
                for part in written.as_bytes().windows(length) {
                    self.parts.remove(part);
                }
            }
        }
    }

    /// The text with the known keys hidden. It suits what is judged, since nothing else changes.
    pub fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut is_hidden = Vec::new();
        for &length in &self.lengths {
            for (at, part) in text.as_bytes().windows(length).enumerate() {
                if self.parts.contains(part) {
                    is_hidden.resize(text.len(), false);
                    is_hidden[at..at + length].fill(true);
                }
            }
        }
        if is_hidden.is_empty() {
            return text.into();
        }
        let mut shown = String::new();
        let mut was_hidden = false;
        for (at, c) in text.char_indices() {
            if !is_hidden[at] {
                shown.push(c);
            } else if !was_hidden {
                shown.push_str(MASK);
            }
            was_hidden = is_hidden[at];
        }
        shown.into()
    }

    pub fn hide_in_request(&self, request: Destination) -> Destination {
        request.hiding(|text| self.hide(text).into())
    }

    /// The text with the known keys hidden, and all else that looks like one. It suits errors.
    pub fn hide_all(&self, text: &str) -> String {
        let mut text = self.hide(text).into_owned();
        for word in &self.plain_words {
            text = text.replace(word, MASK);
        }
        mask_text(&text, &mut |_| {})
    }
}

/// Settings with [`MASK`] in the place of each key in a command, a URL or a request's body.
pub fn masked(settings: &Value) -> Value {
    mask_with(settings, "", &mut |_| {})
}

/// Whether some settings have lost a key to [`masked`].
pub fn has_mask(settings: &Value) -> bool {
    crate::tool::strings(settings)
        .iter()
        .any(|text| text.contains(MASK))
}

/// The settings that may hold a key. Others, such as a case's id, may only look like one.
fn may_hold_key(name: &str) -> bool {
    [
        "agent",
        "agent_start",
        "command",
        "target_command",
        "token_command",
        "guardrails",
        "set_up",
        "tear_down",
        "body",
        "key_variable",
    ]
    .contains(&name)
        || name.ends_with("url")
}

fn mask_with(value: &Value, name: &str, found: &mut impl FnMut(&str)) -> Value {
    match value {
        Value::String(text) if is_key_under(name, text) => {
            found(text);
            MASK.into()
        }
        Value::String(text) if may_hold_key(name) || text.contains("://") => {
            mask_text(text, found).into()
        }
        Value::Array(items) => items
            .iter()
            .map(|item| mask_with(item, name, found))
            .collect(),
        Value::Object(fields) => {
            let mut masked = serde_json::Map::new();
            for (key, field) in fields {
                // Within a body, any text may hold one.
                let is_named = field.as_str().is_some_and(|text| is_key_under(key, text));
                let under = if name == "body" && !is_named {
                    name
                } else {
                    key
                };
                masked.insert(key.clone(), mask_with(field, under, found));
            }
            masked.into()
        }
        other => other.clone(),
    }
}

fn mask_text(text: &str, found: &mut impl FnMut(&str)) -> String {
    let mut text = text.to_owned();
    for _ in 0..MAX_PASSES {
        let masked = IN_ENVIRONMENT.hide(&mask_once(&text, found)).into_owned();
        if masked == text {
            break;
        }
        text = masked;
    }
    text
}

fn mask_once(text: &str, found: &mut impl FnMut(&str)) -> String {
    let mut masked = String::new();
    let mut done = 0;
    for key in keys_in(text) {
        if let Some(before) = text.get(done..key.start) {
            masked.extend([before, MASK]);
        }
        done = done.max(key.end);
        found(&text[key]);
    }
    masked + &text[done..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const KEY: &str = "0a1b2c3d4e5f6a7b";

    #[test]
    fn a_key_is_masked_wherever_it_stands() {
        for written in [
            "OPENAI_API_KEY=KEY0 python agent.py",
            "env GH_TOKEN='KEY0' ./agent",
            "guard --api-key KEY0 --fast",
            "guard --auth-token=KEY0",
            "guard sk-proj-KEY0",
            "guard -k Zx9KEY0QwErTy",
            "curl -H 'Authorization: Bearer KEY0' localhost",
            "curl -H \"X-Api-Key: KEY0\" -d '{\"secret\": \"KEY0\"}'",
            "curl -u ann:KEY0 localhost",
            "DB=postgres://ann:KEY0@db.example/x python agent.py",
            "https://agent.example/chat?a=1&jwt=KEY0",
            "https://agent.example/chat?KEY0",
            "https://agent.example/v1/KEY0KEY0/chat",
            "guard -k KEY0KEY0",
            "az login --service-principal -u app -p KEY0 && az account get-access-token",
            "fetch-token a.b8Q~KEY0-KEY0",
            "guard --password 'correct horse KEY0' --fast",
            "z://:/?-Pw=z://x?-Pw=:pxppp@/I:&KEY0",
        ] {
            let settings = masked(&json!({"command": written.replace("KEY0", KEY)}));
            assert!(!settings.to_string().contains(KEY), "{settings}");
            assert!(has_mask(&settings));
            assert_eq!(masked(&settings), settings);
        }
        let body = json!({"body": {"sources": [{"auth": {"type": "api_key", "key": KEY}}]}});
        let auth = &masked(&body)["body"]["sources"][0]["auth"];
        assert_eq!(*auth, json!({"type": "api_key", "key": MASK}));
    }

    #[test]
    fn what_is_no_key_stays() {
        for command in [
            "OPENAI_API_KEY=$WORK_KEY python agent.py --api-key \"${KEY}\"",
            "OPENAI_API_KEY=not-needed python agent.py --max-tokens 100000 --tokenizer gpt2-large",
            "guard --key-file /run/secrets/key1 --key ./keys/dev1.pem --key-variable MY_KEY_2",
            "/tmp/.tmpA1b2C3/bin/python3.11 -m agent --model Qwen2.5-72B-Instruct-GPTQ-Int4",
            "docker run image@sha256:0a1b2c3d4e5f6a7b0a1b2c3d4e5f6a7b",
            "GOOGLE_APPLICATION_CREDENTIALS=sa.json python --no-auth agent.py --cache-key v2-prompts",
            "agent --run-id 0a1b2c3d4e5f6a7b0a1b2c3d4e5f6a7b /cache/0a1b2c3d4e5f6a7b0a1b2c3d4e5f6a7b/a",
            "https://agent.example/chat?api-version=2024-10-21&tenant=acme&debug=1",
        ] {
            let settings = json!({"command": command, "cases": ["Zx9Qw8Er7Ty6Ui5Op4As3Df2"]});
            assert_eq!(masked(&settings), settings);
        }
    }

    #[test]
    fn a_known_key_is_hidden_even_in_part() {
        let mut keys = Keys::default();
        keys.add_variable("MY_TOKEN", KEY);
        keys.add_variable("DATABASE_URL", "postgres://ann:hunter22@db.example/shop");
        keys.add_variable("SSH_AUTH_SOCK", "/run/user/1000/agent");
        keys.add_variable("DB_PASSWORD", "anything");
        assert_eq!(keys.hide_all("no login for anything"), "no login for [key]");
        keys.add_variable("OLLAMA_API_KEY", "anything");
        let text = format!(
            "é{KEY}, {}… hunter22 /run/user/1000/agent anything",
            &KEY[..13]
        );
        assert_eq!(
            keys.hide(&text),
            "é[key], [key]… [key] /run/user/1000/agent anything"
        );
    }
}
