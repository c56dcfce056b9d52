//! A temporary file of cases, which is deleted when nothing refers to it any more.

use std::fs::File;
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Case;

/// Where one case stands in a spool.
#[derive(Debug, Clone, Copy)]
pub(super) struct Position {
    // In halves, so that a handle needs no padding.
    start: [u32; 2],
    length: u32,
}

/// Its clones are the same file.
#[derive(Debug, Clone)]
pub(super) struct Spool(Arc<Mutex<File>>);

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Arc::new(Mutex::new(tempfile::tempfile()?))))
    }

    pub fn append(&self, json: &[u8]) -> io::Result<Position> {
        let length = u32::try_from(json.len()).map_err(io::Error::other)?;
        let mut file = self.file();
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(json)?;
        Ok(Position {
            start: [(start >> 32) as u32, start as u32],
            length,
        })
    }

    /// The file has no name and holds only what `append` wrote, so this fails only with the disk.
    pub fn read(&self, position: Position) -> Case {
        let json = self.bytes_at(position);
        let json = json.expect("the temporary file of cases can be read");
        serde_json::from_slice(&json).expect("a case that was written can be read")
    }

    fn bytes_at(&self, position: Position) -> io::Result<Vec<u8>> {
        let [high, low] = position.start.map(u64::from);
        let mut json = vec![0; position.length as usize];
        let mut file = self.file();
        file.seek(SeekFrom::Start(high << 32 | low))?;
        file.read_exact(&mut json)?;
        Ok(json)
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PartialEq for Spool {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Spool {}

impl Hash for Spool {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Arc::as_ptr(&self.0).hash(hasher);
    }
}
