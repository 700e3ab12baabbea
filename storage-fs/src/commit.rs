//! A commit, as steps in an order that is safe wherever it stops:
//!
//! 1. Take the slot's lock, and check the head.
//! 2. Write and sync each new file under a temporary name.
//! 3. Rename the blobs, then change the head. An error up to here is undone.
//! 4. Sync the folders.
//! 5. Remove blobs.
//!
//! The lock file is empty at rest, and one byte long from step 2 until all is durable. So a writer
//! can tell that the last one was killed or failed, and may have left names that a power cut would
//! still undo. It syncs those before it builds on them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use savekeep_core::storage::{BlobName, Commit, HeadChange, Stamp, StorageError};

use crate::disk::{Access, File, Sharing, USUAL_MODE};
use crate::error::{At, Result, refuse};
use crate::folders;
use crate::head::{self, HeadFile};
use crate::slot::{SUBFOLDER, SlotFiles};
use crate::staging::{self, Staging};
use crate::wait::Lock;

static WRITING: Mutex<()> = Mutex::new(());

impl SlotFiles<'_> {
    pub fn commit(&self, commit: Commit<'_>) -> Result<Option<Stamp>> {
        let lock_path = self.history.join("lock");
        let open_lock = || self.disk.open(&lock_path, Access::Update);
        let lock = match open_lock().if_present(&lock_path)? {
            Some(lock) => lock,
            None if self.has_nothing_to_do(commit)? => return Ok(None),
            None => {
                self.make_folders()?;
                match self.disk.open(&lock_path, Access::Create(USUAL_MODE)) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => open_lock(),
                    created => created,
                }
                .at(&lock_path)?
            }
        };
        let _held = Lock::take(&*lock, Sharing::Exclusive, &WRITING).at(&lock_path)?;
        let head = self.checked_head(commit)?;
        let unfinished = lock.info().at(&lock_path)?.size > 0;
        match (commit.head, head) {
            (HeadChange::Append(more), Some(head))
                if !unfinished && commit.put.is_empty() && commit.remove.is_empty() =>
            {
                self.append(head, more).map(Some)
            }
            (_, head) => {
                if unfinished {
                    self.sync_names(head.as_ref())?;
                }
                self.apply(commit, head, &*lock)
            }
        }
    }

    /// So that a commit which is refused, or removes nothing, makes no folders.
    fn has_nothing_to_do(&self, commit: Commit<'_>) -> Result<bool> {
        let adds = !commit.put.is_empty() || matches!(commit.head, HeadChange::Set(_));
        Ok(self.checked_head(commit)?.is_none() && !adds && self.blobs()?.is_empty())
    }

    /// Each level is made only once those above it are durable, and the lock file comes last. So
    /// whatever exists vouches for the path to it.
    fn make_folders(&self) -> Result<()> {
        let subfolder = self.store.join(SUBFOLDER);
        folders::check_way(self.disk, &self.history)?;
        if self.disk.info(&subfolder).if_present(&subfolder)?.is_none() {
            folders::make_durably(self.disk, self.store)?;
        }
        self.disk.make_folder(&self.history).at(&self.history)?;
        for parent in [&subfolder, self.store] {
            self.disk.sync_folder(parent).at(parent)?;
        }
        Ok(())
    }

    fn checked_head(&self, commit: Commit<'_>) -> Result<Option<HeadFile>> {
        let appends = matches!(commit.head, HeadChange::Append(_));
        let head = self.open_head(
            if appends {
                Access::Update
            } else {
                Access::Read
            },
            0,
        )?;
        commit.expect.check(head.as_ref().map(HeadFile::stamp))?;
        match &head {
            None if appends => Err(StorageError::Conflict),
            // A rename would get round the player's wish on Unix, and fail on Windows.
            Some(head) if head.info.mode & 0o222 == 0 => {
                refuse(&head.path, ErrorKind::PermissionDenied, "is read-only")
            }
            _ => Ok(head),
        }
    }

    fn sync_names(&self, head: Option<&HeadFile>) -> Result<()> {
        let beside_head = head.and_then(|head| head.path.parent());
        for folder in [&self.history, beside_head.unwrap_or(self.store)] {
            self.disk.sync_folder(folder).at(folder)?;
        }
        Ok(())
    }

    fn apply(
        &self,
        commit: Commit<'_>,
        head: Option<HeadFile>,
        lock: &dyn File,
    ) -> Result<Option<Stamp>> {
        // A disk too full for the mark must still let a slot be deleted.
        let _ = lock.set_size(1);
        let stamp = self.add(commit, head)?;
        match commit.head {
            HeadChange::Set(_) => drop(self.remove(commit.remove)),
            _ if commit.remove.is_empty() => {}
            _ => {
                self.remove(commit.remove)?;
                let synced = self.disk.sync_folder(&self.history);
                synced.uncertain_at(&self.history)?;
            }
        }
        let _ = lock.set_size(0);
        Ok(stamp)
    }

    /// Steps 2 to 4.
    fn add(&self, commit: Commit<'_>, head: Option<HeadFile>) -> Result<Option<Stamp>> {
        let before = head.as_ref().map(HeadFile::stamp);
        let target = head.as_ref().map_or(&self.head, |head| &head.path).clone();
        let new_head = self.temporary_head(&target);
        // Copies of a private save are private too.
        let mode = head.as_ref().map_or(USUAL_MODE, |head| head.info.mode);

        let mut staging = Staging::begin(self.disk, &self.history)?;
        let blobs = commit.put.iter().enumerate();
        let mut files: Vec<_> = blobs
            .map(|(index, (_, bytes))| (staging::temporary(&self.history, index + 1), *bytes))
            .collect();
        if let HeadChange::Set(bytes) = commit.head {
            files.push((new_head.clone(), bytes));
        }
        staging.write(&files, mode)?;
        for ((name, _), (temporary, _)) in commit.put.iter().zip(&files) {
            staging.publish(temporary, name)?;
        }

        let sync_blobs = || match commit.put {
            [] => Ok(()),
            _ => self.disk.sync_folder(&self.history),
        };
        let (stamp, changed) = match (commit.head, head) {
            (HeadChange::Set(bytes), head) => {
                drop(head); // Not every Windows file system replaces a file that is open.
                self.disk.rename(&new_head, &target).at(&target)?;
                staging.keep();
                (Some(self.stamp_of(&target, bytes)?), &target)
            }
            (HeadChange::Append(more), Some(head)) => {
                let appended = self.append(head, more);
                if matches!(appended, Ok(_) | Err(StorageError::Uncertain(_))) {
                    staging.keep();
                }
                (Some(appended?), &target)
            }
            (HeadChange::Remove, head) => {
                drop(head);
                self.disk.remove(&self.head).if_present(&self.head)?;
                staging.keep();
                (None, &self.head)
            }
            _ => {
                sync_blobs().at(&self.history)?;
                staging.keep();
                return Ok(before);
            }
        };
        sync_blobs().uncertain_at(&self.history)?;
        let folder = changed.parent().unwrap_or(self.store);
        self.disk.sync_folder(folder).uncertain_at(folder)?;
        Ok(stamp)
    }

    /// A linked head may be on another disk, which a rename from the subfolder cannot reach.
    fn temporary_head(&self, target: &Path) -> PathBuf {
        if target == self.head {
            return staging::temporary(&self.history, 0);
        }
        let path = target.with_added_extension("savekeep-tmp");
        let _ = self.disk.remove(&path);
        path
    }

    fn append(&self, head: HeadFile, more: &[u8]) -> Result<Stamp> {
        let path = head.path.clone();
        self.stamp_of(&path, &head.append(more)?)
    }

    /// Asks by name, since some file systems settle a file's time only when it is closed.
    fn stamp_of(&self, path: &Path, start: &[u8]) -> Result<Stamp> {
        Ok(head::stamp(self.disk.info(path).uncertain_at(path)?, start))
    }

    fn remove(&self, names: &[BlobName]) -> Result<()> {
        for path in names.iter().map(|name| self.blob_path(name)) {
            match self.disk.remove(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                outcome => outcome.uncertain_at(&path)?,
            }
        }
        Ok(())
    }
}
