//! Work on whole slots, which needs none of the game's types.

use savekeep_format::SaveFile;

use crate::place::{Place, despite_conflicts};
use crate::shelf::{Blob, Shelf};
use crate::storage::{Commit, Expect, HeadChange, SlotName, Stamp};
use crate::{EntryId, Error, Reason, Report, Saves};

impl Saves {
    /// Every slot that has a save or a history, in order.
    pub fn names(&self) -> Result<Vec<SlotName>, Error> {
        let mut names = self.storage.slots()?;
        names.sort();
        Ok(names)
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

    /// Makes `file` the slot's save, as a new revision, and keeps a copy of what it replaces.
    ///
    /// [`SaveFile::import`] reads a save file, a share code or plain JSON.
    pub fn import(&self, slot: &str, file: &SaveFile) -> Result<(), Error> {
        let place = self.place(slot)?;
        if file.bytes().len() > self.size_limit() {
            return Err(place.too_large());
        }
        place.overwrite(&mut None, file.bytes(), |_| Ok(()), Reason::Replaced)
    }

    /// Makes a revision or a kept copy the slot's save again, as a new revision.
    pub fn rollback(&self, slot: &str, id: &EntryId) -> Result<(), Error> {
        self.import(slot, &self.read_entry(slot, id)?)
    }

    /// Removes a checkpoint or another kept copy.
    pub fn discard(&self, slot: &str, id: &EntryId) -> Result<(), Error> {
        let place = self.place(slot)?;
        let shelf = place.shelf()?;
        let copies = shelf.matching(id).filter(|blob| blob.kept.is_some());
        let remove: Vec<_> = copies.map(Blob::name).collect();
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
        let (from, to) = self.two_places(from, to)?;
        from.copy_to(&to).map(drop)
    }

    /// Moves a slot, with its history and kept copies, to a name that is not in use. If it is
    /// interrupted, the save is under both names or under one of them.
    pub fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        let (from, to) = self.two_places(from, to)?;
        let copied = from.copy_to(&to)?;
        from.delete_if(Some(copied))
    }

    /// Removes a slot with its history and kept copies. An empty slot is no error.
    pub fn delete(&self, slot: &str) -> Result<(), Error> {
        self.place(slot)?.delete()
    }

    fn two_places(&self, from: &str, to: &str) -> Result<(Place, Place), Error> {
        let (from, to) = (self.place(from)?, self.place(to)?);
        if from.name == to.name {
            return Err(Error::Occupied { slot: to.name });
        }
        Ok((from, to))
    }
}

impl Place {
    pub fn delete(&self) -> Result<(), Error> {
        despite_conflicts(|| self.delete_if(self.head_start(0)?.map(|head| head.stamp)))
    }

    /// The history goes first, so that a crash halfway cannot leave something to roll back to.
    fn delete_if(&self, head: Option<Stamp>) -> Result<(), Error> {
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

    /// Gives the stamp of the head that it copied. The head goes last, and an interrupted copy can
    /// be run again.
    fn copy_to(&self, target: &Place) -> Result<Stamp, Error> {
        let head = self.head()?.ok_or_else(|| self.not_found(None))?;
        let (shelf, present) = (self.shelf()?, target.shelf()?);
        let target_head = target.head()?;
        let within = |part: &Shelf, all: &Shelf| part.0.iter().all(|blob| all.0.contains(blob));
        let resumes = match &target_head {
            None => within(&present, &shelf),
            // A rename may have begun to remove this slot's history.
            Some(copy) => {
                copy.bytes == head.bytes && (within(&present, &shelf) || within(&shelf, &present))
            }
        };
        if !resumes {
            return Err(Error::Occupied {
                slot: target.name.clone(),
            });
        }
        let expect = Expect::Head(target_head.map(|head| head.stamp));
        for blob in &shelf.0 {
            if let Some(bytes) = self.blob(blob)? {
                target.commit(Commit {
                    expect,
                    put: &[(blob.name(), &bytes)],
                    ..Commit::default()
                })?;
            }
        }
        target.commit(Commit {
            expect,
            head: HeadChange::Set(&head.bytes),
            ..Commit::default()
        })?;
        Ok(head.stamp)
    }
}
