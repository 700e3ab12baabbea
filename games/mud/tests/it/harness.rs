use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use savekeep::Saves;
use savekeep::storage::{FaultyStorage, MemoryStorage};
use savekeep_mud::protocol::{Player, PlayerId, Room, RoomId, ServerMessage};
use savekeep_mud::{Error, Options, SLOT, Server, Town};
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{WebSocketStream, client_async};

pub struct Disk(pub FaultyStorage);

impl Default for Disk {
    fn default() -> Self {
        Self(FaultyStorage::new(MemoryStorage::default()))
    }
}

impl Disk {
    pub fn saves(&self) -> Saves {
        savekeep::open_with(self.0.clone())
    }

    /// What a server that started now would load.
    pub fn town(&self) -> Town {
        let mut slot = self.saves().event_slot(SLOT).unwrap();
        slot.load().unwrap().unwrap()
    }
}

/// The defaults, on a free port.
pub fn options() -> Options {
    Options {
        listen: ([127, 0, 0, 1], 0).into(),
        ..Options::default()
    }
}

pub struct Running {
    pub address: SocketAddr,
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<(), Error>>,
}

impl Running {
    pub fn start(disk: &Disk, options: Options) -> Self {
        let server = Server::open(&disk.saves(), options).unwrap();
        let (stop, stopped) = oneshot::channel();
        Self {
            address: server.address(),
            stop,
            task: tokio::spawn(server.run(async { _ = stopped.await })),
        }
    }

    pub async fn stop(self) -> Result<(), Error> {
        drop(self.stop);
        self.task.await.unwrap()
    }

    /// Opens a socket, or gives the HTTP status of the refusal.
    pub async fn knock(&self, query: &str, headers: &[(&'static str, &str)]) -> Result<Wire, u16> {
        let url = format!("ws://{}/api/mud_ws?{query}", self.address);
        let mut request = url.into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(64 * 1024).unwrap(); // the same on every machine
        let stream = socket.connect(self.address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        match client_async(request, stream).await {
            Ok((socket, _)) => Ok(Wire(socket)),
            Err(tungstenite::Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    /// The close code with which a join is refused.
    pub async fn refusal(&self, query: &str) -> u16 {
        self.knock(query, &[]).await.unwrap().farewell().await
    }

    /// Joins, and reads the state and the announcement of the join.
    pub async fn join(&self, query: &str) -> Client {
        let mut wire = self.knock(query, &[]).await.unwrap();
        let (players, id, rooms, token) = match wire.hear().await {
            ServerMessage::State {
                players,
                your_id,
                rooms,
                token,
            } => (players, your_id, rooms, token),
            other => panic!("joining gave {other:?}"),
        };
        let me = players.iter().find(|p| p.id == id).unwrap().clone();
        assert_eq!(wire.hear().await, ServerMessage::PlayerJoined(me.clone()));
        Client {
            wire,
            me,
            players: players.iter().map(|player| player.id).collect(),
            rooms,
            token: format!("token={token}"),
        }
    }
}

#[derive(Debug)]
pub struct Wire(pub WebSocketStream<TcpStream>);

impl Wire {
    pub async fn send(&mut self, text: &str) {
        self.0.send(Message::text(text)).await.unwrap();
    }

    async fn frame(&mut self) -> io::Result<Message> {
        loop {
            let next = tokio::time::timeout(Duration::from_secs(60), self.0.next()).await?;
            match next
                .expect("the socket is open")
                .map_err(io::Error::other)?
            {
                Message::Ping(_) => {}
                message => return Ok(message),
            }
        }
    }

    pub async fn text(&mut self) -> String {
        let frame = self.frame().await.unwrap();
        frame.into_text().unwrap().to_string()
    }

    pub async fn hear(&mut self) -> ServerMessage {
        serde_json::from_str(&self.text().await).unwrap()
    }

    pub async fn error(&mut self) -> String {
        match self.hear().await {
            ServerMessage::Error { message } => message,
            other => panic!("expected an error, not {other:?}"),
        }
    }

    /// Reads to the end, where an `Error` must precede the close, and gives the close code.
    pub async fn farewell(mut self) -> u16 {
        let mut last = String::new();
        loop {
            match self.frame().await.unwrap() {
                Message::Close(Some(frame)) => {
                    assert!(last.starts_with(r#"{"Error""#), "{last}");
                    return frame.code.into();
                }
                other => last = other.to_string(),
            }
        }
    }
}

pub struct Client {
    pub wire: Wire,
    /// The player as they joined.
    pub me: Player,
    /// Who was there then.
    pub players: Vec<PlayerId>,
    pub rooms: Vec<Room>,
    /// The query to come back with.
    pub token: String,
}

impl Client {
    pub async fn ask(&mut self, direction: &str) {
        let text = format!(r#"{{"Move":{{"direction":"{direction}"}}}}"#);
        self.wire.send(&text).await;
    }

    /// Moves, and gives the room that is announced. Nothing else may be announced first.
    pub async fn walk(&mut self, direction: &str) -> RoomId {
        self.ask(direction).await;
        match self.wire.hear().await {
            ServerMessage::PlayerMoved(player) if player.id == self.me.id => player.room,
            other => panic!("moving gave {other:?}"),
        }
    }
}
