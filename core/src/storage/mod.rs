//! What a backend implements: [`Storage`] moves named blobs and knows nothing of what they mean.

#[cfg(feature = "conformance")]
pub mod conformance;
mod faulty;
mod memory;
mod name;

use std::io;

pub use faulty::{Fault, FaultyStorage};
pub use memory::MemoryStorage;
pub use name::{BadName, BlobName, SlotName};

/// A place that holds slots. Each slot has at most one head, and any number of other blobs.
///
/// Opening a storage and reading from it create and change nothing. A storage that does not exist
/// yet reads as empty. A read that fails is an error, never `None`.
pub trait Storage: Send + Sync {
    /// Every slot that has a head or a blob, in any order.
    fn slots(&self) -> Result<Vec<SlotName>, StorageError>;

    /// The slot's blobs and their sizes in bytes, in any order.
    fn blobs(&self, slot: &SlotName) -> Result<Vec<(BlobName, u64)>, StorageError>;

    /// The first `limit` bytes of the slot's head, as one commit left it.
    fn read_head(&self, slot: &SlotName, limit: usize) -> Result<Option<Head>, StorageError>;

    /// The first `limit` bytes of a blob.
    fn read_blob(
        &self,
        slot: &SlotName,
        name: &BlobName,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, StorageError>;

    /// Applies `commit` if its expectation holds, with every other writer of the slot shut out
    /// from the check to the end. Returns the stamp of the head afterwards.
    ///
    /// On `Ok` the new head and blobs are durable. On any error but [`StorageError::Uncertain`]
    /// the head is unchanged and nothing was removed. After a crash or an uncertain outcome the
    /// head and each blob is whole, old or new; only an append may be torn.
    fn commit(&self, slot: &SlotName, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError>;

    /// How many bytes a slot's history and automatic copies may take, where room is scarce.
    fn budget(&self) -> Option<u64> {
        None
    }

    /// Where saves lie that no slot name reaches, such as a sync tool's `main (1).sav`.
    fn strays(&self) -> Result<Vec<String>, StorageError> {
        Ok(Vec::new())
    }
}

/// The start, or all, of a slot's current save.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Head {
    /// As many bytes as were asked for.
    pub bytes: Vec<u8>,
    /// The size of the whole head.
    pub size: u64,
    /// Identifies the whole head, however little of it was read.
    pub stamp: Stamp,
}

/// Tells one state of a head from another. It changes whenever the head's bytes do, and does not
/// come back for other bytes after the slot is deleted and filled again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp(pub u64);

/// One change to a slot. The default changes nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Commit<'a> {
    /// What the head must be for the commit to apply.
    pub expect: Expect,
    /// Blobs to add or replace. Readers see them no later than the new head.
    pub put: &'a [(BlobName, &'a [u8])],
    /// What to do with the head.
    pub head: HeadChange<'a>,
    /// Blobs to remove once the rest is durable. One that is already gone is no error. Beside
    /// [`HeadChange::Set`] this is housekeeping: it may fail or be undone by a crash, unreported.
    pub remove: &'a [BlobName],
}

/// What a writer last saw of the head.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Expect {
    /// The commit does not depend on the head.
    #[default]
    Anything,
    /// The head has this stamp, or with `None`, there is no head.
    Head(Option<Stamp>),
}

impl Expect {
    /// Fails with [`StorageError::Conflict`] unless `current` is the expected head.
    pub fn check(self, current: Option<Stamp>) -> Result<(), StorageError> {
        match self {
            Self::Head(expected) if expected != current => Err(StorageError::Conflict),
            _ => Ok(()),
        }
    }
}

/// What a commit does with the head.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum HeadChange<'a> {
    /// Leaves it as it is.
    #[default]
    Leave,
    /// Replaces or creates it.
    Set(&'a [u8]),
    /// Adds to its end, in time that does not grow with its size. Without a head, a conflict.
    Append(&'a [u8]),
    /// Removes it.
    Remove,
}

/// Why a storage could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StorageError {
    /// The head is not the one that the writer expected.
    #[error("another writer changed the slot")]
    Conflict,
    /// The disk or the quota is full.
    #[error("the storage is full")]
    Full,
    /// Something else held the storage for longer than the backend waits.
    #[error("the storage is in use by another program")]
    Busy,
    /// The commit may or may not have happened.
    #[error("the write could not be confirmed: {0}")]
    Uncertain(io::Error),
    /// Any other failure. The message names the file or the server.
    #[error(transparent)]
    Io(io::Error),
}
