//! The rules. [`Engine::decide`] turns an action into events, and only [`Engine::apply`] changes
//! the state, so the same events always rebuild the same game.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use savekeep_rooms::{Direction, Item, Room, RoomId, World};
use serde::{Deserialize, Serialize};

use crate::Action;

static WORLD: LazyLock<World> = LazyLock::new(|| {
    World::parse(include_bytes!("../world.toml")).expect("the built-in world is valid")
});

/// Something that happened. Events are saved, so a change to this type needs a migration.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    /// The player came into this room.
    Entered(RoomId),
    /// The player picked up this item.
    Took(String),
    /// The player left this item in the room.
    Dropped(String),
    /// This item was used up.
    Spent(String),
    /// The player gained this power.
    Gained(String),
    /// The player reached the ending.
    Won,
}

impl Event {
    /// Fails if the event names a room or an item that the world does not have.
    pub(crate) fn check(&self) -> Result<(), String> {
        match self {
            Self::Entered(id) if WORLD.room(*id).is_none() => Err(format!("there is no room {id}")),
            Self::Took(item) | Self::Dropped(item) | Self::Spent(item)
                if WORLD.item(item).is_none() =>
            {
                Err(format!("there is no item {item:?}"))
            }
            Self::Gained(name) if !powers().any(|power| power == name) => {
                Err(format!("there is no power {name:?}"))
            }
            _ => Ok(()),
        }
    }
}

fn powers() -> impl Iterator<Item = &'static String> {
    let items = WORLD.rooms().flat_map(|room| &room.items);
    items.filter_map(|item| Some(&item.power.as_ref()?.name))
}

/// What comes of an action.
pub(crate) enum Outcome {
    /// These things happen, if any, and the player is told this.
    Lived(Vec<Event>, String),
    /// The player dies, and is told how.
    Died(String),
}

fn nothing(text: impl Into<String>) -> Outcome {
    Outcome::Lived(Vec::new(), text.into())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    Room(RoomId),
    Carried,
}

/// The running game. It is never saved: its events are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Engine {
    room: RoomId,
    items: BTreeMap<String, Place>,
    powers: BTreeSet<String>,
    won: bool,
}

impl Engine {
    /// A fresh engine with `events` applied.
    pub(crate) fn replay(events: &[Event]) -> Self {
        let items = WORLD.rooms().flat_map(|room| {
            let names = room.items.iter().map(|item| item.name.clone());
            names.map(|name| (name, Place::Room(room.id)))
        });
        let mut engine = Self {
            room: WORLD.start().id,
            items: items.collect(),
            powers: BTreeSet::new(),
            won: false,
        };
        events.iter().for_each(|event| engine.apply(event));
        engine
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        match event {
            Event::Entered(room) => self.room = *room,
            Event::Took(item) => _ = self.items.insert(item.clone(), Place::Carried),
            Event::Dropped(item) => _ = self.items.insert(item.clone(), Place::Room(self.room)),
            Event::Spent(item) => _ = self.items.remove(item),
            Event::Gained(power) => _ = self.powers.insert(power.clone()),
            Event::Won => self.won = true,
        }
    }

    /// Where the player is.
    pub fn room(&self) -> &'static Room {
        WORLD.room(self.room).unwrap_or(WORLD.start())
    }

    /// The items in the player's hands.
    pub fn carried(&self) -> Vec<&str> {
        self.items_at(Place::Carried)
    }

    /// The powers that the player has gained.
    pub fn powers(&self) -> Vec<&str> {
        self.powers.iter().map(String::as_str).collect()
    }

    /// Whether the player has reached the ending.
    pub fn won(&self) -> bool {
        self.won
    }

    pub(crate) fn decide(&self, action: &Action) -> Outcome {
        let here = Place::Room(self.room);
        match action {
            Action::Go(direction) => self.go(*direction),
            Action::Look => nothing(self.describe(self.room())),
            Action::Inventory => nothing(self.inventory()),
            Action::Take(name) => self.with_item(name, &[here], |_| {
                let text = format!("You take the {name}.");
                Outcome::Lived(vec![Event::Took(name.clone())], text)
            }),
            Action::Drop(name) => self.with_item(name, &[Place::Carried], |_| {
                let text = format!("You put down the {name}.");
                Outcome::Lived(vec![Event::Dropped(name.clone())], text)
            }),
            Action::Examine(name) => self.with_item(name, &[here, Place::Carried], |item| {
                nothing(&item.description)
            }),
            Action::Use(name) => self.with_item(name, &[here, Place::Carried], use_up),
        }
    }

    fn go(&self, direction: Direction) -> Outcome {
        let Some(room) = WORLD.through(self.room, direction) else {
            return nothing(format!("There is no way {direction} from here."));
        };
        match &room.gate {
            Some(gate) if self.powers.contains(&gate.needs) => {}
            Some(gate) if gate.deadly => return Outcome::Died(gate.text.clone()),
            Some(gate) => return nothing(&gate.text),
            None => {}
        }
        let entered = Event::Entered(room.id);
        match &room.ending {
            Some(ending) if !self.won => Outcome::Lived(
                vec![entered, Event::Won],
                format!("{}\n{}\n\n{ending}", room.name, room.description),
            ),
            _ => Outcome::Lived(vec![entered], self.describe(room)),
        }
    }

    /// Acts on the item if it is in one of `places`, and otherwise says why not.
    fn with_item(&self, name: &str, places: &[Place], act: impl Fn(&Item) -> Outcome) -> Outcome {
        match self.items.get(name).zip(WORLD.item(name)) {
            Some((place, item)) if places.contains(place) => act(item),
            Some((Place::Carried, _)) => nothing(format!("You already have the {name}.")),
            _ if places == [Place::Carried] => nothing(format!("You have no {name:?}.")),
            _ => nothing(format!("You see no {name:?} here.")),
        }
    }

    fn items_at(&self, place: Place) -> Vec<&str> {
        let found = self.items.iter().filter(|(_, at)| **at == place);
        found.map(|(name, _)| name.as_str()).collect()
    }

    pub(crate) fn describe(&self, room: &Room) -> String {
        let mut lines = vec![room.name.clone(), room.description.clone()];
        let items = self.items_at(Place::Room(room.id));
        if !items.is_empty() {
            lines.push(format!("You see: {}.", items.join(", ")));
        }
        let exits: Vec<_> = room.exits.keys().map(Direction::to_string).collect();
        lines.push(format!("Exits: {}.", exits.join(", ")));
        lines.join("\n")
    }

    fn inventory(&self) -> String {
        let list = |names: Vec<&str>, none: &str| match names[..] {
            [] => none.to_owned(),
            _ => names.join(", "),
        };
        let (items, powers) = (list(self.carried(), "nothing"), list(self.powers(), "none"));
        format!("You carry: {items}.\nPowers: {powers}.")
    }
}

fn use_up(item: &Item) -> Outcome {
    let Some(power) = &item.power else {
        return nothing(format!("You find no use for the {}.", item.name));
    };
    let events = vec![
        Event::Spent(item.name.clone()),
        Event::Gained(power.name.clone()),
    ];
    Outcome::Lived(
        events,
        format!("{}\nNew power: {}.", power.text, power.name),
    )
}
