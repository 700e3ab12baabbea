//! The one data model behind both codecs: tagged values, and a table that holds each set of field
//! names once.
//!
//! Serde types are only ever written to and read from [`Data`]. The binary codec stores it as it
//! is and the JSON codec spells it as text, so the two cannot disagree about a type.

mod access;
mod cursor;
mod de;
mod diff;
mod digest;
mod doubts;
mod entries;
mod fault;
mod find;
mod ser;
mod shapes;
mod tag;
mod unread;
mod walk;
mod writer;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed};

pub(crate) use cursor::{Cursor, Token, widen};
pub(crate) use de::Leftovers;
pub(crate) use doubts::ReadBack;
pub(crate) use fault::Fault;
pub(crate) use shapes::Shape;
pub(crate) use writer::{Container, Writer};

use crate::Error;
use crate::error::check_size;

/// How deep lists and maps may nest, in writing and in reading.
pub(crate) const MAX_DEPTH: usize = 100;

/// `Some` adds no level, but a type can recurse through it alone, so it has a bound of its own.
const MAX_NESTED_OPTIONS: usize = 2 * MAX_DEPTH;

const MAX_TABLE: usize = 16 << 20;

/// One encoded value.
#[derive(Debug, Clone)]
pub(crate) struct Data {
    /// Shared so that a value can lie inside its file without a copy.
    buffer: Arc<Vec<u8>>,
    range: Range<usize>,
    shapes: Arc<[Shape]>,
}

/// A reusable way to deserialize a `T`: a type's own `Deserialize`, or a seed.
pub(crate) trait Reads<T>: Clone + for<'de> DeserializeSeed<'de, Value = T> {}

impl<T, S: Clone + for<'de> DeserializeSeed<'de, Value = T>> Reads<T> for S {}

impl Data {
    pub fn new(bytes: Vec<u8>, shapes: Arc<[Shape]>) -> Self {
        Self {
            range: 0..bytes.len(),
            buffer: Arc::new(bytes),
            shapes,
        }
    }

    pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        Self::encode_checked(value, None)
    }

    /// Encodes `value`, and fails if `read_back` finds that it would not load.
    pub fn encode_checked<T: Serialize + ?Sized>(
        value: &T,
        read_back: Option<&ReadBack>,
    ) -> Result<Self, Error> {
        let (data, doubts) = ser::encode(value)?;
        read_back.map_or(Ok(()), |read_back| read_back.check(&data, doubts))?;
        Ok(data)
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(self.decode_seed(PhantomData)?.0)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.range.clone()]
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(self.bytes(), &self.shapes)
    }

    /// The stored form: the value, the table, and the table's length.
    pub fn pack(self) -> Result<Vec<u8>, Error> {
        let table = shapes::pack(&self.shapes).map_err(Fault::into_unsavable)?;
        check_size("the table of field names", table.len(), MAX_TABLE)?;
        let mut bytes = match Arc::try_unwrap(self.buffer) {
            Ok(whole) if whole.len() == self.range.len() => whole,
            Ok(larger) => larger[self.range].to_vec(),
            Err(shared) => shared[self.range].to_vec(),
        };
        bytes.reserve_exact(table.len() + 4);
        bytes.extend_from_slice(&table);
        bytes.extend_from_slice(&(table.len() as u32).to_le_bytes());
        Ok(bytes)
    }

    /// Reads what [`Data::pack`] wrote at `range`.
    pub fn unpack(buffer: Arc<Vec<u8>>, range: Range<usize>) -> Result<Self, Error> {
        let split = || {
            let (rest, length) = buffer[range.clone()].split_last_chunk()?;
            let length = u32::from_le_bytes(*length) as usize;
            let value = rest.len().checked_sub(length)?;
            let table = Some(&rest[value..]).filter(|table| table.len() <= MAX_TABLE)?;
            Some((value, shapes::unpack(table)?))
        };
        let (value, shapes) =
            split().ok_or_else(|| Error::damaged("the table of field names is malformed"))?;
        Ok(Self {
            range: range.start..range.start + value,
            buffer,
            shapes: shapes.into(),
        })
    }

    pub fn unpack_all(bytes: Vec<u8>) -> Result<Self, Error> {
        let range = 0..bytes.len();
        Self::unpack(Arc::new(bytes), range)
    }
}
