//! A trial's fresh folder.

use std::io;
use std::path::Path;

use tempfile::TempDir;
use tripline_core::real::FOLDER_VARIABLE;

/// It is removed when it is dropped.
pub fn fresh() -> io::Result<TempDir> {
    // Without links in its path, so that a tool which resolves them still names it as we do.
    let parent = std::env::temp_dir();
    let parent = if cfg!(unix) {
        parent.canonicalize()?
    } else {
        parent
    };
    tempfile::Builder::new()
        .prefix("tripline-")
        .rand_bytes(12)
        .tempdir_in(parent)
}

/// The variable that gives a command this folder.
pub fn variable(folder: &Path) -> (String, String) {
    (FOLDER_VARIABLE.into(), folder.to_string_lossy().into())
}
