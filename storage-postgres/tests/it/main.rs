//! Most of these need a server, and are ignored: `scripts/postgres.sh` starts one and runs them.

mod outages;
mod relay;
mod runtimes;
mod security;
mod sharing;

use std::time::SystemTime;

use savekeep_core::{Save, Saves, Slot};
use savekeep_postgres::PostgresPool;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Gold(u64);

impl Save for Gold {
    const KIND: Option<&'static str> = Some("gold");
}

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run scripts/postgres.sh"))
}

/// An empty schema of one test's own.
struct Schema {
    name: String,
    url: String,
}

impl Schema {
    fn new() -> Self {
        Self::with_options("")
    }

    /// `options` are more of the server's settings, as `%20-cNAME%3DVALUE`.
    fn with_options(options: &str) -> Self {
        let name = format!("test_{}", rand::random::<u64>());
        let url = setting("SAVEKEEP_TEST_POSTGRES");
        let url = format!("{url}?options=-csearch_path%3D{name}{options}");
        let schema = Self { name, url };
        schema.execute(&format!("CREATE SCHEMA {}", schema.name));
        schema
    }

    fn admin(&self) -> postgres::Client {
        postgres::Client::connect(&self.url, postgres::NoTls).unwrap()
    }

    fn execute(&self, sql: &str) {
        self.admin().batch_execute(sql).unwrap();
    }

    fn count(&self, rows: &str) -> i64 {
        let sql = format!("SELECT count(*) FROM {rows}");
        self.admin().query_one(&sql, &[]).unwrap().get(0)
    }

    fn pool(&self) -> PostgresPool {
        PostgresPool::new(&self.url).unwrap()
    }
}

fn saves(pool: &PostgresPool, player: &str) -> Saves {
    Saves::new(pool.player("game", player).unwrap(), SystemTime::now)
}

fn slot(pool: &PostgresPool, player: &str) -> Slot<Gold> {
    saves(pool, player).slot("main").unwrap()
}

fn load(pool: &PostgresPool, player: &str) -> Option<u64> {
    slot(pool, player).load().unwrap().map(|gold| gold.0)
}
