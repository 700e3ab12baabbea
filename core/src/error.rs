use std::io;
use std::sync::Arc;

use savekeep_format::{self as format, FieldError, TooLarge, TooNew, WrongKind};

use crate::EntryId;
use crate::storage::{BadName, SlotName, StorageError};

/// Why a load or a save failed.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants' fields say what they are")]
pub enum Error {
    /// The save is damaged, and the history has no good copy.
    #[error("slot `{slot}` is damaged: {reason}")]
    Damaged { slot: SlotName, reason: String },
    /// A later release wrote the save. It is neither loaded nor overwritten.
    #[error("slot `{slot}`: {cause}")]
    TooNew { slot: SlotName, cause: TooNew },
    /// The save belongs to another game, or to another of the game's types.
    #[error("slot `{slot}`: {cause}")]
    WrongKind { slot: SlotName, cause: WrongKind },
    /// The save is intact, but the type cannot be read from it.
    #[error("slot `{slot}` does not fit the game's type: {field}")]
    Unfit { slot: SlotName, field: FieldError },
    /// The state holds a value that would not come back. The old save stays.
    #[error("slot `{slot}` cannot be saved: {field}")]
    Unsavable { slot: SlotName, field: FieldError },
    /// The game's own `validate` refused the state, or the game refuses edited saves.
    #[error("slot `{slot}` is not valid: {reason}")]
    Invalid { slot: SlotName, reason: String },
    /// The chain of migrations has a gap, or a step failed.
    #[error("slot `{slot}` cannot be migrated: {reason}")]
    Migration { slot: SlotName, reason: String },
    /// Another writer changed the slot since this handle loaded or saved it.
    #[error("slot `{slot}` was changed by another window or program")]
    Conflict { slot: SlotName },
    /// `save` would replace a save that this handle has not loaded.
    #[error(
        "slot `{slot}` holds a save that was not loaded: `load` it, or replace it with `overwrite`"
    )]
    NotLoaded { slot: SlotName },
    /// The slot is empty, or has no such revision or kept copy.
    #[error("slot `{slot}` {}", match entry {
        None => "holds no save".into(),
        Some(EntryId::Revision(number)) => format!("has no revision {number}"),
        Some(EntryId::Kept(name)) => format!("has no kept copy named {name:?}"),
    })]
    NotFound {
        slot: SlotName,
        entry: Option<EntryId>,
    },
    /// A copy or a rename would replace another save or its history.
    #[error("slot `{slot}` is already in use")]
    Occupied { slot: SlotName },
    /// The disk or the quota is full. The old save stays.
    #[error("slot `{slot}` cannot be saved: the disk is full")]
    DiskFull { slot: SlotName },
    /// Another program held the storage for too long.
    #[error("slot `{slot}` is busy: another program is holding it")]
    Busy { slot: SlotName },
    /// Something is past its size limit.
    #[error("slot `{slot}`: {cause}")]
    TooLarge { slot: SlotName, cause: TooLarge },
    /// The slot holds the old state or the new one. Saving again is safe.
    #[error("slot `{slot}` may not have been saved: {cause}")]
    Uncertain {
        slot: SlotName,
        cause: Arc<io::Error>,
    },
    /// Any other failure to read or write the slot.
    #[error("slot `{slot}`: {cause}")]
    Io {
        slot: SlotName,
        cause: Arc<io::Error>,
    },
    /// The text cannot name a slot, a checkpoint or a game.
    #[error(transparent)]
    BadName(#[from] BadName),
    /// The store as a whole cannot be found or listed.
    #[error("{0}")]
    Store(Arc<StorageError>),
}

impl Error {
    /// Says which slot a failure to encode or decode belongs to.
    pub fn in_slot(slot: &SlotName, error: format::Error) -> Self {
        let slot = slot.clone();
        match error {
            format::Error::Damaged(reason) => Self::Damaged { slot, reason },
            format::Error::TooNew(cause) => Self::TooNew { slot, cause },
            format::Error::WrongKind(cause) => Self::WrongKind { slot, cause },
            format::Error::Unfit(field) => Self::Unfit { slot, field },
            format::Error::Unsavable(field) => Self::Unsavable { slot, field },
            format::Error::Invalid(reason) => Self::Invalid { slot, reason },
            format::Error::Migration(reason) => Self::Migration { slot, reason },
            format::Error::TooLarge(cause) => Self::TooLarge { slot, cause },
            other => Self::Invalid {
                slot,
                reason: other.to_string(),
            },
        }
    }

    pub(crate) fn from_storage(slot: &SlotName, error: StorageError) -> Self {
        let slot = slot.clone();
        match error {
            StorageError::Conflict => Self::Conflict { slot },
            StorageError::Full => Self::DiskFull { slot },
            StorageError::Busy => Self::Busy { slot },
            StorageError::Uncertain(cause) => Self::Uncertain {
                slot,
                cause: cause.into(),
            },
            StorageError::Io(cause) => Self::Io {
                slot,
                cause: cause.into(),
            },
        }
    }

    /// Whether the same call may succeed later, with no change to the game or the slot.
    pub fn is_passing(&self) -> bool {
        match self {
            Self::DiskFull { .. }
            | Self::Busy { .. }
            | Self::Uncertain { .. }
            | Self::Io { .. } => true,
            // Such as an address that does not parse.
            Self::Store(error) => !matches!(
                &**error,
                StorageError::Io(cause) if cause.kind() == io::ErrorKind::InvalidInput
            ),
            _ => false,
        }
    }
}

impl From<StorageError> for Error {
    fn from(error: StorageError) -> Self {
        Self::Store(error.into())
    }
}
