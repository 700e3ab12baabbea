//! Small saves, where the disk's syncs are the cost.

use std::time::Duration;

use savekeep::Saves;
use savekeep::storage::SqliteStorage;
use savekeep_idle::{Game, IdleSave};

use crate::inputs::Saved;
use crate::peers::{RawSqlite, Redb, write_durably};
use crate::timing::{Rival, race, rival, scratch};

fn idle_save(played: u64) -> IdleSave {
    IdleSave::new(&Game::default(), Duration::from_secs(played))
}

fn stores(folder: &std::path::Path, name: &str) -> [Saves; 2] {
    [
        savekeep::open_in(folder.join(name)).unwrap(),
        savekeep::open_with(SqliteStorage::new(folder.join(name).with_extension("db"))),
    ]
}

/// Saves the idle game to a store that already has this many saves and other slots.
fn saver(saves: &Saves, earlier: u64, others: u64) -> Rival<'static> {
    for other in 0..others {
        let mut slot = saves.slot(&format!("other{other}")).unwrap();
        slot.save(&idle_save(0)).unwrap();
    }
    let mut slot = saves.slot("main").unwrap();
    let mut played = 0..;
    let mut save = move || slot.save(&idle_save(played.next().unwrap())).unwrap();
    (0..earlier).for_each(|_| save());
    rival(save)
}

pub fn saves() {
    let scratch = scratch();
    let folder = scratch.path();
    let ([files, sqlite], [old_files, old_sqlite]) = (stores(folder, "new"), stores(folder, "old"));
    let (raw, redb) = (
        RawSqlite::new(&folder.join("raw")),
        Redb::new(&folder.join("redb")),
    );
    let size = savekeep::format::to_bytes(&idle_save(0), files.options())
        .unwrap()
        .len();
    // SQLite skips a write that changes nothing.
    let bytes = || Vec::from_iter((0..size).map(|_| fastrand::u8(..)));
    let times = race(vec![
        saver(&files, 0, 0),
        saver(&old_files, 10_000, 1_000),
        rival(|| ["save", "backup"].map(|name| write_durably(&folder.join(name), &bytes()))),
        saver(&sqlite, 0, 0),
        saver(&old_sqlite, 10_000, 1_000),
        rival(|| raw.upsert(0, &bytes())),
        rival(|| redb.upsert(0, &bytes())),
    ]);
    println!("\n## durable save of the idle game, {size} bytes\n");
    let peers = ["atomic-write-file, save and backup", "a raw upsert"];
    for ((name, peer), times) in ["files", "SQLite"].iter().zip(peers).zip(times.chunks(3)) {
        println!(
            "{name}: {:.3} ms, {:.2}x the time of {peer}; after 10,000 saves beside 1,000 slots, {:.2}x",
            times[0],
            times[0] / times[2],
            times[1] / times[2],
        );
    }
    println!("redb: {:.3} ms", times[6]);
}

pub fn listing() {
    let folder = scratch();
    let mut dice = fastrand::Rng::with_seed(6);
    let state = Saved((0..200_000).map(|_| dice.f32()).collect::<Vec<_>>());
    println!("\n## 500 slots of 1 MB\n");
    for (name, saves) in ["files", "SQLite"]
        .iter()
        .zip(stores(folder.path(), "slots"))
    {
        let slot = |index| {
            saves
                .slot::<Saved<Vec<f32>>>(&format!("slot{index}"))
                .unwrap()
        };
        (0..500).for_each(|index| slot(index).save(&state).unwrap());
        let times = race(vec![
            rival(|| assert_eq!(saves.list().unwrap().len(), 500)),
            rival(|| (0..500).for_each(|index| drop(slot(index).load().unwrap()))),
        ]);
        let (list, load) = (times[0], times[1]);
        println!(
            "{name}: listed in {list:.1} ms, {:.0}x faster than loading them",
            load / list
        );
    }
}

pub fn a_year_away() {
    let times = race(vec![rival(|| {
        let mut game = Game::default();
        game.tick(365 * 24 * 3600);
        game
    })]);
    println!("\n## a year away in the idle game\n\n{:.2} ms", times[0]);
}
