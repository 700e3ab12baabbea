//! Saves 50,000 entities that refer to each other, and restores them in a second app.
//!
//! An `Entity` means nothing in another run, so the save refers to ants by their place in a list.
//!
//! `cargo run -p savekeep-bevy --example colony`

use bevy_app::prelude::*;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use savekeep::Saves;
use savekeep_bevy::{Gather, Outcome, Restore, Save, SaveMessage, SavePlugin};
use serde::{Deserialize, Serialize};

const ANTS: usize = 50_000;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Ant {
    number: usize,
    position: [f32; 2],
}

#[derive(Component)]
struct Follows(Entity);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Colony {
    ants: Vec<SavedAnt>,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedAnt {
    ant: Ant,
    follows: Option<usize>,
}

impl Save for Colony {
    /// Spares `restore` an index out of range, even from a save that was edited.
    fn validate(&self) -> Result<(), String> {
        let mut leaders = self.ants.iter().filter_map(|saved| saved.follows);
        match leaders.find(|leader| *leader >= self.ants.len()) {
            Some(missing) => Err(format!("there is no ant {missing} to follow")),
            None => Ok(()),
        }
    }
}

fn gather(ants: Query<(Entity, &Ant, Option<&Follows>)>, mut colony: ResMut<Colony>) {
    let places: EntityHashMap<usize> = ants.iter().map(|(entity, ..)| entity).zip(0..).collect();
    let saved = ants.iter().map(|(_, &ant, follows)| SavedAnt {
        ant,
        // The leader may have been despawned.
        follows: follows.and_then(|leader| places.get(&leader.0).copied()),
    });
    colony.ants = saved.collect();
}

fn restore(mut commands: Commands, old: Query<Entity, With<Ant>>, colony: Res<Colony>) {
    old.iter().for_each(|ant| commands.entity(ant).despawn());
    let spawn = |saved: &SavedAnt| commands.spawn(saved.ant).id();
    let entities: Vec<_> = colony.ants.iter().map(spawn).collect();
    for (saved, &entity) in colony.ants.iter().zip(&entities) {
        if let Some(leader) = saved.follows {
            commands.entity(entity).insert(Follows(entities[leader]));
        }
    }
}

fn hatch_if_new(mut commands: Commands, mut messages: MessageReader<SaveMessage<Colony>>) {
    if !messages
        .read()
        .any(|message| matches!(message.outcome, Outcome::Started(_)))
    {
        return;
    }
    let hatch = |number| {
        let position = [(number % 250) as f32, (number / 250) as f32];
        commands.spawn(Ant { number, position }).id()
    };
    let ants: Vec<_> = (0..ANTS).map(hatch).collect();
    for (number, &ant) in ants.iter().enumerate() {
        commands
            .entity(ant)
            .insert(Follows(ants[(number * 7 + 1) % ANTS]));
    }
    ants.iter().step_by(1000).for_each(|&ant| {
        let stray = commands.spawn_empty().id();
        commands.entity(ant).insert(Follows(stray));
        commands.entity(stray).despawn();
    });
}

/// Plays one frame and exits. Gives each ant and the ant that it follows.
fn play(saves: &Saves) -> Vec<(Ant, Option<Ant>)> {
    let mut app = App::new();
    app.add_plugins(SavePlugin::<Colony>::with_saves(saves.clone()))
        .add_systems(Gather::of::<Colony>(), gather)
        .add_systems(Restore::of::<Colony>(), restore)
        .add_systems(Startup, hatch_if_new);
    app.world_mut().write_message(AppExit::Success);
    app.update();
    assert_eq!(app.should_exit(), Some(AppExit::Success));

    let mut ants = app.world_mut().query::<(&Ant, Option<&Follows>)>();
    let leader = |follows: &Follows| app.world().get::<Ant>(follows.0).copied();
    let ants = ants.iter(app.world());
    let mut census: Vec<_> = ants
        .map(|(&ant, follows)| (ant, follows.and_then(leader)))
        .collect();
    census.sort_by_key(|(ant, _)| ant.number);
    census
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let saves = savekeep::open_in(&folder)?;
    let hatched = play(&saves);
    assert_eq!(
        saves
            .slot::<Colony>("main")?
            .load()?
            .map(|colony| colony.ants.len()),
        Some(ANTS)
    );
    let restored = play(&saves);
    assert!(hatched == restored);
    let following = restored
        .iter()
        .filter(|(_, leader)| leader.is_some())
        .count();
    let size = std::fs::metadata(folder.path().join("main.sav"))?.len();
    println!(
        "Restored {} ants from {size} bytes; {following} follow the same ant as before.",
        restored.len()
    );
    Ok(())
}

#[test]
fn every_ant_comes_back_with_its_leader() {
    main().unwrap();
}
