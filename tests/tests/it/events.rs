//! Event logs: durable, applied once, and quick to load.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread;

use proptest::prelude::*;
use savekeep::format::EncodedEvent;
use savekeep::storage::Fault;
use savekeep::{Error, EventLog, Migrations, Notice, Reason, Replay, Save, Slot};
use savekeep_tests::{Counter, TestStore, each_pair};
use serde::{Deserialize, Serialize};

use crate::{assert_fails, assert_told, runner};

fn open(store: &TestStore) -> (Slot<Counter>, Counter) {
    let mut slot = store.saves().event_slot("main").unwrap();
    let state = slot.load().unwrap().unwrap_or(Counter::at(0));
    (slot, state)
}

fn open_log(store: &TestStore) -> EventLog<Counter> {
    let (slot, state) = open(store);
    EventLog::new(slot, state)
}

fn events_in_head(store: &TestStore) -> usize {
    store
        .saves()
        .read("main")
        .unwrap()
        .unwrap()
        .0
        .events()
        .len()
}

/// The smallest possible async runtime.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Arc::new(Unpark(thread::current())).into();
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn events_from_threads_and_tasks_are_durable_on_return_and_a_close_leaves_none() {
    each_pair(|store| {
        let log = open_log(store);
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..20).for_each(|_| log.record(1).unwrap()));
                scope.spawn(|| (0..20).for_each(|_| block_on(log.record_async(1)).unwrap()));
            }
        });
        assert_eq!(
            (log.read(Counter::checked), store.load().0),
            (320, Some(320))
        );
        assert_eq!(events_in_head(store), 320);
        drop(log.record_async(1));
        log.close().unwrap();
        assert_eq!((store.load().0, events_in_head(store)), (Some(321), 0));
    });
}

#[test]
fn events_that_arrive_during_a_write_share_the_next() {
    each_pair(|store| {
        let log = open_log(store);
        log.record(1).unwrap();
        // No write can finish while the state is borrowed, so the rest must fit in two.
        store.storage.fail_once(2, Fault::Full);
        let waiting: Vec<_> = log.read(|_| (0..100).map(|_| log.record_async(1)).collect());
        waiting.into_iter().for_each(|it| block_on(it).unwrap());
        assert_eq!(store.load().0, Some(101));
    });
}

#[test]
fn a_failed_event_is_not_applied_and_its_retry_counts_once() {
    each_pair(|store| {
        let log = open_log(store);
        log.record(1).unwrap();
        for fault in [Fault::Full, Fault::Unconfirmed, Fault::Interrupted] {
            let before = log.read(Counter::checked);
            store.storage.fail_once(0, fault);
            assert!(log.record(10).is_err());
            assert_eq!(log.read(Counter::checked), before);
            assert!(store.load().0 >= Some(before));
            log.record(10).unwrap();
            assert_eq!(store.load().0, Some(before + 10));
        }
    });
}

#[test]
fn the_events_to_replay_stay_few_however_many_are_recorded() {
    each_pair(|store| {
        let (mut slot, _) = open(store);
        let batch = vec![EncodedEvent::new::<Counter>(&1).unwrap(); 300];
        for done in (0..30).map(|batches| batches * 300) {
            slot.append(&Counter::at(done), &batch).unwrap();
            assert!(events_in_head(store) <= 1200);
        }
        assert_eq!(store.load().0, Some(9000));
    });
}

#[test]
fn a_save_that_would_pass_the_size_limit_gets_a_snapshot_first() {
    each_pair(|store| {
        let saves = store.saves().with_size_limit(600);
        let log = EventLog::new(saves.event_slot("main").unwrap(), Counter::at(0));
        (0..50).for_each(|_| log.record(1).unwrap());
        let mut slot = saves.event_slot::<Counter>("main").unwrap();
        assert_eq!(slot.load().unwrap().unwrap().checked(), 50);
    });
}

#[test]
fn durable_events_are_kept_when_a_sync_tool_swaps_the_head() {
    each_pair(|store| {
        store.count([1]);
        let older = store.head();
        let log = open_log(store);
        log.record(5).unwrap();
        store.swap_head(Some(&older));
        assert_fails!(log.record(1), Error::Conflict { .. });
        let history = store.saves().history("main").unwrap();
        let kept = history
            .iter()
            .find(|it| it.reason == Some(Reason::Conflict));
        assert_eq!(
            store
                .slot()
                .load_entry(&kept.unwrap().id)
                .unwrap()
                .checked(),
            6
        );
    });
}

#[test]
fn old_events_are_migrated_and_never_silently_left_out() {
    #[derive(Serialize, Deserialize)]
    struct Cents<const MIGRATES: bool>(u64);
    #[derive(Serialize, Deserialize)]
    enum Event {
        Earned { cents: u64 },
    }
    impl<const MIGRATES: bool> Save for Cents<MIGRATES> {
        const VERSION: u32 = 2;
        const KIND: Option<&'static str> = Counter::KIND;

        fn migrations() -> Migrations {
            Migrations::new().step(1, |old: Counter| old.count * 100)
        }
    }
    impl<const MIGRATES: bool> Replay for Cents<MIGRATES> {
        type Event = Event;

        fn apply(&mut self, Event::Earned { cents }: Event) {
            self.0 += cents;
        }

        fn event_migrations() -> Migrations {
            let earned = |whole: u64| Event::Earned { cents: whole * 100 };
            match MIGRATES {
                true => Migrations::new().step(1, earned),
                false => Migrations::new(),
            }
        }
    }
    each_pair(|store| {
        let event = EncodedEvent::new::<Counter>(&2).unwrap();
        open(store).0.append(&Counter::at(1), &[event]).unwrap();
        assert_fails!(store.slot().load(), Error::Unfit { .. });
        let mut forgetful = store.saves().event_slot::<Cents<false>>("main").unwrap();
        assert_fails!(forgetful.load(), Error::Unfit { .. });

        let mut slot = store.saves().event_slot::<Cents<true>>("main").unwrap();
        let (state, report) = slot.load_with_report().unwrap();
        assert_told!(report, Notice::Migrated { from: 1, to: 2 });
        let log = EventLog::new(slot, state.unwrap());
        log.record(Event::Earned { cents: 5 }).unwrap();
        let mut again = store.reopen().event_slot::<Cents<true>>("main").unwrap();
        assert_eq!(again.load().unwrap().unwrap().0, 305);
    });
}

#[derive(Debug, Clone)]
enum Step {
    Record(Vec<u64>),
    /// The write fails in this way, and the game records the event again.
    Retry(u64, Fault),
    Snapshot,
    /// The process dies between writes.
    Crash,
    /// The process dies this far into writing an event.
    CrashInside(prop::sample::Index),
}

fn step() -> impl Strategy<Value = Step> {
    let fault = prop::sample::select(vec![Fault::Busy, Fault::Unconfirmed, Fault::Interrupted]);
    prop_oneof![
        3 => prop::collection::vec(1..1000_u64, 1..4).prop_map(Step::Record),
        1 => (1..1000_u64, fault).prop_map(|(event, fault)| Step::Retry(event, fault)),
        1 => Just(Step::Snapshot),
        1 => Just(Step::Crash),
        1 => any::<prop::sample::Index>().prop_map(Step::CrashInside),
    ]
}

#[test]
fn snapshots_crashes_and_retries_anywhere_give_the_state_of_applying_the_events_directly() {
    fn append(slot: &mut Slot<Counter>, state: &Counter, events: &[u64]) -> Result<(), Error> {
        let encode = |event| EncodedEvent::new::<Counter>(event).unwrap();
        slot.append(state, &events.iter().map(encode).collect::<Vec<_>>())
    }
    each_pair(|store| {
        let check = |steps: Vec<Step>| {
            store.saves().delete("main").unwrap();
            let ((mut slot, mut state), mut direct) = (open(store), 0);
            for step in steps {
                let mut events = Vec::new();
                match step {
                    Step::Record(batch) => events = batch,
                    Step::Retry(event, fault) => {
                        store.storage.fail_once(0, fault);
                        prop_assert!(append(&mut slot, &state, &[event]).is_err());
                        events.push(event);
                    }
                    Step::Snapshot => slot.save(&state).unwrap(),
                    Step::Crash => (slot, state) = open(store),
                    Step::CrashInside(cut) => {
                        append(&mut slot, &state, &[0]).unwrap();
                        append(&mut slot, &state, &[777]).unwrap();
                        let head = store.head();
                        store.swap_head(Some(&head[..head.len() - 2 - cut.index(15)]));
                        (slot, state) = open(store);
                    }
                }
                if !events.is_empty() {
                    append(&mut slot, &state, &events).unwrap();
                }
                direct += events.iter().sum::<u64>();
                events.into_iter().for_each(|event| state.apply(event));
                prop_assert_eq!(
                    (state.checked(), store.load().0.unwrap_or(0)),
                    (direct, direct)
                );
            }
            Ok(())
        };
        runner(20)
            .run(&prop::collection::vec(step(), 1..20), check)
            .unwrap();
    });
}
