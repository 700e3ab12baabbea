//! World files, good and bad.

use std::assert_matches;

use savekeep_rooms::{Direction, World, WorldError};

const HOUSE: &str = r#"start = 1

[[room]]
id = 1
name = "Café"
description = """
    Two tables
    and a stair."""
exits = { down = 2 }

[[room.item]]
name = "Candle"
description = "A stub."
power = { name = "light", text = "It catches." }

[[room]]
id = 2
name = "Cellar"
description = "Barrels."
exits = { U = 1 }
gate = { needs = "light", text = "Too dark." }
"#;

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    World::parse(bytes.as_ref()).unwrap_err().to_string()
}

#[test]
fn a_world_reads_as_written() {
    let world = World::parse(HOUSE.as_bytes()).unwrap();
    assert_eq!(world.start().description, "Two tables and a stair.");
    assert_eq!(world.through(2, Direction::Up).unwrap().name, "Café");
    assert_eq!(world.through(2, Direction::Down), None);
    assert_eq!(world.item("candle").unwrap().description, "A stub.");
    assert!(!world.room(2).unwrap().gate.as_ref().unwrap().deadly);
}

#[test]
fn a_file_saved_on_windows_is_the_same_world() {
    let windows = format!("\u{feff}{}", HOUSE.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let world = World::parse(HOUSE.as_bytes()).unwrap();
    assert_eq!(World::parse(windows.as_bytes()).unwrap(), world);
    assert_eq!(World::parse(&utf16).unwrap(), world);
}

#[test]
fn each_mistake_is_reported_with_its_line() {
    let second_candle = "[[room.item]]\nname = \"candle\"\ndescription = \"x\"\n[[room]]\nid = 2";
    for (good, bad, expected) in [
        ("start = 1", "start = 7", "line 1: the start is room 7, but"),
        ("start = 1", "", "line 1: missing field `start`"),
        (
            "down = 2",
            "down = 3",
            "line 9: the exit down leads to room 3",
        ),
        (
            "down = 2",
            "dwon = 2",
            "line 9: \"dwon\" is not a direction",
        ),
        (
            "down = 2",
            "down = 2, d = 1",
            "line 9: the room has two exits",
        ),
        ("id = 2", "id = 1", "line 17: an earlier room has the id 1"),
        ("id = 2", "id = -2", "line 17: invalid value"),
        ("\"Cellar\"", "\" \"", "line 18: this text is empty"),
        ("\"Cellar\"", "\"\\u001b[2J\"", "line 18: this text holds a"),
        ("\"Cellar\"", "\"Cellar", "line 18: "),
        ("name = \"Cellar\"", "", "line 16: missing field `name`"),
        ("exits = { U", "exit = { U", "line 20: unknown field `exit`"),
        (
            "needs = \"light",
            "needs = \"lite",
            "line 21: no item gives",
        ),
        (
            "[[room]]\nid = 2",
            second_candle,
            "line 17: an earlier item",
        ),
    ] {
        let message = refusal(HOUSE.replace(good, bad));
        assert!(message.starts_with(expected), "{bad}: {message}");
    }
}

#[test]
fn another_encoding_is_refused_rather_than_misread() {
    let latin1: Vec<u8> = HOUSE.chars().map(|letter| letter as u8).collect();
    assert!(refusal(latin1).starts_with("line 5: this is not UTF-8"));
}

#[test]
fn worlds_past_the_limits_are_refused() {
    let room = |id| format!("[[room]]\nid = {id}\nname = \"a\"\ndescription = \"b\"\n");
    let world = |rooms| format!("start = 0\n{}", (0..rooms).map(room).collect::<String>());
    assert!(World::parse(world(1000).as_bytes()).is_ok());
    assert!(refusal(world(1001)).ends_with("at most 1000 rooms"));
    let large = World::parse(&vec![b' '; (1 << 20) + 1]);
    assert_matches!(large, Err(WorldError::TooLarge));
}
