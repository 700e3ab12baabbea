//! The slot menu, drawn from headers alone. Its slots are named `1` to `10`.

use std::ops::RangeInclusive;
use std::time::Duration;

use savekeep::{Health, Save, Saves, SlotInfo};

use crate::{Console, Error, Journal};

const SLOTS: RangeInclusive<u8> = 1..=10;

/// The slot that the player picks, or `None` if they leave.
pub fn choose(saves: &Saves, console: &mut Console) -> Result<Option<String>, Error> {
    let listed = saves.list()?;
    let rows = SLOTS.map(|number| {
        let name = number.to_string();
        let slot = listed.iter().find(|slot| slot.name.as_str() == name);
        format!("{number} - {}", slot.map_or("New game".to_owned(), label))
    });
    console.say("THE CRYPT")?;
    console.say(&rows.collect::<Vec<_>>().join("\n"))?;

    // If a slot cannot be read, the menu says so, and offers no guess at which came last.
    let latest = saves.most_recent::<Journal>().ok().flatten();
    let latest = latest.map(|slot| slot.name);
    let question = match &latest {
        Some(slot) => format!("Type a number, c to continue slot {slot}, or quit."),
        None => "Type a number from 1 to 10, or quit.".to_owned(),
    };
    loop {
        console.say(&question)?;
        let Some(answer) = console.ask()? else {
            return Ok(None);
        };
        let answer = answer.trim().to_lowercase();
        match (answer.as_str(), answer.parse(), &latest) {
            (_, Ok(number), _) if SLOTS.contains(&number) => return Ok(Some(number.to_string())),
            ("c" | "continue", _, Some(slot)) => return Ok(Some(slot.to_string())),
            ("q" | "quit" | "exit", ..) => return Ok(None),
            _ => {}
        }
    }
}

fn label(slot: &SlotInfo) -> String {
    match (&slot.health, &slot.header) {
        (Health::Damaged, _) => "Damaged".to_owned(),
        (Health::Unreadable(_), _) => "Cannot be read".to_owned(),
        (_, Some(header)) if header.kind.is_some() && header.kind.as_deref() != Journal::KIND => {
            "Another game's save".to_owned()
        }
        (Health::Good, Some(header)) if header.version <= Journal::VERSION => {
            // The title comes from a file that anyone may have edited, and goes to a terminal.
            let place = header.title.as_deref().unwrap_or("Somewhere");
            let place = place.replace(char::is_control, " ");
            format!("{place}, {}", clock(header.played))
        }
        (Health::Good, None) => "New game".to_owned(),
        _ => "Saved by a newer version".to_owned(),
    }
}

/// A time as `00:12:40`.
pub fn clock(time: Duration) -> String {
    let seconds = time.as_secs();
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    format!("{hours:02}:{minutes:02}:{:02}", seconds % 60)
}
