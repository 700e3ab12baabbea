use std::assert_matches;

use savekeep::SaveFile;
use savekeep::storage::Fault;
use savekeep_mud::protocol::ServerMessage::PlayerLeft;
use savekeep_mud::{Error, Resident, SLOT, Town};

use crate::harness::{Disk, Running, options};

#[tokio::test]
async fn whatever_is_announced_is_in_storage_already() {
    let disk = Disk::default();
    let server = Running::start(&disk, options());
    let mut ada = server.join("name=Ada").await;
    for direction in ["n", "e", "s", "s", "w", "w"] {
        assert_eq!(ada.walk(direction).await, disk.town().players[&1].room);
    }
    let bo = server.join("name=Bo").await;
    assert_eq!(disk.town().present(), 2);
    drop(bo);
    while ada.wire.hear().await != (PlayerLeft { id: 2 }) {}
    assert_eq!(disk.town().present(), 1);
}

#[tokio::test]
async fn while_the_disk_is_full_nothing_is_announced_and_then_play_goes_on() {
    let disk = Disk::default();
    let server = Running::start(&disk, options());
    let bo = server.join("name=Bo").await;
    let mut ada = server.join("name=Ada").await;

    disk.0.fail(Fault::Full);
    drop(bo);
    assert_eq!(server.refusal("name=Cy").await, 1011);
    ada.ask("north").await;
    assert!(ada.wire.error().await.contains("cannot save"));

    disk.0.heal();
    assert_eq!(ada.wire.hear().await, PlayerLeft { id: 1 });
    assert_eq!(ada.walk("east").await, 5);
    let town = disk.town();
    assert_eq!((town.players.len(), town.players[&2].room), (2, 5));
}

#[tokio::test]
async fn a_second_server_lists_nobody_and_the_first_stops_rather_than_overwrite_it() {
    let disk = Disk::default();
    let first = Running::start(&disk, options());
    let mut ada = first.join("name=Ada").await;
    ada.walk("north").await;

    let second = Running::start(&disk, options());
    assert_eq!(disk.town().present(), 0);
    assert_eq!(second.join("name=Bo").await.players, [2]);

    ada.ask("east").await;
    assert_eq!(ada.wire.farewell().await, 1001);
    use savekeep::Error::Conflict;
    assert_matches!(first.stop().await, Err(Error::Save(Conflict { .. })));
    assert_eq!(disk.town().players[&1].room, 1);
}

fn load(file: &[u8]) -> Town {
    let disk = Disk::default();
    let file = SaveFile::import(file.to_vec(), None, &disk.saves().options()).unwrap();
    disk.saves().import(SLOT, &file).unwrap();
    disk.town()
}

#[test]
fn an_edit_cannot_make_a_newcomer_take_a_players_id() {
    let town = load(
        br#"{"last_id":0,"players":{"7":{"name":"Ada","room":1,"token_hash":"","left_at":1}}}"#,
    );
    assert_eq!(town.last_id, 7);
}

#[test]
fn every_released_version_of_the_save_still_loads() {
    let resident = |name: &str, left_at| Resident {
        name: name.into(),
        room: 5,
        token_hash: "ab".repeat(32),
        left_at,
    };
    let players = [
        (1, resident("Ada", None)),
        (3, resident("Bö", Some(86_400))),
    ];
    let sample = Town {
        last_id: 3,
        players: players.into(),
    };
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");
    savekeep::testing::check_samples(folder, &sample);
}

/// A killed server leaves events behind, and the next release has to read those too.
#[test]
fn every_released_event_still_replays() {
    let players = load(include_bytes!("../samples/v1-events.sav"))
        .players
        .into_iter();
    let found: Vec<_> = players.map(|(id, p)| (id, p.room, p.left_at)).collect();
    assert_eq!(found, [(1, 5, Some(20)), (3, 7, None)]);
}
