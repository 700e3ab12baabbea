use std::assert_matches;
use std::io::{self, Cursor, Read};

use savekeep::Saves;
use savekeep::storage::{Fault, FaultyStorage, MemoryStorage};
use savekeep_idle::{Error, play_lines};

fn store() -> Saves {
    savekeep::open_with(MemoryStorage::default())
}

/// The answers and the notices.
fn play(saves: &Saves, input: impl Into<Vec<u8>>) -> (String, String) {
    let (mut output, mut notices) = (Vec::new(), Vec::new());
    let input = Cursor::new(input.into());
    play_lines(saves, "idle", input, &mut output, &mut notices).unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (text(output), text(notices))
}

#[test]
fn a_second_run_resumes_the_first() {
    let saves = store();
    let (output, _) = play(&saves, "buy\nclick 10\nbuy\nclick 6\nquit\nclick 999\n");
    assert!(output.starts_with("New game."), "{output}");
    assert!(output.contains("\nnot enough gold\n") && output.contains("\npurchased\n"));
    let (output, notices) = play(&saves, "status\naway 1h");
    assert!(
        output.contains("stage 4, level 2, 11 gold, XP 4/35"),
        "{output}"
    );
    assert!(output.contains("Away for 1h: earned 17,399 gold, 127 stages, 46 levels.\n"));
    assert!(output.contains("stage 131, level 48, 17,410 gold"));
    assert_eq!(notices, "");
}

#[test]
fn commands_are_read_however_they_were_typed_or_saved() {
    let untidy = "\u{feff}  CLICK \t 9 \r\n\r\nClick\r\nBuy\r\nclick 6\r\nAway 59 M 60s";
    let utf16: Vec<u8> = untidy.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [untidy.into(), utf16] {
        let (output, notices) = play(&store(), input);
        assert!(output.contains("17,410 gold"), "{output}");
        assert_eq!(notices, "");
    }
}

#[test]
fn a_bad_line_is_named_and_the_game_goes_on() {
    let input = b"\x1b[2Jdance\xff\nclick -1\naway 5\naway\nclick 4\n";
    let (output, notices) = play(&store(), input);
    let notices: Vec<_> = notices.lines().collect();
    assert_eq!(notices.len(), 4);
    assert!(notices[0].starts_with("Skipped line 1: \"\\u{1b}[2jdance"));
    assert!(notices[1].starts_with("Skipped line 2: \"-1\" is not a number of clicks"));
    assert!(notices[2].starts_with("Skipped line 3: \"5\" is not a duration"));
    assert!(output.contains("stage 2, level 1, 5 gold"));
}

#[test]
fn endless_input_without_a_line_end_is_refused_and_the_game_is_saved() {
    let saves = store();
    let input = Cursor::new("click 4\n").chain(io::repeat(b'x'));
    let error = play_lines(&saves, "idle", input, io::sink(), io::sink()).unwrap_err();
    assert!(error.to_string().contains("longer than 1000 bytes"));
    assert!(play(&saves, "").0.contains("stage 2"));
}

#[test]
fn the_largest_game_saves_and_resumes() {
    let saves = store();
    play(&saves, "away 99999999d\nclick 99999999999999999999999\n");
    let (output, notices) = play(&saves, "");
    assert!(output.contains("level 4,294,967,295, 18,446,744,073,709,551,615 gold"));
    assert_eq!(notices, "");
}

#[test]
fn a_game_that_cannot_be_saved_ends_in_an_error() {
    let disk = FaultyStorage::new(MemoryStorage::default());
    let saves = savekeep::open_with(disk.clone());
    play(&saves, "");
    disk.fail(Fault::Full);
    let outcome = play_lines(&saves, "idle", Cursor::new("click"), io::sink(), io::sink());
    assert_matches!(outcome, Err(Error::Save(savekeep::Error::DiskFull { .. })));
}
