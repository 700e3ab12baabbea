//! The clock decides nothing but the time away.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use savekeep::{EntryId, Saves};
use savekeep_tests::{Counter, TestStore, each_pair};

const NOW: i64 = 1_800_000_000;
const DAY: i64 = 86_400;

/// The store with a clock that moves by `step` seconds each time that it is read.
fn with_clock(store: &TestStore, start: i64, step: i64) -> Saves {
    let now = AtomicI64::new(start);
    let clock = move || match now.fetch_add(step, Ordering::Relaxed) {
        seconds @ 0.. => SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.unsigned_abs()),
        seconds => SystemTime::UNIX_EPOCH - Duration::from_secs(seconds.unsigned_abs()),
    };
    Saves::new(store.storage.clone(), clock).with_codec(store.pair.codec)
}

#[test]
fn a_clock_that_runs_backwards_changes_neither_the_newest_save_nor_what_is_pruned() {
    each_pair(|store| {
        let history = |start, step| -> Vec<EntryId> {
            let store = TestStore::new(store.pair);
            let saves = with_clock(&store, start, step);
            let mut slot = saves.slot("main").unwrap();
            (1..=60).for_each(|count| slot.save(&Counter::at(count)).unwrap());
            assert_eq!(store.load().0, Some(60));
            store.storage.damage("main");
            assert_eq!(store.load().0, Some(60), "the newest copy");
            saves
                .history("main")
                .unwrap()
                .into_iter()
                .map(|entry| entry.id)
                .collect()
        };
        let usual = history(NOW, 60);
        assert!(usual.len() < 30, "nothing was pruned");
        assert_eq!(history(NOW, -DAY), usual);
        assert_eq!(history(10 * DAY, -DAY), usual, "to before 1970");
    });
}

#[test]
fn time_away_is_never_negative() {
    each_pair(|store| {
        let slot = |now| with_clock(store, now, 0).slot::<Counter>("main").unwrap();
        slot(NOW).save(&Counter::at(1)).unwrap();
        let away = |now| slot(now).load_with_report().unwrap().1.away.as_secs();
        assert_eq!(
            [NOW + 3600, NOW, NOW - DAY, -DAY].map(away),
            [3600, 0, 0, 0]
        );
    });
}
