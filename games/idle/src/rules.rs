//! The rules, with no I/O and no clock. Every number stops at the largest that its type holds.

/// A running game: the player against one Training Slime after another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Game {
    /// Counts the enemies, from 1.
    pub stage: u32,
    /// What the enemy has left, from 1 to [`Game::enemy_max_health`].
    pub enemy_health: u32,
    /// The player's level, from 1.
    pub level: u32,
    /// Progress within the level, below [`Game::xp_needed`].
    pub xp: u32,
    /// Gold to spend.
    pub gold: u64,
    /// Click upgrades bought.
    pub upgrades: u32,
}

/// The answer to [`Game::buy`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purchase {
    /// The gold is spent and clicks are stronger.
    Purchased,
    /// Nothing changed.
    NotEnoughGold,
}

impl Default for Game {
    fn default() -> Self {
        Self {
            stage: 1,
            enemy_health: 20,
            level: 1,
            xp: 0,
            gold: 0,
            upgrades: 0,
        }
    }
}

impl Game {
    /// The health that this stage's enemy starts with.
    pub fn enemy_max_health(&self) -> u32 {
        self.stage.saturating_mul(10).saturating_add(10)
    }

    /// The XP that it takes to leave this level.
    pub fn xp_needed(&self) -> u32 {
        self.level.saturating_mul(15).saturating_add(5)
    }

    /// The damage of one click.
    pub fn click_damage(&self) -> u32 {
        let bonus = self.upgrades.saturating_mul(2).saturating_add(4);
        self.level.saturating_add(bonus)
    }

    /// The damage of each second.
    pub fn idle_damage(&self) -> u32 {
        self.level
    }

    /// The price of the next upgrade.
    pub fn upgrade_cost(&self) -> u64 {
        10 * (u64::from(self.upgrades) + 1)
    }

    /// Buys the next upgrade, if the gold is there.
    pub fn buy(&mut self) -> Purchase {
        let Some(gold) = self.gold.checked_sub(self.upgrade_cost()) else {
            return Purchase::NotEnoughGold;
        };
        self.gold = gold;
        self.upgrades = self.upgrades.saturating_add(1);
        Purchase::Purchased
    }

    /// Clicks any number of times.
    pub fn click(&mut self, clicks: u64) {
        self.strike(clicks, Self::click_damage);
    }

    /// Lets time pass. One long tick equals many short ones.
    pub fn tick(&mut self, seconds: u64) {
        self.strike(seconds, Self::idle_damage);
    }

    fn strike(&mut self, mut blows: u64, damage: fn(&Self) -> u32) {
        let blows_for = |health: u32, by: &Self| u64::from(health.div_ceil(damage(by)));
        let mut stride = 1_u64;
        while let Some(left) = blows.checked_sub(blows_for(self.enemy_health, self)) {
            blows = left;
            *self = self.after_defeating(1);

            // Health and damage only grow. So if the last enemy of a run takes as many blows at
            // the first damage as the first enemy takes at the last damage, all between take
            // that many too, and the run can be skipped. This makes centuries as quick as hours.
            let each = blows_for(self.enemy_health, self);
            let run = stride.min(blows / each);
            let end = self.after_defeating(run);
            if blows_for(end.enemy_health, self) == blows_for(self.enemy_health, &end) {
                *self = end;
                blows -= run * each;
                stride = stride.saturating_mul(2);
            } else {
                stride = stride.div_ceil(2);
            }
        }
        // Too few blows are left to defeat the enemy, so their damage fits its health's type.
        self.enemy_health -= blows as u32 * damage(self);
    }

    /// The game once that many more enemies have paid out, facing a fresh one.
    fn after_defeating(mut self, enemies: u64) -> Self {
        let enemies = u128::from(enemies);
        let stages = capped_series(self.stage.into(), 1, enemies);
        let gold = u128::from(self.gold) + 2 * stages + 3 * enemies;
        let xp = xp_to_reach(self.level) + u128::from(self.xp) + 2 * stages + 4 * enemies;

        self.gold = gold.try_into().unwrap_or(u64::MAX);
        self.stage = saturate(u128::from(self.stage) + enemies);
        self.enemy_health = self.enemy_max_health();
        self.level = level_with(xp);
        self.xp = saturate(xp - xp_to_reach(self.level)).min(self.xp_needed() - 1);
        self
    }
}

/// All the XP from a new game to the start of `level`.
fn xp_to_reach(level: u32) -> u128 {
    capped_series(20, 15, u128::from(level) - 1)
}

/// The highest level that so much XP reaches, found bit by bit.
fn level_with(xp: u128) -> u32 {
    (0..u32::BITS).rev().fold(0, |level, bit| {
        let higher = level | 1 << bit;
        if xp_to_reach(higher) <= xp {
            higher
        } else {
            level
        }
    })
}

/// The sum of `count` terms that rise from `first` by `step`, and stop rising at `u32::MAX`.
fn capped_series(first: u128, step: u128, count: u128) -> u128 {
    let cap = u128::from(u32::MAX);
    let rising = count.min((cap - first) / step + 1);
    rising * first + step * rising * rising.saturating_sub(1) / 2 + (count - rising) * cap
}

fn saturate(number: u128) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}
