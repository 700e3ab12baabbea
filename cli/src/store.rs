//! The flags that choose a store, and opening it.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueEnum};
use savekeep::storage::SqliteStorage;
use savekeep::{Codec, Saves};

use crate::failure::{Failure, Result};
use crate::words::quoted;

pub const HEADING: &str = "Options for every command";

/// Where the saves are, and how to write them.
#[derive(Args, Clone)]
#[command(next_help_heading = HEADING, about = None, long_about = None)]
pub struct Store {
    /// The kind of store [default: told from --store]
    #[arg(long, global = true, ignore_case = true, env = "SAVEKEEP_BACKEND")]
    backend: Option<Backend>,
    /// A folder, a database file or a URL [default: the platform's folder for --game]
    #[arg(long, global = true, value_name = "PATH|URL")]
    #[arg(env = "SAVEKEEP_STORE", hide_env_values = true)]
    store: Option<PathBuf>,
    /// The name that the game gives `savekeep::open`
    #[arg(long, global = true, value_name = "NAME", env = "SAVEKEEP_GAME")]
    #[arg(default_value = "savekeep")]
    game: String,
    /// The codec to write in. Reading never needs it
    #[arg(long, global = true, ignore_case = true, env = "SAVEKEEP_FORMAT")]
    format: Option<Format>,
    /// The flags that a suggested command needs, to reach this store too.
    #[arg(skip)]
    typed: String,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Backend {
    Fs,
    Sqlite,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Binary,
    Json,
}

impl Store {
    /// Lets a typed flag beat a variable, and notes which flags were typed.
    pub fn settle(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let is_typed = |flag| matches.value_source(flag) == Some(ValueSource::CommandLine);
        if is_typed("game") && !self.store.as_ref().is_some_and(is_address) {
            if is_typed("store") {
                let message = "--store and --game each name a store: give only one of them\n";
                let kind = clap::error::ErrorKind::ArgumentConflict;
                return Err(clap::Error::raw(kind, message));
            }
            self.store = None;
        }
        for flag in ["backend", "store", "game"] {
            let value = matches.get_raw(flag).into_iter().flatten().next();
            if let Some(value) = value.filter(|_| is_typed(flag)) {
                let shown = match is_address(value) {
                    true => "URL".into(),
                    false => quoted(value),
                };
                self.typed += &format!(" --{flag} {shown}");
            }
        }
        Ok(())
    }

    /// The store that `copy` writes to.
    pub fn other(
        &self,
        backend: Option<Backend>,
        store: Option<PathBuf>,
        game: Option<String>,
    ) -> Self {
        Self {
            backend,
            store,
            game: game.unwrap_or_else(|| self.game.clone()),
            ..self.clone()
        }
    }

    /// Opens the store. That creates nothing.
    pub fn open(&self) -> Result<Saves> {
        let location = self.location()?;
        if is_address(&location) {
            let message = "the store is a server's address, which this backend cannot open";
            return Err(Failure::new(message, "name a folder or an SQLite file"));
        }
        let saves = match self.backend.unwrap_or_else(|| backend_for(&location)) {
            Backend::Fs => savekeep::open_in(location)?,
            Backend::Sqlite => savekeep::open_with(SqliteStorage::new(location)),
        };
        Ok(saves.with_codec(self.codec().unwrap_or_default()))
    }

    fn location(&self) -> Result<PathBuf> {
        Ok(match (&self.store, self.backend) {
            (Some(store), _) => store.clone(),
            (None, Some(Backend::Sqlite)) => savekeep::folder_for(&self.game)?.join("saves.db"),
            (None, _) => savekeep::folder_for(&self.game)?,
        })
    }

    /// The store, as messages name it.
    pub fn name(&self) -> String {
        match self.location() {
            Ok(location) if !is_address(&location) => location.display().to_string(),
            _ => "the database".into(),
        }
    }

    /// The codec that was asked for, if one was.
    pub fn codec(&self) -> Option<Codec> {
        self.format.map(|format| match format {
            Format::Binary => Codec::Binary,
            Format::Json => Codec::Json,
        })
    }

    /// A command on this store, ready to paste.
    pub fn command(&self, words: &str) -> String {
        format!("savekeep{} {words}", self.typed)
    }
}

fn backend_for(location: &Path) -> Backend {
    let extension = location.extension().unwrap_or_default();
    let mut extensions = ["db", "sqlite", "sqlite3"].iter();
    let named_so = extensions.any(|known| extension.eq_ignore_ascii_case(known));
    match location.is_file() || (named_so && !location.is_dir()) {
        true => Backend::Sqlite,
        false => Backend::Fs,
    }
}

/// Whether this is a URL or a connection string, and so may hold a password.
fn is_address(text: impl AsRef<OsStr>) -> bool {
    let text = text.as_ref().to_string_lossy().replace(' ', "");
    text.contains("://") || text.contains("password=")
}

/// Takes every address that this process was given out of a message, even one given by mistake in
/// the place of a slot or a command.
pub fn hide_addresses(message: &str) -> String {
    let given = env::args_os().chain(env::var_os("SAVEKEEP_STORE"));
    given
        .filter(|word| is_address(word))
        .fold(message.to_owned(), |message, word| {
            let word = word.to_string_lossy();
            let flag = word.split_once('=').filter(|_| word.starts_with("--"));
            let address = flag.map_or(&*word, |(_, value)| value);
            let escaped = format!("{address:?}");
            let message = message.replace(&escaped, "<URL>");
            message.replace(address, "<URL>")
        })
}
