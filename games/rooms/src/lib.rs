//! The rooms that the crypt and the MUD are played in, and the TOML file that describes them.
//!
//! ```
//! use savekeep_rooms::{Direction, World};
//!
//! let world = World::parse(br#"
//!     start = 0
//!
//!     [[room]]
//!     id = 0
//!     name = "Porch"
//!     description = "The door stands open."
//!     exits = { in = 1 }
//!
//!     [[room]]
//!     id = 1
//!     name = "Kitchen"
//!     description = "Something is burning."
//! "#)?;
//! let inside = world.through(world.start().id, Direction::In);
//! assert_eq!(inside.unwrap().name, "Kitchen");
//! # Ok::<(), savekeep_rooms::WorldError>(())
//! ```

mod direction;
mod file;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use direction::{Direction, UnknownDirection};
pub use file::WorldError;

/// A room's number. Saves refer to rooms by it, so a room keeps its number for good.
pub type RoomId = u32;

/// Rooms in which the start and every exit lead somewhere, and every gate can be opened.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct World {
    start: RoomId,
    rooms: BTreeMap<RoomId, Room>,
}

impl World {
    /// Where new players begin.
    pub fn start(&self) -> &Room {
        &self.rooms[&self.start]
    }

    /// The room with this number.
    pub fn room(&self, id: RoomId) -> Option<&Room> {
        self.rooms.get(&id)
    }

    /// Every room, by number.
    pub fn rooms(&self) -> impl Iterator<Item = &Room> {
        self.rooms.values()
    }

    /// The room beyond an exit, whatever gate it has.
    pub fn through(&self, from: RoomId, direction: Direction) -> Option<&Room> {
        self.room(*self.room(from)?.exits.get(&direction)?)
    }

    /// The item with this name, wherever it starts.
    pub fn item(&self, name: &str) -> Option<&Item> {
        let mut items = self.rooms().flat_map(|room| &room.items);
        items.find(|item| item.name == name)
    }
}

/// A place. Its texts hold no line breaks or other control characters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Room {
    /// Its number.
    pub id: RoomId,
    /// What it is called.
    pub name: String,
    /// What a player sees there.
    pub description: String,
    /// Where each way out leads.
    pub exits: BTreeMap<Direction, RoomId>,
    /// What a map draws for it.
    pub picture: Picture,
    /// What lies there at the start.
    pub items: Vec<Item>,
    /// What stops a player from coming in.
    pub gate: Option<Gate>,
    /// If reaching this room wins the game, the closing words.
    pub ending: Option<String>,
}

/// Something to carry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    /// What the player types: in lower case, and unique in the world.
    pub name: String,
    /// What a closer look shows.
    pub description: String,
    /// For a power-up, what using it gives.
    pub power: Option<Power>,
}

/// An ability that opens gates.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Power {
    /// What gates ask for.
    pub name: String,
    /// What the player is told on gaining it.
    pub text: String,
}

/// Keeps out players who lack a power.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gate {
    /// The name of the power.
    pub needs: String,
    /// What a player without it is told.
    pub text: String,
    /// Whether trying without it kills.
    pub deadly: bool,
}

/// The drawings that a map has for rooms.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is what its name says")]
pub enum Picture {
    Anvil,
    Boat,
    Books,
    #[default]
    Door,
    Fountain,
    Gate,
    Inn,
    Stall,
    Tower,
    Trees,
}
