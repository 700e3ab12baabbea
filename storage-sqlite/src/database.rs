//! One connection: opening a file without harming it, and transactions.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::error::{Failure, NOT_A_DATABASE};
use crate::pieces::{self, SCHEMA};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"SvKp");
const SCHEMA_VERSION: i32 = 1;

#[derive(Debug)]
pub struct Database {
    connection: Connection,
    /// With links followed, since the log lies beside the real file.
    file: PathBuf,
    identity: Identity,
    /// Whether there was a log before we came, which may then be all that holds someone's data.
    found_log: bool,
    has_table: bool,
    verified: bool,
    ready_to_write: bool,
}

/// Tells a file from another that took its name. Windows lets nothing take an open file's name.
type Identity = (u64, u64);

fn identity(_file: &Metadata) -> Identity {
    #[cfg(unix)]
    return {
        use std::os::unix::fs::MetadataExt;
        (_file.dev(), _file.ino())
    };
    #[cfg(not(unix))]
    (0, 0)
}

/// Looks at the file without opening it: closing any handle would drop SQLite's locks on it.
pub fn find(path: &Path) -> Result<Option<Metadata>, Failure> {
    match fs::metadata(path) {
        Ok(file) if !file.is_file() => Err(Failure::Refused("is not a database file")),
        // SQLite would take it for an empty file.
        Ok(file) if file.len() == 1 => Err(Failure::Refused(NOT_A_DATABASE)),
        Ok(file) => Ok(Some(file)),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Failure::File(error)),
        Err(_) if path.is_symlink() && !path.exists() => {
            Err(Failure::Refused("is a link to a missing file"))
        }
        Err(_) => Ok(None),
    }
}

fn has_log(path: &Path) -> bool {
    let mut log = fs::canonicalize(path).unwrap_or_default().into_os_string();
    log.push("-wal");
    fs::metadata(log).is_ok_and(|log| log.len() > 0)
}

impl Database {
    pub fn open(path: &Path, create: bool) -> Result<Self, Failure> {
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, create);
        Self::new(Connection::open_with_flags(path, flags)?, path)
    }

    /// Opens for one read on a full or read-only disk. With no log, the file alone is up to date.
    pub fn open_frozen(path: &Path) -> Option<Self> {
        if has_log(path) {
            return None;
        }
        let bytes = path.as_os_str().as_encoded_bytes();
        let escaped: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags);
        Self::new(connection.ok()?, path).ok()
    }

    fn new(mut connection: Connection, path: &Path) -> Result<Self, Failure> {
        connection.busy_handler(Some(wait))?;
        Ok(Self {
            connection,
            file: fs::canonicalize(path).map_err(Failure::File)?,
            identity: identity(&fs::metadata(path).map_err(Failure::File)?),
            found_log: has_log(path),
            has_table: false,
            verified: false,
            ready_to_write: false,
        })
    }

    pub fn is(&self, file: &Metadata) -> bool {
        self.identity == identity(file)
    }

    /// Closes a file that was deleted or replaced, and empties its log, which would otherwise be
    /// played into the file that has the name now.
    pub fn close_displaced(self) {
        let _ = self
            .connection
            .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    }

    /// Closes a file that is not ours or is damaged, without playing its log into it.
    pub fn close_untouched(self) {
        let keep_log = self.found_log || self.ready_to_write;
        let _ = self
            .connection
            .set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep_log);
    }

    /// Runs `query` on one state of the database, or gives the default if it holds nothing yet.
    pub fn read<T: Default>(
        &mut self,
        query: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        self.has_table = self.has_table || has_table(&self.connection)?;
        if !self.has_table {
            return Ok(T::default());
        }
        let _transaction = Transaction::begin(&self.connection, "BEGIN")?;
        Ok(query(&self.connection)?)
    }

    pub fn write<T>(
        &mut self,
        change: impl FnOnce(&Connection) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if !self.ready_to_write {
            self.prepare_to_write()?;
            self.ready_to_write = true;
        }
        let db = &self.connection;
        let _transaction = Transaction::begin(db, "BEGIN IMMEDIATE")?;
        if !self.has_table && !has_table(db)? {
            db.execute_batch(SCHEMA)?;
            db.pragma_update(None, "application_id", APPLICATION_ID)?;
            db.pragma_update(None, "user_version", SCHEMA_VERSION)?;
        }
        let outcome = change(db)?;
        run(db, "COMMIT").map_err(Failure::Commit)?;
        self.has_table = true;
        Ok(outcome)
    }

    /// Checks the whole file, once for each connection.
    pub fn verify(&mut self) -> Result<(), Failure> {
        if !self.verified {
            self.read(|db| {
                let verdict: String =
                    db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
                if verdict == "ok" {
                    Ok(())
                } else {
                    Err(pieces::damaged())
                }
            })?;
            self.verified = true;
        }
        Ok(())
    }

    fn prepare_to_write(&mut self) -> Result<(), Failure> {
        // A write into a damaged tree can land on pages that still hold saves.
        self.verify()?;
        // Beyond FULL, EXTRA matters only where a file system keeps SQLite from using a log.
        self.connection.execute_batch(
            "PRAGMA synchronous = EXTRA;
             PRAGMA fullfsync = ON;
             PRAGMA journal_size_limit = 33554432;",
        )?;
        switch_to_log(&self.connection)?;
        // Any read creates the log. SQLite syncs its folder too, but ignores a failure.
        has_table(&self.connection)?;
        let folder = self.file.parent().unwrap_or(&self.file);
        Ok(savekeep_fs::create_folder(folder)?)
    }
}

fn switch_to_log(db: &Connection) -> rusqlite::Result<()> {
    let busy = |error: &rusqlite::Error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
    let mut attempts = 0;
    loop {
        // The switch is written only after its row is read, and `execute_batch` stops at the row.
        match db.pragma(None, "journal_mode", "WAL", |_| Ok(())) {
            // SQLite does not call the busy handler here.
            Err(error) if busy(&error) && wait(attempts) => attempts += 1,
            outcome => return outcome,
        }
    }
}

/// Whether the database has our table. It is refused unless it is ours or blank.
fn has_table(db: &Connection) -> Result<bool, Failure> {
    let sql = "SELECT application_id, user_version, EXISTS (SELECT * FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    match db.query_row(sql, [], |row| row.try_into())? {
        (0, 0, false) => Ok(false),
        (APPLICATION_ID, SCHEMA_VERSION, _) => Ok(true),
        (APPLICATION_ID, ..) => Err(Failure::Refused("was made by a newer version of Savekeep")),
        _ => Err(Failure::Refused("is another program's database")),
    }
}

/// Waits about ten seconds in all. SQLite's own handler sleeps ever longer, so that the writer
/// that has waited longest is the least likely to get its turn.
fn wait(attempts: i32) -> bool {
    thread::sleep(Duration::from_millis(1));
    attempts < 10_000
}

/// Rolls back what was not committed. Unlike rusqlite's, it does not compile `BEGIN` every time.
struct Transaction<'a>(&'a Connection);

impl<'a> Transaction<'a> {
    fn begin(db: &'a Connection, sql: &str) -> rusqlite::Result<Self> {
        run(db, sql).map(|()| Self(db))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            let _ = run(self.0, "ROLLBACK");
        }
    }
}

fn run(db: &Connection, sql: &str) -> rusqlite::Result<()> {
    db.prepare_cached(sql)?.execute([]).map(drop)
}
