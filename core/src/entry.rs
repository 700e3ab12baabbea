//! What a slot's history holds: numbered revisions, and kept copies.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use savekeep_format::Header;

/// A revision or a kept copy.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Entry {
    /// Names it, for loading or rolling back.
    pub id: EntryId,
    /// Why it is kept. `None` for a revision.
    pub reason: Option<Reason>,
    /// Its size in bytes.
    pub size: u64,
    /// Its header, if that can be read.
    pub header: Option<Header>,
}

/// Names a revision or a kept copy within a slot.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum EntryId {
    /// Revisions count from 1, and belong to the store.
    Revision(u64),
    /// A reason and a tag, such as `damaged-3fa9c1d2` or `checkpoint-boss`.
    Kept(String),
}

impl EntryId {
    /// The checkpoint that the game gave this name.
    pub fn checkpoint(name: &str) -> Self {
        Self::kept(Reason::Checkpoint, &name.to_ascii_lowercase())
    }

    /// For a sentence: `revision 3`, or `kept copy checkpoint-boss`.
    pub fn describe(&self) -> String {
        match self {
            Self::Revision(number) => format!("revision {number}"),
            Self::Kept(name) => format!("kept copy {name}"),
        }
    }

    pub(crate) fn kept(reason: Reason, tag: &str) -> Self {
        match reason {
            Reason::Other => Self::Kept(tag.into()),
            _ => Self::Kept(format!("{}-{tag}", reason.word())),
        }
    }
}

impl FromStr for EntryId {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let kept = |_| Self::Kept(text.to_ascii_lowercase());
        Ok(text.parse().map_or_else(kept, Self::Revision))
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Revision(number) => number.fmt(f),
            Self::Kept(name) => name.fmt(f),
        }
    }
}

/// Why a copy is kept out of retention's reach. It displays as a phrase.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The game asked for it.
    Checkpoint,
    /// A state that could not be saved because another writer came first.
    Conflict,
    /// It was damaged or badly edited.
    Damaged,
    /// It was intact, but the game could not load it.
    Unfit,
    /// The last save before a migration.
    BeforeMigration,
    /// The last save with a field that the game no longer reads.
    UnreadFields,
    /// The last save that is known to have loaded. Each replaces the one before.
    Loaded,
    /// The newest revision when the save was swapped or went missing. The last three stay.
    Displaced,
    /// An overwrite, an import or a rollback replaced it. The last three stay.
    Replaced,
    /// An import or a rollback replaced it with a save of an older version.
    Newer,
    /// A later release of Savekeep kept it, for a reason that this one does not know.
    Other,
}

impl Reason {
    /// Each reason, its word in ids and blob names, and its phrase.
    const ALL: [(Self, &str, &str); 11] = [
        (Self::Checkpoint, "checkpoint", "a checkpoint"),
        (
            Self::Conflict,
            "conflict",
            "lost a conflict with another writer",
        ),
        (Self::Damaged, "damaged", "damaged or badly edited"),
        (Self::Unfit, "unfit", "the game could not load it"),
        (
            Self::BeforeMigration,
            "migrated",
            "the last before a migration",
        ),
        (
            Self::UnreadFields,
            "unread",
            "has fields that the game dropped",
        ),
        (Self::Loaded, "loaded", "the last known to have loaded"),
        (
            Self::Displaced,
            "displaced",
            "displaced by a swapped or missing save",
        ),
        (
            Self::Replaced,
            "replaced",
            "overwritten, imported over or rolled back",
        ),
        (Self::Newer, "newer", "replaced by an older version's save"),
        (Self::Other, "other", "kept by a later release"),
    ];

    /// The word that starts the ids of such copies.
    pub fn word(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(crate) fn from_word(word: &str) -> Option<Self> {
        let row = Self::ALL.iter().find(|row| row.1 == word)?;
        Some(row.0).filter(|reason| *reason != Self::Other)
    }

    /// How many such copies a slot holds, unless they all stay.
    pub(crate) fn most(self) -> Option<usize> {
        match self {
            Self::Loaded => Some(1),
            // More than one, because a crash between a revision and its head looks like a swap.
            Self::Displaced | Self::Replaced => Some(3),
            _ => None,
        }
    }

    /// Whether the game made the copy, or may have, so that only the game may remove it.
    pub(crate) fn is_the_games(self) -> bool {
        matches!(self, Self::Checkpoint | Self::Conflict | Self::Other)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].2)
    }
}

#[test]
fn the_table_of_reasons_is_in_the_order_of_the_enum() {
    for (index, (reason, word, _)) in Reason::ALL.into_iter().enumerate() {
        assert_eq!(reason as usize, index, "{word}");
    }
}
