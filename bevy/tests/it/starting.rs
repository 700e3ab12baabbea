use std::assert_matches;
use std::convert::identity;
use std::sync::atomic::{AtomicU32, Ordering};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savekeep::Error;
use savekeep::storage::{Fault, MemoryStorage};
use savekeep_bevy::{Outcome, Restore, Save, SavePlugin, SaveRequest};
use serde::{Deserialize, Serialize};

use crate::{Game, Gold, Request, assert_outcomes};

#[test]
fn a_first_game_is_saved_though_it_never_changes() {
    let mut game = Game::new(identity);
    game.app.insert_resource(Gold(100));
    assert_outcomes!(game.frame(), [Outcome::Started(_)]);
    game.exit();
    assert_eq!(game.stored("main"), Some(100));
}

#[test]
fn what_restore_adds_is_saved() {
    for request in [Request::new_game("two"), Request::load_slot("two")] {
        let mut game = Game::playing(7, identity);
        game.store("two", 20);
        game.app
            .add_systems(Restore::of::<Gold>(), |mut gold: ResMut<Gold>| gold.0 = 42);
        game.ask(request);
        game.exit();
        assert_eq!(game.stored("two"), Some(42));
    }
}

#[test]
fn a_generated_seed_lasts_until_a_new_game() {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Seed(u32);
    impl Save for Seed {}
    impl Default for Seed {
        fn default() -> Self {
            Self(NEXT.fetch_add(1, Ordering::Relaxed))
        }
    }

    let saves = savekeep::open_with(MemoryStorage::default());
    let run = |requests: &[SaveRequest<Seed>]| {
        let mut app = App::new();
        app.add_plugins(SavePlugin::<Seed>::with_saves(saves.clone()));
        app.world_mut().write_message_batch(requests.to_vec());
        app.world_mut().write_message(AppExit::Success);
        app.update();
        app.world().resource::<Seed>().0
    };
    let first = run(&[]);
    assert_eq!(run(&[]), first);
    run(&[SaveRequest::new_game("two"), SaveRequest::new_game("three")]);
    let seed = |slot| saves.slot::<Seed>(slot).unwrap().load().unwrap().unwrap().0;
    assert_ne!(seed("two"), seed("three"));
}

#[test]
fn every_new_game_starts_from_the_inserted_value() {
    for configure in [identity, SavePlugin::load_on_request] {
        let mut game = Game::new(configure);
        game.app.insert_resource(Gold(100));
        game.frame();
        for request in [Request::new_game("two"), Request::load_slot("three")] {
            game.set_gold(1);
            game.ask(request);
            assert_eq!(game.gold(), 100);
        }
    }
}

#[test]
fn the_last_load_can_be_read_after_its_message_is_gone() {
    let mut game = Game::new(identity);
    game.store("main", 7);
    game.storage.fail(Fault::Unreadable);
    (0..5).for_each(|_| game.app.update());
    game.storage.heal();
    game.ask(Request::save());
    assert_matches!(
        game.keeper().last_load(),
        Some(Outcome::LoadFailed(Error::Io { .. }))
    );
    game.ask(Request::load());
    assert_matches!(game.keeper().last_load(), Some(Outcome::Loaded(_)));
    game.ask(Request::new_game("two"));
    assert_matches!(game.keeper().last_load(), Some(Outcome::Started(_)));
}
