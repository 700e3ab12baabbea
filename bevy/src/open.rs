//! The slot in play: hands the resource to the autosave, and follows how that ends.

use std::time::Duration;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use savekeep::format::FieldError;
use savekeep::storage::SlotName;
use savekeep::{Autosave, AutosaveStatus, Error, Slot};

use crate::{Gather, Outcome, SaveResource};

pub(crate) struct Open<T: SaveResource> {
    name: SlotName,
    /// It has no interval of its own: waiting here spares a clone of the resource at every change.
    autosave: Autosave<T>,
    /// The last change that the slot or the autosave has, if they have any state.
    seen: Option<Tick>,
    looked_at: Instant,
    /// Why the last hand-over had no state to give.
    missing: Option<Error>,
    /// Whether a hand-over still waits for its `Saved`.
    awaited: bool,
    /// The failure that was last reported, so that retries do not repeat it at every frame.
    reported: Option<String>,
}

impl<T: SaveResource> Open<T> {
    /// `seen` is the [`last_change`] of the state that `slot` holds, or `None` if it is empty.
    pub fn new(slot: Slot<T>, seen: Option<Tick>) -> Self {
        Self {
            name: slot.name().clone(),
            autosave: Autosave::new(slot, Duration::ZERO),
            seen,
            looked_at: Instant::now(),
            missing: None,
            awaited: false,
            reported: None,
        }
    }

    pub fn status(&self) -> AutosaveStatus {
        (self.missing.clone()).map_or_else(|| self.autosave.status(), AutosaveStatus::Failed)
    }

    pub fn is_due(&self, interval: Duration) -> bool {
        self.looked_at.elapsed() >= interval && !matches!(self.status(), AutosaveStatus::Saving)
    }

    /// Saves, changed or not. Whatever comes of it will be news, even a repeated failure.
    pub fn save(&mut self, world: &mut World) {
        self.seen = None;
        self.save_if_changed(world);
        // An old failure stays in the status, so only waiting can tell how this save ends.
        if self.reported.take().is_some() {
            let _ = self.flush();
        }
    }

    pub fn save_if_changed(&mut self, world: &mut World) {
        self.missing = gather::<T>(world, &self.name).err();
        self.looked_at = Instant::now();
        let changed = last_change::<T>(world);
        match world.get_resource::<T>() {
            Some(_) if changed == self.seen => return,
            Some(state) => self.autosave.save(state.clone()),
            None => {}
        }
        (self.seen, self.awaited) = (changed, true);
    }

    /// Waits for what was handed over. A conflict is no error if the state was kept as a copy.
    pub fn flush(&self) -> Result<(), Error> {
        // Its result is the same for a conflict that was kept and one that was not. The status differs.
        let _ = self.autosave.flush();
        match self.autosave.status() {
            AutosaveStatus::Failed(error) => Err(error),
            _ => self.missing.clone().map_or(Ok(()), Err),
        }
    }

    /// Also drops a waiting save, which would bring the slot back.
    pub fn delete(&self) -> Result<(), Error> {
        self.autosave.delete()
    }

    /// How the last save ended, unless the game already knows.
    pub fn news(&mut self) -> Option<Outcome> {
        if !self.awaited {
            return None;
        }
        let (failure, outcome) = match self.status() {
            AutosaveStatus::Saved => (None, Outcome::Saved),
            AutosaveStatus::Failed(error) => (Some(error.to_string()), Outcome::SaveFailed(error)),
            AutosaveStatus::Conflict { kept_as } => {
                (Some(kept_as.to_string()), Outcome::Conflict { kept_as })
            }
            _ => return None,
        };
        self.awaited = failure.is_some();
        let is_new = failure.is_none() || failure != self.reported;
        self.reported = failure;
        is_new.then_some(outcome)
    }
}

/// Brings the resource up to date for a save to `slot`.
pub(crate) fn gather<'w, T: SaveResource>(
    world: &'w mut World,
    slot: &SlotName,
) -> Result<&'w T, Error> {
    // Bevy panics if a system asks for a resource that is not there.
    if world.contains_resource::<T>() {
        let _ = world.try_run_schedule(Gather::of::<T>());
    }
    world.get_resource().ok_or_else(|| Error::Unsavable {
        slot: slot.clone(),
        field: FieldError::new("", "the resource was removed while its slot was open"),
    })
}

/// When the resource last changed. Any later change gets another tick.
pub(crate) fn last_change<T: Resource>(world: &mut World) -> Option<Tick> {
    world.increment_change_tick();
    world
        .get_resource_ref::<T>()
        .map(|state| state.last_changed())
}
