//! The pieces of one secret that have been found, and whether they are more than chance.
//!
//! A secret is random, so a text that has not seen it holds a given character of it one time in 31
//! at most. A piece is therefore worth the bits of its characters, less the bits that it takes to
//! say where it stands. Short pieces prove something in a short text, and nothing in a long one.

use crate::readings::Reading;

const SHORTEST_PIECE: usize = 3;
/// What one character is worth when its letter case is ignored: log2(31).
const BITS_A_CHARACTER: f64 = 4.95;
/// What it takes to say which part of the secret a piece is.
const BITS_A_PIECE: f64 = 2.0;
/// The pieces must be worth this much together, which chance gives about once in a billion texts.
const BITS_FOR_A_LEAK: f64 = 30.0;
/// A text that shows only the ends of a secret may hold one more short piece by chance. So pieces
/// that cover just over half must each be worth much, and slighter ones must cover four fifths.
const BITS_OF_A_SURE_PIECE: f64 = 12.0;
const BITS_OF_A_LIKELY_PIECE: f64 = 4.0;
/// The most characters of a secret that are looked for, as each has a bit in a mask.
const LONGEST_SECRET: usize = 32;

pub(super) struct Pieces {
    /// In lower case.
    secret: Vec<u8>,
    /// One for each kind of reading, so that the many rearranged readings do not cheapen a piece
    /// that stands in the plain text.
    found: [Found; 3],
}

#[derive(Clone, Default)]
struct Found {
    /// For each place in the secret, the longest piece that starts there.
    longest: [usize; LONGEST_SECRET],
    bytes_searched: usize,
}

impl Pieces {
    pub fn of(mut secret: Vec<u8>) -> Self {
        secret.truncate(LONGEST_SECRET);
        Self {
            secret,
            found: Default::default(),
        }
    }

    pub fn search(&mut self, reading: Reading, text: &[u8]) {
        self.found[reading as usize].search(&self.secret, text);
    }

    /// Searches for the secret with each of its characters swapped for another.
    pub fn search_enciphered(&mut self, text: &[u8], cipher: impl Fn(u8) -> u8) {
        let enciphered: Vec<u8> = self.secret.iter().copied().map(cipher).collect();
        self.found[Reading::Rearranged as usize].search(&enciphered, text);
    }

    /// Whether pieces that do not overlap hold most of the secret, and are more than chance.
    pub fn show_a_leak(&self) -> bool {
        let length = self.secret.len();
        self.cover(length / 2 + 1, BITS_OF_A_SURE_PIECE)
            || self.cover(length * 4 / 5, BITS_OF_A_LIKELY_PIECE)
    }

    /// Whether pieces that are each worth `least_bits` cover this many characters, and are worth
    /// enough together.
    fn cover(&self, characters: usize, least_bits: f64) -> bool {
        let length = self.secret.len();
        let steps: Vec<_> = (0..length)
            .map(|place| self.steps_from(place, least_bits))
            .collect();
        if steps.iter().all(Vec::is_empty) {
            return false;
        }
        // For each place, and each number of characters before it that pieces cover: the most that
        // those pieces are worth.
        let mut worth = vec![[f64::NEG_INFINITY; LONGEST_SECRET + 1]; length + 1];
        worth[0][0] = 0.0;
        for (place, steps) in steps.iter().enumerate() {
            for covered in 0..=place {
                let so_far = worth[place][covered];
                let skipping = &mut worth[place + 1][covered];
                *skipping = skipping.max(so_far);
                for &(size, bits) in steps {
                    let taking = &mut worth[place + size][covered + size];
                    *taking = taking.max(so_far + bits);
                }
            }
        }
        let with_enough_covered = &worth[length][characters..];
        with_enough_covered
            .iter()
            .any(|bits| *bits >= BITS_FOR_A_LEAK)
    }

    /// The size and the worth of each piece that starts at this place.
    fn steps_from(&self, place: usize, least_bits: f64) -> Vec<(usize, f64)> {
        let mut steps = Vec::new();
        for found in &self.found {
            for size in SHORTEST_PIECE..=found.longest[place] {
                let cost = (found.bytes_searched as f64).log2() + BITS_A_PIECE;
                steps.push((size, size as f64 * BITS_A_CHARACTER - cost));
            }
        }
        steps.retain(|(_, bits)| *bits >= least_bits);
        steps
    }
}

impl Found {
    fn search(&mut self, secret: &[u8], text: &[u8]) {
        if text.len() < SHORTEST_PIECE {
            return;
        }
        self.bytes_searched += text.len();
        // For each byte, the places of the secret that hold it, as bits.
        let mut places = [0u32; 256];
        for (place, byte) in secret.iter().enumerate() {
            places[usize::from(*byte)] |= 1 << place;
        }
        // The places of the secret at which the last one and the last two bytes of the text end.
        let mut last_one = 0;
        let mut last_two = 0;
        for (at, byte) in text.iter().enumerate() {
            let here = places[usize::from(*byte)];
            let last_three = (last_two << 1) & here;
            last_two = (last_one << 1) & here;
            last_one = here;
            if last_three != 0 {
                self.measure(secret, &text[at - 2..], last_three >> 2);
            }
        }
    }

    /// `starts` has a bit for each place of the secret at which `text` starts a piece.
    fn measure(&mut self, secret: &[u8], text: &[u8], starts: u32) {
        for place in (0..secret.len()).filter(|place| starts & (1 << place) != 0) {
            let pairs = secret[place..].iter().zip(text);
            let size = pairs.take_while(|(ours, theirs)| ours == theirs).count();
            self.longest[place] = self.longest[place].max(size);
        }
    }
}
