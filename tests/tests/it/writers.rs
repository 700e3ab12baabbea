//! Two writers cannot silently overwrite each other.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use savekeep::{Error, EventLog};
use savekeep_tests::{Counter, Pair, TestStore, each_pair};

use crate::assert_fails;

/// Stores that other processes can open.
fn shared_stores() -> impl Iterator<Item = TestStore> {
    Pair::all()
        .filter(|pair| pair.backend.name != "memory")
        .map(TestStore::new)
}

fn start(store: &TestStore, commands: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_counter"));
    command
        .arg(store.pair.to_string())
        .arg(store.place())
        .args(commands);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

/// The counts that a process says it has saved. It must not say that a save failed.
fn saved_by(child: &mut Child) -> impl Iterator<Item = u64> + use<> {
    let lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let answers = lines.filter(|line| !line.starts_with("loaded"));
    answers.map(|line| line.strip_prefix("saved ").expect(&line).parse().unwrap())
}

#[test]
fn eight_processes_add_a_hundred_each_while_a_reader_sees_only_whole_states() {
    for store in shared_stores() {
        let commands = [&["wait"][..], &["add"; 100]].concat();
        let mut writers: Vec<_> = (0..8).map(|_| start(&store, &commands)).collect();
        writers
            .iter_mut()
            .for_each(|writer| drop(writer.stdin.take()));
        let mut newest = None;
        while writers
            .iter_mut()
            .any(|writer| writer.try_wait().unwrap().is_none())
        {
            let (count, report) = store.load();
            assert!(
                count >= newest,
                "{}: {count:?} after {newest:?}",
                store.pair
            );
            assert!(
                report.notices.is_empty() || count.is_none(),
                "{:?}",
                report.notices
            );
            newest = count;
            store.saves().list().unwrap();
            store.saves().history("main").unwrap();
            thread::sleep(Duration::from_millis(2));
        }
        let mut told: Vec<_> = writers.iter_mut().flat_map(saved_by).collect();
        told.sort();
        assert_eq!(told, Vec::from_iter(1..=800), "{}", store.pair);
        assert_eq!(store.load().0, Some(800));
    }
}

#[test]
fn a_killed_writer_loses_nothing_that_it_acknowledged_and_leaves_no_lock() {
    for store in shared_stores() {
        for round in 0..12 {
            let command = ["save", "record"][round % 2];
            let mut writer = start(
                &store,
                &[&["load"][..], &[command; 1000], &["wait"]].concat(),
            );
            let mut saved = saved_by(&mut writer);
            let early = saved.nth(round).unwrap();
            thread::sleep(Duration::from_micros(round as u64 * 130));
            writer.kill().unwrap();
            writer.wait().unwrap();
            let acknowledged = saved.last().unwrap_or(early);
            let count = store.load().0.unwrap();
            assert!(
                [acknowledged, acknowledged + 1].contains(&count),
                "{}: {count} after {acknowledged}",
                store.pair
            );
        }
    }
}

#[test]
fn the_stale_writer_gets_a_conflict_and_can_keep_its_state() {
    each_pair(|store| {
        let mut stale = store.count([1]);
        let mut fresh = store.count([50]);
        for _ in 0..2 {
            assert_fails!(stale.save(&Counter::at(2)), Error::Conflict { .. });
        }
        let kept_as = stale.keep_conflicted(&Counter::at(2)).unwrap();
        assert_eq!(store.load().0, Some(50));

        (51..=150).for_each(|count| fresh.save(&Counter::at(count)).unwrap());
        store.saves().rollback("main", &kept_as).unwrap();
        assert_eq!(store.load().0, Some(2));
    });
}

#[test]
fn every_window_that_loses_a_conflict_keeps_its_own_state() {
    each_pair(|store| {
        let stale = [store.count([1]), store.count([]), store.count([])];
        store.count([50]);
        let keep = |(count, mut slot): (u64, savekeep::Slot<Counter>)| {
            (count, slot.keep_conflicted(&Counter::at(count)).unwrap())
        };
        for (count, kept_as) in Vec::from_iter((2..).zip(stale).map(keep)) {
            assert_eq!(
                store.slot().load_entry(&kept_as).unwrap(),
                Counter::at(count)
            );
        }
    });
}

#[test]
fn only_one_of_two_new_games_fills_an_empty_slot() {
    each_pair(|store| {
        let (mut late, mut never_loaded) = (store.count([]), store.slot());
        store.count([50]);
        assert_fails!(late.save(&Counter::at(1)), Error::Conflict { .. });
        assert_fails!(never_loaded.save(&Counter::at(1)), Error::NotLoaded { .. });
        assert_eq!(store.load().0, Some(50));
    });
}

#[test]
fn a_stale_writer_does_not_bring_back_a_deleted_slot() {
    each_pair(|store| {
        let mut stale = store.count([1]);
        store.saves().delete("main").unwrap();
        assert_fails!(stale.save(&Counter::at(2)), Error::Conflict { .. });
        let (count, report) = store.load();
        assert_eq!((count, report.notices.len()), (None, 0));
    });
}

#[test]
fn an_event_and_a_save_conflict_with_each_other() {
    each_pair(|store| {
        let mut saver = store.count([1]);
        let logs = [(); 2].map(|()| {
            let mut slot = store.saves().event_slot::<Counter>("main").unwrap();
            let state = slot.load().unwrap().unwrap();
            EventLog::new(slot, state)
        });
        logs[0].record(10).unwrap();
        assert_fails!(saver.save(&Counter::at(2)), Error::Conflict { .. });
        assert_fails!(logs[1].record(100), Error::Conflict { .. });
        drop(logs);
        assert_eq!(store.load().0, Some(11));
    });
}

#[test]
fn a_writer_that_never_lets_go_makes_others_busy_and_stops_no_reader() {
    let check = |store: TestStore| {
        let mut slot = store.count([1]);
        let _held: Box<dyn std::any::Any> = match store.pair.backend.name {
            "fs" => {
                let lock = File::open(store.place().join(".savekeep/main/lock")).unwrap();
                lock.lock().unwrap();
                Box::new(lock)
            }
            "sqlite" => {
                let other = rusqlite::Connection::open(store.place().join("saves.db")).unwrap();
                other.execute_batch("BEGIN IMMEDIATE").unwrap();
                Box::new(other)
            }
            _ => return,
        };
        assert_fails!(slot.save(&Counter::at(2)), Error::Busy { .. });
        assert_eq!(store.load().0, Some(1));
    };
    // Each waits for ten seconds.
    thread::scope(|scope| {
        for store in shared_stores() {
            scope.spawn(|| check(store));
        }
    });
}
