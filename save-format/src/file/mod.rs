//! A whole save: a header, a thumbnail, the data, and any events.

mod binary;
mod compress;
mod events;
mod header;
mod json;

use std::sync::Arc;

pub use events::{EncodedEvent, EventChain};
pub use header::Header;

use crate::data::Data;
use crate::error::check_size;
use crate::{Codec, Error, Options, TooNew, Value};

/// The version of the file format.
pub(crate) const FORMAT: u32 = 1;

/// A save that has been read and checked, without the game's types.
#[derive(Debug, Clone)]
pub struct SaveFile {
    bytes: Arc<Vec<u8>>,
    pub(crate) snapshot: Snapshot,
    pub(crate) tail: Tail,
}

/// A state at one moment.
#[derive(Debug, Clone)]
pub(crate) struct Snapshot {
    pub header: Header,
    pub thumbnail: Option<Vec<u8>>,
    pub data: Data,
}

/// What follows the snapshot.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tail {
    pub events: Vec<Data>,
    /// The size of what follows the last good event.
    pub dropped: usize,
}

/// A new save, ready to store.
#[derive(Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The file.
    pub bytes: Vec<u8>,
    /// Frames events to append to it.
    pub chain: EventChain,
}

impl Snapshot {
    /// Writes the file, in the header's codec.
    pub fn write(self, events: &[Data], options: &Options) -> Result<Encoded, Error> {
        let mut encoded = match self.header.codec {
            Codec::Binary => binary::write(self, options),
            Codec::Json => json::write(&self, options.size_limit),
        }?;
        for event in events {
            encoded.chain.frame_data(event, &mut encoded.bytes)?;
        }
        check_size("the save", encoded.bytes.len(), options.size_limit)?;
        Ok(encoded)
    }
}

impl SaveFile {
    /// Reads a save in either codec. Only the size limit in `options` matters.
    pub fn parse(bytes: Vec<u8>, options: &Options) -> Result<Self, Error> {
        check_size("the save", bytes.len(), options.size_limit)?;
        let bytes = Arc::new(bytes);
        let (snapshot, tail) = match codec_of(&bytes)? {
            Codec::Binary => binary::read(&bytes, options.size_limit),
            Codec::Json => json::read(&bytes),
        }?;
        Ok(Self {
            bytes,
            snapshot,
            tail,
        })
    }

    /// Reads and checks only the header, from the `start` of a file of `size` bytes. A start that
    /// is too short reads as damage.
    pub fn peek_header(start: &[u8], size: u64) -> Result<Header, Error> {
        match codec_of(start)? {
            Codec::Binary => binary::read_header(start, size),
            Codec::Json => json::read_header(start, size),
        }
    }

    /// Like [`SaveFile::peek_header`], for the thumbnail.
    pub fn peek_thumbnail(start: &[u8], size: u64) -> Result<Option<Vec<u8>>, Error> {
        match codec_of(start)? {
            Codec::Binary => binary::read_thumbnail(start),
            Codec::Json => json::read_thumbnail(start, size),
        }
    }

    pub(crate) fn is_save(bytes: &[u8]) -> bool {
        bytes.starts_with(binary::MAGIC) || json::has_envelope(bytes)
    }

    pub(crate) fn from_snapshot(
        snapshot: Snapshot,
        events: &[Data],
        options: &Options,
    ) -> Result<Self, Error> {
        let bytes = snapshot.clone().write(events, options)?.bytes;
        Ok(Self {
            bytes: Arc::new(bytes),
            snapshot,
            tail: Tail {
                events: events.to_vec(),
                dropped: 0,
            },
        })
    }

    /// The file, exactly as it was read.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What the save says about itself.
    pub fn header(&self) -> &Header {
        &self.snapshot.header
    }

    /// The picture that the game supplied.
    pub fn thumbnail(&self) -> Option<&[u8]> {
        self.snapshot.thumbnail.as_deref()
    }

    /// The snapshot's data. It is the current state only if there are no events.
    pub fn value(&self) -> Result<Value, Error> {
        self.snapshot.data.decode()
    }

    /// The events recorded since the snapshot, oldest first.
    pub fn events(&self) -> impl ExactSizeIterator<Item = Result<Value, Error>> {
        self.tail.events.iter().map(Data::decode)
    }

    /// How many bytes after the last good event are torn or damaged.
    pub fn dropped_bytes(&self) -> usize {
        self.tail.dropped
    }

    /// The same save, with its good events, in the codec of `options`.
    pub fn convert(&self, options: &Options) -> Result<Self, Error> {
        let mut snapshot = self.snapshot.clone();
        snapshot.header.codec = options.codec;
        Self::from_snapshot(snapshot, &self.tail.events, options)
    }
}

fn codec_of(bytes: &[u8]) -> Result<Codec, Error> {
    // Text starts with a byte-order mark, white space or a brace, or is in UTF-16.
    match bytes.first() {
        None => Err(Error::damaged("the file is empty")),
        Some(b'{' | b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xfe | 0xff) => Ok(Codec::Json),
        Some(_) if bytes.iter().zip(binary::MAGIC).all(|(a, b)| a == b) => Ok(Codec::Binary),
        Some(_) => Err(not_a_save()),
    }
}

fn not_a_save() -> Error {
    Error::damaged("the file is not a Savekeep save")
}

/// Call this only once a checksum has vouched for `format`.
fn check_format(format: u32) -> Result<(), Error> {
    match format {
        FORMAT => Ok(()),
        0 => Err(not_a_save()),
        _ => Err(Error::TooNew(TooNew::Format(format))),
    }
}

fn checksum(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}
