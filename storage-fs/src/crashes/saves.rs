//! Each kind of write that a game makes, from the slot down to the simulated disk.

use std::time::SystemTime;

use savekeep_core::format::EncodedEvent;
use savekeep_core::storage::{Commit, HeadChange, Storage};
use savekeep_core::{Codec, EntryId, Error, Notice, Replay, Save, Saves, Slot};
use serde::{Deserialize, Serialize};

use super::media::Cut;
use super::simulated::{Fault, SimulatedDisk};
use super::{Checked, Explorer, ensure};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Gold(u64);

impl Save for Gold {}

impl Replay for Gold {
    type Event = u64;

    fn apply(&mut self, found: u64) {
        self.0 += found;
    }
}

/// One run of a game.
struct Game {
    disk: SimulatedDisk,
    slot: Slot<Gold>,
    gold: Option<u64>,
}

type Write = fn(&mut Game) -> Result<(), Error>;

impl Game {
    fn start(disk: &SimulatedDisk, codec: Codec) -> Checked<Self> {
        let saves = Saves::new(disk.storage(), || SystemTime::UNIX_EPOCH).with_codec(codec);
        let mut slot = saves.event_slot::<Gold>("main").unwrap();
        let (gold, report) = slot.load_with_report().map_err(|error| error.to_string())?;
        let recovered = matches!(report.notices[..], [Notice::Recovered { .. }, ..]);
        ensure!(
            !recovered || head(disk).as_deref() == Some(RUIN),
            "the crash damaged the head"
        );
        Ok(Self {
            disk: disk.clone(),
            slot,
            gold: gold.map(|gold| gold.0),
        })
    }

    fn save(&mut self) -> Result<(), Error> {
        let more = self.gold.unwrap_or(0) + 1;
        self.slot.save(&Gold(more)).map(|()| self.gold = Some(more))
    }

    fn record(&mut self) -> Result<(), Error> {
        let (gold, event) = (
            self.gold.unwrap_or(0),
            EncodedEvent::new::<Gold>(&1).unwrap(),
        );
        self.slot
            .append(&Gold(gold), &[event])
            .map(|()| self.gold = Some(gold + 1))
    }

    /// As another program would.
    fn swap_head(&self, head: HeadChange<'_>) -> Result<(), Error> {
        let commit = Commit {
            head,
            ..Commit::default()
        };
        self.disk
            .storage()
            .commit(self.slot.name(), commit)
            .unwrap();
        Ok(())
    }

    fn history_has(&self, gold: u64, kept: bool) -> bool {
        let entries = self.slot.saves().history("main").unwrap().into_iter();
        let mut candidates = entries.filter(|entry| entry.reason.is_some() || !kept);
        candidates.any(|entry| self.slot.load_entry(&entry.id).ok() == Some(Gold(gold)))
    }

    fn keeps_the_ruin(&self) -> bool {
        let (storage, name) = (self.disk.storage(), self.slot.name());
        let mut blobs = storage.blobs(name).unwrap().into_iter();
        head(&self.disk).as_deref() == Some(RUIN)
            || blobs.any(|(blob, _)| storage.read_blob(name, &blob, 99).unwrap().unwrap() == RUIN)
    }
}

const RUIN: &[u8] = b"what is left of a damaged head";

fn head(disk: &SimulatedDisk) -> Option<Vec<u8>> {
    let head = disk
        .storage()
        .read_head(&"main".parse().unwrap(), usize::MAX);
    head.unwrap().map(|head| head.bytes)
}

struct Scenario {
    /// An earlier run of the game saves 1, 2 and so on up to this, and then does `earlier`.
    saves: u64,
    earlier: Write,
    /// What the run does between its load and `write`.
    first: Write,
    write: Write,
    /// What may load if `write` is cut short, besides the state before it.
    in_flight: &'static [Option<u64>],
    /// What loads once `write` is acknowledged.
    done: Option<u64>,
    /// Holds after any crash, and after the next save.
    always: fn(&Game) -> bool,
}

const NOTHING: Write = |_| Ok(());
const SAVE: Scenario = Scenario {
    saves: 5,
    earlier: NOTHING,
    first: NOTHING,
    write: Game::save,
    in_flight: &[],
    done: Some(6),
    always: |_| true,
};

impl Scenario {
    fn explore(&self, codec: Codec) {
        let (explorer, start) = (Explorer::new(2), SimulatedDisk::new(None));
        let mut game = Game::start(&start, codec).unwrap();
        (0..self.saves).for_each(|_| game.save().unwrap());
        (self.earlier)(&mut game).unwrap();
        let attempt = |at, fault| self.attempt(&explorer, &start.fork(), codec, at, fault);
        explorer.each_fault(attempt).unwrap();
        println!("{} cases", explorer.cases.get());
    }

    fn attempt(
        &self,
        explorer: &Explorer,
        disk: &SimulatedDisk,
        codec: Codec,
        at: usize,
        fault: Fault,
    ) -> Checked<bool> {
        let mut game = Game::start(disk, codec)?;
        (self.first)(&mut game).unwrap();
        let before = game.gold;
        let (outcome, reached) = disk.with_fault(at, fault, || (self.write)(&mut game));
        let may_load = match &outcome {
            Ok(()) => vec![self.done],
            Err(Error::Io { .. } | Error::DiskFull { .. }) if fault != Fault::Kill => {
                [&[before], self.in_flight].concat()
            }
            Err(Error::Io { .. } | Error::Uncertain { .. }) => {
                [&[before, self.done], self.in_flight].concat()
            }
            Err(error) => return Err(format!("the wrong error: {error}")),
        };
        explorer.each_cut(disk, |disk| {
            let mut game = Game::start(disk, codec)?;
            ensure!(
                may_load.contains(&game.gold),
                "{:?} loads after {outcome:?}",
                game.gold
            );
            ensure!((self.always)(&game), "something was lost");
            game.save()
                .map_err(|error| format!("the next save: {error}"))
        })?;

        // With the power still on, the game tries again, or after a kill is started again.
        if fault == Fault::Kill || outcome.is_ok() {
            game = Game::start(disk, codec)?;
        }
        let again: Write = if fault == Fault::Kill || outcome.is_ok() {
            Game::record
        } else {
            self.write
        };
        again(&mut game).map_err(|error| format!("after {outcome:?}, the next write: {error}"))?;
        let after = Game::start(&disk.after_power_cut(Cut::Nothing), codec)?;
        ensure!(
            after.gold == game.gold,
            "the next write gave {:?}, not {:?}",
            after.gold,
            game.gold
        );
        ensure!((self.always)(&after), "the next write lost something");
        Ok(reached)
    }
}

#[test]
fn the_first_save() {
    Scenario {
        saves: 0,
        done: Some(1),
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn the_first_save_after_a_load() {
    Scenario {
        always: |game| game.history_has(5, false),
        ..SAVE
    }
    .explore(Codec::Json);
}

#[test]
fn a_later_save() {
    Scenario {
        first: Game::save,
        done: Some(7),
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn a_save_over_a_damaged_head() {
    let earlier = |game: &mut Game| game.swap_head(HeadChange::Set(RUIN));
    // The new revision may land without its head, and is then the newest good copy.
    Scenario {
        earlier,
        in_flight: &[Some(6)],
        always: Game::keeps_the_ruin,
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn a_save_over_a_swapped_head() {
    Scenario {
        earlier: |game| {
            let older = game
                .slot
                .saves()
                .read_entry("main", &EntryId::Revision(2))?;
            game.swap_head(HeadChange::Set(older.bytes()))
        },
        done: Some(3),
        always: |game| game.history_has(5, game.gold != Some(2)),
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn an_overwrite() {
    Scenario {
        write: |game| {
            game.slot
                .overwrite(&Gold(100))
                .map(|()| game.gold = Some(100))
        },
        done: Some(100),
        always: |game| game.history_has(5, game.gold >= Some(100)),
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn a_rollback() {
    Scenario {
        write: |game| {
            game.slot
                .saves()
                .rollback("main", &EntryId::Revision(4))
                .map(|()| game.gold = Some(4))
        },
        done: Some(4),
        always: |game| game.history_has(5, false),
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn a_checkpoint_that_replaces_another() {
    Scenario {
        earlier: |game| game.slot.checkpoint("boss", &Gold(70)).map(drop),
        write: |game| game.slot.checkpoint("boss", &Gold(80)).map(drop),
        done: Some(5),
        always: |game| {
            matches!(
                game.slot.load_entry(&EntryId::checkpoint("boss")),
                Ok(Gold(70 | 80))
            )
        },
        ..SAVE
    }
    .explore(Codec::Json);
}

#[test]
fn a_deletion() {
    Scenario {
        write: |game| game.slot.delete().map(|()| game.gold = None),
        done: None,
        always: |game| game.gold >= Some(5) || !game.history_has(5, false),
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn a_rename() {
    Scenario {
        saves: 1,
        write: |game| {
            let saves = game.slot.saves();
            match saves.rename("main", "moved") {
                // An earlier attempt got to the end.
                Err(Error::NotFound { .. }) => saves.delete("main"),
                outcome => outcome,
            }
            .map(|()| game.gold = None)
        },
        done: None,
        always: |game| {
            let moved = game.slot.saves().slot("moved").unwrap().load().unwrap();
            game.gold.is_some() || moved == Some(Gold(1))
        },
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn the_first_event_after_a_load_that_replayed_others() {
    Scenario {
        earlier: Game::record,
        write: Game::record,
        done: Some(7),
        ..SAVE
    }
    .explore(Codec::Binary);
}

#[test]
fn a_later_event() {
    for codec in [Codec::Binary, Codec::Json] {
        Scenario {
            first: Game::record,
            write: Game::record,
            done: Some(7),
            ..SAVE
        }
        .explore(codec);
    }
}

#[test]
fn a_snapshot_after_events() {
    Scenario {
        first: Game::record,
        done: Some(7),
        ..SAVE
    }
    .explore(Codec::Json);
}
