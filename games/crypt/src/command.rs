//! What the player typed.

use std::str::FromStr;

use savekeep_rooms::Direction;

pub const HELP: &str = "\
north, south, east, west, up, down, in, out   walk (or n, s, e, w, u, d)
look, inventory (or l, i)                     the room, and what you have
take, drop, examine, use ITEM                 power-ups open new ways
save                                          set the checkpoint
restore                                       go back to it, as dying does
quit                                          leave, to resume here later";

/// A line of input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    /// Something to do in the world.
    Act(Action),
    /// Sets the checkpoint.
    Save,
    /// Returns to the checkpoint.
    Restore,
    /// Lists the commands.
    Help,
    /// Leaves the game.
    Quit,
}

/// Something to do in the world. Items are named in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Walks through an exit.
    Go(Direction),
    /// Describes the room.
    Look,
    /// Lists items and powers.
    Inventory,
    /// Picks an item up.
    Take(String),
    /// Puts an item down.
    Drop(String),
    /// Describes an item.
    Examine(String),
    /// Turns a power-up into its power.
    Use(String),
}

impl FromStr for Command {
    /// What to tell the player.
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let line = line.to_lowercase();
        let filler = |word: &&str| ["the", "a", "at", "go"].contains(word);
        let words: Vec<_> = line.split_whitespace().filter(|w| !filler(w)).collect();
        let unknown = || {
            format!(
                "{:?} is not a command. Type help for the list.",
                line.trim()
            )
        };
        let on_item = |action: fn(String) -> Action, verb: &str, item: &[&str]| match item {
            [] => Err(format!("Say what to {verb}.")),
            _ => Ok(action(item.join(" "))),
        };
        Ok(Self::Act(match words[..] {
            ["save"] => return Ok(Self::Save),
            ["restore"] => return Ok(Self::Restore),
            ["help" | "?"] => return Ok(Self::Help),
            ["quit" | "q" | "exit"] => return Ok(Self::Quit),
            ["look" | "l"] => Action::Look,
            ["inventory" | "i"] => Action::Inventory,
            ["take" | "get", ref item @ ..] | ["pick", "up", ref item @ ..] => {
                on_item(Action::Take, "take", item)?
            }
            ["drop", ref item @ ..] => on_item(Action::Drop, "drop", item)?,
            ["use", ref item @ ..] => on_item(Action::Use, "use", item)?,
            ["examine" | "x" | "look" | "read", ref item @ ..] => {
                on_item(Action::Examine, "examine", item)?
            }
            [word] => Action::Go(word.parse().map_err(|_| unknown())?),
            _ => return Err(unknown()),
        }))
    }
}
