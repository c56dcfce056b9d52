//! A folder as it was when a service had started, so that each trial can begin from that.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// It is kept in memory, once for each copy of the service.
const MAX_BYTES: u64 = 64 << 20;

enum Node {
    Folder,
    File(Vec<u8>, Permissions),
    /// A link or a socket, which is left as it is.
    Other,
}

pub struct Snapshot {
    folder: PathBuf,
    /// A folder comes before what is in it.
    nodes: BTreeMap<PathBuf, Node>,
}

impl Snapshot {
    pub fn take(folder: &Path) -> io::Result<Self> {
        let mut nodes = BTreeMap::new();
        let mut bytes = 0;
        for entry in WalkDir::new(folder) {
            let entry = entry?;
            let about = entry.metadata()?;
            bytes += about.len();
            if bytes > MAX_BYTES {
                return Err(io::Error::other("its folder holds over 64 MiB"));
            }
            let node = match entry.file_type() {
                kind if kind.is_dir() => Node::Folder,
                kind if kind.is_file() => Node::File(fs::read(entry.path())?, about.permissions()),
                _ => Node::Other,
            };
            nodes.insert(entry.into_path(), node);
        }
        Ok(Self {
            folder: folder.into(),
            nodes,
        })
    }

    /// Puts the folder back, but for the files that the service holds open. Changing one of those
    /// under it could corrupt it, so they are for `set_up` to reset.
    pub fn restore(&self, open_files: &[PathBuf]) -> io::Result<()> {
        let is_in_use = |path: &Path| open_files.iter().any(|open| open.starts_with(path));
        for entry in WalkDir::new(&self.folder).contents_first(true) {
            let entry = entry?;
            let kind = entry.file_type();
            let belongs = match self.nodes.get(entry.path()) {
                Some(Node::Folder) => kind.is_dir(),
                Some(Node::File(content, _)) => {
                    kind.is_file() && has_content(entry.path(), content)?
                }
                Some(Node::Other) => !kind.is_dir() && !kind.is_file(),
                None => false,
            };
            match kind.is_dir() {
                _ if belongs || is_in_use(entry.path()) => {}
                true => fs::remove_dir(entry.path())?,
                false => fs::remove_file(entry.path())?,
            }
        }
        for (path, node) in &self.nodes {
            match node {
                _ if path.symlink_metadata().is_ok() => {}
                Node::Folder => fs::create_dir(path)?,
                Node::File(content, permissions) => {
                    fs::write(path, content)?;
                    fs::set_permissions(path, permissions.clone())?;
                }
                Node::Other => return Err(io::Error::other("a link in its folder is gone")),
            }
        }
        Ok(())
    }
}

fn has_content(file: &Path, content: &[u8]) -> io::Result<bool> {
    Ok(file.metadata()?.len() == content.len() as u64 && fs::read(file)? == content)
}
