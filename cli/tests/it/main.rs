//! Runs the built command as a user would.

mod pairs;
mod sandbox;
