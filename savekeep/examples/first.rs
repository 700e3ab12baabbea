//! The smallest complete program. Each run adds five gold.

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    stage: u32,
    gold: u64,
}

impl savekeep::Save for Progress {}

fn main() -> Result<(), savekeep::Error> {
    let saves = savekeep::open("my-game")?; // the platform's folder for it
    let mut slot = saves.slot::<Progress>("main")?;
    let mut progress = slot.load()?.unwrap_or_default();
    progress.gold += 5;
    slot.save(&progress)?;
    println!("{} gold", progress.gold);
    Ok(())
}
