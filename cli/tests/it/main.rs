//! Runs the built command as a user would.

#[cfg(feature = "games")]
mod crypt;
mod habits;
#[cfg(feature = "games")]
mod idle;
#[cfg(feature = "games")]
mod mud;
mod pairs;
#[cfg(all(unix, feature = "games", feature = "postgres"))]
mod postgres;
mod quest;
mod sandbox;
#[cfg(unix)]
mod transcripts;
