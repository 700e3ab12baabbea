//! A game of one number, for tests that need real processes.
//!
//! `counter PAIR FOLDER COMMAND...` runs commands on the slot `main`, and answers each in a line:
//!
//! | command | does | answers |
//! |---|---|---|
//! | `load` | loads | the count (0 if empty), and how many notices came with it |
//! | `save` | adds one and saves | `saved` and the count, or `failed` and the kind of error |
//! | `record` | adds one as an event | the same |
//! | `add` | loads and saves until there is no conflict | the same |
//! | `wait` | reads a line of input | nothing |

use std::path::Path;

use savekeep::{Error, EventLog, Saves, Slot};
use savekeep_tests::{Counter, Pair};

struct Game {
    saves: Saves,
    slot: Slot<Counter>,
    log: Option<EventLog<Counter>>,
    count: u64,
}

impl Game {
    fn load(&mut self) -> Result<usize, Error> {
        let (state, report) = self.slot.load_with_report()?;
        self.count = state.map_or(0, |state| state.checked());
        Ok(report.notices.len())
    }

    fn save(&mut self) -> Result<(), Error> {
        self.slot.save(&Counter::at(self.count + 1))
    }

    fn add(&mut self) -> Result<(), Error> {
        loop {
            self.load()?;
            match self.save() {
                Err(Error::Conflict { .. }) => {}
                outcome => return outcome,
            }
        }
    }

    fn record(&mut self) -> Result<(), Error> {
        let log = self.log.get_or_insert_with(|| {
            let unloaded = self.saves.event_slot("main").unwrap();
            EventLog::new(
                std::mem::replace(&mut self.slot, unloaded),
                Counter::at(self.count),
            )
        });
        log.record(1)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [pair, folder, commands @ ..] = &arguments[..] else {
        return Err("usage: counter PAIR FOLDER COMMAND...".into());
    };
    let pair = Pair::all()
        .find(|known| known.to_string() == *pair)
        .ok_or("no such pair")?;
    let storage = (pair.backend.open)(Path::new(folder)).ok_or("no such backend")?;
    let saves = savekeep::open_with(storage).with_codec(pair.codec);
    let mut game = Game {
        slot: saves.event_slot("main")?,
        saves,
        log: None,
        count: 0,
    };
    for command in commands {
        let outcome = match command.as_str() {
            "load" => {
                let notices = game.load()?;
                println!("loaded {} with {notices} notices", game.count);
                continue;
            }
            "wait" => {
                std::io::stdin().read_line(&mut String::new())?;
                continue;
            }
            "save" => game.save(),
            "add" => game.add(),
            "record" => game.record(),
            _ => return Err(format!("no such command: {command}").into()),
        };
        match outcome {
            Ok(()) => {
                game.count += 1;
                println!("saved {}", game.count);
            }
            Err(error) => {
                let kind: String = format!("{error:?}")
                    .chars()
                    .take_while(char::is_ascii_alphabetic)
                    .collect();
                println!("failed {kind}: {error}");
            }
        }
    }
    // Closing the log would write a snapshot, which would hide a lost event.
    std::mem::forget(game.log);
    Ok(())
}
