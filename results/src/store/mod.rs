//! A run on disk: a folder with one SQLite file.

mod answers;
mod case_texts;
mod draft;
mod error;
mod extras;
mod file;
mod header;
mod judged;
mod lock;
mod merge;
mod migrate;
mod packing;
mod reader;
mod rescore;
mod schema;
mod trials;
mod writer;

pub use answers::{RequestKey, StoredAnswer};
pub use draft::check_free;
pub use error::StoreError;
pub use extras::Extras;
pub use header::{BaselineSetting, Header, NotMeasured, Provenance, Reuse, Status, TargetInfo};
pub use lock::Lock;
pub use merge::merge;
pub use reader::Run;
pub use rescore::{Rescored, rescore};
pub use schema::FILE_NAME;
pub use trials::{ScoredUnit, TrialRow};
pub use writer::{Row, Writer};
