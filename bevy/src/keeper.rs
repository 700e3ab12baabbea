//! Serves the game's requests: which slot is open, and when it may be left.

use std::time::Duration;

use bevy_app::AppExit;
use bevy_ecs::prelude::*;
use savekeep::storage::SlotName;
use savekeep::{AutosaveStatus, Error, Report, Saves, Slot};

use crate::messages::Action;
use crate::open::{Open, gather, last_change};
use crate::{Outcome, Restore, SaveMessage, SaveRequest, SaveResource, owners};

/// The plugin's state for `T`, for menus and icons. It is absent while [`Gather`](crate::Gather)
/// and [`Restore`] run.
#[derive(Resource)]
pub struct Keeper<T: SaveResource> {
    saves: Result<Saves, Error>,
    slot: String,
    interval: Option<Duration>,
    /// The value that the game inserted before start-up, which is its idea of a new game.
    inserted: Option<T>,
    /// Only a slot that was loaded, or replaced on purpose, is open. Nothing else is written to.
    open: Option<Open<T>>,
    /// Slots that failed to load, and have not been open or deleted since.
    unread: Vec<SlotName>,
    last_load: Option<Outcome>,
    /// A save that failed in this frame, so that the game has had no chance to react.
    just_failed: Option<Error>,
}

impl<T: SaveResource> Keeper<T> {
    pub(crate) fn new(
        saves: Result<Saves, Error>,
        slot: String,
        interval: Option<Duration>,
    ) -> Self {
        Self {
            saves,
            slot,
            interval,
            inserted: None,
            open: None,
            unread: Vec::new(),
            last_load: None,
            just_failed: None,
        }
    }

    /// The store, to list or copy slots. An error if the platform has no folder for it.
    ///
    /// Saves fail if the open slot is deleted or renamed here: see [`SaveRequest::delete`].
    pub fn saves(&self) -> Result<&Saves, Error> {
        self.saves.as_ref().map_err(Error::clone)
    }

    /// The slot that saves go to, if one is open.
    pub fn slot(&self) -> Option<&str> {
        self.open.as_ref().map(|_| &*self.slot)
    }

    /// How the last save is doing, if a slot is open.
    pub fn status(&self) -> Option<AutosaveStatus> {
        self.open.as_ref().map(Open::status)
    }

    /// The latest `Loaded`, `Started` or `LoadFailed`, for a screen that comes up after the
    /// message is gone.
    pub fn last_load(&self) -> Option<&Outcome> {
        self.last_load.as_ref()
    }

    pub(crate) fn start(&mut self, world: &mut World, load: bool) {
        self.inserted = world.get_resource().cloned();
        world.init_resource::<T>();
        if load {
            self.serve(world, Action::Load(None));
        }
    }

    pub(crate) fn end_frame(&mut self, world: &mut World) {
        self.just_failed = None;
        let mut requests = world.resource_mut::<Messages<SaveRequest<T>>>();
        for request in Vec::from_iter(requests.drain()) {
            self.serve(world, request.0);
        }
        let is_due = |open: &Open<T>| self.interval.is_some_and(|interval| open.is_due(interval));
        if !world.resource::<Messages<AppExit>>().is_empty() {
            let request_failed = self.just_failed.is_some();
            if self.finish(world).is_err() || request_failed {
                world.write_message(AppExit::error());
            }
        } else if self.open.as_ref().is_some_and(is_due) {
            // Before the next save hides how the last one ended.
            self.report(world);
            self.autosave(world);
        }
        self.report(world);
    }

    fn serve(&mut self, world: &mut World, action: Action) {
        use Outcome::{CloseFailed, DeleteFailed, LoadFailed, SaveFailed};
        let name = &action.slot().unwrap_or(&self.slot).to_owned();
        let outcome = match action {
            Action::Save => match &mut self.open {
                // `report` gives the answer, once there is one.
                Some(open) => return open.save(world),
                None => SaveFailed(
                    self.handle(world, name)
                        .map_or_else(|error| error, not_loaded),
                ),
            },
            Action::SaveAs(_) => self.save_as(world, name).unwrap_or_else(SaveFailed),
            Action::Load(_) => self.load(world, name).unwrap_or_else(LoadFailed),
            Action::NewGame(_) => self.new_game(world, name).unwrap_or_else(SaveFailed),
            Action::Delete(_) => self.delete(world, name).unwrap_or_else(DeleteFailed),
            Action::Close => (self.leave(world)).map_or_else(CloseFailed, |()| self.close()),
            Action::CloseWithoutSaving => {
                let _ = self.flush(world);
                self.close()
            }
        };
        self.tell(world, name, outcome);
    }

    fn save_as(&mut self, world: &mut World, name: &str) -> Result<Outcome, Error> {
        let mut slot = self.handle(world, name)?;
        // The resource may be a default that stands in for this very save.
        if self.open.is_none() && self.unread.contains(slot.name()) {
            return Err(not_loaded(slot));
        }
        // The state moves on to the new slot, so a failure in the old one loses nothing.
        let _ = self.flush(world);
        slot.overwrite(gather(world, slot.name())?)?;
        self.continue_in(world, slot, true);
        Ok(Outcome::Saved)
    }

    fn load(&mut self, world: &mut World, name: &str) -> Result<Outcome, Error> {
        let mut slot = self.leave_for(world, name)?;
        let loaded = slot.load_with_report();
        let (state, report) = loaded.inspect_err(|_| self.unread.push(slot.name().clone()))?;
        Ok(match state {
            Some(state) => {
                self.enter(world, slot, state, true);
                Outcome::Loaded(report)
            }
            None => {
                let state = self.new_state(world);
                self.enter(world, slot, state, false);
                Outcome::Started(report)
            }
        })
    }

    fn new_game(&mut self, world: &mut World, name: &str) -> Result<Outcome, Error> {
        let mut slot = self.leave_for(world, name)?;
        let state = self.new_state(world);
        slot.overwrite(&state)?;
        self.enter(world, slot, state, true);
        Ok(Outcome::Started(Report::default()))
    }

    fn delete(&mut self, world: &World, name: &str) -> Result<Outcome, Error> {
        let mut slot = self.handle(world, name)?;
        match &self.open {
            Some(open) if self.is_current(&slot) => {
                open.delete()?;
                self.open = None;
            }
            _ => slot.delete()?,
        }
        self.unread.retain(|name| name != slot.name());
        Ok(Outcome::Deleted)
    }

    fn close(&mut self) -> Outcome {
        self.open = None;
        Outcome::Closed
    }

    fn handle(&self, world: &World, name: &str) -> Result<Slot<T>, Error> {
        let slot = self.saves()?.slot(name)?;
        owners::check::<T>(world, slot.name())?;
        Ok(slot)
    }

    fn is_current(&self, slot: &Slot<T>) -> bool {
        slot.name().as_str() == self.slot
    }

    fn new_state(&self, world: &mut World) -> T {
        (self.inserted.clone()).unwrap_or_else(|| T::from_world(world))
    }

    /// Gets ready to replace the resource from the slot `name`. Changes to that same slot are given
    /// up, which is the way out when they can never be saved. A save that awaits a retry is not.
    fn leave_for(&mut self, world: &mut World, name: &str) -> Result<Slot<T>, Error> {
        let slot = self.handle(world, name)?;
        if !self.is_current(&slot) {
            self.leave(world)?;
        } else if let Err(error) = self.flush(world)
            && error.is_passing()
        {
            return Err(error);
        }
        Ok(slot)
    }

    /// Fails if leaving the open slot would lose a state that the game expects to be saved.
    fn leave(&mut self, world: &mut World) -> Result<(), Error> {
        let finished = self.finish(world);
        let is_manual = self.interval.is_none() && self.open.is_some();
        if is_manual && !finished.as_ref().is_err_and(Error::is_passing) {
            // A refusal that the game has heard of leaves only unsaved changes, which it may drop.
            return self.just_failed.clone().map_or(Ok(()), Err);
        }
        finished
    }

    fn enter(&mut self, world: &mut World, slot: Slot<T>, state: T, is_saved: bool) {
        world.insert_resource(state);
        // First, so that what `Restore` adds to the resource counts as a change.
        self.continue_in(world, slot, is_saved);
        let _ = world.try_run_schedule(Restore::of::<T>());
    }

    fn continue_in(&mut self, world: &mut World, slot: Slot<T>, is_saved: bool) {
        owners::claim::<T>(world, slot.name().clone());
        self.slot = slot.name().to_string();
        self.unread.retain(|name| name != slot.name());
        let seen = last_change::<T>(world).filter(|_| is_saved);
        self.open = Some(Open::new(slot, seen));
    }

    fn autosave(&mut self, world: &mut World) {
        if let Some(open) = &mut self.open
            && self.interval.is_some()
        {
            open.save_if_changed(world);
        }
    }

    /// Makes the last autosave, and waits for it.
    fn finish(&mut self, world: &mut World) -> Result<(), Error> {
        self.autosave(world);
        self.flush(world)
    }

    fn flush(&mut self, world: &mut World) -> Result<(), Error> {
        let flushed = self.open.as_ref().map_or(Ok(()), Open::flush);
        self.report(world);
        flushed
    }

    fn report(&mut self, world: &mut World) {
        if let Some(outcome) = self.open.as_mut().and_then(Open::news) {
            self.tell(world, &self.slot.clone(), outcome);
        }
    }

    fn tell(&mut self, world: &mut World, slot: &str, outcome: Outcome) {
        match &outcome {
            Outcome::Loaded(_) | Outcome::Started(_) | Outcome::LoadFailed(_) => {
                self.last_load = Some(outcome.clone());
            }
            Outcome::Saved => self.just_failed = None,
            Outcome::SaveFailed(error) => self.just_failed = Some(error.clone()),
            _ => {}
        }
        SaveMessage::<T>::send(world, slot, outcome);
    }
}

fn not_loaded<T: SaveResource>(slot: Slot<T>) -> Error {
    let slot = slot.name().clone();
    Error::NotLoaded { slot }
}
