//! What a game asks of the plugin, and what it is told.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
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
    CloseWithoutSaving,
    Delete(String),
}

impl Action {
    /// The slot that it names, if it is not about the current one.
    pub fn slot(&self) -> Option<&str> {
        match self {
            Self::SaveAs(slot) | Self::NewGame(slot) | Self::Delete(slot) => Some(slot),
            Self::Load(slot) => slot.as_deref(),
            Self::Save | Self::Close | Self::CloseWithoutSaving => None,
        }
    }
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

    /// Loads the current slot, and gives up any changes since its last save. It fails while that
    /// save waits for another try.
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

    /// Autosaves, and then saves nothing more until a slot is opened. If the save fails, the slot
    /// stays open: wait for [`Outcome::Closed`] before clearing the world for a menu.
    pub fn close() -> Self {
        Self(Action::Close, PhantomData)
    }

    /// Closes with no autosave, and cannot fail. A save that is waiting gets one last try.
    pub fn close_without_saving() -> Self {
        Self(Action::CloseWithoutSaving, PhantomData)
    }

    /// Deletes `slot` and its history. If it is the open slot, that also closes it.
    pub fn delete(slot: impl Into<String>) -> Self {
        Self(Action::Delete(slot.into()), PhantomData)
    }
}

/// How a request or an autosave of `T` ended. Failures and notices also go to the log.
#[derive(Message, Debug, Clone)]
pub struct SaveMessage<T: SaveResource> {
    /// The slot that it is about.
    pub slot: String,
    /// What happened.
    pub outcome: Outcome,
    resource: PhantomData<fn() -> T>,
}

impl<T: SaveResource> SaveMessage<T> {
    pub(crate) fn send(world: &mut World, slot: &str, outcome: Outcome) {
        match &outcome {
            Outcome::Loaded(report) | Outcome::Started(report) => {
                (report.notices.iter()).for_each(|notice| log::warn!("slot `{slot}`: {notice}"));
            }
            Outcome::LoadFailed(error)
            | Outcome::SaveFailed(error)
            | Outcome::CloseFailed(error)
            | Outcome::DeleteFailed(error) => log::error!("{error}"),
            Outcome::Conflict { kept_as } => {
                log::error!(
                    "another window has taken slot `{slot}`: this game is kept as `{kept_as}`"
                );
            }
            Outcome::Saved | Outcome::Closed | Outcome::Deleted => {}
        }
        world.write_message(Self {
            slot: slot.to_owned(),
            outcome,
            resource: PhantomData,
        });
    }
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
    /// The state could not be saved, so the slot is still open.
    CloseFailed(Error),
    /// The slot is empty, and not open.
    Deleted,
    /// The slot may still hold its save. If it was open, it still is.
    DeleteFailed(Error),
}
