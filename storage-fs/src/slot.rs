//! Where a slot's files are, and reading them.

use std::path::{Path, PathBuf};

use savekeep_core::storage::{BlobName, SlotName};

use crate::disk::{Access, Disk, Kind};
use crate::error::{At, Result};
use crate::folders;
use crate::head::HeadFile;

/// The one subfolder. It has a folder for each slot, with its blobs, lock and temporary files.
pub const SUBFOLDER: &str = ".savekeep";

pub struct SlotFiles<'a> {
    pub disk: &'a dyn Disk,
    pub store: &'a Path,
    pub head: PathBuf,
    pub history: PathBuf,
}

impl<'a> SlotFiles<'a> {
    pub fn new(disk: &'a dyn Disk, store: &'a Path, slot: &SlotName) -> Self {
        Self {
            disk,
            store,
            head: store.join(format!("{slot}.sav")),
            history: store.join(SUBFOLDER).join(slot.as_str()),
        }
    }

    pub fn open_head(&self, access: Access, limit: usize) -> Result<Option<HeadFile>> {
        let head = HeadFile::open(self.disk, &self.head, access, limit)?;
        if head.is_none() {
            folders::check_way(self.disk, self.store)?;
        }
        Ok(head)
    }

    pub fn blob_path(&self, name: &BlobName) -> PathBuf {
        self.history.join(name.as_str())
    }

    pub fn blobs(&self) -> Result<Vec<(BlobName, u64)>> {
        let names = folders::list(self.disk, &self.history)?;
        let mut blobs = Vec::new();
        for name in names.iter().filter_map(|name| name.parse().ok()) {
            blobs.extend(self.blob_size(&name)?.map(|size| (name, size)));
        }
        Ok(blobs)
    }

    /// `None` for a blob that a writer has just removed, and for what is no plain file.
    fn blob_size(&self, name: &BlobName) -> Result<Option<u64>> {
        let path = self.blob_path(name);
        let info = self.disk.info(&path).if_present(&path)?;
        Ok(info.and_then(|info| (info.kind == Kind::File).then_some(info.size)))
    }

    pub fn read_blob(&self, name: &BlobName, limit: usize) -> Result<Option<Vec<u8>>> {
        let path = self.blob_path(name);
        let Some(file) = self.disk.open(&path, Access::Read).if_present(&path)? else {
            return folders::check_way(self.disk, &self.history).map(|()| None);
        };
        let length = file.info().at(&path)?.size.min(limit as u64);
        file.read(length as usize).map(Some).at(&path)
    }
}
