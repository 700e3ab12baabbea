//! Handles that race, each on its own thread.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use super::{Probe, blob};
use crate::storage::HeadChange::{Append, Set};
use crate::storage::{Commit, Storage};

const WRITERS: u8 = 4;

/// Starts `work` on every writer at once, and gives what each returned.
fn race<S: Storage, T: Send>(
    open: &(impl Fn() -> S + Sync),
    slot: &str,
    work: impl Fn(Probe<'_>, u8) -> T + Sync,
) -> Vec<T> {
    let (start, work) = (&Barrier::new(WRITERS.into()), &work);
    thread::scope(|scope| {
        let spawn = |(writer, storage): (u8, S)| {
            scope.spawn(move || {
                start.wait();
                work(Probe::new(&storage, slot), writer)
            })
        };
        let handles: Vec<_> = (0..WRITERS).map(|writer| (writer, open())).collect();
        let threads: Vec<_> = handles.into_iter().map(spawn).collect();
        threads.into_iter().map(|t| t.join().unwrap()).collect()
    })
}

pub fn one_writer_fills_an_empty_slot<S: Storage>(open: &(impl Fn() -> S + Sync)) {
    for round in 0..5 {
        let name = format!("first-{round}");
        let won = race(open, &name, |slot, me| slot.change_if(None, Set(&[me])));
        let (head, _) = Probe::new(&open(), &name).head().unwrap();
        let winners: Vec<u8> = (0..WRITERS).filter(|&w| won[usize::from(w)]).collect();
        assert_eq!(winners, head, "who was told Ok, and whose head it is");
    }
}

pub fn no_update_is_lost<S: Storage>(open: &(impl Fn() -> S + Sync)) {
    const ROUNDS: usize = 20;
    Probe::new(&open(), "count").change(Set(b""));
    race(open, "count", |slot, me| {
        let mut added = 0;
        while added < ROUNDS {
            let (bytes, seen) = slot.head().unwrap();
            let longer = [&bytes[..], &[me]].concat();
            let changes = [Set(&longer), Append(&longer[bytes.len()..])];
            added += usize::from(slot.change_if(Some(seen), changes[added % 2]));
        }
    });
    let (bytes, _) = Probe::new(&open(), "count").head().unwrap();
    assert_eq!(bytes.len(), ROUNDS * usize::from(WRITERS));
}

pub fn readers_see_whole_commits<S: Storage>(open: &(impl Fn() -> S + Sync)) {
    /// Spans many pages, so that a write of it takes many steps.
    const PART: usize = 100_001;
    let write = |slot: &Probe<'_>, round: u8| {
        let part = vec![round; PART];
        slot.commit(Commit {
            put: &[(blob(&round.to_string()), &part)],
            head: Set(&part),
            remove: &[blob(&(round - 1).to_string())],
            ..Commit::default()
        });
        for _ in 0..3 {
            slot.change(Append(&part));
        }
    };
    let (one, other) = (open(), open());
    let reader = Probe::new(&other, "whole");
    write(&reader, 1);
    thread::scope(|scope| {
        let writer = scope.spawn(|| (2..30).for_each(|n| write(&Probe::new(&one, "whole"), n)));
        while !writer.is_finished() {
            let (bytes, _) = reader.head().expect("the head vanished during a commit");
            let part = vec![bytes[0]; PART];
            assert!(bytes.chunks(PART).all(|c| c == part), "a torn head");
            match reader.blob(&bytes[0].to_string()) {
                Some(copy) => assert!(copy == part, "a torn blob"),
                None => assert_ne!(reader.head().unwrap().0[0], bytes[0], "a late blob"),
            }
            assert!(reader.blobs().iter().all(|(_, size)| *size == PART as u64));
            assert!(other.slots().unwrap().contains(&reader.slot));
            thread::sleep(Duration::from_micros(50));
        }
    });
}
