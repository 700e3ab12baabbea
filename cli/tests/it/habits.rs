//! What holds for every command.

use std::io::Read;

use crate::pairs::IDLE;
use crate::quest::Quest;
use crate::sandbox::{Sandbox, on_each_backend, on_each_pair};

const READERS: [&str; 10] = [
    "list",
    "show main",
    "show main --data",
    "history main",
    "diff main",
    "verify",
    "verify main",
    "export main",
    "export main --plain",
    "export main --code",
];

#[test]
fn every_command_has_an_example_in_its_help() {
    let sandbox = Sandbox::new("fs");
    let help = sandbox.run("--help").ok();
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|name| *name != "help").collect();
    assert!(names.len() >= 12, "{help}");
    for name in names {
        let help = sandbox.run(&format!("{name} --help")).ok();
        let examples = help.split_once("\nExample").expect(name).1;
        assert!(examples.contains(&format!("savekeep {name}")) || examples.contains("my-game"));
    }
}

#[test]
fn wrong_usage_exits_2() {
    let sandbox = Sandbox::new("fs");
    for arguments in [
        "",
        "mend",
        "show",
        "export main --code --plain",
        "list --format yaml",
        "list --store here --game there",
        "copy --to-backend sqlite",
    ] {
        let outcome = sandbox.run(arguments);
        assert_eq!((outcome.status, &*outcome.stdout), (2, ""), "{arguments}");
    }
}

#[test]
fn reading_creates_and_changes_nothing() {
    on_each_backend(|sandbox| {
        let states: [&dyn Fn(); 3] = [&|| (), &|| sandbox.play(), &|| {
            sandbox.spoil("main", |bytes| bytes.truncate(30))
        }];
        for prepare in states {
            prepare();
            let before = sandbox.files();
            for reader in READERS {
                assert!(sandbox.run(reader).status <= 1, "{reader}");
                assert!(sandbox.files() == before, "{reader}");
            }
        }
    });
}

#[test]
fn a_damaged_save_is_read_from_its_newest_good_copy_with_a_note() {
    on_each_pair(|sandbox| {
        sandbox.play();
        sandbox.spoil("main", |bytes| bytes.truncate(30));
        sandbox.spoil_revision(3);
        let outcome = sandbox.run("show main --data --path place");
        assert!(outcome.stderr.contains("so this is revision 2"));
        assert_eq!(outcome.ok(), "\"Hill\"\n");
        assert!(sandbox.run("diff main").ok().contains("gold: 11 -> 17410"));
    });
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new("fs");
    let list = |item: &str| format!("[{}]", [item; 100_000].join(","));
    sandbox.pipe(list("\"old\""), "import main -").ok();
    sandbox.pipe(list("\"new\""), "import main -").ok();
    for arguments in READERS.iter().chain(&["completions zsh", "--help"]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut child = sandbox.command(arguments).stdout(writer).spawn().unwrap();
        let mut said = String::new();
        let mut stderr = child.stderr.take().unwrap();
        stderr.read_to_string(&mut said).unwrap();
        assert!(child.wait().unwrap().success(), "{arguments}: {said}");
        assert!(!said.contains("error"), "{arguments}: {said}");
    }
}

#[test]
fn a_saves_control_characters_are_never_printed_raw() {
    const NASTY: &str = "\x1b]0;owned\x07\u{9b}2J\r\x7f\u{202e}";
    on_each_pair(|mut sandbox| {
        // With colour on, nothing strips an escape sequence by chance.
        sandbox.env.insert("CLICOLOR_FORCE", "1".into());
        sandbox.play();
        let mut slot = sandbox.saves(0).slot("main").unwrap();
        slot.overwrite(&Quest::new(NASTY, 1, 1, &[NASTY])).unwrap();
        let keyed = serde_json::json!({ NASTY: 1 }).to_string();
        sandbox.pipe(keyed, "import keyed -").ok();

        let reports = ["list", "show main", "history main", "diff main"];
        let reports = reports
            .map(|it| [it.into(), format!("{it} --json")])
            .concat();
        let others = ["show keyed --data", "show keyed -p x"].map(String::from);
        for arguments in reports
            .into_iter()
            .chain(others)
            .chain([format!("'{NASTY}'")])
        {
            let outcome = sandbox.run(&arguments);
            let text = outcome.stdout + &outcome.stderr;
            let colours = regex_lite::Regex::new(r"\x1b\[[\d;]*m|\n").unwrap();
            let text = colours.replace_all(&text, "");
            assert!(
                text.contains("owned") || arguments.starts_with('\''),
                "{arguments}: {text}"
            );
            assert!(
                !text.contains(|c: char| c.is_control() || c == '\u{202e}'),
                "{text:?}"
            );
        }
        assert_eq!(
            sandbox.run("show main --json").json()["data"]["place"],
            NASTY
        );
    });
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let mut sandbox = Sandbox::new("fs");
    sandbox.play();
    let is_coloured = |sandbox: &Sandbox| sandbox.run("list").ok().contains('\x1b');
    assert!(!is_coloured(&sandbox));
    sandbox.env.insert("CLICOLOR_FORCE", "1".into());
    assert!(is_coloured(&sandbox));
    sandbox.env.insert("NO_COLOR", "1".into());
    assert!(!is_coloured(&sandbox));
}

#[test]
fn columns_line_up_under_wide_characters() {
    let sandbox = Sandbox::new("fs");
    sandbox.pipe("{}", "import a - --kind 冒険の書").ok();
    sandbox.pipe("{}", "import long-name - --kind rpg").ok();
    let list = sandbox.run("list").ok();
    let starts = [
        "SLOT       KIND      VERSION",
        "a          冒険の書  ",
        "long-name  rpg       ",
    ];
    for (line, start) in list.lines().zip(starts) {
        let rest = line.strip_prefix(start).expect(&list);
        assert!(start.starts_with('S') || !rest.starts_with(' '), "{list}");
    }
}

/// Each of these fails before it could connect, or names a backend that never connects.
#[test]
fn passwords_never_appear() {
    for address in [
        "postgres://ann:hunter2@db.invalid/saves",
        "host=db.invalid password=\"hunter2\"",
    ] {
        let mut sandbox = Sandbox::new("fs");
        sandbox.play();
        let before = sandbox.files();
        let check = |sandbox: &Sandbox, arguments: &str| {
            let outcome = sandbox.run(&arguments.replace("URL", &format!("'{address}'")));
            let text = outcome.stdout + &outcome.stderr;
            assert!(!text.is_empty() && !text.contains("hunter2"), "{text}");
        };
        for arguments in [
            "list --store URL",
            "list --backend sqlite --store=URL",
            "URL list",
            "list URL",
            "list --stor=URL",
            "list --backend URL",
            "show URL",
            "history URL",
            "copy --to-backend fs --to-store URL",
        ] {
            check(&sandbox, arguments);
        }
        sandbox.env.insert("SAVEKEEP_STORE", address.into());
        for arguments in ["--help", "list --help", "list", "show main"] {
            check(&sandbox, arguments);
        }
        assert!(sandbox.files() == before);
    }
}

#[test]
fn the_store_is_told_from_the_flags() {
    let mut sandbox = Sandbox::new("fs");
    sandbox.env.remove("SAVEKEEP_BACKEND");
    let is_sqlite = |name| {
        let bytes = std::fs::read(sandbox.path(name));
        bytes.is_ok_and(|bytes| bytes.starts_with(b"SQLite"))
    };
    sandbox.pipe(IDLE, "--store new.DB import a -").ok();
    sandbox
        .pipe(IDLE, "import a - --store bare --backend SQLite")
        .ok();
    assert!(is_sqlite("new.DB") && is_sqlite("bare"));
    assert_eq!(sandbox.run("export a --plain --store bare").ok(), IDLE);

    // The flag beats SAVEKEEP_STORE.
    sandbox.pipe(IDLE, "--game my-game import a -").ok();
    let file = std::path::Path::new("my-game/a.sav");
    assert!(sandbox.files().keys().any(|path| path.ends_with(file)));
    assert!(!sandbox.path("saves").exists());
    sandbox.refuses("--game my-game show b", "holds no save");
    let hint = sandbox.run("--game my-game show b").stderr;
    assert!(hint.ends_with("savekeep --game my-game list\n"), "{hint}");
}

#[test]
fn list_tells_how_to_import_a_sync_tools_copy() {
    let sandbox = Sandbox::new("fs");
    sandbox.play();
    for (slot, name) in [("synced", "main (1).sav"), ("notepad", "main.sav.txt")] {
        sandbox
            .run(&format!("export main -r 1 -o 'saves/{name}'"))
            .ok();
        let note = sandbox.run("list").stderr;
        let command = note.split_once("To use it: savekeep ").expect(&note).1;
        sandbox.run(&command.replace("SLOT", slot)).ok();
        assert_eq!(sandbox.load(slot).place, "Village");
        std::fs::remove_file(sandbox.path("saves").join(name)).unwrap();
    }
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let sandbox = Sandbox::new("fs");
    let file = std::fs::File::create(sandbox.path("huge.sav")).unwrap();
    file.set_len(600 << 20).unwrap();
    for arguments in ["import main huge.sav", "show huge.sav"] {
        assert!(sandbox.run(arguments).stderr.contains("too large"));
    }
}
