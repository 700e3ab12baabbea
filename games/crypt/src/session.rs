//! One run of the game on one slot.

use std::io::ErrorKind;
use std::mem;
use std::time::Instant;

use savekeep::{Saves, Slot};

use crate::{Action, Command, Console, Error, Game, Journal, Next, menu};

/// Plays on the standard streams until the player wins or leaves. Without a `slot` it shows the
/// menu first.
///
/// However it ends, it saves, and `Ok` means that the save is done. To that end it takes over
/// Ctrl-C, SIGTERM and SIGHUP for the rest of the process.
pub fn play(saves: &Saves, slot: Option<&str>) -> Result<(), Error> {
    play_on(Console::standard()?, saves, slot)
}

/// As [`play`], on any console.
pub fn play_on(mut console: Console, saves: &Saves, slot: Option<&str>) -> Result<(), Error> {
    match run(&mut console, saves, slot) {
        // Whoever was reading has left, as `head` does.
        Err(Error::Terminal(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

fn run(console: &mut Console, saves: &Saves, name: Option<&str>) -> Result<(), Error> {
    let name = match name {
        Some(name) => Some(name.to_owned()),
        None => menu::choose(saves, console)?,
    };
    let Some(name) = name else { return Ok(()) };
    let mut slot = saves.slot::<Journal>(&name)?;
    let (journal, report) = slot.load_or_start(Journal::default)?;
    for notice in &report.notices {
        console.notify(notice)?;
    }
    let mut session = Session {
        name,
        slot,
        game: Game::resume(journal),
        counted_until: Instant::now(),
    };
    match session.converse(console, report.header.is_some()) {
        Ok(last_words) => {
            session.save()?;
            Ok(console.say(&last_words)?)
        }
        Err(error @ Error::Terminal(_)) => session.save().and(Err(error)),
        Err(error) => Err(error),
    }
}

struct Session {
    name: String,
    slot: Slot<Journal>,
    game: Game,
    counted_until: Instant,
}

impl Session {
    /// Plays until it is time to leave, and returns what to say once that is saved.
    fn converse(&mut self, console: &mut Console, resumed: bool) -> Result<String, Error> {
        console.say(&self.greeting(resumed))?;
        console.say(&self.game.run(&Command::Act(Action::Look)).text)?;
        loop {
            let command = match console.ask()?.map(|line| line.parse::<Command>()) {
                Some(Ok(command)) => command,
                Some(Err(advice)) => {
                    console.say(&advice)?;
                    continue;
                }
                None => Command::Quit,
            };
            let reply = self.game.run(&command);
            match reply.next {
                Next::Continue => {}
                Next::Leave => return Ok(reply.text),
                // Saving comes before telling. There are no frames to drop here, so unlike a live
                // game this one can wait for the disk.
                Next::Save => match self.save() {
                    Err(Error::Save(error)) => {
                        console.notify(format!("Not saved; the next door tries again: {error}"))?
                    }
                    saved => saved?,
                },
            }
            console.say(&reply.text)?;
        }
    }

    fn greeting(&self, resumed: bool) -> String {
        if !resumed {
            return "A new game. Type help for the commands.".to_owned();
        }
        let engine = self.game.engine();
        let played = menu::clock(self.game.journal().played);
        let won = if engine.won() { " You have won." } else { "" };
        format!(
            "Resuming in the {}, {played} played.{won}",
            engine.room().name
        )
    }

    fn save(&mut self) -> Result<(), Error> {
        let since = mem::replace(&mut self.counted_until, Instant::now());
        self.game.pass_time(self.counted_until - since);
        match self.slot.save(self.game.journal()) {
            Err(savekeep::Error::Conflict { .. }) => Err(Error::Displaced {
                slot: self.name.clone(),
                kept_as: self.slot.keep_conflicted(self.game.journal())?,
            }),
            saved => Ok(saved?),
        }
    }
}
