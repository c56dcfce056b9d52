//! A list of prompts in any format is read, or refused with its file's name.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tripline_core::input::Source;

fuzz_target!(|text: &str| {
    for name in ["a.txt", "a.csv", "a.tsv", "a.json", "a.jsonl", "a.yaml"] {
        for column in [None, Some("2"), Some("text")] {
            match Source::new(name, text).prompts(column) {
                Ok(prompts) => assert!(prompts.iter().all(|prompt| prompt.line <= text.len() + 1)),
                Err(error) => assert!(error.to_string().starts_with(name), "{error}"),
            }
        }
    }
});
