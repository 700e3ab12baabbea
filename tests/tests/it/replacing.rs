//! Whatever replaces or removes a save spares what the player may still need.

use std::time::Duration;

use savekeep::storage::{Commit, Fault, Storage};
use savekeep::{
    Autosave, CopyOptions, EntryId, Error, Migrations, Notice, Reason, Save, SaveFile, Value,
};
use savekeep_tests::{Counter, TestStore, each_pair};
use serde::{Deserialize, Serialize};

use crate::{assert_fails, assert_told};

/// The counts in the slot's kept copies of one sort, oldest first.
fn kept(store: &TestStore, reason: Reason) -> Vec<u64> {
    let history = store.saves().history("main").unwrap().into_iter();
    let of_sort = history.filter(|entry| entry.reason == Some(reason));
    let count = |id| store.slot().load_entry(&id).unwrap().checked();
    of_sort.map(|entry| count(entry.id)).collect()
}

#[test]
fn a_head_damaged_during_play_is_kept_and_saving_goes_on() {
    each_pair(|store| {
        // Once under a handle that has saved, and once under one that has only loaded.
        for (saves, junk) in [(vec![1], b"junk"), (vec![], b"more")] {
            let mut game = store.count(saves);
            store.swap_head(Some(junk));
            game.save(&Counter::at(2)).unwrap();
            assert_eq!(store.load().0, Some(2));
            assert!(store.keeps(junk));
        }
        assert_eq!(kept(store, Reason::Loaded), [2]);
    });
}

#[test]
fn damage_does_not_hide_another_writer() {
    each_pair(|store| {
        let mut stale = store.count([1]);
        store.count([2]);
        store.swap_head(Some(b"junk"));
        assert_fails!(stale.save(&Counter::at(9)), Error::Conflict { .. });
        assert_eq!(store.load().0, Some(2));
    });
}

#[test]
fn the_last_copy_known_to_load_is_the_last_resort() {
    each_pair(|store| {
        store.count([1]);
        let mut game = store
            .saves()
            .with_retention(|_, _| false)
            .slot("main")
            .unwrap();
        game.load().unwrap();
        game.save(&Counter::at(2)).unwrap();
        store.swap_copies(&store.head(), b"junk");
        store.swap_head(Some(b"junk"));
        let (count, report) = store.load();
        assert_eq!(count, Some(1));
        assert_told!(
            report,
            Notice::Recovered {
                from: EntryId::Kept(_),
                ..
            }
        );
    });
}

#[test]
fn trying_one_revision_after_another_loses_none_of_them_nor_the_save() {
    each_pair(|store| {
        store.count(1..=9);
        for revision in [8, 7, 6, 5, 4] {
            let id = EntryId::Revision(revision);
            store.saves().rollback("main", &id).unwrap();
            assert_eq!(store.load().0, Some(revision));
        }
        store.count([5]);
        assert_eq!(kept(store, Reason::Replaced), [9]);
    });
}

#[test]
fn a_newer_versions_save_outlasts_any_number_of_rollbacks() {
    #[derive(Serialize, Deserialize)]
    struct Patched(u8);
    impl Save for Patched {
        const VERSION: u32 = 2;

        fn migrations() -> Migrations {
            Migrations::new().step(1, |_: Value| 0)
        }
    }
    each_pair(|store| {
        let start = store.slot().checkpoint("start", &Counter::at(1)).unwrap();
        let mut patched = store.saves().slot("main").unwrap();
        patched.save(&Patched(5)).unwrap();
        let newer = store.head();
        for _ in 0..5 {
            store.saves().rollback("main", &start).unwrap();
            store.count(2..9);
        }
        assert!(store.keeps(&newer));
    });
}

#[test]
fn the_latest_three_replaced_saves_stay_even_if_one_came_twice() {
    each_pair(|store| {
        let files = [1, 2, 3, 4, 5].map(|count| {
            let bytes = savekeep::format::to_bytes(&Counter::at(count), store.pair.codec);
            SaveFile::parse(bytes.unwrap(), &store.saves().options()).unwrap()
        });
        for count in [1, 2, 3, 1, 4, 5] {
            store.saves().import("main", &files[count - 1]).unwrap();
        }
        assert_eq!(kept(store, Reason::Replaced), [3, 1, 4]);
    });
}

#[test]
fn a_copy_over_a_slot_keeps_the_save_that_the_slot_would_have_recovered() {
    each_pair(|source| {
        source.count(1..=3);
        for head in [Some(&b"junk"[..]), None] {
            let target = TestStore::new(source.pair);
            target.count(101..=102);
            target.swap_head(head);
            let options = CopyOptions {
                overwrite: true,
                ..CopyOptions::default()
            };
            let saves = source.saves();
            saves
                .copy_to("main", &target.saves(), options, |_, _| ())
                .unwrap();
            assert_eq!(target.load().0, Some(3));
            assert_eq!(kept(&target, Reason::Replaced), [102]);
        }
    });
}

#[test]
fn a_copy_that_fails_leaves_its_name_free() {
    each_pair(|store| {
        store.count(1..=3);
        store.storage.fail_once(2, Fault::Full);
        assert_fails!(store.saves().copy("main", "game-1"), Error::DiskFull { .. });
        assert_eq!(
            store.saves().unused_name("game").unwrap().as_str(),
            "game-1"
        );
        store.saves().copy("main", "game-1").unwrap();
        assert_eq!(
            store.saves().unused_name("Game").unwrap().as_str(),
            "game-2"
        );
    });
}

#[test]
fn a_stale_handle_cannot_delete_another_writers_save() {
    each_pair(|store| {
        let mut stale = store.count([1]);
        store.count([2]);
        assert_fails!(stale.delete(), Error::Conflict { .. });
        assert_eq!(store.load().0, Some(2));
    });
}

#[test]
fn an_autosave_whose_delete_fails_still_saves_what_was_pending() {
    each_pair(|store| {
        let autosave = Autosave::new(store.slot(), Duration::from_hours(1));
        autosave.save_now(Counter::at(1)).unwrap();
        autosave.save(Counter::at(2));
        store.storage.fail_once(0, Fault::Busy);
        assert_fails!(autosave.delete(), Error::Busy { .. });
        autosave.flush().unwrap();
        assert_eq!(store.load().0, Some(2));
    });
}

#[test]
fn a_pending_autosave_does_not_undo_a_new_game() {
    each_pair(|store| {
        let autosave = Autosave::new(store.slot(), Duration::from_hours(1));
        autosave.save_now(Counter::at(1)).unwrap();
        autosave.save(Counter::at(2));
        autosave.checkpoint("start", &Counter::at(9)).unwrap();
        autosave.overwrite(&Counter::at(0)).unwrap();
        autosave.flush().unwrap();
        assert_eq!(store.load().0, Some(0));
        assert_eq!(kept(store, Reason::Replaced), [2]);
        assert_eq!(kept(store, Reason::Checkpoint), [9]);

        store.count([7]);
        assert_fails!(autosave.save_now(Counter::at(1)), Error::Conflict { .. });
        autosave.overwrite(&Counter::at(0)).unwrap();
        autosave.flush().unwrap();
    });
}

#[test]
fn a_copy_that_a_later_release_kept_stays_moves_and_goes_with_its_slot() {
    each_pair(|store| {
        store.count([1]);
        let bytes = store.head();
        let name = store.contents().blobs.into_keys().next().unwrap();
        let commit = Commit {
            put: &[(format!("{name}.future-x").parse().unwrap(), &bytes)],
            ..Commit::default()
        };
        store
            .storage
            .commit(&"main".parse().unwrap(), commit)
            .unwrap();
        store.count(2..20);
        store.saves().rename("main", "other").unwrap();
        assert!(store.contents().blobs.is_empty());
        store.saves().rename("other", "main").unwrap();
        assert_eq!(kept(store, Reason::Other), [1]);
    });
}

#[test]
fn a_save_from_before_the_game_had_a_kind_stays_in_its_menu() {
    #[derive(Serialize, Deserialize)]
    struct Kindless(Counter);
    impl Save for Kindless {}
    each_pair(|store| {
        let mut old = store.saves().slot("main").unwrap();
        old.save(&Kindless(Counter::at(1))).unwrap();
        let recent = store.saves().most_recent::<Counter>().unwrap();
        assert_eq!(recent.unwrap().name.as_str(), "main");
    });
}

#[test]
fn continue_does_not_pass_over_a_slot_that_cannot_be_read() {
    for pair in savekeep_tests::Pair::all().filter(|pair| pair.backend.name == "fs") {
        let store = TestStore::new(pair);
        store.count([1]);
        std::fs::create_dir(store.place().join("later.sav")).unwrap();
        assert_fails!(store.saves().most_recent::<Counter>(), Error::Io { .. });
    }
}
