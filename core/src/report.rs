use std::fmt;
use std::time::Duration;

use savekeep_format::Header;

use crate::EntryId;

/// What happened during a load.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// Everything out of the ordinary.
    pub notices: Vec<Notice>,
    /// The time since the loaded snapshot was saved, or zero if the clock has gone back.
    pub away: Duration,
    /// The header of the save that was loaded. `None` for a new game.
    pub header: Option<Header>,
}

/// Something that a load did or found. It displays as a sentence for the player.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// The current save was damaged or badly edited, and a copy was loaded instead.
    Recovered {
        /// The revision or kept copy that was loaded.
        from: EntryId,
        /// What is wrong with the current save.
        cause: String,
    },
    /// The save was brought up from an older version.
    Migrated {
        /// The save's version.
        from: u32,
        /// The type's version.
        to: u32,
    },
    /// The game's own `repair` changed something.
    Repaired(String),
    /// A person or a tool changed the save.
    Edited,
    /// The type did not read these saved fields. The next save keeps a copy that has them.
    Unread(Vec<String>),
    /// The last events were torn or damaged. The next save keeps a copy that has the bytes.
    EventsDropped {
        /// How much was left out.
        bytes: usize,
    },
    /// The slot is empty, but it can be rolled back.
    HistoryRemains {
        /// The newest revision.
        revision: u64,
    },
    /// No good copy was left, so a new game replaced the save.
    StartedOver {
        /// What was wrong with the save.
        cause: String,
        /// The kept copy that holds its bytes.
        kept_as: EntryId,
    },
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Recovered { from, cause } => {
                let from = from.describe();
                write!(
                    f,
                    "The save could not be used ({cause}), so it was recovered from {from}."
                )
            }
            Self::Migrated { from, to } => {
                write!(f, "The save was migrated from version {from} to {to}.")
            }
            Self::Repaired(change) => write!(f, "The save was repaired: {change}."),
            Self::Edited => f.write_str("The save was edited outside the game."),
            Self::Unread(fields) => write!(
                f,
                "The save has fields that this build does not read: {}.",
                fields.join(", ")
            ),
            Self::EventsDropped { bytes } => write!(
                f,
                "The save's last {bytes} bytes were torn or damaged, so any events in them were dropped."
            ),
            Self::HistoryRemains { revision } => write!(
                f,
                "The save is missing, but its history remains: it can be rolled back to revision {revision}."
            ),
            Self::StartedOver { cause, kept_as } => write!(
                f,
                "The save is damaged ({cause}) and no good copy is left, so this is a new game. \
                 The damaged bytes are kept in the slot's history as `{kept_as}`."
            ),
        }
    }
}
