//! Savekeep's file format: any serde type to JSON or binary and back, matched by field name.
//!
//! This crate turns values into bytes and knows nothing of where they are kept. Games usually
//! depend on `savekeep` instead, which adds slots, history and durable storage.
//!
//! ```
//! use savekeep_format::{Codec, Save};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Before { gold: u32, level: u32 }
//! impl Save for Before {}
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct After { level: u32, gold: u64 }
//! impl Save for After {}
//!
//! let bytes = savekeep_format::to_bytes(&Before { gold: 50, level: 2 }, Codec::Binary)?;
//! let after: After = savekeep_format::from_bytes(bytes)?;
//! assert_eq!((after.gold, after.level), (50, 2));
//! # Ok::<(), savekeep_format::Error>(())
//! ```
//!
//! [`Schema`] does the same with options and a report. [`SaveFile`] reads, converts, imports and
//! shares a save without its types.

mod data;
mod edit;
mod error;
mod file;
mod json;
mod migrate;
mod options;
mod path;
mod plain;
mod save;
mod schema;
mod share;
mod value;

use serde::de::DeserializeOwned;

pub use edit::Change;
pub use error::{Error, FieldError, TooLarge, TooNew, WrongKind};
pub use file::{Encoded, EncodedEvent, EventChain, Header, SaveFile};
pub use migrate::Migrations;
pub use options::{Codec, Options};
pub use save::{Replay, Save};
pub use schema::{Decoded, Schema};
pub use value::Value;

/// Writes `state` as a save, given a [`Codec`] or full [`Options`].
pub fn to_bytes<T: Save + DeserializeOwned>(
    state: &T,
    options: impl Into<Options>,
) -> Result<Vec<u8>, Error> {
    Ok(Schema::new()?.encode(state, &options.into())?.bytes)
}

/// Reads a save in either codec, migrating it if it is old.
pub fn from_bytes<T: Save + DeserializeOwned>(bytes: impl Into<Vec<u8>>) -> Result<T, Error> {
    let file = SaveFile::parse(bytes.into(), &Options::default())?;
    Ok(Schema::new()?.decode(&file)?.state)
}
