//! Measures the MUD with 200 clients on loopback, saving to a real folder:
//!
//! ```text
//! cargo run --release -p savekeep-mud --example crowd -- [FOLDER]
//! ```
//!
//! The save goes in a temporary folder inside FOLDER. A move's delay runs from when it was due to
//! when its sender hears it announced. The clients share the machine with the server, and each
//! receives every move.

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::try_join_all;
use futures_util::{SinkExt, StreamExt};
use savekeep_mud::protocol::{ClientMessage, Direction, ServerMessage};
use savekeep_mud::{Options, Server};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

const CLIENTS: u32 = 200;
const ROUND: Duration = Duration::from_secs(5);

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

#[tokio::main]
async fn main() -> Outcome<()> {
    let parent = std::env::args_os().nth(1).map(PathBuf::from);
    let folder = tempfile::tempdir_in(parent.unwrap_or_else(std::env::temp_dir))?;
    let syncs = syncs_per_second(folder.path())?;
    println!("This disk, one sync after another: {syncs:.0} a second");

    let mut options = Options {
        listen: ([127, 0, 0, 1], 0).into(),
        ..Options::default()
    };
    options.limits.moves_per_second = NonZeroU32::MAX;
    let server = Server::open(&savekeep::open_in(folder.path())?, options)?;
    let address = server.address();
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let serving = tokio::spawn(server.run(async { _ = stopped.await }));

    let mut clients = try_join_all((0..CLIENTS).map(|_| Client::join(address))).await?;
    for (label, gap) in [("2 moves a second each", 500), ("flat out", 0)] {
        let gap = Duration::from_millis(gap);
        let start = Instant::now();
        let walks = clients.drain(..).zip(0..).map(|(client, place)| {
            tokio::spawn(client.walk(start + gap * place / CLIENTS, gap, start + ROUND))
        });
        let mut delays = Vec::new();
        for walk in try_join_all(walks).await? {
            let (client, its_delays) = walk?;
            clients.push(client);
            delays.extend(its_delays);
        }
        let rate = delays.len() as f64 / start.elapsed().as_secs_f64();
        delays.sort_unstable();
        let [median, p99] = [50, 99].map(|percent| delays[delays.len() * percent / 100]);
        println!(
            "{CLIENTS} clients, {label}: {rate:.0} moves a second, \
             median delay {median:.1?}, 99th percentile {p99:.1?}"
        );
    }
    drop((clients, stop));
    Ok(serving.await??)
}

/// The most moves that a server with a sync for each could make durable.
fn syncs_per_second(folder: &Path) -> Outcome<f64> {
    let mut file = File::create(folder.join("syncs"))?;
    let (start, mut syncs) = (Instant::now(), 0.0);
    while start.elapsed() < Duration::from_secs(1) {
        file.write_all(&[0; 32])?;
        file.sync_data()?;
        syncs += 1.0;
    }
    Ok(syncs / start.elapsed().as_secs_f64())
}

struct Client {
    socket: WebSocketStream<TcpStream>,
    /// How the announcement of this client's move begins. Parsing all the others would measure
    /// the clients.
    my_move: String,
    steps: usize,
}

impl Client {
    async fn join(address: SocketAddr) -> Outcome<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let url = format!("ws://{address}/api/mud_ws?name=Walker");
        let config = WebSocketConfig::default().read_buffer_size(8192);
        let (mut socket, _) = client_async_with_config(url, stream, Some(config)).await?;
        let first = socket.next().await.ok_or("no state")??;
        let ServerMessage::State { your_id, .. } = serde_json::from_str(first.to_text()?)? else {
            return Err(format!("refused: {first}").into());
        };
        Ok(Self {
            socket,
            my_move: format!(r#"{{"PlayerMoved":{{"id":{your_id},"#),
            steps: 0,
        })
    }

    /// Moves every `gap`, or with no gap, as soon as the last move is announced.
    async fn walk(
        mut self,
        mut due: Instant,
        gap: Duration,
        end: Instant,
    ) -> Outcome<(Self, Vec<Duration>)> {
        let mut delays = Vec::new();
        while due < end {
            if !gap.is_zero() {
                self.idle_until(due).await?;
            }
            let direction = [Direction::North, Direction::South][self.steps % 2];
            self.steps += 1;
            let request = serde_json::to_string(&ClientMessage::Move { direction })?;
            self.socket.send(Message::text(request)).await?;
            self.await_my_move().await?;
            delays.push(due.elapsed());
            due = if gap.is_zero() {
                Instant::now()
            } else {
                due + gap
            };
        }
        self.idle_until(end).await?;
        Ok((self, delays))
    }

    async fn idle_until(&mut self, time: Instant) -> Outcome<()> {
        tokio::select! {
            () = sleep_until(time) => Ok(()),
            heard = self.await_my_move() => heard,
        }
    }

    async fn await_my_move(&mut self) -> Outcome<()> {
        loop {
            let message = self.socket.next().await.ok_or("dropped")??;
            let text = message.to_text()?;
            if text.starts_with(&self.my_move) {
                return Ok(());
            } else if text.starts_with(r#"{"Error""#) {
                return Err(text.into());
            }
        }
    }
}
