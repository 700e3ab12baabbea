//! Serde types to [`Data`], in one pass.

use serde::ser::{self, Serialize};
use twox_hash::XxHash3_64;

use super::shapes::{Prefix, ShapeFinder};
use super::writer::Open;
use super::{Container, Cursor, Data, Fault, MAX_NESTED_OPTIONS, Writer, walk};
use crate::Error;
use crate::path::Step;

/// Also says whether the value holds something that may not load.
pub(super) fn encode<T: Serialize + ?Sized>(value: &T) -> Result<(Data, bool), Error> {
    let mut encoder = Encoder {
        writer: Writer::default(),
        finder: ShapeFinder::new(),
        options: 0,
        flattened_keys: Vec::new(),
        doubtful: false,
    };
    value
        .serialize(&mut encoder)
        .map_err(Fault::into_unsavable)?;
    let data = Data::new(encoder.writer.bytes, encoder.finder.shapes.into());
    Ok((data, encoder.doubtful))
}

struct Encoder {
    writer: Writer,
    finder: ShapeFinder,
    /// How many `Some`s the current value is inside.
    options: usize,
    /// Hashes of the keys of the open maps that `flatten` may have made.
    flattened_keys: Vec<u64>,
    /// Serde cannot read a 128-bit integer inside `tag` or `flatten`, nor a flattened key that
    /// repeats a field's name.
    doubtful: bool,
}

/// The one-entry record around a variant's contents.
#[derive(Clone, Copy)]
struct Variant {
    name: &'static str,
    open: Open,
    shape: usize,
}

impl Encoder {
    #[inline(always)]
    fn shape_of(&mut self, name: &'static str) -> Result<usize, Fault> {
        let names = self.finder.extend(Prefix::EMPTY, name)?;
        Ok(self.finder.finish(names))
    }

    #[inline(always)]
    fn open_variant(&mut self, name: &'static str) -> Result<Variant, Fault> {
        let shape = self.shape_of(name)?;
        let open = self.writer.open(Container::Record, shape)?;
        Ok(Variant { name, open, shape })
    }

    #[inline(always)]
    fn close_variant(&mut self, variant: Variant) {
        self.writer
            .close(Container::Record, variant.open, variant.shape);
    }
}

#[cold]
fn in_field(fault: Fault, name: &'static str) -> Fault {
    fault.inside(Step::Name(name.into()))
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $write:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Result<(), Fault> {
            self.writer.$write(value.into());
            Ok(())
        }
    )*};
}

impl<'a> ser::Serializer for &'a mut Encoder {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = List<'a>;
    type SerializeTuple = List<'a>;
    type SerializeTupleStruct = List<'a>;
    type SerializeTupleVariant = InVariant<List<'a>>;
    type SerializeMap = Map<'a>;
    type SerializeStruct = Record<'a>;
    type SerializeStructVariant = InVariant<Record<'a>>;

    scalars! {
        serialize_bool(bool) => bool,
        serialize_u8(u8) => uint,
        serialize_u16(u16) => uint,
        serialize_u32(u32) => uint,
        serialize_u64(u64) => uint,
        serialize_i8(i8) => int,
        serialize_i16(i16) => int,
        serialize_i32(i32) => int,
        serialize_i64(i64) => int,
        serialize_f32(f32) => f32,
        serialize_f64(f64) => f64,
        serialize_bytes(&[u8]) => byte_string,
    }

    fn serialize_u128(self, value: u128) -> Result<(), Fault> {
        self.doubtful = true;
        self.writer.wide_uint(value);
        Ok(())
    }

    fn serialize_i128(self, value: i128) -> Result<(), Fault> {
        self.doubtful = true;
        self.writer.wide_int(value);
        Ok(())
    }

    #[inline]
    fn serialize_char(self, value: char) -> Result<(), Fault> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<(), Fault> {
        self.writer.text(value.as_bytes());
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Fault> {
        self.writer.null();
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Fault> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Fault> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        if self.options == MAX_NESTED_OPTIONS {
            return Err(Fault::too_deep());
        }
        let start = self.writer.bytes.len();
        self.options += 1;
        value.serialize(&mut *self)?;
        self.options -= 1;
        self.writer.wrap_in_some(start)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
    ) -> Result<(), Fault> {
        let shape = self.shape_of(name)?;
        self.writer.name(shape);
        Ok(())
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        let variant = self.open_variant(name)?;
        value
            .serialize(&mut *self)
            .map_err(|fault| in_field(fault, name))?;
        self.close_variant(variant);
        Ok(())
    }

    #[inline(always)]
    fn serialize_seq(self, length: Option<usize>) -> Result<List<'a>, Fault> {
        Ok(List {
            open: self.writer.open(Container::List, length.unwrap_or(0))?,
            encoder: self,
            length: 0,
        })
    }

    #[inline(always)]
    fn serialize_tuple(self, length: usize) -> Result<List<'a>, Fault> {
        self.serialize_seq(Some(length))
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Result<List<'a>, Fault> {
        self.serialize_seq(Some(length))
    }

    #[inline(always)]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        length: usize,
    ) -> Result<InVariant<List<'a>>, Fault> {
        let variant = self.open_variant(name)?;
        Ok(InVariant(variant, self.serialize_seq(Some(length))?))
    }

    #[inline]
    fn serialize_map(self, length: Option<usize>) -> Result<Map<'a>, Fault> {
        Ok(Map {
            open: self.writer.open(Container::Map, length.unwrap_or(0))?,
            flattened: length.is_none(),
            encoder: self,
            length: 0,
            key: 0..0,
        })
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Record<'a>, Fault> {
        Ok(Record {
            open: self.writer.open(Container::Record, 0)?,
            encoder: self,
            names: Prefix::EMPTY,
        })
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        length: usize,
    ) -> Result<InVariant<Record<'a>>, Fault> {
        let variant = self.open_variant(name)?;
        Ok(InVariant(variant, self.serialize_struct(name, length)?))
    }
}

struct List<'a> {
    encoder: &'a mut Encoder,
    open: Open,
    length: usize,
}

impl<'a> List<'a> {
    #[inline(always)]
    fn add<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        value
            .serialize(&mut *self.encoder)
            .map_err(|fault| fault.inside(Step::Index(self.length)))?;
        self.length += 1;
        Ok(())
    }

    #[inline(always)]
    fn close(self) -> &'a mut Encoder {
        self.encoder
            .writer
            .close(Container::List, self.open, self.length);
        self.encoder
    }
}

struct Record<'a> {
    encoder: &'a mut Encoder,
    open: Open,
    names: Prefix,
}

impl<'a> Record<'a> {
    #[inline(always)]
    fn add<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
        self.names = self.encoder.finder.extend(self.names, name)?;
        value
            .serialize(&mut *self.encoder)
            .map_err(|fault| in_field(fault, name))
    }

    #[inline(always)]
    fn close(self) -> &'a mut Encoder {
        let shape = self.encoder.finder.finish(self.names);
        self.encoder
            .writer
            .close(Container::Record, self.open, shape);
        self.encoder
    }
}

struct InVariant<C>(Variant, C);

/// Serde has a trait for each flavour of list and record. All of them add values and then close.
macro_rules! compounds {
    ($($trait:ident::$add:ident($($name:ident)?) for $contents:ident,)*) => {$(
        impl ser::$trait for $contents<'_> {
            type Ok = ();
            type Error = Fault;

            #[inline(always)]
            fn $add<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                self.add($($name,)? value)
            }

            #[inline(always)]
            fn end(self) -> Result<(), Fault> {
                self.close();
                Ok(())
            }
        }
    )*};
    (variants: $($trait:ident($($name:ident)?) for $contents:ident,)*) => {$(
        impl ser::$trait for InVariant<$contents<'_>> {
            type Ok = ();
            type Error = Fault;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                self.1.add($($name,)? value).map_err(|fault| in_field(fault, self.0.name))
            }

            #[inline(always)]
            fn end(self) -> Result<(), Fault> {
                self.1.close().close_variant(self.0);
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element() for List,
    SerializeTuple::serialize_element() for List,
    SerializeTupleStruct::serialize_field() for List,
    SerializeStruct::serialize_field(name) for Record,
}

compounds! {
    variants:
    SerializeTupleVariant() for List,
    SerializeStructVariant(name) for Record,
}

struct Map<'a> {
    encoder: &'a mut Encoder,
    open: Open,
    length: usize,
    /// Where the latest key is in the output.
    key: std::ops::Range<usize>,
    /// `flatten` writes a map of unknown length.
    flattened: bool,
}

impl Map<'_> {
    #[cold]
    fn under_key(&self, fault: Fault) -> Fault {
        let key = &self.encoder.writer.bytes[self.key.clone()];
        match walk::key_step(&mut Cursor::new(key, &self.encoder.finder.shapes)) {
            Ok(step) => fault.inside(step.into_owned()),
            Err(_) => fault,
        }
    }
}

impl ser::SerializeMap for Map<'_> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        let start = self.encoder.writer.bytes.len();
        key.serialize(&mut *self.encoder)?;
        self.key = start..self.encoder.writer.bytes.len();
        self.length += 1;
        if self.flattened {
            let hash = XxHash3_64::oneshot(&self.encoder.writer.bytes[start..]);
            self.encoder.flattened_keys.push(hash);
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
        if self.flattened {
            let keys = &mut self.encoder.flattened_keys;
            let first = keys.len() - self.length;
            keys[first..].sort_unstable();
            self.encoder.doubtful |= keys[first..].windows(2).any(|pair| pair[0] == pair[1]);
            keys.truncate(first);
        }
        self.encoder
            .writer
            .close(Container::Map, self.open, self.length);
        Ok(())
    }
}

#[test]
fn only_what_serde_may_lose_makes_a_release_build_read_back() {
    #[derive(serde::Serialize)]
    struct Flat {
        gold: u64,
        #[serde(flatten)]
        rest: std::collections::BTreeMap<&'static str, u8>,
    }
    let flat = |key| Flat {
        gold: u64::MAX,
        rest: [(key, 1)].into(),
    };
    assert!(!encode(&[flat("mana"), flat("mana")]).unwrap().1);
    assert!(encode(&flat("gold")).unwrap().1);
    assert!(encode(&1_u128).unwrap().1 && encode(&1_i128).unwrap().1);
}
