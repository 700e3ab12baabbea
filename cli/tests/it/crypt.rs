//! `savekeep crypt`, across processes.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;

use crate::sandbox::{Sandbox, on_each_pair};

const WALKTHROUGH: &str = include_str!("../../../games/crypt/walkthrough.txt");

/// A game that has read `input` and printed `line`, and is waiting for more.
fn play_until(sandbox: &Sandbox, input: &str, line: &str) -> Child {
    let mut game = sandbox.command("crypt").spawn().unwrap();
    let stdin = game.stdin.as_mut().unwrap();
    stdin.write_all(input.as_bytes()).unwrap();
    let mut lines = BufReader::new(game.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|printed| printed.unwrap() == line), "no {line:?}");
    game
}

#[test]
fn the_crypt_is_won_with_a_restart_between_commands() {
    let (there, onward) = WALKTHROUGH.split_once("down\n").unwrap();
    // A detour: from the checkpoint in the Chamber to the queen, unannounced, and so back again.
    let commands = format!("{there}save\ntake note\ndown\ndown\nnorth\ninventory\ndown\n{onward}");
    on_each_pair(|sandbox| {
        let run = |command| {
            let outcome = sandbox.pipe(command, "crypt hero");
            assert_eq!(outcome.stderr, "");
            outcome.ok()
        };
        let transcript: String = commands.lines().map(run).collect();
        assert_eq!(transcript.matches("A new game.").count(), 1);
        assert_eq!(transcript.matches("You have died.").count(), 1);
        assert!(transcript.contains("You carry: nothing.\nPowers: gills, light.\n"));
        assert!(transcript.ends_with("You have won!\n\n"), "{transcript}");
    });
}

#[test]
fn a_kill_after_a_door_resumes_beyond_it() {
    let sandbox = Sandbox::new("fs");
    let mut game = play_until(&sandbox, "3\neast\n", "Hill");
    game.kill().unwrap();
    game.wait().unwrap();
    let output = sandbox.pipe("3\n", "crypt").ok();
    assert!(output.contains("\n3 - Hill, 00:"), "{output}");
    assert!(output.contains("Resuming in the Hill"), "{output}");
}

#[cfg(unix)]
#[test]
fn a_signal_saves_what_happened_since_the_last_door() {
    for signal in ["INT", "TERM", "HUP"] {
        let sandbox = Sandbox::new("fs");
        let mut game = play_until(&sandbox, "1\nn\ntake lantern\n", "You take the lantern.");
        let _still_open = game.stdin.take();
        let kill = format!("kill -{signal} {}", game.id());
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &kill]).status().unwrap();
        assert!(game.wait().unwrap().success(), "{signal}");
        assert!(sandbox.pipe("i", "crypt 1").ok().contains("carry: lantern"));
    }
}

#[test]
fn the_crypt_and_the_mud_leave_other_saves_alone() {
    let sandbox = Sandbox::new("fs");
    sandbox.run("crypt mud").ok();
    sandbox.refuses("serve --listen 127.0.0.1:0", "crypt");
    sandbox.run("idle 1").ok();
    sandbox.refuses("crypt 1", "idle");
    sandbox.pipe(r#"{"save_version":99}"#, "import 2 -").ok();
    sandbox.refuses("crypt 2", "99");
}
