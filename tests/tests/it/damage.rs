//! Damage is noticed and survived, and what could not be read is never destroyed.

use std::fs;
use std::io::{Seek, Write};

use savekeep::storage::Fault;
use savekeep::{Codec, EntryId, Error, EventLog, Notice, Save};
use savekeep_tests::{Counter, Pair, TestStore, each_pair};
use serde::{Deserialize, Serialize};

use crate::{assert_fails, assert_told};

/// Every flipped bit, every truncation, and zeroed blocks of several sizes.
fn injuries(good: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let changed = |change: &dyn Fn(&mut [u8])| {
        let mut bytes = good.to_vec();
        change(&mut bytes);
        bytes
    };
    let flips =
        (0..good.len() * 8).map(move |bit| changed(&|bytes| bytes[bit / 8] ^= 1 << (bit % 8)));
    let cuts = (0..good.len()).map(|length| good[..length].to_vec());
    let blocks = [4, 16, 512, 4096].into_iter().flat_map(move |size| {
        let zeroed =
            move |block| changed(&|bytes| bytes.chunks_mut(size).nth(block).unwrap().fill(0));
        (0..good.len().div_ceil(size)).map(zeroed)
    });
    flips
        .chain(cuts)
        .chain(blocks)
        .filter(move |bytes| bytes != good)
}

/// What is checked here is the codec's work, so the quickest backend will do.
fn in_memory(codec: Codec) -> TestStore {
    let pair = Pair::all().find(|pair| pair.backend.name == "memory" && pair.codec == codec);
    TestStore::new(pair.unwrap())
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Tiles(Vec<u32>);

impl Save for Tiles {
    fn thumbnail(&self) -> Option<Vec<u8>> {
        Some(b"a small picture".to_vec())
    }
}

#[test]
fn every_injury_to_a_binary_save_is_noticed_and_loses_nothing() {
    for (tiles, compressed) in [(10, false), (10_000, true)] {
        let (store, state) = (
            in_memory(Codec::Binary),
            Tiles((0..tiles).map(|n| n % 7 * 1000).collect()),
        );
        let mut slot = store.saves().slot("main").unwrap();
        slot.save(&Tiles(vec![])).unwrap();
        slot.save(&state).unwrap();
        let good = store.head();
        assert_eq!(good.len() < tiles as usize, compressed);
        for bytes in injuries(&good) {
            store.swap_head(Some(&bytes));
            let (loaded, report) = store
                .saves()
                .slot("main")
                .unwrap()
                .load_with_report()
                .unwrap();
            assert!(loaded.as_ref() == Some(&state));
            assert_told!(
                report,
                Notice::Recovered {
                    from: EntryId::Revision(2),
                    ..
                }
            );
        }
    }
}

#[test]
fn no_injury_to_a_json_save_changes_the_state_untold() {
    let store = in_memory(Codec::Json);
    store.count([41, 42]);
    for bytes in injuries(&store.head()) {
        store.swap_head(Some(&bytes));
        let outcome = store.slot().load_with_report();
        let (loaded, report) =
            outcome.unwrap_or_else(|error| panic!("{error}: {}", bytes.escape_ascii()));
        if loaded != Some(Counter::at(42)) {
            assert_told!(report, Notice::Edited);
        }
    }
}

#[test]
fn an_injury_among_events_keeps_those_before_it_and_is_told() {
    for codec in [Codec::Binary, Codec::Json] {
        let store = in_memory(codec);
        let mut slot = store.saves().event_slot("main").unwrap();
        slot.save(&Counter::at(0)).unwrap();
        let log = EventLog::new(slot, Counter::at(0));
        let mut ends = vec![store.head().len()];
        for _ in 0..3 {
            log.record(1).unwrap();
            ends.push(store.head().len());
        }
        let (good, start) = (store.head(), ends[0]);
        for tail in injuries(&good[start..]) {
            let bytes = [&good[..start], &tail].concat();
            store.swap_head(Some(&bytes));
            let intact = ends
                .iter()
                .rposition(|&end| bytes.get(..end) == Some(&good[..end]))
                .unwrap() as u64;
            let (count, report) = store.load();
            // In JSON, an event is whole without the white space around it.
            let spare = if codec == Codec::Json { 3 } else { intact };
            assert!(
                (intact..=spare).contains(&count.unwrap()),
                "{}",
                tail.escape_ascii()
            );
            let cut_between_events =
                good.starts_with(&bytes) && ends.iter().any(|end| end - bytes.len().min(*end) <= 1);
            if count != Some(3) && !cut_between_events {
                assert_told!(report, Notice::EventsDropped { .. });
            }
        }
    }
}

#[test]
fn a_destroyed_head_loses_no_progress_and_its_bytes_outlast_a_hundred_saves() {
    each_pair(|store| {
        store.count(1..=7);
        store.storage.damage("main");
        let before = store.contents();
        let (count, report) = store.load();
        assert_eq!(count, Some(7));
        assert_told!(
            report,
            Notice::Recovered {
                from: EntryId::Revision(7),
                ..
            }
        );
        assert_eq!(store.contents(), before, "loading wrote something");

        store.count(8..=108);
        assert!(store.keeps(&before.head.unwrap()));
        let (count, report) = store.load();
        assert_eq!((count, report.notices.len()), (Some(108), 0));
    });
}

#[test]
fn with_the_newest_two_revisions_destroyed_too_the_third_loads() {
    each_pair(|store| {
        store.count(1..=7);
        let mut ruins = vec![b"a ruined head".to_vec()];
        for count in [8, 9] {
            store.count([count]);
            let good = store.head();
            ruins.push(good[..good.len() - 9].to_vec());
            store.swap_copies(&good, ruins.last().unwrap());
        }
        store.swap_head(Some(&ruins[0]));
        let (count, report) = store.load();
        assert_eq!(count, Some(7));
        assert_told!(
            report,
            Notice::Recovered {
                from: EntryId::Revision(7),
                ..
            }
        );

        store.count(10..=110);
        for ruin in ruins {
            assert!(store.keeps(&ruin), "{} is gone", ruin.escape_ascii());
        }
    });
}

#[test]
fn a_damaged_copy_of_a_good_head_is_not_relied_on() {
    each_pair(|store| {
        store.count(1..=3);
        store.swap_copies(&store.head(), b"ruined");
        let (count, report) = store.load();
        assert_eq!((count, report.notices.len()), (Some(3), 0));
        store.count([4]);
        store.storage.damage("main");
        assert_eq!(store.load().0, Some(4));
    });
}

#[test]
fn each_damaged_head_is_kept_whatever_replaces_it() {
    each_pair(|store| {
        let saves = store.saves();
        store.count(1..=3);
        let (export, _) = saves.read("main").unwrap().unwrap();
        let ways: [&dyn Fn(); 4] = [
            &|| drop(store.count([4])),
            &|| store.slot().overwrite(&Counter::at(5)).unwrap(),
            &|| saves.rollback("main", &"3".parse().unwrap()).unwrap(),
            &|| saves.import("main", &export).unwrap(),
        ];
        let ruin = |way| format!("ruin {way}").into_bytes();
        for (way, replace) in ways.iter().enumerate() {
            store.swap_head(Some(&ruin(way)));
            replace();
        }
        store.count(10..=110);
        for way in 0..ways.len() {
            assert!(store.keeps(&ruin(way)), "way {way}");
        }
    });
}

#[test]
fn a_read_error_is_returned_and_never_falls_back_or_starts_anew() {
    each_pair(|store| {
        store.count(1..=3);
        let (before, mut slot) = (store.contents(), store.slot());
        store.storage.fail(Fault::Unreadable);
        assert_fails!(slot.load(), Error::Io { .. });
        assert_fails!(slot.load_or_start(|| Counter::at(0)), Error::Io { .. });
        store.storage.heal();
        assert_fails!(slot.save(&Counter::at(0)), Error::NotLoaded { .. });
        assert_eq!(store.contents(), before);
    });
}

#[test]
fn a_damaged_database_stops_the_game_and_stays_as_it_is() {
    for pair in Pair::all().filter(|pair| pair.backend.name == "sqlite") {
        let store = TestStore::new(pair);
        store
            .reopen()
            .slot("main")
            .unwrap()
            .save(&Counter::at(1))
            .unwrap();
        let path = store.place().join("saves.db");
        let good = fs::read(&path).unwrap();
        for bytes in [&good[..good.len() / 2], &good[100..]] {
            fs::write(&path, bytes).unwrap();
            let mut slot = store.slot();
            let loading = slot.load_or_start(|| Counter::at(0)).unwrap_err();
            let writing = slot.overwrite(&Counter::at(0)).unwrap_err();
            for message in [loading.to_string(), writing.to_string()] {
                assert!(
                    message.contains("saves.db is") && message.contains("damaged"),
                    "{message}"
                );
            }
            assert!(fs::read(&path).unwrap() == bytes);
        }
    }
}

#[test]
fn no_changed_byte_of_a_database_passes_for_another_state_or_an_empty_slot() {
    let pair = Pair::all().find(|pair| pair.to_string() == "sqlite+binary");
    let store = TestStore::new(pair.unwrap());
    let mut slot = store.reopen().slot("main").unwrap();
    (1..=2).for_each(|count| slot.save(&Counter::at(count)).unwrap());
    drop(slot);
    let path = store.place().join("saves.db");
    let good = fs::read(&path).unwrap();
    let file = fs::File::options().write(true).open(&path).unwrap();
    let write = |mut file: &fs::File, bytes: &[u8]| {
        file.rewind().and_then(|()| file.write_all(bytes)).unwrap()
    };
    // Most of each page is unused.
    let used = |&at: &usize| {
        good[at.saturating_sub(2)..=at]
            .iter()
            .any(|&byte| byte != 0)
    };
    for at in (0..good.len()).filter(used) {
        let mut bytes = good.clone();
        bytes[at] ^= 1 << (at % 8);
        write(&file, &bytes);
        match store.reopen().slot("main").unwrap().load() {
            Ok(state) => assert_eq!(state, Some(Counter::at(2)), "byte {at}"),
            Err(error) => assert!(
                error.to_string().contains("left as it is"),
                "byte {at}: {error}"
            ),
        }
    }
}
