//! Three releases of one game: version 1 has no currency, 2 adds it, and 3 splits a field.

use savekeep::storage::MemoryStorage;
use savekeep::{Migrations, Save, Value};
use serde::{Deserialize, Serialize};

/// The type as the first release shipped it. It never changes again.
#[derive(Serialize, Deserialize)]
struct V1 {
    name: String,
    stage: u32,
}

impl Save for V1 {}

#[derive(Serialize)]
struct V2 {
    name: String,
    stage: u32,
    gold: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Progress {
    given_name: String,
    family_name: String,
    stage: u32,
    gold: u64,
}

impl Save for Progress {
    const VERSION: u32 = 3;

    fn migrations() -> Migrations {
        Migrations::new()
            // Players get back pay for the stages that they cleared.
            .step(1, |V1 { name, stage }| V2 {
                name,
                stage,
                gold: u64::from(stage) * 10,
            })
            // Through `Value`, the other fields pass untouched.
            .try_step(2, |mut save: Value| {
                let name = save.remove("name").unwrap_or_default();
                let name = name.as_str().ok_or("the hero has no name")?;
                let (given, family) = name.split_once(' ').unwrap_or((name, ""));
                save.insert("given_name", given);
                save.insert("family_name", family);
                Ok::<_, &str>(save)
            })
    }
}

fn main() -> Result<(), savekeep::Error> {
    let saves = savekeep::open_with(MemoryStorage::default());
    let name = "Wandering Knight".into();
    saves.slot("main")?.save(&V1 { name, stage: 7 })?;

    let mut slot = saves.slot::<Progress>("main")?;
    if let (Some(progress), report) = slot.load_with_report()? {
        report
            .notices
            .iter()
            .for_each(|notice| println!("{notice}"));
        println!("{progress:#?}");
        slot.save(&progress)?;
    }
    for entry in saves.history("main")? {
        if let Some(reason) = entry.reason {
            println!("Kept as {}: {reason}.", entry.id);
        }
    }
    if let Err(error) = saves.slot::<V1>("main")?.load() {
        println!("The first release now says: {error}");
    }
    Ok(())
}
