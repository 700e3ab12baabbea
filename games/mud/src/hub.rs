//! Joins, moves and leaves. Each is recorded, and only then announced.
//!
//! None of these futures may be dropped half-way, which could leave an event saved and never told.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use axum::extract::ws::Utf8Bytes;
use savekeep::EventLog;
use savekeep_rooms::{Direction, World};
use sha2::{Digest, Sha256};
use tokio::sync::{broadcast, watch};

use crate::protocol::{Farewell, Player, PlayerId, Room, ServerMessage, check_name};
use crate::seats::{Seat, Seats};
use crate::{Event, Limits, Town, map};

/// What the connections share.
pub struct Hub {
    pub limits: Limits,
    world: World,
    map: Vec<Room>,
    log: EventLog<Town>,
    seats: Seats,
    /// Held while a newcomer is counted and numbered.
    last_id: Mutex<PlayerId>,
    /// What has been announced so far. Announcements are sent under this lock, so a `State` and
    /// the news that follows it leave no gap.
    present: Mutex<BTreeMap<PlayerId, Player>>,
    news: broadcast::Sender<Utf8Bytes>,
    stopping: watch::Sender<bool>,
    failure: OnceLock<savekeep::Error>,
}

/// A player's stay, which must end in [`Hub::leave`].
pub struct Visit<'a> {
    pub seat: Seat<'a>,
    player: Player,
}

/// What a player who has joined is to be sent: the state, then the news.
pub struct Feed {
    pub state: ServerMessage,
    pub news: broadcast::Receiver<Utf8Bytes>,
}

impl Hub {
    pub fn new(world: World, log: EventLog<Town>, limits: Limits) -> Self {
        let last_id = log.read(|town| town.last_id);
        Self {
            limits,
            map: map::draw(&world),
            world,
            log,
            seats: Seats::default(),
            last_id: Mutex::new(last_id),
            present: Mutex::default(),
            news: broadcast::Sender::new(limits.backlog.get().into()),
            stopping: watch::Sender::new(false),
            failure: OnceLock::new(),
        }
    }

    /// Lets in a player who has not been here before.
    pub async fn arrive(&self, name: &str) -> Result<(Visit<'_>, Feed), Farewell> {
        let name = name.trim().to_owned();
        check_name(&name).map_err(Farewell::BadName)?;
        let token = new_token()?;
        let seat = loop {
            match self.new_seat() {
                Some(seat) => break seat,
                None => self.forget_someone().await?,
            }
        };
        let (id, room) = (seat.id, self.world.start().id);
        let arrived = Event::Arrived {
            id,
            name: name.clone(),
            room,
            token_hash: hash(&token),
        };
        self.record(arrived).await?;
        Ok(self.welcome(seat, Player { id, name, room }, token))
    }

    /// Lets the owner of `token` back in, where they were.
    pub async fn come_back(&self, token: String) -> Result<(Visit<'_>, Feed), Farewell> {
        let id = self.log.read(|town| town.owner_of(&hash(&token)));
        let id = id.ok_or(Farewell::UnknownToken)?;
        let seat = self.seats.take(id).await;
        // Read only now: the seat's last holder may have moved them, or forgotten them.
        let resident = self.log.read(|town| town.players.get(&id).cloned());
        let resident = resident.ok_or(Farewell::UnknownToken)?;
        let room = self.world.room(resident.room);
        let (name, room) = (resident.name, room.unwrap_or(self.world.start()).id);
        self.record(Event::Returned { id, room }).await?;
        Ok(self.welcome(seat, Player { id, name, room }, token))
    }

    /// Moves the player, or says why not.
    pub async fn walk(&self, visit: &mut Visit<'_>, direction: Direction) -> Result<(), String> {
        let player = &mut visit.player;
        let Some(to) = self.world.through(player.room, direction) else {
            return Err(format!("There is no way {direction} from here."));
        };
        let (id, room) = (player.id, to.id);
        let recorded = self.record(Event::Moved { id, room }).await;
        recorded.map_err(|why| why.to_string())?;
        player.room = room;
        let mut present = lock(&self.present);
        present.insert(id, player.clone());
        self.announce(&ServerMessage::PlayerMoved(player.clone()));
        Ok(())
    }

    /// Ends a stay. Unlike a move, this cannot be refused, so it waits for storage to work.
    pub async fn leave(&self, visit: Visit<'_>) {
        let id = visit.player.id;
        while self.record(Event::Left { id, at: now() }).await.is_err() {
            tokio::select! {
                () = tokio::time::sleep(Duration::from_secs(1)) => {}
                () = self.stopped() => return,
            }
        }
        let mut present = lock(&self.present);
        present.remove(&id);
        self.announce(&ServerMessage::PlayerLeft { id });
    }

    /// Tells every connection to end.
    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }

    /// Ends once the server is stopping.
    pub async fn stopped(&self) {
        _ = self.stopping.subscribe().wait_for(|stop| *stop).await;
    }

    /// Writes a last snapshot, unless the server stopped because it lost the slot.
    pub fn close(self) -> Result<(), savekeep::Error> {
        match self.failure.into_inner() {
            Some(error) => Err(error),
            None => self.log.close(),
        }
    }

    async fn record(&self, event: Event) -> Result<(), Farewell> {
        self.log.record_async(event).await.map_err(|error| {
            // A full disk may pass. Another writer in our slot will not.
            if matches!(error, savekeep::Error::Conflict { .. }) {
                _ = self.failure.set(error);
                self.stop();
            } else {
                log::error!("{error}");
            }
            Farewell::CannotSave
        })
    }

    fn announce(&self, message: &ServerMessage) {
        _ = self.news.send(encode(message)); // fails only when nobody listens
    }

    fn welcome<'a>(&self, seat: Seat<'a>, player: Player, token: String) -> (Visit<'a>, Feed) {
        let rooms = self.map.clone();
        let mut present = lock(&self.present);
        present.insert(player.id, player.clone());
        let feed = Feed {
            state: ServerMessage::State {
                players: present.values().cloned().collect(),
                your_id: player.id,
                rooms,
                token,
            },
            news: self.news.subscribe(),
        };
        self.announce(&ServerMessage::PlayerJoined(player.clone()));
        (Visit { seat, player }, feed)
    }

    /// A seat with a new id, unless the town is full, counting newcomers not yet recorded.
    fn new_seat(&self) -> Option<Seat<'_>> {
        let mut last_id = lock(&self.last_id);
        let seated = self.seats.ids();
        let players = self.log.read(|town| {
            let unrecorded = seated.iter().filter(|id| !town.players.contains_key(id));
            town.players.len() + unrecorded.count()
        });
        if players >= self.limits.stored_players {
            return None;
        }
        *last_id += 1;
        self.seats.try_take(*last_id)
    }

    /// Frees the place of the player who has been away longest, if that is long enough.
    async fn forget_someone(&self) -> Result<(), Farewell> {
        let free = self.log.read(|town| {
            let mut absent: Vec<_> = town.long_absent(now()).collect();
            absent.sort_unstable();
            absent.iter().find_map(|(_, id)| self.seats.try_take(*id))
        });
        let seat = free.ok_or(Farewell::Full)?;
        self.record(Event::Forgotten { id: seat.id }).await
    }
}

/// A message as it goes on the wire.
pub fn encode(message: &ServerMessage) -> Utf8Bytes {
    let text = serde_json::to_string(message);
    text.expect("messages hold only text and integers").into()
}

/// Seconds since 1970.
pub fn now() -> u64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed();
    elapsed.unwrap_or_default().as_secs()
}

/// Locks, even after one connection's task has panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_token() -> Result<String, Farewell> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| {
        log::error!("cannot make a token: {error}");
        Farewell::CannotSave
    })?;
    Ok(hex::encode(secret))
}

/// A token is 256 random bits, so it needs no salt and no slow hash.
fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
