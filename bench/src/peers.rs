//! The other ways to save a state.

use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::inputs::{State, World};

pub struct Peer<T> {
    pub name: &'static str,
    pub role: Role,
    pub encode: fn(&T) -> Vec<u8>,
    /// `None` if the peer cannot read this type.
    pub decode: fn(&[u8]) -> Option<T>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It matches fields by name, as Savekeep does.
    Named,
    /// It goes by position, and shows the limit.
    Positional,
}

pub const BINCODE: &str = "bincode";
pub const INDENTED_JSON: &str = "serde_json, indented";

pub fn all<T: State>() -> Vec<Peer<T>> {
    let from_json = |bytes: &[u8]| serde_json::from_slice(bytes).ok();
    vec![
        Peer {
            name: "rmp-serde",
            role: Role::Named,
            encode: |state| rmp_serde::to_vec_named(state).unwrap(),
            decode: |bytes| rmp_serde::from_slice(bytes).ok(),
        },
        Peer {
            name: "pot",
            role: Role::Named,
            encode: |state| pot::to_vec(state).unwrap(),
            decode: |bytes| pot::from_slice(bytes).ok(),
        },
        Peer {
            name: "serde_json",
            role: Role::Named,
            encode: |state| serde_json::to_vec(state).unwrap(),
            decode: from_json,
        },
        Peer {
            name: INDENTED_JSON,
            role: Role::Named,
            encode: |state| serde_json::to_vec_pretty(state).unwrap(),
            decode: from_json,
        },
        Peer {
            name: BINCODE,
            role: Role::Positional,
            encode: |state| {
                bincode::serde::encode_to_vec(state, bincode::config::standard()).unwrap()
            },
            decode: |bytes| {
                let decoded = bincode::serde::decode_from_slice(bytes, bincode::config::standard());
                Some(decoded.ok()?.0)
            },
        },
    ]
}

/// It has its own derive instead of serde's, so only the world has it.
pub fn savefile() -> Peer<World> {
    Peer {
        name: "savefile",
        role: Role::Positional,
        encode: |world| savefile::save_to_mem(0, world).unwrap(),
        decode: |bytes| savefile::load_from_mem(bytes, 0).ok(),
    }
}

pub fn write_durably(path: &Path, bytes: &[u8]) {
    let mut file = AtomicWriteFile::open(path).unwrap();
    file.write_all(bytes).unwrap();
    file.commit().unwrap();
}

/// A database that commits each write durably.
pub struct RawSqlite(rusqlite::Connection);

impl RawSqlite {
    pub fn new(path: &Path) -> Self {
        let connection = rusqlite::Connection::open(path).unwrap();
        let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                     CREATE TABLE saves (key INTEGER PRIMARY KEY, bytes BLOB)";
        connection.execute_batch(setup).unwrap();
        Self(connection)
    }

    pub fn upsert(&self, key: u32, bytes: &[u8]) {
        let upsert = "INSERT INTO saves VALUES (?1, ?2) ON CONFLICT DO UPDATE SET bytes = ?2";
        self.0.execute(upsert, (key, bytes)).unwrap();
    }
}

pub struct Redb(redb::Database);

impl Redb {
    pub fn new(path: &Path) -> Self {
        Self(redb::Database::create(path).unwrap())
    }

    pub fn upsert(&self, key: u32, bytes: &[u8]) {
        let write = self.0.begin_write().unwrap();
        let table = redb::TableDefinition::<u32, &[u8]>::new("saves");
        write.open_table(table).unwrap().insert(key, bytes).unwrap();
        write.commit().unwrap();
    }
}
