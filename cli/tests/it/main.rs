//! Runs the built command as a user would.

#[cfg(feature = "games")]
mod crypt;
#[cfg(feature = "games")]
mod mud;
mod pairs;
mod sandbox;
