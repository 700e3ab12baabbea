use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A way out of a room. It parses from its name in any letter case, or from `n`, `s`, `e`, `w`,
/// `u` or `d`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[expect(missing_docs, reason = "each is what its name says")]
pub enum Direction {
    North,
    South,
    East,
    West,
    Up,
    Down,
    In,
    Out,
}

/// The word that is not a direction.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a direction: use north, south, east, west, up, down, in or out")]
pub struct UnknownDirection(pub String);

impl FromStr for Direction {
    type Err = UnknownDirection;

    fn from_str(word: &str) -> Result<Self, UnknownDirection> {
        Ok(match word.trim().to_ascii_lowercase().as_str() {
            "north" | "n" => Self::North,
            "south" | "s" => Self::South,
            "east" | "e" => Self::East,
            "west" | "w" => Self::West,
            "up" | "u" => Self::Up,
            "down" | "d" => Self::Down,
            "in" => Self::In,
            "out" => Self::Out,
            _ => return Err(UnknownDirection(word.to_owned())),
        })
    }
}

impl TryFrom<String> for Direction {
    type Error = UnknownDirection;

    fn try_from(word: String) -> Result<Self, UnknownDirection> {
        word.parse()
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
