//! The example games. Their rules and screens are in their own crates.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Subcommand;
use savekeep_crypt as crypt;
use savekeep_idle as idle;
use savekeep_mud as mud;

use crate::failure::{Failure, Result};
use crate::output;
use crate::store::Store;

#[derive(Subcommand)]
pub enum Game {
    /// Play the idle game
    #[command(after_help = "\
Examples:
  savekeep idle
  printf 'click 10\\nbuy\\naway 1h\\nstatus\\n' | savekeep idle")]
    Idle {
        /// The slot to play
        #[arg(default_value = "idle")]
        slot: String,
    },
    /// Play the text adventure
    #[command(after_help = "Examples:\n  savekeep crypt\n  savekeep crypt 3")]
    Crypt {
        /// The slot to play [default: choose from a menu]
        slot: Option<String>,
    },
    /// Serve a shared world to web browsers
    #[command(after_help = "Example:\n  savekeep serve --listen 127.0.0.1:3000")]
    Serve {
        /// The address and port to listen on
        #[arg(long, value_name = "ADDRESS", default_value_t = mud::Options::default().listen)]
        listen: SocketAddr,
        /// A world in TOML, in place of the built-in town
        #[arg(long, value_name = "FILE")]
        world: Option<PathBuf>,
        /// Where players open the page, if by a host name other than localhost
        #[arg(long = "origin", value_name = "URL")]
        origins: Vec<mud::Origin>,
    },
}

impl Game {
    pub fn run(self, store: &Store) -> Result {
        let saves = store.open()?;
        match self {
            Self::Idle { slot } => idle::play(&saves, &slot)?,
            Self::Crypt { slot } => crypt::play(&saves, slot.as_deref())?,
            Self::Serve {
                listen,
                world,
                origins,
            } => {
                let options = mud::Options {
                    listen,
                    world,
                    origins,
                    ..Default::default()
                };
                if log::set_logger(&ServerLog).is_ok() {
                    log::set_max_level(log::LevelFilter::Warn);
                }
                mud::serve(&saves, options)?;
            }
        }
        Ok(())
    }
}

/// The server goes on after a failed write, and tells of it through `log`.
struct ServerLog;

impl log::Log for ServerLog {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("savekeep")
    }

    fn log(&self, record: &log::Record<'_>) {
        match record.level() {
            _ if !self.enabled(record.metadata()) => {}
            log::Level::Error => output::error(record.args()),
            _ => output::note(record.args()),
        }
    }

    fn flush(&self) {}
}

macro_rules! terminal_failures {
    ($($game:ident),*) => {$(
        impl From<$game::Error> for Failure {
            fn from(error: $game::Error) -> Self {
                match &error {
                    $game::Error::Save(error) => error.clone().into(),
                    $game::Error::Displaced { slot, kept_as } => {
                        let command = format!("rollback {slot} {kept_as}");
                        Self::try_running(&error, "to go on from this game instead", command)
                    }
                    $game::Error::Terminal(_) => Self::new(error, "start the game again"),
                }
            }
        }
    )*};
}

terminal_failures!(idle, crypt);

impl From<mud::Error> for Failure {
    fn from(error: mud::Error) -> Self {
        let hint = match error {
            mud::Error::Save(error) => return error.into(),
            mud::Error::World { .. } => "correct the file, or leave out --world",
            mud::Error::Listen { .. } => "choose another address with --listen",
            mud::Error::Runtime(_) => "check the limits on threads and open files",
        };
        Self::new(error, hint)
    }
}
