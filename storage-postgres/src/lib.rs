//! Savekeep storage in PostgreSQL, for many game servers with one database.
//!
//! ```no_run
//! use savekeep_core::storage::Storage;
//! use savekeep_postgres::PostgresPool;
//!
//! let pool = PostgresPool::new("postgres://game@localhost/saves")?;
//! let storage = pool.player("my-game", "player-17")?;
//! println!("{:?}", storage.slots()?);
//! # Ok::<(), savekeep_core::storage::StorageError>(())
//! ```

mod address;
mod blocking;
mod connection;
mod error;
mod pool;
mod schema;
mod table;

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use savekeep_core::storage::{BlobName, Commit, Head, SlotName, Stamp, Storage, StorageError};

use address::Address;
use connection::Session;
use error::Failure;
use pool::Pool;
use table::{Owner, Prefix, Rows};

/// Connections to one database, which every game and player in it can share. So do clones.
#[derive(Debug, Clone)]
pub struct PostgresPool(Arc<Pool>);

/// How much a [`PostgresPool`] may use. Start from the default, since it may gain fields:
///
/// ```
/// let mut limits = savekeep_postgres::PoolLimits::default();
/// limits.connections = 4;
/// ```
///
/// ```compile_fail
/// let limits = savekeep_postgres::PoolLimits { connections: 4, ..Default::default() };
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct PoolLimits {
    /// The most connections at a time: 10 by default, and at least 1.
    pub connections: usize,
    /// How long one read or commit may take: 10 seconds by default, plus one for each 2 MB moved.
    pub timeout: Duration,
}

impl Default for PoolLimits {
    fn default() -> Self {
        Self {
            connections: 10,
            timeout: Duration::from_secs(10),
        }
    }
}

impl PostgresPool {
    /// Uses the database at `postgres://USER:PASSWORD@HOST:PORT/DATABASE`. It connects when needed,
    /// and the first write creates the table.
    ///
    /// A host other than this machine must speak TLS, unless the URL ends in `?sslmode=disable`.
    /// Certificates are always verified, against the system's roots or `?sslrootcert=FILE`.
    pub fn new(url: &str) -> Result<Self, StorageError> {
        Self::with_limits(url, PoolLimits::default())
    }

    /// Like [`PostgresPool::new`], with other limits.
    pub fn with_limits(url: &str, limits: PoolLimits) -> Result<Self, StorageError> {
        let address = Address::parse(url).map_err(refused)?;
        Ok(Self(Arc::new(Pool::new(address, limits))))
    }

    /// One player's saves. The game's name follows the rules for slot names. The player's id is 1
    /// to 255 bytes without control characters, and is compared exactly.
    pub fn player(&self, game: &str, player: &str) -> Result<PostgresStorage, StorageError> {
        if !(1..=255).contains(&player.len()) || player.contains(char::is_control) {
            return Err(refused(
                "a player's id must be 1 to 255 bytes long, without control characters",
            ));
        }
        let mut storage = self.game(game)?;
        storage.owner.player = player.to_owned();
        Ok(storage)
    }

    /// The game's saves that belong to no player, such as a shared world.
    pub fn game(&self, game: &str) -> Result<PostgresStorage, StorageError> {
        let game = game.parse::<SlotName>().map_err(refused)?.to_string();
        let player = String::new();
        Ok(PostgresStorage {
            pool: self.0.clone(),
            owner: Owner { player, game },
        })
    }
}

fn refused(reason: impl ToString) -> StorageError {
    StorageError::Io(io::Error::new(ErrorKind::InvalidInput, reason.to_string()))
}

/// The slots of one player, or one game, from a [`PostgresPool`]. It sees no others.
#[derive(Debug, Clone)]
pub struct PostgresStorage {
    pool: Arc<Pool>,
    owner: Owner,
}

/// Most saves are smaller, and take one query. Of a larger one, the first query finds the size.
const FIRST_READ: usize = 1 << 20;

impl PostgresStorage {
    /// Gives the default if the table does not exist yet.
    fn query<T: Default + Send>(
        &self,
        bytes: usize,
        query: impl AsyncFn(&mut Session) -> Result<T, Failure> + Sync,
    ) -> Result<T, StorageError> {
        match self.pool.run(self.pool.deadline(bytes), &query) {
            Err(Failure::NoTable) => Ok(T::default()),
            outcome => outcome.map_err(|failure| failure.at(&self.pool.address)),
        }
    }

    fn read(
        &self,
        slot: &SlotName,
        blob: Option<&BlobName>,
        limit: usize,
    ) -> Result<Option<Prefix>, StorageError> {
        let rows = Rows::of(&self.owner, slot);
        let mut length = limit.min(FIRST_READ);
        loop {
            match self.query(length, async |db| rows.read(db, blob, length).await)? {
                // The time allowed depends on the length, so the caller's limit will not do.
                Some(part) if length < limit.min(part.size) => {
                    length = limit.min(part.size.saturating_mul(2));
                }
                whole => return Ok(whole),
            }
        }
    }
}

impl Storage for PostgresStorage {
    fn slots(&self) -> Result<Vec<SlotName>, StorageError> {
        self.query(0, async |db| self.owner.slots(db).await)
    }

    fn blobs(&self, slot: &SlotName) -> Result<Vec<(BlobName, u64)>, StorageError> {
        self.query(0, async |db| Rows::of(&self.owner, slot).blobs(db).await)
    }

    fn read_head(&self, slot: &SlotName, limit: usize) -> Result<Option<Head>, StorageError> {
        Ok(self.read(slot, None, limit)?.map(|head| Head {
            bytes: head.bytes,
            size: head.size as u64,
            stamp: head.stamp,
        }))
    }

    fn read_blob(
        &self,
        slot: &SlotName,
        name: &BlobName,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, StorageError> {
        Ok(self.read(slot, Some(name), limit)?.map(|blob| blob.bytes))
    }

    fn commit(&self, slot: &SlotName, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError> {
        let (pool, rows) = (&self.pool, Rows::of(&self.owner, slot));
        let deadline = pool.deadline(table::bytes_in(commit).map_err(refused)?);
        let stamp = Stamp(rand::random());
        let write = async |db: &mut Session| rows.commit(db, commit, stamp).await;

        let mut outcome = pool.run(deadline, &write);
        if let Err(Failure::NoTable) = outcome {
            let created = pool.run(deadline, &async |db| schema::create(&db.client).await);
            outcome = created.and_then(|()| pool.run(deadline, &write));
        }
        if let Err(Failure::Unconfirmed(_)) = outcome {
            // The answer was lost. No other commit has this stamp, so finding it settles the doubt.
            let head = pool.run(deadline, &async |db| rows.read(db, None, 0).await);
            if head.is_ok_and(|head| head.is_some_and(|head| head.stamp == stamp)) {
                return Ok(Some(stamp));
            }
        }
        outcome.map_err(|failure| failure.at(&pool.address))
    }
}
