//! `savekeep serve`, killed under load.

use std::cell::Cell;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use savekeep_mud::protocol::{PlayerId, RoomId, ServerMessage};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::sandbox::Sandbox;

const CLIENTS: usize = 200;
const KILLS: usize = 20;
/// The world is a one-way ring, and nobody gets round it between two kills. So a player's room
/// tells exactly how many of their moves the server kept.
const RING: RoomId = 8;

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command("serve --world ring.toml --listen 127.0.0.1:0");
        let mut process = command.stderr(Stdio::inherit()).spawn().unwrap();
        let mut greeting = String::new();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        output.read_line(&mut greeting).unwrap();
        let address = greeting.split('/').nth(2).expect("an address").to_owned();
        Self { process, address }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// What a client knows, which outlives the server.
#[derive(Debug, Default)]
struct Walker {
    id: PlayerId,
    token: String,
    /// Where they were on joining, and how many moves they have since sent and heard announced.
    joined_in: RoomId,
    asked: u32,
    heard: u32,
}

type Socket = WebSocketStream<TcpStream>;

impl Walker {
    /// Joins, checks where the server has them, and says how many players it lists.
    async fn join(&mut self, server: &Server) -> (Socket, usize) {
        let stream = TcpStream::connect(&server.address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (address, token) = (&server.address, &self.token);
        let url = format!("ws://{address}/api/mud_ws?name=Walker&token={token}");
        let config = WebSocketConfig::default().read_buffer_size(4096);
        let connected = client_async_with_config(url, stream, Some(config)).await;
        let mut socket = connected.unwrap().0;
        let first = socket.next().await.unwrap().unwrap().into_text().unwrap();
        let Ok(ServerMessage::State {
            players,
            your_id,
            token,
            ..
        }) = serde_json::from_str(&first)
        else {
            panic!("{self:?} was told {first}");
        };
        let room = players.iter().find(|p| p.id == your_id).unwrap().room;
        let kept = self.moves_to(room);
        assert!(kept >= self.heard, "{self:?} lost a move: room {room}");
        assert!(kept <= self.asked, "{self:?} gained a move: room {room}");
        assert!(self.token.is_empty() || your_id == self.id);
        *self = Self {
            id: your_id,
            token,
            joined_in: room,
            ..Self::default()
        };
        (socket, players.len())
    }

    fn moves_to(&self, room: RoomId) -> u32 {
        (room + RING - self.joined_in) % RING
    }

    /// Walks until the server dies, and reads all that it had sent by then.
    async fn walk(&mut self, mut socket: Socket, on_move: impl Fn()) {
        // Everyone hears every move, and parsing them all would take most of the test's time.
        let mine = format!(r#"{{"PlayerMoved":{{"id":{},"#, self.id);
        loop {
            if self.asked == self.heard && self.asked < RING / 2 {
                self.asked += 1;
                let east = Message::text(r#"{"Move":{"direction":"east"}}"#);
                _ = socket.send(east).await;
            }
            let Some(Ok(message)) = socket.next().await else {
                return;
            };
            let text = message.to_text().unwrap();
            assert!(!text.starts_with(r#"{"Error""#), "{text}");
            if text.starts_with(&mine) {
                self.heard += 1;
                on_move();
            }
        }
    }
}

/// Brings everyone back. The first finds nobody left over from before the kill.
async fn join_everyone(walkers: &mut [Walker], server: &Server) -> Vec<Socket> {
    let (first, rest) = walkers.split_first_mut().unwrap();
    let (socket, listed) = first.join(server).await;
    assert_eq!(listed, 1);
    let others = join_all(rest.iter_mut().map(|walker| walker.join(server))).await;
    assert_eq!(others.iter().map(|joined| joined.1).max(), Some(CLIENTS));
    let others = others.into_iter().map(|joined| joined.0);
    [socket].into_iter().chain(others).collect()
}

async fn walk_until_killed(walkers: &mut [Walker], server: Server, kill_after: usize) {
    let sockets = join_everyone(walkers, &server).await;
    let (moves, enough) = (Cell::new(0), Notify::new());
    let count = || {
        moves.set(moves.get() + 1);
        if moves.get() == kill_after {
            enough.notify_one();
        }
    };
    let walks = walkers.iter_mut().zip(sockets);
    let kill = async {
        enough.notified().await;
        drop(server);
    };
    tokio::join!(kill, join_all(walks.map(|(w, s)| w.walk(s, count))));
}

#[tokio::test]
async fn no_announced_move_is_lost_over_twenty_kills() {
    let sandbox = Sandbox::new("fs");
    let rooms = (0..RING).map(|id| {
        let next = (id + 1) % RING;
        format!("[[room]]\nid = {id}\nname = 'a'\ndescription = 'b'\nexits.east = {next}\n")
    });
    let world = format!("start = 0\n{}", rooms.collect::<String>());
    sandbox.write("ring.toml", world);

    let mut walkers: Vec<_> = (0..CLIENTS).map(|_| Walker::default()).collect();
    for kill in 0..KILLS {
        let server = Server::start(&sandbox);
        let round = walk_until_killed(&mut walkers, server, 50 + 15 * kill);
        let patience = Duration::from_secs(120);
        tokio::time::timeout(patience, round).await.unwrap();
    }
    join_everyone(&mut walkers, &Server::start(&sandbox)).await;
}

#[test]
fn a_mistake_in_the_world_is_reported_with_its_line() {
    let sandbox = Sandbox::new("fs");
    sandbox.write("bad.toml", "start = 0\n\n[[rooms]]\n");
    let serve = "serve --listen 127.0.0.1:0 --world";
    sandbox.refuses(&format!("{serve} bad.toml"), "bad.toml: line 3: unknown");
    sandbox.refuses(&format!("{serve} absent.toml"), "absent.toml: ");
}
