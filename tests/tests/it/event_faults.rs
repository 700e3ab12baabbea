//! Event logs whose game or slot goes wrong while they are open.

use savekeep::storage::Fault;
use savekeep::{Error, EventLog, Reason, Replay, Save};
use savekeep_tests::{Counter, TestStore, each_pair};
use serde::{Deserialize, Serialize};

use crate::assert_fails;

fn log_from(store: &TestStore, count: u64) -> EventLog<Counter> {
    let mut slot = store.saves().event_slot("main").unwrap();
    slot.load_or_start(|| Counter::at(0)).unwrap();
    EventLog::new(slot, Counter::at(count))
}

#[test]
fn an_event_that_breaks_the_state_is_taken_back() {
    #[derive(Serialize, Deserialize)]
    struct Purse(i64);
    impl Save for Purse {
        fn validate(&self) -> Result<(), String> {
            (self.0 >= 0).then_some(()).ok_or("in debt".into())
        }
    }
    impl Replay for Purse {
        type Event = i64;

        fn apply(&mut self, change: i64) {
            self.0 += change;
            assert!(change != 13, "a bug in the game");
        }
    }
    each_pair(|store| {
        let slot = || store.saves().event_slot::<Purse>("main").unwrap();
        let log = EventLog::new(slot(), Purse(0));
        let both = || (log.read(|it| it.0), slot().load().unwrap().unwrap().0);
        (0..10).for_each(|_| log.record(1).unwrap());
        assert_fails!(log.record(-11), Error::Invalid { .. });
        assert_eq!(both(), (10, 10));
        assert_fails!(log.record(13), Error::Unsavable { .. });
        assert_eq!(both(), (10, 10));
        log.record(5).unwrap();
        assert_eq!(both(), (15, 15));

        // The snapshot that would wipe the event out fails, so the next write does it.
        store.storage.fail_once(1, Fault::Full);
        assert_fails!(log.record(-16), Error::DiskFull { .. });
        log.record(1).unwrap();
        assert_eq!(both(), (16, 16));
    });
}

#[test]
fn changes_made_between_the_load_and_the_log_are_saved() {
    each_pair(|store| {
        let log = log_from(store, 7);
        log.record(1).unwrap();
        assert_eq!(store.load().0, Some(8));
        drop(log);
        log_from(store, 20).close().unwrap();
        assert_eq!(store.load().0, Some(20));
    });
}

#[test]
fn a_second_conflict_keeps_the_events_since_the_first() {
    each_pair(|store| {
        let log = log_from(store, 0);
        let older = store.head();
        for _ in 0..2 {
            log.record(5).unwrap();
            let own = store.head();
            store.swap_head(Some(&older));
            assert_fails!(log.record(1), Error::Conflict { .. });
            store.swap_head(Some(&own));
        }
        let mut history = store.saves().history("main").unwrap().into_iter();
        let kept = history.rfind(|it| it.reason == Some(Reason::Conflict));
        let kept = store.slot().load_entry(&kept.unwrap().id).unwrap();
        assert_eq!(kept.checked(), 10);
    });
}

#[test]
fn a_head_destroyed_under_an_open_log_loses_no_event() {
    each_pair(|store| {
        let log = log_from(store, 0);
        log.record(5).unwrap();
        store.swap_head(Some(b"junk"));
        log.record(1).unwrap();
        assert_eq!(store.load().0, Some(6));
        assert!(store.keeps(b"junk"));
    });
}

#[test]
fn a_slot_that_would_not_replay_events_takes_none() {
    each_pair(|store| {
        let log = EventLog::new(store.slot(), Counter::at(0));
        assert_fails!(log.record(1), Error::Invalid { .. });
        assert_eq!(store.load().0, None);
    });
}
