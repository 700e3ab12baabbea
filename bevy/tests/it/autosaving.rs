use std::convert::identity;
use std::time::{Duration, Instant};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savekeep_bevy::{Gather, Outcome, SavePlugin};

use crate::{Game, Gold, Request, assert_outcomes, eager};

#[test]
fn the_save_is_there_before_any_startup_system_and_beats_an_inserted_value() {
    let mut game = Game::new(identity);
    game.store("main", 7);
    game.app.insert_resource(Gold(100));
    game.app
        .add_systems(PreStartup, |mut gold: ResMut<Gold>| gold.0 *= 2);
    assert_outcomes!(game.frame(), [Outcome::Loaded(_)]);
    assert_eq!(game.gold(), 14);
    game.exit();
    assert_eq!(game.stored("main"), Some(14));
}

#[test]
fn only_a_change_is_autosaved() {
    let mut game = Game::playing(7, eager);
    assert_outcomes!(game.frame(), []);
    for gold in [8, 9] {
        game.set_gold(gold);
        assert_outcomes!(game.frame(), [Outcome::Saved]);
        assert_eq!(game.stored("main"), Some(gold));
    }
    let before = game.saves.history("main").unwrap().len();
    game.exit();
    assert_eq!(game.saves.history("main").unwrap().len(), before);
}

#[test]
fn changes_wait_for_the_interval_but_not_past_the_exit() {
    let mut game = Game::playing(0, identity);
    game.app
        .add_systems(Last, |mut gold: ResMut<Gold>| gold.0 += 1);
    (0..50).for_each(|_| assert_outcomes!(game.frame(), []));
    assert_eq!(game.stored("main"), Some(0));
    assert_eq!(game.exit(), AppExit::Success);
    assert_eq!(game.stored("main"), Some(game.gold()));
}

#[test]
fn gathering_and_saving_happen_at_most_once_an_interval() {
    const INTERVAL: Duration = Duration::from_millis(20);
    let start = Instant::now();
    let mut game = Game::playing(0, |plugin| plugin.interval(INTERVAL));
    game.app
        .add_systems(Gather::of::<Gold>(), |mut gold: ResMut<Gold>| gold.0 += 1);
    while game.stored("main") < Some(5) {
        game.app.update();
    }
    assert!(game.gold() as u128 <= start.elapsed().as_millis() / INTERVAL.as_millis());
}

#[test]
fn without_autosave_only_a_request_saves_even_in_the_last_frame() {
    let mut game = Game::playing(7, SavePlugin::without_autosave);
    game.set_gold(8);
    game.send(Request::save());
    game.exit();
    game.set_gold(9);
    game.exit();
    assert_eq!(game.stored("main"), Some(8));
}
