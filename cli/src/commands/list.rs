use savekeep::{Header, Health, SlotInfo};
use serde::Serialize;

use crate::failure::Result;
use crate::output::{self, BAD, GOOD, ODD, Span, plain, span};
use crate::store::Store;
use crate::words::{self, HeaderReport};

/// List the slots, from their headers alone
#[derive(clap::Args)]
#[command(after_help = "Example:\n  savekeep --game my-game list")]
pub struct List {}

#[derive(Serialize)]
struct Report<'a> {
    slots: Vec<SlotReport<'a>>,
    history_only: &'a [String],
    strays: &'a [String],
}

#[derive(Serialize)]
struct SlotReport<'a> {
    slot: &'a str,
    health: String,
    size: u64,
    header: Option<HeaderReport<'a>>,
}

impl List {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let saves = store.open()?;
        let (mut names, slots, strays) = (saves.names()?, saves.list()?, saves.strays()?);
        names.retain(|name| slots.binary_search_by(|slot| slot.name.cmp(name)).is_err());
        let history_only: Vec<_> = names.iter().map(ToString::to_string).collect();
        if json {
            let slots = slots.iter().map(|slot| SlotReport {
                slot: slot.name.as_str(),
                health: health(slot).1,
                size: slot.size,
                header: slot.header.as_ref().map(Into::into),
            });
            return Ok(output::json(&Report {
                slots: slots.collect(),
                history_only: &history_only,
                strays: &strays,
            })?);
        }

        if slots.is_empty() {
            output::note(format!("there are no saves in {}", store.name()));
            if !store.was_chosen() {
                output::hint("for a game's saves, give --game NAME or --store PATH");
            }
        } else {
            let titles = [
                "SLOT", "KIND", "VERSION", "SAVED", "PLAYED", "SIZE", "HEALTH", "SUMMARY",
            ];
            output::table(Some(titles), slots.iter().map(row).collect())?;
        }
        for slot in &slots {
            match &slot.health {
                Health::Unreadable(error) => output::note(error),
                Health::Damaged => {
                    let command = store.command(&format!("verify {}", slot.name));
                    output::hint(format!("to see what can be mended: {command}"));
                }
                _ => {}
            }
        }
        for slot in history_only {
            let command = store.command(&format!("history {slot}"));
            output::note(format!(
                "slot `{slot}` has no save, but its history remains: {command}"
            ));
        }
        for stray in strays {
            let command = store.command(&format!("import SLOT {}", words::quoted(&stray)));
            output::note(format!(
                "{stray} is in no slot, because of its name. To use it: {command}"
            ));
        }
        Ok(())
    }
}

fn health(slot: &SlotInfo) -> Span {
    let style = match slot.health {
        Health::Good => GOOD,
        Health::TooNew => ODD,
        _ => BAD,
    };
    span(style, &slot.health)
}

fn row(slot: &SlotInfo) -> [Span; 8] {
    let field = |get: fn(&Header) -> String| plain(slot.header.as_ref().map_or(String::new(), get));
    [
        plain(&slot.name),
        field(|header| words::shortened(header.kind.as_deref().unwrap_or(""), 30)),
        field(|header| header.version.to_string()),
        field(|header| words::age(header.saved_at)),
        field(|header| words::played(header.played)),
        plain(words::size(slot.size)),
        health(slot),
        field(words::about),
    ]
}
