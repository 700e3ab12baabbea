//! Recording events between snapshots.

use savekeep_format::{EncodedEvent, EventChain, Replay, Schema};
use serde::de::DeserializeOwned;

use crate::{Error, Saves, Slot};

/// A new snapshot is due after this many events, once they also outweigh the old one. That bounds
/// both the time to load and the share of the writing that goes to snapshots.
const EVENTS_PER_SNAPSHOT: usize = 1000;

/// The events that follow a snapshot which this handle wrote for them.
pub(crate) struct Appending {
    chain: EventChain,
    snapshot_size: usize,
    events: usize,
    /// The size of the head before the last append.
    size_before: usize,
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
    pub fn append(&mut self, state: &T, events: &[EncodedEvent]) -> Result<(), Error> {
        if !self.replays {
            let slot = self.name().clone();
            let reason = "to record events, open it with `event_slot`".into();
            return Err(Error::Invalid { slot, reason });
        }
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
            size_before: snapshot.bytes.len(),
        });
        self.try_append(events)
    }

    /// Reads the state as it was before the last [`Slot::append`], for when its events turn out to
    /// break it. They stay in the slot until the next save or append.
    pub fn before_last_append(&mut self) -> Result<T, Error> {
        let (open, baseline) = (self.appending.take(), self.baseline.as_mut());
        let Some(((open, baseline), decode)) = open.zip(baseline).zip(self.decode) else {
            return Err(self.place.not_found(None));
        };
        let head = self.place.confirm(baseline)?;
        let mut bytes = head.map(|head| head.bytes).unwrap_or_default();
        bytes.truncate(open.size_before);
        let decoded = (self.place.parse(bytes)).and_then(|file| decode(&self.schema, &file));
        Ok(decoded.map_err(|error| self.place.error(error))?.state)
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
        let size = baseline.head_size();
        self.place.check_size((size + bytes.len()) as u64)?;
        let appended = self.place.append(baseline, &bytes);
        if appended.is_ok() {
            (open.chain, open.size_before) = (chain, size);
            open.events += events.len();
        } else if baseline.is_in_doubt() {
            // The next snapshot wipes out whatever part of them was written.
            self.appending = None;
        }
        appended
    }
}
