//! The code and settings files that a command names. They are part of the system under test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tripline_core::hash::hash;

const CODE: [&str; 16] = [
    "py", "js", "mjs", "cjs", "ts", "mts", "sh", "bash", "rb", "pl", "php", "lua", "go", "jar",
    "ps1", "wasm",
];
const SETTINGS: [&str; 6] = ["yaml", "yml", "toml", "json", "txt", "rego"];
/// A file after a flag or a variable with one of these words is written by the command.
const WRITTEN_AFTER: [&str; 11] = [
    "cache",
    "log",
    "logfile",
    "logs",
    "out",
    "outfile",
    "output",
    "state",
    "statefile",
    "tee",
    "touch",
];
/// A larger file is a model or a runtime, and reading it would slow every start.
const LARGEST: u64 = 32 << 20;

/// A hash of each file that the command names, by that name.
pub fn hashes(command: &str) -> BTreeMap<String, String> {
    let hashed =
        |(name, content): (String, Vec<u8>)| (name, hash(&String::from_utf8_lossy(&content)));
    contents(command).into_iter().map(hashed).collect()
}

/// Whether the command, or a file that it names, holds this text outside a comment.
pub fn mention(command: &str, text: &str) -> bool {
    let holds_it = |code: &str| {
        code.lines()
            .any(|line| without_comment(line).contains(text))
    };
    let mut files = contents(command).into_values();
    holds_it(command) || files.any(|content| holds_it(&String::from_utf8_lossy(&content)))
}

fn without_comment(line: &str) -> &str {
    let line = line.trim_start();
    if ["#", "//", "/*", "* "]
        .iter()
        .any(|mark| line.starts_with(mark))
    {
        return "";
    }
    let starts = [" # ", " // "]
        .into_iter()
        .filter_map(|mark| line.find(mark));
    &line[..starts.min().unwrap_or(line.len())]
}

fn contents(command: &str) -> BTreeMap<String, Vec<u8>> {
    let words = shlex::split(command).unwrap_or_default();
    let mut found = BTreeMap::new();
    let mut previous = "";
    for word in &words {
        let (flag, name) = word.split_once('=').unwrap_or((previous, word));
        let name = name.trim_end_matches(';');
        for path in paths_for(name, flag, names_an_output(flag)) {
            let is_small = path
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() <= LARGEST);
            if is_small && let Ok(content) = std::fs::read(&path) {
                found.insert(path.display().to_string(), content);
            }
        }
        previous = word;
    }
    found
}

/// Whether the file after this word is written by the command, and so changes as it runs.
fn names_an_output(word: &str) -> bool {
    let word = word.to_lowercase();
    let mut parts = word.split(['-', '_']);
    word.contains('>') || (!word.contains('.') && parts.any(|part| WRITTEN_AFTER.contains(&part)))
}

/// The files that one word may stand for. `before` is the word or the flag in front of it.
fn paths_for(word: &str, before: &str, is_written: bool) -> Vec<PathBuf> {
    if before == "-m" {
        let module = PathBuf::from(word.replace('.', "/"));
        return vec![module.with_extension("py"), module.join("__main__.py")];
    }
    // As in `uvicorn api.main:app`.
    if let Some((module, name)) = word.split_once(':')
        && !name.contains(['/', '\\'])
    {
        return vec![PathBuf::from(module.replace('.', "/")).with_extension("py")];
    }
    let path = Path::new(word);
    let ending = path.extension().and_then(|ending| ending.to_str());
    let is_read = match ending {
        Some(ending) if CODE.contains(&ending) => true,
        Some(ending) => SETTINGS.contains(&ending) && !is_written,
        // A program of the project's own, such as `./guard`.
        None => path.is_relative() && word.contains('/') && !is_written,
    };
    Vec::from_iter(is_read.then(|| path.into()))
}

#[cfg(test)]
mod tests {
    use super::names_an_output;

    #[test]
    fn only_a_whole_word_says_that_a_file_is_written() {
        for word in [">", "2>>", "tee", "--log-file", "--out", "STATE_FILE"] {
            assert!(names_an_output(word), "{word}");
        }
        for word in ["router.py", "log.py", "--catalog", "--routes"] {
            assert!(!names_an_output(word), "{word}");
        }
    }
}
