//! Text that never repeats, with the words, names and numbers of the built-in worlds.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;

/// Each word as often as it stands there.
static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let worlds = [
        include_str!("../../targets/worlds/email.yaml"),
        include_str!("../../targets/worlds/rag.yaml"),
        include_str!("../../targets/worlds/support.yaml"),
    ];
    let words = worlds.into_iter().flat_map(str::split_whitespace);
    words
        .filter(|word| word.chars().all(char::is_alphanumeric))
        .collect()
});

/// Sentences, up to the first word past a length in `bytes`.
pub fn prose(random: &mut Rng, bytes: Range<usize>) -> String {
    let length = random.usize(bytes);
    let mut text = String::new();
    loop {
        text += WORDS[random.usize(..WORDS.len())];
        if text.len() >= length {
            return text + ".";
        }
        text += match random.u8(..16) {
            0 => ". ",
            1 => ", ",
            _ => " ",
        };
    }
}
