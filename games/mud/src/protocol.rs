//! What travels on the WebSocket, as JSON in serde's default enum form.

use std::collections::BTreeMap;

use savekeep_rooms::Picture;
pub use savekeep_rooms::{Direction, RoomId};
use serde::{Deserialize, Serialize};

/// The most bytes that a client's message may have.
pub const MAX_MESSAGE: usize = 1024;

/// The most characters that a name may have.
pub const MAX_NAME: usize = 24;

/// A player's number. It is public, and proves nothing.
pub type PlayerId = u64;

/// What a client sends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClientMessage {
    /// Asks to go through an exit. The answer is `PlayerMoved` or `Error`.
    Move {
        /// Which exit.
        direction: Direction,
    },
}

/// What the server sends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ServerMessage {
    /// Sent once, first.
    State {
        /// Everyone who is connected, the receiver too.
        players: Vec<Player>,
        /// Which of them the receiver is.
        your_id: PlayerId,
        /// The world.
        rooms: Vec<Room>,
        /// The secret with which the receiver can come back.
        token: String,
    },
    /// Someone connected.
    PlayerJoined(Player),
    /// Someone reached another room.
    PlayerMoved(Player),
    /// Someone's connection ended.
    PlayerLeft {
        /// Whose.
        id: PlayerId,
    },
    /// Tells one client why what it asked for did not happen.
    Error {
        /// A sentence for the player.
        message: String,
    },
}

/// A connected player.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Player {
    /// Their number.
    pub id: PlayerId,
    /// Their name, which others may share.
    pub name: String,
    /// Where they are.
    pub room: RoomId,
}

/// A room, and how to draw it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Room {
    /// Its number.
    pub id: RoomId,
    /// What it is called.
    pub name: String,
    /// What a player sees there.
    pub description: String,
    /// Where each way out leads.
    pub exits: BTreeMap<Direction, RoomId>,
    /// Its drawing.
    pub picture: Picture,
    /// Its column on the map, from 0 in the west.
    pub x: i32,
    /// Its row on the map, from 0 in the north.
    pub y: i32,
}

/// Why the server ends a connection. The client gets the text as an `Error`, then the code.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Farewell {
    #[error("The server is stopping.")]
    Stopping,
    #[error("The message is over {MAX_MESSAGE} bytes, or breaks the WebSocket protocol.")]
    Unreadable,
    #[error("The server cannot save just now. Try again.")]
    CannotSave,
    #[error("The connection fell too far behind.")]
    TooSlow,
    #[error("{0}")]
    BadName(String),
    #[error("Nobody here has that token. Join without it to start afresh.")]
    UnknownToken,
    #[error("You have joined from somewhere else.")]
    Replaced,
    #[error("The town has no room for new players.")]
    Full,
}

impl Farewell {
    /// From 4000 up, connecting again in the same way is no use.
    pub fn code(&self) -> u16 {
        match self {
            Self::Stopping => 1001,
            Self::Unreadable => 1008,
            Self::CannotSave => 1011,
            Self::TooSlow => 1013,
            Self::BadName(_) => 4000,
            Self::UnknownToken => 4001,
            Self::Replaced => 4002,
            Self::Full => 4003,
        }
    }
}

/// Markup is allowed, since names are only ever shown as text. What a terminal would obey, or
/// what would reorder the text around the name, is not.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let steers_text = |letter: char| {
        letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if name.chars().count() > MAX_NAME {
        Err(format!("A name has at most {MAX_NAME} characters."))
    } else if name.contains(steers_text) {
        Err("A name cannot hold control characters.".to_owned())
    } else if !name.contains(char::is_alphanumeric) {
        Err("A name needs a letter or a digit.".to_owned())
    } else {
        Ok(())
    }
}
