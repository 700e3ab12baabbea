//! Checks every copy in a slot, as far as that can be done without the game's types.

use std::fmt;

use savekeep_format::{self as format, SaveFile};

use crate::{EntryId, Error, Reason, Saves, shelf};

/// What a check of a whole slot found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Verdict {
    /// The current save. `None` if only its history remains.
    pub current: Option<Condition>,
    /// The revisions and then the kept copies, each oldest first.
    pub history: Vec<(EntryId, Condition)>,
}

/// The state of one copy of a save. It displays as a phrase.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Condition {
    /// It is as the game wrote it.
    Good,
    /// It reads, but a person or a tool changed it. Only the game can tell whether it still fits.
    Edited,
    /// A kept copy of something that the game could not load, still as it was found.
    SetAside,
    /// The snapshot is good, but this many bytes of events at the end are torn or damaged.
    EventsDropped(usize),
    /// It cannot be read, for this reason.
    Damaged(String),
    /// It is too new or too large for this build to check.
    Unchecked(String),
}

impl Condition {
    /// Judges the result of reading a save.
    pub fn of(file: &Result<SaveFile, format::Error>) -> Self {
        match file {
            Ok(file) if file.dropped_bytes() > 0 => Self::EventsDropped(file.dropped_bytes()),
            Ok(file) if file.header().edited => Self::Edited,
            Ok(_) => Self::Good,
            Err(format::Error::Damaged(reason)) => Self::Damaged(reason.clone()),
            Err(other) => Self::Unchecked(other.to_string()),
        }
    }

    /// Whether nothing needs to be done about it.
    pub fn is_sound(&self) -> bool {
        matches!(self, Self::Good | Self::Edited | Self::SetAside)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Good => f.write_str("good"),
            Self::Edited => f.write_str("good, but edited outside the game"),
            Self::SetAside => f.write_str("set aside, as the game could not load it"),
            Self::EventsDropped(bytes) => write!(f, "its last {bytes} bytes are torn or damaged"),
            Self::Damaged(reason) => write!(f, "damaged: {reason}"),
            Self::Unchecked(reason) => write!(f, "not checked: {reason}"),
        }
    }
}

impl Verdict {
    /// Whether every copy is sound.
    pub fn is_sound(&self) -> bool {
        let history = self.history.iter().map(|(_, condition)| condition);
        history.chain(&self.current).all(Condition::is_sound)
    }

    /// What to roll back to: the newest good revision, or else the newest good kept copy.
    pub fn newest_good(&self) -> Option<&EntryId> {
        let good = (self.history.iter())
            .filter(|(_, condition)| matches!(condition, Condition::Good | Condition::Edited));
        let ids = good.map(|(id, _)| id);
        ids.max_by_key(|id| matches!(id, EntryId::Revision(_)))
    }
}

impl Saves {
    /// Reads and checks the slot's save and all its history. It writes nothing.
    ///
    /// `progress` is told how many bytes of the history are done, and of how many.
    pub fn verify(&self, slot: &str, mut progress: impl FnMut(u64, u64)) -> Result<Verdict, Error> {
        let place = self.place(slot)?;
        let current = place.head()?;
        let current = current.map(|head| Condition::of(&place.parse(head.bytes)));
        let shelf = place.shelf()?;
        if current.is_none() && shelf.0.is_empty() {
            return Err(place.not_found(None));
        }
        let (mut history, mut done) = (Vec::new(), 0);
        let total = shelf.0.iter().map(|blob| blob.size).sum();
        for blob in &shelf.0 {
            progress(done, total);
            done += blob.size;
            let Some(bytes) = place.blob(blob)? else {
                continue;
            };
            let set_aside = matches!(blob.reason(), Some(Reason::Damaged | Reason::Unfit));
            let condition = if set_aside && shelf::hash(&bytes) == blob.hash {
                Condition::SetAside
            } else {
                match Condition::of(&place.parse_blob(blob, bytes)) {
                    // It was stored with its torn end, and is as good as it ever was.
                    Condition::EventsDropped(_) => Condition::Good,
                    condition => condition,
                }
            };
            history.push((blob.id(), condition));
        }
        Ok(Verdict { current, history })
    }
}
