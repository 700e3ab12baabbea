//! Work on whole slots, which needs none of the game's types.

use savekeep_format::{self as format, SaveFile};

use crate::place::{Place, despite_conflicts};
use crate::shelf::{self, Blob};
use crate::storage::{Commit, Expect, HeadChange, SlotName, Stamp};
use crate::{CopyOptions, EntryId, Error, Reason, Report, Saves};

impl Saves {
    /// Every slot that has a save or a history, in order.
    pub fn names(&self) -> Result<Vec<SlotName>, Error> {
        // One that cannot be read is named, so that work on it reports the cause.
        let places = self
            .places()?
            .filter(|place| !place.is_vacant().unwrap_or(false));
        Ok(places.map(|place| place.name).collect())
    }

    /// The first of `PREFIX-1`, `PREFIX-2` and so on that is not in use, for "New game".
    pub fn unused_name(&self, prefix: &str) -> Result<SlotName, Error> {
        let taken = self.names()?;
        let mut number = 1;
        loop {
            let name = format!("{prefix}-{number}").parse()?;
            if taken.binary_search(&name).is_err() {
                return Ok(name);
            }
            number += 1;
        }
    }

    /// The slot's save, or its newest good copy, and `None` if it holds nothing.
    pub fn read(&self, slot: &str) -> Result<Option<(SaveFile, Report)>, Error> {
        let place = self.place(slot)?;
        let survey = place.survey(|_| Ok(()))?;
        let found = survey.outcome.map_err(|error| place.error(error))?;
        Ok(found.map(|found| (found.file, survey.report)))
    }

    /// One revision or kept copy.
    pub fn read_entry(&self, slot: &str, id: &EntryId) -> Result<SaveFile, Error> {
        self.place(slot)?.entry(id)
    }

    /// The stored bytes of the slot's save, or of an entry of its history, even if they are damaged.
    pub fn read_raw(&self, slot: &str, id: Option<&EntryId>) -> Result<Vec<u8>, Error> {
        let place = self.place(slot)?;
        match id {
            Some(id) => Ok(place.entry_bytes(id)?.1),
            None => Ok(place.head()?.ok_or_else(|| place.not_found(None))?.bytes),
        }
    }

    /// The newest revision's number, if the slot's save is that revision, with or without events.
    /// It is not if the save is missing or damaged, was edited by hand, or came from elsewhere.
    pub fn current_revision(&self, slot: &str) -> Result<Option<u64>, Error> {
        let place = self.place(slot)?;
        let (head, shelf) = (place.head()?, place.shelf()?);
        let current = head.zip(shelf.newest_revision());
        let current = current.filter(|(head, newest)| newest.is_start_of(&head.bytes));
        Ok(current.map(|(_, newest)| newest.number))
    }

    /// Makes `file` the slot's save, as a new revision, and keeps a copy of what it replaces.
    ///
    /// [`SaveFile::import`] reads a save file, a share code or plain JSON. A save made from plain
    /// JSON has no kind, so it takes the slot's, and stays in the game's menu.
    pub fn import(&self, slot: &str, file: &SaveFile) -> Result<(), Error> {
        let place = self.place(slot)?;
        let is_plain = file.header().edited && file.header().kind.is_none();
        let kind = is_plain.then(|| place.kind()).flatten();
        let labelled = kind.map(|kind| file.with_kind(&kind, &self.options()));
        let labelled = labelled.transpose().map_err(|error| place.error(error))?;
        place.install(labelled.as_ref().unwrap_or(file), |_| false)
    }

    /// Makes a revision or a kept copy the slot's save again, as a new revision. No revision is
    /// pruned until the next save.
    pub fn rollback(&self, slot: &str, id: &EntryId) -> Result<(), Error> {
        // Whoever is trying one revision after another needs the rest to stay.
        let place = self.clone().with_retention(|_, _| true).place(slot)?;
        let shelf = place.shelf()?;
        // Copies of rollbacks that were never played would push out the save that they replaced.
        let is_rollback = |old: &SaveFile| {
            let hash = shelf::hash(old.bytes());
            shelf.revisions().filter(|blob| blob.hash == hash).count() > 1
        };
        place.install(&place.entry(id)?, is_rollback)
    }

    /// Replaces `old`, which [`Saves::read`] gave, with `new`, as a new revision. If the game has
    /// saved or the slot was deleted since, it fails with [`Error::Conflict`].
    pub fn revise(&self, slot: &str, old: &SaveFile, new: &SaveFile) -> Result<(), Error> {
        let place = self.place(slot)?;
        place.check_size(new.bytes().len() as u64)?;
        let mut survey = place.survey(|_| Ok(()))?;
        let found = survey.outcome.ok().flatten();
        let found = found.filter(|found| found.file.bytes() == old.bytes());
        let source = found.ok_or_else(|| place.conflict())?.source;
        survey.baseline.keep(source, Reason::Replaced);
        place.replace(&mut survey.baseline, new.bytes()).map(drop)
    }

    /// Removes a checkpoint, another kept copy or a damaged revision. An intact revision is left to
    /// retention, and counts as not found.
    pub fn discard(&self, slot: &str, id: &EntryId) -> Result<(), Error> {
        let place = self.place(slot)?;
        let mut remove = Vec::new();
        for blob in place.shelf()?.matching(id) {
            let is_damaged = |bytes| {
                matches!(
                    place.parse_blob(blob, bytes),
                    Err(format::Error::Damaged(_))
                )
            };
            if blob.kept.is_some() || place.blob(blob)?.is_some_and(is_damaged) {
                remove.push(blob.name());
            }
        }
        if remove.is_empty() {
            return Err(place.not_found(Some(&EntryId::Kept(id.to_string()))));
        }
        let commit = Commit {
            remove: &remove,
            ..Commit::default()
        };
        place.commit(commit).map(drop)
    }

    /// Copies a slot, with its history and kept copies, to a name that is not in use.
    pub fn copy(&self, from: &str, to: &str) -> Result<(), Error> {
        self.place(from)?.duplicate(&self.place(to)?).map(drop)
    }

    /// Moves a slot, with its history and kept copies, to a name that is not in use. If it is
    /// interrupted, the save is under both names or under one of them.
    pub fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        let from = self.place(from)?;
        from.delete_if(from.duplicate(&self.place(to)?)?)
    }

    /// Removes a slot with its history and kept copies. An empty slot is no error.
    pub fn delete(&self, slot: &str) -> Result<(), Error> {
        self.place(slot)?.delete()
    }
}

impl Place {
    /// Copies within a store, and gives the stamp of the head that it copied.
    fn duplicate(&self, target: &Place) -> Result<Option<Stamp>, Error> {
        if self.name == target.name {
            let slot = self.name.clone();
            return Err(Error::Occupied { slot });
        }
        let was_vacant = target.is_vacant()?;
        let copied = self.copy_to(target, CopyOptions::default(), |_, _| ());
        if copied.is_err() && was_vacant {
            // Half a history would hold the name, unseen by any menu.
            let _ = target.delete_if(None);
        }
        Ok(copied?.head)
    }

    /// Makes `file` the save, and keeps a copy of the old one unless that `is_spare`.
    fn install(&self, file: &SaveFile, is_spare: impl Fn(&SaveFile) -> bool) -> Result<(), Error> {
        self.check_size(file.bytes().len() as u64)?;
        let reason = |old: &SaveFile| match old.header().version > file.header().version {
            true => Some(Reason::Newer),
            false => (!is_spare(old)).then_some(Reason::Replaced),
        };
        self.overwrite(&mut None, file.bytes(), |_| Ok(()), reason)
    }

    pub fn delete(&self) -> Result<(), Error> {
        despite_conflicts(|| self.delete_if(self.head_start(0)?.map(|head| head.stamp)))
    }

    /// The history goes first, so that a crash halfway cannot leave something to roll back to.
    pub fn delete_if(&self, head: Option<Stamp>) -> Result<(), Error> {
        let expect = Expect::Head(head);
        let remove: Vec<_> = self.shelf()?.0.iter().map(Blob::name).collect();
        if !remove.is_empty() {
            self.commit(Commit {
                expect,
                remove: &remove,
                ..Commit::default()
            })?;
        }
        // Even with no head in sight: an earlier attempt may have removed it, but not durably.
        let commit = Commit {
            expect,
            head: HeadChange::Remove,
            ..Commit::default()
        };
        self.commit(commit).map(drop)
    }
}
