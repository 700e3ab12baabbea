//! Recording events between snapshots.

use savekeep_format::{self as format, Codec, EncodedEvent, EventChain, Replay, SaveFile, Schema};
use serde::de::DeserializeOwned;

use crate::{Error, Saves, Slot};

/// A new snapshot is due after this many events, once they also outweigh the old one. That bounds
/// both the time to load and the share of the writing that goes to snapshots.
const EVENTS_PER_SNAPSHOT: usize = 1000;

/// The events that follow a snapshot which this handle wrote for them.
pub(crate) struct Appending<T> {
    chain: EventChain,
    snapshot_size: usize,
    events: usize,
    /// What a load would give now. Events are tried on it, so none is stored that would spoil a load.
    trial: Option<T>,
}

impl Saves {
    /// Like [`Saves::slot`], for a state that records events. Loading replays them.
    pub fn event_slot<T: Replay + DeserializeOwned>(&self, name: &str) -> Result<Slot<T>, Error> {
        let schema = Schema::new().and_then(Schema::with_events);
        let mut slot = Slot::new(self.place(name)?, schema, Some(Schema::decode))?;
        slot.replays = true;
        Ok(slot)
    }
}

impl<T: Replay> Slot<T> {
    /// Makes `events` durable in one write. This is what an event log is built on.
    ///
    /// `state` is the state before these events, and is saved first if a snapshot is due. Apply
    /// the events to it only on `Ok`. After an error they can be appended again, and count once.
    ///
    /// The events are first applied to a copy of the state, and refused if they leave it invalid.
    pub fn append(&mut self, state: &T, events: &[EncodedEvent]) -> Result<(), Error> {
        let trial = self.appending.as_mut().and_then(|open| open.trial.take());
        let trial = self.try_out(trial, state, events);
        let trial = trial.map_err(|error| self.place.error(error))?;
        self.store(state, events)?;
        if let Some(open) = &mut self.appending {
            open.trial = Some(trial);
        }
        Ok(())
    }

    /// Gives the state that a load would find after `events`.
    fn try_out(
        &self,
        trial: Option<T>,
        state: &T,
        events: &[EncodedEvent],
    ) -> Result<T, format::Error> {
        let misopened = || "to record events, open it with `event_slot`".to_owned();
        let decode = self.decode.filter(|_| self.replays);
        let decode = decode.ok_or_else(|| format::Error::Invalid(misopened()))?;
        let reload = || {
            let mut options = self.saves().options();
            (options.codec, options.compress) = (Codec::Binary, false);
            let file = SaveFile::parse(self.schema.encode(state, &options)?.bytes, &options)?;
            Ok::<_, format::Error>(decode(&self.schema, &file)?.state)
        };
        let mut trial = trial.map_or_else(reload, Ok)?;
        for event in events {
            trial.apply(event.decode::<T>()?);
        }
        trial.validate().map_err(format::Error::Invalid)?;
        Ok(trial)
    }

    fn store(&mut self, state: &T, events: &[EncodedEvent]) -> Result<(), Error> {
        if !self.snapshot_is_due() {
            match self.try_append(events) {
                // A snapshot makes room, and tells another writer from a touched or damaged file.
                Err(Error::TooLarge { .. } | Error::Conflict { .. }) => {}
                result => return result,
            }
        }
        let snapshot = self.encode(state, None)?;
        self.save_bytes(&snapshot.bytes)?;
        self.appending = Some(Appending {
            chain: snapshot.chain,
            snapshot_size: snapshot.bytes.len(),
            events: 0,
            trial: None,
        });
        self.try_append(events)
    }

    fn snapshot_is_due(&self) -> bool {
        let open = self.appending.as_ref().zip(self.baseline.as_ref());
        open.is_none_or(|(open, baseline)| {
            open.events >= EVENTS_PER_SNAPSHOT && baseline.head_size() / 2 >= open.snapshot_size
        })
    }

    fn try_append(&mut self, events: &[EncodedEvent]) -> Result<(), Error> {
        let open = self.appending.as_mut().zip(self.baseline.as_mut());
        let (open, baseline) = open.expect("a snapshot is due until this handle has written one");
        let (mut chain, mut bytes) = (open.chain, Vec::new());
        for event in events {
            let framed = chain.frame(event, &mut bytes);
            framed.map_err(|error| self.place.error(error))?;
        }
        let size = baseline.head_size() + bytes.len();
        self.place.check_size(size as u64)?;
        let appended = self.place.append(baseline, &bytes);
        if appended.is_ok() {
            open.chain = chain;
            open.events += events.len();
        } else if baseline.is_in_doubt() {
            // The next snapshot wipes out whatever part of them was written.
            self.appending = None;
        }
        appended
    }
}
