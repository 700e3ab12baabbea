//! Every backend with every codec.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::{env, fmt, thread};

use savekeep::Codec;
use savekeep::storage::{
    FaultyStorage, FsStorage, MemoryStorage, PostgresPool, SqliteStorage, Storage,
};

use crate::TestStore;

/// Add a backend here, and every test runs on it.
pub const BACKENDS: &[Backend] = &[
    Backend::new("memory", |place| ready(in_memory(place))),
    Backend::new("fs", |place| ready(FsStorage::new(place))),
    Backend::new("sqlite", |place| {
        ready(SqliteStorage::new(place.join("saves.db")))
    }),
    Backend::new("postgres", on_server),
];

/// Add a codec here, and every test runs on it.
pub const CODECS: &[(&str, Codec)] = &[("binary", Codec::Binary), ("json", Codec::Json)];

/// A kind of storage.
#[derive(Debug, Clone, Copy)]
pub struct Backend {
    /// For messages and command lines.
    pub name: &'static str,
    /// Gives a new handle on the store that belongs to a folder, and touches nothing. `None` if
    /// the backend cannot run here, such as for want of a server.
    pub open: fn(&Path) -> Option<FaultyStorage>,
}

impl Backend {
    const fn new(name: &'static str, open: fn(&Path) -> Option<FaultyStorage>) -> Self {
        Self { name, open }
    }
}

fn ready(storage: impl Storage + 'static) -> Option<FaultyStorage> {
    Some(FaultyStorage::new(storage))
}

fn in_memory(place: &Path) -> MemoryStorage {
    static STORES: Mutex<BTreeMap<PathBuf, MemoryStorage>> = Mutex::new(BTreeMap::new());
    STORES
        .lock()
        .unwrap()
        .entry(place.into())
        .or_default()
        .clone()
}

/// Only `scripts/postgres.sh` has a server to offer.
fn on_server(place: &Path) -> Option<FaultyStorage> {
    static POOL: LazyLock<Option<PostgresPool>> = LazyLock::new(|| {
        let url = env::var("SAVEKEEP_TEST_POSTGRES").ok()?;
        Some(PostgresPool::new(&url).unwrap())
    });
    let player = place.to_string_lossy();
    ready(POOL.as_ref()?.player("tests", &player).unwrap())
}

/// A backend and a codec. It is written `fs+json`.
#[derive(Debug, Clone, Copy)]
pub struct Pair {
    /// Where saves go.
    pub backend: Backend,
    /// How they are written.
    pub codec: Codec,
    codec_name: &'static str,
}

impl Pair {
    /// Every pair that can run here.
    pub fn all() -> impl Iterator<Item = Self> {
        let ready = BACKENDS
            .iter()
            .filter(|backend| (backend.open)(Path::new("unused")).is_some());
        ready.flat_map(|&backend| {
            CODECS.iter().map(move |&(codec_name, codec)| Self {
                backend,
                codec,
                codec_name,
            })
        })
    }
}

impl fmt::Display for Pair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", self.backend.name, self.codec_name)
    }
}

/// Runs `test` on a new, empty store of each pair. A panic names the pair as its thread.
pub fn each_pair(test: impl Fn(&TestStore) + Sync) {
    for pair in Pair::all() {
        thread::scope(|scope| {
            let named = thread::Builder::new().name(pair.to_string());
            named
                .spawn_scoped(scope, || test(&TestStore::new(pair)))
                .unwrap();
        });
    }
}
