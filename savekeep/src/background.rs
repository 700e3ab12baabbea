//! What the autosave and the event log share: writing on behalf of a caller who is elsewhere.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::format::FieldError;
use crate::storage::SlotName;
use crate::{EntryId, Error, Save, Slot};

/// False in a browser, where timers and callers do the writing.
pub(crate) const HAS_THREADS: bool = cfg!(not(target_os = "unknown"));

/// The game's code runs only inside [`catching`], so a poisoned lock guards nothing half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Turns a panic in the game's code into an error, which can reach whoever waits for the write.
pub(crate) fn catching<T: Save, R>(
    slot: &mut Slot<T>,
    write: impl FnOnce(&mut Slot<T>) -> Result<R, Error>,
) -> Result<R, Error> {
    catch_unwind(AssertUnwindSafe(|| write(slot))).unwrap_or_else(|_| Err(panicked(slot.name())))
}

pub(crate) fn panicked(slot: &SlotName) -> Error {
    Error::Unsavable {
        slot: slot.clone(),
        field: FieldError::new("", "the game's code panicked"),
    }
}

/// Keeps a state that lost a conflict, unless the conflict is that the slot was deleted.
pub(crate) fn keep_unless_deleted<T: Save>(
    slot: &mut Slot<T>,
    state: &T,
) -> Result<Option<EntryId>, Error> {
    if slot.is_vacant()? {
        return Ok(None);
    }
    slot.keep_conflicted(state).map(Some)
}
