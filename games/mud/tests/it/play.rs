use std::fs;

use savekeep_mud::protocol::ServerMessage::{PlayerJoined, PlayerLeft};
use savekeep_mud::{Options, Server};

use crate::harness::{Disk, Running, options};

#[tokio::test]
async fn everyone_hears_of_joins_moves_and_leaves_in_these_words() {
    let server = Running::start(&Disk::default(), options());
    let mut ada = server.join("name=Ada").await;
    let mut bo = server.join("name=+B%C3%B6+").await;
    assert_eq!(bo.players, [1, 2]);
    for (direction, room) in [("north", 1), ("e", 2), ("S", 5), ("w", 4)] {
        assert_eq!(bo.walk(direction).await, room);
    }
    drop(bo);
    for expected in [
        r#"{"PlayerJoined":{"id":2,"name":"Bö","room":4}}"#,
        r#"{"PlayerMoved":{"id":2,"name":"Bö","room":1}}"#,
        r#"{"PlayerMoved":{"id":2,"name":"Bö","room":2}}"#,
        r#"{"PlayerMoved":{"id":2,"name":"Bö","room":5}}"#,
        r#"{"PlayerMoved":{"id":2,"name":"Bö","room":4}}"#,
        r#"{"PlayerLeft":{"id":2}}"#,
    ] {
        assert_eq!(ada.wire.text().await, expected);
    }
}

#[tokio::test]
async fn the_town_is_three_by_three_around_its_square() {
    let server = Running::start(&Disk::default(), options());
    let rooms = server.join("name=Ada").await.rooms;
    assert_eq!((rooms.len(), &*rooms[4].name), (9, "Town Square"));
    for room in &rooms {
        assert_eq!(room.y * 3 + room.x, room.id as i32);
        let neighbours = 2 + usize::from(room.x == 1) + usize::from(room.y == 1);
        assert_eq!(room.exits.len(), neighbours);
    }
}

#[tokio::test]
async fn only_the_token_brings_a_player_back() {
    let disk = Disk::default();
    let server = Running::start(&disk, options());
    let mut ada = server.join("name=Ada").await;
    ada.walk("west").await;
    let (stopped, code) = tokio::join!(server.stop(), ada.wire.farewell());
    assert_eq!((stopped.ok(), code), (Some(()), 1001));

    let server = Running::start(&disk, options());
    let namesake = server.join("name=Ada&id=1").await;
    assert_eq!((namesake.me.id, namesake.me.room), (2, 4));
    let hash = &disk.town().players[&1].token_hash;
    for guess in ["1", "Ada", hash] {
        let query = format!("name=Ada&token={guess}");
        assert_eq!(server.refusal(&query).await, 4001);
    }
    let back = server.join(&format!("name=Other&{}", ada.token)).await.me;
    assert_eq!((back.id, &*back.name, back.room), (1, "Ada", 3));
    let secret = ada.token.trim_start_matches("token=");
    assert!(!format!("{:?}", disk.town()).contains(secret));
}

#[tokio::test]
async fn a_second_connection_with_a_token_replaces_the_first() {
    let server = Running::start(&Disk::default(), options());
    let first = server.join("name=Ada").await;
    let mut watcher = server.join("name=Bo").await;
    let mut second = server.join(&first.token).await;
    assert_eq!(second.players, [1, 2]);
    assert_eq!(first.wire.farewell().await, 4002);
    assert_eq!(watcher.wire.hear().await, PlayerLeft { id: 1 });
    assert_eq!(watcher.wire.hear().await, PlayerJoined(first.me));
    assert_eq!(second.walk("south").await, 7);
}

#[tokio::test]
async fn a_player_whose_room_was_removed_returns_to_the_start() {
    let disk = Disk::default();
    let server = Running::start(&disk, options());
    let mut ada = server.join("name=Ada").await;
    ada.walk("north").await;
    drop(ada.wire);
    server.stop().await.unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("raft.toml");
    let raft = "start = 20\n[[room]]\nid = 20\nname = 'Raft'\ndescription = 'Wet.'";
    fs::write(&path, raft).unwrap();
    let world = Some(path);
    let server = Running::start(&disk, Options { world, ..options() });
    assert_eq!(server.join(&ada.token).await.me.room, 20);
    assert_eq!(disk.town().players[&1].room, 20);
}

#[tokio::test]
async fn a_start_that_fails_does_not_disturb_the_running_server() {
    let disk = Disk::default();
    let server = Running::start(&disk, options());
    let mut ada = server.join("name=Ada").await;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad.toml");
    fs::write(&path, "start = 1\n[[room]]\nid = 'one'").unwrap();
    let failure = |options| Server::open(&disk.saves(), options).err().unwrap();
    let (world, listen) = (Some(path), server.address);
    let mistake = failure(Options { world, ..options() }).to_string();
    assert!(mistake.contains("bad.toml: line 3: "), "{mistake}");
    let taken = failure(Options {
        listen,
        ..options()
    })
    .to_string();
    assert!(taken.starts_with("cannot listen on 127.0.0.1:"), "{taken}");
    assert_eq!(ada.walk("east").await, 5);
}
