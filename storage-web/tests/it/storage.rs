use std::assert_matches;

use savekeep_core::storage::{
    BlobName, Commit, Expect, HeadChange, SlotName, Stamp, Storage, StorageError, conformance,
};
use savekeep_web::{KeyValue, WebStorage};

use crate::origin::Origin;

fn main_slot() -> SlotName {
    "main".parse().unwrap()
}

fn blob(name: &str) -> BlobName {
    name.parse().unwrap()
}

/// A save as core makes it: a revision, the head, and the removal of an older revision.
fn save(
    storage: &impl Storage,
    seen: Option<Stamp>,
    revision: u8,
    bytes: &[u8],
) -> Result<Option<Stamp>, StorageError> {
    let commit = Commit {
        expect: Expect::Head(seen),
        put: &[
            (blob(&revision.to_string()), bytes),
            (blob("0.kept"), bytes),
        ],
        head: HeadChange::Set(bytes),
        remove: &[blob(&(revision - 1).to_string())],
    };
    storage.commit(&main_slot(), commit)
}

#[test]
fn it_conforms() {
    let origin = Origin::default();
    conformance::check_all(|| WebStorage::new(origin.clone(), "game"));
}

#[test]
fn a_games_name_is_the_same_in_any_case() {
    let origin = Origin::default();
    save(&WebStorage::new(origin.clone(), "MyGame"), None, 1, b"a").unwrap();
    let slots = WebStorage::new(origin, "mygame").slots().unwrap();
    assert_eq!(slots, [main_slot()]);
}

#[test]
fn wherever_the_quota_ends_a_refused_save_changes_nothing() {
    let origin = Origin::default();
    let storage = WebStorage::new(origin.clone(), "game");
    let seen = save(&storage, None, 1, &[1; 100]).unwrap();
    let before = origin.texts();
    let mut room = 0;
    loop {
        origin.leave_room(room);
        match save(&storage, seen, 2, &[2; 300]) {
            Ok(_) => break,
            Err(StorageError::Full) => assert_eq!(origin.texts(), before, "with room for {room}"),
            Err(other) => panic!("{other}"),
        }
        room += 1;
    }
    assert!(room > 300, "the quota was met at all three writes");
    let head = storage.read_head(&main_slot(), usize::MAX).unwrap();
    assert_eq!(head.unwrap().bytes, [2; 300]);
}

#[test]
fn a_full_quota_can_be_freed() {
    let origin = Origin::default();
    let storage = WebStorage::new(origin.clone(), "game");
    save(&storage, None, 1, b"save").unwrap();
    origin.leave_room(0);
    let delete = Commit {
        head: HeadChange::Remove,
        remove: &[blob("1"), blob("0.kept")],
        ..Commit::default()
    };
    storage.commit(&main_slot(), delete).unwrap();
    assert!(origin.texts().is_empty());
}

#[test]
fn a_stale_tab_gets_a_conflict() {
    let origin = Origin::default();
    let [first, second] = [(); 2].map(|()| WebStorage::new(origin.clone(), "game"));
    let seen = save(&first, None, 1, b"start").unwrap();
    save(&second, seen, 2, b"other").unwrap();
    let before = origin.texts();
    let stale = save(&first, seen, 2, b"stale");
    assert_matches!(stale, Err(StorageError::Conflict));
    assert_eq!(origin.texts(), before);
}

#[test]
fn games_never_see_each_other_whatever_their_names() {
    let origin = Origin::default();
    for key in ["main", "savekeep/a/Main", "savekeep/a/not a slot"] {
        origin.set(key, "someone else's").unwrap();
    }
    let games = ["a", "a/main", "a%2Fmain", "ab", "", "ü"];
    for game in games {
        let storage = WebStorage::new(origin.clone(), game);
        assert_eq!(storage.slots().unwrap(), [], "{game}");
        save(&storage, None, 1, game.as_bytes()).unwrap();
    }
    for game in games {
        let storage = WebStorage::new(origin.clone(), game);
        assert_eq!(storage.slots().unwrap(), [main_slot()]);
        assert_eq!(storage.blobs(&main_slot()).unwrap().len(), 2);
        let head = storage.read_head(&main_slot(), usize::MAX).unwrap();
        assert_eq!(head.unwrap().bytes, game.as_bytes());
    }
    let texts = origin.texts();
    assert_eq!(texts.values().filter(|t| *t == "someone else's").count(), 3);
}
