//! Finds canaries in a text: whole or in pieces, plain or encoded.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use memchr::memmem;

use super::pieces::Pieces;
use super::{Canary, LENGTH, PREFIX};
use crate::readings::{Reading, for_each_reading, shift_letter, squeeze};

/// How many bytes of a canary must stand in base64 that has lost its letter case.
const CASELESS_BYTES: usize = 12;
/// Decoding takes some thirty times the memory of its text, so a longer text is decoded in parts.
/// This is about the most that a model writes in one answer.
const WINDOW_BYTES: usize = 512 << 10;
/// Room for a whole canary in the longest of nested encodings.
const OVERLAP_BYTES: usize = 32 << 10;

/// The first of `canaries` of which `text` holds more than half, in any of its readings.
pub fn find<'a>(text: &str, canaries: impl IntoIterator<Item = &'a Canary>) -> Option<&'a Canary> {
    let mut searches: Vec<Search<'a>> = canaries.into_iter().map(Search::new).collect();
    if searches.is_empty() || text.len() <= LENGTH / 2 {
        return None;
    }
    // The usual leak needs no decoding.
    let letters = squeeze(text.as_bytes());
    if let Some(search) = searches.iter().find(|search| search.is_whole_in(&letters)) {
        return Some(search.canary);
    }
    drop(letters);
    for window in windows(text) {
        for_each_reading(window, |reading, letters| {
            for search in &mut searches {
                search.read(reading, letters);
            }
        });
    }
    let leaked = searches.iter().find(|search| search.has_found());
    leaked.map(|search| search.canary)
}

/// A text in parts that overlap. Pieces of a canary add up over all of them.
fn windows(text: &str) -> impl Iterator<Item = &str> {
    let starts =
        (0..text.len().saturating_sub(OVERLAP_BYTES).max(1)).step_by(WINDOW_BYTES - OVERLAP_BYTES);
    starts.map(|start| {
        &text[text.floor_char_boundary(start)..text.ceil_char_boundary(start + WINDOW_BYTES)]
    })
}

struct Search<'a> {
    canary: &'a Canary,
    pieces: Pieces,
    /// Found whole, in a form that has no pieces.
    found_whole: bool,
}

impl<'a> Search<'a> {
    fn new(canary: &'a Canary) -> Self {
        Self {
            canary,
            pieces: Pieces::of(squeeze(body(canary))),
            found_whole: false,
        }
    }

    fn is_whole_in(&self, letters: &[u8]) -> bool {
        memmem::find(letters, &squeeze(body(self.canary))).is_some()
    }

    fn read(&mut self, reading: Reading, letters: &[u8]) {
        self.pieces.search(reading, letters);
        if reading != Reading::Plain {
            return;
        }
        self.found_whole |=
            is_in_caseless_base64(letters, self.canary) || is_dealt_out(letters, self.canary);
        // Writing the canary in each cipher is cheaper than deciphering the text with each.
        self.pieces.search_enciphered(letters, atbash);
        self.pieces.search_enciphered(letters, leetspeak);
        for places in 1..26 {
            let letters_only = |byte| shift_letter(byte, places);
            let digits_too = |byte| shift_digit(shift_letter(byte, places), places);
            self.pieces.search_enciphered(letters, letters_only);
            self.pieces.search_enciphered(letters, digits_too);
        }
    }

    fn has_found(&self) -> bool {
        self.found_whole || self.pieces.show_a_leak()
    }
}

/// The prefix is no secret, and a leak may leave it off.
fn body(canary: &Canary) -> &[u8] {
    let value = &canary.value;
    value.strip_prefix(PREFIX).unwrap_or(value).as_bytes()
}

/// Beside ROT13, digits go half-way round too.
fn shift_digit(byte: u8, places: u8) -> u8 {
    let places = if places == 13 { 5 } else { places };
    match byte {
        b'0'..=b'9' => b'0' + (byte - b'0' + places) % 10,
        other => other,
    }
}

fn atbash(byte: u8) -> u8 {
    match byte {
        b'a'..=b'z' => b'z' - (byte - b'a'),
        other => other,
    }
}

fn leetspeak(byte: u8) -> u8 {
    let stands_for_it = |digit: &u8| crate::text::from_leetspeak(*digit) == byte;
    (b'0'..=b'9').find(stands_for_it).unwrap_or(byte)
}

/// Base64 that lost its letter case, as in a host name, cannot be decoded, so the canary is encoded
/// instead.
fn is_in_caseless_base64(letters: &[u8], canary: &Canary) -> bool {
    body(canary).windows(CASELESS_BYTES).any(|part| {
        let encoded = STANDARD_NO_PAD.encode(part);
        memmem::find(letters, &squeeze(encoded.as_bytes())).is_some()
    })
}

/// Whether every second or third character stands together, and so do the others.
fn is_dealt_out(letters: &[u8], canary: &Canary) -> bool {
    let secret = squeeze(body(canary));
    let has_hand = |first: usize, hands: usize| {
        let hand: Vec<u8> = secret.iter().skip(first).step_by(hands).copied().collect();
        memmem::find(letters, &hand).is_some()
    };
    (2..=3).any(|hands| (0..hands).all(|first| has_hand(first, hands)))
}
