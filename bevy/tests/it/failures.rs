use std::convert::identity;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savekeep::storage::{Fault, Storage};
use savekeep::{Error, Notice, Save};
use savekeep_bevy::{Outcome, SaveMessage, SavePlugin};
use serde::{Deserialize, Serialize};

use crate::{Game, Gold, Request, assert_outcomes, eager};

#[derive(Serialize, Deserialize)]
struct Other(String);

impl Save for Other {}

#[test]
fn a_failed_load_never_lets_the_default_overwrite_the_slot() {
    let unreadable = |game: &Game| {
        game.store("main", 7);
        game.storage.fail(Fault::Unreadable);
    };
    let unfit = |game: &Game| {
        game.saves
            .slot("main")
            .unwrap()
            .save(&Other("x".into()))
            .unwrap()
    };
    for spoil in [unreadable, unfit] {
        let mut game = Game::new(eager);
        spoil(&game);
        assert_outcomes!(game.frame(), [Outcome::LoadFailed(_)]);
        game.storage.heal();
        let head = |game: &Game| {
            game.storage
                .read_head(&"main".parse().unwrap(), 999)
                .unwrap()
        };
        let before = head(&game);
        game.set_gold(1);
        for request in [Request::save(), Request::save_as("Main")] {
            assert_outcomes!(
                game.ask(request),
                [Outcome::SaveFailed(Error::NotLoaded { .. })]
            );
        }
        game.exit();
        assert_eq!(head(&game), before);

        assert_outcomes!(game.ask(Request::new_game("main")), [Outcome::Started(_)]);
        assert_eq!(game.stored("main"), Some(0));
    }
}

#[test]
fn a_slot_that_fails_to_load_leaves_the_game_in_its_own() {
    let mut game = Game::playing(7, identity);
    game.saves
        .slot("two")
        .unwrap()
        .save(&Other("x".into()))
        .unwrap();
    for name in ["two", "no such name"] {
        assert_outcomes!(game.ask(Request::load_slot(name)), [Outcome::LoadFailed(_)]);
    }
    game.set_gold(8);
    game.exit();
    assert_eq!(game.stored("main"), Some(8));
}

#[test]
fn a_recovery_is_told() {
    let mut game = Game::new(identity);
    game.store("main", 7);
    game.storage.damage("main");
    let [Outcome::Loaded(report)] = &game.frame()[..] else {
        panic!("not loaded");
    };
    assert!(matches!(report.notices[..], [Notice::Recovered { .. }]));
    assert_eq!(game.gold(), 7);
}

#[test]
fn a_full_disk_is_told_once_and_saving_resumes() {
    let mut game = Game::playing(7, eager);
    game.storage.fail(Fault::Full);
    game.set_gold(8);
    assert_outcomes!(game.frame(), [Outcome::SaveFailed(Error::DiskFull { .. })]);
    game.set_gold(9);
    assert_outcomes!(game.frame(), []);
    assert_outcomes!(game.ask(Request::save()), [Outcome::SaveFailed(_)]);
    assert_outcomes!(
        game.ask(Request::load_slot("two")),
        [Outcome::LoadFailed(_)]
    );
    assert_eq!(game.gold(), 9);

    game.storage.heal();
    while !matches!(game.frame()[..], [Outcome::Saved]) {}
    assert_eq!(game.stored("main"), Some(9));
}

#[test]
fn a_state_that_cannot_be_saved_fails_the_exit_and_can_be_given_up() {
    let mut game = Game::playing(7, identity);
    game.set_gold(-1);
    assert_outcomes!(
        game.ask(Request::save()),
        [Outcome::SaveFailed(Error::Invalid { .. })]
    );
    assert_outcomes!(game.ask(Request::load()), [Outcome::Loaded(_)]);
    assert_eq!(game.gold(), 7);
    game.set_gold(-1);
    assert_eq!(game.exit(), AppExit::error());
}

#[test]
fn a_second_window_is_not_overwritten_and_this_one_is_kept() {
    let mut game = Game::playing(7, eager);
    game.store("main", 50);
    game.set_gold(8);
    let [Outcome::Conflict { kept_as }] = &game.frame()[..] else {
        panic!("no conflict");
    };
    game.set_gold(9);
    assert_eq!(game.exit(), AppExit::Success);
    let kept = game.saves.slot::<Gold>("main").unwrap().load_entry(kept_as);
    assert_eq!((game.stored("main"), kept.unwrap()), (Some(50), Gold(9)));
}

#[test]
fn a_bad_name_for_the_game_is_told_to_its_systems() {
    let mut app = App::new();
    app.add_plugins(SavePlugin::<Gold>::new("My Game!"));
    app.add_systems(
        Update,
        |mut told: MessageReader<SaveMessage<Gold>>, mut gold: ResMut<Gold>| {
            let is_it = |told: &&SaveMessage<Gold>| {
                matches!(told.outcome, Outcome::LoadFailed(Error::BadName(_)))
            };
            gold.0 += told.read().filter(is_it).count() as i64;
        },
    );
    (0..3).for_each(|_| app.update());
    assert_eq!(app.world().resource::<Gold>().0, 1);
}
