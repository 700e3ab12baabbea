//! The real storage code on a simulated disk, stopped and failed at every operation.

mod commits;
mod media;
mod saves;
mod simulated;

use std::cell::Cell;

use savekeep_core::storage::conformance;

use media::Cut;
use simulated::{Fault, SimulatedDisk};

/// What went wrong. Checks return it, for the test that expects them to fail.
type Checked<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}
use ensure;

/// Tries faults and power cuts, and counts the disks that it has had checked.
struct Explorer {
    seeded_cuts: u64,
    cases: Cell<u64>,
}

impl Explorer {
    fn new(seeded_cuts: u64) -> Self {
        Self {
            seeded_cuts,
            cases: Cell::new(0),
        }
    }

    /// Calls `attempt` for each fault at each operation, until it says that none was reached.
    fn each_fault(&self, attempt: impl Fn(usize, Fault) -> Checked<bool>) -> Checked {
        for fault in [Fault::Kill, Fault::Io, Fault::Full] {
            let mut at = 0;
            while attempt(at, fault).map_err(|why| format!("{fault:?} at operation {at}: {why}"))? {
                at += 1;
            }
        }
        Ok(())
    }

    /// Checks several of the disks that a power cut could leave now.
    fn each_cut(&self, disk: &SimulatedDisk, check: impl Fn(&SimulatedDisk) -> Checked) -> Checked {
        let first = self.cases.get();
        let seeded = (first..first + self.seeded_cuts).map(Cut::Seeded);
        for cut in [Cut::Nothing, Cut::NamesOnly].into_iter().chain(seeded) {
            self.cases.set(self.cases.get() + 1);
            check(&disk.after_power_cut(cut)).map_err(|why| format!("power cut {cut:?}: {why}"))?;
        }
        Ok(())
    }
}

#[test]
fn conforms_where_files_cannot_be_locked() {
    let disk = SimulatedDisk::new(None);
    conformance::check_all(|| disk.storage());
}

#[test]
fn every_commit_survives_every_fault_and_needs_every_sync() {
    let (explorer, disk) = (Explorer::new(6), SimulatedDisk::new(None));
    commits::explore(&explorer, &disk).unwrap();
    println!("{} cases", explorer.cases.get());
    assert!(explorer.cases.get() >= 10_000);

    let syncs = disk.syncs_seen();
    assert!(syncs.len() >= 10, "{syncs:#?}");
    for sync in syncs {
        let without = SimulatedDisk::new(Some(sync.clone()));
        match commits::explore(&Explorer::new(6), &without) {
            Ok(()) => panic!("nothing fails without the sync at {sync:?}"),
            Err(why) => println!("without {} {}: {why}", sync.0, sync.1.display()),
        }
    }
}
