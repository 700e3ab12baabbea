use std::convert::identity;

use bevy_ecs::prelude::*;
use savekeep::Error;
use savekeep_bevy::{Gather, Outcome, Restore, SavePlugin};

use crate::{Game, Gold, Request, assert_outcomes, eager};

#[test]
fn a_menu_saves_nothing_until_it_opens_a_slot_or_after_it_closes_one() {
    let mut game = Game::new(|plugin| eager(plugin).load_on_request());
    game.store("main", 7);
    assert_outcomes!(game.frame(), []);
    game.set_gold(1);
    assert_outcomes!(
        game.ask(Request::save()),
        [Outcome::SaveFailed(Error::NotLoaded { .. })]
    );
    assert_eq!(game.keeper().saves().unwrap().list().unwrap().len(), 1);

    assert_outcomes!(game.ask(Request::load()), [Outcome::Loaded(_)]);
    assert_eq!((game.gold(), game.keeper().slot()), (7, Some("main")));
    game.set_gold(8);
    assert_outcomes!(
        game.ask(Request::close()),
        [Outcome::Saved, Outcome::Closed]
    );
    game.set_gold(0);
    game.exit();
    assert_eq!((game.stored("main"), game.keeper().slot()), (Some(8), None));
}

#[test]
fn changing_slots_saves_the_one_that_is_left() {
    let mut game = Game::playing(7, identity);
    game.set_gold(8);
    assert_outcomes!(
        game.ask(Request::load_slot("two")),
        [Outcome::Saved, Outcome::Started(_)]
    );
    assert_eq!(game.gold(), 0);
    game.set_gold(20);
    assert_outcomes!(
        game.ask(Request::load_slot("main")),
        [Outcome::Saved, Outcome::Loaded(_)]
    );
    assert_eq!((game.gold(), game.stored("two")), (8, Some(20)));
}

#[test]
fn loading_goes_back_to_the_last_save() {
    let mut game = Game::playing(7, identity);
    game.set_gold(8);
    game.send(Request::save());
    game.app.update();
    game.set_gold(1);
    assert_outcomes!(
        game.ask(Request::load_slot("MAIN")),
        [Outcome::Saved, Outcome::Loaded(_)]
    );
    assert_eq!(game.gold(), 8);
    assert_outcomes!(game.ask(Request::save()), [Outcome::Saved]);
}

#[test]
fn save_as_and_new_game_replace_a_slot_and_continue_in_it() {
    let mut game = Game::playing(7, SavePlugin::without_autosave);
    game.store("two", 20);
    game.set_gold(8);
    assert_outcomes!(game.ask(Request::save_as("two")), [Outcome::Saved]);
    game.set_gold(9);
    game.ask(Request::save());
    assert_eq!(
        (game.stored("main"), game.stored("two")),
        (Some(7), Some(9))
    );
    assert_outcomes!(game.ask(Request::new_game("main")), [Outcome::Started(_)]);
    assert_eq!((game.gold(), game.stored("main")), (0, Some(0)));
    assert_eq!(game.keeper().slot(), Some("main"));
}

#[test]
fn one_slots_entities_never_reach_another() {
    #[derive(Component)]
    struct Coin;
    fn gather(coins: Query<&Coin>, mut gold: ResMut<Gold>) {
        gold.set_if_neq(Gold(coins.count() as i64));
    }
    fn restore(mut commands: Commands, coins: Query<Entity, With<Coin>>, gold: Res<Gold>) {
        coins
            .iter()
            .for_each(|coin| commands.entity(coin).despawn());
        commands.spawn_batch((0..gold.0).map(|_| Coin));
    }

    let mut game = Game::new(eager);
    game.app.add_systems(Gather::of::<Gold>(), gather);
    game.app.add_systems(Restore::of::<Gold>(), restore);
    game.store("main", 3);
    game.store("two", 20);
    assert_outcomes!(game.frame(), [Outcome::Loaded(_)]);
    game.app.world_mut().spawn(Coin);
    game.send(Request::load_slot("two"));
    game.send(Request::save());
    game.exit();
    assert_eq!(
        (game.stored("main"), game.stored("two")),
        (Some(4), Some(20))
    );
}
