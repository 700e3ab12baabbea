use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use savekeep::Save;
use savekeep_crypt::{Command, Game, Journal, Next, Reply};

use crate::WALKTHROUGH;

fn new_game() -> Game {
    Game::resume(Journal::default())
}

/// The reply to the last of the commands.
fn run(game: &mut Game, commands: &str) -> Reply {
    let lines = commands.split_terminator([',', '\n']);
    let replies: Vec<_> = lines.map(|l| game.run(&l.parse().unwrap())).collect();
    replies.last().unwrap().clone()
}

#[test]
fn the_walkthrough_wins() {
    let mut game = new_game();
    let last = run(&mut game, WALKTHROUGH);
    assert!(last.text.ends_with("You have won!"));
    assert_eq!(last.next, Next::Leave);
    assert_eq!(run(&mut game, "down, up").next, Next::Save, "won twice");
}

#[test]
fn every_power_up_is_needed() {
    for skipped in WALKTHROUGH.lines().filter(|line| line.starts_with("use")) {
        let mut game = new_game();
        run(&mut game, &WALKTHROUGH.replace(skipped, "look"));
        assert!(!game.engine().won(), "won without `{skipped}`");
    }
}

#[test]
fn east_is_the_hill_and_in_is_the_chamber() {
    let mut game = new_game();
    assert!(run(&mut game, "save, east").text.starts_with("Hill\n"));
    assert!(run(&mut game, "in").text.starts_with("Chamber\n"));
    run(&mut game, "restore");
    assert_eq!(game.engine().room().name, "Clearing");
}

#[test]
fn dying_takes_back_items_and_powers_from_after_the_checkpoint() {
    let mut game = new_game();
    run(&mut game, "north, take lantern, save");
    let at_checkpoint = game.engine().clone();
    let death = run(&mut game, "use lantern, s, e, in, take note, d, d, east");
    assert!(death.text.contains("You have died."));
    assert_eq!(game.engine(), &at_checkpoint);
    assert_eq!(game.engine().carried(), ["lantern"]);
    assert!(game.engine().powers().is_empty());
}

#[test]
fn what_cannot_be_done_is_explained_and_leaves_no_event() {
    for (command, answer) in [
        ("west", "There is no way west from here."),
        ("take lantern", "You see no \"lantern\" here."),
        ("drop bell", "You have no \"bell\"."),
        ("use \u{1b}[2J", "You see no \"\\u{1b}[2j\" here."),
    ] {
        let mut game = new_game();
        assert_eq!(run(&mut game, command).text, answer);
        assert_eq!(game.journal(), &Journal::default());
    }
}

#[test]
fn commands_are_read_as_people_type_them() {
    let parse = str::parse::<Command>;
    assert_eq!(parse("  Go  EAST "), Ok(parse("e").unwrap()));
    assert_eq!(parse("pick up the Bell"), Ok(parse("take bell").unwrap()));
    assert_eq!(parse("look at note"), Ok(parse("x note").unwrap()));
    assert_eq!(parse("take"), Err("Say what to take.".to_owned()));
    assert!(parse("restore nothing").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::with_cases(64)
    })]

    #[test]
    fn the_journal_rebuilds_both_the_present_and_the_checkpoint(
        head_start in 0..21_usize,
        commands in prop::collection::vec(prop::sample::select(vec![
            "n", "s", "e", "w", "u", "d", "in", "out", "save", "restore", "take lantern",
            "drop lantern", "use lantern", "use eelwort", "take note", "drop note", "use bell",
        ]), 0..80),
    ) {
        let mut game = new_game();
        let mut checkpoint = game.engine().clone();
        for command in WALKTHROUGH.lines().take(head_start).chain(commands) {
            let reply = run(&mut game, command);
            if command == "save" {
                checkpoint = game.engine().clone();
            } else if command == "restore" || reply.text.contains("You have died.") {
                prop_assert_eq!(game.engine(), &checkpoint);
            }
            prop_assert_eq!(game.journal().validate(), Ok(()));
            let reloaded = Game::resume(game.journal().clone());
            prop_assert_eq!(reloaded.engine(), game.engine());
        }
    }
}
