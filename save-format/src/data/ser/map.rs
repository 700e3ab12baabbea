//! Writes a map, which is also what serde makes of a struct with a flattened field.

use serde::ser::{Serialize, SerializeMap};

use super::Encoder;
use crate::data::doubts::{Keys, is_name, with_name};
use crate::data::writer::Open;
use crate::data::{Container, Cursor, Fault, walk};

pub(super) struct Map<'a> {
    encoder: &'a mut Encoder,
    open: Open,
    length: usize,
    /// Where the latest key is in the output.
    key: std::ops::Range<usize>,
    /// `None` for a collection's own map, which needs no watching.
    keys: Option<Keys>,
    /// Stands for the variant, if the map has a tag.
    owner: u64,
}

impl<'a> Map<'a> {
    #[inline]
    pub fn open(encoder: &'a mut Encoder, length: Option<usize>) -> Result<Self, Fault> {
        Ok(Self {
            open: encoder.writer.open(Container::Map, length.unwrap_or(0))?,
            encoder,
            length: 0,
            key: 0..0,
            // `flatten` writes a map of unknown length.
            keys: length.is_none().then(Keys::default),
            owner: 0,
        })
    }

    #[cold]
    fn under_key(&self, fault: Fault) -> Fault {
        let key = &self.encoder.writer.bytes[self.key.clone()];
        match walk::key_step(&mut Cursor::new(key, &self.encoder.finder.shapes)) {
            Ok(step) => fault.inside(step.into_owned()),
            Err(_) => fault,
        }
    }
}

impl SerializeMap for Map<'_> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_entry<K, V>(&mut self, key: &K, value: &V) -> Result<(), Fault>
    where
        K: Serialize + ?Sized,
        V: Serialize + ?Sized,
    {
        if is_name::<K>() && is_name::<V>() {
            self.keys.get_or_insert_default();
            self.owner = with_name(self.owner, value);
        }
        self.serialize_key(key)?;
        self.serialize_value(value)
    }

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        let start = self.encoder.writer.bytes.len();
        key.serialize(&mut *self.encoder)?;
        self.key = start..self.encoder.writer.bytes.len();
        self.length += 1;
        if let Some(keys) = &mut self.keys {
            let Encoder { writer, finder, .. } = &self.encoder;
            keys.add(&writer.bytes[start..], &finder.shapes);
        }
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        value
            .serialize(&mut *self.encoder)
            .map_err(|fault| self.under_key(fault))
    }

    #[inline]
    fn end(self) -> Result<(), Fault> {
        if let Some(keys) = self.keys {
            self.encoder.doubts.forms.insert(keys.form() ^ self.owner);
        }
        self.encoder
            .writer
            .close(Container::Map, self.open, self.length);
        Ok(())
    }
}
