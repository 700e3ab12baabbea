use std::fmt;
use std::marker::PhantomData;
use std::time::SystemTime;

use savekeep_format::{self as format, Decoded, Encoded, Save, SaveFile, Schema};
use serde::de::{DeserializeOwned, DeserializeSeed};

use crate::baseline::Baseline;
use crate::events::Appending;
use crate::place::Place;
use crate::storage::SlotName;
use crate::{EntryId, Error, Notice, Reason, Report, Saves, shelf};

/// A handle on one slot, for states of type `T`.
///
/// It remembers what it last loaded or saved, so that it never silently replaces another writer's
/// save.
pub struct Slot<T> {
    pub(crate) place: Place,
    pub(crate) schema: Schema<T>,
    /// How to read a `T`, unless that takes a seed.
    pub(crate) decode: Option<Decode<T>>,
    /// What `save` continues from.
    pub(crate) baseline: Option<Baseline>,
    load_failed: bool,
    /// Whether a load replays events.
    pub(crate) replays: bool,
    /// Set while events can be appended to the head that this handle wrote.
    pub(crate) appending: Option<Appending<T>>,
    /// Names this handle's copy after a conflict, so that a later one replaces it.
    conflict_tag: Option<String>,
}

type Decode<T> = fn(&Schema<T>, &SaveFile) -> Result<Decoded<T>, format::Error>;

impl Saves {
    /// A handle on the slot `name`. Fails if the name is bad or `T`'s migrations have a gap.
    pub fn slot<T: Save + DeserializeOwned>(&self, name: &str) -> Result<Slot<T>, Error> {
        Slot::new(self.place(name)?, Schema::new(), Some(Schema::decode))
    }

    /// Like [`Saves::slot`], for a state that loads through [`Slot::load_seed`].
    pub fn seeded_slot<T: Save>(&self, name: &str) -> Result<Slot<T>, Error> {
        Slot::new(self.place(name)?, Schema::seeded(), None)
    }
}

impl<T: Save + DeserializeOwned> Slot<T> {
    /// The saved state, or `None` if the slot holds nothing. Notices go to the `log` crate.
    ///
    /// If the save is damaged or badly edited, the newest good copy loads. Loading writes nothing.
    pub fn load(&mut self) -> Result<Option<T>, Error> {
        let (state, report) = self.load_with_report()?;
        for notice in report.notices {
            log::warn!("slot `{}`: {notice}", self.name());
        }
        Ok(state)
    }

    /// Like [`Slot::load`], and returns the notices and the time away.
    pub fn load_with_report(&mut self) -> Result<(Option<T>, Report), Error> {
        self.load_seed(PhantomData)
    }

    /// Loads the state, or starts and saves a new one if the slot is empty or is damaged with no
    /// good copy. The report says which, and where damaged bytes are kept.
    pub fn load_or_start(&mut self, new: impl FnOnce() -> T) -> Result<(T, Report), Error> {
        let (mut baseline, loaded) = self.survey(PhantomData)?;
        let (mut report, damage) = match loaded {
            Ok((Some(state), report)) => {
                self.resume(baseline);
                return Ok((state, report));
            }
            Ok((None, report)) => (report, None),
            Err(Error::Damaged { reason, .. }) => (Report::default(), Some(reason)),
            Err(error) => return Err(error),
        };
        let state = new();
        let encoded = self.encode(&state, None)?;
        let kept = match self.place.replace(&mut baseline, &encoded.bytes) {
            // Another window has just started a game here.
            Err(conflict @ Error::Conflict { .. }) => {
                let (theirs, report) = self.load_with_report()?;
                return Ok((theirs.ok_or(conflict)?, report));
            }
            kept => kept?,
        };
        if let Some((cause, kept_as)) = damage.zip(kept.into_iter().next()) {
            report.notices.push(Notice::StartedOver { cause, kept_as });
        }
        self.resume(baseline);
        Ok((state, report))
    }

    /// Reads a checkpoint or another entry of the history. What `save` continues does not change.
    pub fn load_entry(&self, id: &EntryId) -> Result<T, Error> {
        let decoded = self.schema.decode(&self.place.entry(id)?);
        Ok(decoded.map_err(|error| self.place.error(error))?.state)
    }
}

impl<T: Save> Slot<T> {
    pub(crate) fn new(
        place: Place,
        schema: Result<Schema<T>, format::Error>,
        decode: Option<Decode<T>>,
    ) -> Result<Self, Error> {
        Ok(Self {
            schema: schema.map_err(|error| place.error(error))?,
            place,
            decode,
            baseline: None,
            load_failed: false,
            replays: false,
            appending: None,
            conflict_tag: None,
        })
    }

    /// The slot's name, in lower case.
    pub fn name(&self) -> &SlotName {
        &self.place.name
    }

    /// The store that the slot is in.
    pub fn saves(&self) -> &Saves {
        &self.place.saves
    }

    /// Whether the slot has neither a save nor a history: it was never used, or was deleted.
    pub fn is_vacant(&self) -> Result<bool, Error> {
        self.place.is_vacant()
    }

    /// Like [`Slot::load_with_report`], for a state that needs context to load. The seed may run
    /// more than once.
    pub fn load_seed<S>(&mut self, seed: S) -> Result<(Option<T>, Report), Error>
    where
        S: Clone + for<'de> DeserializeSeed<'de, Value = T>,
    {
        let (baseline, loaded) = self.survey(seed)?;
        loaded.inspect(|_| self.resume(baseline))
    }

    /// Saves `state` durably. It continues what this handle loaded or saved, or fills an empty
    /// slot. If another writer came between, it fails with [`Error::Conflict`].
    pub fn save(&mut self, state: &T) -> Result<(), Error> {
        self.save_bytes(&self.encode(state, None)?.bytes)
    }

    /// Like [`Slot::save`], for a state taken at an earlier `time`, from which the time away counts.
    pub fn save_as_of(&mut self, state: &T, time: SystemTime) -> Result<(), Error> {
        self.save_bytes(&self.encode(state, Some(time))?.bytes)
    }

    /// Replaces the slot's save on purpose: "New game", or "Save over slot 3". It keeps a copy of
    /// what it replaces, and refuses a save that is too new.
    pub fn overwrite(&mut self, state: &T) -> Result<(), Error> {
        let encoded = self.encode(state, None)?;
        let read = |file: &SaveFile| match self.decode {
            Some(decode) => decode(&self.schema, file).map(drop),
            None => Schema::<T>::check(file.header()),
        };
        // Without the seed, a failed load is the only sign that the save does not fit.
        let reason = match self.decode {
            None if self.load_failed => Reason::Unfit,
            _ => Reason::Replaced,
        };
        self.appending = None;
        self.place
            .overwrite(&mut self.baseline, &encoded.bytes, read, |_| Some(reason))?;
        (self.load_failed, self.conflict_tag) = (false, None);
        Ok(())
    }

    /// Removes the save with its history and kept copies. The handle can then start a new game.
    ///
    /// If another writer has saved since this handle loaded or saved, it fails with
    /// [`Error::Conflict`]. [`Saves::delete`] removes whatever is there.
    pub fn delete(&mut self) -> Result<(), Error> {
        match &mut self.baseline {
            Some(baseline) if self.place.head_start(0)?.is_some() => {
                let head = self.place.confirm(baseline)?;
                self.place.delete_if(head.map(|head| head.stamp))
            }
            Some(_) => self.place.delete_if(None),
            None => self.place.delete(),
        }?;
        self.resume(Baseline::new(None));
        Ok(())
    }

    /// Keeps `state` under a name, which follows the rules for slot names, until another takes the
    /// name. Retention never removes it, and the slot's current save does not change.
    pub fn checkpoint(&self, name: &str, state: &T) -> Result<EntryId, Error> {
        let tag = name.parse::<SlotName>()?.to_string();
        let bytes = self.encode(state, None)?.bytes;
        self.place.keep(Reason::Checkpoint, tag, &bytes)
    }

    /// Keeps a state that lost a conflict, in place of this handle's earlier one.
    pub fn keep_conflicted(&mut self, state: &T) -> Result<EntryId, Error> {
        let bytes = self.encode(state, None)?.bytes;
        let new_tag = || shelf::tag(shelf::hash(&bytes));
        let tag = self.conflict_tag.get_or_insert_with(new_tag).clone();
        self.place.keep(Reason::Conflict, tag, &bytes)
    }

    pub(crate) fn encode(&self, state: &T, time: Option<SystemTime>) -> Result<Encoded, Error> {
        let mut options = self.saves().options();
        options.now = time.unwrap_or(options.now);
        let encoded = self.schema.encode(state, &options);
        encoded.map_err(|error| self.place.error(error))
    }

    pub(crate) fn save_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.baseline.is_none() && self.place.head_start(0)?.is_none() {
            self.resume(Baseline::new(None));
        }
        let baseline = self.baseline.as_mut().ok_or_else(|| Error::NotLoaded {
            slot: self.place.name.clone(),
        })?;
        self.appending = None;
        self.place.replace(baseline, bytes).map(drop)
    }

    pub(crate) fn resume(&mut self, baseline: Baseline) {
        self.baseline = Some(baseline);
        self.load_failed = false;
        self.appending = None;
        self.conflict_tag = None;
    }

    /// Loads, and leaves the handle unable to save until the caller resumes from the baseline.
    fn survey<S>(&mut self, seed: S) -> Result<(Baseline, Loaded<T>), Error>
    where
        S: Clone + for<'de> DeserializeSeed<'de, Value = T>,
    {
        (self.baseline, self.appending, self.load_failed) = (None, None, true);
        let read = |file: &SaveFile| self.schema.decode_seed(file, seed.clone());
        let survey = self.place.survey(read)?;
        let (mut baseline, mut report) = (survey.baseline, survey.report);
        let found = match survey.outcome {
            Ok(Some(found)) => found,
            Ok(None) => return Ok((baseline, Ok((None, report)))),
            Err(error) => return Ok((baseline, Err(self.place.error(error)))),
        };

        let (from, to) = (found.file.header().version, T::VERSION);
        let decoded = found.value;
        let mut reason = Reason::Loaded;
        if !decoded.unread.is_empty() {
            report.notices.push(Notice::Unread(decoded.unread));
            reason = Reason::UnreadFields;
        }
        if from < to {
            report.notices.push(Notice::Migrated { from, to });
            reason = Reason::BeforeMigration;
        }
        let repairs = decoded.repairs.into_iter().map(Notice::Repaired);
        report.notices.extend(repairs);
        baseline.keep(found.source, reason);
        Ok((baseline, Ok((Some(decoded.state), report))))
    }
}

type Loaded<T> = Result<(Option<T>, Report), Error>;

impl<T> fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Slot").field(&self.place.name).finish()
    }
}
