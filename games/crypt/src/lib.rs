//! A short text adventure, and an example of a save made of events, with slots and a checkpoint.
//!
//! [`Game`] holds the rules and does no I/O. [`Journal`] is what gets saved. [`play`] joins them
//! to a store and a terminal.
//!
//! ```
//! use savekeep_crypt::{Game, Journal};
//!
//! let mut game = Game::resume(Journal::default());
//! for line in ["save", "east", "in", "restore"] {
//!     game.run(&line.parse()?);
//! }
//! assert_eq!(game.engine().room().name, "Clearing");
//! # Ok::<(), String>(())
//! ```

mod command;
mod console;
mod engine;
mod game;
mod journal;
mod menu;
mod session;

pub use command::{Action, Command};
pub use console::Console;
pub use engine::{Engine, Event};
pub use game::{Game, Next, Reply};
pub use journal::Journal;
pub use session::{play, play_on};

/// Why the game stopped, or could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Loading failed, or the save on leaving did.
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
    /// The input could not be read or the output written. The game was saved.
    #[error("cannot use the terminal or input: {0}")]
    Terminal(#[from] std::io::Error),
}
