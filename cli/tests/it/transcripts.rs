//! Replays terminal sessions, on files and on SQLite, and compares what is printed.
//!
//! A line that starts with `$ ` is run by `sh`. After a change to the output, run the tests with
//! `UPDATE_TRANSCRIPTS=1` and read the diff.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use regex_lite::Regex;

use crate::sandbox::{Sandbox, on_each_backend};

/// What differs between runs, or with the size of the file format.
static CHANCE: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"\d{4}-\d\d-\d\dT[\d:]+Z",
        r"just now|\d+ minutes? ago",
        r"\b[0-9a-f]{16}\b|-[0-9a-f]{8}\b",
        r#"[\d.]+ (B|KiB)\b|"size": \d+"#,
        r"\S*/savekeep-\w+/",
        r"savekeep\([\w+/]+\)",
        r"\b  +",
    ];
    Regex::new(&kinds.join("|")).unwrap()
});

/// Stands in for a person in an editor: `EDITOR="sh change SED-SCRIPT"`.
const EDITOR: &str = r#"sed "$1" "$2" > changed && mv changed "$2""#;

fn run(sandbox: &Sandbox, line: &str) -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_savekeep")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("exec 2>&1; {line}"));
    shell.env_clear().envs(&sandbox.env).env("PATH", path);
    shell.current_dir(sandbox.path("")).stdin(Stdio::null());
    let output = shell.output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let text = text.replace(sandbox.env["HOME"].as_str(), "~");
    let mut lines: Vec<_> = text.lines().map(|it| it.trim_end().to_owned()).collect();
    let status = output.status.code().filter(|status| *status != 0);
    lines.extend(status.map(|status| format!("[exit {status}]")));
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Checks the `console` blocks of a Markdown file, in a sandbox that `prepare` has filled.
fn check(file: &str, prepare: impl Fn(&mut Sandbox)) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    on_each_backend(|mut sandbox| {
        sandbox.write("change", EDITOR);
        prepare(&mut sandbox);
        let expected = fs::read_to_string(&file).unwrap();
        let (mut actual, mut in_block) = (String::new(), false);
        for line in expected.lines() {
            let command = line.strip_prefix("$ ").filter(|_| in_block);
            if line.starts_with("```") {
                in_block = line == "```console";
            } else if in_block && command.is_none() {
                continue;
            }
            actual += &format!("{line}\n");
            actual.extend(command.map(|command| run(&sandbox, command)));
        }
        assert!(expected.contains("```console\n$ "), "nothing was run");
        let [wanted, got] = [&expected, &actual].map(|text| CHANCE.replace_all(text, "*"));
        if wanted != got && env::var_os("UPDATE_TRANSCRIPTS").is_some() {
            return fs::write(&file, actual).unwrap();
        }
        for ((wanted, got), number) in wanted.lines().zip(got.lines()).zip(1..) {
            assert_eq!(wanted, got, "{}:{number}\n{actual}", file.display());
        }
        assert_eq!(wanted, got);
    });
}

fn played(sandbox: &mut Sandbox) {
    sandbox.play();
    sandbox.record_events();
}

/// `main` is cut short and has a bad revision, `log` has a torn event, and `gone` lost its save.
fn spoiled(sandbox: &mut Sandbox) {
    played(sandbox);
    sandbox.saves(0).copy("main", "gone").unwrap();
    sandbox.spoil("gone", Vec::clear);
    sandbox.spoil("main", |bytes| bytes.truncate(bytes.len() - 20));
    sandbox.spoil_revision(1);
    sandbox.spoil("log", |bytes| bytes.extend(b"torn"));
}

macro_rules! transcripts {
    ($($name:ident: $prepare:expr,)*) => {$(
        #[test]
        fn $name() {
            check(concat!("tests/transcripts/", stringify!($name), ".md"), $prepare);
        }
    )*};
}

transcripts! {
    copy: played,
    delete: played,
    diff: played,
    edit: played,
    export: played,
    history: played,
    import: played,
    list: spoiled,
    rollback: spoiled,
    show: played,
    verify: spoiled,
}

#[test]
fn the_manual() {
    check("../docs/cli.md", |sandbox| {
        sandbox.play();
        sandbox.spoil("main", |bytes| bytes.truncate(bytes.len() - 20));
        let editor = r#"sh change 's/"gold": 0/"gold": 17410/'"#;
        sandbox.env.insert("EDITOR", editor.into());
    });
}
