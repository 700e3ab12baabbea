//! Two windows, with faults, damage and swaps in any order.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use savekeep::format::EncodedEvent;
use savekeep::storage::Fault;
use savekeep::{Error, Slot};
use savekeep_tests::{Counter, TestStore, each_pair};

use crate::runner;

#[derive(Debug, Clone)]
enum Step {
    Load(usize),
    /// A window's write, and a fault that spares so many of its commits.
    Write(usize, Write, Option<(usize, Fault)>),
    Damage,
    /// Puts back one of the heads that there have been.
    Swap(Index),
    RemoveHead,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Write {
    Save,
    Event,
    Overwrite,
}

fn step() -> impl Strategy<Value = Step> {
    let window = || prop_oneof![3 => Just(0), 1 => Just(1)];
    let write = select(&[
        Write::Save,
        Write::Save,
        Write::Event,
        Write::Event,
        Write::Overwrite,
    ]);
    let fault = select(&[Fault::Full, Fault::Unconfirmed, Fault::Interrupted]);
    let fault = proptest::option::weighted(0.3, (0..3_usize, fault));
    prop_oneof![
        4 => window().prop_map(Step::Load),
        12 => (window(), write, fault).prop_map(|(window, write, fault)| Step::Write(window, write, fault)),
        1 => Just(Step::Damage),
        1 => any::<Index>().prop_map(Step::Swap),
        1 => Just(Step::RemoveHead),
    ]
}

struct Window {
    slot: Slot<Counter>,
    count: u64,
    /// Heads that it may replace: the last that it loaded or wrote, and what it left in doubt.
    knows: Vec<Option<Vec<u8>>>,
}

fn play(store: &TestStore, steps: Vec<Step>) {
    store.saves().delete("main").unwrap();
    let mut windows = [(); 2].map(|()| {
        let mut slot = store.saves().event_slot("main").unwrap();
        slot.overwrite(&Counter::at(0)).unwrap();
        Window {
            slot,
            count: 0,
            knows: vec![Some(store.head())],
        }
    });
    let (mut heads, mut ruins) = (vec![store.head()], Vec::new());
    for (unique, step) in (1..).map(|number| number * 1000).zip(steps) {
        let before = store.contents();
        let is_ruin = before
            .head
            .as_ref()
            .is_some_and(|head| ruins.contains(head));
        match step {
            Step::Load(window) => {
                let window = &mut windows[window];
                window.count = window
                    .slot
                    .load()
                    .unwrap()
                    .map_or(0, |state| state.checked());
                window.knows = vec![before.head.clone()];
                assert_eq!(store.contents(), before);
            }
            Step::Write(window, write, fault) => {
                if let Some((spared, fault)) = fault {
                    store.storage.fail_once(spared, fault);
                }
                check_write(store, &mut windows[window], write, unique);
                heads.extend(store.contents().head.filter(|head| !ruins.contains(head)));
            }
            // Only Savekeep has promised not to destroy a damaged head.
            _ if is_ruin => {}
            Step::Damage => {
                ruins.push(format!("ruin {unique}").into_bytes());
                store.swap_head(ruins.last().map(Vec::as_slice));
            }
            Step::Swap(index) => store.swap_head(Some(index.get::<Vec<u8>>(&heads))),
            Step::RemoveHead => store.swap_head(None),
        }
        let now = store.contents();
        for ruin in &ruins {
            assert!(
                now.head
                    .iter()
                    .chain(now.blobs.values())
                    .any(|bytes| bytes == ruin),
                "a damaged head is gone"
            );
        }
    }
}

fn check_write(store: &TestStore, window: &mut Window, write: Write, unique: u64) {
    let (head, old) = (store.contents().head, store.load().0);
    // A ruin counts as the head that it was, which the newest revision tells.
    let readable = store.saves().read("main").unwrap();
    let was_known = |known: &Option<Vec<u8>>| {
        let both = known.as_ref().zip(readable.as_ref());
        both.is_some_and(|(known, (file, _))| known.starts_with(file.bytes()))
    };
    let is_ruin = head.as_ref().is_some_and(|head| head.starts_with(b"ruin"));
    let is_known = window.knows.contains(&head) || is_ruin && window.knows.iter().any(was_known);
    let (slot, new) = (&mut window.slot, Counter::at(unique));
    let outcome = match write {
        Write::Save => slot.save(&new),
        Write::Overwrite => slot.overwrite(&new),
        Write::Event => {
            let event = EncodedEvent::new::<Counter>(&(unique - window.count)).unwrap();
            slot.append(&Counter::at(window.count), &[event])
        }
    };
    store.storage.heal();
    let (now, loads) = (store.contents().head, store.load().0);
    if now != head {
        assert!(
            write == Write::Overwrite || is_known,
            "a stale write went through"
        );
    }
    match outcome {
        Ok(()) => {
            assert_eq!(loads, Some(unique));
            (window.count, window.knows) = (unique, vec![now]);
        }
        Err(Error::Conflict { .. }) => {
            assert!(window.knows.last() != Some(&head), "a conflict with itself");
            assert_eq!(now, head);
        }
        Err(error) => {
            // An event may begin with a snapshot of the state before it.
            let snapshot = write == Write::Event && loads == Some(window.count);
            let doubt = matches!(error, Error::Uncertain { .. }) && loads == Some(unique);
            assert!(loads == old || snapshot || doubt, "{loads:?} after {error}");
            if now != head {
                window.knows.push(now);
            }
            if write == Write::Overwrite {
                // It has said that it means to replace this head.
                window.knows.insert(0, head);
            }
        }
    }
}

#[test]
fn nothing_acknowledged_or_damaged_is_lost_and_only_the_stale_conflict() {
    each_pair(|store| {
        let cases = if store.pair.backend.name == "memory" {
            100
        } else {
            10
        };
        let check = |steps| {
            play(store, steps);
            Ok(())
        };
        runner(cases).run(&vec(step(), 0..40), check).unwrap();
    });
}
