//! One file a command. The comment on its arguments is its help.

mod completions;
mod copy;
mod delete;
mod diff;
mod edit;
mod export;
#[cfg(feature = "games")]
mod games;
mod history;
mod import;
mod list;
mod rollback;
mod show;
mod verify;

use clap::Subcommand;
use savekeep::storage::SlotName;
use savekeep::{Entry, EntryId, Error, Saves};
use serde_json::json;

use crate::failure::Result;
use crate::output;
use crate::store::Store;

#[derive(Subcommand)]
pub enum Command {
    List(list::List),
    Show(show::Show),
    Import(import::Import),
    Export(export::Export),
    History(history::History),
    Diff(diff::Diff),
    Rollback(rollback::Rollback),
    Verify(verify::Verify),
    Edit(edit::Edit),
    Copy(copy::Copy),
    Delete(delete::Delete),
    Completions(completions::Completions),
    #[cfg(feature = "games")]
    #[command(flatten)]
    Game(games::Game),
}

impl Command {
    pub fn run(self, store: &Store, json: bool) -> Result {
        match self {
            Self::List(list) => list.run(store, json),
            Self::Show(show) => show.run(store, json),
            Self::Import(import) => import.run(store, json),
            Self::Export(export) => export.run(store),
            Self::History(history) => history.run(store, json),
            Self::Diff(diff) => diff.run(store, json),
            Self::Rollback(rollback) => rollback.run(store, json),
            Self::Verify(verify) => verify.run(store, json),
            Self::Edit(edit) => edit.run(store, json),
            Self::Copy(copy) => copy.run(store, json),
            Self::Delete(delete) => delete.run(store, json),
            Self::Completions(completions) => completions.run(),
            #[cfg(feature = "games")]
            Self::Game(game) => game.run(store),
        }
    }
}

/// Not left to clap, because a bad name is bad input (status 1) rather than wrong usage.
fn slot_name(word: &str) -> Result<SlotName> {
    Ok(word.parse().map_err(Error::BadName)?)
}

/// The slot's revisions with their numbers, newest first.
fn revisions(saves: &Saves, slot: &SlotName) -> Result<Vec<(u64, Entry)>> {
    let history = saves.history(slot.as_str())?.into_iter().rev();
    let numbered = history.filter_map(|entry| match entry.id {
        EntryId::Revision(number) => Some((number, entry)),
        EntryId::Kept(_) => None,
    });
    Ok(numbered.collect())
}

/// Reports the revision that a command has just made, and how to go back.
fn report_revision(store: &Store, saves: &Saves, slot: &SlotName, did: &str, json: bool) -> Result {
    let revisions = revisions(saves, slot)?;
    let number = |age: usize| revisions.get(age).map(|(number, _)| *number);
    if json {
        let report = json!({"slot": slot.as_str(), "revision": number(0), "previous": number(1)});
        return Ok(output::json(&report)?);
    }
    output::line(match number(0) {
        Some(revision) => format!("{did} as revision {revision} of slot `{slot}`."),
        None => format!("{did} in slot `{slot}`."),
    })?;
    let [(_, new), (previous, old), ..] = &revisions[..] else {
        return Ok(());
    };
    let kind = |entry: &Entry| entry.header.as_ref()?.kind.clone();
    if let Some((old, new)) = kind(old).zip(kind(new)).filter(|(old, new)| old != new) {
        output::note(format!(
            "the slot held a save of kind {old:?}, and now holds {new:?}"
        ));
    }
    if (&old.header, old.size) != (&new.header, new.size) {
        let command = store.command(&format!("rollback {slot} {previous}"));
        output::hint(format!("to go back: {command}"));
    }
    Ok(())
}
