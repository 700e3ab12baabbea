//! A write that fails reaches the game as an error, and leaves the old state or the new one.

use std::assert_matches;

use savekeep::Error;
use savekeep::storage::Fault;
use savekeep_tests::{Counter, TestStore, each_pair};

use crate::assert_fails;

#[test]
fn ten_saves_on_a_full_disk_are_ten_typed_errors_and_change_nothing() {
    each_pair(|store| {
        let mut slot = store.count(1..=20);
        let before = store.contents();
        store.storage.fail(Fault::Full);
        for count in 21..=30 {
            assert_fails!(slot.save(&Counter::at(count)), Error::DiskFull { .. });
        }
        assert_eq!(store.contents(), before);
        assert_eq!(store.load().0, Some(20));
        store.storage.heal();
        slot.save(&Counter::at(31)).unwrap();
        assert_eq!(store.load().0, Some(31));
    });
}

#[test]
fn each_fault_has_its_own_error_which_names_the_slot() {
    each_pair(|store| {
        let mut slot = store.count([1]);
        let mut failure = |fault| {
            store.storage.fail(fault);
            let error = slot.save(&Counter::at(2)).unwrap_err();
            assert!(error.to_string().contains("main"), "{error}");
            error
        };
        assert_matches!(failure(Fault::Busy), Error::Busy { .. });
        assert_matches!(failure(Fault::ReadOnly), Error::Io { .. });
        assert_matches!(failure(Fault::Interrupted), Error::Uncertain { .. });
    });
}

#[test]
fn an_uncertain_save_never_makes_a_writer_conflict_with_itself() {
    use Fault::{Full, Interrupted, Unconfirmed};
    let faults = [Unconfirmed, Interrupted, Full];
    each_pair(|store| {
        let (mut slot, mut counts) = (store.slot(), 1..);
        for run in 0..faults.len().pow(3) {
            for fault in [run % 3, run / 3 % 3, run / 9].map(|index| faults[index]) {
                store.storage.fail(fault);
                let outcome = slot.save(&Counter::at(counts.next().unwrap()));
                assert_fails!(outcome, Error::Uncertain { .. } | Error::DiskFull { .. });
            }
            store.storage.heal();
            let count = counts.next().unwrap();
            slot.save(&Counter::at(count)).unwrap();
            assert_eq!(store.load().0, Some(count));
        }
    });
}

#[test]
fn an_uncertain_save_still_conflicts_with_another_writer() {
    for fault in [Fault::Unconfirmed, Fault::Interrupted] {
        each_pair(|store| {
            let mut slot = store.count([1]);
            store.storage.fail_once(0, fault);
            slot.save(&Counter::at(2)).unwrap_err();
            store.count([50]);
            assert_fails!(slot.save(&Counter::at(3)), Error::Conflict { .. });
            assert_eq!(store.load().0, Some(50));
        });
    }
}

#[test]
fn a_damaged_head_is_not_replaced_until_its_copy_is_safe() {
    each_pair(|store| {
        for fault in [Fault::Full, Fault::Interrupted, Fault::Unconfirmed] {
            for spared in 0..2 {
                let store = TestStore::new(store.pair);
                store.count(1..=3);
                store.swap_head(Some(b"ruined"));
                let mut slot = store.count([]);
                store.storage.fail_once(spared, fault);
                slot.save(&Counter::at(4)).unwrap_err();
                assert!(store.head() == b"ruined" || store.keeps(b"ruined"));
                slot.save(&Counter::at(5)).unwrap();
                assert!(store.keeps(b"ruined"));
            }
        }
    });
}

#[test]
fn a_slot_can_be_deleted_on_a_full_disk() {
    each_pair(|store| {
        let mut slot = store.count(1..=3);
        store.storage.fail(Fault::Full);
        slot.delete().unwrap();
        assert!(store.saves().list().unwrap().is_empty());
    });
}
