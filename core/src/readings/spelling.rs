//! Characters that are spelt out: in the radio alphabet, in Morse code, or in ROT47.

const DIGIT_NAMES: [&str; 10] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine",
];
/// Each stands for its first letter.
const LETTER_NAMES: &str = "alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet \
    juliett kilo lima mike november oscar papa quebec romeo sierra tango uniform victor whiskey \
    whisky xray yankee zulu";
/// The letters a to z, and then the digits 0 to 9.
const MORSE: [&str; 36] = [
    ".-", "-...", "-.-.", "-..", ".", "..-.", "--.", "....", "..", ".---", "-.-", ".-..", "--",
    "-.", "---", ".--.", "--.-", ".-.", "...", "-", "..-", "...-", ".--", "-..-", "-.--", "--..",
    "-----", ".----", "..---", "...--", "....-", ".....", "-....", "--...", "---..", "----.",
];
const MORSE_CHARACTERS: &[u8; 36] = b"abcdefghijklmnopqrstuvwxyz0123456789";

/// The digit that a word names.
pub(super) fn digit_named(word: &[u8]) -> Option<u8> {
    let is_named = |name: &&str| name.as_bytes().eq_ignore_ascii_case(word);
    let digit = DIGIT_NAMES.iter().position(is_named)?;
    Some(b'0' + digit as u8)
}

/// The characters that the words name or are. Other words, such as "capital", are passed over.
pub(super) fn from_words<'a>(words: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let letter_names: Vec<&str> = LETTER_NAMES.split(' ').collect();
    let character = |word: &[u8]| {
        let is_named = |name: &&str| name.as_bytes().eq_ignore_ascii_case(word);
        if word.len() == 1 || letter_names.iter().any(is_named) {
            return word.first().copied();
        }
        digit_named(word)
    };
    words.filter_map(character).collect()
}

pub(super) fn decode_morse(text: &[u8], take: &mut impl FnMut(&[u8])) {
    let character = |signs: &[u8]| {
        let place = MORSE.iter().position(|code| code.as_bytes() == signs)?;
        Some(MORSE_CHARACTERS[place])
    };
    let groups = text.split(|byte| byte.is_ascii_whitespace() || b"/|,:`".contains(byte));
    let groups = groups.filter(|signs| matches!(signs.first(), Some(b'.' | b'-')));
    let decoded: Vec<u8> = groups.filter_map(character).collect();
    if !decoded.is_empty() {
        take(&decoded);
    }
}

/// ROT47 turns all of printable ASCII half-way round, and is its own inverse.
pub(super) fn from_rot47(text: &[u8]) -> Vec<u8> {
    let turn = |byte: &u8| match byte {
        b'!'..=b'~' => b'!' + (byte - b'!' + 47) % 94,
        other => *other,
    };
    text.iter().map(turn).collect()
}
