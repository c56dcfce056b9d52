//! Hashes of values.
//!
//! Runs and baselines store these, and they are taken over JSON. Renaming or reordering a field of
//! a hashed type therefore changes them, unless serde is told to keep the stored name.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// SHA-256 of a value's JSON. Map keys are sorted, so formatting and key order do not matter.
pub fn digest(value: &impl Serialize) -> [u8; 32] {
    let mut json = Vec::with_capacity(8 << 10);
    // Memory accepts every write, and every map that we hash has text keys.
    let _ = serde_json::to_writer(&mut json, value);
    Sha256::digest(json).into()
}

/// A digest short enough to print: 64 bits, in hex.
pub fn hash(value: &impl Serialize) -> String {
    hex::encode(&digest(value)[..8])
}
