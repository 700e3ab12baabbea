//! The SQL on the one table.
//!
//! A head is one row, and each append another. Every commit first writes the head's row, which
//! shuts out other writers and checks the stamp that it had. A slot with no head has that row
//! only for the length of the transaction.
//!
//! For the sake of distributed engines, the player leads the key, every statement names one player,
//! and there are no advisory locks, sequences or stored procedures.

use savekeep_core::storage::{BlobName, Commit, Expect, HeadChange, SlotName, Stamp, StorageError};
use tokio_postgres::types::ToSql;

use crate::connection::{Session, Step};
use crate::error::Failure;

const HEAD: &str = "";
const APPENDED: &str = "+";

/// PostgreSQL takes no message of 1 GiB.
const LARGEST_VALUE: usize = 1_000_000_000;

/// The slot's rows: `$1` to `$3` are the same in every statement.
macro_rules! in_slot {
    () => {
        " WHERE player = $1 AND game = $2 AND slot = $3 "
    };
}

macro_rules! insert {
    () => {
        " INSERT INTO savekeep_pieces AS old (player, game, slot, name, start, stamp, bytes) "
    };
}

/// Where the head ends, once something was appended.
macro_rules! end_of_appends {
    () => {
        concat!(
            "(SELECT start + length(bytes) FROM savekeep_pieces",
            in_slot!(),
            "AND name = '+' ORDER BY start DESC LIMIT 1)"
        )
    };
}

const SLOTS: &str = "SELECT DISTINCT slot FROM savekeep_pieces WHERE player = $1 AND game = $2";

const BLOBS: &str = concat!(
    "SELECT name, length(bytes)::bigint FROM savekeep_pieces",
    in_slot!(),
    "AND name <> '' AND name <> '+'"
);

const READ_BLOB: &str = concat!(
    "SELECT substring(bytes FROM 1 FOR $4), length(bytes)::bigint, stamp FROM savekeep_pieces",
    in_slot!(),
    "AND name = $5"
);

const READ_HEAD: &str = concat!(
    "SELECT substring(bytes FROM 1 FOR $4), coalesce(",
    end_of_appends!(),
    ", length(bytes)::bigint), stamp FROM savekeep_pieces",
    in_slot!(),
    "AND name IN ('', '+') AND start <= $5 ORDER BY name, start"
);

const LOCK_HEAD: &str = concat!(
    insert!(),
    "VALUES ($1, $2, $3, '', 0, NULL, '')
    ON CONFLICT (player, game, slot, name, start) DO UPDATE SET previous = old.stamp
    RETURNING previous"
);

const DROP_EMPTY_LOCK: &str = concat!(
    "DELETE FROM savekeep_pieces",
    in_slot!(),
    "AND name = '' AND stamp IS NULL"
);

const SET_HEAD: &str = concat!(
    insert!(),
    "VALUES ($1, $2, $3, '', 0, $4, $5)
    ON CONFLICT (player, game, slot, name, start)
    DO UPDATE SET previous = old.stamp, stamp = excluded.stamp, bytes = excluded.bytes
    RETURNING previous"
);

const RESTAMP_HEAD: &str = concat!(
    "UPDATE savekeep_pieces SET previous = stamp, stamp = $4",
    in_slot!(),
    "AND name = '' RETURNING previous"
);

// If the head came only after `RESTAMP_HEAD` missed it, a piece may be in the way. The commit is
// then rolled back as a conflict.
const APPEND: &str = concat!(
    insert!(),
    "SELECT player, game, slot, '+', coalesce(",
    end_of_appends!(),
    ", length(bytes)::bigint), NULL, $4 FROM savekeep_pieces",
    in_slot!(),
    "AND name = '' ON CONFLICT DO NOTHING"
);

const PUT: &str = concat!(
    insert!(),
    "VALUES ($1, $2, $3, $4, 0, NULL, $5)
    ON CONFLICT (player, game, slot, name, start) DO UPDATE SET bytes = excluded.bytes"
);

const REMOVE: &str = concat!(
    "DELETE FROM savekeep_pieces",
    in_slot!(),
    "AND name = ANY ($4)"
);

/// An ordinary save, which replaces a known head and adds its copy to the history. It takes one
/// round trip and sends the bytes once. The three parts never touch the same row.
const SAVE: &str = concat!(
    "WITH head AS (
        UPDATE savekeep_pieces SET stamp = $5, bytes = $6",
    in_slot!(),
    "AND name = '' AND start = 0 AND stamp = $4 RETURNING stamp
    ), copied AS (",
    insert!(),
    "SELECT $1, $2, $3, $7, 0, NULL, $6 FROM head
        ON CONFLICT (player, game, slot, name, start) DO UPDATE SET bytes = excluded.bytes
    ), removed AS (
        DELETE FROM savekeep_pieces",
    in_slot!(),
    "AND name = ANY ($8) AND EXISTS (SELECT * FROM head)
    )
    SELECT stamp FROM head"
);

/// How many bytes a commit sends, if each of its values fits in a row.
pub fn bytes_in(commit: Commit<'_>) -> Result<usize, &'static str> {
    let head = match commit.head {
        HeadChange::Set(bytes) | HeadChange::Append(bytes) => bytes.len(),
        HeadChange::Leave | HeadChange::Remove => 0,
    };
    let sizes = commit
        .put
        .iter()
        .map(|(_, bytes)| bytes.len())
        .chain([head]);
    if sizes.clone().any(|size| size > LARGEST_VALUE) {
        return Err("PostgreSQL holds no save above 1 GB");
    }
    Ok(sizes.sum())
}

#[derive(Debug, Clone)]
pub struct Owner {
    pub player: String,
    pub game: String,
}

impl Owner {
    pub async fn slots(&self, db: &mut Session) -> Result<Vec<SlotName>, Failure> {
        let mut slots = Vec::new();
        for row in db.query((SLOTS, vec![&self.player, &self.game])).await? {
            slots.extend(row.try_get::<_, &str>(0)?.parse::<SlotName>());
        }
        Ok(slots)
    }
}

/// The start of a head or a blob.
pub struct Prefix {
    pub bytes: Vec<u8>,
    pub size: usize,
    pub stamp: Stamp,
}

/// The rows of one slot.
pub struct Rows<'a> {
    owner: &'a Owner,
    slot: &'a str,
}

impl<'a> Rows<'a> {
    pub fn of(owner: &'a Owner, slot: &'a SlotName) -> Self {
        let slot = slot.as_str();
        Self { owner, slot }
    }

    fn step<'b>(&'b self, sql: &'static str, more: &[&'b (dyn ToSql + Sync)]) -> Step<'b> {
        let key: [&(dyn ToSql + Sync); 3] = [&self.owner.player, &self.owner.game, &self.slot];
        (sql, [&key, more].concat())
    }

    pub async fn blobs(&self, db: &mut Session) -> Result<Vec<(BlobName, u64)>, Failure> {
        let mut blobs = Vec::new();
        for row in db.query(self.step(BLOBS, &[])).await? {
            let (name, size): (&str, i64) = (row.try_get(0)?, row.try_get(1)?);
            blobs.extend(name.parse().map(|name| (name, size.cast_unsigned())));
        }
        Ok(blobs)
    }

    /// Up to `limit` bytes of a blob, or of the head. One statement sees one state of the table.
    pub async fn read(
        &self,
        db: &mut Session,
        blob: Option<&BlobName>,
        limit: usize,
    ) -> Result<Option<Prefix>, Failure> {
        let of_each = limit.min(LARGEST_VALUE) as i32;
        let last_start = i64::try_from(limit).unwrap_or(i64::MAX);
        let name = blob.map(BlobName::as_str);
        let step = match &name {
            Some(name) => self.step(READ_BLOB, &[&of_each, name]),
            None => self.step(READ_HEAD, &[&of_each, &last_start]),
        };
        let rows = db.query(step).await?;
        let Some(first) = rows.first() else {
            return Ok(None);
        };
        let stamp: Option<i64> = first.try_get(2)?;
        if blob.is_none() && stamp.is_none() {
            // Somebody deleted the head's row by hand, and left what was appended.
            return Ok(None);
        }
        let mut bytes = Vec::new();
        for row in &rows {
            let piece: &[u8] = row.try_get(0)?;
            bytes.extend_from_slice(&piece[..piece.len().min(limit - bytes.len())]);
        }
        // Rows that were changed by hand read as the bytes that are left, for checksums to judge.
        let size = match bytes.len() < limit {
            true => bytes.len(),
            false => usize::try_from(first.try_get::<_, i64>(1)?).unwrap_or(usize::MAX),
        };
        Ok(Some(Prefix {
            size: size.max(bytes.len()),
            bytes,
            stamp: Stamp(stamp.unwrap_or(0).cast_unsigned()),
        }))
    }

    /// Applies `commit`, with `stamp` for the head if that changes.
    pub async fn commit(
        &self,
        db: &mut Session,
        commit: Commit<'_>,
        stamp: Stamp,
    ) -> Result<Option<Stamp>, Failure> {
        let new = stamp.0.cast_signed();
        let mut remove: Vec<_> = commit.remove.iter().map(BlobName::as_str).collect();
        if let (Expect::Head(Some(seen)), HeadChange::Set(bytes), [(name, copy)]) =
            (commit.expect, commit.head, commit.put)
            && *copy == bytes
            && !commit.remove.contains(name)
        {
            remove.push(APPENDED);
            let (seen, name) = (seen.0.cast_signed(), name.as_str());
            let save = self.step(SAVE, &[&seen, &new, &bytes, &name, &remove]);
            return match db.commit_alone(save).await?.is_empty() {
                true => Err(StorageError::Conflict.into()),
                false => Ok(Some(stamp)),
            };
        }

        let lock = self.step(LOCK_HEAD, &[]);
        let mut steps = match &commit.head {
            HeadChange::Leave | HeadChange::Append([]) => {
                vec![lock, self.step(DROP_EMPTY_LOCK, &[])]
            }
            HeadChange::Set(bytes) => {
                remove.push(APPENDED);
                vec![self.step(SET_HEAD, &[&new, bytes])]
            }
            HeadChange::Append(more) => {
                vec![self.step(RESTAMP_HEAD, &[&new]), self.step(APPEND, &[more])]
            }
            HeadChange::Remove => {
                remove.extend([HEAD, APPENDED]);
                vec![lock]
            }
        };
        let put: Vec<_> = (commit
            .put
            .iter()
            .map(|(name, bytes)| (name.as_str(), bytes)))
        .collect();
        steps.extend(
            put.iter()
                .map(|(name, bytes)| self.step(PUT, &[name, bytes])),
        );
        if !remove.is_empty() {
            steps.push(self.step(REMOVE, &[&remove]));
        }

        db.transact(&steps, |row| {
            let previous: Option<i64> = row.map_or(Ok(None), |row| row.try_get(0))?;
            let previous = previous.map(|stamp| Stamp(stamp.cast_unsigned()));
            commit.expect.check(previous)?;
            match commit.head {
                HeadChange::Append(_) if previous.is_none() => Err(StorageError::Conflict.into()),
                HeadChange::Leave | HeadChange::Append([]) => Ok(previous),
                HeadChange::Set(_) | HeadChange::Append(_) => Ok(Some(stamp)),
                HeadChange::Remove => Ok(None),
            }
        })
        .await
    }
}
