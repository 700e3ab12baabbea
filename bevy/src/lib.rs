//! A Bevy plugin that loads a resource, autosaves it when it changes, and flushes on exit.
//!
//! ```no_run
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use savekeep_bevy::{Save, SavePlugin};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Resource, Clone, Default, Serialize, Deserialize)]
//! struct Progress { gold: u64 }
//!
//! impl Save for Progress {}
//!
//! App::new()
//!     .add_plugins(SavePlugin::<Progress>::new("my-game"))
//!     .add_systems(Update, |mut progress: ResMut<Progress>| progress.gold += 1)
//!     .run();
//! ```
//!
//! | to | see |
//! |---|---|
//! | save now, load, start a new game, change or delete slots | [`SaveRequest`] |
//! | tell the player what happened | [`SaveMessage`] |
//! | list slots, show a "Saving…" icon | [`Keeper`] |
//! | save entities | [`Gather`], [`Restore`] |

mod keeper;
mod messages;
mod open;
mod owners;

use std::any::TypeId;
use std::marker::PhantomData;
use std::time::Duration;

use bevy_app::{App, Last, MainScheduleOrder, Plugin};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use savekeep::{Error, Saves};
use serde::de::DeserializeOwned;

pub use keeper::Keeper;
pub use messages::{Outcome, SaveMessage, SaveRequest};
pub use savekeep::{self, Save};

/// A resource that the plugin can keep. A clone goes to the thread that writes.
///
/// Every new game starts from the value that the app held before start-up or, if it held none,
/// from a fresh `Default` or `FromWorld`.
pub trait SaveResource: Resource + Save + DeserializeOwned + Clone + FromWorld {}

impl<T: Resource + Save + DeserializeOwned + Clone + FromWorld> SaveResource for T {}

/// Keeps the resource `T` in a slot. Add one for each saved resource, each with a slot of its own.
///
/// A slot's name belongs to the first plugin that starts with it or opens it. Any other gets
/// [`Error::Occupied`], even on another store.
#[derive(Debug)]
#[must_use]
pub struct SavePlugin<T> {
    saves: Result<Saves, Error>,
    slot: String,
    interval: Option<Duration>,
    load_at_startup: bool,
    resource: PhantomData<fn() -> T>,
}

impl<T: SaveResource> SavePlugin<T> {
    /// Uses the slot `main` in the platform's folder for `game`. It loads before any start-up
    /// system runs, and autosaves at most every 10 seconds.
    pub fn new(game: &str) -> Self {
        Self::opened(savekeep::open(game))
    }

    /// Like [`SavePlugin::new`], in another folder, backend or codec.
    pub fn with_saves(saves: Saves) -> Self {
        Self::opened(Ok(saves))
    }

    fn opened(saves: Result<Saves, Error>) -> Self {
        Self {
            saves,
            slot: "main".into(),
            interval: Some(Duration::from_secs(10)),
            load_at_startup: true,
            resource: PhantomData,
        }
    }

    /// Starts with this slot.
    pub fn slot(mut self, name: impl Into<String>) -> Self {
        self.slot = name.into();
        self
    }

    /// Leaves this much real time between autosaves.
    pub fn interval(mut self, interval: Duration) -> Self {
        self.interval = Some(interval);
        self
    }

    /// Saves only on request: not after an interval, on leaving a slot, or on exit.
    pub fn without_autosave(mut self) -> Self {
        self.interval = None;
        self
    }

    /// Loads and saves nothing until a [`SaveRequest`] opens a slot, for a game with a menu.
    pub fn load_on_request(mut self) -> Self {
        self.load_at_startup = false;
        self
    }
}

impl<T: SaveResource> Plugin for SavePlugin<T> {
    fn build(&self, app: &mut App) {
        let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
        if !order.labels.contains(&EndOfFrame.intern()) {
            // Ahead of `PreStartup` is not enough: the first state's `OnEnter` runs before that.
            order.startup_labels.insert(0, BeforeStartup.intern());
            order.insert_after(Last, EndOfFrame);
        }
        // A bad name is reported by the load.
        if let Ok(slot) = self.slot.parse() {
            owners::claim::<T>(app.world_mut(), slot);
        }
        let (saves, slot) = (self.saves.clone(), self.slot.clone());
        let load = self.load_at_startup;
        app.insert_resource(Keeper::<T>::new(saves, slot, self.interval))
            .add_message::<SaveRequest<T>>()
            .add_message::<SaveMessage<T>>()
            .add_systems(BeforeStartup, move |world: &mut World| {
                world.resource_scope(|world, mut keeper: Mut<Keeper<T>>| keeper.start(world, load));
            })
            .add_systems(EndOfFrame, |world: &mut World| {
                world.resource_scope(|world, mut keeper: Mut<Keeper<T>>| keeper.end_frame(world));
            });
    }
}

#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
struct BeforeStartup;

/// Comes after `Last`, so that it sees the frame's every change, and an exit from any system.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
struct EndOfFrame;

/// The schedule that copies entities into the saved resource. It runs only when a save is due, and
/// an autosave follows if the resource has changed.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub struct Gather(TypeId);

/// The schedule that rebuilds entities from the saved resource. It runs as part of each load and
/// new game, so [`Gather`] never meets the world of another slot.
#[derive(ScheduleLabel, Debug, Clone, PartialEq, Eq, Hash)]
pub struct Restore(TypeId);

impl Gather {
    /// The schedule for the resource `T`.
    pub fn of<T: SaveResource>() -> Self {
        Self(TypeId::of::<T>())
    }
}

impl Restore {
    /// The schedule for the resource `T`.
    pub fn of<T: SaveResource>() -> Self {
        Self(TypeId::of::<T>())
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/bevy.md")]
struct Guide;
