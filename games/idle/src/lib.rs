//! An idle game, and an example of saving by snapshots: [`Game`] holds the rules, [`IdleSave`] is
//! what gets saved, and [`Session`] joins them to a slot with autosave and time away.

mod rules;
mod save;
mod session;
#[cfg(feature = "terminal")]
mod terminal;
mod words;

pub use rules::{Game, Purchase};
pub use save::IdleSave;
pub use session::{News, Session};
#[cfg(feature = "terminal")]
pub use terminal::{play, play_lines};
pub use words::{Absence, grouped, span};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/browser.md")]
struct BrowserGuide;

/// Why the game stopped, or could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Loading or saving failed.
    #[error(transparent)]
    Save(#[from] savekeep::Error),
    /// Another writer changed the slot, so this game went into a kept copy.
    #[error(
        "another window or program has saved to slot {slot:?}, so this game stopped; \
         its progress is kept in the slot's history as {kept_as}"
    )]
    Displaced {
        /// The slot that both were playing.
        slot: String,
        /// The entry to roll back to, to go on from this game instead.
        kept_as: savekeep::EntryId,
    },
    /// The input could not be read or the screen set up. The game was saved.
    #[error("cannot use the terminal or input: {0}")]
    Terminal(#[from] std::io::Error),
}
