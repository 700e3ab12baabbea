//! Seeded states of the shapes that games save.

use std::collections::BTreeMap;

use fastrand::Rng;
use savefile::prelude::Savefile;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Makes any serde type a save.
#[derive(Serialize, Deserialize)]
pub struct Saved<T>(pub T);

impl<T: Serialize + 'static> savekeep::Save for Saved<T> {}

pub trait State: Serialize + DeserializeOwned + Clone + PartialEq + 'static {}

impl<T: Serialize + DeserializeOwned + Clone + PartialEq + 'static> State for T {}

macro_rules! state {
    ($derive:meta; $($item:item)*) => {$(
        #[derive(Clone, PartialEq, Serialize, Deserialize)]
        #[$derive]
        $item
    )*};
}

state! {
    derive(Savefile);
    pub struct World { seed: u64, entities: Vec<Entity> }
    struct Entity {
        id: u64,
        name: String,
        position: Position,
        health: u32,
        behaviour: Behaviour,
        inventory: Vec<Item>,
    }
    struct Position { x: f32, y: f32, z: f32 }
    enum Behaviour { Idle, Patrolling { waypoint: u16, speed: f32 }, Chasing(u64) }
    struct Item { item_id: u32, quantity: u16, durability: u8, equipped: bool }
}

pub fn world(entities: u64) -> World {
    let mut dice = Rng::with_seed(1);
    let kinds = ["goblin", "merchant", "wolf", "skeleton archer", "villager"];
    let entity = |id| Entity {
        id,
        name: format!("{} {}", dice.choice(kinds).unwrap(), dice.u16(..10_000)),
        position: Position {
            x: dice.f32() * 4096.0,
            y: dice.f32() * 64.0,
            z: dice.f32() * 4096.0,
        },
        health: dice.u32(1..=500),
        behaviour: match dice.u8(..3) {
            0 => Behaviour::Idle,
            1 => Behaviour::Patrolling {
                waypoint: dice.u16(..1000),
                speed: dice.f32() * 8.0,
            },
            _ => Behaviour::Chasing(dice.u64(..entities)),
        },
        inventory: (0..dice.u8(..=5))
            .map(|_| Item {
                item_id: dice.u32(..2000),
                quantity: dice.u16(1..100),
                durability: dice.u8(..=100),
                equipped: dice.bool(),
            })
            .collect(),
    };
    World {
        seed: 1,
        entities: (0..entities).map(entity).collect(),
    }
}

state! {
    derive(Debug);
    pub struct Tiles { width: u32, cells: Vec<u8> }
    pub struct Line { speaker: String, text: String }
    pub struct Particle { position: [f64; 3], velocity: [f32; 3], charge: i16, parent: Option<u32> }
    #[serde(tag = "type")]
    pub enum Quest {
        Fetch { item: String, count: u32 },
        Escort { route: Vec<(i32, i32)>, done: bool },
    }
}

/// Runs of one terrain, up to 24 tiles long.
pub fn tiles() -> Tiles {
    let mut dice = Rng::with_seed(2);
    let runs = std::iter::repeat_with(|| std::iter::repeat_n(dice.u8(..40), dice.usize(1..=24)));
    Tiles {
        width: 4096,
        cells: runs.flatten().take(4096 * 4096).collect(),
    }
}

/// About 10 MB of talk, in which a few of 5,000 words are common.
pub fn strings() -> Vec<Line> {
    let mut dice = Rng::with_seed(3);
    let mut word = || (0..dice.u8(2..10)).map(|_| dice.lowercase()).collect();
    let words: Vec<String> = (0..5000).map(|_| word()).collect();
    let line = |_| Line {
        speaker: words[dice.usize(..50)].clone(),
        text: (0..dice.u8(5..60))
            .map(|_| &*words[(dice.f32().powi(3) * 4999.0) as usize])
            .collect::<Vec<_>>()
            .join(" "),
    };
    (0..50_000).map(line).collect()
}

pub fn particles() -> Vec<Particle> {
    let mut dice = Rng::with_seed(4);
    let particle = |_| Particle {
        position: std::array::from_fn(|_| dice.f64() * 1e3),
        velocity: std::array::from_fn(|_| dice.f32() - 0.5),
        charge: dice.i16(-300..300),
        parent: dice.bool().then(|| dice.u32(..200_000)),
    };
    (0..200_000).map(particle).collect()
}

pub fn quests() -> BTreeMap<u32, Quest> {
    let mut dice = Rng::with_seed(5);
    let mut quest = || match dice.bool() {
        true => Quest::Fetch {
            item: format!("relic {}", dice.u16(..900)),
            count: dice.u32(..50),
        },
        false => Quest::Escort {
            route: (0..dice.u8(..8))
                .map(|_| (dice.i32(-999..999), dice.i32(-999..999)))
                .collect(),
            done: dice.bool(),
        },
    };
    (0..100_000).map(|id| (id, quest())).collect()
}
