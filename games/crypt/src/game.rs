//! The engine together with the events that built it, which is all that a checkpoint needs.

use std::time::Duration;

use crate::command::HELP;
use crate::engine::Outcome;
use crate::{Action, Command, Engine, Event, Journal};

/// A game in progress.
#[derive(Debug, Clone)]
pub struct Game {
    journal: Journal,
    engine: Engine,
}

/// The game's answer to a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    /// What to tell the player.
    pub text: String,
    /// What to do about it.
    pub next: Next,
}

/// What the program does after a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    /// Reads another.
    Continue,
    /// Saves, then reads another: the player passed a door or used the checkpoint.
    Save,
    /// Saves and ends.
    Leave,
}

impl Game {
    /// Applies the journal's events to a fresh engine.
    pub fn resume(journal: Journal) -> Self {
        let engine = Engine::replay(&journal.events);
        Self { journal, engine }
    }

    /// What there is to save.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// The state that the events have led to.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Adds to the time played.
    pub fn pass_time(&mut self, time: Duration) {
        self.journal.played = self.journal.played.saturating_add(time);
    }

    /// Carries out a command.
    pub fn run(&mut self, command: &Command) -> Reply {
        let (text, next) = match command {
            Command::Act(action) => self.act(action),
            Command::Save => {
                self.journal.checkpoint = self.journal.events.len();
                let place = &self.engine.room().name;
                (format!("Checkpoint set in the {place}."), Next::Save)
            }
            Command::Restore => (self.restore(), Next::Save),
            Command::Help => (HELP.to_owned(), Next::Continue),
            Command::Quit => {
                let place = &self.engine.room().name;
                (format!("You will resume in the {place}."), Next::Leave)
            }
        };
        Reply { text, next }
    }

    fn act(&mut self, action: &Action) -> (String, Next) {
        let (events, text) = match self.engine.decide(action) {
            Outcome::Lived(events, text) => (events, text),
            Outcome::Died(how) => {
                let text = format!("{how}\nYou have died.\n\n{}", self.restore());
                return (text, Next::Save);
            }
        };
        let answer = match events.last() {
            Some(Event::Won) => (format!("{text}\nYou have won!"), Next::Leave),
            Some(Event::Entered(_)) => (text, Next::Save),
            _ => (text, Next::Continue),
        };
        events.iter().for_each(|event| self.engine.apply(event));
        self.journal.events.extend(events);
        answer
    }

    /// Nothing is undone: a fresh engine never hears of what came after the checkpoint.
    fn restore(&mut self) -> String {
        self.journal.events.truncate(self.journal.checkpoint);
        self.engine = Engine::replay(&self.journal.events);
        let room = self.engine.describe(self.engine.room());
        format!("You are back at your checkpoint.\n\n{room}")
    }
}
