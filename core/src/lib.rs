//! Savekeep's slots, history and recovery, on any storage.
//!
//! This crate touches no files, threads or clocks: it is given a [`Storage`](storage::Storage) and
//! a clock. Games usually depend on `savekeep` instead, which supplies both.
//!
//! ```
//! use savekeep_core::storage::MemoryStorage;
//! use savekeep_core::{Error, Save, Saves};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Gold(u64);
//! impl Save for Gold {}
//!
//! let saves = Saves::new(MemoryStorage::default(), std::time::SystemTime::now);
//! let (mut first, mut second) = (saves.slot("main")?, saves.slot("main")?);
//! first.save(&Gold(5))?;
//! second.load()?;
//! first.save(&Gold(6))?;
//! assert!(matches!(second.save(&Gold(7)), Err(Error::Conflict { .. })));
//! # Ok::<(), Error>(())
//! ```

pub mod storage;

mod adopt;
mod baseline;
mod copy;
mod entry;
mod error;
mod events;
mod listing;
mod manage;
mod place;
mod recover;
mod report;
mod retention;
mod saves;
mod shelf;
mod slot;
mod verify;
mod write;

pub use copy::CopyOptions;
pub use entry::{Entry, EntryId, Reason};
pub use error::Error;
pub use listing::{Health, SlotInfo};
pub use report::{Notice, Report};
pub use savekeep_format as format;
pub use savekeep_format::{Codec, Header, Migrations, Replay, Save, SaveFile, Value};
pub use saves::Saves;
pub use slot::Slot;
pub use verify::{Condition, Verdict};
