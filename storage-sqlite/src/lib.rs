//! Savekeep storage in one SQLite file.
//!
//! ```
//! use savekeep_core::storage::{Commit, HeadChange, Storage};
//! use savekeep_sqlite::SqliteStorage;
//!
//! # let temporary = tempfile::tempdir()?;
//! # let folder = temporary.path();
//! let storage = SqliteStorage::new(folder.join("saves.db"));
//! let (slot, head) = ("main".parse()?, HeadChange::Set(b"any bytes"));
//! storage.commit(&slot, Commit { head, ..Commit::default() })?;
//! assert_eq!(storage.read_head(&slot, 3)?.unwrap().bytes, b"any");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod database;
mod error;
mod pieces;

use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use savekeep_core::storage::{
    BlobName, Commit, Head, HeadChange, SlotName, Stamp, Storage, StorageError,
};

use database::Database;
use error::Failure;
use pieces::{End, HEAD, Pieces};

/// Keeps every slot in one SQLite database, with each commit a durable transaction. Any number of
/// threads and processes on one machine may share the file. One that is damaged, or is another
/// program's, is refused and left as it is.
#[derive(Debug)]
pub struct SqliteStorage {
    path: PathBuf,
    open: Mutex<Option<Database>>,
}

impl SqliteStorage {
    /// Uses the database at `path`, which the first write creates along with its folder.
    pub fn new(path: impl AsRef<Path>) -> Self {
        // Never a bare `:memory:` or `file:...`, which SQLite would not take for a file's name.
        let path = Path::new(".").join(path);
        Self {
            path: path::absolute(&path).unwrap_or(path),
            open: Mutex::default(),
        }
    }

    /// Runs `work` on the file that has the path now. `None` if there is none and `create` is off.
    fn connected<T>(
        &self,
        create: bool,
        work: impl FnOnce(&mut Database) -> Result<T, Failure>,
    ) -> Result<Option<T>, Failure> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let file = database::find(&self.path)?;
        if let Some(old) = open.take_if(|old| !file.as_ref().is_some_and(|file| old.is(file))) {
            old.close_displaced();
        }
        match (&file, self.path.parent()) {
            (None, Some(folder)) if create => savekeep_fs::create_folder(folder)?,
            (None, _) => return Ok(None),
            (Some(_), _) => {}
        }
        let mut database = match open.take() {
            Some(database) => database,
            None => Database::open(&self.path, create)?,
        };
        let outcome = work(&mut database);
        match outcome {
            Ok(_) | Err(Failure::Storage(_)) => *open = Some(database),
            Err(Failure::Refused(_)) => database.close_untouched(),
            // A new connection will notice if the file can be written again.
            Err(_) => {}
        }
        outcome.map(Some)
    }

    fn read<T: Default>(
        &self,
        query: impl Fn(&mut Database) -> Result<T, Failure>,
    ) -> Result<T, StorageError> {
        let outcome = match self.connected(false, &query) {
            Err(failure) if failure.lacks_side_files() => match Database::open_frozen(&self.path) {
                Some(mut frozen) => query(&mut frozen),
                None => Err(failure),
            },
            outcome => outcome.map(Option::unwrap_or_default),
        };
        outcome.map_err(|failure| failure.at(&self.path))
    }
}

impl Storage for SqliteStorage {
    fn slots(&self) -> Result<Vec<SlotName>, StorageError> {
        self.read(|database| database.read(pieces::slots))
    }

    fn blobs(&self, slot: &SlotName) -> Result<Vec<(BlobName, u64)>, StorageError> {
        self.read(|database| database.read(|db| Pieces::of(db, slot).blobs()))
    }

    fn read_head(&self, slot: &SlotName, limit: usize) -> Result<Option<Head>, StorageError> {
        let head = self.read(|database| {
            let head = database.read(|db| Pieces::of(db, slot).read(HEAD, limit))?;
            if head.is_none() {
                // A damaged index must not pass for an empty slot.
                database.verify()?;
            }
            Ok(head)
        })?;
        Ok(head.map(|(bytes, End { size, stamp })| Head { bytes, size, stamp }))
    }

    fn read_blob(
        &self,
        slot: &SlotName,
        name: &BlobName,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, StorageError> {
        let query = |db: &_| Pieces::of(db, slot).read(name.as_str(), limit);
        let blob = self.read(|database| database.read(query))?;
        Ok(blob.map(|(bytes, _)| bytes))
    }

    fn commit(&self, slot: &SlotName, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError> {
        let adds = !commit.put.is_empty() || matches!(commit.head, HeadChange::Set(_));
        let create = adds && check(commit, None).is_ok();
        let write =
            |database: &mut Database| database.write(|db| apply(&Pieces::of(db, slot), commit));
        match self.connected(create, write) {
            Ok(Some(stamp)) => Ok(stamp),
            Ok(None) => check(commit, None).map(|()| None),
            Err(failure) => Err(failure.at(&self.path)),
        }
    }
}

fn check(commit: Commit<'_>, head: Option<End>) -> Result<(), StorageError> {
    match (commit.head, head) {
        (HeadChange::Append(_), None) => Err(StorageError::Conflict),
        _ => commit.expect.check(head.map(|head| head.stamp)),
    }
}

fn apply(pieces: &Pieces<'_>, commit: Commit<'_>) -> Result<Option<Stamp>, Failure> {
    let head = pieces.end(HEAD)?;
    check(commit, head)?;
    match (commit.head, head.map_or(0, |head| head.size)) {
        (HeadChange::Leave | HeadChange::Append([]), _) => {}
        (HeadChange::Set(bytes), _) | (HeadChange::Append(bytes), 0) => pieces.set(HEAD, bytes)?,
        (HeadChange::Append(more), size) => pieces.extend(HEAD, size, more)?,
        (HeadChange::Remove, _) => pieces.remove(HEAD)?,
    }
    for (name, bytes) in commit.put {
        pieces.set(name.as_str(), bytes)?;
    }
    for name in commit.remove {
        pieces.remove(name.as_str())?;
    }
    Ok(pieces.end(HEAD)?.map(|head| head.stamp))
}
