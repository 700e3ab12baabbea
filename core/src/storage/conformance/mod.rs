//! The contract of [`Storage`] as checks that any backend can run. Each panics where it is broken.
//!
//! Every function takes `open`, which gives a new handle on one and the same store, as a second
//! process would get it. The store must be empty at the start.
//!
//! ```
//! use savekeep_core::storage::{MemoryStorage, conformance};
//!
//! let storage = MemoryStorage::default();
//! conformance::check_all(|| storage.clone());
//! ```

mod commits;
mod races;

use super::{BlobName, Commit, Expect, HeadChange, SlotName, Stamp, Storage, StorageError};

/// Runs [`check_commits`] and [`check_races`].
pub fn check_all<S: Storage>(open: impl Fn() -> S + Sync) {
    check_commits(&open);
    check_races(&open);
}

/// Checks all that needs no threads. It holds under 1 MB in the store at a time.
pub fn check_commits<S: Storage>(open: impl Fn() -> S) {
    let (one, other) = (&open(), &open());
    commits::a_new_store_is_empty(one);
    commits::a_slot_is_listed_while_it_holds_anything(one, other);
    commits::any_bytes_come_back_whole_or_in_part(one, other);
    commits::blobs_are_added_replaced_and_removed(one, other);
    commits::slots_with_like_names_stay_apart(one);
    commits::appends_extend_the_head_alone(one, other);
    commits::a_stale_commit_changes_nothing(one, other);
    commits::a_stamp_never_comes_back(one);
}

/// Checks, with threads, that writers exclude each other and that readers see whole commits.
pub fn check_races<S: Storage>(open: impl Fn() -> S + Sync) {
    races::one_writer_fills_an_empty_slot(&open);
    races::no_update_is_lost(&open);
    races::readers_see_whole_commits(&open);
}

/// One slot as one handle sees it. Any error but a commit's is a failed check.
struct Probe<'a> {
    storage: &'a dyn Storage,
    slot: SlotName,
}

impl<'a> Probe<'a> {
    fn new(storage: &'a dyn Storage, slot: &str) -> Self {
        let slot = slot.parse().unwrap();
        Self { storage, slot }
    }

    fn try_commit(&self, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError> {
        self.storage.commit(&self.slot, commit)
    }

    fn commit(&self, commit: Commit<'_>) -> Option<Stamp> {
        self.try_commit(commit).unwrap()
    }

    fn change(&self, head: HeadChange<'_>) -> Option<Stamp> {
        self.commit(Commit {
            head,
            ..Commit::default()
        })
    }

    /// Changes the head if it is still `seen`, and tells whether it was.
    fn change_if(&self, seen: Option<Stamp>, head: HeadChange<'_>) -> bool {
        match self.try_commit(Commit {
            expect: Expect::Head(seen),
            head,
            ..Commit::default()
        }) {
            Err(StorageError::Conflict) => false,
            outcome => outcome.map(|_| true).unwrap(),
        }
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Option<Stamp> {
        self.commit(Commit {
            put: &[(blob(name), bytes)],
            ..Commit::default()
        })
    }

    fn clear(&self) {
        let names: Vec<_> = self.blobs().into_iter().map(|(name, _)| name).collect();
        self.commit(Commit {
            head: HeadChange::Remove,
            remove: &names,
            ..Commit::default()
        });
    }

    fn head(&self) -> Option<(Vec<u8>, Stamp)> {
        let head = self.storage.read_head(&self.slot, usize::MAX).unwrap()?;
        assert_eq!(head.size, head.bytes.len() as u64, "the size of a head");
        Some((head.bytes, head.stamp))
    }

    fn blob(&self, name: &str) -> Option<Vec<u8>> {
        let read = self.storage.read_blob(&self.slot, &blob(name), usize::MAX);
        read.unwrap()
    }

    fn blobs(&self) -> Vec<(BlobName, u64)> {
        let mut blobs = self.storage.blobs(&self.slot).unwrap();
        blobs.sort();
        blobs
    }
}

fn blob(name: &str) -> BlobName {
    name.parse().unwrap()
}
