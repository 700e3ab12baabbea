use savekeep::{Entry, EntryId, Header};
use serde::Serialize;

use super::slot_name;
use crate::failure::Result;
use crate::output::{self, BAD, GOOD, Span, plain, span};
use crate::source;
use crate::store::Store;
use crate::words::{self, HeaderReport};

/// List a slot's revisions, newest first, and then its kept copies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  savekeep history main")]
pub struct History {
    /// The slot
    slot: String,
}

#[derive(Serialize)]
struct EntryReport<'a> {
    id: String,
    current: bool,
    kept_because: Option<&'static str>,
    size: u64,
    header: Option<HeaderReport<'a>>,
}

impl History {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let (slot, saves) = (slot_name(&self.slot)?, store.open()?);
        let mut entries = saves.history(slot.as_str())?;
        entries.reverse();
        entries.sort_by_key(|entry| entry.reason.is_some());
        if entries.is_empty() && !saves.names()?.contains(&slot) {
            return Err(source::empty(&saves, &slot)?);
        }
        let current = saves.current_revision(slot.as_str())?;
        let is_current = |entry: &Entry| current.map(EntryId::Revision).as_ref() == Some(&entry.id);
        if json {
            let entries = entries.iter().map(|entry| EntryReport {
                id: entry.id.to_string(),
                current: is_current(entry),
                kept_because: entry.reason.map(|reason| reason.word()),
                size: entry.size,
                header: entry.header.as_ref().map(Into::into),
            });
            return Ok(output::json(&entries.collect::<Vec<_>>())?);
        }

        if entries.is_empty() {
            output::note(format!("slot `{slot}` has a save, but no history yet"));
            return Ok(());
        }
        let titles = [
            "REVISION", "VERSION", "SAVED", "PLAYED", "SIZE", "SUMMARY", "NOTE",
        ];
        let rows = entries.iter().map(|entry| row(entry, is_current(entry)));
        output::table(Some(titles), rows.collect())?;
        if current.is_none() {
            output::note(format!(
                "the current save is missing, damaged, edited or from elsewhere: {}",
                store.command(&format!("verify {slot}"))
            ));
        }
        Ok(())
    }
}

fn row(entry: &Entry, is_current: bool) -> [Span; 7] {
    let header = entry.header.as_ref();
    let field = |get: fn(&Header) -> String| plain(header.map_or(String::new(), get));
    let note = match (entry.reason, header) {
        (Some(reason), _) => plain(reason),
        (None, None) => span(BAD, "unreadable"),
        (None, Some(header)) if header.edited && is_current => span(GOOD, "current, edited"),
        (None, Some(header)) if header.edited => plain("edited"),
        (None, Some(_)) => span(GOOD, if is_current { "current" } else { "" }),
    };
    [
        plain(&entry.id),
        field(|header| header.version.to_string()),
        field(|header| words::age(header.saved_at)),
        field(|header| words::played(header.played)),
        plain(words::size(entry.size)),
        field(words::about),
        note,
    ]
}
