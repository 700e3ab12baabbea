use std::assert_matches;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use futures_util::SinkExt;
use futures_util::future::join_all;
use savekeep_mud::protocol::ServerMessage::{self, PlayerLeft, PlayerMoved};
use savekeep_mud::{Resident, SLOT, Town};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;

use crate::harness::{Disk, Running, options};

#[tokio::test]
async fn a_bad_message_is_explained_to_its_sender_alone() {
    let server = Running::start(&Disk::default(), options());
    let mut watcher = server.join("name=Ada").await;
    let mut bo = server.join("name=Bo").await;
    for (message, cause) in [
        ("", "EOF"),
        ("north", "Expected a message like"),
        (r#"{"Fly":{}}"#, "unknown variant `Fly`"),
        (r#"{"Move":{}}"#, "missing field `direction`"),
        (r#"{"Move":{"direction":"left"}}"#, "is not a direction"),
        (r#"{"Move":{"direction":"up"}}"#, "There is no way up"),
        (&"[".repeat(1000), "Expected a message like"),
    ] {
        bo.wire.send(message).await;
        let error = bo.wire.error().await;
        assert!(error.contains(cause), "{message}: {error}");
    }
    bo.wire.0.send(Message::binary(vec![1])).await.unwrap();
    assert!(bo.wire.error().await.contains("not binary"));
    assert_eq!(bo.walk("north").await, 1);
    bo.wire.send(&" ".repeat(1025)).await;
    assert_eq!(bo.wire.farewell().await, 1008);

    watcher.wire.hear().await; // the join
    assert_matches!(watcher.wire.hear().await, PlayerMoved(_));
    assert_eq!(watcher.wire.hear().await, PlayerLeft { id: 2 });
}

#[tokio::test]
async fn a_flood_of_moves_is_paced_and_answered_in_order() {
    let server = Running::start(&Disk::default(), options());
    let started = Instant::now();
    let mut ada = server.join("name=Ada").await;
    for direction in ["north", "north", "south"].repeat(10) {
        ada.ask(direction).await;
    }
    for _ in 0..10 {
        assert_matches!(ada.wire.hear().await, PlayerMoved(p) if p.room == 1);
        ada.wire.error().await;
        assert_matches!(ada.wire.hear().await, PlayerMoved(p) if p.room == 4);
    }
    // A lower bound, which no load on the machine can break: 20 at once, then 20 a second.
    assert!(started.elapsed() >= Duration::from_millis(500));
}

#[tokio::test]
async fn bad_names_are_refused_and_not_stored() {
    let disk = Disk::default();
    let server = Running::start(&disk, options());
    let long = format!("name={}", "a".repeat(25));
    for query in [
        "",
        "name=",
        "name=+",
        "name=a%1B",
        "name=a%E2%80%AEb",
        &long,
    ] {
        assert_eq!(server.refusal(query).await, 4000, "{query}");
    }
    assert!(disk.town().players.is_empty());
    let longest = server
        .join(&format!("name={}", "%E7%8C%AB".repeat(24)))
        .await;
    assert_eq!(longest.me.name, "猫".repeat(24));
}

#[tokio::test]
async fn other_sites_pages_cannot_open_the_socket() {
    let mut options = options();
    options.origins = vec!["https://town.example".parse().unwrap()];
    let server = Running::start(&Disk::default(), options);
    let ours = server.address.to_string();
    // Every request goes to the server's own address: the names are only text in its headers.
    for (origin, host, refusal) in [
        (&*format!("http://{ours}"), &*ours, None),
        ("https://town.example", &ours, None),
        ("https://other.example", &ours, Some(403)),
        ("http://rebound.example", "rebound.example", Some(403)),
    ] {
        let headers = [("origin", origin), ("host", host)];
        let outcome = server.knock("name=Ada", &headers).await;
        assert_eq!(outcome.err(), refusal, "{origin}");
    }
    for (host, expected) in [
        (&*ours, "frame-ancestors 'none'"),
        ("town.example", "Who goes there?"),
        ("den.example", "start it with --origin"),
    ] {
        let mut stream = TcpStream::connect(server.address).await.unwrap();
        let request = format!("GET / HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).await.unwrap();
        assert!(response.contains(expected), "{host}: {response}");
    }
}

#[tokio::test]
async fn connections_past_the_limit_are_refused_until_one_ends() {
    let mut options = options();
    options.limits.connections = 2;
    let server = Running::start(&Disk::default(), options);
    let (_ada, bo) = (server.join("name=Ada").await, server.join("name=Bo").await);
    assert_eq!(server.knock("name=Cy", &[]).await.err(), Some(503));
    drop(bo);
    let admitted = async { while server.knock("name=Cy", &[]).await.is_err() {} };
    let patience = Duration::from_secs(60);
    tokio::time::timeout(patience, admitted).await.unwrap();
}

#[tokio::test]
async fn a_full_town_gives_away_only_the_places_of_the_long_absent() {
    let disk = Disk::default();
    let resident = |left_at| Resident {
        name: "Old".into(),
        room: 0,
        token_hash: String::new(),
        left_at: Some(left_at),
    };
    let town = Town {
        last_id: 2,
        players: [(1, resident(0)), (2, resident(u64::MAX))].into(),
    };
    disk.saves().event_slot(SLOT).unwrap().save(&town).unwrap();
    let mut options = options();
    options.limits.stored_players = 4;
    let server = Running::start(&disk, options);

    let rush = join_all((0..10).map(|_| async {
        let mut wire = server.knock("name=New", &[]).await.unwrap();
        match wire.hear().await {
            ServerMessage::State { token, .. } => Some(token),
            _ => None,
        }
    }));
    let tokens: Vec<_> = rush.await.into_iter().flatten().collect();
    assert_eq!(tokens.len(), 3);
    let stored: Vec<_> = disk.town().players.into_keys().collect();
    assert_eq!(stored, [2, 3, 4, 5]);
    assert_eq!(server.refusal("name=Late").await, 4003);
    let mut back = server.knock(&format!("token={}", tokens[0]), &[]).await;
    assert!(back.as_mut().unwrap().text().await.contains("your_id"));
}

#[tokio::test]
async fn a_client_that_stops_reading_is_dropped_and_holds_nobody_up() {
    let mut options = options();
    options.limits.moves_per_second = NonZeroU32::MAX;
    options.limits.backlog = 64.try_into().unwrap();
    let server = Running::start(&Disk::default(), options);
    let stalled = server.join("name=Stalled").await;
    let name = "%F0%A0%80%80".repeat(24); // the most bytes, to fill the buffers soon
    let mut runner = server.join(&format!("name={name}")).await;
    for (direction, room) in [("north", 1), ("south", 4)].repeat(1500) {
        assert_eq!(runner.walk(direction).await, room);
    }
    assert_eq!(stalled.wire.farewell().await, 1013);
    assert_eq!(runner.wire.hear().await, PlayerLeft { id: 1 });
}
