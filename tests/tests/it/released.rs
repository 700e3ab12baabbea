//! What each released format stored must open, whole, in every later release.
//!
//! The files under `released/` never change, and neither do the types and values here. To pin a new
//! format, add its folder to `FORMATS` and run this module's ignored test.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use savekeep::format::{EncodedEvent, Options};
use savekeep::storage::{FsStorage, SqliteStorage};
use savekeep::{Codec, EntryId, Reason, Replay, Save, SaveFile, Saves};
use serde::{Deserialize, Serialize};

const FORMATS: &[&str] = &["format-1"];
const SLOTS: [(&str, Codec); 2] = [("binary", Codec::Binary), ("json", Codec::Json)];
const SAVED_AT: Duration = Duration::from_millis(1_799_000_000_123);

/// Holds every sort of value, and enough to take more than one compressed block.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Game {
    turn: u32,
    unsigned: (u8, u16, u32, u64, u128),
    signed: (i8, i16, i32, i64, i128),
    floats: (f32, f64, f32, f64),
    options: (Option<bool>, Option<Option<bool>>),
    bytes: savekeep::Value,
    walls: BTreeMap<(i8, i8), Event>,
    marked: BTreeMap<String, char>,
    notes: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Event {
    Waited,
    Rested { turns: u32 },
}

impl Save for Game {
    const KIND: Option<&'static str> = Some("pinned");
    const BUILD: Option<&'static str> = Some("1.0");

    fn title(&self) -> Option<String> {
        Some("Château".into())
    }

    fn played(&self) -> Duration {
        Duration::from_millis(760_500)
    }

    fn summary(&self) -> impl Serialize {
        self.turn
    }

    fn thumbnail(&self) -> Option<Vec<u8>> {
        Some(vec![0, 255])
    }
}

impl Replay for Game {
    type Event = Event;

    fn apply(&mut self, event: Event) {
        self.turn += match event {
            Event::Waited => 1,
            Event::Rested { turns } => turns,
        };
    }
}

fn game(turn: u32, slot: &str) -> Game {
    Game {
        turn,
        unsigned: (u8::MAX, u16::MAX, u32::MAX, u64::MAX, u128::MAX),
        signed: (i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN),
        floats: (0.1, -0.0, f32::NAN, f64::NEG_INFINITY),
        options: (Some(true), Some(None)),
        bytes: savekeep::Value::Bytes(vec![1, 2, 3]),
        walls: [
            ((1, -1), Event::Waited),
            ((2, 0), Event::Rested { turns: 0 }),
        ]
        .into(),
        marked: [("$map".into(), '🐉')].into(),
        notes: "é\n".repeat(if slot == "binary" { 100_000 } else { 20 }),
    }
}

fn folder_of(format: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("released")
        .join(format)
}

fn stores(folder: &Path) -> [Saves; 2] {
    let clock = || UNIX_EPOCH + SAVED_AT;
    [
        Saves::new(FsStorage::new(folder.join("folder")), clock),
        Saves::new(SqliteStorage::new(folder.join("saves.db")), clock),
    ]
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &target),
            false => drop(fs::copy(entry.path(), target).unwrap()),
        }
    }
}

#[track_caller]
fn assert_turn(state: Game, turn: u32, slot: &str) {
    assert!(format!("{state:?}") == format!("{:?}", game(turn, slot)));
}

fn assert_current(saves: &Saves, name: &str) {
    let mut slot = saves.event_slot(name).unwrap();
    let (state, report) = slot.load_with_report().unwrap();
    assert_turn(state.unwrap(), 14, name);
    assert_eq!(report.notices, []);
    let header = report.header.unwrap();
    assert_eq!(
        (header.title, header.build),
        (Some("Château".into()), Some("1.0".into()))
    );
    assert_eq!(
        (header.saved_at, header.played),
        (UNIX_EPOCH + SAVED_AT, game(0, "").played())
    );
    assert_eq!(header.summary.as_u64(), Some(3));
    slot.save(&game(15, name)).unwrap();
}

#[test]
fn every_released_store_and_share_code_opens_whole_and_can_be_played_on() {
    for format in FORMATS {
        let copy = tempfile::tempdir().unwrap();
        copy_folder(&folder_of(format), copy.path());
        for (name, codec) in SLOTS {
            for saves in stores(copy.path()) {
                let slot = saves.slot::<Game>(name).unwrap();
                let history = saves.history(name).unwrap();
                let reasons: Vec<_> = history.iter().map(|entry| entry.reason).collect();
                let kept = [Reason::Loaded, Reason::Checkpoint].map(Some);
                assert_eq!(reasons, [[None; 3].as_slice(), &kept].concat());
                for (entry, turn) in history.iter().zip([1, 2, 3, 1, 99]) {
                    assert_turn(slot.load_entry(&entry.id).unwrap(), turn, name);
                    assert_eq!(entry.header.as_ref().unwrap().codec, codec);
                }
                assert_eq!(history[4].id, EntryId::checkpoint("boss"));
                assert_eq!(saves.thumbnail(name).unwrap(), Some(vec![0, 255]));
                assert_current(&saves, name);
            }
            let code = fs::read(copy.path().join(format!("{name}.code"))).unwrap();
            let saves = savekeep::open_with(savekeep::storage::MemoryStorage::default());
            let file = SaveFile::import(code, None, &Options::default()).unwrap();
            saves.import(name, &file).unwrap();
            assert_current(&saves, name);
        }
    }
}

#[test]
#[ignore = "writes the newest format's samples, once"]
fn pin_the_newest_format() {
    let folder = folder_of(FORMATS.last().unwrap());
    fs::create_dir(&folder).expect("a released folder is never written again");
    for saves in stores(&folder) {
        for (name, codec) in SLOTS {
            let saves = saves.clone().with_codec(codec);
            let mut slot = saves.event_slot(name).unwrap();
            slot.save(&game(1, name)).unwrap();
            slot.load().unwrap();
            slot.save(&game(2, name)).unwrap();
            slot.checkpoint("boss", &game(99, name)).unwrap();
            let events = [Event::Waited, Event::Rested { turns: 10 }];
            let events = events.map(|event| EncodedEvent::new::<Game>(&event).unwrap());
            slot.append(&game(3, name), &events).unwrap();
            let (file, _) = saves.read(name).unwrap().unwrap();
            let code = file.to_share_code(&Options::default()).unwrap();
            fs::write(folder.join(format!("{name}.code")), code).unwrap();
        }
    }
}
