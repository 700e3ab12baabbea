//! Closing, deleting, changing slots and exiting, when the last save may not work.

use std::convert::identity;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savekeep::Error;
use savekeep::storage::Fault;
use savekeep_bevy::{Gather, Outcome, SavePlugin};

use crate::{Game, Gold, Request, assert_outcomes, eager};

#[test]
fn a_save_that_waits_for_room_outlives_a_close_and_a_load() {
    for configure in [identity, eager, SavePlugin::without_autosave] {
        let mut game = Game::playing(7, configure);
        game.storage.fail(Fault::Full);
        game.set_gold(8);
        assert_outcomes!(game.ask(Request::save()), [Outcome::SaveFailed(_)]);
        assert_outcomes!(
            game.ask(Request::close()),
            [Outcome::CloseFailed(Error::DiskFull { .. })]
        );
        assert_outcomes!(
            game.ask(Request::load()),
            [Outcome::LoadFailed(Error::DiskFull { .. })]
        );
        assert_eq!((game.gold(), game.keeper().slot()), (8, Some("main")));

        game.storage.heal();
        assert_outcomes!(
            game.ask(Request::close()),
            [Outcome::Saved, Outcome::Closed]
        );
        assert_eq!(game.stored("main"), Some(8));
    }
}

#[test]
fn a_request_that_fails_in_the_last_frame_fails_the_exit() {
    for configure in [identity, SavePlugin::without_autosave] {
        let mut game = Game::playing(7, configure);
        game.storage.fail(Fault::Full);
        game.send(Request::save_as("two"));
        assert_eq!(game.exit(), AppExit::error());
    }
}

#[test]
fn a_close_that_fails_in_the_last_frame_fails_the_exit() {
    let mut game = Game::playing(7, identity);
    game.storage.fail(Fault::Full);
    game.set_gold(8);
    game.send(Request::close());
    assert_eq!(game.exit(), AppExit::error());
}

#[test]
fn closing_without_saving_works_on_a_disk_that_stays_full() {
    let mut game = Game::playing(7, eager);
    game.storage.fail(Fault::Full);
    game.set_gold(8);
    game.frame();
    assert_outcomes!(game.ask(Request::close_without_saving()), [Outcome::Closed]);
    game.storage.heal();
    assert_eq!(game.exit(), AppExit::Success);
    assert_eq!((game.stored("main"), game.keeper().slot()), (Some(7), None));
}

#[test]
fn a_slot_deleted_behind_the_plugins_back_fails_the_exit() {
    for configure in [identity, SavePlugin::without_autosave] {
        let mut game = Game::playing(7, configure);
        game.saves.delete("main").unwrap();
        game.set_gold(8);
        game.ask(Request::save());
        assert_eq!(game.exit(), AppExit::error());
        assert_eq!(game.stored("main"), None);
    }
}

#[test]
fn a_removed_resource_is_told_once_and_fails_a_close_and_the_exit() {
    let mut game = Game::playing(7, eager);
    game.app.world_mut().remove_resource::<Gold>();
    assert_outcomes!(game.frame(), [Outcome::SaveFailed(Error::Unsavable { .. })]);
    game.app.insert_resource(Gold(8));
    assert_outcomes!(game.frame(), [Outcome::Saved]);

    // Bevy panics if this runs without the resource.
    game.app
        .add_systems(Gather::of::<Gold>(), |_: ResMut<Gold>| {});
    game.app.world_mut().remove_resource::<Gold>();
    assert_outcomes!(
        game.ask(Request::close()),
        [Outcome::SaveFailed(_), Outcome::CloseFailed(_)]
    );
    assert_outcomes!(
        game.ask(Request::save_as("two")),
        [Outcome::SaveFailed(Error::Unsavable { .. })]
    );
    assert_eq!(game.exit(), AppExit::error());
    assert_eq!(game.stored("main"), Some(8));
}

#[test]
fn a_deleted_slot_stays_deleted_even_with_a_save_waiting() {
    let mut game = Game::playing(7, eager);
    game.store("two", 20);
    assert_outcomes!(game.ask(Request::delete("two")), [Outcome::Deleted]);
    assert_eq!(game.keeper().slot(), Some("main"));

    game.storage.fail(Fault::Full);
    game.set_gold(8);
    game.frame();
    assert_outcomes!(game.ask(Request::delete("MAIN")), [Outcome::Deleted]);
    game.storage.heal();
    game.set_gold(9);
    assert_eq!(game.exit(), AppExit::Success);
    assert!(game.saves.list().unwrap().is_empty());
}

#[test]
fn a_delete_that_fails_leaves_the_slot_open() {
    let mut game = Game::playing(7, identity);
    game.storage.fail(Fault::Busy);
    assert_outcomes!(
        game.ask(Request::delete("main")),
        [Outcome::DeleteFailed(Error::Busy { .. })]
    );
    game.storage.heal();
    game.set_gold(8);
    game.exit();
    assert_eq!(game.stored("main"), Some(8));
}

#[test]
fn without_autosave_a_refused_save_stops_only_the_requests_sent_with_it() {
    for (leave, slot) in [
        (Request::load_slot("two"), Some("two")),
        (Request::new_game("two"), Some("two")),
        (Request::close(), None),
    ] {
        let mut game = Game::playing(7, SavePlugin::without_autosave);
        game.set_gold(-1);
        for _ in 0..2 {
            game.send(Request::save());
            game.ask(leave.clone());
            assert_eq!((game.gold(), game.keeper().slot()), (-1, Some("main")));
        }
        game.set_gold(5);
        game.ask(leave);
        assert_eq!((game.keeper().slot(), game.stored("main")), (slot, Some(7)));
    }
}

#[test]
fn without_autosave_a_failed_save_as_stops_the_close_sent_with_it() {
    let mut game = Game::playing(7, SavePlugin::without_autosave);
    game.send(Request::save_as("no such name"));
    assert_outcomes!(
        game.ask(Request::close()),
        [Outcome::SaveFailed(_), Outcome::CloseFailed(_)]
    );
    assert_eq!(game.keeper().slot(), Some("main"));
}

#[test]
fn a_game_whose_slot_has_vanished_stays_until_it_is_saved_elsewhere() {
    let mut game = Game::playing(7, identity);
    game.keeper().saves().unwrap().delete("main").unwrap();
    game.set_gold(8);
    assert_outcomes!(
        game.ask(Request::load_slot("two")),
        [
            Outcome::SaveFailed(Error::Conflict { .. }),
            Outcome::LoadFailed(Error::Conflict { .. })
        ]
    );
    game.send(Request::save());
    game.send(Request::save_as("two"));
    assert_eq!(game.exit(), AppExit::Success);
    assert_eq!((game.stored("main"), game.stored("two")), (None, Some(8)));
}

#[test]
fn deleting_a_slot_that_failed_to_load_frees_it() {
    let mut game = Game::new(identity);
    game.store("main", 7);
    game.storage.fail(Fault::Unreadable);
    game.frame();
    game.storage.heal();
    assert_outcomes!(game.ask(Request::delete("main")), [Outcome::Deleted]);
    game.set_gold(1);
    assert_outcomes!(game.ask(Request::save_as("main")), [Outcome::Saved]);
    assert_eq!(game.stored("main"), Some(1));
}
