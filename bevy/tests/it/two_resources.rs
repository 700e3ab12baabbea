use std::assert_matches;
use std::convert::identity;

use bevy_ecs::prelude::*;
use savekeep::Error;
use savekeep::storage::Fault;
use savekeep_bevy::{Keeper, Outcome, Save, SavePlugin, SaveRequest};
use serde::{Deserialize, Serialize};

use crate::{Game, Gold, Request, assert_outcomes};

/// It has the shape of `Gold`, so that each would load the other's save.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Volume(i64);

impl Save for Volume {}

fn add_volume(game: &mut Game, slot: &str) {
    let plugin = SavePlugin::<Volume>::with_saves(game.saves.clone()).slot(slot);
    game.app
        .add_plugins(plugin)
        .add_systems(bevy_app::Update, |mut volume: ResMut<Volume>| volume.0 = 11);
}

#[test]
fn each_has_a_slot() {
    let mut game = Game::new(identity);
    add_volume(&mut game, "settings");
    game.app.insert_resource(Gold(5));
    game.exit();
    assert_eq!(
        (game.stored("main"), game.stored("settings")),
        (Some(5), Some(11))
    );
}

#[test]
fn the_second_plugin_to_name_a_slot_is_refused() {
    for configure in [identity, SavePlugin::load_on_request] {
        let mut game = Game::new(configure);
        game.store("main", 7);
        add_volume(&mut game, "MAIN");
        game.exit();
        assert_eq!(game.stored("main"), Some(7));
        let keeper = game.app.world().resource::<Keeper<Volume>>();
        assert_matches!(
            keeper.last_load(),
            Some(Outcome::LoadFailed(Error::Occupied { .. }))
        );
    }
}

#[test]
fn no_request_reaches_a_slot_that_the_other_has_used() {
    let mut game = Game::new(identity);
    add_volume(&mut game, "settings");
    game.frame();
    for request in [SaveRequest::<Volume>::save_as("loud"), SaveRequest::close()] {
        game.app.world_mut().write_message(request);
    }
    game.frame();
    for slot in ["settings", "loud"] {
        let before = game.stored(slot);
        for request in [
            Request::load_slot(slot),
            Request::save_as(slot),
            Request::new_game(slot),
            Request::delete(slot),
        ] {
            assert_outcomes!(
                game.ask(request),
                [Outcome::LoadFailed(Error::Occupied { .. })
                    | Outcome::SaveFailed(Error::Occupied { .. })
                    | Outcome::DeleteFailed(Error::Occupied { .. })]
            );
        }
        assert_eq!(game.stored(slot), before);
    }
}

#[test]
fn a_load_that_fails_does_not_take_the_slot() {
    let mut game = Game::new(SavePlugin::without_autosave);
    add_volume(&mut game, "settings");
    game.frame();
    game.storage.fail(Fault::Unreadable);
    assert_outcomes!(
        game.ask(Request::load_slot("loud")),
        [Outcome::LoadFailed(_)]
    );
    game.storage.heal();
    let request = SaveRequest::<Volume>::save_as("loud");
    game.app.world_mut().write_message(request);
    game.frame();
    assert_eq!(game.stored("loud"), Some(11));
}
