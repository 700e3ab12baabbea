use std::path::{Path, PathBuf};

use savekeep::EntryId;
use savekeep::format::Change;
use savekeep::storage::SlotName;
use serde::Serialize;
use serde_json::value::RawValue;

use super::revisions;
use crate::failure::{Failure, Result};
use crate::output::{self, BAD, GOOD, Span, plain, span};
use crate::source::{self, Source};
use crate::store::Store;
use crate::words;

/// Print what changed between two saves, by default the last two revisions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep diff main                     the revision before, to the current save
  savekeep diff main 8                   revision 8, to the current save
  savekeep diff main checkpoint-boss 12  a kept copy, to revision 12
  savekeep diff main from-a-player.sav   the current save, to a file
  savekeep diff monday.sav tuesday.sav")]
pub struct Diff {
    /// A slot, or a save file
    #[arg(value_name = "SLOT|FILE")]
    save: PathBuf,
    /// A revision, a kept copy or a file; after a file, a slot or a file
    a: Option<PathBuf>,
    /// A revision, a kept copy or a file [default: the current save]
    b: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    from: &'a str,
    to: &'a str,
    events_not_compared: usize,
    changes: Vec<ChangeReport>,
}

/// An absent side is left out, since `null` is a value.
#[derive(Serialize)]
struct ChangeReport {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Box<RawValue>>,
}

impl Diff {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let [old, new] = match (source::as_slot(&self.save), &self.a, &self.b) {
            (Some(slot), ..) => self.sides_in(store, &slot)?,
            (None, Some(other), None) => {
                let file = Source::loose(&self.save)?;
                [file, Source::open(store, other, None)?]
            }
            (None, ..) => {
                let message = format!("{} is not a slot", self.save.display());
                let hint = "after a file, name one other file or slot to compare it with";
                return Err(Failure::new(message, hint));
            }
        };
        let changes = output::progress("Comparing", |_| old.file.diff(&new.file));
        let changes = changes.map_err(|error| new.failure(error))?;
        note_what_is_not_compared(&old, &new);
        if json {
            let changes = changes.into_iter().map(|change| ChangeReport {
                path: change.path,
                before: change.before.map(words::raw),
                after: change.after.map(words::raw),
            });
            return Ok(output::json(&Report {
                from: &old.name,
                to: &new.name,
                events_not_compared: old.file.events().len() + new.file.events().len(),
                changes: changes.collect(),
            })?);
        }
        output::lines(changes.iter().map(line))?;
        let count = words::count(changes.len(), "change");
        output::note(format!("{count} from {} to {}", old.name, new.name));
        Ok(())
    }

    fn sides_in(&self, store: &Store, slot: &SlotName) -> Result<[Source; 2]> {
        let saves = store.open()?;
        let read = |id: Option<&EntryId>| {
            let source = Source::in_slot(&saves, slot, id)?;
            let id = id.cloned().or(source.recovered_from.clone());
            let name = id
                .as_ref()
                .map_or("the current save".into(), EntryId::describe);
            Ok(Source { name, ..source })
        };
        let side =
            |word: &Path| as_entry(word).map_or_else(|| Source::loose(word), |id| read(Some(&id)));
        Ok(match (&self.a, &self.b) {
            (Some(a), Some(b)) => [side(a)?, side(b)?],
            (Some(a), None) if as_entry(a).is_some() => [side(a)?, read(None)?],
            (Some(file), None) => [read(None)?, side(file)?],
            (None, _) => {
                let current = read(None)?;
                let newest = match current.recovered_from {
                    Some(EntryId::Revision(number)) => number,
                    _ => saves.current_revision(slot.as_str())?.unwrap_or(u64::MAX),
                };
                let mut numbers = revisions(&saves, slot)?.into_iter().map(|it| it.0);
                let Some(before) = numbers.find(|number| *number < newest) else {
                    let message = format!("slot `{slot}` has no earlier revision to compare with");
                    let command = format!("diff {slot} FILE");
                    return Err(Failure::try_running(message, "name a file", command));
                };
                [read(Some(&EntryId::Revision(before)))?, current]
            }
        })
    }
}

/// The entry that a word names, unless it has a character that only a file's name can have.
fn as_entry(word: &Path) -> Option<EntryId> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let word = word
        .to_str()
        .filter(|word| *word != "-" && word.chars().all(plain));
    word?.parse().ok()
}

fn note_what_is_not_compared(old: &Source, new: &Source) {
    for Source { name, file, .. } in [old, new] {
        if let events @ 1.. = file.events().len() {
            let events = words::count(events, "event");
            output::note(format!(
                "{name} has {events} that only the game can replay, so this compares its last \
                 snapshot, not its current state"
            ));
        }
    }
    let (old, new) = (old.file.header(), new.file.header());
    if old.version != new.version {
        let (old, new) = (old.version, new.version);
        output::note(format!("the save version goes from {old} to {new}"));
    }
    if let (Some(old), Some(new)) = (&old.kind, &new.kind)
        && old != new
    {
        output::note(format!("the kind goes from {old:?} to {new:?}"));
    }
}

fn line(change: &Change) -> [Span; 4] {
    let side = |style, json: &Option<String>| match json {
        Some(json) => span(style, words::shortened(json, 200)),
        None => plain("(none)"),
    };
    let path = if change.path.is_empty() {
        "."
    } else {
        &change.path
    };
    [
        plain(format!("{path}: ")),
        side(BAD, &change.before),
        plain(" -> "),
        side(GOOD, &change.after),
    ]
}
