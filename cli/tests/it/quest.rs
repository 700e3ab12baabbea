//! A game that the command knows nothing about, and ways to spoil its saves.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use savekeep::storage::{Commit, FsStorage, HeadChange, SqliteStorage, Storage};
use savekeep::{Codec, Replay, Save, Saves};
use serde::{Deserialize, Serialize};

use crate::sandbox::Sandbox;

pub const PICTURE: &[u8] = b"\x89PNG of a hill";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quest {
    pub place: String,
    pub minutes: u64,
    pub player: Player,
    pub chests: BTreeMap<(i32, i32), bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Player {
    pub level: u32,
    pub gold: u64,
    pub speed: f32,
    pub items: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Found { gold: u64 },
}

impl Save for Quest {
    const KIND: Option<&'static str> = Some("quest");
    const BUILD: Option<&'static str> = Some("1.4.0");

    fn title(&self) -> Option<String> {
        Some(self.place.clone())
    }

    fn played(&self) -> Duration {
        Duration::from_mins(self.minutes)
    }

    fn summary(&self) -> impl Serialize {
        BTreeMap::from([("level", self.player.level)])
    }

    fn thumbnail(&self) -> Option<Vec<u8>> {
        Some(PICTURE.into())
    }
}

impl Replay for Quest {
    type Event = Event;

    fn apply(&mut self, Event::Found { gold }: Event) {
        self.player.gold += gold;
    }
}

impl Quest {
    pub fn new(place: &str, level: u32, gold: u64, items: &[&str]) -> Self {
        Self {
            place: place.into(),
            minutes: u64::from(level) * 25,
            player: Player {
                level,
                gold,
                speed: 1.1,
                items: items.iter().map(|item| (*item).into()).collect(),
            },
            chests: BTreeMap::from([((3, -1), level > 2)]),
        }
    }
}

/// Three evenings of play. In the last, a bug took the gold.
pub fn evenings() -> [Quest; 3] {
    [
        Quest::new("Village", 2, 11, &["sword", "rope"]),
        Quest::new("Hill", 7, 17410, &["sword", "lantern", "rope"]),
        Quest::new("Crypt", 8, 0, &["sword", "lantern", "rope"]),
    ]
}

impl Sandbox {
    fn storage<T>(&self, with: impl FnOnce(&dyn Storage) -> T) -> T {
        match &*self.env["SAVEKEEP_BACKEND"] {
            "fs" => with(&FsStorage::new(self.path("saves"))),
            _ => with(&SqliteStorage::new(self.path("saves"))),
        }
    }

    /// The store as the game opens it, with its clock some hours back.
    pub fn saves(&self, hours_ago: u64) -> Saves {
        let now = SystemTime::now() - Duration::from_secs(hours_ago * 3600);
        let saves = match &*self.env["SAVEKEEP_BACKEND"] {
            "fs" => Saves::new(FsStorage::new(self.path("saves")), move || now),
            _ => Saves::new(SqliteStorage::new(self.path("saves")), move || now),
        };
        match self.env.get("SAVEKEEP_FORMAT") {
            Some(format) if format == "json" => saves.with_codec(Codec::Json),
            _ => saves,
        }
    }

    /// Plays the evenings into revisions 1 to 3 of `main`, with a checkpoint in the second.
    pub fn play(&self) {
        for (quest, hours_ago) in evenings().iter().zip([50, 26, 3]) {
            let mut slot = self.saves(hours_ago).slot("main").unwrap();
            slot.load().unwrap();
            slot.save(quest).unwrap();
            if quest.place == "Hill" {
                slot.checkpoint("boss", quest).unwrap();
            }
        }
    }

    /// Leaves `log` as a killed game would: a snapshot and two events.
    pub fn record_events(&self) {
        let mut slot = self.saves(5).event_slot("log").unwrap();
        let event = |gold| savekeep::format::EncodedEvent::new::<Quest>(&Event::Found { gold });
        let events = [5, 7].map(|gold| event(gold).unwrap());
        slot.append(&evenings()[0], &events).unwrap();
    }

    /// What the game would load.
    pub fn load(&self, slot: &str) -> Quest {
        let mut slot = self.saves(0).event_slot(slot).unwrap();
        slot.load().unwrap().unwrap()
    }

    /// Changes a slot's save behind the library's back. Clearing it removes it.
    pub fn spoil(&self, slot: &str, change: impl FnOnce(&mut Vec<u8>)) {
        let slot = slot.parse().unwrap();
        self.storage(|storage| {
            let mut bytes = storage.read_head(&slot, 1 << 30).unwrap().unwrap().bytes;
            change(&mut bytes);
            let head = match bytes.is_empty() {
                true => HeadChange::Remove,
                false => HeadChange::Set(&bytes),
            };
            let commit = Commit {
                head,
                ..Commit::default()
            };
            storage.commit(&slot, commit).unwrap();
        });
    }

    /// Cuts the end off a revision of `main`.
    pub fn spoil_revision(&self, number: u64) {
        let slot = "main".parse().unwrap();
        self.storage(|storage| {
            let mut names = storage.blobs(&slot).unwrap().into_iter().map(|blob| blob.0);
            let is_it = |name: &str| name.starts_with(&format!("{number}.")) && !name.contains('-');
            let name = names.find(|name| is_it(name.as_str())).unwrap();
            let bytes = storage.read_blob(&slot, &name, 1 << 30).unwrap().unwrap();
            let commit = Commit {
                put: &[(name, &bytes[..bytes.len() - 9])],
                ..Commit::default()
            };
            storage.commit(&slot, commit).unwrap();
        });
    }
}
