//! The saved state, and the events that change it.

use std::collections::BTreeMap;

use savekeep_rooms::RoomId;
use serde::{Deserialize, Serialize};

use crate::protocol::{PlayerId, check_name};

/// How long, in seconds, an absent player's place is safe from newcomers to a full town.
const PLACE_KEPT: u64 = 30 * 24 * 60 * 60;

/// Everyone whom the server remembers. The world itself is not saved.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Town {
    /// The highest id ever given out. Ids are not used twice.
    pub last_id: PlayerId,
    /// The players, present or not.
    pub players: BTreeMap<PlayerId, Resident>,
}

/// What is saved of a player.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resident {
    /// What others call them.
    pub name: String,
    /// Where they are, or were when they left.
    pub room: RoomId,
    /// The SHA-256 of their token, in hex, so that a copy of the save lets nobody in.
    pub token_hash: String,
    /// When they left, in seconds since 1970. `None` while they are here.
    pub left_at: Option<u64>,
}

/// Something that happened. A move names the room that was reached, not the direction that was
/// asked for, so a changed world file cannot change where old moves led.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of `Resident`")]
pub enum Event {
    /// A player came for the first time.
    Arrived {
        id: PlayerId,
        name: String,
        room: RoomId,
        token_hash: String,
    },
    /// A known player came back.
    Returned { id: PlayerId, room: RoomId },
    /// A player reached another room.
    Moved { id: PlayerId, room: RoomId },
    /// A player's connection ended.
    Left { id: PlayerId, at: u64 },
    /// The server started again after a kill, which had ended every connection.
    AllLeft { at: u64 },
    /// A long-absent player's place went to a newcomer.
    Forgotten { id: PlayerId },
}

impl Town {
    /// How many players the save has as connected.
    pub fn present(&self) -> usize {
        let players = self.players.values();
        players.filter(|player| player.left_at.is_none()).count()
    }

    pub(crate) fn owner_of(&self, token_hash: &str) -> Option<PlayerId> {
        let mut players = self.players.iter();
        let (id, _) = players.find(|(_, player)| player.token_hash == token_hash)?;
        Some(*id)
    }

    /// Those whose place may go to a newcomer, and when they left.
    pub(crate) fn long_absent(&self, now: u64) -> impl Iterator<Item = (u64, PlayerId)> {
        let players = self.players.iter();
        let absent = players.filter_map(|(id, player)| Some((player.left_at?, *id)));
        absent.filter(move |(left_at, _)| now.saturating_sub(*left_at) >= PLACE_KEPT)
    }

    fn change(&mut self, id: PlayerId, change: impl FnOnce(&mut Resident)) {
        self.players.entry(id).and_modify(change);
    }
}

#[derive(Serialize)]
struct Summary {
    players: usize,
}

impl savekeep::Save for Town {
    const KIND: Option<&'static str> = Some("mud");
    const BUILD: Option<&'static str> = Some(env!("CARGO_PKG_VERSION"));

    fn repair(&mut self) -> Vec<String> {
        match self.players.keys().next_back() {
            Some(&highest) if highest > self.last_id => {
                self.last_id = highest;
                vec![format!("last_id was raised to {highest}, which is in use")]
            }
            _ => Vec::new(),
        }
    }

    fn validate(&self) -> Result<(), String> {
        // A page's numbers are exact only so far.
        if self.last_id >= 1 << 53 {
            return Err(format!("the id {} is too large", self.last_id));
        }
        self.players.iter().try_for_each(|(id, player)| {
            check_name(&player.name).map_err(|why| format!("player {id}: {why}"))
        })
    }

    fn summary(&self) -> impl Serialize {
        Summary {
            players: self.players.len(),
        }
    }
}

impl savekeep::Replay for Town {
    type Event = Event;

    fn apply(&mut self, event: Event) {
        match event {
            Event::Arrived {
                id,
                name,
                room,
                token_hash,
            } => {
                let resident = Resident {
                    name,
                    room,
                    token_hash,
                    left_at: None,
                };
                self.players.insert(id, resident);
                self.last_id = self.last_id.max(id);
            }
            Event::Returned { id, room } => self.change(id, |player| {
                player.room = room;
                player.left_at = None;
            }),
            Event::Moved { id, room } => self.change(id, |player| player.room = room),
            Event::Left { id, at } => self.change(id, |player| player.left_at = Some(at)),
            Event::AllLeft { at } => {
                for player in self.players.values_mut() {
                    player.left_at.get_or_insert(at);
                }
            }
            Event::Forgotten { id } => _ = self.players.remove(&id),
        }
    }
}
