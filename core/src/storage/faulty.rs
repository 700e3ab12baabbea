use std::collections::VecDeque;
use std::fmt;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{BlobName, Commit, Head, HeadChange, SlotName, Stamp, Storage, StorageError};

/// A storage that fails on request, to test what a game does when the disk is full or a save is
/// damaged. Clones share their contents and their faults: keep one, and give one to the game.
///
/// ```
/// use savekeep_core::storage::{Fault, FaultyStorage, MemoryStorage, Storage};
///
/// let storage = FaultyStorage::new(MemoryStorage::default());
/// storage.fail(Fault::Unreadable);
/// assert!(storage.slots().is_err());
/// storage.heal();
/// assert!(storage.slots().is_ok());
/// ```
#[derive(Clone)]
pub struct FaultyStorage {
    inner: Arc<dyn Storage>,
    plan: Arc<Mutex<Plan>>,
}

/// A way to fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Writes that need room fail with [`StorageError::Full`]. Deleting works.
    Full,
    /// Writes fail with [`StorageError::Busy`].
    Busy,
    /// Writes fail for lack of permission.
    ReadOnly,
    /// Reads and writes fail, as on a drive that was unplugged.
    Unreadable,
    /// A write happens, but its outcome is reported as uncertain.
    Unconfirmed,
    /// A write is cut off and reported as uncertain. An append leaves half of its bytes, and any
    /// other write nothing.
    Interrupted,
}

#[derive(Debug, Default)]
struct Plan {
    lasting: Option<Fault>,
    next_writes: VecDeque<Option<Fault>>,
}

impl FaultyStorage {
    /// Passes everything on to `storage`, until told to fail.
    pub fn new(storage: impl Storage + 'static) -> Self {
        Self {
            inner: Arc::new(storage),
            plan: Arc::default(),
        }
    }

    /// Fails from now until [`heal`](Self::heal).
    pub fn fail(&self, fault: Fault) {
        self.plan().lasting = Some(fault);
    }

    /// Lets `spared` writes through, and fails the one after them.
    pub fn fail_once(&self, spared: usize, fault: Fault) {
        self.plan().next_writes = vec![None; spared]
            .into_iter()
            .chain([Some(fault)])
            .collect();
    }

    /// Cancels all faults. Damage stays.
    pub fn heal(&self) {
        *self.plan() = Plan::default();
    }

    /// Cuts the slot's current save in half, and leaves its history alone.
    ///
    /// # Panics
    ///
    /// If there is no such save, or the inner storage fails.
    pub fn damage(&self, slot: &str) {
        let slot = slot.parse().expect("a slot's name");
        let head = self
            .inner
            .read_head(&slot, usize::MAX)
            .expect("a storage that works");
        let bytes = head.expect("a save to damage").bytes;
        let commit = Commit {
            head: HeadChange::Set(first_half(&bytes)),
            ..Commit::default()
        };
        self.inner
            .commit(&slot, commit)
            .expect("a storage that works");
    }

    fn plan(&self) -> MutexGuard<'_, Plan> {
        self.plan.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn readable(&self) -> Result<&dyn Storage, StorageError> {
        match self.plan().lasting {
            Some(Fault::Unreadable) => Err(StorageError::Io(simulated(ErrorKind::Other))),
            _ => Ok(&*self.inner),
        }
    }
}

impl Storage for FaultyStorage {
    fn slots(&self) -> Result<Vec<SlotName>, StorageError> {
        self.readable()?.slots()
    }

    fn blobs(&self, slot: &SlotName) -> Result<Vec<(BlobName, u64)>, StorageError> {
        self.readable()?.blobs(slot)
    }

    fn read_head(&self, slot: &SlotName, limit: usize) -> Result<Option<Head>, StorageError> {
        self.readable()?.read_head(slot, limit)
    }

    fn read_blob(
        &self,
        slot: &SlotName,
        name: &BlobName,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, StorageError> {
        self.readable()?.read_blob(slot, name, limit)
    }

    fn commit(&self, slot: &SlotName, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError> {
        let mut plan = self.plan();
        let fault = plan.next_writes.pop_front().flatten().or(plan.lasting);
        drop(plan);
        let needs_room = !commit.put.is_empty()
            || matches!(commit.head, HeadChange::Set(_) | HeadChange::Append(_));
        let done = match (fault, commit.head) {
            (Some(Fault::Full), _) if needs_room => return Err(StorageError::Full),
            (None | Some(Fault::Full), _) => return self.inner.commit(slot, commit),
            (Some(Fault::Busy), _) => return Err(StorageError::Busy),
            (Some(Fault::ReadOnly), _) => {
                return Err(StorageError::Io(simulated(ErrorKind::PermissionDenied)));
            }
            (Some(Fault::Unreadable), _) => {
                return Err(StorageError::Io(simulated(ErrorKind::Other)));
            }
            (Some(Fault::Unconfirmed), _) => commit,
            (Some(Fault::Interrupted), HeadChange::Append(more)) => Commit {
                head: HeadChange::Append(first_half(more)),
                remove: &[],
                ..commit
            },
            (Some(Fault::Interrupted), _) => Commit::default(),
        };
        self.inner.commit(slot, done)?;
        Err(StorageError::Uncertain(simulated(ErrorKind::Other)))
    }

    fn budget(&self) -> Option<u64> {
        self.inner.budget()
    }

    fn strays(&self) -> Result<Vec<String>, StorageError> {
        self.readable()?.strays()
    }
}

impl fmt::Debug for FaultyStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FaultyStorage").field(&*self.plan()).finish()
    }
}

fn first_half(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len() / 2]
}

fn simulated(kind: ErrorKind) -> io::Error {
    io::Error::new(kind, format!("simulated fault: {kind}"))
}
