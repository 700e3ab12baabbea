//! Checking, revising and moving slots without the game's types.

use std::assert_matches;
use std::ops::RangeInclusive;

use savekeep::format::EncodedEvent;
use savekeep::storage::{
    BlobName, Commit, Fault, Head, MemoryStorage, SlotName, Stamp, Storage, StorageError,
};
use savekeep::{Codec, Condition, CopyOptions, EntryId, Error, SaveFile, Saves, Slot};
use savekeep_tests::{CODECS, Counter, TestStore, each_pair};

use crate::assert_fails;

const OVERWRITE: CopyOptions = CopyOptions {
    codec: None,
    overwrite: true,
};

fn event_slot_after(store: &TestStore, counts: RangeInclusive<u64>) -> Slot<Counter> {
    store.count(counts);
    let mut slot = store.saves().event_slot("main").unwrap();
    slot.load().unwrap();
    slot
}

/// Three revisions, a checkpoint, and an event that brings the count to 10.
fn fill(store: &TestStore) {
    let mut slot = event_slot_after(store, 1..=2);
    slot.checkpoint("boss", &Counter::at(2)).unwrap();
    let event = EncodedEvent::new::<Counter>(&7).unwrap();
    slot.append(&Counter::at(3), &[event]).unwrap();
}

fn copy(from: &TestStore, to: &TestStore, options: CopyOptions) -> Result<bool, Error> {
    from.saves()
        .copy_to("main", &to.saves(), options, |_, _| ())
}

fn revision(store: &TestStore, number: u64) -> SaveFile {
    let id = EntryId::Revision(number);
    store.saves().read_entry("main", &id).unwrap()
}

fn ids(saves: &Saves) -> Vec<String> {
    let history = saves.history("main").unwrap();
    history.iter().map(|entry| entry.id.to_string()).collect()
}

#[test]
fn a_copy_cut_off_at_any_write_finishes_when_run_again() {
    each_pair(|source| {
        fill(source);
        let cases = [None, Some(Codec::Binary), Some(Codec::Json)].map(|it| (it, false));
        for (codec, overwrite) in cases.into_iter().chain([(None, true)]) {
            let options = CopyOptions { codec, overwrite };
            for spared in 0.. {
                let target = TestStore::new(source.pair);
                let old_head = overwrite.then(|| (target.count(20..=25), target.head()).1);
                let fault = [Fault::Interrupted, Fault::Unconfirmed][spared % 2];
                target.storage.fail_once(spared, fault);
                let finished = copy(source, &target, options).is_ok();
                let before = overwrite.then_some(25);
                assert!([before, Some(10)].contains(&target.load().0));

                target.storage.heal();
                copy(source, &target, options).unwrap();
                assert!(!copy(source, &target, options).unwrap());
                assert_eq!(target.load().0, Some(10));
                let mut copied = ids(&target.saves());
                copied.retain(|id| !id.starts_with("replaced"));
                assert_eq!(copied, ids(&source.saves()));
                assert!(old_head.is_none_or(|head| target.keeps(&head)));
                for entry in target.saves().history("main").unwrap() {
                    let expected = codec.unwrap_or(source.pair.codec);
                    assert_eq!(entry.header.unwrap().codec, expected);
                }
                if finished {
                    assert!(spared >= 5);
                    break;
                }
            }
        }
    });
}

#[test]
fn a_copy_replaces_nothing_unasked_not_even_a_history() {
    each_pair(|source| {
        fill(source);
        let target = TestStore::new(source.pair);
        target.count([50]);
        let replaced = target.head();
        for _without_a_head in [false, true] {
            let before = target.contents();
            let copied = copy(source, &target, CopyOptions::default());
            assert_fails!(copied, Error::Occupied { .. });
            assert_eq!(target.contents(), before);
            target.swap_head(None);
        }
        assert!(copy(source, &target, OVERWRITE).unwrap());
        assert!(target.keeps(&replaced));
        let mut copied = target.contents();
        copied.blobs.retain(|_, bytes| *bytes != replaced);
        assert_eq!(copied, source.contents());
    });
}

#[test]
fn converting_leaves_what_it_cannot_read_as_it_is() {
    each_pair(|source| {
        fill(source);
        let torn = [source.head(), b"torn".to_vec()].concat();
        source.swap_head(Some(&torn));
        // Whole and well-formed, but not what was stored.
        let swapped = revision(source, 2);
        source.swap_copies(revision(source, 1).bytes(), swapped.bytes());
        let verdict = |store: &TestStore| store.saves().verify("main", |_, _| ()).unwrap();
        assert_matches!(verdict(source).history[0].1, Condition::Damaged(_));
        for codec in CODECS.iter().map(|(_, codec)| Some(*codec)) {
            let target = TestStore::new(source.pair);
            copy(source, &target, CopyOptions { codec, ..OVERWRITE }).unwrap();
            assert_eq!(target.head(), torn);
            assert_eq!(verdict(&target).history, verdict(source).history);
        }
    });
}

#[test]
fn a_store_can_be_converted_in_place() {
    each_pair(|store| {
        fill(store);
        assert!(!copy(store, store, OVERWRITE).unwrap());
        for codec in CODECS.iter().map(|(_, codec)| Some(*codec)) {
            copy(store, store, CopyOptions { codec, ..OVERWRITE }).unwrap();
            assert_eq!(store.load().0, Some(10));
            assert_eq!(Some(revision(store, 1).header().codec), codec);
            assert_eq!(ids(&store.saves())[..4], ["1", "2", "3", "checkpoint-boss"]);
        }
    });
}

/// Says that it stored blobs, and did not.
#[derive(Default)]
struct Forgetful(MemoryStorage);

impl Storage for Forgetful {
    fn slots(&self) -> Result<Vec<SlotName>, StorageError> {
        self.0.slots()
    }

    fn blobs(&self, slot: &SlotName) -> Result<Vec<(BlobName, u64)>, StorageError> {
        self.0.blobs(slot)
    }

    fn read_head(&self, slot: &SlotName, limit: usize) -> Result<Option<Head>, StorageError> {
        self.0.read_head(slot, limit)
    }

    fn read_blob(
        &self,
        slot: &SlotName,
        name: &BlobName,
        limit: usize,
    ) -> Result<Option<Vec<u8>>, StorageError> {
        self.0.read_blob(slot, name, limit)
    }

    fn commit(&self, slot: &SlotName, commit: Commit<'_>) -> Result<Option<Stamp>, StorageError> {
        self.0.commit(slot, Commit { put: &[], ..commit })
    }
}

#[test]
fn a_copy_checks_what_it_wrote() {
    let source = savekeep::open_with(MemoryStorage::default());
    source.slot("main").unwrap().save(&Counter::at(1)).unwrap();
    let target = savekeep::open_with(Forgetful::default());
    let copied = source.copy_to("main", &target, CopyOptions::default(), |_, _| ());
    assert!(copied.unwrap_err().to_string().contains("reads back"));
}

#[test]
fn verify_finds_each_damaged_copy_and_its_advice_mends_the_slot() {
    each_pair(|store| {
        store.count(1..=3);
        let saves = store.saves();
        store.swap_copies(revision(store, 3).bytes(), b"junk");
        store.storage.damage("main");
        let before = store.contents();
        let verdict = saves.verify("main", |_, _| ()).unwrap();
        assert_eq!(store.contents(), before);
        assert_matches!(verdict.current, Some(Condition::Damaged(_)));
        let sound: Vec<_> = verdict.history.iter().map(|it| it.1.is_sound()).collect();
        assert_eq!(sound, [true, true, false]);

        saves
            .rollback("main", verdict.newest_good().unwrap())
            .unwrap();
        assert_fails!(
            saves.discard("main", &EntryId::Revision(2)),
            Error::NotFound { .. }
        );
        saves.discard("main", &EntryId::Revision(3)).unwrap();
        assert!(saves.verify("main", |_, _| ()).unwrap().is_sound());
        assert_eq!(store.load().0, Some(2));
        assert!(store.keeps(&before.head.unwrap()));
    });
}

#[test]
fn revising_conflicts_with_a_save_an_event_or_a_deletion_in_between() {
    each_pair(|store| {
        let (saves, mut slot) = (store.saves(), event_slot_after(store, 1..=2));
        let new = revision(store, 1);
        let event = [EncodedEvent::new::<Counter>(&1).unwrap()];
        for interruption in 0..3 {
            let old = saves.read("main").unwrap().unwrap().0;
            match interruption {
                0 => slot.save(&Counter::at(3)).unwrap(),
                1 => slot.append(&Counter::at(3), &event).unwrap(),
                _ => slot.delete().unwrap(),
            }
            let before = store.contents();
            assert_fails!(saves.revise("main", &old, &new), Error::Conflict { .. });
            assert_eq!(store.contents(), before);
        }
    });
}

#[test]
fn undoing_a_rollback_brings_back_the_events_too() {
    each_pair(|store| {
        fill(store);
        let saves = store.saves();
        assert_eq!(saves.current_revision("main").unwrap(), Some(3));
        saves.rollback("main", &EntryId::Revision(1)).unwrap();
        assert_eq!(store.load().0, Some(1));
        let previous = saves.current_revision("main").unwrap().unwrap() - 1;
        saves
            .rollback("main", &EntryId::Revision(previous))
            .unwrap();
        assert_eq!(store.load().0, Some(10));
    });
}
