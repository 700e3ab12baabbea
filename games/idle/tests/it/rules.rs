use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use savekeep_idle::{Game, Purchase};

const DAY: u64 = 86_400;

/// 10 clicks, a purchase, 6 clicks.
pub const OPENING: Game = Game {
    stage: 4,
    enemy_health: 50,
    level: 2,
    xp: 4,
    gold: 11,
    upgrades: 1,
};

pub fn after(mut game: Game, seconds: u64) -> Game {
    game.tick(seconds);
    game
}

#[test]
fn the_opening() {
    let mut game = Game::default();
    assert_eq!(game.buy(), Purchase::NotEnoughGold);
    game.click(10);
    assert_eq!(game.buy(), Purchase::Purchased);
    game.click(6);
    assert_eq!(game, OPENING);
}

#[test]
fn an_hour() {
    let game = after(OPENING, 3600);
    assert_eq!((game.stage, game.level, game.gold), (131, 48, 17_410));
    let game = after(Game::default(), 3600);
    assert_eq!((game.stage, game.level), (128, 47));
}

#[test]
fn gold_outgrows_32_bits_on_the_22nd_day() {
    assert!(after(Game::default(), 21 * DAY).gold <= u32::MAX.into());
    assert!(after(Game::default(), 22 * DAY).gold > u32::MAX.into());
}

#[test]
fn everything_stops_at_its_largest() {
    let mut clicked = Game::default();
    clicked.click(u64::MAX);
    let waited = [99_999_999 * DAY, u64::MAX].map(|seconds| after(Game::default(), seconds));
    for game in waited.into_iter().chain([clicked]) {
        assert_eq!((game.stage, game.level), (u32::MAX, u32::MAX));
        assert_eq!((game.gold, game.xp), (u64::MAX, u32::MAX - 1));
        assert_eq!(game.enemy_health, u32::MAX);
    }
    clicked.upgrades = u32::MAX;
    assert_eq!(clicked.buy(), Purchase::Purchased);
    assert_eq!(clicked.upgrades, u32::MAX);
}

#[test]
fn a_week_at_once_is_a_week_of_seconds() {
    let slowly = (0..7 * DAY).fold(OPENING, |game, _| blow(game, game.level.into()));
    assert_eq!(after(OPENING, 7 * DAY), slowly);
}

/// The rules as they are written down, one blow at a time.
fn blow(mut game: Game, damage: u64) -> Game {
    let capped = |number: u64| number.min(u32::MAX.into());
    if damage < game.enemy_health.into() {
        game.enemy_health -= damage as u32;
        return game;
    }
    let stage = u64::from(game.stage);
    let needed = |level: u32| capped(15 * (u64::from(level) - 1) + 20);
    let mut xp = u64::from(game.xp) + 2 * stage + 4;
    while xp >= needed(game.level) && game.level < u32::MAX {
        xp -= needed(game.level);
        game.level += 1;
    }
    game.xp = xp.min(needed(game.level) - 1) as u32;
    game.gold = game.gold.saturating_add(2 * stage + 3);
    game.stage = capped(stage + 1) as u32;
    game.enemy_health = capped(10 * u64::from(game.stage) + 10) as u32;
    game
}

/// Of every magnitude, and often just short of where a formula saturates.
fn number() -> impl Strategy<Value = u32> {
    let edges = prop::sample::select(vec![u32::MAX, u32::MAX / 2, u32::MAX / 10, u32::MAX / 15]);
    prop_oneof![
        (any::<u32>(), 0..32_u32).prop_map(|(bits, shift)| (bits >> shift).max(1)),
        (edges, 0..100_u32).prop_map(|(edge, short)| edge - short),
    ]
}

fn blows() -> impl Strategy<Value = u64> {
    (any::<u64>(), 1..64_u32).prop_map(|(bits, shift)| bits >> shift)
}

prop_compose! {
    /// Any game that an edited save can hold.
    fn any_game()(numbers in prop::array::uniform5(number()), gold in blows()) -> Game {
        let [stage, enemy_health, level, xp, upgrades] = numbers;
        let mut game = Game { stage, enemy_health, level, xp, gold: gold * 2, upgrades };
        game.enemy_health = enemy_health.min(game.enemy_max_health());
        game.xp %= game.xp_needed();
        game
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn skipping_ahead_follows_the_rules(game in any_game(), count in 0..2000_u64) {
        let waited = (0..count).fold(game, |game, _| blow(game, game.level.into()));
        prop_assert_eq!(after(game, count), waited);

        let damage = |game: Game| u64::from(game.level) + 4 + 2 * u64::from(game.upgrades);
        let mut clicked = game;
        clicked.click(count);
        prop_assert_eq!(clicked, (0..count).fold(game, |game, _| blow(game, damage(game))));
    }

    #[test]
    fn one_long_tick_equals_two_shorter(game in any_game(), a in blows(), b in blows()) {
        prop_assert_eq!(after(game, a + b), after(after(game, a), b));
    }
}
