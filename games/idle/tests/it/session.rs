use std::assert_matches;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use savekeep::Saves;
use savekeep::storage::{Fault, FaultyStorage, MemoryStorage};
use savekeep_idle::{Error, Game, IdleSave, News, Session};

use crate::rules::after;

const HOUR: Duration = Duration::from_hours(1);

/// A disk and a clock that the test controls.
struct Machine {
    disk: FaultyStorage,
    clock: Arc<Mutex<SystemTime>>,
    saves: Saves,
}

impl Machine {
    fn new() -> Self {
        let disk = FaultyStorage::new(MemoryStorage::default());
        let clock = Arc::new(Mutex::new(SystemTime::UNIX_EPOCH + 500_000 * HOUR));
        let time = Arc::clone(&clock);
        let saves = Saves::new(disk.clone(), move || *time.lock().unwrap());
        Self { disk, clock, saves }
    }

    fn wait(&self, time: Duration) {
        *self.clock.lock().unwrap() += time;
    }

    fn open(&self) -> Session {
        Session::open(&self.saves, "idle").unwrap()
    }
}

fn news(session: &mut Session) -> Vec<String> {
    session.take_news().iter().map(News::to_string).collect()
}

#[test]
fn time_away_is_credited_and_is_not_time_played() {
    let machine = Machine::new();
    let mut session = machine.open();
    assert_eq!(session.take_news(), [News::NewGame]);
    machine.wait(Duration::from_secs(7));
    session.advance();
    drop(session);

    machine.wait(HOUR - Duration::from_secs(7));
    let mut session = machine.open();
    assert_eq!(*session.game(), after(Game::default(), 3600));
    assert_eq!(session.played(), Duration::from_secs(7));
    assert_eq!(
        news(&mut session),
        ["Away for 59m 53s: earned 16,637 gold, 127 stages, 46 levels."]
    );
}

#[test]
fn many_short_runs_lose_no_second_and_count_none_twice() {
    let machine = Machine::new();
    for run in 0..100 {
        let mut session = machine.open();
        machine.wait(Duration::from_micros(370_600));
        session.advance();
        session.save_now().unwrap();
        drop(session);
        machine.wait(Duration::from_micros(899_400));
        let seconds = (run + 1) * 127 / 100;
        assert_eq!(*machine.open().game(), after(Game::default(), seconds));
    }
}

#[test]
fn a_sleeping_laptop_earns_its_night_once() {
    let machine = Machine::new();
    let mut session = machine.open();
    machine.wait(8 * HOUR);
    session.advance();
    assert!(news(&mut session)[1].starts_with("Away for 8h: "));
    assert_eq!(session.played(), Duration::ZERO);
    drop(session);
    assert_eq!(*machine.open().game(), after(Game::default(), 8 * 3600));
}

#[test]
fn a_save_that_is_written_late_loses_no_time() {
    let machine = Machine::new();
    let mut session = machine.open();
    session.save_now().unwrap();
    machine.disk.fail(Fault::Full);
    session.click(1);
    let clicked = *session.game();
    machine.wait(HOUR);
    machine.disk.heal();
    drop(session);
    assert_eq!(*machine.open().game(), after(clicked, 3600));
}

#[test]
fn a_clock_set_back_neither_earns_nor_stalls() {
    let machine = Machine::new();
    let mut session = machine.open();
    *machine.clock.lock().unwrap() -= HOUR;
    session.advance();
    assert_eq!(*session.game(), Game::default());
    machine.wait(Duration::from_secs(3));
    session.advance();
    assert_eq!(*session.game(), after(Game::default(), 3));
}

#[test]
fn a_second_window_displaces_the_first_and_both_games_survive() {
    let machine = Machine::new();
    let mut first = machine.open();
    first.save_now().unwrap();
    let mut second = machine.open();
    second.click(100);
    second.save_now().unwrap();

    first.click(5);
    let Err(Error::Displaced { kept_as, .. }) = first.save_now() else {
        panic!("the first window was not told");
    };
    let mut slot = machine.saves.slot::<IdleSave>("idle").unwrap();
    assert_eq!(slot.load_entry(&kept_as).unwrap().game(), *first.game());
    assert_eq!(slot.load().unwrap().unwrap().game(), *second.game());
}

#[test]
fn a_deleted_game_stops_and_stays_deleted() {
    let machine = Machine::new();
    let mut session = machine.open();
    session.save_now().unwrap();
    machine.saves.delete("idle").unwrap();
    assert!(session.save_now().is_err() && session.has_lost_its_slot());
    drop(session);
    assert_eq!(machine.open().take_news(), [News::NewGame]);
}

#[test]
fn a_failed_save_is_reported_until_one_works() {
    let machine = Machine::new();
    let mut session = machine.open();
    machine.disk.fail(Fault::Full);
    session.click(10);
    for outcome in [session.save_now(), session.saved().map(drop)] {
        assert_matches!(outcome, Err(Error::Save(savekeep::Error::DiskFull { .. })));
    }
    machine.disk.heal();
    session.save_now().unwrap();
    assert!(session.saved().unwrap());
    assert_eq!(machine.open().game(), session.game());
}
