use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{BlobName, Commit, Head, HeadChange, SlotName, Stamp, Storage, StorageError};

/// A storage that lasts as long as the process, for tests. Clones share their contents.
#[derive(Debug, Clone, Default)]
pub struct MemoryStorage(Arc<Mutex<Contents>>);

#[derive(Debug, Default)]
struct Contents {
    slots: BTreeMap<SlotName, Stored>,
    commits: u64,
}

#[derive(Debug, Default)]
struct Stored {
    head: Option<(Stamp, Vec<u8>)>,
    blobs: BTreeMap<BlobName, Vec<u8>>,
}

impl MemoryStorage {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage for MemoryStorage {
    fn slots(&self) -> Result<Vec<SlotName>, StorageError> {
        let contents = self.contents();
        let occupied = contents
            .slots
            .iter()
            .filter(|(_, stored)| stored.head.is_some() || !stored.blobs.is_empty());
        Ok(occupied.map(|(name, _)| name.clone()).collect())
    }

    fn blobs(&self, slot: &SlotName) -> Result<Vec<(BlobName, u64)>, StorageError> {
        let contents = self.contents();
        let blobs = contents.slots.get(slot).into_iter().flat_map(|s| &s.blobs);
        Ok(blobs
            .map(|(name, bytes)| (name.clone(), bytes.len() as u64))
            .collect())
    }

    fn read_head(&self, slot: &SlotName, limit: usize) -> Result<Option<Head>, StorageError> {
        let contents = self.contents();
        let head = contents.slots.get(slot).and_then(|s| s.head.as_ref());
        Ok(head.map(|(stamp, bytes)| Head {
            bytes: first(bytes, limit),
            size: bytes.len() as u64,
            stamp: *stamp,
        }))
    }

    fn read_blob(
        &self,
        slot: &SlotName,
        name: &BlobName,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, StorageError> {
        let contents = self.contents();
        let blob = contents.slots.get(slot).and_then(|s| s.blobs.get(name));
        Ok(blob.map(|bytes| first(bytes, limit)))
    }

    fn commit(&self, slot: &SlotName, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError> {
        let mut contents = self.contents();
        contents.commits += 1;
        let next = Stamp(contents.commits);
        let Stored { head, blobs } = contents.slots.entry(slot.clone()).or_default();
        commit.expect.check(head.as_ref().map(|head| head.0))?;
        match commit.head {
            HeadChange::Leave => {}
            HeadChange::Set(bytes) => *head = Some((next, bytes.to_vec())),
            HeadChange::Append(more) => {
                let (stamp, bytes) = head.as_mut().ok_or(StorageError::Conflict)?;
                *stamp = next;
                bytes.extend_from_slice(more);
            }
            HeadChange::Remove => *head = None,
        }
        for (name, bytes) in commit.put {
            blobs.insert(name.clone(), bytes.to_vec());
        }
        blobs.retain(|name, _| !commit.remove.contains(name));
        Ok(head.as_ref().map(|head| head.0))
    }
}

fn first(bytes: &[u8], limit: usize) -> Vec<u8> {
    bytes[..bytes.len().min(limit)].to_vec()
}
