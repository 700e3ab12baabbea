//! The flags that choose a store, and opening it.

mod address;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueEnum};
use savekeep::storage::SqliteStorage;
use savekeep::{Codec, SaveFile, Saves};

use crate::failure::{Failure, Result};
use crate::words::quoted;
pub use address::hide_addresses;
use address::is_address;

pub const HEADING: &str = "Options for every command";

const DEFAULT_GAME: &str = "savekeep";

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
    #[arg(default_value = DEFAULT_GAME)]
    game: String,
    /// Whose saves to use, in PostgreSQL [default: the game's own, such as a shared world]
    #[arg(long, global = true, value_name = "ID", env = "SAVEKEEP_PLAYER")]
    player: Option<String>,
    /// The codec to write in. Reading never needs it
    #[arg(long, global = true, ignore_case = true, env = "SAVEKEEP_FORMAT")]
    format: Option<Format>,
    /// The flags that a suggested command needs, to reach this store too.
    #[arg(skip)]
    typed: String,
}

/// Where `copy` writes.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Target {
    /// The kind of store to copy to [default: told from --to-store]
    #[arg(long, value_name = "BACKEND", ignore_case = true)]
    to_backend: Option<Backend>,
    /// The folder, database file or URL to copy to [default: the same server, or the platform's
    /// folder for --to-game]
    #[arg(long, value_name = "PATH|URL", required_unless_present_any = ["to_game", "to_player"])]
    to_store: Option<PathBuf>,
    /// The game whose store to copy to
    #[arg(long, value_name = "NAME")]
    to_game: Option<String>,
    /// The player to copy to, in PostgreSQL [default: --player]
    #[arg(long, value_name = "ID")]
    to_player: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    Fs,
    Sqlite,
    Postgres,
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
        for flag in ["backend", "store", "game", "player"] {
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

    /// The two ends of a `copy`. It stays on a server unless another store is named, and the
    /// player stays at whichever end has players.
    pub fn and(&self, target: Target) -> (Self, Self) {
        let mut source = self.clone();
        let stays = self.backend() == Backend::Postgres
            && matches!(target.to_backend, None | Some(Backend::Postgres));
        let mut other = Self {
            backend: target.to_backend,
            store: target.to_store.or(self.store.clone().filter(|_| stays)),
            game: target.to_game.unwrap_or_else(|| self.game.clone()),
            player: target.to_player,
            ..self.clone()
        };
        if other.backend() == Backend::Postgres && other.player.is_none() {
            other.player = match source.backend() {
                Backend::Postgres => source.player.clone(),
                _ => source.player.take(),
            };
        }
        (source, other)
    }

    /// Opens the store. That creates nothing.
    pub fn open(&self) -> Result<Saves> {
        let saves = match self.backend() {
            Backend::Postgres => self.open_server()?,
            _ if self.store.as_ref().is_some_and(is_address) => {
                let message = "the store is a server's address, which this backend cannot open";
                let hint = "give --backend postgres, or start a path with `./`";
                return Err(Failure::new(message, hint));
            }
            // Going on would show, or delete, the saves of somebody who was not asked for.
            _ if self.player.is_some() => {
                let message = format!("{} has no players: only PostgreSQL does", self.name());
                return Err(Failure::new(
                    message,
                    "give the database's URL as the store",
                ));
            }
            _ if self.store.as_deref().is_some_and(is_save_file) => {
                let message = format!("{} is one save, not a store", self.name());
                let hint = "give its folder as the store, or the file to `show` or `import`";
                return Err(Failure::new(message, hint));
            }
            Backend::Fs => savekeep::open_in(self.location()?)?,
            Backend::Sqlite => savekeep::open_with(SqliteStorage::new(self.location()?)),
        };
        Ok(saves.with_codec(self.codec().unwrap_or_default()))
    }

    #[cfg(feature = "postgres")]
    fn open_server(&self) -> Result<Saves> {
        let hint = "give --store postgres://USER@HOST/DATABASE, and the password in PGPASSWORD";
        let url = self.store.as_deref().and_then(Path::to_str);
        let url = url.ok_or_else(|| Failure::new("PostgreSQL needs a URL", hint))?;
        let pool = savekeep::storage::PostgresPool::new(url);
        let pool = pool.map_err(|error| Failure::new(error, hint))?;
        let storage = match &self.player {
            Some(player) => pool.player(&self.game, player),
            None => pool.game(&self.game),
        };
        let storage = storage.map_err(|error| Failure::new(error, "check --game and --player"))?;
        Ok(savekeep::open_with(storage))
    }

    #[cfg(not(feature = "postgres"))]
    fn open_server(&self) -> Result<Saves> {
        let hint = "install it again with its default features";
        Err(Failure::new("this build leaves out PostgreSQL", hint))
    }

    fn backend(&self) -> Backend {
        let told = || self.store.as_deref().map_or(Backend::Fs, backend_for);
        self.backend.unwrap_or_else(told)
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
        let game = &self.game;
        match (self.location(), &self.player) {
            (Ok(location), _) if !is_address(&location) => location.display().to_string(),
            (_, Some(player)) => format!("the database, for game `{game}` and player {player:?}"),
            (_, None) => format!("the database, for game `{game}` and no player"),
        }
    }

    /// Whether a flag or a variable says where the saves are.
    pub fn was_chosen(&self) -> bool {
        self.store.is_some() || self.game != DEFAULT_GAME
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
    if is_address(location) {
        Backend::Postgres
    } else if location.is_file() || (named_so && !location.is_dir()) {
        Backend::Sqlite
    } else {
        Backend::Fs
    }
}

fn is_save_file(location: &Path) -> bool {
    let mut start = Vec::new();
    let mut read = || File::open(location)?.take(4096).read_to_end(&mut start);
    location.is_file() && read().is_ok() && SaveFile::peek_header(&start, u64::MAX).is_ok()
}
