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
fn an_event_that_breaks_the_state_is_never_stored() {
    #[derive(Serialize, Deserialize)]
    struct Purse(i64);
    impl Save for Purse {
        fn validate(&self) -> Result<(), String> {
            (self.0 >= 0).ok_or("in debt".into())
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

        // An event that was tried and then failed to be stored does not count in the next trial.
        store.storage.fail_once(0, Fault::Full);
        assert_fails!(log.record(100), Error::DiskFull { .. });
        assert_fails!(log.record(-16), Error::Invalid { .. });
        assert_eq!(both(), (15, 15));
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
fn a_head_damaged_under_an_open_log_loses_no_event() {
    each_pair(|store| {
        let log = log_from(store, 0);
        let whole: fn(&mut Vec<u8>) = |head| head.fill(0);
        let last_event: fn(&mut Vec<u8>) = |head| head.truncate(head.len() - 3);
        for damage in [whole, last_event] {
            log.record(5).unwrap();
            let mut head = store.head();
            damage(&mut head);
            store.swap_head(Some(&head));
            log.record(1).unwrap();
            assert_eq!(store.load().0, Some(log.read(Counter::checked)));
            assert!(store.keeps(&head));
        }
        assert_eq!(store.load().0, Some(12));
    });
}

#[test]
fn damage_after_an_unconfirmed_write_is_kept_though_the_first_try_fails() {
    each_pair(|store| {
        let log = log_from(store, 0);
        log.record(5).unwrap();
        store.storage.fail_once(0, Fault::Interrupted);
        assert!(log.record(1).is_err());
        store.swap_head(Some(b"junk"));
        store.storage.fail_once(0, Fault::Full);
        assert_fails!(log.record(1), Error::DiskFull { .. });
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
