//! What a commit does, and what a second handle then reads.

use super::{Probe, blob};
use crate::storage::HeadChange::{Append, Leave, Remove, Set};
use crate::storage::{Commit, Expect, Storage, StorageError};

pub fn a_new_store_is_empty(storage: &dyn Storage) {
    let slot = Probe::new(storage, "new");
    assert_eq!(slot.head(), None);
    assert_eq!(slot.blob("1"), None);
    assert_eq!(slot.blobs(), []);
    assert_eq!(slot.change(Leave), None);
    assert_eq!(slot.change(Remove), None);
    assert_eq!(storage.slots().unwrap(), []);
    assert!(storage.strays().unwrap().is_empty());
}

pub fn a_slot_is_listed_while_it_holds_anything(one: &dyn Storage, other: &dyn Storage) {
    let slot = Probe::new(one, "listed");
    let listed = [slot.slot.clone()];
    slot.change(Set(b""));
    assert_eq!(other.slots().unwrap(), listed, "with an empty head");
    slot.put("1", b"");
    assert_eq!(other.slots().unwrap(), listed, "with a head and a blob");
    assert_eq!(slot.change(Remove), None);
    assert_eq!(other.slots().unwrap(), listed, "with only a blob");
    slot.clear();
    assert_eq!(other.slots().unwrap(), [], "with nothing");
}

pub fn any_bytes_come_back_whole_or_in_part(one: &dyn Storage, other: &dyn Storage) {
    let (writer, reader) = (Probe::new(one, "bytes"), Probe::new(other, "bytes"));
    for size in [1, 4095, 4096, 4097, 300_000, 256, 0] {
        let bytes: Vec<u8> = (0..size).map(|at: usize| (at + at / 256) as u8).collect();
        let stamp = writer.commit(Commit {
            put: &[(blob("1"), &bytes)],
            head: Set(&bytes),
            ..Commit::default()
        });
        assert_eq!(reader.blobs(), [(blob("1"), size as u64)]);
        for limit in [0, 1, 4096, 5000, size, size + 1, usize::MAX] {
            let start = &bytes[..size.min(limit)];
            let head = other.read_head(&reader.slot, limit).unwrap().unwrap();
            assert!(head.bytes == start, "{limit} of a head's {size} bytes");
            assert_eq!((head.size, Some(head.stamp)), (size as u64, stamp));
            let copy = other.read_blob(&reader.slot, &blob("1"), limit).unwrap();
            assert!(copy.unwrap() == start, "{limit} of a blob's {size} bytes");
        }
    }
}

pub fn blobs_are_added_replaced_and_removed(one: &dyn Storage, other: &dyn Storage) {
    let (writer, reader) = (Probe::new(one, "blobs"), Probe::new(other, "blobs"));
    let longest = "9".repeat(128);
    let stamp = writer.commit(Commit {
        put: &[(blob("1.a"), b"first"), (blob("1.a.tmp"), b"second")],
        head: Set(b"head"),
        ..Commit::default()
    });
    let after = writer.commit(Commit {
        expect: Expect::Head(stamp),
        put: &[(blob("1.a.tmp"), b"new"), (blob(&longest), b"long")],
        remove: &[blob("1.a"), blob("2.never-there")],
        head: Leave,
    });
    assert_eq!(after, stamp, "blobs are no part of the stamp");
    assert_eq!(reader.head(), Some((b"head".to_vec(), stamp.unwrap())));
    assert_eq!(reader.blobs(), [(blob("1.a.tmp"), 3), (blob(&longest), 4)]);
    assert_eq!(reader.blob("1.a"), None);
    assert_eq!(reader.blob("1.a.tmp").unwrap(), b"new");
    writer.commit(Commit {
        head: Set(b"next"),
        remove: &[blob(&longest)],
        ..Commit::default()
    });
    assert_eq!(reader.blobs(), [(blob("1.a.tmp"), 3)]);
}

pub fn slots_with_like_names_stay_apart(storage: &dyn Storage) {
    let longest = "a".repeat(64);
    let names = ["a", "a_", "ab", "a-b", "1", "01", "lock", "-", &longest];
    for name in names {
        let slot = Probe::new(storage, name);
        slot.change(Set(name.as_bytes()));
        slot.put("1", name.as_bytes());
    }
    for name in names {
        let slot = Probe::new(storage, name);
        assert_eq!(slot.head().unwrap().0, name.as_bytes());
        assert_eq!(slot.blobs(), [(blob("1"), name.len() as u64)]);
        assert_eq!(slot.blob("1").unwrap(), name.as_bytes());
        slot.clear();
    }
}

pub fn appends_extend_the_head_alone(one: &dyn Storage, other: &dyn Storage) {
    let (writer, reader) = (Probe::new(one, "append"), Probe::new(other, "append"));
    assert!(!writer.change_if(None, Append(b"x")), "without a head");
    assert_eq!(reader.head(), None);

    let mut whole = Vec::new();
    let mut stamp = writer.change(Set(&whole));
    for (byte, size) in [(1, 5), (2, 0), (3, 1), (4, 9000), (5, 0), (6, 3)] {
        let more = vec![byte; size];
        let next = writer.commit(Commit {
            expect: Expect::Head(stamp),
            head: Append(&more),
            ..Commit::default()
        });
        assert!(size == 0 || next != stamp, "an append kept the stamp");
        stamp = next;
        whole.extend(more);
        assert!(reader.head() == Some((whole.clone(), stamp.unwrap())));
    }
    let start = other.read_head(&reader.slot, 7).unwrap().unwrap();
    assert_eq!(start.bytes, whole[..7]);
    assert_eq!((start.size, Some(start.stamp)), (whole.len() as u64, stamp));

    writer.commit(Commit {
        put: &[(blob("1"), b"beside")],
        head: Append(b"end"),
        ..Commit::default()
    });
    assert!(reader.head().unwrap().0 == [&whole[..], b"end"].concat());
    assert_eq!(reader.blob("1").unwrap(), b"beside");
    writer.change(Set(b"anew"));
    assert_eq!(reader.head().unwrap().0, b"anew");
}

pub fn a_stale_commit_changes_nothing(one: &dyn Storage, other: &dyn Storage) {
    let (stale, fresh) = (Probe::new(one, "stale"), Probe::new(other, "stale"));
    stale.put("1", b"kept");
    let refused = |seen| {
        let before = fresh.head();
        for head in [Leave, Set(b"stale"), Append(b"stale"), Remove] {
            let outcome = stale.try_commit(Commit {
                expect: Expect::Head(seen),
                put: &[(blob("2"), b"stale")],
                head,
                remove: &[blob("1")],
            });
            let conflict = matches!(outcome, Err(StorageError::Conflict));
            assert!(conflict, "a stale {head:?} gave {outcome:?}");
            assert_eq!(fresh.head(), before);
            assert_eq!(fresh.blobs(), [(blob("1"), 4)]);
        }
    };
    for change in [Set(b"two"), Append(b"more"), Remove] {
        let seen = stale.change(Set(b"one"));
        refused(None);
        assert!(fresh.change_if(seen, change));
        refused(seen);
    }
    assert!(stale.change_if(None, Set(b"again")));
}

pub fn a_stamp_never_comes_back(storage: &dyn Storage) {
    let slot = Probe::new(storage, "stamps");
    let mut stamps = Vec::new();
    for round in 0..12 {
        // Alike in size and in all but the last byte, and written in quick succession.
        let mut bytes = vec![0; 10_000];
        bytes.push(round);
        let stamp = slot.change(Set(&bytes));
        assert!(!stamps.contains(&stamp), "other bytes, the same stamp");
        stamps.push(stamp);
        if round % 3 == 0 {
            slot.clear();
        }
    }
}
