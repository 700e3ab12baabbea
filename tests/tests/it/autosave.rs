//! The autosave never holds the game up, and never hides a failure.

use std::assert_matches;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use savekeep::storage::Fault;
use savekeep::{Autosave, AutosaveStatus, Error, Save};
use savekeep_tests::{Counter, TestStore, each_pair};
use serde::{Deserialize, Serialize};

use crate::assert_fails;

const NEVER: Duration = Duration::MAX;

fn wait_until(done: impl Fn() -> bool) {
    for _ in 0..60_000 {
        if done() {
            return;
        }
        thread::sleep(Duration::from_millis(1));
    }
    panic!("it never happened");
}

/// An autosave that has written 1, and will write nothing more until it is flushed.
fn resting(store: &TestStore) -> Autosave<Counter> {
    let autosave = Autosave::new(store.slot(), NEVER);
    autosave.save(Counter::at(1));
    wait_until(|| matches!(autosave.status(), AutosaveStatus::Saved));
    autosave
}

#[test]
fn a_stalled_write_holds_up_nobody_and_states_collapse_to_the_newest() {
    /// Its write stalls for as long as the gate is locked.
    #[derive(Serialize, Deserialize)]
    struct Gated(u32, #[serde(skip)] Arc<Mutex<()>>);
    impl Save for Gated {
        fn validate(&self) -> Result<(), String> {
            drop(self.1.lock());
            Ok(())
        }
    }
    each_pair(|store| {
        let gate = Arc::new(Mutex::new(()));
        let autosave = Autosave::new(store.saves().slot("main").unwrap(), Duration::ZERO);
        let stall = gate.lock().unwrap();
        for frame in 1..=1000 {
            autosave.save(Gated(frame, gate.clone()));
            assert_matches!(autosave.status(), AutosaveStatus::Saving);
            assert!(Arc::strong_count(&gate) <= 5);
        }
        drop(stall);
        autosave.flush().unwrap();
        let mut slot = store.reopen().slot::<Gated>("main").unwrap();
        assert_eq!(slot.load().unwrap().unwrap().0, 1000);
        assert!(store.saves().history("main").unwrap().len() <= 2);
    });
}

#[test]
fn the_interval_holds_a_state_back_until_a_flush() {
    each_pair(|store| {
        let autosave = resting(store);
        autosave.save(Counter::at(2));
        thread::sleep(Duration::from_millis(20));
        assert_eq!(store.load().0, Some(1));
        autosave.flush().unwrap();
        assert_eq!(store.load().0, Some(2));
    });
}

#[test]
fn a_passing_failure_is_shown_and_tried_again() {
    each_pair(|store| {
        let autosave = resting(store);
        store.storage.fail(Fault::Full);
        assert_fails!(autosave.save_now(Counter::at(2)), Error::DiskFull { .. });
        assert_matches!(autosave.status(), AutosaveStatus::Failed(_));
        store.storage.heal();
        wait_until(|| matches!(autosave.status(), AutosaveStatus::Saved));
        assert_eq!(store.load().0, Some(2));
    });
}

#[test]
fn a_conflict_keeps_the_newest_state_as_one_copy() {
    each_pair(|store| {
        let autosave = resting(store);
        autosave.save(Counter::at(2));
        let manual = store.count([50]);
        for count in [3, 4] {
            assert_fails!(
                autosave.save_now(Counter::at(count)),
                Error::Conflict { .. }
            );
        }
        let AutosaveStatus::Conflict { kept_as } = autosave.status() else {
            panic!("{autosave:?}");
        };
        assert_eq!(store.load().0, Some(50));
        assert_eq!(manual.load_entry(&kept_as).unwrap().checked(), 4);
        let history = store.saves().history("main").unwrap();
        let reasons = history.iter().filter_map(|entry| entry.reason);
        assert_eq!(
            reasons
                .filter(|it| *it == savekeep::Reason::Conflict)
                .count(),
            1
        );
    });
}

#[test]
fn a_queued_state_does_not_bring_back_a_deleted_slot() {
    each_pair(|store| {
        for through_the_autosave in [true, false] {
            let autosave = resting(store);
            autosave.save(Counter::at(2));
            match through_the_autosave {
                true => autosave.delete().unwrap(),
                false => store.saves().delete("main").unwrap(),
            }
            drop(autosave);
            assert!(store.slot().is_vacant().unwrap());
        }
    });
}

#[test]
fn dropping_flushes_even_in_a_panic() {
    each_pair(|store| {
        let autosave = resting(store);
        let game = thread::spawn(move || {
            autosave.save(Counter::at(2));
            std::panic::resume_unwind(Box::new("a bug in the game"));
        });
        assert!(game.join().is_err());
        assert_eq!(store.load().0, Some(2));
    });
}

#[test]
fn a_panic_while_encoding_reaches_the_game_and_later_saves_work() {
    #[derive(Serialize, Deserialize)]
    struct Touchy(bool);
    impl Save for Touchy {
        fn validate(&self) -> Result<(), String> {
            assert!(self.0);
            Ok(())
        }
    }
    let saves = savekeep::open_with(savekeep::storage::MemoryStorage::default());
    let autosave = Autosave::new(saves.slot("main").unwrap(), Duration::ZERO);
    autosave.save(Touchy(false));
    wait_until(|| matches!(autosave.status(), AutosaveStatus::Failed(_)));
    assert_fails!(autosave.flush(), Error::Unsavable { .. });
    autosave.save_now(Touchy(true)).unwrap();
}
