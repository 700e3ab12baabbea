use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::data::Data;
use crate::error::check_size;
use crate::json::{Printer, Style};
use crate::{Codec, Error, Options, Value};

/// Menus read headers alone, so they stay small.
const MAX_HEADER: usize = 64 << 10;

/// What a save says about itself, for menus and tools.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Header {
    /// Random, and different for each save that a game makes.
    pub id: u64,
    /// The game's save version, from 1.
    pub version: u32,
    /// Which game, or which of its types, the save belongs to.
    pub kind: Option<String>,
    /// The build of the game that wrote it.
    pub build: Option<String>,
    /// When it was saved, by that machine's clock, to the millisecond.
    pub saved_at: SystemTime,
    /// How long the game had been played, to the millisecond.
    pub played: Duration,
    /// A name in free text.
    pub title: Option<String>,
    /// Whatever else the game wants a menu to show.
    pub summary: Value,
    /// A person or a tool made or changed the data. The header of a JSON file shows a hand edit
    /// only once the whole file has been read.
    pub edited: bool,
    /// How the file is spelled.
    pub codec: Codec,
}

/// The header as both codecs store it.
#[derive(Serialize, Deserialize)]
struct Stored {
    id: String,
    version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    build: Option<String>,
    saved_at_ms: u64,
    played_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(default, skip_serializing_if = "is_null")]
    summary: Value,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    edited: bool,
}

fn is_null(value: &Value) -> bool {
    *value == Value::Null
}

/// Measures a header as text, so that the same one fits both codecs.
fn check_fits(header: &Data) -> Result<(), Error> {
    let mut text = Printer::new(Style::LINE, MAX_HEADER);
    let _ = text.data(header);
    check_size("the header", text.out.len(), MAX_HEADER)
}

impl Header {
    pub(crate) fn new(version: u32, options: &Options) -> Self {
        Self {
            // Unlike a random number library, this shares no state with the game's own dice.
            id: RandomState::new().hash_one(options.now),
            version,
            kind: None,
            build: None,
            saved_at: options.now,
            played: Duration::ZERO,
            title: None,
            summary: Value::Null,
            edited: false,
            codec: options.codec,
        }
    }

    pub(super) fn encode(&self) -> Result<Data, Error> {
        let milliseconds = |time: Duration| time.as_millis().try_into().unwrap_or(u64::MAX);
        let since_epoch = self.saved_at.duration_since(SystemTime::UNIX_EPOCH);
        let data = Data::encode(&Stored {
            id: format!("{:016x}", self.id),
            version: self.version,
            kind: self.kind.clone(),
            build: self.build.clone(),
            saved_at_ms: milliseconds(since_epoch.unwrap_or_default()),
            played_ms: milliseconds(self.played),
            title: self.title.clone(),
            summary: self.summary.clone(),
            edited: self.edited,
        })?;
        check_fits(&data).map(|()| data)
    }

    pub(super) fn decode(data: &Data, codec: Codec) -> Result<Self, Error> {
        let malformed = |reason| Error::Damaged(format!("the header is malformed: {reason}"));
        check_fits(data).map_err(|_| malformed("it is too large".into()))?;
        let stored: Stored = data.decode().map_err(|error| match error {
            Error::Unfit(field) => malformed(field.to_string()),
            other => other,
        })?;
        if stored.version == 0 {
            return Err(malformed("versions start at 1".into()));
        }
        Ok(Self {
            id: u64::from_str_radix(&stored.id, 16).map_err(|_| malformed("bad id".into()))?,
            version: stored.version,
            kind: stored.kind,
            build: stored.build,
            saved_at: SystemTime::UNIX_EPOCH
                .checked_add(Duration::from_millis(stored.saved_at_ms))
                .ok_or_else(|| malformed("bad time".into()))?,
            played: Duration::from_millis(stored.played_ms),
            title: stored.title,
            summary: stored.summary,
            edited: stored.edited,
            codec,
        })
    }
}
