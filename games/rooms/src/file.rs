//! The world file. Its types mirror the model's, but remember where each value was written.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use crate::{Direction, Gate, Item, Picture, Power, Room, RoomId, World};

const MAX_BYTES: usize = 1 << 20;
const MAX_ROOMS: usize = 1000;

/// Why a world file was refused.
#[derive(Debug, thiserror::Error)]
pub enum WorldError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is over 1 MiB.
    #[error("a world file holds at most 1 MiB")]
    TooLarge,
    /// The file has a mistake.
    #[error("line {line}: {message}")]
    Mistake {
        /// Where, counted from 1.
        line: usize,
        /// What is wrong.
        message: String,
    },
}

impl World {
    /// Reads a world file.
    pub fn read(path: &Path) -> Result<Self, WorldError> {
        let mut bytes = Vec::new();
        let limit = MAX_BYTES as u64 + 1;
        File::open(path)?.take(limit).read_to_end(&mut bytes)?;
        Self::parse(&bytes)
    }

    /// Reads the contents of a world file.
    pub fn parse(bytes: &[u8]) -> Result<Self, WorldError> {
        if bytes.len() > MAX_BYTES {
            return Err(WorldError::TooLarge);
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let world = match text.find(char::REPLACEMENT_CHARACTER) {
            Some(at) if malformed => mistake(at..at, "this is not UTF-8: save the file as UTF-8"),
            _ => toml::from_str(&text)
                .or_else(|error| mistake(error.span().unwrap_or_default(), error.message()))
                .and_then(WorldFile::check),
        };
        world.map_err(|Mistake { at, message }| WorldError::Mistake {
            line: text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1,
            // The parser quotes unknown keys as they are, and the message goes to a terminal.
            message: message.replace(char::is_control, " "),
        })
    }
}

struct Mistake {
    at: usize,
    message: String,
}

fn mistake<T>(span: Range<usize>, message: impl ToString) -> Result<T, Mistake> {
    Err(Mistake {
        at: span.start,
        message: message.to_string(),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorldFile {
    start: Spanned<RoomId>,
    room: Vec<RoomTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoomTable {
    id: Spanned<RoomId>,
    name: Text,
    description: Text,
    #[serde(default)]
    exits: BTreeMap<String, Spanned<RoomId>>,
    #[serde(default)]
    picture: Picture,
    #[serde(default)]
    item: Vec<ItemTable>,
    gate: Option<GateTable>,
    ending: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ItemTable {
    name: Spanned<Text>,
    description: Text,
    power: Option<PowerTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PowerTable {
    name: Text,
    text: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GateTable {
    needs: Spanned<Text>,
    text: Text,
    #[serde(default)]
    deadly: bool,
}

/// One paragraph, however it was wrapped and indented in the file.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Text(String);

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, &'static str> {
        let text = written.split_whitespace().collect::<Vec<_>>().join(" ");
        if text.is_empty() {
            Err("this text is empty")
        } else if text.contains(char::is_control) {
            Err("this text holds a control character")
        } else {
            Ok(Self(text))
        }
    }
}

/// What the file defines, for the parts of it that refer to other parts.
#[derive(Default)]
struct Defined {
    rooms: BTreeSet<RoomId>,
    powers: BTreeSet<String>,
}

impl Defined {
    fn room(&self, id: &Spanned<RoomId>, role: &str) -> Result<RoomId, Mistake> {
        match self.rooms.get(id.get_ref()) {
            Some(&id) => Ok(id),
            None => mistake(
                id.span(),
                format!("{role} room {}, but no room has that id", id.get_ref()),
            ),
        }
    }
}

impl WorldFile {
    fn check(self) -> Result<World, Mistake> {
        let defined = self.definitions()?;
        let start = defined.room(&self.start, "the start is")?;
        let rooms = self.room.into_iter().map(|table| {
            let room = table.check(&defined)?;
            Ok((room.id, room))
        });
        Ok(World {
            start,
            rooms: rooms.collect::<Result<_, _>>()?,
        })
    }

    fn definitions(&self) -> Result<Defined, Mistake> {
        if let Some(extra) = self.room.get(MAX_ROOMS) {
            let message = format!("a world has at most {MAX_ROOMS} rooms");
            return mistake(extra.id.span(), message);
        }
        let mut defined = Defined::default();
        let mut items = BTreeSet::new();
        for RoomTable { id, item, .. } in &self.room {
            if !defined.rooms.insert(*id.get_ref()) {
                let message = format!("an earlier room has the id {}", id.get_ref());
                return mistake(id.span(), message);
            }
            for item in item {
                let name = &item.name.get_ref().0;
                if !items.insert(name.to_lowercase()) {
                    let message = format!("an earlier item is called {name:?}");
                    return mistake(item.name.span(), message);
                }
                let power = item.power.as_ref().map(|power| power.name.0.clone());
                defined.powers.extend(power);
            }
        }
        Ok(defined)
    }
}

impl RoomTable {
    fn check(self, defined: &Defined) -> Result<Room, Mistake> {
        let mut exits = BTreeMap::new();
        for (word, to) in &self.exits {
            let direction: Direction = word.parse().or_else(|error| mistake(to.span(), error))?;
            let room = defined.room(to, &format!("the exit {direction} leads to"))?;
            if exits.insert(direction, room).is_some() {
                return mistake(to.span(), format!("the room has two exits {direction}"));
            }
        }
        Ok(Room {
            id: self.id.into_inner(),
            name: self.name.0,
            description: self.description.0,
            exits,
            picture: self.picture,
            items: self.item.into_iter().map(Item::from).collect(),
            gate: self.gate.map(|gate| gate.check(defined)).transpose()?,
            ending: self.ending.map(|text| text.0),
        })
    }
}

impl GateTable {
    fn check(self, defined: &Defined) -> Result<Gate, Mistake> {
        let span = self.needs.span();
        let Text(needs) = self.needs.into_inner();
        if !defined.powers.contains(&needs) {
            return mistake(span, format!("no item gives the power {needs:?}"));
        }
        Ok(Gate {
            needs,
            text: self.text.0,
            deadly: self.deadly,
        })
    }
}

impl From<ItemTable> for Item {
    fn from(table: ItemTable) -> Self {
        Self {
            name: table.name.get_ref().0.to_lowercase(),
            description: table.description.0,
            power: table.power.map(|power| Power {
                name: power.name.0,
                text: power.text.0,
            }),
        }
    }
}
