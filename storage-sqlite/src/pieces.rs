//! The one table, and the SQL on it.
//!
//! A head or blob is a run of pieces. They start small and grow, so reading a header loads little
//! else, no value meets SQLite's limit on a row, and an append is one more piece.

use rusqlite::{Connection, OptionalExtension, Row, ffi, params};
use savekeep_core::storage::{BlobName, SlotName, Stamp};

pub const SCHEMA: &str = "
    CREATE TABLE pieces (
        slot  TEXT NOT NULL,
        name  TEXT NOT NULL,    -- of the blob; empty for the head
        start INTEGER NOT NULL, -- where in the whole these bytes belong
        stamp INTEGER NOT NULL, -- random; that of a head's last piece is the head's
        bytes BLOB NOT NULL,
        UNIQUE (slot, name, start)
    ) STRICT";

/// The head's name, which no blob can have.
pub const HEAD: &str = "";

const SMALLEST: u64 = 4 << 10;
const LARGEST: u64 = 1 << 20;

pub fn slots(db: &Connection) -> rusqlite::Result<Vec<SlotName>> {
    // Hops from slot to slot in the index, where DISTINCT might visit every piece.
    let sql = "
        WITH RECURSIVE slots (name) AS (
            SELECT min(slot) FROM pieces
            UNION ALL
            SELECT (SELECT min(slot) FROM pieces WHERE slot > slots.name) FROM slots
            WHERE name NOTNULL
        )
        SELECT name FROM slots WHERE name NOTNULL";
    db.prepare_cached(sql)?.query_map([], name)?.collect()
}

/// The pieces of one slot.
pub struct Pieces<'a> {
    db: &'a Connection,
    slot: &'a str,
}

/// What the last piece tells of the whole.
#[derive(Clone, Copy)]
pub struct End {
    pub size: u64,
    pub stamp: Stamp,
}

impl<'a> Pieces<'a> {
    pub fn of(db: &'a Connection, slot: &'a SlotName) -> Self {
        let slot = slot.as_str();
        Self { db, slot }
    }

    pub fn blobs(&self) -> rusqlite::Result<Vec<(BlobName, u64)>> {
        let sql = "SELECT name, sum(length(bytes)) FROM pieces
                   WHERE slot = ?1 AND name > '' GROUP BY name";
        let mut query = self.db.prepare_cached(sql)?;
        let blobs = query.query_map([self.slot], |row| Ok((name(row)?, unsigned(row, 1)?)))?;
        blobs.collect()
    }

    pub fn end(&self, name: &str) -> rusqlite::Result<Option<End>> {
        // The outer test reads the table itself, in case a damaged index leads to another row.
        let sql = "SELECT start + length(bytes), stamp FROM pieces
                   WHERE +slot = ?1 AND +name = ?2 AND rowid = (
                       SELECT rowid FROM pieces
                       WHERE slot = ?1 AND name = ?2 ORDER BY start DESC LIMIT 1
                   )";
        let mut query = self.db.prepare_cached(sql)?;
        let end = query.query_row([self.slot, name], |row| {
            let (size, stamp) = (unsigned(row, 0)?, Stamp(unsigned(row, 1)?));
            Ok(End { size, stamp })
        });
        end.optional()
    }

    pub fn read(&self, name: &str, limit: usize) -> rusqlite::Result<Option<(Vec<u8>, End)>> {
        let Some(end) = self.end(name)? else {
            return Ok(None);
        };
        let length = end.size.min(limit as u64) as usize;
        let sql = "SELECT start, bytes FROM pieces
                   WHERE slot = ?1 AND name = ?2 AND start < ?3 ORDER BY start";
        let mut query = self.db.prepare_cached(sql)?;
        let mut rows = query.query(params![self.slot, name, length as i64])?;
        let mut bytes = Vec::new();
        // A damaged size must not abort the process; it fails the check below.
        let _ = bytes.try_reserve_exact(length);
        while let Some(row) = rows.next()? {
            if unsigned(row, 0)? != bytes.len() as u64 {
                return Err(damaged());
            }
            let piece = row.get_ref(1)?.as_blob()?;
            bytes.extend_from_slice(&piece[..piece.len().min(length - bytes.len())]);
        }
        if bytes.len() != length {
            return Err(damaged());
        }
        Ok(Some((bytes, end)))
    }

    pub fn set(&self, name: &str, bytes: &[u8]) -> rusqlite::Result<()> {
        self.remove(name)?;
        self.extend(name, 0, bytes)
    }

    /// Adds at least one piece, so that an empty value exists too.
    pub fn extend(&self, name: &str, mut start: u64, mut bytes: &[u8]) -> rusqlite::Result<()> {
        let sql = "INSERT INTO pieces VALUES (?1, ?2, ?3, random(), ?4)";
        let mut insert = self.db.prepare_cached(sql)?;
        loop {
            let room = start.saturating_mul(3).clamp(SMALLEST, LARGEST) as usize;
            let (piece, rest) = bytes.split_at(bytes.len().min(room));
            insert.execute(params![self.slot, name, start as i64, piece])?;
            if rest.is_empty() {
                return Ok(());
            }
            (start, bytes) = (start + piece.len() as u64, rest);
        }
    }

    pub fn remove(&self, name: &str) -> rusqlite::Result<()> {
        let sql = "DELETE FROM pieces WHERE slot = ?1 AND name = ?2";
        let mut delete = self.db.prepare_cached(sql)?;
        delete.execute([self.slot, name]).map(drop)
    }
}

fn name<T: std::str::FromStr>(row: &Row<'_>) -> rusqlite::Result<T> {
    row.get_ref(0)?.as_str()?.parse().map_err(|_| damaged())
}

fn unsigned(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

/// For damage that SQLite did not notice itself.
pub fn damaged() -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), None)
}
