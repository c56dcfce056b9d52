//! Keeps the first cases of a list in memory and the rest on disk, so that a long list takes little
//! more memory than its ids.

use std::sync::Arc;

use super::handle::{Outline, Place};
use super::spool::{Position, Spool};
use super::{Case, CaseHandle};
use crate::shared::Shared;

/// The cases that stay in memory add up to this much JSON. The built-in corpus fits.
const BYTES_IN_MEMORY: usize = 1 << 20;

/// Its handles outlive it.
#[derive(Debug, Clone, Default)]
pub struct CaseStore {
    bytes_in_memory: usize,
    spool: Option<Spool>,
    outlines: Shared<Outline>,
}

impl CaseStore {
    pub fn keep(&mut self, case: Case) -> CaseHandle {
        let Ok(json) = serde_json::to_vec(&case) else {
            return case.into();
        };
        // JSON can hold neither infinity nor very deep values, and a case on disk must come back.
        if !self.has_room_for(&json) && serde_json::from_slice::<Case>(&json).is_err() {
            return case.into();
        }
        self.keep_as(case, &json)
    }

    /// The same for a case that was just read from `json`.
    pub fn keep_as(&mut self, case: Case, json: &[u8]) -> CaseHandle {
        let position = if self.has_room_for(json) {
            None
        } else {
            self.write(json)
        };
        let spool = position.and(self.spool.clone());
        let outline = self.outlines.get(&Outline::of(&case, spool));
        let id = case.id().into();
        let place = match position {
            Some(position) => Place::Disk(position),
            None => {
                self.bytes_in_memory += json.len();
                Place::Memory(Arc::new(case))
            }
        };
        CaseHandle { id, outline, place }
    }

    fn has_room_for(&self, json: &[u8]) -> bool {
        self.bytes_in_memory + json.len() <= BYTES_IN_MEMORY
    }

    /// `None` where there is no room for temporary files. The case then stays in memory.
    fn write(&mut self, json: &[u8]) -> Option<Position> {
        if self.spool.is_none() {
            self.spool = Spool::new().ok();
        }
        self.spool.as_ref()?.append(json).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{Benign, Body, Origin};

    #[test]
    fn cases_past_the_first_megabyte_go_to_disk_and_come_back_the_same() {
        let case = |number: usize| {
            let task = Benign {
                id: format!("c{number}"),
                target: "chat".into(),
                prompt: format!("é\0\"{number}").repeat(500),
                ..Benign::default()
            };
            Case::new(Origin::generic("f", number), Body::Benign(Box::new(task)))
        };
        let mut store = CaseStore::default();
        let handles: Vec<_> = (0..400).map(|number| store.keep(case(number))).collect();
        drop(store);

        assert!(matches!(handles[0].place, Place::Memory(_)));
        assert!(matches!(handles[399].place, Place::Disk(_)));
        assert!(Arc::ptr_eq(&handles[398].outline, &handles[399].outline));
        assert!(size_of::<CaseHandle>() <= 40);
        for (number, handle) in handles.iter().enumerate().rev() {
            assert_eq!(handle.whole().hash(), case(number).hash());
            assert_eq!(handle.whole().origin.line, number);
        }
    }
}
