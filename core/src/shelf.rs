//! Gives a slot's blob names their meaning.
//!
//! A revision is `NUMBER.HASH`. A kept copy is `NUMBER.HASH.REASON-TAG`, where the number only
//! orders the copies. The hash is of the blob, so a listing tells which bytes are already stored.

use twox_hash::XxHash3_64;

use crate::storage::BlobName;
use crate::{EntryId, Reason};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Blob {
    pub number: u64,
    pub hash: u64,
    pub kept: Option<(Reason, String)>,
    pub size: u64,
}

/// A slot's blobs, oldest first. Blobs with other names are left out.
#[derive(Debug, Default)]
pub(crate) struct Shelf(pub Vec<Blob>);

pub(crate) fn hash(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// The tag of a copy that nobody named.
pub(crate) fn tag(hash: u64) -> String {
    format!("{:08x}", hash >> 32)
}

/// Names an empty blob that says that the slot has seen this serde_json save. It is not on the
/// shelf, so it outlives a delete.
pub(crate) fn adoption_mark(json: &[u8]) -> BlobName {
    let name = format!("0.{:016x}.adopted", hash(json));
    name.parse().expect("a valid name")
}

impl Blob {
    fn parse(name: &BlobName, size: u64) -> Option<Self> {
        let mut parts = name.as_str().split('.');
        let blob = Self {
            number: parts.next()?.parse().ok().filter(|n| *n < u64::MAX / 2)?,
            hash: u64::from_str_radix(parts.next()?, 16).ok()?,
            kept: match parts.next() {
                Some(id) => {
                    let (word, tag) = id.split_once('-')?;
                    let known = Reason::from_word(word).map(|reason| (reason, tag.into()));
                    known.or_else(|| Some((Reason::Other, id.into())))
                }
                None => None,
            },
            size,
        };
        (blob.spelling() == name.as_str()).then_some(blob)
    }

    fn spelling(&self) -> String {
        let Self { number, hash, .. } = self;
        match &self.kept {
            None => format!("{number}.{hash:016x}"),
            Some(_) => format!("{number}.{hash:016x}.{}", self.id()),
        }
    }

    pub fn name(&self) -> BlobName {
        self.spelling().parse().expect("tags are valid names")
    }

    pub fn reason(&self) -> Option<Reason> {
        self.kept.as_ref().map(|(reason, _)| *reason)
    }

    /// Whether it is an automatic copy that no limit on their number removes.
    pub fn is_lasting(&self) -> bool {
        let lasts = |reason: Reason| reason.most().is_none() && !reason.is_the_games();
        self.reason().is_some_and(lasts)
    }

    /// Whether `head` is this blob, with or without events after it.
    pub fn is_start_of(&self, head: &[u8]) -> bool {
        head.get(..self.size as usize).map(hash) == Some(self.hash)
    }

    pub fn id(&self) -> EntryId {
        match &self.kept {
            None => EntryId::Revision(self.number),
            Some((reason, tag)) => EntryId::kept(*reason, tag),
        }
    }
}

impl Shelf {
    pub fn new(listing: &[(BlobName, u64)]) -> Self {
        let blobs = listing.iter().map(|(name, size)| Blob::parse(name, *size));
        let mut blobs: Vec<_> = blobs.flatten().collect();
        blobs.sort_by_key(|blob| (blob.kept.is_some(), blob.number, blob.hash));
        Self(blobs)
    }

    pub fn revisions(&self) -> impl DoubleEndedIterator<Item = &Blob> {
        self.0.iter().filter(|blob| blob.kept.is_none())
    }

    pub fn kept(&self) -> impl DoubleEndedIterator<Item = &Blob> {
        self.0.iter().filter(|blob| blob.kept.is_some())
    }

    pub fn newest_revision(&self) -> Option<&Blob> {
        self.revisions().next_back()
    }

    /// Every blob with this id. A crash can leave a replaced copy beside the newer one, the last.
    pub fn matching<'a>(&'a self, id: &'a EntryId) -> impl Iterator<Item = &'a Blob> {
        self.0.iter().filter(move |blob| blob.id() == *id)
    }

    pub fn add_revision(&mut self, hash: u64, size: usize) -> Blob {
        let newest = self.newest_revision().map(|blob| blob.number);
        self.add(newest, hash, size, None)
    }

    pub fn add_named(&mut self, reason: Reason, tag: String, hash: u64, size: usize) -> Blob {
        let newest = self.kept().next_back().map(|blob| blob.number);
        self.add(newest, hash, size, Some((reason, tag)))
    }

    /// Adds an automatic copy, or gives the one that already keeps these bytes for as long.
    pub fn add_copy(&mut self, reason: Reason, bytes: &[u8]) -> Blob {
        let hash = hash(bytes);
        // An older copy of a limited sort would be the next to go, so it is added anew.
        let latest = self.kept().rfind(|blob| blob.reason() == Some(reason));
        let lasting = self.kept().filter(|blob| blob.is_lasting());
        let existing = lasting
            .chain(latest)
            .find(|blob| blob.hash == hash)
            .cloned();
        existing.unwrap_or_else(|| self.add_named(reason, tag(hash), hash, bytes.len()))
    }

    fn add(
        &mut self,
        after: Option<u64>,
        hash: u64,
        size: usize,
        kept: Option<(Reason, String)>,
    ) -> Blob {
        let blob = Blob {
            number: after.unwrap_or(0) + 1,
            hash,
            kept,
            size: size as u64,
        };
        self.0.push(blob.clone());
        blob
    }
}
