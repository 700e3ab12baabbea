use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Migrations;

/// A state that can be saved. Everything has a default, so `impl Save for Progress {}` is enough.
pub trait Save: Serialize + Sized + 'static {
    /// The version of this type's saves, from 1. Raise it with each new step in
    /// [`migrations`](Save::migrations). A save with a higher version is refused.
    const VERSION: u32 = 1;

    /// Names the game, or this type within it. A save of another kind is refused, and menus can
    /// leave it out. A save with no kind is accepted.
    const KIND: Option<&'static str> = None;

    /// The game's build, to record in each save: often `Some(env!("CARGO_PKG_VERSION"))`.
    const BUILD: Option<&'static str> = None;

    /// Whether a save that a person or a tool changed may load. Refusing stops casual edits only,
    /// since anyone can compute the checksums.
    const ALLOW_EDITS: bool = true;

    /// One step for each version before [`VERSION`](Save::VERSION).
    fn migrations() -> Migrations {
        Migrations::new()
    }

    /// Mends a state that was just loaded, and describes each change for the player.
    fn repair(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Refuses a state that the game cannot run, after a load's repairs and before a save.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    /// A name for the save, in free text.
    fn title(&self) -> Option<String> {
        None
    }

    /// How long the game has been played.
    fn played(&self) -> Duration {
        Duration::ZERO
    }

    /// Whatever else a menu should show without loading the save. The header holds 64 KiB.
    fn summary(&self) -> impl Serialize {}

    /// A picture for a menu, in any format. Keep it in a `#[serde(skip)]` field.
    fn thumbnail(&self) -> Option<Vec<u8>> {
        None
    }
}

/// A state that can record events between whole saves.
///
/// An event states what happened ("took 7 damage"), not what was asked ("attack"), so that changed
/// rules cannot rewrite the past.
pub trait Replay: Save {
    /// One thing that happened.
    type Event: Serialize + DeserializeOwned;

    /// Changes the state by one event. It must depend on nothing else and do nothing else, since it
    /// also runs on a copy of the state and at each load.
    fn apply(&mut self, event: Self::Event);

    /// Steps for the versions at which the events changed. Old events are migrated, and then
    /// applied to the migrated snapshot. At a version with no step they stay as they are.
    fn event_migrations() -> Migrations {
        Migrations::new()
    }
}
