//! Decides when the resource goes to the autosave, and which slot that writes to.

use std::marker::PhantomData;
use std::time::Duration;

use bevy_app::AppExit;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use savekeep::{Autosave, AutosaveStatus, Error, Report, Saves, Slot};

use crate::messages::Action;
use crate::{Gather, Outcome, Restore, SaveMessage, SaveRequest, SaveResource};

/// The plugin's state for `T`, for menus and icons. It is absent while [`Gather`] and [`Restore`]
/// run.
#[derive(Resource)]
pub struct Keeper<T: SaveResource> {
    saves: Result<Saves, Error>,
    slot: String,
    interval: Option<Duration>,
    /// Only a slot that was loaded, or replaced on purpose, is open. Nothing else is written to.
    open: Option<Open<T>>,
    /// Slots that failed to load, and have not been open since.
    unread: Vec<String>,
}

struct Open<T: SaveResource> {
    /// It has no interval of its own: waiting here spares a clone of the resource at every change.
    autosave: Autosave<T>,
    /// When the resource had last changed, as of its last load or hand-over.
    seen: Option<Tick>,
    looked_at: Instant,
    /// Whether a hand-over still waits for its `Saved`.
    awaited: bool,
    /// The failure that was last reported, so that retries do not repeat it at every frame.
    reported: Option<String>,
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
            open: None,
            unread: Vec::new(),
        }
    }

    /// The store, to list, copy or delete slots. An error if the platform has no folder for it.
    pub fn saves(&self) -> Result<&Saves, Error> {
        self.saves.as_ref().map_err(Error::clone)
    }

    /// The slot that saves go to, if one is open.
    pub fn slot(&self) -> Option<&str> {
        self.open.as_ref().map(|_| &*self.slot)
    }

    /// How the last save is doing, if a slot is open.
    pub fn status(&self) -> Option<AutosaveStatus> {
        self.open.as_ref().map(|open| open.autosave.status())
    }

    /// A value that the game inserted itself is its idea of a new game.
    pub(crate) fn start(&mut self, world: &mut World) {
        self.load(world, self.slot.clone(), |world| {
            world.resource::<T>().clone()
        });
    }

    pub(crate) fn end_frame(&mut self, world: &mut World) {
        let mut requests = world.resource_mut::<Messages<SaveRequest<T>>>();
        for request in Vec::from_iter(requests.drain()) {
            self.serve(world, request.0);
        }
        let is_due = |open: &Open<T>| {
            self.interval
                .is_some_and(|interval| open.looked_at.elapsed() >= interval)
                && !matches!(open.autosave.status(), AutosaveStatus::Saving)
        };
        if !world.resource::<Messages<AppExit>>().is_empty() {
            if self.finish(world).is_err() {
                world.write_message(AppExit::error());
            }
        } else if self.open.as_ref().is_some_and(is_due) {
            // Before the next save hides how the last one ended.
            self.report(world);
            self.hand_over(world, false);
        }
        self.report(world);
    }

    fn serve(&mut self, world: &mut World, action: Action) {
        match action {
            Action::Save => {
                if let Err(error) = self.save(world) {
                    tell::<T>(world, &self.slot, Outcome::SaveFailed(error));
                }
            }
            Action::SaveAs(name) => {
                let outcome = self.save_as(world, &name).map(|()| Outcome::Saved);
                tell::<T>(world, &name, outcome.unwrap_or_else(Outcome::SaveFailed));
            }
            Action::Load(name) => {
                self.load(
                    world,
                    name.unwrap_or_else(|| self.slot.clone()),
                    T::from_world,
                );
            }
            Action::NewGame(name) => {
                let started = |()| Outcome::Started(Report::default());
                let outcome = self.new_game(world, &name).map(started);
                tell::<T>(world, &name, outcome.unwrap_or_else(Outcome::SaveFailed));
            }
            Action::Close => {
                // Even after a failure, which is reported: the world is about to be cleared.
                let _ = self.finish(world);
                self.open = None;
                tell::<T>(world, &self.slot, Outcome::Closed);
            }
        }
    }

    fn save(&mut self, world: &mut World) -> Result<(), Error> {
        self.saves()?;
        if self.open.is_none() || !self.hand_over(world, true) {
            return Err(not_loaded(&self.slot));
        }
        // An old failure stays in the status, so only waiting can tell how this save ends.
        if let Some(open) = &mut self.open
            && open.reported.take().is_some()
        {
            let _ = self.flush(world);
        }
        Ok(())
    }

    fn save_as(&mut self, world: &mut World, name: &str) -> Result<(), Error> {
        let mut slot = self.saves()?.slot::<T>(name)?;
        // The resource may be a default that stands in for this very save.
        if self.open.is_none() && self.unread.contains(&slot.name().to_string()) {
            return Err(not_loaded(name));
        }
        let _ = self.flush(world);
        let _ = world.try_run_schedule(Gather::of::<T>());
        slot.overwrite(world.get_resource::<T>().ok_or_else(|| not_loaded(name))?)?;
        self.continue_in(world, slot);
        Ok(())
    }

    fn load(&mut self, world: &mut World, name: String, new_game: fn(&mut World) -> T) {
        let loaded = self.leave_for(world, &name).and_then(|mut slot| {
            let failed = |_: &Error| self.unread.push(name.to_ascii_lowercase());
            Ok((slot.load_with_report().inspect_err(failed)?, slot))
        });
        let outcome = match loaded {
            Ok(((Some(state), report), slot)) => {
                self.enter(world, slot, state);
                Outcome::Loaded(report)
            }
            Ok(((None, report), slot)) => {
                let state = new_game(world);
                self.enter(world, slot, state);
                Outcome::Started(report)
            }
            Err(error) => Outcome::LoadFailed(error),
        };
        tell::<T>(world, &name, outcome);
    }

    fn new_game(&mut self, world: &mut World, name: &str) -> Result<(), Error> {
        let mut slot = self.leave_for(world, name)?;
        let state = T::from_world(world);
        slot.overwrite(&state)?;
        self.enter(world, slot, state);
        Ok(())
    }

    /// Gets ready to replace the resource from the slot `name`. Changes to that same slot are given
    /// up, which is also the way out when they cannot be saved.
    fn leave_for(&mut self, world: &mut World, name: &str) -> Result<Slot<T>, Error> {
        let slot = self.saves()?.slot(name)?;
        if name.eq_ignore_ascii_case(&self.slot) {
            let _ = self.flush(world);
        } else {
            self.finish(world)?;
        }
        Ok(slot)
    }

    fn enter(&mut self, world: &mut World, slot: Slot<T>, state: T) {
        world.insert_resource(state);
        let _ = world.try_run_schedule(Restore::of::<T>());
        self.continue_in(world, slot);
    }

    fn continue_in(&mut self, world: &mut World, slot: Slot<T>) {
        self.slot = slot.name().to_string();
        self.unread.retain(|name| *name != self.slot);
        self.open = Some(Open {
            autosave: Autosave::new(slot, Duration::ZERO),
            seen: last_change::<T>(world),
            looked_at: Instant::now(),
            awaited: false,
            reported: None,
        });
    }

    /// Gives the resource to the autosave if it has changed or `always`, and says whether it did.
    fn hand_over(&mut self, world: &mut World, always: bool) -> bool {
        let Some(open) = &mut self.open else {
            return false;
        };
        let _ = world.try_run_schedule(Gather::of::<T>());
        open.looked_at = Instant::now();
        let changed = last_change::<T>(world);
        let wanted = always || changed != open.seen;
        let Some(state) = world.get_resource::<T>().filter(|_| wanted) else {
            return false;
        };
        open.autosave.save(state.clone());
        (open.seen, open.awaited) = (changed, true);
        true
    }

    /// Makes the last autosave, and waits for it.
    fn finish(&mut self, world: &mut World) -> Result<(), Error> {
        if self.interval.is_some() {
            self.hand_over(world, false);
        }
        self.flush(world)
    }

    /// Waits for what was handed over. A conflict loses nothing: the state is kept as a copy, unless
    /// the slot was deleted.
    fn flush(&mut self, world: &mut World) -> Result<(), Error> {
        let flushed = self
            .open
            .as_ref()
            .map_or(Ok(()), |open| open.autosave.flush());
        self.report(world);
        match flushed {
            Err(Error::Conflict { .. }) => Ok(()),
            _ => flushed,
        }
    }

    fn report(&mut self, world: &mut World) {
        let Some(open) = self.open.as_mut().filter(|open| open.awaited) else {
            return;
        };
        let (outcome, failure) = match open.autosave.status() {
            AutosaveStatus::Saved => (Outcome::Saved, None),
            AutosaveStatus::Failed(error) => {
                let failure = error.to_string();
                (Outcome::SaveFailed(error), Some(failure))
            }
            AutosaveStatus::Conflict { kept_as } => {
                let failure = kept_as.to_string();
                (Outcome::Conflict { kept_as }, Some(failure))
            }
            _ => return,
        };
        open.awaited = failure.is_some();
        if failure.is_none() || failure != open.reported {
            open.reported = failure;
            tell::<T>(world, &self.slot, outcome);
        }
    }
}

/// When the resource last changed. Any later change gets another tick.
fn last_change<T: Resource>(world: &mut World) -> Option<Tick> {
    world.increment_change_tick();
    world
        .get_resource_ref::<T>()
        .map(|state| state.last_changed())
}

fn not_loaded(name: &str) -> Error {
    name.parse()
        .map_or_else(Error::BadName, |slot| Error::NotLoaded { slot })
}

fn tell<T: SaveResource>(world: &mut World, slot: &str, outcome: Outcome) {
    match &outcome {
        Outcome::Loaded(report) | Outcome::Started(report) => {
            (report.notices.iter()).for_each(|notice| log::warn!("slot `{slot}`: {notice}"));
        }
        Outcome::LoadFailed(error) | Outcome::SaveFailed(error) => log::error!("{error}"),
        Outcome::Conflict { kept_as } => {
            log::error!("another window has taken slot `{slot}`: this game is kept as `{kept_as}`");
        }
        Outcome::Saved | Outcome::Closed => {}
    }
    world.write_message(SaveMessage::<T> {
        slot: slot.to_owned(),
        outcome,
        resource: PhantomData,
    });
}
