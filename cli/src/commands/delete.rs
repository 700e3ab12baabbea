use savekeep::{EntryId, Error};
use serde_json::json;

use super::slot_name;
use crate::failure::{Failure, Result};
use crate::store::Store;
use crate::{output, source, words};

/// Remove a slot with its history and kept copies, for good
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep delete main
  savekeep delete main --revision conflict-3fa9c1d2 --yes")]
pub struct Delete {
    /// The slot
    slot: String,
    /// Remove only this kept copy or damaged revision
    #[arg(long, short)]
    revision: Option<EntryId>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Delete {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let (slot, saves) = (slot_name(&self.slot)?, store.open()?);
        if !saves.names()?.contains(&slot) {
            return Err(source::empty(&saves, &slot)?);
        }
        let history = saves.history(slot.as_str())?;
        let what = match self.revision.clone() {
            None => {
                let copies = words::count(history.len(), "save");
                format!("slot `{slot}` and the {copies} in its history")
            }
            Some(id) if history.iter().any(|entry| entry.id == id) => {
                format!("{} of slot `{slot}`", id.describe())
            }
            entry => return Err(Error::NotFound { slot, entry }.into()),
        };
        let question = format!("Delete {what}, from {}?", store.name());
        if !self.yes && !output::confirm(&question, false) {
            return Err(Failure::new(
                "nothing was deleted",
                "answer y, or add --yes",
            ));
        }
        match &self.revision {
            None => saves.delete(slot.as_str())?,
            Some(id) => saves
                .discard(slot.as_str(), id)
                .map_err(|error| match error {
                    Error::NotFound { .. } => Failure::new(
                        format!("{what} is intact, and only a damaged revision can be deleted"),
                        "old revisions are thinned out as the game saves",
                    ),
                    other => other.into(),
                })?,
        }
        if json {
            let revision = self.revision.map(|id| id.to_string());
            let report = json!({"slot": slot.as_str(), "revision": revision, "deleted": true});
            return Ok(output::json(&report)?);
        }
        Ok(output::line(format!("Deleted {what}."))?)
    }
}
