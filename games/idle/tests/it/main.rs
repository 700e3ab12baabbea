//! The idle game's rules, its save, its clock and its line mode.

#[cfg(feature = "terminal")]
mod lines;
mod rules;
mod save;
mod session;
