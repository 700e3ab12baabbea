//! The driver's failures by what to do about them, and then as a storage's, naming the server.

use std::error::Error as _;
use std::io::{self, ErrorKind};

use savekeep_core::storage::StorageError;
use tokio_postgres::error::{Severity, SqlState};

use crate::address::Address;

#[derive(Debug)]
pub enum Failure {
    Storage(StorageError),
    /// It is certain that the table is not made yet.
    NoTable,
    /// The server undid the work in favour of another transaction. It can be done again.
    Contended,
    /// The server went away, or ended the session.
    Lost(tokio_postgres::Error),
    TimedOut,
    Other(tokio_postgres::Error),
    Io(io::Error),
    /// This happened after the order to commit was sent.
    Unconfirmed(Box<Failure>),
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(report) = error.as_db_error() else {
            let broken = error.is_closed() || error.source().is_some_and(|e| e.is::<io::Error>());
            return if broken {
                Self::Lost(error)
            } else {
                Self::Other(error)
            };
        };
        let fatal = matches!(
            report.parsed_severity(),
            Some(Severity::Fatal | Severity::Panic)
        );
        match *report.code() {
            _ if fatal => Self::Lost(error),
            SqlState::T_R_SERIALIZATION_FAILURE | SqlState::T_R_DEADLOCK_DETECTED => {
                Self::Contended
            }
            SqlState::LOCK_NOT_AVAILABLE => Self::Storage(StorageError::Busy),
            SqlState::DISK_FULL => Self::Storage(StorageError::Full),
            _ => Self::Other(error),
        }
    }
}

impl From<StorageError> for Failure {
    fn from(error: StorageError) -> Self {
        Self::Storage(error)
    }
}

impl Failure {
    /// Whether it is certain that nothing was committed. A distributed engine can answer a commit
    /// with other errors, such as 40003, when it does not know either.
    pub fn is_a_refusal(&self) -> bool {
        // Bad data, a constraint, a read-only server, a missing right or column, or a limit.
        const CLASSES: [&str; 5] = ["22", "23", "25", "42", "54"];
        let is_plain = |state: &SqlState| CLASSES.iter().any(|it| state.code().starts_with(it));
        self.spares_connection()
            || matches!(self, Self::Other(error) if error.code().is_some_and(is_plain))
    }

    /// Whether a new connection may fare better. This one may have died while idle, or the table
    /// that it found is now gone or out of reach, which the server does not tell apart.
    pub fn is_stale(&self) -> bool {
        matches!(self, Self::Lost(_))
            || matches!(self, Self::Other(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE))
    }

    /// Whether the connection is fit for the next use. After a failover, say, it would go on
    /// reaching a server that no longer writes.
    pub fn spares_connection(&self) -> bool {
        matches!(self, Self::Storage(_) | Self::NoTable | Self::Contended)
    }

    pub fn at(self, address: &Address) -> StorageError {
        let (kind, cause) = match self {
            Self::Storage(error) => return error,
            Self::Contended => return StorageError::Busy,
            Self::Unconfirmed(cause) => {
                return match cause.at(address) {
                    StorageError::Io(cause) => StorageError::Uncertain(cause),
                    other => StorageError::Uncertain(io::Error::other(other)),
                };
            }
            Self::NoTable => (ErrorKind::NotFound, "the table of saves is gone".into()),
            Self::TimedOut => (
                ErrorKind::TimedOut,
                "the server did not answer in time".into(),
            ),
            Self::Lost(error) => (ErrorKind::NotConnected, explain(&error)),
            Self::Other(error) => (ErrorKind::Other, explain(&error)),
            Self::Io(error) => (error.kind(), error.to_string()),
        };
        StorageError::Io(io::Error::new(kind, format!("{address}: {cause}")))
    }
}

/// The driver's own message says only what kind of thing failed.
pub fn explain(error: &tokio_postgres::Error) -> String {
    let message = match (error.as_db_error(), error.source()) {
        (Some(report), _) => return report.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    };
    let hint = if message.contains("UnknownIssuer") {
        " (to trust the authority that signed it, add `sslrootcert=FILE` to the URL)"
    } else if message.contains("does not support TLS") {
        " (on a network that you trust, add `sslmode=disable` to the URL)"
    } else {
        ""
    };
    message + hint
}
