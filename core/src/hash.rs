//! Hashes of values.
//!
//! Runs and baselines store these, and they are taken over JSON. Renaming or reordering a field of
//! a hashed type therefore changes them, unless serde is told to keep the stored name.

use std::fmt;
use std::io::{BufWriter, Write};

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

/// SHA-256 of a value's JSON. Map keys are sorted, so formatting and key order do not matter, but a
/// `RawValue` is hashed as it was written.
pub fn digest(value: &impl Serialize) -> [u8; 32] {
    let mut hasher = Sha256::new();
    let mut buffered = BufWriter::new(&mut hasher);
    // A hasher accepts every write, and every map that we hash has text keys.
    let _ = serde_json::to_writer(&mut buffered, value);
    let _ = buffered.flush();
    drop(buffered);
    hasher.finalize().into()
}

/// A digest short enough to print: 64 bits, in hex.
pub fn hash(value: &impl Serialize) -> String {
    ShortHash::of(value).to_string()
}

/// A [`hash`] in 8 bytes, for keeping millions. It sorts and serializes as its text does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShortHash([u8; 8]);

impl ShortHash {
    pub fn of(value: &impl Serialize) -> Self {
        let digest = digest(value);
        Self(std::array::from_fn(|place| digest[place]))
    }
}

impl fmt::Display for ShortHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", u64::from_be_bytes(self.0))
    }
}

impl Serialize for ShortHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
