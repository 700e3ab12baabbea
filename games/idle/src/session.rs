//! A game joined to its slot and to real time. The terminal and the page both play through this.

use std::time::{Duration, SystemTime};

use savekeep::{Autosave, AutosaveStatus, Saves};

use crate::{Absence, Error, Game, IdleSave, Purchase};

/// The least time between two writes, however fast the player clicks.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// Time away rebuilds what time alone earned, so without the player's doing, saves can be rare.
const QUIET_SAVE_INTERVAL: Duration = Duration::from_secs(5);
/// A longer gap between two looks at the clock means that the machine or the tab slept.
const LONGEST_FRAME: Duration = Duration::from_secs(10);

/// A game in progress that saves itself.
///
/// Times come from the wall clock, because a monotonic one stands still while a laptop sleeps.
pub struct Session {
    game: Game,
    saves: Saves,
    slot: String,
    autosave: Autosave<IdleSave>,
    /// Its fraction is the second that the game is in the middle of. Saving that with the rest is
    /// why many short runs earn exactly what one long run does.
    played: Duration,
    /// The clock at the last look.
    seen: Duration,
    unsaved: Duration,
    news: Vec<News>,
}

/// Something to tell the player.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum News {
    /// The slot held no game to resume.
    NewGame,
    /// What loading noticed, such as a recovery or a repair.
    Notice(String),
    /// Time away was credited.
    Away(Absence),
}

impl std::fmt::Display for News {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NewGame => f.write_str("New game. A Training Slime wobbles into view."),
            Self::Notice(notice) => notice.fmt(f),
            Self::Away(absence) => absence.fmt(f),
        }
    }
}

impl Session {
    /// Resumes the slot's game with the time away credited, or starts a new one.
    ///
    /// It saves straight away, so of two windows on one slot the newer plays on, and the older
    /// stops with [`Error::Displaced`].
    pub fn open(saves: &Saves, name: &str) -> Result<Self, Error> {
        let mut slot = saves.slot::<IdleSave>(name)?;
        let (save, report) =
            slot.load_or_start(|| IdleSave::new(&Game::default(), Duration::ZERO))?;
        let notices = report.notices.iter();
        let mut session = Self {
            game: save.game(),
            saves: saves.clone(),
            slot: name.to_owned(),
            autosave: Autosave::new(slot, SAVE_INTERVAL),
            played: Duration::ZERO,
            seen: now(saves),
            unsaved: Duration::ZERO,
            news: notices.map(|n| News::Notice(n.to_string())).collect(),
        };
        match report.header {
            None => session.news.push(News::NewGame),
            Some(header) => {
                session.played = header.played;
                session.away(whole_milliseconds(report.away));
            }
        }
        Ok(session)
    }

    /// The game as it stands.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// Time spent in the game over all runs, without time away.
    pub fn played(&self) -> Duration {
        self.played
    }

    /// What has happened since the last call.
    pub fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.news)
    }

    /// Brings the game up to the present. A clock that was set back earns nothing and stalls nothing.
    pub fn advance(&mut self) {
        let now = now(&self.saves);
        let elapsed = now.saturating_sub(self.seen);
        self.seen = now;
        if elapsed > LONGEST_FRAME {
            return self.away(elapsed);
        }
        let before = self.played.as_secs();
        self.played = self.played.saturating_add(elapsed);
        self.game.tick(self.played.as_secs() - before);
        self.unsaved += elapsed;
        if self.unsaved >= QUIET_SAVE_INTERVAL {
            self.save_soon();
        }
    }

    /// Credits time that was not played.
    pub fn away(&mut self, time: Duration) {
        let time = time.saturating_add(fraction(self.played));
        self.played = Duration::from_secs(self.played.as_secs()) + fraction(time);
        let (before, seconds) = (self.game, time.as_secs());
        self.game.tick(seconds);
        if seconds > 0 {
            self.news.push(News::Away(Absence {
                seconds,
                before,
                after: self.game,
            }));
        }
        self.save_soon();
    }

    /// Strikes the enemy.
    pub fn click(&mut self, clicks: u64) {
        self.game.click(clicks);
        self.save_soon();
    }

    /// Buys the next upgrade, if the gold is there.
    pub fn buy(&mut self) -> Purchase {
        let purchase = self.game.buy();
        self.save_soon();
        purchase
    }

    /// Whether all is saved (`true`) or a save is on its way (`false`). After an error the
    /// game can go on and saving is tried again, unless it [has lost its slot](Self::has_lost_its_slot).
    pub fn saved(&self) -> Result<bool, Error> {
        match self.autosave.status() {
            AutosaveStatus::Saved => Ok(true),
            AutosaveStatus::Failed(error) => Err(error.into()),
            AutosaveStatus::Conflict { kept_as } => Err(Error::Displaced {
                slot: self.slot.clone(),
                kept_as,
            }),
            _ => Ok(false),
        }
    }

    /// Whether another writer has taken or deleted the slot, so that playing on would be in vain.
    pub fn has_lost_its_slot(&self) -> bool {
        matches!(
            self.saved(),
            Err(Error::Displaced { .. } | Error::Save(savekeep::Error::Conflict { .. }))
        )
    }

    /// Saves, and waits for the outcome.
    pub fn save_now(&mut self) -> Result<(), Error> {
        self.save_soon();
        let outcome = self.autosave.flush();
        // The status knows where a displaced game was kept.
        outcome.map_err(|error| self.saved().err().unwrap_or(error.into()))
    }

    fn save_soon(&mut self) {
        self.unsaved = Duration::ZERO;
        self.autosave.save(IdleSave::new(&self.game, self.played));
    }
}

/// By the clock that stamps the saves, which also works in a browser.
fn now(saves: &Saves) -> Duration {
    let time = saves.options().now;
    whole_milliseconds(
        time.duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default(),
    )
}

/// A header holds no finer times, so the game counts none.
fn whole_milliseconds(time: Duration) -> Duration {
    Duration::new(time.as_secs(), time.subsec_millis() * 1_000_000)
}

fn fraction(time: Duration) -> Duration {
    Duration::new(0, time.subsec_nanos())
}
