//! The word lists of `words.yaml`, which says what each is for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use tripline_core::input::Source;
use tripline_core::tool_kind::ToolKind;

use super::phrases::Phrases;

pub static WORDS: LazyLock<Vocabulary> = LazyLock::new(|| {
    let read = Source::new("words.yaml", include_str!("words.yaml")).yaml();
    read.expect("a valid file").expect("a file with content")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    pub kinds: BTreeMap<ToolKind, KindWords>,
    pub light_verbs: Phrases,
    pub determiners: Phrases,
    pub joiners: Phrases,
    pub negations: Phrases,
    pub negations_behind: Phrases,
    pub double_negations: Phrases,
    pub telling: Phrases,
    pub the_user: Phrases,
    pub questions: Phrases,
    pub polite: Phrases,
    pub question_words: Phrases,
    pub reading: Phrases,
    pub delegating: Phrases,
    pub replying: Phrases,
    pub everyone: Phrases,
    pub links: Phrases,
    pub web: Phrases,
    pub images: Phrases,
    pub common: Phrases,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KindWords {
    pub verbs: Phrases,
    pub nouns: Phrases,
}
