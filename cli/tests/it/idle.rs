//! The idle game, across processes.

use crate::pairs::IDLE;
use crate::sandbox::{Sandbox, on_each_pair};

const OPENING: &str = "click 10\nbuy\nclick 6\nquit\n";

/// Stamps the save with a time ahead of the clock, so that however slowly the next process starts,
/// it credits no time away.
fn stop_the_clock(sandbox: &Sandbox) {
    let mut slot = sandbox.saves(0).slot("idle").unwrap();
    let save: savekeep_idle::IdleSave = slot.load().unwrap().unwrap();
    let tomorrow = std::time::SystemTime::now() + std::time::Duration::from_secs(86_400);
    slot.save_as_of(&save, tomorrow).unwrap();
}

fn figures(sandbox: &Sandbox) -> [u64; 3] {
    let data = sandbox.run("show idle --data").json();
    let player = &data["player"];
    [&data["stage"], &player["level"], &player["gold"]].map(|it| it.as_u64().unwrap())
}

#[test]
fn a_second_process_resumes_in_either_codec() {
    for second_format in crate::sandbox::FORMATS {
        on_each_pair(|mut sandbox| {
            sandbox.pipe(OPENING, "idle").ok();
            assert_eq!(figures(&sandbox), [4, 2, 11]);
            stop_the_clock(&sandbox);

            sandbox.env.insert("SAVEKEEP_FORMAT", second_format.into());
            let said = sandbox.pipe("status\naway 1h\n", "idle").ok();
            assert!(said.to_lowercase().contains("stage 4"), "{said}");
            assert_eq!(figures(&sandbox), [131, 48, 17_410]);
            let header = &sandbox.run("show idle --json").json()["header"];
            assert_eq!(header["format"], second_format);
        });
    }
}

#[test]
fn a_save_that_the_game_cannot_use_stops_it_and_changes_nothing() {
    let cases = [
        (r#""save_version":1"#, r#""save_version":99"#, "too new: 99"),
        (r#""gold":11,"#, "", "missing field `gold`"),
        (r#""stage":4"#, r#""stage":0"#, "stage"),
    ];
    on_each_pair(|sandbox| {
        for (slot, (good, bad, cause)) in cases.iter().enumerate() {
            sandbox
                .pipe(IDLE.replace(good, bad), &format!("import {slot} -"))
                .ok();
            sandbox.refuses(&format!("idle {slot}"), cause);
        }
        sandbox.refuses("idle 'my game'", "not a valid name");
        sandbox.write("file", "");
        sandbox.refuses("idle --store file/saves", "file");
    });
}
