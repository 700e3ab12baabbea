//! What went wrong, what to do about it, and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use savekeep::{Error, format};

use crate::store::{Store, hide_addresses};
use crate::{output, words};

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    Error {
        message: String,
        hint: String,
        /// What to run next, without the program's name and the store's flags.
        command: Option<String>,
    },
    /// Whoever was reading the output has left, as `head` does.
    ClosedPipe,
}

impl Failure {
    pub fn new(message: impl Display, hint: impl Display) -> Self {
        Self::Error {
            message: message.to_string(),
            hint: hint.to_string(),
            command: None,
        }
    }

    /// A failure whose hint leads up to a command.
    pub fn try_running(message: impl Display, hint: &str, command: impl Display) -> Self {
        Self::Error {
            message: message.to_string(),
            hint: hint.into(),
            command: Some(command.to_string()),
        }
    }

    /// A failure to read or convert the save that `name` names.
    pub fn in_save(name: impl Display, error: format::Error) -> Self {
        let hint = match error {
            format::Error::HasEvents(_) => {
                "start the game and quit it, which writes a snapshot; a plain `savekeep show` \
                 prints the old snapshot and the events"
            }
            format::Error::NotPlain(_) => {
                "export it without `--plain`, or print the data alone with `savekeep show --data`"
            }
            format::Error::NoSuchPath(_) => "spell a path like `player.items[3].name`",
            format::Error::TooNew(_) => "use a newer release of savekeep",
            format::Error::TooLarge(_) => "check that this is the right file",
            _ => {
                "a JSON save can be mended in a text editor; plain JSON and share codes go through \
                 `savekeep import`"
            }
        };
        Self::new(format!("{name}: {error}"), hint)
    }

    pub fn report(self, store: &Store) -> ExitCode {
        let Self::Error {
            message,
            hint,
            command,
        } = self
        else {
            return ExitCode::SUCCESS;
        };
        output::error(message);
        match command {
            None => output::hint(hint),
            Some(command) => output::hint(format!("{hint}: {}", store.command(&command))),
        }
        ExitCode::FAILURE
    }
}

/// Prints clap's help, version or complaint. A complaint repeats what was typed.
pub fn report_usage(usage: &clap::Error) -> ExitCode {
    let text = usage.render().to_string();
    let safe = output::escape_lines(&hide_addresses(&text)).into_owned();
    let _ = match safe == text || !usage.use_stderr() {
        true => usage.print(),
        false => io::stderr().write_all(safe.as_bytes()),
    };
    ExitCode::from(if usage.use_stderr() { 2 } else { 0 })
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let run = |hint, command: &str| Self::try_running(&error, hint, command);
        let advise = |hint| Self::new(&error, hint);
        match &error {
            Error::Damaged { slot, .. } => run("see what is left", &format!("verify {slot}")),
            Error::TooNew { slot, .. } => run(
                "use a newer build, or find an older revision to roll back to",
                &format!("history {slot}"),
            ),
            Error::WrongKind { .. } => run("choose another slot", "list"),
            Error::Unfit { slot, .. }
            | Error::Invalid { slot, .. }
            | Error::Migration { slot, .. } => run("correct the save", &format!("edit {slot}")),
            Error::NotFound { entry: None, .. } => run("see which slots there are", "list"),
            Error::NotFound { slot, .. } => run("see what it has", &format!("history {slot}")),
            Error::Conflict { .. } | Error::Busy { .. } => advise("quit the game, then try again"),
            Error::Occupied { .. } => run("see which slots are in use", "list"),
            Error::DiskFull { .. } => advise("free some space, then try again"),
            Error::TooLarge { .. } => advise("check that this is the right file"),
            Error::Uncertain { slot, .. } => run("see what it holds", &format!("verify {slot}")),
            Error::BadName(name) if Path::new(&name.0).is_file() => run(
                "this command takes a slot; to put the file in one",
                &format!("import SLOT {}", words::quoted(&name.0)),
            ),
            Error::BadName(_) => advise("choose a name such as `main` or `slot-2`"),
            _ => advise(
                "check that --store or --game names a save folder or database that you may use",
            ),
        }
    }
}

/// For standard output. A failure on any other file names that file.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(
                format!("cannot write the output: {error}"),
                "send it somewhere else",
            ),
        }
    }
}
