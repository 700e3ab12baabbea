//! Reading the save that an argument names: a slot's, or a loose file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use savekeep::format::{self, Options, TooLarge};
use savekeep::storage::SlotName;
use savekeep::{EntryId, Error, Notice, SaveFile, Saves};

use crate::failure::{Failure, Result};
use crate::output;
use crate::store::Store;

/// A save, and what to call it.
pub struct Source {
    pub name: String,
    pub file: SaveFile,
    /// The copy that stands in for a damaged save.
    pub recovered_from: Option<EntryId>,
}

/// The slot that a word names. Any other word, such as one with a `.` or a `/`, names a file.
pub fn as_slot(word: &Path) -> Option<SlotName> {
    word.to_str().filter(|word| *word != "-")?.parse().ok()
}

impl Source {
    pub fn open(store: &Store, word: &Path, revision: Option<&EntryId>) -> Result<Self> {
        match (as_slot(word), revision) {
            (Some(slot), _) => Self::in_slot(&store.open()?, &slot, revision),
            (None, None) => Self::loose(word),
            (None, Some(_)) => Err(Failure::new(
                format!("{} is a file, which has no revisions", word.display()),
                "name a slot, or leave out the revision",
            )),
        }
    }

    /// The slot's save, or its newest good copy, or the entry of its history that was asked for.
    pub fn in_slot(saves: &Saves, slot: &SlotName, revision: Option<&EntryId>) -> Result<Self> {
        let label = format!("Reading {slot}");
        if let Some(id) = revision {
            let file = output::progress(label, |_| saves.read_entry(slot.as_str(), id));
            let file = file.map_err(|error| entry_failure(id, error))?;
            return Ok(Self::new(
                format!("{} of slot `{slot}`", id.describe()),
                file,
            ));
        }
        let Some((file, report)) = output::progress(label, |_| saves.read(slot.as_str()))? else {
            return Err(empty(saves, slot)?);
        };
        let mut source = Self::new(format!("slot `{slot}`"), file);
        for notice in report.notices {
            if let Notice::Recovered { from, cause } = notice {
                output::note(format!(
                    "slot `{slot}` is damaged ({cause}), so this is {}",
                    from.describe()
                ));
                source.recovered_from = Some(from);
            }
        }
        Ok(source)
    }

    pub fn loose(path: &Path) -> Result<Self> {
        let (name, bytes) = (file_name(path), read(path)?);
        let parse = |_: &dyn Fn(u64, u64)| SaveFile::parse(bytes, &Options::default());
        match output::progress(format!("Reading {name}"), parse) {
            Ok(file) => Ok(Self::new(name, file)),
            Err(error) => Err(Failure::in_save(name, error)),
        }
    }

    pub fn new(name: String, file: SaveFile) -> Self {
        if let bytes @ 1.. = file.dropped_bytes() {
            output::note(format!(
                "the last {bytes} bytes of {name} are torn or damaged, so any events in them are \
                 left out"
            ));
        }
        Self {
            name,
            file,
            recovered_from: None,
        }
    }

    pub fn failure(&self, error: format::Error) -> Failure {
        Failure::in_save(&self.name, error)
    }
}

/// Blames the entry, rather than its whole slot, for being damaged.
pub fn entry_failure(id: &EntryId, error: Error) -> Failure {
    let Error::Damaged { slot, reason } = error else {
        return error.into();
    };
    let message = format!("{} of slot `{slot}` is damaged: {reason}", id.describe());
    let command = format!("export {slot} --revision {id} --raw -o FILE");
    Failure::try_running(
        message,
        "choose another, or take its bytes to mend",
        command,
    )
}

/// Explains a slot that holds no save.
pub fn empty(saves: &Saves, slot: &SlotName) -> Result<Failure> {
    let error = Error::NotFound {
        slot: slot.clone(),
        entry: None,
    };
    Ok(if !saves.history(slot.as_str())?.is_empty() {
        Failure::try_running(error, "its history remains", format!("history {slot}"))
    } else if Path::new(slot.as_str()).is_file() {
        Failure::new(error, format!("for the file of that name, write ./{slot}"))
    } else {
        error.into()
    })
}

pub fn file_name(path: &Path) -> String {
    match path.as_os_str() == "-" {
        true => "standard input".into(),
        false => path.display().to_string(),
    }
}

/// A whole file, or standard input for `-`, unless it is past the size limit.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = Options::default().size_limit;
    let read = || {
        let (input, size): (Box<dyn Read>, _) = match path.as_os_str() == "-" {
            true => (Box::new(io::stdin()), 0),
            false => (Box::new(File::open(path)?), path.metadata()?.len()),
        };
        if size > limit as u64 {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(size as usize);
        input.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        io::Result::Ok(Some(bytes).filter(|bytes| bytes.len() <= limit))
    };
    let name = file_name(path);
    match read() {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => {
            let error = format::Error::TooLarge(TooLarge::new("the file", limit));
            Err(Failure::in_save(name, error))
        }
        Err(error) => Err(Failure::new(
            format!("cannot read {name}: {error}"),
            "check the path; a slot's name has only ASCII letters, digits, `-` and `_`",
        )),
    }
}

/// Writes a file, or standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    use io::IsTerminal;
    if path.as_os_str() != "-" {
        return std::fs::write(path, bytes).map_err(|error| {
            let message = format!("cannot write {}: {error}", path.display());
            Failure::new(message, "choose another place for it")
        });
    }
    if io::stdout().is_terminal() && str::from_utf8(bytes).is_err() {
        let message = "the output is binary, and a terminal cannot show it";
        return Err(Failure::new(message, "send it to a file or a pipe"));
    }
    Ok(output::file(bytes)?)
}
