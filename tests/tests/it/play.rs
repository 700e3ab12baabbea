//! Real play ends in the same place with saves and reloads as without.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use savekeep_idle::{Game, IdleSave};
use savekeep_tests::{CODECS, each_pair};

use crate::runner;

#[derive(Debug, Clone, Copy)]
enum Action {
    Click(u64),
    Buy,
    Wait(u64),
    Save,
    /// Saves, quits, and starts a build that writes this one of the codecs.
    Restart(usize),
}

fn action() -> impl Strategy<Value = Action> {
    const YEAR: u64 = 365 * 86_400;
    prop_oneof![
        3 => (0..50_u64).prop_map(Action::Click),
        2 => Just(Action::Buy),
        2 => prop_oneof![5 => 0..100_u64, 1 => 0..YEAR].prop_map(Action::Wait),
        1 => Just(Action::Save),
        2 => (0..CODECS.len()).prop_map(Action::Restart),
    ]
}

fn play(game: &mut Game, action: Action) {
    match action {
        Action::Click(clicks) => game.click(clicks),
        Action::Buy => drop(game.buy()),
        Action::Wait(seconds) => game.tick(seconds),
        Action::Save | Action::Restart(_) => {}
    }
}

#[test]
fn saves_and_reloads_change_nothing_about_a_game() {
    each_pair(|store| {
        let check = |actions: Vec<Action>| {
            store.saves().delete("main")?;
            let mut slot = store.saves().slot::<IdleSave>("main")?;
            let (mut unbroken, mut resumed) = (Game::default(), Game::default());
            for action in actions {
                play(&mut unbroken, action);
                play(&mut resumed, action);
                if let Action::Save | Action::Restart(_) = action {
                    slot.save(&IdleSave::new(&resumed, Duration::ZERO))?;
                }
                if let Action::Restart(codec) = action {
                    slot = store.saves().with_codec(CODECS[codec].1).slot("main")?;
                    let (save, report) = slot.load_with_report()?;
                    prop_assert!(report.notices.is_empty(), "{:?}", report.notices);
                    resumed = save.unwrap().game();
                }
                prop_assert_eq!(resumed, unbroken);
            }
            Ok(())
        };
        runner(24).run(&vec(action(), 0..40), check).unwrap();
    });
}
