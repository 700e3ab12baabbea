//! A temporary store, with ways to reach behind the library's back.

use std::collections::BTreeMap;
use std::path::Path;

use savekeep::storage::{BlobName, Commit, FaultyStorage, HeadChange, SlotName, Storage};
use savekeep::{Report, Saves, Slot};
use tempfile::TempDir;

use crate::{Counter, Pair};

/// A store that lasts for one test. The methods that take no slot are about the slot `main`.
#[derive(Debug)]
pub struct TestStore {
    /// The backend and the codec.
    pub pair: Pair,
    /// The handle behind [`TestStore::saves`], which can be told to fail.
    pub storage: FaultyStorage,
    folder: TempDir,
}

/// Every byte of a slot.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contents {
    /// The current save.
    pub head: Option<Vec<u8>>,
    /// Revisions and kept copies.
    pub blobs: BTreeMap<BlobName, Vec<u8>>,
}

fn main_slot() -> SlotName {
    "main".parse().unwrap()
}

impl TestStore {
    /// An empty store, in a folder whose name has a space and more than ASCII.
    pub fn new(pair: Pair) -> Self {
        let folder = TempDir::with_prefix("savekeep tëst ").unwrap();
        let storage = (pair.backend.open)(folder.path()).unwrap();
        Self {
            pair,
            storage,
            folder,
        }
    }

    /// What the backend opens the store by.
    pub fn place(&self) -> &Path {
        self.folder.path()
    }

    /// The store, set to write the pair's codec.
    pub fn saves(&self) -> Saves {
        savekeep::open_with(self.storage.clone()).with_codec(self.pair.codec)
    }

    /// The store as another process would open it, with no faults.
    pub fn reopen(&self) -> Saves {
        let storage = (self.pair.backend.open)(self.place()).unwrap();
        savekeep::open_with(storage).with_codec(self.pair.codec)
    }

    /// A handle that has loaded nothing yet.
    pub fn slot(&self) -> Slot<Counter> {
        self.saves().slot("main").unwrap()
    }

    /// Loads, saves each count in turn, and gives the handle.
    pub fn count(&self, counts: impl IntoIterator<Item = u64>) -> Slot<Counter> {
        let mut slot = self.slot();
        slot.load().unwrap();
        for count in counts {
            slot.save(&Counter::at(count)).unwrap();
        }
        slot
    }

    /// The count that a new run of the game would load, events and all.
    #[track_caller]
    pub fn load(&self) -> (Option<u64>, Report) {
        let mut slot = self.reopen().event_slot::<Counter>("main").unwrap();
        let (state, report) = slot.load_with_report().unwrap();
        (state.map(|state| state.checked()), report)
    }

    /// The bytes of the current save.
    pub fn head(&self) -> Vec<u8> {
        let head = self.storage.read_head(&main_slot(), usize::MAX).unwrap();
        head.expect("a head").bytes
    }

    /// Every byte of the slot.
    pub fn contents(&self) -> Contents {
        let (storage, slot) = (&self.storage, &main_slot());
        let read = |(name, _)| {
            let bytes = storage.read_blob(slot, &name, usize::MAX).unwrap();
            (name, bytes.unwrap())
        };
        Contents {
            head: storage
                .read_head(slot, usize::MAX)
                .unwrap()
                .map(|head| head.bytes),
            blobs: storage.blobs(slot).unwrap().into_iter().map(read).collect(),
        }
    }

    /// Replaces the head as another program would, or with `None` removes it.
    pub fn swap_head(&self, bytes: Option<&[u8]>) {
        let head = bytes.map_or(HeadChange::Remove, HeadChange::Set);
        self.tamper(Commit {
            head,
            ..Commit::default()
        });
    }

    /// Replaces every blob that holds exactly `old`. There must be one.
    #[track_caller]
    pub fn swap_copies(&self, old: &[u8], new: &[u8]) {
        let copies = self
            .contents()
            .blobs
            .into_iter()
            .filter(|(_, bytes)| bytes == old);
        let put: Vec<_> = copies.map(|(name, _)| (name, new)).collect();
        assert!(!put.is_empty(), "history has no such copy");
        self.tamper(Commit {
            put: &put,
            ..Commit::default()
        });
    }

    /// Whether history holds exactly these bytes.
    pub fn keeps(&self, bytes: &[u8]) -> bool {
        self.contents().blobs.values().any(|blob| blob == bytes)
    }

    fn tamper(&self, commit: Commit<'_>) {
        self.storage.commit(&main_slot(), commit).unwrap();
    }
}
