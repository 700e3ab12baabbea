//! Damages a save in memory, and loads the newest good copy.

use std::time::SystemTime;

use savekeep_core::storage::{FaultyStorage, MemoryStorage};
use savekeep_core::{Error, Save, Saves};

#[derive(Debug, serde::Serialize, serde::Deserialize)]
struct Gold(u64);

impl Save for Gold {}

fn main() -> Result<(), Error> {
    let storage = FaultyStorage::new(MemoryStorage::default());
    let saves = Saves::new(storage.clone(), SystemTime::now);
    let mut slot = saves.slot("main")?;
    for gold in [10, 20, 30] {
        slot.save(&Gold(gold))?;
    }
    storage.damage("main");

    let (gold, report) = slot.load_with_report()?;
    println!("{gold:?}");
    for notice in report.notices {
        println!("{notice}");
    }
    Ok(())
}
