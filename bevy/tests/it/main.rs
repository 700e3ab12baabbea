//! The plugin in a headless `App`.

mod autosaving;
mod failures;
mod leaving;
mod slots;
mod starting;
mod two_resources;

use std::thread;
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savekeep::storage::{FaultyStorage, MemoryStorage};
use savekeep::{AutosaveStatus, Saves};
use savekeep_bevy::{Keeper, Outcome, Save, SaveMessage, SavePlugin, SaveRequest};
use serde::{Deserialize, Serialize};

#[derive(Resource, Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Gold(i64);

impl Save for Gold {
    fn validate(&self) -> Result<(), String> {
        (self.0 >= 0).then_some(()).ok_or("in debt".into())
    }
}

type Request = SaveRequest<Gold>;

struct Game {
    app: App,
    storage: FaultyStorage,
    saves: Saves,
}

impl Game {
    /// No frame has run yet. The interval is too long for a test to reach.
    fn new(configure: fn(SavePlugin<Gold>) -> SavePlugin<Gold>) -> Self {
        let storage = FaultyStorage::new(MemoryStorage::default());
        let saves = savekeep::open_with(storage.clone());
        let plugin = SavePlugin::with_saves(saves.clone()).interval(Duration::from_secs(3600));
        let mut app = App::new();
        app.add_plugins(configure(plugin));
        Self {
            app,
            storage,
            saves,
        }
    }

    /// Has loaded `gold` from the slot `main`.
    fn playing(gold: i64, configure: fn(SavePlugin<Gold>) -> SavePlugin<Gold>) -> Self {
        let mut game = Self::new(configure);
        game.store("main", gold);
        assert_outcomes!(game.frame(), [Outcome::Loaded(_)]);
        game
    }

    fn store(&self, slot: &str, gold: i64) {
        self.saves
            .slot(slot)
            .unwrap()
            .overwrite(&Gold(gold))
            .unwrap();
    }

    fn stored(&self, slot: &str) -> Option<i64> {
        let gold = self.saves.slot::<Gold>(slot).unwrap().load().unwrap();
        gold.map(|gold| gold.0)
    }

    fn gold(&self) -> i64 {
        self.app.world().resource::<Gold>().0
    }

    fn set_gold(&mut self, gold: i64) {
        self.app.world_mut().resource_mut::<Gold>().0 = gold;
    }

    fn keeper(&self) -> &Keeper<Gold> {
        self.app.world().resource()
    }

    /// Runs a frame, and more while a save is under way. Gives what the game was told.
    fn frame(&mut self) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        let mut settled = 0;
        while settled < 2 {
            self.app.update();
            let mut messages = self
                .app
                .world_mut()
                .resource_mut::<Messages<SaveMessage<Gold>>>();
            outcomes.extend(messages.drain().map(|message| message.outcome));
            match self.keeper().status() {
                Some(AutosaveStatus::Saving) => thread::sleep(Duration::from_millis(1)),
                _ => settled += 1,
            }
        }
        outcomes
    }

    fn send(&mut self, request: Request) {
        self.app.world_mut().write_message(request);
    }

    fn ask(&mut self, request: Request) -> Vec<Outcome> {
        self.send(request);
        self.frame()
    }

    /// Runs the one frame that a runner would, with the exit coming as late as it can.
    fn exit(&mut self) -> AppExit {
        self.app
            .add_systems(Last, |mut exit: MessageWriter<AppExit>| {
                exit.write(AppExit::Success);
            });
        self.app.update();
        self.app.should_exit().unwrap()
    }
}

fn eager(plugin: SavePlugin<Gold>) -> SavePlugin<Gold> {
    plugin.interval(Duration::ZERO)
}

macro_rules! assert_outcomes {
    ($outcomes:expr, $pattern:pat) => {{
        let outcomes = $outcomes;
        assert!(matches!(&outcomes[..], $pattern), "{outcomes:?}");
    }};
}
use assert_outcomes;
