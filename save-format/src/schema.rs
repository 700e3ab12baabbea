use std::collections::BTreeSet;
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, DeserializeSeed};

use crate::data::{Data, ReadBack};
use crate::file::Snapshot;
use crate::{
    Encoded, Error, FieldError, Header, Migrations, Options, Replay, Save, SaveFile, TooNew, Value,
    WrongKind,
};

/// How a type is written and read: its version and kind, with its migrations checked.
#[derive(Debug)]
pub struct Schema<T> {
    migrations: Migrations,
    read_back: Option<ReadBack>,
    events: Option<Events<T>>,
}

#[derive(Debug)]
struct Events<T> {
    migrations: Migrations,
    /// Decodes and applies one event, and gives the fields that it did not read.
    replay: fn(&mut T, &Data) -> Result<BTreeSet<String>, Error>,
}

/// A state that was read, and what it took to get it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Decoded<T> {
    /// The state, migrated, with its events applied, repaired and valid.
    pub state: T,
    /// What `repair` changed.
    pub repairs: Vec<String>,
    /// The paths of the saved fields that the type did not read.
    pub unread: Vec<String>,
}

impl<T: Save> Schema<T> {
    /// For a type that deserializes by itself. Fails if its migrations have a gap.
    pub fn new() -> Result<Self, Error>
    where
        T: DeserializeOwned,
    {
        Ok(Self {
            read_back: Some(ReadBack::new::<T>()),
            ..Self::seeded()?
        })
    }

    /// For a type that needs a [`DeserializeSeed`]. Its saves cannot be read back as a check.
    pub fn seeded() -> Result<Self, Error> {
        let migrations = T::migrations();
        migrations.check_complete(T::VERSION)?;
        Ok(Self {
            migrations,
            read_back: None,
            events: None,
        })
    }

    /// Also replays events.
    pub fn with_events(mut self) -> Result<Self, Error>
    where
        T: Replay,
    {
        let migrations = T::event_migrations();
        migrations.check(T::VERSION)?;
        let replay = |state: &mut T, data: &Data| {
            let (event, leftovers) = data.decode_seed(PhantomData::<T::Event>)?;
            let unread = data.unread_fields(&leftovers, &event, PhantomData);
            state.apply(event);
            Ok(unread)
        };
        self.events = Some(Events { migrations, replay });
        Ok(self)
    }

    /// Validates `state` and writes it as a save.
    pub fn encode(&self, state: &T, options: &Options) -> Result<Encoded, Error> {
        state.validate().map_err(Error::Invalid)?;
        let summary = Value::of(&state.summary());
        let snapshot = Snapshot {
            header: Header {
                kind: T::KIND.map(String::from),
                build: T::BUILD.map(String::from),
                played: state.played(),
                title: state.title(),
                summary: summary.map_err(|error| error.in_context("in the summary"))?,
                ..Header::new(T::VERSION, options)
            },
            thumbnail: state.thumbnail(),
            data: Data::encode_checked(state, self.read_back.as_ref())?,
        };
        snapshot.write(&[], options)
    }

    /// Fails if `header` belongs to a save of another kind, or to one that is too new.
    pub fn check(header: &Header) -> Result<(), Error> {
        match &header.kind {
            Some(found) if Some(found.as_str()) != T::KIND => Err(Error::WrongKind(WrongKind {
                found: found.clone(),
                expected: T::KIND,
            })),
            _ if header.version > T::VERSION => Err(Error::TooNew(TooNew::Save {
                found: header.version,
                supported: T::VERSION,
            })),
            _ => Ok(()),
        }
    }

    /// Reads the state in `file`.
    pub fn decode(&self, file: &SaveFile) -> Result<Decoded<T>, Error>
    where
        T: DeserializeOwned,
    {
        self.decode_seed(file, PhantomData)
    }

    /// Reads the state in `file` through `seed`, which may run more than once.
    pub fn decode_seed<S>(&self, file: &SaveFile, seed: S) -> Result<Decoded<T>, Error>
    where
        S: Clone + for<'de> DeserializeSeed<'de, Value = T>,
    {
        let header = file.header();
        Self::check(header)?;
        if header.edited && !T::ALLOW_EDITS {
            return Err(Error::Invalid("the save was edited".into()));
        }
        let versions = header.version..T::VERSION;
        let mut unread = BTreeSet::new();
        let data = self
            .migrations
            .run(&file.snapshot.data, versions.clone(), &mut unread)?;
        let (mut state, leftovers) = data.decode_seed(seed.clone())?;
        unread.extend(data.unread_fields(&leftovers, &state, seed));

        let mut unread_in_events = BTreeSet::new();
        for (number, event) in (1..).zip(&file.tail.events) {
            let events = self.events.as_ref().ok_or_else(cannot_replay)?;
            let fields = (events.migrations)
                .run(event, versions.clone(), &mut unread_in_events)
                .and_then(|event| (events.replay)(&mut state, &event))
                .map_err(|error| error.in_context(format_args!("in event {number}")))?;
            unread_in_events.extend(fields);
        }
        unread.extend(unread_in_events.iter().map(|path| format!("event {path}")));

        let repairs = state.repair();
        state.validate().map_err(Error::Invalid)?;
        Ok(Decoded {
            state,
            repairs,
            unread: unread.into_iter().collect(),
        })
    }
}

fn cannot_replay() -> Error {
    Error::Unfit(FieldError {
        path: String::new(),
        reason: "it holds events, and was not opened with `event_slot`".into(),
    })
}
