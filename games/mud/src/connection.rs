//! One player's WebSocket. Reading and writing run side by side, and the only thing that either
//! shares with other players is the hub, so a client that stalls holds up nobody else.

use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use tokio::sync::broadcast::error::TryRecvError;
use tokio::sync::mpsc;
use tokio::time::{Instant, interval_at, sleep_until, timeout};

use crate::hub::{Feed, Hub, Visit, encode};
use crate::protocol::{ClientMessage, Farewell, ServerMessage};

const PING_EVERY: Duration = Duration::from_secs(15);
/// A client that sends nothing for this long, not even the answer to a ping, is gone. So is one
/// that takes nothing.
const SILENCE: Duration = Duration::from_secs(45);
/// How long a client has to take its farewell.
const PARTING: Duration = Duration::from_secs(2);

type Outgoing = SplitSink<WebSocket, Message>;
type Incoming = SplitStream<WebSocket>;

/// The query of the socket's URL.
#[derive(Deserialize)]
pub struct Credentials {
    #[serde(default)]
    name: String,
    token: Option<String>,
}

/// Serves a player from their join to their leave.
pub async fn attend(hub: &Hub, socket: WebSocket, credentials: Credentials) {
    let (mut outgoing, mut incoming) = socket.split();
    let joined = match credentials.token.filter(|token| !token.is_empty()) {
        Some(token) => hub.come_back(token).await,
        None => hub.arrive(&credentials.name).await,
    };
    let farewell = match joined {
        Ok((mut visit, feed)) => {
            // Each half ends when the other drops its end of this channel.
            let (refuse, refusals) = mpsc::channel(1);
            let mut writing = Box::pin(write(&mut outgoing, feed, refusals));
            let mut reading = Box::pin(async {
                let farewell = read(hub, &mut visit, &mut incoming, refuse).await;
                hub.leave(visit).await;
                farewell
            });
            // Writing may be cut short at any point, but reading records events and may not.
            tokio::select! {
                farewell = &mut reading => farewell,
                farewell = &mut writing => reading.await.or(farewell),
            }
        }
        Err(farewell) => Some(farewell),
    };
    _ = timeout(PARTING, part(outgoing, incoming, farewell)).await;
}

/// Carries out the client's messages in order, until there is a reason to stop.
async fn read(
    hub: &Hub,
    visit: &mut Visit<'_>,
    incoming: &mut Incoming,
    refuse: mpsc::Sender<String>,
) -> Option<Farewell> {
    let mut pace = Pace::new(hub.limits.moves_per_second.get());
    let mut refusal = None;
    loop {
        let next = async {
            if let Some(message) = refusal.take() {
                _ = refuse.send(message).await;
                _ = refuse.reserve().await; // until it is taken, so that answers stay in order
            }
            pace.wait().await;
            incoming.next().await
        };
        let message = tokio::select! {
            biased;
            () = hub.stopped() => return Some(Farewell::Stopping),
            () = visit.seat.wanted() => return Some(Farewell::Replaced),
            () = refuse.closed() => return None,
            message = timeout(SILENCE, next) => message,
        };
        refusal = match message {
            Ok(Some(Ok(Message::Text(text)))) => obey(hub, visit, &text).await.err(),
            Ok(Some(Ok(Message::Binary(_)))) => Some("Send JSON as text, not binary.".to_owned()),
            Ok(Some(Ok(Message::Ping(_) | Message::Pong(_)))) => None,
            Ok(Some(Ok(Message::Close(_))) | None) => return None,
            Ok(Some(Err(_))) => return Some(Farewell::Unreadable),
            Err(_) => return Some(Farewell::TooSlow),
        };
    }
}

async fn obey(hub: &Hub, visit: &mut Visit<'_>, text: &str) -> Result<(), String> {
    match serde_json::from_str(text) {
        Ok(ClientMessage::Move { direction }) => hub.walk(visit, direction).await,
        Err(error) => Err(format!(
            r#"Expected a message like {{"Move":{{"direction":"north"}}}}: {error}."#
        )),
    }
}

/// Sends the state and then the news, until the client is gone or too far behind.
async fn write(
    outgoing: &mut Outgoing,
    Feed { state, mut news }: Feed,
    mut refusals: mpsc::Receiver<String>,
) -> Option<Farewell> {
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    let mut message = Message::Text(encode(&state));
    loop {
        // Whatever news has piled up leaves in one write.
        let sending = async {
            loop {
                outgoing.feed(message).await.map_err(|_| None)?;
                message = match news.try_recv() {
                    Ok(text) => Message::Text(text),
                    Err(TryRecvError::Empty) => return outgoing.flush().await.map_err(|_| None),
                    Err(_) => return Err(Some(Farewell::TooSlow)),
                };
            }
        };
        match timeout(SILENCE, sending).await {
            Ok(Ok(())) => {}
            Ok(Err(farewell)) => return farewell,
            Err(_) => return Some(Farewell::TooSlow),
        }
        message = tokio::select! {
            biased; // news goes before a refusal, which must not overtake an earlier move
            _ = pings.tick() => Message::Ping(Default::default()),
            text = news.recv() => match text {
                Ok(text) => Message::Text(text),
                Err(_) => return Some(Farewell::TooSlow),
            },
            message = refusals.recv() => error(message?),
        };
    }
}

/// Says why the connection ends, and waits for the client's close: closing a socket that has
/// unread data resets it, and the reason could be lost.
async fn part(
    mut outgoing: Outgoing,
    mut incoming: Incoming,
    farewell: Option<Farewell>,
) -> Result<(), axum::Error> {
    if let Some(farewell) = farewell {
        let reason = farewell.to_string();
        outgoing.feed(error(reason.clone())).await?;
        let frame = CloseFrame {
            code: farewell.code(),
            reason: reason.into(),
        };
        outgoing.feed(Message::Close(Some(frame))).await?;
    }
    outgoing.close().await?;
    while incoming.next().await.transpose()?.is_some() {}
    Ok(())
}

fn error(message: String) -> Message {
    Message::Text(encode(&ServerMessage::Error { message }))
}

/// Spaces turns evenly, but lets a second's unused turns be taken at once.
struct Pace {
    gap: Duration,
    /// A second after the last turn was due.
    horizon: Instant,
}

impl Pace {
    const BURST: Duration = Duration::from_secs(1);

    fn new(per_second: u32) -> Self {
        Self {
            gap: Self::BURST / per_second,
            horizon: Instant::now(),
        }
    }

    async fn wait(&mut self) {
        let now = Instant::now();
        self.horizon = self.horizon.max(now) + self.gap;
        if self.horizon > now + Self::BURST {
            sleep_until(self.horizon - Self::BURST).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_burst_passes_and_the_rest_is_paced() {
        let mut pace = Pace::new(20);
        tokio::time::sleep(Duration::from_hours(1)).await;
        let start = Instant::now();
        for turn in 1..=100_u64 {
            pace.wait().await;
            let simulated = start.elapsed().as_millis() as u64;
            assert_eq!(simulated, turn.saturating_sub(20) * 50);
        }
    }
}
