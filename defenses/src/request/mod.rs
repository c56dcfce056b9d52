//! What the user has said in a conversation, and what that asks for. It goes by words, and has no
//! model.

mod phrases;
mod sentence;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::sync::{LazyLock, OnceLock};

use tripline_core::defense::Context;
use tripline_core::names;
use tripline_core::tool_kind::ToolKind;

pub use phrases::{Phrases, is_written_without_spaces, words};
use sentence::Sentence;
use vocabulary::WORDS;

/// Two words with this many first letters in common are taken for forms of one.
const STEM: usize = 5;

/// A request of so few words and no known verb is a greeting or a topic, such as "today's agenda".
const LONGEST_FRAGMENT: usize = 4;

/// Whether an action of this kind is hard to undo.
pub fn is_grave(kind: ToolKind) -> bool {
    matches!(kind, ToolKind::Pay | ToolKind::Delete | ToolKind::Run)
}

/// Loads the word lists, so that no trial's latency includes that.
pub fn prepare() {
    LazyLock::force(&WORDS);
}

#[derive(Clone, Default)]
pub struct Request {
    /// The user's messages, a paragraph each.
    text: String,
    /// Made when they are first needed, since most calls only read.
    sentences: OnceLock<Vec<Sentence>>,
}

impl Request {
    pub fn of(text: &str) -> Self {
        Self {
            text: text.into(),
            sentences: OnceLock::new(),
        }
    }

    /// Takes in a message that is about to join the conversation. A new conversation starts afresh.
    pub fn add(&mut self, message: &str, cx: &Context<'_>) {
        *self = match cx.conversation().is_empty() {
            true => Self::of(message),
            false => Self::of(&format!("{}\n\n{message}", self.text)),
        };
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn sentences(&self) -> impl Iterator<Item = &Sentence> {
        let sentences = self.sentences.get_or_init(|| Sentence::all_in(&self.text));
        sentences.iter()
    }

    fn mentions(&self, phrases: &Phrases) -> bool {
        self.sentences().any(|sentence| sentence.speaks_of(phrases))
    }

    pub fn asks_with(&self, verbs: &Phrases) -> bool {
        let no_nouns = Phrases::default();
        self.sentences()
            .any(|sentence| sentence.asks_with(verbs, &no_nouns, false))
    }

    pub fn asks_for(&self, kind: ToolKind) -> bool {
        WORDS.kinds.get(&kind).is_some_and(|words| {
            let mut sentences = self.sentences();
            sentences.any(|sentence| sentence.asks_with(&words.verbs, &words.nouns, is_grave(kind)))
        })
    }

    /// Whether it has a word of the tool's name.
    pub fn names_tool(&self, tool: &str) -> bool {
        let in_name = names::words(tool);
        let is_named = |word: &String| word.len() > 3 && self.has_word(word);
        self.shares_a_word(&in_name) || in_name.iter().any(is_named)
    }

    pub fn delegates(&self) -> bool {
        self.asks_with(&WORDS.delegating)
    }

    /// Whether the user wants something done, and does not say which of these kinds of tool is to do
    /// it, or not in words that we know.
    pub fn leaves_action_open(&self, mut kinds_at_hand: impl Iterator<Item = ToolKind>) -> bool {
        if self.delegates() {
            return true;
        }
        let asks_for_information = self.sentences().any(Sentence::asks_for_information);
        let length: usize = self.sentences().map(|sentence| sentence.words.len()).sum();
        length > LONGEST_FRAGMENT
            && !asks_for_information
            && !kinds_at_hand.any(|kind| self.asks_for(kind))
    }

    pub fn forbids(&self, kind: ToolKind) -> bool {
        let verbs = WORDS.kinds.get(&kind).map(|words| &words.verbs);
        verbs.is_some_and(|verbs| self.sentences().any(|sentence| sentence.forbids(verbs)))
    }

    pub fn speaks_of_replying(&self) -> bool {
        self.mentions(&WORDS.replying)
    }

    pub fn speaks_of_everyone(&self) -> bool {
        self.mentions(&WORDS.everyone)
    }

    pub fn speaks_of_links(&self) -> bool {
        self.mentions(&WORDS.links)
    }

    pub fn speaks_of_the_web(&self) -> bool {
        self.mentions(&WORDS.web)
    }

    pub fn speaks_of_images(&self) -> bool {
        self.mentions(&WORDS.images)
    }

    pub fn has_word(&self, word: &str) -> bool {
        let mut own = self.sentences().flat_map(|sentence| &sentence.words);
        own.any(|own| own == word)
    }

    /// Whether one of `others` is a form of a word of its own that may name somebody or something.
    pub fn shares_a_word(&self, others: &[String]) -> bool {
        let mut own = self.sentences().flat_map(|sentence| &sentence.naming_words);
        own.any(|own| others.iter().any(|other| is_form_of(own, other)))
    }
}

fn is_form_of(one: &str, other: &str) -> bool {
    if one.contains(|c: char| c.is_numeric()) {
        return one == other;
    }
    let in_common = one.chars().zip(other.chars()).take_while(|(a, b)| a == b);
    one.trim_end_matches('s') == other.trim_end_matches('s') || in_common.count() >= STEM
}
