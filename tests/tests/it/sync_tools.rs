//! Another program swaps the head, while the game runs or between runs.

use std::fs;
use std::time::{Duration, SystemTime};

use savekeep::Error;
use savekeep_tests::{Counter, Pair, TestStore, each_pair};

use crate::assert_fails;

/// Whether the player can still go back to `count`.
fn can_roll_back_to(store: &TestStore, count: u64) -> bool {
    let saves = store.saves();
    let holds = |id: &_| {
        store
            .slot()
            .load_entry(id)
            .is_ok_and(|state| state.count == count)
    };
    let mut ids = saves
        .history("main")
        .unwrap()
        .into_iter()
        .map(|entry| entry.id);
    ids.find(holds).is_some_and(|id| {
        saves.rollback("main", &id).unwrap();
        store.load().0 == Some(count)
    })
}

/// Plays to `last`, has the head swapped for the one that `arrives`, and plays on.
fn check_swap(
    pair: Pair,
    running: bool,
    arrives: impl Fn(&[Vec<u8>]) -> (Option<Vec<u8>>, Option<u64>),
) {
    // Neither is a revision that thinning would spare.
    for last in [11, 37] {
        let store = TestStore::new(pair);
        let mut game = store.count([]);
        let play = |count| {
            game.save(&Counter::at(count)).unwrap();
            store.head()
        };
        let (bytes, count) = arrives(&Vec::from_iter((1..=last).map(play)));
        store.swap_head(bytes.as_deref());
        if running {
            assert_fails!(game.save(&Counter::at(last + 1)), Error::Conflict { .. });
            assert_eq!(store.contents().head, bytes);
        } else {
            game = store.slot();
        }
        assert_eq!(game.load().unwrap(), count.map(Counter::at));
        (2001..=2100).for_each(|count| game.save(&Counter::at(count)).unwrap());
        assert!(can_roll_back_to(&store, last), "the displaced save is gone");
    }
}

#[test]
fn an_older_head_loads_and_the_displaced_save_stays() {
    each_pair(|store| {
        // One that history still has, and one that it has thinned away.
        check_swap(store.pair, true, |heads| {
            (
                Some(heads[heads.len() - 2].clone()),
                Some(heads.len() as u64 - 1),
            )
        });
        check_swap(store.pair, false, |heads| (Some(heads[2].clone()), Some(3)));
    });
}

#[test]
fn a_head_from_another_machine_loads_and_the_displaced_save_stays() {
    each_pair(|elsewhere| {
        elsewhere.count([1000]);
        for running in [true, false] {
            check_swap(elsewhere.pair, running, |_| {
                (Some(elsewhere.head()), Some(1000))
            });
        }
    });
}

#[test]
fn a_removed_head_is_an_empty_slot_and_the_displaced_save_stays() {
    each_pair(|store| check_swap(store.pair, true, |_| (None, None)));
}

#[test]
fn a_head_from_elsewhere_joins_history_at_the_next_save() {
    each_pair(|store| {
        let elsewhere = TestStore::new(store.pair);
        elsewhere.count([1000]);
        store.count(1..=3);
        store.swap_head(Some(&elsewhere.head()));
        store.count([1001]);
        let revision = |number: &str| {
            store
                .slot()
                .load_entry(&number.parse().unwrap())
                .unwrap()
                .count
        };
        assert_eq!(["3", "4", "5"].map(revision), [3, 1000, 1001]);
    });
}

#[test]
fn the_same_save_put_back_is_no_conflict() {
    each_pair(|store| {
        let mut game = store.count([1]);
        store.swap_head(Some(&store.head()));
        game.save(&Counter::at(2)).unwrap();
    });
}

#[test]
fn one_copied_file_is_a_whole_save_whatever_its_time() {
    for pair in Pair::all().filter(|pair| pair.backend.name == "fs") {
        let (here, there) = (TestStore::new(pair), TestStore::new(pair));
        let mut game = here.count([7]);
        there.count([8]);
        // In place and with the old time: only the bytes give it away.
        let head = here.place().join("main.sav");
        let time = fs::metadata(&head).unwrap().modified().unwrap();
        let set_time = |time| {
            fs::File::options()
                .write(true)
                .open(&head)
                .unwrap()
                .set_modified(time)
                .unwrap()
        };
        fs::write(&head, there.head()).unwrap();
        set_time(time);
        assert_fails!(game.save(&Counter::at(9)), Error::Conflict { .. });
        set_time(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000));
        assert_eq!(here.load().0, Some(8));
    }
}
