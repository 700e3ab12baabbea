//! Importing and exporting, on every backend and codec.

use crate::quest::{Quest, evenings};
use crate::sandbox::{Sandbox, on_each_pair};

pub const IDLE: &str = r#"{"save_version":1,"stage":4,"player":{"gold":11,"xp":4,"level":2,"click_upgrade_level":1},"enemy_health":50}"#;

#[test]
fn plain_json_comes_back_byte_for_byte() {
    on_each_pair(|sandbox| {
        sandbox.pipe(IDLE, "import idle -").ok();
        assert_eq!(sandbox.run("export idle --plain").ok(), IDLE);
        let listed = &sandbox.run("list --json").json()["slots"][0];
        assert_eq!(listed["header"]["format"], sandbox.env["SAVEKEEP_FORMAT"]);
    });
}

#[test]
fn bad_input_gets_one_message_and_changes_nothing() {
    on_each_pair(|sandbox| {
        sandbox.write("good.json", IDLE);
        sandbox.write("picture.png", b"\x89PNG\r\n\x1a\n");
        sandbox.write("comma.json", "{\n  \"gold\": 1,\n}");
        sandbox.write("zero.json", r#"{"save_version":0}"#);
        for _store_exists in [false, true] {
            sandbox.refuses("import idle picture.png", "cannot import picture.png");
            sandbox.refuses("import idle comma.json", "line 3, column 1");
            sandbox.refuses("import idle zero.json", "`save_version` must be");
            sandbox.refuses("import idle absent.json", "cannot read absent.json");
            sandbox.refuses("import ../up good.json", "not a valid name");
            sandbox.refuses("import con good.json", "not a valid name");
            sandbox.refuses("import idle good.json --store picture.png", "picture.png");
            sandbox.refuses("import idle good.json --store good.json/x", "good.json");
            sandbox.refuses("export other", "holds no save");
            sandbox.refuses("show picture.png", "not a Savekeep save");
            sandbox.run("import idle good.json").ok();
        }
    });
}

#[test]
fn another_programs_database_is_left_alone() {
    let sandbox = Sandbox::new("sqlite");
    sandbox.write("good.json", IDLE);
    sandbox.run("import idle good.json").ok();
    let mut database = std::fs::read(sandbox.path("saves")).unwrap();
    database[68..72].copy_from_slice(b"THEM"); // SQLite's application id.
    sandbox.write("saves", database);
    for arguments in ["list", "import idle good.json", "verify"] {
        sandbox.refuses(arguments, "left as it is");
    }
}

#[test]
fn files_and_codes_carry_a_save_with_its_events() {
    on_each_pair(|sandbox| {
        sandbox.record_events();
        for export in ["export log", "export log --code"] {
            sandbox
                .pipe(sandbox.run(export).bytes, "import copy -")
                .ok();
            assert_eq!(sandbox.load("copy").player.gold, 11 + 5 + 7);
            let header = &sandbox.run("show copy --json").json()["header"];
            assert_eq!(header["format"], sandbox.env["SAVEKEEP_FORMAT"]);
            assert_eq!(header["edited"], false);
        }
    });
}

#[test]
fn plain_json_over_a_slot_stays_in_the_games_menu() {
    on_each_pair(|sandbox| {
        sandbox.play();
        let plain = sandbox.run("export main --plain --revision 2").ok();
        sandbox.pipe(plain, "import main -").ok();
        assert_eq!(sandbox.saves(0).list_of::<Quest>().unwrap().len(), 1);
        assert_eq!(sandbox.load("main"), evenings()[1]);
    });
}

#[test]
fn json_as_editors_save_it_imports_the_same() {
    let spaced = IDLE.replace(',', " ,\r\n\t") + "\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        let units = "\u{feff}".encode_utf16().chain(spaced.encode_utf16());
        units.flat_map(bytes).collect::<Vec<_>>()
    };
    let sandbox = Sandbox::new("fs");
    let marked = format!("\u{feff}{spaced}").into_bytes();
    for bytes in [marked, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        sandbox.pipe(bytes, "import idle -").ok();
        assert_eq!(sandbox.run("export idle --plain").ok(), IDLE);
    }
}

#[cfg(unix)]
#[test]
fn an_edit_changes_one_value_and_keeps_the_rest() {
    on_each_pair(|mut sandbox| {
        sandbox.play();
        sandbox.write("change", r#"sed s/Crypt/Tower/ "$1" > new && mv new "$1""#);
        sandbox.env.insert("EDITOR", "sh change".into());
        let own_format = sandbox.env.remove("SAVEKEEP_FORMAT").unwrap();
        let before = sandbox.run("show main --json").json()["header"].take();
        sandbox.run("edit main").ok();

        let mut expected = evenings()[2].clone();
        expected.place = "Tower".into();
        assert_eq!(sandbox.load("main"), expected);
        let mut after = sandbox.run("show main --json").json()["header"].take();
        assert_eq!(
            (&after["format"], &after["edited"]),
            (&own_format.into(), &true.into())
        );
        (after["id"], after["edited"]) = (before["id"].clone(), false.into());
        assert_eq!(after, before);
        assert_eq!(
            sandbox.run("show main --thumbnail -").bytes,
            crate::quest::PICTURE
        );
    });
}
