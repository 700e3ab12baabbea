//! Writing: replaces or extends a head, if it is still the one that the writer knows.
//!
//! Whatever must not be lost is made durable in commits of its own before the head is touched.

use std::borrow::Cow;

use savekeep_format::{self as format, SaveFile};

use crate::baseline::{Baseline, Doubt, Known, Origin, Source};
use crate::place::{Place, despite_conflicts};
use crate::retention;
use crate::shelf::{self, Blob, Shelf};
use crate::storage::{Commit, Head, HeadChange, Stamp};
use crate::{EntryId, Error, Reason};

impl Place {
    /// Makes `bytes` the head and the newest revision. Gives the copies that it kept aside.
    pub fn replace(&self, baseline: &mut Baseline, bytes: &[u8]) -> Result<Vec<EntryId>, Error> {
        match self.try_replace(baseline, bytes) {
            // A server may have finished the unconfirmed write only now.
            Err(Error::Conflict { .. }) if baseline.is_in_doubt() => {
                self.try_replace(baseline, bytes)
            }
            result => result,
        }
    }

    fn try_replace(&self, baseline: &mut Baseline, bytes: &[u8]) -> Result<Vec<EntryId>, Error> {
        if baseline.origin == Origin::Own && !baseline.is_in_doubt() {
            match self.set_head(baseline, self.shelf()?, bytes, None) {
                // A sync tool may only have touched the file.
                Err(Error::Conflict { .. }) => {}
                result => return result.map(|()| Vec::new()),
            }
        }
        let head = self.confirm(baseline)?;
        let head = head.as_ref().map(|head| &head.bytes[..]);
        let mut shelf = self.shelf()?;

        let mut to_keep = baseline.to_keep.clone();
        let newest = shelf.newest_revision();
        let head_hash = baseline.head.as_ref().map(Known::hash);
        let foreign = baseline.origin == Origin::Found && head_hash != newest.map(|blob| blob.hash);
        if let Some(newest) = newest.filter(|_| foreign)
            && !self.is_same_save(head, newest)?
        {
            to_keep.push((Source::Blob(newest.clone()), Reason::Displaced));
        }

        let (mut kept, mut loaded) = (Vec::new(), None);
        for (source, reason) in to_keep {
            match self.bytes_of(source, head)? {
                // The history has these bytes too, so they can share the head's commit.
                Some(copy) if reason == Reason::Loaded => loaded = Some(copy),
                Some(copy) => {
                    let blob = shelf.add_copy(reason, &copy);
                    self.put(baseline, &blob, &copy)?;
                    kept.push(blob.id());
                }
                None => {}
            }
        }
        if let Some((head, hash)) = head.zip(head_hash).filter(|_| foreign) {
            self.put(baseline, &shelf.add_revision(hash, head.len()), head)?;
        }
        self.set_head(baseline, shelf, bytes, loaded.as_deref())?;
        Ok(kept)
    }

    /// `None` if another writer has just removed them.
    pub fn bytes_of<'a>(
        &self,
        source: Source,
        head: Option<&'a [u8]>,
    ) -> Result<Option<Cow<'a, [u8]>>, Error> {
        Ok(match source {
            Source::Head => head.map(Cow::Borrowed),
            Source::Blob(blob) => self.blob(&blob)?.map(Cow::Owned),
        })
    }

    /// Reads the head again, and fails with a conflict if another writer has changed it.
    pub fn confirm(&self, baseline: &mut Baseline) -> Result<Option<Head>, Error> {
        let head = self.head()?;
        if baseline.accept(head.as_ref()) {
            return Ok(head);
        }
        // Another writer would have left a revision, and a sync tool a save that reads.
        let head = head.ok_or_else(|| self.conflict())?;
        let shelf = self.shelf()?;
        let own = (shelf.newest_revision()).filter(|blob| baseline.knows(blob));
        let own = own.ok_or_else(|| self.conflict())?;
        let reason = match self.parse(head.bytes.clone()) {
            Err(format::Error::Damaged(reason)) => reason,
            // Only the writer of a snapshot appends to it, so only that one has all its events.
            Ok(file)
                if file.dropped_bytes() > 0
                    && baseline.origin == Origin::Own
                    && own.is_start_of(&head.bytes) =>
            {
                "an event does not match its checksum".into()
            }
            _ => return Err(self.conflict()),
        };
        log::warn!("slot `{}` was damaged while in use: {reason}", self.name);
        baseline.accept_damaged(&head, own);
        Ok(Some(head))
    }

    /// Whether the head is `revision` with events or hand edits, rather than another save.
    fn is_same_save(&self, head: Option<&[u8]>, revision: &Blob) -> Result<bool, Error> {
        let head = head.and_then(|head| SaveFile::peek_header(head, head.len() as u64).ok());
        let ids = head.zip(self.blob_header(revision)?);
        Ok(ids.is_some_and(|(head, revision)| head.id == revision.id))
    }

    fn put(&self, baseline: &Baseline, blob: &Blob, bytes: &[u8]) -> Result<(), Error> {
        let budget = self.saves.storage.budget().unwrap_or(u64::MAX);
        if blob.is_lasting() || blob.size <= budget {
            self.commit(Commit {
                expect: baseline.expect(),
                put: &[(blob.name(), bytes)],
                ..Commit::default()
            })?;
        }
        Ok(())
    }

    fn set_head(
        &self,
        baseline: &mut Baseline,
        mut shelf: Shelf,
        bytes: &[u8],
        loaded: Option<&[u8]>,
    ) -> Result<(), Error> {
        let mut new = Known::new(Stamp(0), bytes);
        let stored = shelf.0.len();
        let mut added = vec![(shelf.add_revision(new.hash(), bytes.len()), bytes)];
        added.extend(loaded.map(|loaded| (shelf.add_copy(Reason::Loaded, loaded), loaded)));

        let budget = self.saves.storage.budget();
        let surplus = retention::surplus(&shelf, &*self.saves.retention, budget);
        added.retain(|(blob, _)| !surplus.contains(&blob) && !shelf.0[..stored].contains(blob));
        let put: Vec<_> = added
            .iter()
            .map(|(blob, bytes)| (blob.name(), *bytes))
            .collect();
        let remove: Vec<_> = surplus.into_iter().map(Blob::name).collect();
        let result = self.commit(Commit {
            expect: baseline.expect(),
            put: &put,
            head: HeadChange::Set(bytes),
            remove: &remove,
        });
        if let Err(Error::Uncertain { .. }) = result {
            baseline.doubts.push(Doubt::Set { hash: new.hash() });
        }
        new.stamp = result?.ok_or_else(|| self.conflict())?;
        *baseline = Baseline {
            snapshot: Some(new.hash()),
            head: Some(new),
            origin: Origin::Own,
            to_keep: Vec::new(),
            doubts: Vec::new(),
        };
        Ok(())
    }

    /// Adds `bytes` to a head that this writer made.
    pub fn append(&self, baseline: &mut Baseline, bytes: &[u8]) -> Result<(), Error> {
        let result = self.commit(Commit {
            expect: baseline.expect(),
            head: HeadChange::Append(bytes),
            ..Commit::default()
        });
        if let Err(Error::Uncertain { .. }) = result {
            baseline.doubts.push(Doubt::Append(bytes.to_vec()));
        }
        let (stamp, head) = result?
            .zip(baseline.head.as_mut())
            .ok_or_else(|| self.conflict())?;
        head.extend(stamp, bytes);
        Ok(())
    }

    /// Replaces whatever the slot holds, unless that is too new. What `read` accepts is kept as
    /// `if_readable` says, and what it does not is kept for good. Leaves in `latest` what a later write
    /// continues from.
    pub fn overwrite(
        &self,
        latest: &mut Option<Baseline>,
        bytes: &[u8],
        read: impl Fn(&SaveFile) -> Result<(), format::Error>,
        if_readable: impl Fn(&SaveFile) -> Option<Reason>,
    ) -> Result<(), Error> {
        despite_conflicts(|| {
            let survey = self.survey(&read)?;
            let mut baseline = survey.baseline;
            match survey.outcome {
                Err(error @ format::Error::TooNew(_)) => return Err(self.error(error)),
                Ok(Some(found)) => {
                    let copy = if_readable(&found.file).map(|reason| (found.source, reason));
                    baseline.to_keep.extend(copy);
                }
                Ok(None) | Err(_) => {}
            }
            let result = self.replace(&mut baseline, bytes);
            if result.is_ok() || baseline.is_in_doubt() {
                *latest = Some(baseline);
            }
            result.map(drop)
        })
    }

    /// Stores a copy that the game asked for, in place of any with the same id.
    pub fn keep(&self, reason: Reason, tag: String, bytes: &[u8]) -> Result<EntryId, Error> {
        let mut shelf = self.shelf()?;
        let id = EntryId::kept(reason, &tag);
        let older: Vec<_> = shelf.matching(&id).map(Blob::name).collect();
        let blob = shelf.add_named(reason, tag, shelf::hash(bytes), bytes.len());
        self.commit(Commit {
            put: &[(blob.name(), bytes)],
            remove: &older,
            ..Commit::default()
        })?;
        Ok(id)
    }
}
