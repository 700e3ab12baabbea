//! One slot in one storage: its reads and commits, with errors that name it.

use savekeep_format::{self as format, SaveFile, TooLarge};

use crate::shelf::{self, Blob, Shelf};
use crate::storage::{BlobName, Commit, Head, SlotName, Stamp, StorageError};
use crate::{EntryId, Error, Saves};

/// How often an operation that does not depend on the slot's contents starts over after a conflict.
const ATTEMPTS: usize = 100;

#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub saves: Saves,
    pub name: SlotName,
}

impl Place {
    pub fn error(&self, error: format::Error) -> Error {
        Error::in_slot(&self.name, error)
    }

    fn storage_error(&self, error: StorageError) -> Error {
        Error::from_storage(&self.name, error)
    }

    pub fn conflict(&self) -> Error {
        self.storage_error(StorageError::Conflict)
    }

    pub fn not_found(&self, entry: Option<&EntryId>) -> Error {
        Error::NotFound {
            slot: self.name.clone(),
            entry: entry.cloned(),
        }
    }

    pub fn blobs(&self) -> Result<Vec<(BlobName, u64)>, Error> {
        let blobs = self.saves.storage.blobs(&self.name);
        blobs.map_err(|error| self.storage_error(error))
    }

    pub fn shelf(&self) -> Result<Shelf, Error> {
        Ok(Shelf::new(&self.blobs()?))
    }

    pub fn is_vacant(&self) -> Result<bool, Error> {
        Ok(self.head_start(0)?.is_none() && self.shelf()?.0.is_empty())
    }

    pub fn head_start(&self, limit: usize) -> Result<Option<Head>, Error> {
        let head = self.saves.storage.read_head(&self.name, limit);
        head.map_err(|error| self.storage_error(error))
    }

    pub fn blob_start(&self, blob: &Blob, limit: usize) -> Result<Option<Vec<u8>>, Error> {
        let bytes = self
            .saves
            .storage
            .read_blob(&self.name, &blob.name(), limit);
        bytes.map_err(|error| self.storage_error(error))
    }

    pub fn too_large(&self) -> Error {
        let cause = TooLarge::new("the save", self.saves.size_limit());
        self.error(format::Error::TooLarge(cause))
    }

    pub fn check_size(&self, size: u64) -> Result<(), Error> {
        if size > self.saves.size_limit() as u64 {
            return Err(self.too_large());
        }
        Ok(())
    }

    /// The whole head. Nothing large is read until its size is known to be within the limit.
    pub fn head(&self) -> Result<Option<Head>, Error> {
        let mut head = self.head_start(64 << 10)?;
        while let Some(part) = &head {
            self.check_size(part.size)?;
            if part.bytes.len() as u64 >= part.size {
                break;
            }
            head = self.head_start(self.saves.size_limit())?;
        }
        Ok(head)
    }

    /// A whole blob, or `None` if another writer has just removed it.
    pub fn blob(&self, blob: &Blob) -> Result<Option<Vec<u8>>, Error> {
        self.check_size(blob.size)?;
        self.blob_start(blob, self.saves.size_limit())
    }

    pub fn parse(&self, bytes: Vec<u8>) -> Result<SaveFile, format::Error> {
        SaveFile::parse(bytes, &self.saves.options())
    }

    /// Nobody edits the history, so there even a change that parses is damage.
    pub fn parse_blob(&self, blob: &Blob, bytes: Vec<u8>) -> Result<SaveFile, format::Error> {
        let unchanged = shelf::hash(&bytes) == blob.hash;
        let file = self.parse(bytes);
        if unchanged || matches!(file, Err(format::Error::Damaged(_))) {
            return file;
        }
        let reason = "the copy has changed since it was stored";
        Err(format::Error::Damaged(reason.into()))
    }

    pub fn entry_bytes(&self, id: &EntryId) -> Result<(Blob, Vec<u8>), Error> {
        let blob = self.shelf()?.matching(id).last().cloned();
        let bytes = blob.as_ref().map(|blob| self.blob(blob)).transpose()?;
        blob.zip(bytes.flatten())
            .ok_or_else(|| self.not_found(Some(id)))
    }

    pub fn entry(&self, id: &EntryId) -> Result<SaveFile, Error> {
        let (blob, bytes) = self.entry_bytes(id)?;
        self.parse_blob(&blob, bytes).map_err(|e| self.error(e))
    }

    pub fn commit(&self, commit: Commit<'_>) -> Result<Option<Stamp>, Error> {
        let stamp = self.saves.storage.commit(&self.name, commit);
        stamp.map_err(|error| self.storage_error(error))
    }
}

/// Runs `attempt` again while it ends in a conflict.
pub(crate) fn despite_conflicts<T>(
    mut attempt: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    for _ in 1..ATTEMPTS {
        match attempt() {
            Err(Error::Conflict { .. }) => {}
            result => return result,
        }
    }
    attempt()
}
