//! Recording events between snapshots.

use savekeep_format::{Encoded, EncodedEvent, EventChain, Replay, Schema};
use serde::de::DeserializeOwned;

use crate::{Error, Saves, Slot};

/// A new snapshot is due after this many events, once they also outweigh the old one. That bounds
/// both the time to load and the share of the writing that goes to snapshots.
const EVENTS_PER_SNAPSHOT: usize = 1000;

/// The events that follow a snapshot which this handle wrote.
pub(crate) struct Appending {
    chain: EventChain,
    snapshot_size: usize,
    events: usize,
}

impl Appending {
    pub fn after(snapshot: &Encoded) -> Self {
        Self {
            chain: snapshot.chain,
            snapshot_size: snapshot.bytes.len(),
            events: 0,
        }
    }
}

impl Saves {
    /// Like [`Saves::slot`], for a state that records events. Loading replays them.
    pub fn event_slot<T: Replay + DeserializeOwned>(&self, name: &str) -> Result<Slot<T>, Error> {
        let schema = Schema::new().and_then(Schema::with_events);
        Slot::new(self.place(name)?, schema, Some(Schema::decode))
    }
}

impl<T: Replay> Slot<T> {
    /// Makes `events` durable in one write. This is what an event log is built on.
    ///
    /// `state` is the state before these events, and is saved first if a snapshot is due. Apply
    /// the events to it only on `Ok`. After an error they can be appended again, and count once.
    pub fn append(&mut self, state: &T, events: &[EncodedEvent]) -> Result<(), Error> {
        if !self.snapshot_is_due() && self.try_append(events)? {
            return Ok(());
        }
        self.save(state)?;
        if self.try_append(events)? {
            return Ok(());
        }
        Err(self.place.too_large())
    }

    /// Whether events have been appended since this handle's last snapshot, or may have been.
    pub fn has_events(&self) -> bool {
        let baseline = self.baseline.as_ref();
        self.appending.as_ref().is_some_and(|open| open.events > 0)
            || baseline.is_some_and(|baseline| baseline.is_in_doubt())
    }

    fn snapshot_is_due(&self) -> bool {
        let open = self.appending.as_ref().zip(self.baseline.as_ref());
        open.is_none_or(|(open, baseline)| {
            open.events >= EVENTS_PER_SNAPSHOT && baseline.head_size() / 2 >= open.snapshot_size
        })
    }

    /// Says whether the events fitted within the size limit, and so were appended.
    fn try_append(&mut self, events: &[EncodedEvent]) -> Result<bool, Error> {
        let Some((open, baseline)) = self.appending.as_mut().zip(self.baseline.as_mut()) else {
            return Ok(false);
        };
        let (mut chain, mut bytes) = (open.chain, Vec::new());
        for event in events {
            let framed = chain.frame(event, &mut bytes);
            framed.map_err(|error| self.place.error(error))?;
        }
        if baseline.head_size() + bytes.len() > self.place.saves.size_limit() {
            return Ok(false);
        }
        let appended = self.place.append(baseline, &bytes);
        if appended.is_ok() {
            open.chain = chain;
            open.events += events.len();
        } else if baseline.is_in_doubt() {
            // The next snapshot wipes out whatever part of them was written.
            self.appending = None;
        }
        appended.map(|()| true)
    }
}
