//! What is saved: only what the rules cannot rebuild.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Game;

/// The saved game. Other programs write it as plain JSON, so its fields and their order are fixed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdleSave {
    stage: u32,
    player: Player,
    enemy_health: u32,
    /// Travels in the header.
    #[serde(skip)]
    played: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Player {
    gold: u64,
    xp: u32,
    level: u32,
    click_upgrade_level: u32,
}

#[derive(Serialize)]
struct Summary {
    stage: u32,
    level: u32,
    gold: u64,
}

impl IdleSave {
    /// A snapshot of `game`.
    pub fn new(game: &Game, played: Duration) -> Self {
        Self {
            stage: game.stage,
            player: Player {
                gold: game.gold,
                xp: game.xp,
                level: game.level,
                click_upgrade_level: game.upgrades,
            },
            enemy_health: game.enemy_health,
            played,
        }
    }

    /// The game that this is a snapshot of.
    pub fn game(&self) -> Game {
        Game {
            stage: self.stage,
            enemy_health: self.enemy_health,
            level: self.player.level,
            xp: self.player.xp,
            gold: self.player.gold,
            upgrades: self.player.click_upgrade_level,
        }
    }
}

impl savekeep::Save for IdleSave {
    const KIND: Option<&'static str> = Some("idle");

    fn repair(&mut self) -> Vec<String> {
        let game = self.game();
        let (most_health, most_xp) = (game.enemy_max_health(), game.xp_needed() - 1);
        let limits = [
            ("enemy health", &mut self.enemy_health, 1, most_health),
            ("XP", &mut self.player.xp, 0, most_xp),
        ];
        let repairs = limits.into_iter().filter_map(|(name, value, least, most)| {
            let was = std::mem::replace(value, (*value).clamp(least, most));
            (was != *value).then(|| format!("{name} {was} was out of range and is now {value}"))
        });
        repairs.collect()
    }

    fn validate(&self) -> Result<(), String> {
        match (self.stage, self.player.level) {
            (0, _) => Err("stage is 0, and stages start at 1".into()),
            (_, 0) => Err("player.level is 0, and levels start at 1".into()),
            _ => Ok(()),
        }
    }

    fn played(&self) -> Duration {
        self.played
    }

    fn summary(&self) -> impl Serialize {
        Summary {
            stage: self.stage,
            level: self.player.level,
            gold: self.player.gold,
        }
    }
}
