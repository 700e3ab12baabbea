//! What a writer knows of a slot, by which it tells its own work from another's.

use std::hash::Hasher;

use twox_hash::XxHash3_64;

use crate::Reason;
use crate::shelf::{self, Blob};
use crate::storage::{Expect, Head, Stamp};

pub(crate) struct Baseline {
    pub head: Option<Known>,
    /// The hash of the save that this writer last loaded or wrote, before any events of its own.
    pub snapshot: Option<u64>,
    pub origin: Origin,
    /// What to copy aside before the head is replaced.
    pub to_keep: Vec<(Source, Reason)>,
    /// The writes since the last good one that may have changed the head, or may yet on a server.
    pub doubts: Vec<Doubt>,
}

/// A head, known without holding its bytes.
pub(crate) struct Known {
    pub stamp: Stamp,
    size: usize,
    /// Has taken in the whole head, and takes in each append.
    hasher: XxHash3_64,
}

#[derive(PartialEq)]
pub(crate) enum Origin {
    /// This writer made the head, so the history already has its snapshot.
    Own,
    /// The head is a save, or is missing, and the history may not agree with it.
    Found,
    /// The head is damaged, and does not belong in the history.
    Spoiled,
}

pub(crate) enum Doubt {
    Set { hash: u64 },
    Append(Vec<u8>),
}

/// Where the bytes of a copy come from.
#[derive(Clone)]
pub(crate) enum Source {
    Head,
    Blob(Blob),
}

impl Known {
    pub fn new(stamp: Stamp, bytes: &[u8]) -> Self {
        let mut hasher = XxHash3_64::new();
        hasher.write(bytes);
        Self {
            stamp,
            size: bytes.len(),
            hasher,
        }
    }

    pub fn extend(&mut self, stamp: Stamp, more: &[u8]) {
        self.stamp = stamp;
        self.size += more.len();
        self.hasher.write(more);
    }

    pub fn hash(&self) -> u64 {
        self.hasher.finish()
    }
}

impl Baseline {
    pub fn new(head: Option<&Head>) -> Self {
        let head = head.map(|head| Known::new(head.stamp, &head.bytes));
        Self {
            snapshot: head.as_ref().map(Known::hash),
            head,
            origin: Origin::Found,
            to_keep: Vec::new(),
            doubts: Vec::new(),
        }
    }

    pub fn keep(&mut self, source: Source, reason: Reason) {
        self.to_keep.push((source, reason));
    }

    pub fn head_is_spoiled(&mut self) {
        self.keep(Source::Head, Reason::Damaged);
        self.origin = Origin::Spoiled;
    }

    /// Goes on from `head`, which is what damage left of the save that `revision` is a copy of.
    pub fn accept_damaged(&mut self, head: &Head, revision: &Blob) {
        for (source, _) in &mut self.to_keep {
            if let Source::Head = source {
                *source = Source::Blob(revision.clone());
            }
        }
        self.head = Some(Known::new(head.stamp, &head.bytes));
        self.doubts
            .retain(|doubt| matches!(doubt, Doubt::Set { .. }));
        self.head_is_spoiled();
    }

    /// Whether this writer loaded or wrote `revision` last, or may have.
    pub fn knows(&self, revision: &Blob) -> bool {
        let wrote = |doubt: &Doubt| matches!(doubt, Doubt::Set { hash } if *hash == revision.hash);
        self.snapshot == Some(revision.hash) || self.doubts.iter().any(wrote)
    }

    pub fn head_size(&self) -> usize {
        self.head.as_ref().map_or(0, |head| head.size)
    }

    pub fn is_in_doubt(&self) -> bool {
        !self.doubts.is_empty()
    }

    pub fn expect(&self) -> Expect {
        Expect::Head(self.head.as_ref().map(|head| head.stamp))
    }

    /// Accepts `current` if it has the known bytes under whatever stamp, or is this writer's own
    /// unconfirmed work.
    pub fn accept(&mut self, current: Option<&Head>) -> bool {
        let Some(current) = current else {
            return self.head.is_none();
        };
        let now = Known::new(current.stamp, &current.bytes);
        let known = self.head.as_ref();
        let unchanged = known.is_some_and(|known| known.hash() == now.hash());
        let own = self.doubts.iter().any(|doubt| match doubt {
            Doubt::Set { hash } => *hash == now.hash(),
            Doubt::Append(attempt) => known.is_some_and(|known| {
                let parts = current.bytes.split_at_checked(known.size);
                parts.is_some_and(|(old, added)| {
                    attempt.starts_with(added) && shelf::hash(old) == known.hash()
                })
            }),
        });
        if own {
            self.origin = Origin::Own;
            self.to_keep.clear();
        }
        if own || unchanged {
            self.head = Some(now);
        }
        own || unchanged
    }
}
