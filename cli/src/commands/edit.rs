use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use savekeep::storage::SlotName;
use savekeep::{SaveFile, Saves};
use serde_json::json;

use super::{report_revision, slot_name};
use crate::failure::{Failure, Result};
use crate::source::{self, Source};
use crate::store::Store;
use crate::{output, words};

/// Change a save's data as JSON in $EDITOR, and store it as a new revision
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep edit main
  EDITOR='code --wait' savekeep edit main")]
pub struct Edit {
    /// The slot
    slot: String,
    /// Start from the text of an edit that could not be stored
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
}

impl Edit {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let (slot, saves) = (slot_name(&self.slot)?, store.open()?);
        let source = Source::in_slot(&saves, &slot, None)?;
        let text = output::progress("Printing", |_| {
            source.file.to_editable_json(&saves.options())
        });
        let text = text.map_err(|error| source.failure(error))?;
        let text = (output::escape_lines(&text) + "\n").into_owned();

        let create = |error| Failure::new(format!("cannot make a draft: {error}"), "check TMPDIR");
        let folder = tempfile::TempDir::with_prefix("savekeep-").map_err(create)?;
        let draft = folder.path().join(format!("{slot}.json"));
        match &self.resume {
            None => source::write(&draft, text.as_bytes())?,
            Some(earlier) => source::write(&draft, &source::read(earlier)?)?,
        }

        match edit(&saves, &slot, &source.file, &draft) {
            Ok(true) => report_revision(store, &saves, &slot, "Stored the edit", json),
            Ok(false) => {
                output::note("nothing changed; an editor that returns at once needs its --wait");
                let report = json!({"slot": slot.as_str(), "revision": null, "previous": null});
                Ok(if json { output::json(&report) } else { Ok(()) }?)
            }
            Err(Failure::Error { message, .. })
                if fs::read(&draft).is_ok_and(|now| now != text.as_bytes()) =>
            {
                let _ = folder.keep();
                let hint = "your text is kept; to go on from it, in place of the slot's save";
                let command = format!("edit {slot} --resume {}", words::quoted(draft));
                Err(Failure::try_running(message, hint, command))
            }
            Err(failure) => Err(failure),
        }
    }
}

/// Says whether the draft changed anything, and so was stored.
fn edit(saves: &Saves, slot: &SlotName, old: &SaveFile, draft: &Path) -> Result<bool> {
    let new = loop {
        run_editor(draft)?;
        let text = source::read(draft)?;
        match output::progress("Reading", |_| old.with_edited_json(&text, &saves.options())) {
            Ok(new) => break new,
            Err(error) => {
                let again = io::stdin().is_terminal() && {
                    output::error(&error);
                    output::confirm("Edit it again?", true)
                };
                if !again {
                    return Err(Failure::in_save("the edit was not stored", error));
                }
            }
        }
    };
    output::progress(format!("Writing {slot}"), |_| {
        // As text, because to some games the order of keys matters.
        let text = |file: &SaveFile| file.to_editable_json(&saves.options());
        let changed = text(old) != text(&new);
        if changed {
            saves.revise(slot.as_str(), old, &new)?;
        }
        Ok(changed)
    })
}

fn run_editor(draft: &Path) -> Result {
    let chosen = ["EDITOR", "VISUAL"].into_iter().flat_map(env::var);
    let fallback = if cfg!(windows) { "notepad" } else { "vi" };
    let mut editors = chosen.filter(|editor| !editor.trim().is_empty());
    let editor = editors.next().unwrap_or(fallback.into());
    let words = match shlex::split(&editor) {
        Some(words) if !words.is_empty() && !Path::new(&editor).is_file() => words,
        _ => vec![editor.clone()],
    };
    let problem = match Command::new(&words[0])
        .args(&words[1..])
        .arg(draft)
        .status()
    {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => format!("the editor `{editor}` failed ({status})"),
        Err(error) => format!("cannot start the editor `{editor}`: {error}"),
    };
    Err(Failure::new(problem, "set EDITOR to an editor's command"))
}
