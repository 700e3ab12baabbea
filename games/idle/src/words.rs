//! Numbers and times as the player reads them.

use std::fmt;

use crate::{Game, Purchase};

/// What the game did while the player was not there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Absence {
    /// How long it lasted.
    pub seconds: u64,
    /// The game at its start.
    pub before: Game,
    /// The game at its end.
    pub after: Game,
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { before, after, .. } = self;
        write!(f, "Away for {}: ", span(self.seconds))?;
        write!(f, "earned {} gold", grouped(after.gold - before.gold))?;
        for (unit, gained) in [
            ("stage", after.stage - before.stage),
            ("level", after.level - before.level),
        ] {
            match gained {
                0 => {}
                1 => write!(f, ", 1 {unit}")?,
                _ => write!(f, ", {} {unit}s", grouped(gained))?,
            }
        }
        f.write_str(".")
    }
}

impl fmt::Display for Purchase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Purchased => "purchased",
            Self::NotEnoughGold => "not enough gold",
        })
    }
}

/// `17,410`.
pub fn grouped(number: impl Into<u64>) -> String {
    match number.into() {
        number @ ..1000 => number.to_string(),
        number => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `2d 3h 5s`.
pub fn span(seconds: u64) -> String {
    let parts = [
        (seconds / 86_400, 'd'),
        (seconds / 3600 % 24, 'h'),
        (seconds / 60 % 60, 'm'),
        (seconds % 60, 's'),
    ];
    let shown = parts
        .into_iter()
        .filter(|&(count, unit)| count > 0 || (seconds == 0 && unit == 's'))
        .map(|(count, unit)| format!("{}{unit}", grouped(count)));
    shown.collect::<Vec<_>>().join(" ")
}
