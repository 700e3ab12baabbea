//! The crypt's rules, and the game on a store.

mod rules;
mod slots;

/// A way to win.
const WALKTHROUGH: &str = include_str!("../../walkthrough.txt");
