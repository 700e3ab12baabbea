//! Savekeep's [`Storage`] for browsers, on `localStorage`.
//!
//! A game that calls `savekeep::open` gets it on `wasm32-unknown-unknown` without asking. The
//! logic runs on any [`KeyValue`], so it also suits a game portal's storage of the same shape.
//!
//! A slot's head lies under the key `savekeep/GAME/SLOT`, and each of its blobs under
//! `savekeep/GAME/SLOT/BLOB`. No other key is read or changed.

#[cfg(target_os = "unknown")]
mod local;
mod text;

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

#[cfg(target_os = "unknown")]
pub use local::LocalStorage;
use savekeep_core::storage::{
    BlobName, Commit, Head, HeadChange, SlotName, Stamp, Storage, StorageError,
};
use twox_hash::XxHash3_64;

/// Text under keys, in the manner of `localStorage`.
pub trait KeyValue: Send + Sync {
    /// Every key, in any order.
    fn keys(&self) -> Result<Vec<String>, StorageError>;

    /// The text under a key.
    fn get(&self, key: &str) -> Result<Option<String>, StorageError>;

    /// Stores the whole text, or fails and leaves the old one. A spent quota is
    /// [`StorageError::Full`].
    fn set(&self, key: &str, text: &str) -> Result<(), StorageError>;

    /// Removes a key. One that is not there is no error.
    fn remove(&self, key: &str) -> Result<(), StorageError>;
}

/// One game's saves, among whatever else the [`KeyValue`] holds.
#[derive(Debug, Clone)]
pub struct WebStorage<K> {
    texts: K,
    prefix: String,
    budget: u64,
}

/// Small enough that a menu of ten slots fits beside other games in an origin's 5 MiB.
const DEFAULT_BUDGET: u64 = 256 * 1024;

/// A tab has one thread, so this only ever waits outside a browser.
static WRITER: Mutex<()> = Mutex::new(());

impl<K: KeyValue> WebStorage<K> {
    /// The saves of `game`, in any letter case. Nothing is read or written yet.
    pub fn new(texts: K, game: &str) -> Self {
        let game = game
            .to_ascii_lowercase()
            .replace('%', "%25")
            .replace('/', "%2F");
        Self {
            texts,
            prefix: format!("savekeep/{game}/"),
            budget: DEFAULT_BUDGET,
        }
    }

    /// Sets how many bytes each slot's history and automatic copies may take: 256 KiB by default.
    pub fn with_budget(self, budget: u64) -> Self {
        Self { budget, ..self }
    }

    fn head_key(&self, slot: &SlotName) -> String {
        format!("{}{slot}", self.prefix)
    }

    fn blob_key(&self, slot: &SlotName, name: &BlobName) -> String {
        format!("{}{slot}/{name}", self.prefix)
    }

    fn read(&self, key: &str) -> Result<Option<Vec<u8>>, StorageError> {
        Ok(self.texts.get(key)?.map(text::decode))
    }

    /// The names that come right after `prefix` in any key.
    fn names<N: FromStr + Ord + ToString>(&self, prefix: &str) -> Result<Vec<N>, StorageError> {
        let keys = self.texts.keys()?;
        let names = keys.iter().filter_map(|key| {
            let text = key.strip_prefix(prefix)?.split('/').next()?;
            text.parse().ok().filter(|n: &N| n.to_string() == text)
        });
        Ok(names.collect::<BTreeSet<N>>().into_iter().collect())
    }

    /// Makes every change or none, so that a refused save leaves nothing to use up the quota.
    fn change_all(&self, changes: Vec<(String, Option<String>)>) -> Result<(), StorageError> {
        let change = |key: &str, text: Option<String>| match text {
            Some(text) => self.texts.set(key, &text),
            None => self.texts.remove(key),
        };
        let mut undo = Vec::new();
        let outcome = changes.into_iter().try_for_each(|(key, text)| {
            let before = self.texts.get(&key)?;
            change(&key, text)?;
            undo.push((key, before));
            Ok(())
        });
        if outcome.is_err() {
            // In reverse, each step returns to a state that has already fitted the quota.
            for (key, before) in undo.into_iter().rev() {
                let _ = change(&key, before);
            }
        }
        outcome
    }
}

/// Made from the bytes alone, so it also notices a change by a script or the developer tools.
fn stamp(head: &[u8]) -> Stamp {
    Stamp(XxHash3_64::oneshot(head))
}

impl<K: KeyValue> Storage for WebStorage<K> {
    fn slots(&self) -> Result<Vec<SlotName>, StorageError> {
        self.names(&self.prefix)
    }

    fn blobs(&self, slot: &SlotName) -> Result<Vec<(BlobName, u64)>, StorageError> {
        let mut blobs = Vec::new();
        for name in self.names(&(self.head_key(slot) + "/"))? {
            let text = self.texts.get(&self.blob_key(slot, &name))?;
            blobs.extend(text.map(|text| (name, text::size(&text) as u64)));
        }
        Ok(blobs)
    }

    fn read_head(&self, slot: &SlotName, limit: usize) -> Result<Option<Head>, StorageError> {
        Ok(self.read(&self.head_key(slot))?.map(|mut bytes| {
            let (size, stamp) = (bytes.len() as u64, stamp(&bytes));
            bytes.truncate(limit);
            Head { bytes, size, stamp }
        }))
    }

    fn read_blob(
        &self,
        slot: &SlotName,
        name: &BlobName,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, StorageError> {
        let mut bytes = self.read(&self.blob_key(slot, name))?;
        bytes.iter_mut().for_each(|bytes| bytes.truncate(limit));
        Ok(bytes)
    }

    fn commit(&self, slot: &SlotName, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError> {
        let _writer = WRITER.lock().unwrap_or_else(PoisonError::into_inner);
        let old = self.read(&self.head_key(slot))?;
        commit.expect.check(old.as_deref().map(stamp))?;
        let new = match commit.head {
            HeadChange::Leave => old,
            HeadChange::Set(bytes) => Some(bytes.to_vec()),
            HeadChange::Append(more) => Some([&old.ok_or(StorageError::Conflict)?, more].concat()),
            HeadChange::Remove => None,
        };

        // The head follows its blobs and precedes the removals: wherever the tab dies, the head
        // that is there has its history.
        let mut changes = Vec::new();
        for (name, bytes) in commit.put {
            changes.push((self.blob_key(slot, name), Some(text::encode(bytes))));
        }
        if commit.head != HeadChange::Leave {
            changes.push((self.head_key(slot), new.as_deref().map(text::encode)));
        }
        for name in commit.remove {
            changes.push((self.blob_key(slot, name), None));
        }
        self.change_all(changes)?;
        Ok(new.as_deref().map(stamp))
    }

    fn budget(&self) -> Option<u64> {
        Some(self.budget)
    }
}
