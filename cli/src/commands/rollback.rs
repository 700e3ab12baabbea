use savekeep::EntryId;

use super::{report_revision, slot_name};
use crate::failure::Result;
use crate::store::Store;
use crate::{output, source};

/// Make an old revision or a kept copy the current save, as a new revision
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep rollback main 12
  savekeep rollback main checkpoint-boss")]
pub struct Rollback {
    /// The slot
    slot: String,
    /// A revision or a kept copy, as `history` lists them
    revision: EntryId,
}

impl Rollback {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let (slot, saves) = (slot_name(&self.slot)?, store.open()?);
        let label = format!("Writing {slot}");
        output::progress(label, |_| saves.rollback(slot.as_str(), &self.revision))
            .map_err(|error| source::entry_failure(&self.revision, error))?;
        let did = format!("Restored {}", self.revision.describe());
        report_revision(store, &saves, &slot, &did, json)
    }
}
