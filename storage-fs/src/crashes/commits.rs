//! Each kind of commit, held to the letter of [`Storage::commit`].

use std::collections::BTreeMap;
use std::fmt;

use savekeep_core::storage::HeadChange::{self, Append, Leave, Remove, Set};
use savekeep_core::storage::{BlobName, Commit, Expect, SlotName, Stamp, Storage, StorageError};

use super::simulated::{Fault, SimulatedDisk};
use super::{Checked, Explorer, ensure};

const OLD: &[u8] = b"an old head, which is long enough to span a few sectors";
const NEW: &[u8] = b"A NEW HEAD, OF ANOTHER LENGTH, ALSO IN SEVERAL SECTORS OR MORE";
const EVENT: &[u8] = b" + an event that spans a few sectors of its own";

/// A commit: the blobs that it puts, its change to the head, and the blobs that it removes.
#[derive(Clone, Copy)]
struct Step(
    &'static [(&'static str, &'static [u8])],
    HeadChange<'static>,
    &'static [&'static str],
);

const FIRST: Step = Step(&[("1", OLD), ("2", OLD)], Set(OLD), &[]);

const ON_AN_EMPTY_DISK: [Step; 3] = [
    FIRST,
    Step(&[("1", OLD)], Leave, &[]),
    Step(&[], Set(OLD), &[]),
];

const AFTER_THE_FIRST: [Step; 8] = [
    Step(&[("3", NEW)], Set(NEW), &["1"]),
    Step(&[("3", NEW)], Leave, &[]),
    Step(&[("2", NEW), ("3", NEW)], Leave, &["1"]),
    Step(&[], Append(EVENT), &[]),
    Step(&[("3", NEW)], Append(EVENT), &["1"]),
    Step(&[], Leave, &["1", "2"]),
    Step(&[], Remove, &[]),
    Step(&[], Remove, &["1", "2"]),
];

/// What another process might do next.
const FOLLOWING: [&[Step]; 3] = [
    &[Step(&[("9", NEW)], Set(b"the next head"), &[])],
    &[NEXT_EVENT],
    &[Step(&[("9", NEW)], Leave, &[]), NEXT_EVENT],
];
const NEXT_EVENT: Step = Step(&[], Append(b" + the next event"), &[]);

#[derive(Debug, Clone, Default, PartialEq)]
struct Contents {
    head: Option<Vec<u8>>,
    blobs: BTreeMap<BlobName, Vec<u8>>,
}

fn slot() -> SlotName {
    "main".parse().unwrap()
}

fn stamp(disk: &SimulatedDisk) -> Option<Stamp> {
    disk.storage()
        .read_head(&slot(), 0)
        .unwrap()
        .map(|head| head.stamp)
}

fn contents(disk: &SimulatedDisk) -> Contents {
    let (storage, slot) = (disk.storage(), slot());
    let read = |(name, _)| {
        let bytes = storage.read_blob(&slot, &name, usize::MAX).unwrap();
        (name, bytes.unwrap())
    };
    Contents {
        head: storage
            .read_head(&slot, usize::MAX)
            .unwrap()
            .map(|head| head.bytes),
        blobs: storage
            .blobs(&slot)
            .unwrap()
            .into_iter()
            .map(read)
            .collect(),
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let put: Vec<_> = self.0.iter().map(|(name, _)| name).collect();
        let head = match self.1 {
            Leave => "leave",
            Set(_) => "set",
            Append(_) => "append to",
            Remove => "remove",
        };
        write!(f, "put {put:?}, {head} the head, remove {:?}", self.2)
    }
}

impl Step {
    fn commit(
        self,
        disk: &SimulatedDisk,
        seen: Option<Stamp>,
    ) -> Result<Option<Stamp>, StorageError> {
        let put: Vec<_> = self
            .0
            .iter()
            .map(|(name, bytes)| (name.parse().unwrap(), *bytes))
            .collect();
        let remove: Vec<_> = self.2.iter().map(|name| name.parse().unwrap()).collect();
        let commit = Commit {
            expect: Expect::Head(seen),
            put: &put,
            head: self.1,
            remove: &remove,
        };
        disk.storage().commit(&slot(), commit)
    }

    fn applied_to(self, mut contents: Contents) -> Contents {
        let put = self
            .0
            .iter()
            .map(|(name, bytes)| (name.parse().unwrap(), bytes.to_vec()));
        contents.blobs.extend(put);
        contents
            .blobs
            .retain(|name, _| !self.2.contains(&name.as_str()));
        contents.head = match self.1 {
            Leave => contents.head,
            Set(bytes) => Some(bytes.to_vec()),
            Append(more) => contents.head.map(|head| [&head, more].concat()),
            Remove => None,
        };
        contents
    }

    /// All is as the commit left it, but for blobs that were only pruned.
    fn check_done(self, new: &Contents, mut found: Contents) -> Checked {
        if let Set(_) = self.1 {
            found
                .blobs
                .retain(|name, _| !self.2.contains(&name.as_str()));
        }
        ensure!(found == *new, "an acknowledged commit is not all there");
        Ok(())
    }

    /// Each part is old or new, and nothing was removed until the rest was durable.
    fn check_in_flight(self, old: &Contents, new: &Contents, found: &Contents) -> Checked {
        let torn_append = matches!(self.1, Append(_))
            && found
                .head
                .as_ref()
                .is_some_and(|head| head.starts_with(OLD));
        ensure!(
            found.head == old.head || found.head == new.head || torn_append,
            "the head is neither old nor new"
        );
        for name in [old, new, found]
            .iter()
            .flat_map(|contents| contents.blobs.keys())
        {
            let blob = found.blobs.get(name);
            ensure!(
                blob == old.blobs.get(name) || blob == new.blobs.get(name),
                "blob {name} is neither old nor new"
            );
        }
        let pruned = old.blobs.keys().any(|name| !found.blobs.contains_key(name));
        let added = new
            .blobs
            .iter()
            .all(|(name, bytes)| found.blobs.get(name) == Some(bytes));
        ensure!(
            !pruned || added && found.head == new.head,
            "a blob was removed too early"
        );
        Ok(())
    }
}

pub fn explore(explorer: &Explorer, empty: &SimulatedDisk) -> Checked {
    let filled = empty.fork();
    FIRST.commit(&filled, None).unwrap();
    let starts = ON_AN_EMPTY_DISK.map(|step| (empty, step));
    for (start, step) in starts
        .into_iter()
        .chain(AFTER_THE_FIRST.map(|step| (&filled, step)))
    {
        let outcome =
            explorer.each_fault(|at, fault| attempt(explorer, &start.fork(), step, at, fault));
        outcome.map_err(|why| format!("{why}, in {step}"))?;
    }
    Ok(())
}

fn attempt(
    explorer: &Explorer,
    disk: &SimulatedDisk,
    step: Step,
    at: usize,
    fault: Fault,
) -> Checked<bool> {
    let (old, seen) = (contents(disk), stamp(disk));
    let new = step.applied_to(old.clone());
    let (outcome, reached) = disk.with_fault(at, fault, || step.commit(disk, seen));
    let failed =
        fault != Fault::Kill && !matches!(outcome, Ok(_) | Err(StorageError::Uncertain(_)));
    if failed {
        let full = matches!(outcome, Err(StorageError::Full));
        ensure!(full == (fault == Fault::Full), "the error is {outcome:?}");
        ensure!(stamp(disk) == seen, "a failed commit changed the stamp");
        ensure!(
            contents(disk).blobs.keys().eq(old.blobs.keys()),
            "a failed commit left a blob"
        );
        ensure!(!disk.has_litter(), "a failed commit left litter");
    }
    if let Ok(told) = outcome {
        ensure!(told == stamp(disk), "the commit gave the wrong stamp");
    }
    let check = |disk: &SimulatedDisk| {
        let found = contents(disk);
        ensure!(
            !failed || found.head == old.head,
            "a failed commit changed the head"
        );
        match outcome {
            Ok(_) => step.check_done(&new, found),
            Err(_) => step.check_in_flight(&old, &new, &found),
        }
    };
    check(disk)?;
    explorer.each_cut(disk, |disk| {
        check(disk)?;
        follow(&Explorer::new(0), disk, FOLLOWING[0])
    })?;
    // The power stays on for now, and the next writer builds on what it can see.
    for (index, next) in FOLLOWING.iter().enumerate() {
        follow(explorer, &disk.fork(), next)
            .map_err(|why| format!("in FOLLOWING[{index}]: {why}"))?;
    }
    Ok(reached)
}

/// The next commits work, and make all that their writer saw durable.
fn follow(explorer: &Explorer, disk: &SimulatedDisk, steps: &[Step]) -> Checked {
    let mut expected = contents(disk);
    for step in steps {
        if matches!((step.1, &expected.head), (Append(_), None)) {
            return Ok(());
        }
        expected = step.applied_to(expected);
        step.commit(disk, stamp(disk))
            .map_err(|error| error.to_string())?;
    }
    ensure!(!disk.has_litter(), "the next commit left the litter");
    explorer.each_cut(disk, |disk| {
        let mut found = contents(disk);
        found
            .blobs
            .retain(|name, _| expected.blobs.contains_key(name));
        ensure!(
            found == expected,
            "the next commit built on what was not durable"
        );
        Ok(())
    })
}
