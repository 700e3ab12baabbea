//! Errors that name the file.

use std::io::{self, ErrorKind};
use std::path::Path;

use savekeep_core::storage::StorageError;

pub type Result<T> = std::result::Result<T, StorageError>;

pub trait At<T> {
    /// For a failure that left the slot as it was.
    fn at(self, path: &Path) -> Result<T>;
    /// The same, where a missing file is no failure.
    fn if_present(self, path: &Path) -> Result<Option<T>>;
    /// For a failure after which the slot may have changed.
    fn uncertain_at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => StorageError::Full,
            ErrorKind::ResourceBusy => StorageError::Busy,
            _ => StorageError::Io(named(path, &error)),
        })
    }

    fn if_present(self, path: &Path) -> Result<Option<T>> {
        match self {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            outcome => outcome.map(Some).at(path),
        }
    }

    fn uncertain_at(self, path: &Path) -> Result<T> {
        self.map_err(|error| StorageError::Uncertain(named(path, &error)))
    }
}

/// Says what `path` is that keeps it from being used.
pub fn refuse<T>(path: &Path, kind: ErrorKind, problem: &str) -> Result<T> {
    let message = format!("{} {problem}", path.display());
    Err(StorageError::Io(io::Error::new(kind, message)))
}

fn named(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
