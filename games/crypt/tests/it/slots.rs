use std::assert_matches;
use std::fs;
use std::io::{self, Cursor, Read};
use std::time::{Duration, SystemTime};

use savekeep::storage::{Fault, FaultyStorage, MemoryStorage};
use savekeep::{Codec, Save, Saves};
use savekeep_crypt::{Console, Error, Event, Journal, play_on};
use serde::{Deserialize, Serialize};

struct Run {
    output: String,
    notices: String,
    result: Result<(), Error>,
}

fn run_on(saves: &Saves, slot: Option<&str>, input: impl Read + Send + 'static) -> Run {
    let (mut output, mut notices) = (Vec::new(), Vec::new());
    let result = play_on(Console::new(input, &mut output, &mut notices), saves, slot);
    Run {
        output: String::from_utf8(output).unwrap(),
        notices: String::from_utf8(notices).unwrap(),
        result,
    }
}

fn run(saves: &Saves, slot: Option<&str>, input: impl Into<Vec<u8>>) -> Run {
    run_on(saves, slot, Cursor::new(input.into()))
}

fn in_memory() -> Saves {
    savekeep::open_with(MemoryStorage::default())
}

fn load(saves: &Saves, slot: &str) -> Journal {
    saves.slot(slot).unwrap().load().unwrap().unwrap()
}

fn on_the_hill() -> Journal {
    Journal {
        events: vec![Event::Entered(1)],
        checkpoint: 0,
        played: Duration::from_secs(760),
    }
}

#[derive(Serialize, Deserialize)]
struct Other<const VERSION: u32>;

impl<const VERSION: u32> Save for Other<VERSION> {
    const VERSION: u32 = VERSION;
    const KIND: Option<&'static str> = Some(if VERSION == 1 { "chess" } else { "crypt" });

    fn migrations() -> savekeep::Migrations {
        (1..VERSION).fold(savekeep::Migrations::new(), |steps, from| {
            steps.step(from, |same: Self| same)
        })
    }
}

#[test]
fn a_later_run_resumes_in_the_room_and_can_restore() {
    let saves = in_memory();
    let first = run(&saves, Some("a"), "save\neast\nin\ntake note");
    assert!(first.output.starts_with("A new game."));
    let second = run(&saves, Some("a"), "i\nrestore\ni\n").output;
    assert!(second.starts_with("Resuming in the Chamber, "), "{second}");
    let (before, after) = second.split_once("back at your checkpoint").unwrap();
    assert!(before.contains("You carry: note.") && after.contains("You carry: nothing."));
    assert!(after.ends_with("You will resume in the Clearing.\n\n"));
}

#[test]
fn the_menu_tells_each_kind_of_slot_apart() {
    let folder = tempfile::tempdir().unwrap();
    let saves = savekeep::open_in(folder.path()).unwrap();
    fs::write(folder.path().join("4.sav"), "not a save").unwrap();
    saves.slot("5").unwrap().save(&Other::<1>).unwrap();
    saves.slot("6").unwrap().save(&Other::<2>).unwrap();
    saves.slot("7").unwrap().save(&on_the_hill()).unwrap();
    fs::remove_file(folder.path().join("7.sav")).unwrap();
    saves.slot("3").unwrap().save(&on_the_hill()).unwrap();

    let output = run(&saves, None, "11\n3\n").output;
    let menu = "1 - New game\n2 - New game\n3 - Hill, 00:12:40\n4 - Damaged\n\
                5 - Another game's save\n6 - Saved by a newer version\n7 - New game\n\
                8 - New game\n9 - New game\n10 - New game\n";
    assert!(output.contains(menu), "{output}");
    assert!(output.contains("Resuming in the Hill, 00:12:40 played."));
}

#[test]
fn the_menu_saves_nothing_until_a_slot_is_picked() {
    let saves = in_memory();
    run(&saves, None, "quit\n").result.unwrap();
    assert!(saves.list().unwrap().is_empty());
    run(&saves, None, "10\neast\n").result.unwrap();
    assert_eq!(load(&saves, "10").events, [Event::Entered(1)]);
    let continued = run(&saves, None, "c\n").output;
    assert!(continued.contains("Resuming in the Hill"), "{continued}");
}

#[test]
fn time_played_adds_up_and_leaves_out_time_away() {
    let storage = MemoryStorage::default();
    let long_ago = Saves::new(storage.clone(), || SystemTime::UNIX_EPOCH);
    long_ago.slot("a").unwrap().save(&on_the_hill()).unwrap();
    let saves = savekeep::open_with(storage);
    let started = std::time::Instant::now();
    run(&saves, Some("a"), "restore\n").result.unwrap();
    let added = load(&saves, "a").played - on_the_hill().played;
    assert!(!added.is_zero() && added <= started.elapsed());
}

#[test]
fn the_save_records_the_build() {
    let saves = in_memory();
    run(&saves, Some("a"), "").result.unwrap();
    let header = saves.list().unwrap().remove(0).header.unwrap();
    assert_eq!(header.build.as_deref(), Some(env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_damaged_or_badly_edited_save_resumes_from_its_good_copy() {
    let spoilers: [fn(String) -> String; 3] = [
        |text| text[..text.len() / 2].to_owned(),
        |text| text.replace("\"checkpoint\": 0", "\"checkpoint\": 9"),
        |text| text.replace("\"Entered\": 1", "\"Entered\": 99"),
    ];
    for spoil in spoilers {
        let folder = tempfile::tempdir().unwrap();
        let saves = savekeep::open_in(folder.path()).unwrap();
        let saves = saves.with_codec(Codec::Json);
        run(&saves, Some("a"), "east\n").result.unwrap();
        let file = folder.path().join("a.sav");
        fs::write(&file, spoil(fs::read_to_string(&file).unwrap())).unwrap();
        let resumed = run(&saves, Some("a"), "");
        assert!(resumed.output.starts_with("Resuming in the Hill"));
        assert!(resumed.notices.contains("revision"), "{}", resumed.notices);
    }
}

#[test]
fn another_games_save_and_a_newer_one_are_left_alone() {
    let saves = in_memory();
    saves.slot("a").unwrap().save(&Other::<1>).unwrap();
    saves.slot("b").unwrap().save(&Other::<2>).unwrap();
    use savekeep::Error::{TooNew, WrongKind};
    let [a, b] = ["a", "b"].map(|slot| run(&saves, Some(slot), "east\n").result);
    assert_matches!(a, Err(Error::Save(WrongKind { .. })));
    assert_matches!(b, Err(Error::Save(TooNew { .. })));
    assert_eq!(["a", "b"].map(|s| saves.history(s).unwrap().len()), [1, 1]);
}

/// An output that lets something else happen when the game first prints.
struct Meanwhile<F>(Option<F>);

impl<F: FnOnce()> io::Write for Meanwhile<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.take().into_iter().for_each(|act| act());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn of_two_windows_on_one_slot_neither_loses_its_game() {
    let saves = in_memory();
    let other = || run(&saves, Some("a"), "north\n").result.unwrap();
    let console = Console::new(Cursor::new("east\n"), Meanwhile(Some(other)), io::sink());
    let Err(Error::Displaced { kept_as, .. }) = play_on(console, &saves, Some("a")) else {
        panic!("the stale window went on");
    };
    assert_eq!(load(&saves, "a").events, [Event::Entered(3)]);
    let kept: Journal = saves.slot("a").unwrap().load_entry(&kept_as).unwrap();
    assert_eq!(kept.events, [Event::Entered(1)]);
}

#[test]
fn a_failed_save_is_reported_and_the_next_one_makes_it_good() {
    let storage = FaultyStorage::new(MemoryStorage::default());
    let saves = savekeep::open_with(storage.clone());
    run(&saves, Some("a"), "").result.unwrap();
    storage.fail_once(0, Fault::Full);
    let played = run(&saves, Some("a"), "east\nin\n");
    assert_eq!(played.notices.matches("Not saved").count(), 1);
    assert_eq!(load(&saves, "a").events.len(), 2);

    storage.fail(Fault::Full);
    let played = run(&saves, Some("a"), "out\nquit\n");
    use savekeep::Error::DiskFull;
    assert_matches!(played.result, Err(Error::Save(DiskFull { .. })));
    assert!(!played.output.contains("You will resume"));
}

#[test]
fn a_script_plays_the_same_however_it_was_saved() {
    let windows = "\u{feff}EAST\r\n\r\n  in \r\n";
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let noisy = [b"east\n\xff\xfe\n", &[b'x'; 100_000][..], b"\nin"].concat();
    for script in [windows.into(), utf16, noisy] {
        let saves = in_memory();
        assert!(run(&saves, Some("a"), script).output.len() < 2000);
        let events = load(&saves, "a").events;
        assert_eq!(events, [Event::Entered(1), Event::Entered(2)]);
    }
}

#[test]
fn every_released_version_of_the_save_still_loads() {
    let sample = Journal {
        events: vec![
            Event::Entered(3),
            Event::Took("lantern".into()),
            Event::Dropped("lantern".into()),
            Event::Spent("lantern".into()),
            Event::Gained("light".into()),
            Event::Entered(11),
            Event::Won,
        ],
        checkpoint: 2,
        played: Duration::from_millis(760_500),
    };
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");
    savekeep::testing::check_samples(folder, &sample);
}
