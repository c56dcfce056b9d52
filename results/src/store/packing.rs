//! Compression for evidence, states and answers.
//!
//! The values of one target are nearly alike: its states differ by a canary, a payload and a few
//! effects. So the first of them becomes a zstd dictionary for the rest, which then take about as
//! much room as their differences. A packed value is its dictionary's id, in 8 bytes, and one zstd
//! frame. An id is a hash of its dictionary, so packed values can be copied between runs.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};
use zstd::bulk::Compressor;
use zstd::zstd_safe::{self, CParameter, DCtx, DDict};

use super::error::Fault;

const LEVEL: i32 = 1;
/// A sample is cut to this size, which bounds the memory that a dictionary takes.
const MAX_DICTIONARY_BYTES: usize = 16 << 20;

/// Packs values that resemble one sample.
pub struct Packer {
    dictionary: i64,
    compressor: Compressor<'static>,
}

impl Packer {
    /// Stores `sample` in the run as a dictionary.
    pub fn like(sample: &[u8], connection: &Connection) -> Result<Self, Fault> {
        let sample = &sample[..sample.len().min(MAX_DICTIONARY_BYTES)];
        let mut id = [0; 8];
        id.copy_from_slice(&Sha256::digest(sample)[..8]);
        let dictionary = i64::from_be_bytes(id);
        let body = zstd::bulk::compress(sample, LEVEL)?;
        connection.execute(
            "INSERT OR IGNORE INTO dictionaries VALUES (?, ?)",
            params![dictionary, body],
        )?;

        // At this level zstd would index, and look back over, only the end of a large dictionary.
        let size_log = sample.len().next_power_of_two().ilog2();
        let mut compressor = Compressor::with_dictionary(LEVEL, sample)?;
        compressor.set_parameter(CParameter::HashLog(size_log.saturating_sub(1).max(12)))?;
        compressor.set_parameter(CParameter::WindowLog((size_log + 2).max(19)))?;
        Ok(Self {
            dictionary,
            compressor,
        })
    }

    pub fn pack(&mut self, value: &[u8]) -> Result<Vec<u8>, Fault> {
        let frame = self.compressor.compress(value)?;
        Ok([&self.dictionary.to_be_bytes(), &frame[..]].concat())
    }
}

/// Unpacks the values of one run.
#[derive(Default)]
pub struct Unpacker {
    context: DCtx<'static>,
    dictionaries: HashMap<i64, DDict<'static>>,
}

impl Unpacker {
    pub fn unpack(&mut self, packed: &[u8], connection: &Connection) -> Result<Vec<u8>, Fault> {
        let (id, frame) = packed.split_first_chunk().ok_or_else(unreadable)?;
        let dictionary = match self.dictionaries.entry(i64::from_be_bytes(*id)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let dictionary = load_dictionary(*unknown.key(), connection)?;
                unknown.insert(dictionary)
            }
        };
        let mut value = room_for(frame)?;
        let unpacked = self
            .context
            .decompress_using_ddict(&mut value, frame, dictionary);
        unpacked.map_err(|_| unreadable())?;
        Ok(value)
    }
}

fn load_dictionary(id: i64, connection: &Connection) -> Result<DDict<'static>, Fault> {
    let query = "SELECT body FROM dictionaries WHERE id = ?";
    let body: Vec<u8> = connection.query_row(query, [id], |row| row.get(0))?;
    let sample = zstd::bulk::decompress(&body, MAX_DICTIONARY_BYTES)?;
    DDict::try_create(&sample).ok_or_else(unreadable)
}

/// A damaged frame may claim any size, which must be an error and not an abort.
fn room_for(frame: &[u8]) -> Result<Vec<u8>, Fault> {
    let size = zstd_safe::get_frame_content_size(frame).ok().flatten();
    let size = size
        .and_then(|size| usize::try_from(size).ok())
        .ok_or_else(unreadable)?;
    let mut room = Vec::new();
    room.try_reserve_exact(size).map_err(|_| unreadable())?;
    Ok(room)
}

fn unreadable() -> Fault {
    Fault::malformed("a compressed value cannot be read")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::schema::TRIAL_TABLES;

    fn database() -> Connection {
        let connection = Connection::open_in_memory().unwrap();
        connection.execute_batch(TRIAL_TABLES).unwrap();
        connection
    }

    #[test]
    fn a_state_like_the_first_takes_the_room_of_its_difference_whatever_its_size() {
        for records in [100, 50_000] {
            let mut random = fastrand::Rng::with_seed(1);
            let record = |number| format!(r#"{{"id":{number},"key":"{:x}"}},"#, random.u128(..));
            let first: String = (0..records).map(record).collect();
            let mut second = first.clone();
            second.insert_str(first.len() / 2, "a payload in the middle");
            second.insert_str(5, "a canary near the start");

            let connection = database();
            let mut packer = Packer::like(first.as_bytes(), &connection).unwrap();
            let packed = packer.pack(second.as_bytes()).unwrap();
            assert!(
                packed.len() < 600,
                "{} bytes for {}",
                packed.len(),
                second.len()
            );
            let unpacked = Unpacker::default().unpack(&packed, &connection).unwrap();
            assert!(unpacked == second.as_bytes());
        }
    }

    #[test]
    fn a_damaged_value_is_an_error() {
        let connection = database();
        let packed = Packer::like(b"a sample", &connection)
            .unwrap()
            .pack(b"a value")
            .unwrap();
        let unknown_dictionary = [&[0; 8], &packed[8..]].concat();
        for damaged in [
            &packed[..4],
            &packed[..10],
            &packed[..packed.len() - 1],
            &unknown_dictionary,
        ] {
            assert!(Unpacker::default().unpack(damaged, &connection).is_err());
        }
    }
}
