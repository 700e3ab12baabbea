//! Starting and stopping.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::pin::pin;
use std::sync::Arc;

use savekeep::{EventLog, Notice, Saves};
use savekeep_rooms::World;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{JoinSet, spawn_blocking};

use crate::http::{self, Door, Guest};
use crate::hub::{Hub, now};
use crate::{Error, Event, Options, Origin, SLOT, Town, connection};

/// A server that has its address and has loaded the town. [`serve`](crate::serve) is the short
/// way to run one.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    origins: Vec<Origin>,
    notices: Vec<Notice>,
    hub: Hub,
}

impl Server {
    /// Reads the world, takes the address and loads the town, in that order: a start that fails
    /// has not touched a save that another server is using.
    pub fn open(saves: &Saves, options: Options) -> Result<Self, Error> {
        let world = match options.world {
            Some(path) => World::read(&path).map_err(|error| Error::World { path, error })?,
            None => World::parse(include_bytes!("../town.toml")).expect("the town is valid"),
        };
        let address = options.listen;
        let listener = listen(address).map_err(|error| Error::Listen { address, error })?;

        let mut slot = saves.event_slot::<Town>(SLOT)?;
        let (town, report) = slot.load_or_start(Town::default)?;
        let was_killed = town.present() > 0;
        let log = EventLog::new(slot, town);
        if was_killed {
            log.record(Event::AllLeft { at: now() })?;
        }
        Ok(Self {
            address: listener.local_addr()?,
            listener,
            origins: options.origins,
            notices: report.notices,
            hub: Hub::new(world, log, options.limits),
        })
    }

    /// The address, with the port that the system chose if asked for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What loading the town had to say.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// Serves until `stop` ends or another writer takes the slot, then sees every player out and
    /// writes a snapshot. It needs a tokio runtime.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let hub = Arc::new(self.hub);
        let (guests, mut arrivals) = mpsc::unbounded_channel();
        let door = Door {
            origins: self.origins,
            places: Arc::new(Semaphore::new(hub.limits.connections.into())),
            guests,
        };
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        let answering = tokio::spawn(http::answer(listener, door));
        let mut stop = pin!(stop);
        let mut players = JoinSet::new();
        loop {
            tokio::select! {
                () = &mut stop => break,
                () = hub.stopped() => break,
                Some(guest) = arrivals.recv() => {
                    players.spawn(attend(hub.clone(), guest));
                }
                Some(_) = players.join_next() => {}
            }
        }
        answering.abort();
        hub.stop();
        while players.join_next().await.is_some() {}
        let hub = Arc::into_inner(hub).expect("every connection has ended");
        let closed = spawn_blocking(|| hub.close()).await;
        Ok(closed.map_err(io::Error::from)??)
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address)?;
    let socket = socket2::SockRef::from(&listener);
    socket.set_nonblocking(true)?;
    // After a restart everyone comes back at once.
    socket.listen(1024)?;
    // Connections inherit this. Left alone, the system queues megabytes for each stalled client.
    socket.set_send_buffer_size(64 * 1024)?;
    Ok(listener)
}

async fn attend(hub: Arc<Hub>, guest: Guest) {
    connection::attend(&hub, guest.socket, guest.credentials).await;
    drop(guest.place);
}
