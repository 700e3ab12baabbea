//! Serde types to [`Data`], in one pass.

mod map;

use serde::ser::{self, Serialize};

use super::doubts::{Doubts, is_name, with_name};
use super::shapes::{Prefix, ShapeFinder};
use super::writer::Open;
use super::{Container, Data, Fault, MAX_NESTED_OPTIONS, Writer};
use crate::Error;
use crate::path::Step;
use map::Map;

pub(super) fn encode<T: Serialize + ?Sized>(value: &T) -> Result<(Data, Doubts), Error> {
    let mut encoder = Encoder {
        writer: Writer::default(),
        finder: ShapeFinder::new(),
        options: 0,
        doubts: Doubts::default(),
    };
    value
        .serialize(&mut encoder)
        .map_err(Fault::into_unsavable)?;
    let data = Data::new(encoder.writer.bytes, encoder.finder.shapes.into());
    Ok((data, encoder.doubts))
}

struct Encoder {
    writer: Writer,
    finder: ShapeFinder,
    /// How many `Some`s the current value is inside.
    options: usize,
    doubts: Doubts,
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

    // Serde cannot read a 128-bit integer inside `tag`, `untagged` or `flatten`.
    fn serialize_u128(self, value: u128) -> Result<(), Fault> {
        self.doubts.always = true;
        self.writer.wide_uint(value);
        Ok(())
    }

    fn serialize_i128(self, value: i128) -> Result<(), Fault> {
        self.doubts.always = true;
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
        Map::open(self, length)
    }

    #[inline(always)]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Record<'a>, Fault> {
        Ok(Record {
            open: self.writer.open(Container::Record, 0)?,
            encoder: self,
            names: Prefix::EMPTY,
            owner: with_name(0, name),
        })
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        enum_name: &'static str,
        _: u32,
        name: &'static str,
        length: usize,
    ) -> Result<InVariant<Record<'a>>, Fault> {
        let variant = self.open_variant(name)?;
        let mut record = self.serialize_struct(enum_name, length)?;
        record.owner = with_name(record.owner, name);
        Ok(InVariant(variant, record))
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
    /// Stands for the struct or variant, to tell its fields from their namesakes.
    owner: u64,
}

impl<'a> Record<'a> {
    #[inline(always)]
    fn add<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
        self.names = self.encoder.finder.extend(self.names, name)?;
        if is_name::<T>() {
            self.owner = with_name(self.owner, value);
        }
        value
            .serialize(&mut *self.encoder)
            .map_err(|fault| in_field(fault, name))
    }

    /// A skipped field loads only if it has a default.
    #[inline]
    fn skip(&mut self, name: &'static str) -> Result<(), Fault> {
        let form = with_name(self.owner, name);
        self.encoder.doubts.forms.insert(form);
        Ok(())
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

            $(#[inline(always)]
            fn skip_field(&mut self, $name: &'static str) -> Result<(), Fault> {
                self.skip($name)
            })?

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

            $(#[inline(always)]
            fn skip_field(&mut self, $name: &'static str) -> Result<(), Fault> {
                self.1.skip($name)
            })?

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
