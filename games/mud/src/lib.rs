//! A shared world for many players, in which every move is a durable event.
//!
//! A join, a move or a leave is recorded in a [`savekeep::EventLog`] first and announced second,
//! so no kill can take back what a player was told. Players who move at the same time share one
//! sync of the disk.
//!
//! ```no_run
//! let saves = savekeep::open("my-town")?;
//! savekeep_mud::serve(&saves, savekeep_mud::Options::default())?;
//! # Ok::<(), savekeep_mud::Error>(())
//! ```

mod connection;
mod http;
mod hub;
mod map;
mod origin;
pub mod protocol;
mod seats;
mod server;
mod town;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use savekeep::Saves;
use savekeep_rooms::WorldError;

pub use origin::{BadOrigin, Origin};
pub use server::Server;
pub use town::{Event, Resident, Town};

/// The slot that holds the [`Town`].
pub const SLOT: &str = "mud";

/// Where and what to serve.
#[derive(Debug, Clone)]
pub struct Options {
    /// The address to listen on; by default 127.0.0.1:8080.
    pub listen: SocketAddr,
    /// A world file to use in place of the built-in town.
    pub world: Option<PathBuf>,
    /// Where players open the page, if by a host name other than `localhost`.
    pub origins: Vec<Origin>,
    /// How much players may ask of the server.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8080).into(),
            world: None,
            origins: Vec::new(),
            limits: Limits::default(),
        }
    }
}

/// How much players may ask of the server.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Open WebSockets. The default of 500 leaves the save a file to write to, where a process
    /// may open 1,024.
    pub connections: u16,
    /// Players in the save, present or not; by default 10,000.
    pub stored_players: usize,
    /// Messages read from one connection in a second; by default 20. The rest wait their turn.
    pub moves_per_second: NonZeroU32,
    /// Announcements that a client may fall behind before it is dropped; by default 8,192.
    pub backlog: NonZeroU16,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 500,
            stored_players: 10_000,
            moves_per_second: const { NonZeroU32::new(20).unwrap() },
            backlog: const { NonZeroU16::new(8192).unwrap() },
        }
    }
}

/// Why the server did not start, or stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The town could not be loaded or saved.
    #[error(transparent)]
    Save(#[from] savekeep::Error),
    /// The world file is unreadable or has a mistake.
    #[error("{}: {error}", path.display())]
    World {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        error: WorldError,
    },
    /// The address is taken, or not this machine's.
    #[error("cannot listen on {address}: {error}")]
    Listen {
        /// The address that was asked for.
        address: SocketAddr,
        /// The system's reason.
        error: io::Error,
    },
    /// The system refused the server a thread or a signal handler.
    #[error("cannot start the server: {0}")]
    Runtime(#[from] io::Error),
}

/// Serves the world until Ctrl-C or SIGTERM. It prints the page's address when it is ready, and
/// anything that loading the town had to say.
pub fn serve(saves: &Saves, options: Options) -> Result<(), Error> {
    let runtime = tokio::runtime::Runtime::new()?;
    let stop = runtime.block_on(async { stop_signal() })?;
    let server = Server::open(saves, options)?;
    for notice in server.notices() {
        eprintln!("{notice}");
    }
    println!("The town is open at http://{}/", server.address());
    runtime.block_on(server.run(stop))
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
