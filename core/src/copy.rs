//! Copies a slot to another name or another store.
//!
//! The history goes first and the head last, each in a commit of its own that is then read back.
//! Whatever the target already has is skipped, so an interrupted copy can be run again.

use std::io;

use savekeep_format::{self as format, Codec};

use crate::baseline::Source;
use crate::place::Place;
use crate::shelf::{self, Blob, Shelf};
use crate::storage::{Commit, Expect, Head, HeadChange, Stamp};
use crate::{Error, Reason, Saves};

/// How [`Saves::copy_to`] copies. The default changes no byte and replaces nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct CopyOptions {
    /// Converts each save to this codec. One that is damaged or too new is copied as it is.
    pub codec: Option<Codec>,
    /// Replaces a slot that is in use, with its revisions and any checkpoints of the same names. Its
    /// save becomes a kept copy.
    pub overwrite: bool,
}

impl Saves {
    /// Copies a slot with its history, kept copies and events to another store, and checks what it
    /// wrote. Says whether it wrote anything. After an interruption it can be run again.
    ///
    /// `progress` is told how many bytes of the history are done, and of how many.
    pub fn copy_to(
        &self,
        slot: &str,
        target: &Saves,
        options: CopyOptions,
        progress: impl FnMut(u64, u64),
    ) -> Result<bool, Error> {
        let (from, to) = (self.place(slot)?, target.place(slot)?);
        Ok(from.copy_to(&to, options, progress)?.wrote)
    }
}

pub(crate) struct Copied {
    /// The source's head, as it was copied.
    pub head: Option<Stamp>,
    wrote: bool,
}

impl Place {
    pub fn copy_to(
        &self,
        target: &Place,
        options: CopyOptions,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Copied, Error> {
        let (head, shelf) = (self.head()?, self.shelf()?);
        if head.is_none() && shelf.0.is_empty() {
            return Err(self.not_found(None));
        }
        let stamp = head.as_ref().map(|head| head.stamp);
        let head = head.map(|head| self.converted(head.bytes, options.codec));
        let head = head.transpose()?;

        let old_head = target.head()?;
        let expect = Expect::Head(old_head.as_ref().map(|head| head.stamp));
        let same_head = old_head.as_ref().map(|old| &old.bytes) == head.as_ref();
        let foreign = self.foreign_blobs(&shelf, target, options.codec)?;
        let clashes = |blob: &Blob| shelf.matching(&blob.id()).next().is_some();
        let occupied = match old_head {
            // More history is no obstacle: a rename may have begun to remove the source's.
            Some(_) => !same_head || foreign.iter().any(clashes),
            None => !foreign.is_empty(),
        };
        if occupied && !options.overwrite {
            return Err(Error::Occupied {
                slot: target.name.clone(),
            });
        }
        if occupied && (old_head.is_none() || !same_head) {
            target.keep_replaced(expect, old_head, &shelf)?;
        }

        let (mut wrote, mut done) = (!same_head, 0);
        let total = shelf.0.iter().map(|blob| blob.size).sum();
        for blob in &shelf.0 {
            progress(done, total);
            done += blob.size;
            if let Some((blob, bytes)) = self.copy_of(blob, options.codec)? {
                wrote |= target.put_checked(expect, &blob, &bytes)?;
            }
        }
        // Even if it is there already: an earlier attempt may have written it, but not durably.
        let new_stamp = target.commit(Commit {
            expect,
            head: head.as_deref().map_or(HeadChange::Remove, HeadChange::Set),
            ..Commit::default()
        })?;
        target.check_copy(target.head()?.map(|head| head.bytes) == head)?;

        let superseded = (foreign.iter()).filter(|blob| blob.kept.is_none() || clashes(blob));
        let remove: Vec<_> = superseded.map(Blob::name).collect();
        if options.overwrite && !remove.is_empty() {
            wrote = true;
            target.commit(Commit {
                expect: Expect::Head(new_stamp),
                remove: &remove,
                ..Commit::default()
            })?;
        }
        Ok(Copied { head: stamp, wrote })
    }

    /// The target's blobs that this copy would not have put there.
    fn foreign_blobs(
        &self,
        shelf: &Shelf,
        target: &Place,
        codec: Option<Codec>,
    ) -> Result<Vec<Blob>, Error> {
        let mut foreign = target.shelf()?.0;
        for blob in &shelf.0 {
            let twin = |other: &Blob| (other.number, &other.kept) == (blob.number, &blob.kept);
            let hash = match codec {
                Some(_) if foreign.iter().any(twin) => {
                    self.copy_of(blob, codec)?.map(|it| it.0.hash)
                }
                _ => Some(blob.hash),
            };
            foreign.retain(|other| !twin(other) || Some(other.hash) != hash);
        }
        Ok(foreign)
    }

    /// A blob as the target is to have it, or `None` if another writer has just removed it.
    fn copy_of(&self, blob: &Blob, codec: Option<Codec>) -> Result<Option<(Blob, Vec<u8>)>, Error> {
        let Some(mut bytes) = self.blob(blob)? else {
            return Ok(None);
        };
        let mut blob = blob.clone();
        // A new hash would pass off a changed copy as a good one.
        let unchanged = codec.is_some() && shelf::hash(&bytes) == blob.hash;
        if unchanged && blob.reason() != Some(Reason::Damaged) {
            bytes = self.converted(bytes, codec)?;
            (blob.hash, blob.size) = (shelf::hash(&bytes), bytes.len() as u64);
        }
        Ok(Some((blob, bytes)))
    }

    /// The save in `codec`, unless some of it cannot be read and so would be lost.
    fn converted(&self, bytes: Vec<u8>, codec: Option<Codec>) -> Result<Vec<u8>, Error> {
        let Some(codec) = codec else { return Ok(bytes) };
        let file = match self.parse(bytes.clone()) {
            Ok(file) if file.header().codec != codec && file.dropped_bytes() == 0 => file,
            _ => return Ok(bytes),
        };
        drop(bytes);
        let mut options = self.saves.options();
        options.codec = codec;
        let convert = || {
            let copy = self.parse(file.convert(&options)?.bytes().to_vec())?;
            let same = file.diff(&copy)?.is_empty() && file.events().eq(copy.events());
            Ok((copy, same))
        };
        let (copy, same) = convert().map_err(|error| self.error(error))?;
        self.check_copy(same)?;
        Ok(copy.bytes().to_vec())
    }

    /// Keeps what a copy is about to replace: what would load, and what is damaged.
    fn keep_replaced(
        &self,
        expect: Expect,
        head: Option<Head>,
        incoming: &Shelf,
    ) -> Result<(), Error> {
        let survey = self.survey(|_| Ok(()))?;
        let (mut to_keep, mut shelf) = (survey.baseline.to_keep, self.shelf()?);
        let loads = match survey.outcome {
            Err(error @ format::Error::TooNew(_)) => return Err(self.error(error)),
            Ok(Some(found)) => Some(found.source),
            Ok(None) => shelf.newest_revision().cloned().map(Source::Blob),
            Err(_) => None,
        };
        to_keep.extend(loads.map(|source| (source, Reason::Replaced)));

        let last_incoming = incoming.kept().next_back().map_or(0, |blob| blob.number);
        let head = head.as_ref().map(|head| &head.bytes[..]);
        for (source, reason) in to_keep {
            let Some(bytes) = self.bytes_of(source, head)? else {
                continue;
            };
            let (stored, mut blob) = (shelf.0.len(), shelf.add_copy(reason, &bytes));
            if incoming.matching(&blob.id()).next().is_some() {
                continue;
            }
            if shelf.0.len() > stored {
                // After the incoming copies, or it would be the first to go.
                blob.number += last_incoming;
                shelf.0[stored].number = blob.number;
            }
            self.put_checked(expect, &blob, &bytes)?;
        }
        Ok(())
    }

    /// Stores a blob unless it is there already, and says whether it did.
    fn put_checked(&self, expect: Expect, blob: &Blob, bytes: &[u8]) -> Result<bool, Error> {
        let is_there = || Ok::<_, Error>(self.blob(blob)?.is_some_and(|there| there == bytes));
        if is_there()? {
            return Ok(false);
        }
        self.commit(Commit {
            expect,
            put: &[(blob.name(), bytes)],
            ..Commit::default()
        })?;
        self.check_copy(is_there()?).map(|()| true)
    }

    fn check_copy(&self, same: bool) -> Result<(), Error> {
        let message = "the copy reads back differently from the original";
        same.ok_or_else(|| Error::Io {
            slot: self.name.clone(),
            cause: io::Error::new(io::ErrorKind::InvalidData, message).into(),
        })
    }
}
