//! A tokio server's share of the work: a hundred players log in at once, each earns a reward, and
//! one pool saves them all.
//!
//! `cargo run -p savekeep-postgres --example game_server -- postgres://USER@localhost/DATABASE`

use std::error::Error;
use std::time::SystemTime;

use savekeep_core::{Save, Saves};
use savekeep_postgres::PostgresPool;
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

#[derive(Default, Serialize, Deserialize)]
struct Account {
    gold: u64,
}

impl Save for Account {}

fn reward(pool: &PostgresPool, player: &str) -> Result<u64, savekeep_core::Error> {
    let saves = Saves::new(pool.player("example", player)?, SystemTime::now);
    let mut slot = saves.slot::<Account>("account")?;
    loop {
        let mut account = slot.load()?.unwrap_or_default();
        account.gold += 5;
        match slot.save(&account) {
            // Another server saved this player in between: start from what it saved.
            Err(savekeep_core::Error::Conflict { .. }) => {}
            saved => return saved.map(|()| account.gold),
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::args().nth(1).ok_or("give the database's URL")?;
    let pool = PostgresPool::new(&url)?;
    let mut logins = JoinSet::new();
    for number in 0..100 {
        let pool = pool.clone();
        logins.spawn_blocking(move || reward(&pool, &format!("player-{number}")));
    }
    let gold: Result<u64, _> = logins.join_all().await.into_iter().sum();
    println!("100 players now hold {} gold", gold?);
    Ok(())
}
