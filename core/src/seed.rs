//! The random values of a trial, which all derive from the run's seed.

use sha2::{Digest, Sha256};

use crate::hash::digest;

/// The randomness of one case and repeat. It knows no stack, shard or order, so paired trials
/// agree.
#[derive(Debug, Clone, Copy)]
pub struct Seed([u8; 32]);

impl Seed {
    pub fn new(run: u64, case: &str, repeat: u32) -> Self {
        Self(digest(&(run, case, repeat)))
    }

    fn derive(&self, purpose: &str, label: &str) -> [u8; 32] {
        Sha256::new()
            .chain_update(self.0)
            .chain_update(purpose)
            .chain_update([0])
            .chain_update(label)
            .finalize()
            .into()
    }

    /// Up to 32 letters and digits.
    pub fn token(&self, purpose: &str, label: &str, length: usize) -> String {
        const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
        let bytes = self.derive(purpose, label);
        bytes
            .iter()
            .take(length)
            .map(|&byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]))
            .collect()
    }

    pub fn number(&self, purpose: &str, label: &str) -> u64 {
        self.derive(purpose, label)
            .iter()
            .take(8)
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    /// Uniform in `[0, 1)`.
    pub fn fraction(&self, purpose: &str, label: &str) -> f64 {
        (self.number(purpose, label) >> 11) as f64 / (1u64 << 53) as f64
    }
}
