use std::marker::PhantomData;

use bevy_ecs::message::Message;
use savekeep::{EntryId, Error, Report};

use crate::SaveResource;

/// Asks the plugin that keeps `T` for something. Requests run in order at the end of the frame,
/// and a [`SaveMessage`] tells how each ended.
#[derive(Message, Debug, Clone)]
pub struct SaveRequest<T: SaveResource>(pub(crate) Action, PhantomData<fn() -> T>);

#[derive(Debug, Clone)]
pub(crate) enum Action {
    Save,
    SaveAs(String),
    Load(Option<String>),
    NewGame(String),
    Close,
}

impl<T: SaveResource> SaveRequest<T> {
    /// Saves now, changed or not, in the background.
    pub fn save() -> Self {
        Self(Action::Save, PhantomData)
    }

    /// Saves over `slot`, which keeps a copy of what it held, and continues there.
    pub fn save_as(slot: impl Into<String>) -> Self {
        Self(Action::SaveAs(slot.into()), PhantomData)
    }

    /// Loads the current slot, and gives up any changes since its last save.
    pub fn load() -> Self {
        Self(Action::Load(None), PhantomData)
    }

    /// Loads `slot` and continues there. Leaving another slot autosaves it first. If either step
    /// fails, the game stays as it was.
    pub fn load_slot(slot: impl Into<String>) -> Self {
        Self(Action::Load(Some(slot.into())), PhantomData)
    }

    /// Starts a new game over `slot`, which keeps a copy of what it held.
    pub fn new_game(slot: impl Into<String>) -> Self {
        Self(Action::NewGame(slot.into()), PhantomData)
    }

    /// Autosaves, and then saves nothing more until a slot is opened. Send it when going back to
    /// the menu, no later than the frame before the world is cleared.
    pub fn close() -> Self {
        Self(Action::Close, PhantomData)
    }
}

/// How a load or a save of `T` ended. Failures and notices also go to the log.
#[derive(Message, Debug, Clone)]
pub struct SaveMessage<T: SaveResource> {
    /// The slot that it is about.
    pub slot: String,
    /// What happened.
    pub outcome: Outcome,
    pub(crate) resource: PhantomData<fn() -> T>,
}

/// What happened to a slot.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Outcome {
    /// The resource now holds the save. The report has notices for the player, and the time away.
    Loaded(Report),
    /// The resource now holds a new game, because the slot was empty or one was asked for.
    Started(Report),
    /// The slot and the resource are as they were, and nothing will be saved over what failed.
    LoadFailed(Error),
    /// The resource is durable, as of the last request or autosave.
    Saved,
    /// The old save stays. If [`Error::is_passing`], an autosave or [`SaveRequest::save`] is tried
    /// again, and `Saved` follows once it works.
    SaveFailed(Error),
    /// Another window has taken the slot. Until the next load, saves go to a copy in its history.
    Conflict {
        /// The copy that holds this game's newest save.
        kept_as: EntryId,
    },
    /// No slot is open any more.
    Closed,
}
