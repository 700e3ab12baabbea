//! Game saves that survive crashes, patches, full disks and second windows.
//!
//! ```no_run
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Default, Serialize, Deserialize)]
//! struct Progress { stage: u32, gold: u64 }
//!
//! impl savekeep::Save for Progress {}
//!
//! fn main() -> Result<(), savekeep::Error> {
//!     let saves = savekeep::open("my-game")?; // the platform's folder for it
//!     let mut slot = saves.slot::<Progress>("main")?;
//!     let mut progress = slot.load()?.unwrap_or_default();
//!     progress.gold += 5;
//!     slot.save(&progress)?;
//!     Ok(())
//! }
//! ```
//!
//! | to | see |
//! |---|---|
//! | version, validate or describe a state | [`Save`], [`Migrations`] |
//! | load, save, start over, keep checkpoints | [`Slot`] |
//! | build a menu, copy, delete, roll back | [`Saves`] |
//! | save without holding up a frame | [`Autosave`] |
//! | make each change durable | [`Replay`], [`EventLog`] |
//! | use SQLite or another backend | [`open_with`], [`storage`] |
//! | test that old saves still load | [`testing`] |

mod autosave;
mod background;
#[cfg(target_os = "unknown")]
mod browser;
mod clock;
mod event_log;
#[cfg(all(feature = "fs", not(target_os = "unknown")))]
mod folder;
pub mod testing;

pub use autosave::{Autosave, AutosaveStatus};
#[cfg(target_os = "unknown")]
pub use browser::open;
pub use event_log::EventLog;
#[cfg(all(feature = "fs", not(target_os = "unknown")))]
pub use folder::{folder_for, open, open_in};
pub use savekeep_core::{
    Codec, Condition, CopyOptions, Entry, EntryId, Error, Header, Health, Migrations, Notice,
    Reason, Replay, Report, Save, SaveFile, Saves, Slot, SlotInfo, Value, Verdict, format,
};

/// The backends, and the trait for writing another.
pub mod storage {
    pub use savekeep_core::storage::*;
    #[cfg(all(feature = "fs", not(target_os = "unknown")))]
    pub use savekeep_fs::FsStorage;
    #[cfg(feature = "postgres")]
    pub use savekeep_postgres::{PoolLimits, PostgresPool, PostgresStorage};
    #[cfg(feature = "sqlite")]
    pub use savekeep_sqlite::SqliteStorage;
    #[cfg(target_os = "unknown")]
    pub use savekeep_web::{KeyValue, LocalStorage, WebStorage};
}

/// Opens the saves in any storage.
///
/// ```
/// let saves = savekeep::open_with(savekeep::storage::MemoryStorage::default());
/// assert!(saves.list()?.is_empty());
/// # Ok::<(), savekeep::Error>(())
/// ```
pub fn open_with(storage: impl storage::Storage + 'static) -> Saves {
    Saves::new(storage, clock::now)
}
