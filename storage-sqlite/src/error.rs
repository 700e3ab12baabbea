//! SQLite's failures as a storage's, naming the file.

use std::io::{self, ErrorKind};
use std::path::Path;

use rusqlite::{ErrorCode, ffi};
use savekeep_core::storage::StorageError;

pub enum Failure {
    /// The database is as it was.
    Sql(rusqlite::Error),
    /// `COMMIT` itself failed.
    Commit(rusqlite::Error),
    /// The file is not ours to use, as this says.
    Refused(&'static str),
    File(io::Error),
    Storage(StorageError),
}

pub const NOT_A_DATABASE: &str = "is damaged, or is not an SQLite database";

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, SqlInputError};
        match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::NotADatabase), _) => Self::Refused(NOT_A_DATABASE),
            // Our statements are fixed, so only a changed table makes one of them wrong.
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown), _)
            | (_, FromSqlConversionFailure(..) | InvalidColumnType(..) | SqlInputError { .. }) => {
                Self::Refused("is a damaged database")
            }
            _ => Self::Sql(error),
        }
    }
}

impl From<StorageError> for Failure {
    fn from(error: StorageError) -> Self {
        Self::Storage(error)
    }
}

impl Failure {
    /// Whether SQLite could not make the files that it keeps beside a database, even to read it.
    pub fn lacks_side_files(&self) -> bool {
        let Self::Sql(error) = self else { return false };
        let code = error.sqlite_error_code();
        matches!(code, Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)) || is_full(error)
    }

    pub fn at(self, path: &Path) -> StorageError {
        let path = path.display();
        let named =
            |kind, error: &dyn std::fmt::Display| io::Error::new(kind, format!("{path}: {error}"));
        match self {
            Self::Storage(error) => error,
            Self::File(error) => StorageError::Io(named(error.kind(), &error)),
            Self::Refused(problem) => {
                let message = format!("{path} {problem}; it was left as it is");
                StorageError::Io(io::Error::new(ErrorKind::InvalidData, message))
            }
            // The commit's last page may be in the log, where the next start would find it.
            Self::Commit(error) if error.sqlite_error_code() != Some(ErrorCode::DiskFull) => {
                StorageError::Uncertain(named(ErrorKind::Other, &error))
            }
            Self::Sql(error) | Self::Commit(error) => match error.sqlite_error_code() {
                _ if is_full(&error) => StorageError::Full,
                Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => {
                    StorageError::Busy
                }
                Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                    StorageError::Io(named(ErrorKind::PermissionDenied, &error))
                }
                _ => StorageError::Io(named(ErrorKind::Other, &error)),
            },
        }
    }
}

fn is_full(error: &rusqlite::Error) -> bool {
    let code = error.sqlite_error().map(|error| error.extended_code.get());
    matches!(code, Some(ffi::SQLITE_FULL | ffi::SQLITE_IOERR_SHMSIZE))
}
