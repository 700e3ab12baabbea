use savekeep::{CopyOptions, Error};
use serde_json::json;

use super::slot_name;
use crate::failure::{Failure, Result};
use crate::output::{self, BAD, GOOD, plain, span};
use crate::store::{Store, Target};
use crate::{source, words};

/// Copy slots to another store, with their history, kept copies and events
///
/// With --format, each save is converted. What was written is read back and compared. A copy that
/// was interrupted can be run again.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep --game my-game copy --to-backend sqlite --to-store saves.db
  savekeep --store saves.db copy main --to-store readable --format json
  savekeep --game my-game copy --to-store postgres://game@localhost/saves --to-player ann")]
pub struct Copy {
    /// The slots to copy [default: all]
    #[arg(value_name = "SLOT")]
    slots: Vec<String>,
    #[command(flatten)]
    target: Target,
    /// Replace slots that are in use there. Each one's save becomes a kept copy; its revisions go
    #[arg(long)]
    overwrite: bool,
}

impl Copy {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let (store, other) = store.and(self.target);
        let (saves, target) = (store.open()?, other.open()?);
        let mut slots = saves.names()?;
        if !self.slots.is_empty() {
            let asked = self.slots.iter().map(|slot| slot_name(slot));
            let asked: Vec<_> = asked.collect::<Result<_>>()?;
            if let Some(absent) = asked.iter().find(|slot| !slots.contains(slot)) {
                return Err(source::empty(&saves, absent)?);
            }
            slots.retain(|slot| asked.contains(slot));
        } else if slots.is_empty() {
            let message = format!("there are no saves in {}", store.name());
            return Err(Failure::new(
                message,
                "name the source with --store or --game",
            ));
        }
        // A target that cannot be used is one error, not one for each slot.
        let unusable = |error| Failure::new(error, "check the store that --to-store names");
        target.names().map_err(unusable)?;

        let options = CopyOptions {
            codec: store.codec(),
            overwrite: self.overwrite,
        };
        let results = slots.iter().zip(1..).map(|(slot, number)| {
            let label = format!("Copying {slot} ({number} of {})", slots.len());
            output::progress(label, |advance| {
                saves.copy_to(slot.as_str(), &target, options, advance)
            })
        });
        let results: Vec<_> = results.collect();
        let outcomes = slots.iter().zip(&results).map(|(slot, result)| {
            let outcome = match result {
                Ok(true) => span(GOOD, "copied"),
                Ok(false) => plain("already there"),
                Err(Error::Occupied { .. }) => span(BAD, "in use there"),
                Err(error) => span(BAD, format!("failed: {error}")),
            };
            [plain(slot), outcome]
        });
        let printed = if json {
            let report =
                |[slot, outcome]: [output::Span; 2]| json!({"slot": slot.1, "outcome": outcome.1});
            output::json(&outcomes.map(report).collect::<Vec<_>>())
        } else {
            output::table(None, outcomes.collect())
        };
        if self.slots.is_empty() {
            for stray in saves.strays()? {
                output::note(format!("{stray} is in no slot, so it was not copied"));
            }
        }

        let errors: Vec<_> = results.into_iter().filter_map(Result::err).collect();
        if errors.is_empty() {
            return Ok(printed?);
        }
        let hint = match errors.iter().all(|it| matches!(it, Error::Occupied { .. })) {
            true => "to replace what is there, add --overwrite",
            false => "remove the cause and run this again; it skips what is already there",
        };
        let failed = words::count(errors.len(), "slot");
        let message = format!("could not copy {failed} to {}", other.name());
        Err(Failure::new(message, hint))
    }
}
