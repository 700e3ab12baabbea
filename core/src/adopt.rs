//! Takes over the saves that a game wrote before it used Savekeep.

use savekeep_format::{Save, SaveFile};
use serde::de::DeserializeOwned;

use crate::baseline::Baseline;
use crate::storage::Commit;
use crate::{Error, Notice, Slot, shelf};

impl<T: Save + DeserializeOwned> Slot<T> {
    /// Fills an empty slot from a save that the game wrote with plain serde_json, through its
    /// migrations, and says whether it did. A slot that has a save is left alone, and a deleted one
    /// does not take the same JSON again.
    ///
    /// The version is `version`, or else the JSON's `save_version` or `version`, or else 1.
    pub fn adopt_json(&mut self, json: &[u8], version: Option<u32>) -> Result<bool, Error> {
        let mark = shelf::adoption_mark(json);
        if self.place.blobs()?.iter().any(|(name, _)| *name == mark) {
            return Ok(false);
        }
        // A history alone may be what a crash left of an earlier adoption.
        let is_empty = self.place.head_start(0)?.is_none();
        if is_empty {
            let state = self.read_json(json, version)?;
            self.resume(Baseline::new(None));
            self.save(&state)?;
        }
        // After the save, so that a crash between the two loses nothing: the next call marks it.
        let marked = self.place.commit(Commit {
            put: &[(mark, &[])],
            ..Commit::default()
        });
        if let Err(error) = marked {
            // A full disk must not keep the game from loading the save that it has.
            log::warn!("{error}");
        }
        Ok(is_empty)
    }

    fn read_json(&self, json: &[u8], version: Option<u32>) -> Result<T, Error> {
        let mut decoded = SaveFile::from_serde_json(json, version, &self.saves().options())
            .and_then(|file| self.schema.decode(&file))
            .map_err(|error| self.place.error(error))?;
        // It was read, as the version.
        decoded.unread.retain(|field| field != "save_version");
        if !decoded.unread.is_empty() {
            log::warn!("slot `{}`: {}", self.name(), Notice::Unread(decoded.unread));
        }
        Ok(decoded.state)
    }
}
