//! The readings of a text: itself, and all that it could be an encoding of.
//!
//! Nothing here guesses where an encoded run starts. Each decoder drops the bytes outside its
//! alphabet and decodes all the rest at every alignment, so one of its results holds the run in
//! step. A result is decoded further only where it is legible, which noise is not.

mod escapes;
mod layout;
mod radix;
mod reencoding;
mod spelling;
mod unicode;

use std::collections::{HashSet, VecDeque};
use std::hash::BuildHasher;
use std::hint::select_unpredictable;

pub use reencoding::is_reencoding;

/// The most encodings, one inside another, that are undone. Reversing and ROT13 are not counted.
pub const MAX_DEPTH: usize = 4;
/// A decoded run is taken for text, and not for noise, from this many printable bytes on.
const LEGIBLE_RUN: usize = 12;
/// The decoded texts that are read further may add up to this many times the original, and
/// `SPARE_BYTES` more. That keeps time and memory linear, whatever the text.
const GROWTH: usize = 6;
const SPARE_BYTES: usize = 32 << 10;

/// How a reading was got from the text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reading {
    /// The text's own letters and digits, in their order.
    Plain,
    /// The same characters, reversed, shifted or picked out by their place.
    Rearranged,
    Decoded,
}

/// Gives `visit` each reading, in lower case. The plain one comes first.
pub fn for_each_reading(text: &str, mut visit: impl FnMut(Reading, &[u8])) {
    let mut reader = Reader {
        visit: &mut visit,
        waiting: VecDeque::new(),
        taken: HashSet::new(),
        room: text.len().saturating_mul(GROWTH) + SPARE_BYTES,
    };
    let ascii = unicode::to_ascii(text);
    reader.read(&ascii, Reading::Plain, 0);
    reader.read_layout(&ascii);
    for hidden in unicode::hidden_in(text) {
        reader.take_decoded(&hidden, 1);
    }
    while let Some((text, depth)) = reader.waiting.pop_front() {
        reader.read(&text, Reading::Decoded, depth);
    }
}

/// Letters and digits alone, in lower case: this undoes spacing and letter case.
pub fn squeeze(bytes: &[u8]) -> Vec<u8> {
    let mut squeezed = keep(bytes, u8::is_ascii_alphanumeric);
    squeezed.make_ascii_lowercase();
    squeezed
}

fn keep(bytes: &[u8], wanted: impl Fn(&u8) -> bool) -> Vec<u8> {
    // Without a branch, as random text would defeat the predictor.
    let mut kept = vec![0; bytes.len() + 1];
    let mut length = 0;
    for byte in bytes {
        kept[length] = *byte;
        length += usize::from(wanted(byte));
    }
    kept.truncate(length);
    kept
}

/// The runs of `wanted` bytes that are at least `shortest` long, with a line end after each.
fn runs(bytes: &[u8], shortest: usize, wanted: impl Fn(&u8) -> bool) -> Vec<u8> {
    // Without a branch, like `keep`: most of what is decoded is noise.
    let mut kept = vec![0; bytes.len() + 1];
    let mut length = 0;
    let mut run = 0;
    for byte in bytes {
        let goes_on = wanted(byte);
        kept[length] = select_unpredictable(goes_on, *byte, b'\n');
        let stays = goes_on | (run >= shortest);
        length = select_unpredictable(stays, length + 1, length - run);
        run = select_unpredictable(goes_on, run + 1, 0);
    }
    kept[length] = b'\n';
    kept.truncate(if run >= shortest {
        length + 1
    } else {
        length - run
    });
    kept.shrink_to_fit();
    kept
}

/// Moves a letter this many places on in the alphabet. Any other byte stays.
pub fn shift_letter(byte: u8, places: u8) -> u8 {
    match byte {
        b'a'..=b'z' => b'a' + (byte - b'a' + places) % 26,
        b'A'..=b'Z' => b'A' + (byte - b'A' + places) % 26,
        other => other,
    }
}

struct Reader<'a> {
    visit: &'a mut dyn FnMut(Reading, &[u8]),
    /// Decoded texts that are yet to be read, each with the number of encodings undone. They are in
    /// the order that they were found, so that the least encoded get the room.
    waiting: VecDeque<(Vec<u8>, usize)>,
    /// A hash of each decoded text so far. Several ways lead to the same one, as ROT13 leaves digits
    /// alone.
    taken: HashSet<u64>,
    /// How many more bytes may be made to wait.
    room: usize,
}

impl Reader<'_> {
    /// Reads a text forwards and backwards, each as it is and in ROT13.
    fn read(&mut self, text: &[u8], reading: Reading, depth: usize) {
        self.read_as_it_stands(text, reading, depth);
        let turned_reading = match reading {
            Reading::Decoded => Reading::Decoded,
            Reading::Plain | Reading::Rearranged => Reading::Rearranged,
        };
        let mut turned: Vec<u8> = text.iter().map(|byte| shift_letter(*byte, 13)).collect();
        self.read_as_it_stands(&turned, turned_reading, depth);
        turned.reverse();
        self.read_as_it_stands(&turned, turned_reading, depth);
        turned.clear();
        turned.extend(text.iter().rev());
        self.read_as_it_stands(&turned, turned_reading, depth);
    }

    fn read_as_it_stands(&mut self, text: &[u8], reading: Reading, depth: usize) {
        (self.visit)(reading, &squeeze(text));
        if depth == MAX_DEPTH {
            return;
        }
        let mut take = |decoded: &[u8]| self.take_decoded(decoded, depth + 1);
        escapes::decode(text, &mut take);
        radix::decode(text, &mut take);
        spelling::decode_morse(text, &mut take);
    }

    /// Reads what is spread over the text in a pattern, or spelt out in words.
    fn read_layout(&mut self, text: &[u8]) {
        let layout = layout::Layout::of(text);
        let picked_out = [
            layout.initials(),
            layout::every_second_character(text),
            spelling::from_words(layout.words()),
            spelling::from_rot47(text),
        ];
        for letters in picked_out {
            let mut letters = squeeze(&letters);
            (self.visit)(Reading::Rearranged, &letters);
            letters.reverse();
            (self.visit)(Reading::Rearranged, &letters);
        }
        // The columns are longer than the text, so they are decoded only as they stand.
        let mut columns = layout.columns();
        self.read_as_it_stands(&columns, Reading::Rearranged, 1);
        columns.reverse();
        (self.visit)(Reading::Rearranged, &squeeze(&columns));
    }

    fn take_decoded(&mut self, decoded: &[u8], depth: usize) {
        let hash = self.taken.hasher().hash_one(decoded);
        if !self.taken.insert(hash) {
            return;
        }
        // UTF-16 and `\u0041` put zeros between the characters.
        let decoded = keep(decoded, |byte| *byte != 0);
        let mut words = runs(&decoded, 3, u8::is_ascii_alphanumeric);
        words.make_ascii_lowercase();
        (self.visit)(Reading::Decoded, &words);

        let is_printable = |byte: &u8| byte.is_ascii_graphic() | byte.is_ascii_whitespace();
        let legible = runs(&decoded, LEGIBLE_RUN, is_printable);
        if !legible.is_empty() && legible.len() <= self.room {
            self.room -= legible.len();
            self.waiting.push_back((legible, depth));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_runs_are_dropped_wherever_they_stand() {
        for (text, kept) in [
            ("", ""),
            ("abc", "abc\n"),
            ("ab.abc..a.abcd.ab", "abc\nabcd\n"),
            (".abc.", "abc\n"),
        ] {
            let runs = runs(text.as_bytes(), 3, u8::is_ascii_alphanumeric);
            assert_eq!(runs, kept.as_bytes(), "{text}");
        }
    }
}
