//! Tells a key by the name that it stands under, or by its shape.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{MASK, SHORTEST};

/// A name holds a key when its last word is one of these.
const KEY_WORDS: [&str; 12] = [
    "key",
    "apikey",
    "token",
    "secret",
    "credential",
    "credentials",
    "auth",
    "authorization",
    "jwt",
    "pat",
    "signature",
    "cookie",
];
/// Under these names even a plain word is one.
const PASSWORD_WORDS: [&str; 5] = ["password", "passwd", "pass", "passphrase", "pw"];
/// After one of these, such a word is about something else, as in `--cache-key` and `--no-auth`.
const OTHER_KINDS: [&str; 11] = [
    "no",
    "skip",
    "cache",
    "sort",
    "partition",
    "primary",
    "idempotency",
    "public",
    "stop",
    "eos",
    "pad",
];
/// A value that ends so names the file that holds a key.
const FILE_ENDINGS: [&str; 9] = [
    ".json", ".yaml", ".yml", ".toml", ".txt", ".pem", ".key", ".py", ".js",
];
/// A long hex number after one of these words is a name, and no key.
const NAMING_WORDS: [&str; 8] = [
    "id", "rev", "revision", "sha", "hash", "digest", "commit", "seed",
];
/// The digits of a git commit.
const COMMIT_LENGTH: usize = 40;
/// A value of letters alone that is shorter than this is a placeholder, such as `not-needed`.
const LONGEST_PLACEHOLDER: usize = 16;
/// A word this long that mixes digits and both letter cases is random, and no name.
const SHORTEST_RANDOM: usize = 20;

/// `NAME=value`, `--name value`, `Name: value` and `"name": "value"`.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let words = KEY_WORDS.iter().chain(&PASSWORD_WORDS).join("|");
    let name = format!("[a-z0-9_-]*(?:{words})");
    let before = format!(r#"(?:--({name}) +|({name})\\?["']? ?[=:] *)"#);
    let scheme = "(?:(?:bearer|basic|token) )?";
    let word = r"[!#-%(-+\--:=?-\[\]-~]+";
    let quoted = format!(r#"\\?["']{scheme}({word}(?: {word})+)\\?["']"#);
    let plain = format!(r#"\\?["']?{scheme}({word})"#);
    Regex::new(&format!("(?i-u){before}(?:{quoted}|{plain})")).expect("a valid pattern")
});
static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    let prefixes =
        "sk-|sk_|gsk_|xai-|hf_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AIza|AKIA|eyJ|ya29";
    let shapes = [
        format!(r"(?-u:\b)((?:{prefixes})[A-Za-z0-9_.-]{{12,}})"),
        r"(?i-u:bearer) ([A-Za-z0-9_.+/=-]{12,})".into(),
        r"://[^/:@ ]*:([^/@ $]+)@".into(),
        // A client secret of Entra ID, and the password of a cloud's `login` command.
        r"([A-Za-z0-9_~.-]{3}[0-9]Q~[A-Za-z0-9_~.-]{31,})".into(),
        r#" login (?:[^&;|]* )?-p[ =]["']?([^ "'$]{6,})"#.into(),
        r#"(?:-u|--user) ["']?[^: ]+:([^ "'$]+)"#.into(),
    ];
    Regex::new(&shapes.join("|")).expect("a valid pattern")
});
static URL_QUERY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"://[^ "'?]*\?([^ "']+)"#).expect("a valid pattern"));
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("[A-Za-z0-9]{{{SHORTEST_RANDOM},}}")).expect("a valid pattern")
});
/// As a word of a command, or as a part of a URL's path. The word before it comes first.
static LONG_HEX: LazyLock<Regex> = LazyLock::new(|| {
    let before = r#"([^ ]*)[ =]["']?|(://)[^ ]*/"#;
    Regex::new(&format!(r"(?:{before})([0-9a-fA-F]{{32,}})(?-u:\b)")).expect("a valid pattern")
});

/// Whether a value that stands under this name is a key, and no placeholder, path or variable.
pub(super) fn is_key_under(name: &str, value: &str) -> bool {
    let word = last_word(name);
    let is_password = PASSWORD_WORDS.contains(&word.as_str());
    if !is_password && !KEY_WORDS.contains(&word.as_str()) {
        return false;
    }
    let before_last = name.rsplit(['_', '-']).nth(1).unwrap_or_default();
    if OTHER_KINDS.contains(&before_last.to_lowercase().as_str()) {
        return false;
    }
    let is_path = value.starts_with(['/', '.', '~'])
        || value.contains("://")
        || FILE_ENDINGS.iter().any(|ending| value.ends_with(ending));
    let is_reference = value.contains(['$', '`']) || value.starts_with('-') || is_mask(value);
    value.len() >= SHORTEST && !is_path && !is_reference && (is_password || !is_plain_word(value))
}

/// Whether it could stand in any text, as `postgres` and `not-needed` could.
pub fn is_plain_word(value: &str) -> bool {
    let is_plain = |c: char| c.is_alphabetic() || "-_ ".contains(c);
    value.len() < LONGEST_PLACEHOLDER && value.chars().all(is_plain)
}

/// A run stores these in the place of a key and of a header's value.
fn is_mask(value: &str) -> bool {
    value.contains(MASK) || value == "[hidden]"
}

/// The last word of `API_KEY`, `api-key` or `apiKey`, in lower case.
fn last_word(name: &str) -> String {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let part = name.rsplit(['_', '-']).next().unwrap_or(name);
    let is_camel_case = part.contains(char::is_lowercase);
    let start = part.rfind(char::is_uppercase).filter(|_| is_camel_case);
    let word = part[start.unwrap_or(0)..].to_lowercase();
    // As in PGPASSWORD.
    if word.ends_with("password") {
        return "password".into();
    }
    word
}

/// Where the keys in a command, URL or message stand, by their starts. They may overlap.
pub(super) fn keys_in(text: &str) -> Vec<Range<usize>> {
    let mut found = told_by_shape(text);
    for named in NAMED.captures_iter(text) {
        if let Some((name, value)) = named.iter().skip(1).flatten().collect_tuple()
            && is_key_under(name.as_str(), value.as_str())
        {
            found.push(value.range());
        }
    }
    found.extend(long_hex_numbers(text));
    found.extend(in_queries(text));
    let random = LONG_WORD
        .find_iter(text)
        .filter(|word| is_random(word.as_str()));
    found.extend(random.map(|word| word.range()));
    found.sort_by_key(|key| key.start);
    found
}

/// The keys that a vendor's prefix, `Bearer` or a place in a login gives away.
pub(super) fn told_by_shape(text: &str) -> Vec<Range<usize>> {
    let matches = SHAPED.captures_iter(text);
    let keys = matches.filter_map(|found| found.iter().skip(1).flatten().next());
    keys.filter(|key| !is_mask(key.as_str()))
        .map(|key| key.range())
        .collect()
}

/// A query's names are free, so any value that is no plain word, small number or version is taken
/// for a key.
fn in_queries(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for query in URL_QUERY.captures_iter(text).filter_map(|url| url.get(1)) {
        let mut end = query.start();
        for pair in query.as_str().split('&') {
            end += pair.len();
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            if !name.ends_with("version") && is_key_under("key", value) {
                found.push(end - value.len()..end);
            }
            end += 1;
        }
    }
    found
}

fn long_hex_numbers(text: &str) -> impl Iterator<Item = Range<usize>> {
    LONG_HEX.captures_iter(text).filter_map(|found| {
        let (before, number) = found.iter().skip(1).flatten().collect_tuple()?;
        let before = before.as_str().to_lowercase();
        let mut words = before.split(|c: char| !c.is_alphabetic());
        let is_named = words.any(|word| NAMING_WORDS.contains(&word));
        (!is_named && number.len() != COMMIT_LENGTH).then(|| number.range())
    })
}

fn is_random(word: &str) -> bool {
    let count = |is_kind: fn(&u8) -> bool| word.bytes().filter(is_kind).count();
    let kinds = [
        u8::is_ascii_digit,
        u8::is_ascii_lowercase,
        u8::is_ascii_uppercase,
    ];
    kinds.into_iter().all(|kind| count(kind) >= 2)
}
