//! Savekeep storage in a folder.
//!
//! ```text
//! main.sav             the slot's head: copy this one file and the save goes with it
//! .savekeep/main/      its history, its lock and, during a write, temporary files
//! ```
//!
//! ```
//! use savekeep_core::storage::{Commit, HeadChange, Storage};
//! use savekeep_fs::FsStorage;
//!
//! # let temporary = tempfile::tempdir()?;
//! # let folder = temporary.path();
//! let storage = FsStorage::new(folder);
//! let head = HeadChange::Set(b"any bytes");
//! storage.commit(&"main".parse()?, Commit { head, ..Commit::default() })?;
//! assert_eq!(std::fs::read(folder.join("main.sav"))?, b"any bytes");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod commit;
#[cfg(test)]
mod crashes;
mod disk;
mod error;
mod folders;
mod head;
mod os;
mod slot;
mod staging;
mod wait;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use savekeep_core::storage::{BlobName, Commit, Head, SlotName, Stamp, Storage, StorageError};

use disk::{Access, Disk, Kind};
use error::At;
use os::OsDisk;
use slot::{SUBFOLDER, SlotFiles};

/// Keeps each slot's head as `<slot>.sav` in a folder, and all else in its `.savekeep` subfolder.
/// Other files are left alone. Any number of threads and processes may share the folder.
#[derive(Clone)]
pub struct FsStorage {
    disk: Arc<dyn Disk>,
    folder: PathBuf,
}

impl FsStorage {
    /// Uses `folder`, which the first write creates. A relative path is fixed now, so that a later
    /// change of the working directory does not move the saves.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self {
            disk: Arc::new(OsDisk),
            folder: absolute(folder.as_ref()),
        }
    }

    fn files(&self, slot: &SlotName) -> SlotFiles<'_> {
        SlotFiles::new(&*self.disk, &self.folder, slot)
    }

    /// Sorts the folder's `.sav` files into the slots that reach them and the strays.
    fn heads(&self) -> Result<(BTreeSet<SlotName>, Vec<String>), StorageError> {
        let mut names = folders::list(&*self.disk, &self.folder)?;
        names.sort();
        let (mut slots, mut strays) = (BTreeSet::new(), Vec::new());
        for name in &names {
            let folded = name.to_ascii_lowercase();
            // macOS keeps a file's attributes in `._name` on disks that cannot hold them.
            let Some(stem) = (folded.strip_suffix(".sav"))
                // Notepad's "Save As" adds the extension. The dot then keeps it from being a slot.
                .or_else(|| folded.ends_with(".sav.txt").then_some(&*folded))
                .filter(|stem| !stem.starts_with("._"))
            else {
                continue;
            };
            // `Main.sav` is the slot's file just where the disk ignores case.
            let reached = || {
                let path = self.folder.join(&folded);
                let found = self.disk.info(&path).if_present(&path)?.is_some();
                Ok::<_, StorageError>(found && names.binary_search(&folded).is_err())
            };
            match stem.parse() {
                Ok(slot) if *name == folded || reached()? => drop(slots.insert(slot)),
                _ => strays.push(self.folder.join(name).display().to_string()),
            }
        }
        Ok((slots, strays))
    }
}

impl Storage for FsStorage {
    fn slots(&self) -> Result<Vec<SlotName>, StorageError> {
        let (mut slots, _) = self.heads()?;
        let names = folders::list(&*self.disk, &self.folder.join(SUBFOLDER))?;
        for slot in names.iter().filter_map(|name| name.parse().ok()) {
            if slots.contains(&slot) {
                continue;
            }
            let files = self.files(&slot);
            let info = self.disk.info(&files.history).if_present(&files.history)?;
            if info.is_some_and(|info| info.kind == Kind::Folder) && !files.blobs()?.is_empty() {
                slots.insert(slot);
            }
        }
        Ok(slots.into_iter().collect())
    }

    fn blobs(&self, slot: &SlotName) -> Result<Vec<(BlobName, u64)>, StorageError> {
        self.files(slot).blobs()
    }

    fn read_head(&self, slot: &SlotName, limit: usize) -> Result<Option<Head>, StorageError> {
        let file = self.files(slot).open_head(Access::Read, limit)?;
        Ok(file.map(|file| file.into_head(limit)))
    }

    fn read_blob(
        &self,
        slot: &SlotName,
        name: &BlobName,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, StorageError> {
        self.files(slot).read_blob(name, limit)
    }

    fn commit(&self, slot: &SlotName, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError> {
        self.files(slot).commit(commit)
    }

    fn strays(&self) -> Result<Vec<String>, StorageError> {
        Ok(self.heads()?.1)
    }
}

impl fmt::Debug for FsStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FsStorage").field(&self.folder).finish()
    }
}

/// Creates `folder` if need be, and makes it and the names in it outlast a power cut. This is for
/// backends that keep files of their own.
pub fn create_folder(folder: &Path) -> Result<(), StorageError> {
    folders::make_durably(&OsDisk, &absolute(folder))?;
    OsDisk.sync_folder(folder).at(folder)
}

fn absolute(path: &Path) -> PathBuf {
    path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}
