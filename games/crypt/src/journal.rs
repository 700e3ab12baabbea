//! The saved type.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Engine, Event};

/// A saved game: what happened, and how much of it the checkpoint covers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Journal {
    /// Everything since the start, less what restoring took back.
    pub events: Vec<Event>,
    /// How many of the events came before the checkpoint.
    pub checkpoint: usize,
    /// Time spent in the game over all runs. Restoring does not take it back.
    pub played: Duration,
}

#[derive(Serialize)]
struct Summary {
    powers: usize,
    won: bool,
}

impl savekeep::Save for Journal {
    const KIND: Option<&'static str> = Some("crypt");
    const BUILD: Option<&'static str> = Some(env!("CARGO_PKG_VERSION"));

    fn validate(&self) -> Result<(), String> {
        let (covered, all) = (self.checkpoint, self.events.len());
        if covered > all {
            return Err(format!("the checkpoint covers {covered} events of {all}"));
        }
        self.events.iter().try_for_each(Event::check)
    }

    fn title(&self) -> Option<String> {
        Some(Engine::replay(&self.events).room().name.clone())
    }

    fn played(&self) -> Duration {
        self.played
    }

    fn summary(&self) -> impl Serialize {
        let engine = Engine::replay(&self.events);
        Summary {
            powers: engine.powers().len(),
            won: engine.won(),
        }
    }
}
