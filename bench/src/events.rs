//! Durable events, alone and from many threads.

use std::fs::File;
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use savekeep::format::EncodedEvent;
use savekeep::storage::SqliteStorage;
use savekeep::{EventLog, Replay, Save, Saves};
use serde::{Deserialize, Serialize};

use crate::peers::{RawSqlite, Redb};
use crate::timing::{self, Rival, race, rival, scratch};

#[derive(Serialize, Deserialize)]
struct Rooms(Vec<u32>);

#[derive(Serialize, Deserialize)]
enum Event {
    Moved { player: usize, room: u32 },
}

impl Save for Rooms {}

impl Replay for Rooms {
    type Event = Event;

    fn apply(&mut self, Event::Moved { player, room }: Event) {
        self.0[player] = room;
    }
}

const THREADS: usize = 64;

fn rooms() -> Rooms {
    Rooms(vec![0; THREADS])
}

fn moved(player: usize) -> Event {
    Event::Moved { player, room: 4 }
}

/// Gives the time for each event when every thread records `each`.
fn crowd<'a>(each: usize, record: impl Fn(usize) + Sync + 'a) -> Rival<'a> {
    let everyone = move || {
        thread::scope(|scope| {
            for player in 0..THREADS {
                let record = &record;
                scope.spawn(move || (0..each).for_each(|_| record(player)));
            }
        });
    };
    Box::new(move || timing::time(&everyone) / (THREADS * each) as f64)
}

/// Loads a slot that was left, unclosed, after this many events.
fn loader(saves: &Saves, events: usize) -> Rival<'static> {
    let mut slot = saves.event_slot(&format!("after{events}")).unwrap();
    let batch = vec![EncodedEvent::new::<Rooms>(&moved(0)).unwrap(); 100];
    (0..events / 100).for_each(|_| slot.append(&rooms(), &batch).unwrap());
    rival(move || slot.load().unwrap())
}

pub fn run() {
    let scratch = scratch();
    let folder = scratch.path();
    let stores = [
        savekeep::open_in(folder).unwrap(),
        savekeep::open_with(SqliteStorage::new(folder.join("saves.db"))),
    ];
    let log = |saves: &Saves| EventLog::new(saves.event_slot("main").unwrap(), rooms());
    let [files, sqlite] = stores.each_ref().map(log);
    let mut bare = File::create(folder.join("bare")).unwrap();
    let raw = Mutex::new(RawSqlite::new(&folder.join("raw")));
    let redb = Redb::new(&folder.join("redb"));
    let (keys, bytes) = (AtomicU32::new(0), [7; 48]);
    let key = || keys.fetch_add(1, Ordering::Relaxed);

    println!("\n## durable events\n");
    let times = race(vec![
        rival(|| files.record(moved(0)).unwrap()),
        rival(|| sqlite.record(moved(0)).unwrap()),
        rival(|| {
            bare.write_all(&bytes)
                .and_then(|()| bare.sync_data())
                .unwrap()
        }),
    ]);
    let against_bare = |index: usize| times[index] / times[2];
    println!(
        "one event: {:.3} ms, {:.2}x the time of a bare append and sync; on SQLite {:.2}x",
        times[0],
        against_bare(0),
        against_bare(1),
    );

    let times = race(vec![
        crowd(300, |player| files.record(moved(player)).unwrap()),
        crowd(300, |player| sqlite.record(moved(player)).unwrap()),
        crowd(20, |_| redb.upsert(key(), &bytes)),
        crowd(20, |_| raw.lock().unwrap().upsert(key(), &bytes)),
    ]);
    let [files, sqlite, redb, raw] = [0, 1, 2, 3].map(|index| 1e3 / times[index]);
    println!(
        "a second, from {THREADS} threads: files {files:.0} ({:.1}x the faster peer), SQLite {sqlite:.0} ({:.1}x); \
         redb {redb:.0}, raw SQLite {raw:.0}",
        files / redb.max(raw),
        sqlite / redb.max(raw),
    );

    let times = race(vec![
        loader(&stores[0], 1000),
        loader(&stores[0], 1_000_000),
    ]);
    println!(
        "load after 1,000 events: {:.2} ms; after 1,000,000: {:.2} ms",
        times[0], times[1]
    );
}
