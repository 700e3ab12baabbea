//! What menus show. It reads and checks headers alone.

use std::fmt;

use savekeep_format::{self as format, Header, Save, SaveFile};

use crate::place::Place;
use crate::shelf::Blob;
use crate::storage::SlotName;
use crate::{Entry, Error, Saves};

/// One slot, as a menu shows it. It describes the last snapshot, not any events after it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SlotInfo {
    /// The slot's name.
    pub name: SlotName,
    /// The size of its current save in bytes.
    pub size: u64,
    /// The save's header. For a damaged save, that of the newest revision that has one.
    pub header: Option<Header>,
    /// What the header says about the chances of loading it.
    pub health: Health,
}

/// The state of a slot's current save, judged by its header. It displays as a word or two.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Health {
    /// The header is intact.
    Good,
    /// It is damaged. A load falls back to the newest good copy, if there is one.
    Damaged,
    /// A later release wrote it.
    TooNew,
    /// The storage would not give it up.
    Unreadable(Error),
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Good => "good",
            Self::Damaged => "damaged",
            Self::TooNew => "too new",
            Self::Unreadable(_) => "unreadable",
        })
    }
}

impl Saves {
    /// Every slot that holds a save, by name. A bad slot is listed as such, and hides no other.
    pub fn list(&self) -> Result<Vec<SlotInfo>, Error> {
        Ok(self.places()?.filter_map(|place| place.info()).collect())
    }

    /// The slots that hold a `T`, or may: those of its kind, those of no kind, and those too
    /// damaged to tell. A save above `T`'s version is listed as too new.
    pub fn list_of<T: Save>(&self) -> Result<Vec<SlotInfo>, Error> {
        let mut slots = self.list()?;
        slots.retain_mut(|slot| {
            let Some(header) = &slot.header else {
                return true;
            };
            if header.version > T::VERSION {
                slot.health = Health::TooNew;
            }
            header.kind.is_none() || header.kind.as_deref() == T::KIND
        });
        Ok(slots)
    }

    /// The one of [`Saves::list_of`] that was saved last, for "Continue". Fails if a slot cannot be
    /// read, since that may be the one.
    pub fn most_recent<T: Save>(&self) -> Result<Option<SlotInfo>, Error> {
        let saved_at = |slot: &SlotInfo| slot.header.as_ref().map(|header| header.saved_at);
        let slots = self.list_of::<T>()?;
        for slot in &slots {
            if let Health::Unreadable(error) = &slot.health {
                return Err(error.clone());
            }
        }
        Ok(slots
            .into_iter()
            .filter(|slot| slot.header.is_some())
            .max_by_key(saved_at))
    }

    /// The picture in the slot's current save, without reading its data.
    pub fn thumbnail(&self, slot: &str) -> Result<Option<Vec<u8>>, Error> {
        let place = self.place(slot)?;
        match place.peek_head(SaveFile::peek_thumbnail)? {
            None => Ok(None),
            Some((thumbnail, _)) => thumbnail.map_err(|error| place.error(error)),
        }
    }

    /// The slot's revisions and then its kept copies, each oldest first.
    pub fn history(&self, slot: &str) -> Result<Vec<Entry>, Error> {
        let place = self.place(slot)?;
        let shelf = place.shelf()?;
        let entries = shelf.0.iter().map(|blob| {
            Ok(Entry {
                id: blob.id(),
                reason: blob.reason(),
                size: blob.size,
                header: place.blob_header(blob)?,
            })
        });
        entries.collect()
    }

    /// Where saves lie that no slot name reaches, such as a sync tool's `main (1).sav`.
    pub fn strays(&self) -> Result<Vec<String>, Error> {
        Ok(self.storage.strays()?)
    }
}

type Peek<T> = fn(&[u8], u64) -> Result<T, format::Error>;

/// What was found at the start of a file, and the size of the whole file.
type Peeked<T> = Option<(Result<T, format::Error>, u64)>;

impl Place {
    fn info(&self) -> Option<SlotInfo> {
        let (mut size, mut header) = (0, None);
        let health = match self.peek_head(SaveFile::peek_header).transpose()? {
            Err(error) => Health::Unreadable(error),
            Ok((peeked, head_size)) => {
                size = head_size;
                match peeked {
                    Ok(good) => {
                        header = Some(good);
                        Health::Good
                    }
                    Err(format::Error::TooNew(_)) => Health::TooNew,
                    Err(_) => {
                        header = self.newest_header();
                        Health::Damaged
                    }
                }
            }
        };
        Some(SlotInfo {
            name: self.name.clone(),
            size,
            header,
            health,
        })
    }

    /// The kind of the slot's save or, failing that, of its newest revision.
    pub fn kind(&self) -> Option<String> {
        let header = self.info().and_then(|info| info.header);
        header.or_else(|| self.newest_header())?.kind
    }

    fn newest_header(&self) -> Option<Header> {
        let shelf = self.shelf().ok()?;
        let mut revisions = shelf.revisions().rev();
        revisions.find_map(|blob| self.blob_header(blob).ok()?)
    }

    pub fn blob_header(&self, blob: &Blob) -> Result<Option<Header>, Error> {
        let start = |limit| {
            Ok(self
                .blob_start(blob, limit)?
                .map(|bytes| (bytes, blob.size)))
        };
        let peeked = self.peek(start, SaveFile::peek_header)?;
        Ok(peeked.and_then(|(header, _)| header.ok()))
    }

    fn peek_head<T>(&self, peek: Peek<T>) -> Result<Peeked<T>, Error> {
        let start = |limit| Ok(self.head_start(limit)?.map(|head| (head.bytes, head.size)));
        self.peek(start, peek)
    }

    /// Gives `peek` ever more of a file's start, until it is content or has seen it all.
    fn peek<T>(
        &self,
        start: impl Fn(usize) -> Result<Option<(Vec<u8>, u64)>, Error>,
        peek: Peek<T>,
    ) -> Result<Peeked<T>, Error> {
        let mut limit = 1 << 10;
        while let Some((bytes, size)) = start(limit)? {
            let peeked = peek(&bytes, size);
            let is_all = size <= limit as u64 || limit >= self.saves.size_limit();
            if is_all || !matches!(peeked, Err(format::Error::Damaged(_))) {
                return Ok(Some((peeked, size)));
            }
            limit = limit.saturating_mul(16).min(self.saves.size_limit());
        }
        Ok(None)
    }
}
