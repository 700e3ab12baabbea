//! The views of a container that the decoder hands to a type's visitor.

use std::borrow::Cow;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::Fault;
use super::de::Decoder;

impl<'de> Decoder<'de> {
    /// Notes that the next value is the one being read.
    #[inline(always)]
    fn at_next(&mut self) -> &mut Self {
        self.current = self.cursor.remaining();
        self
    }
}

pub(super) struct Items<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    list: usize,
    pub left: usize,
}

impl<'a, 'de> Items<'a, 'de> {
    #[inline(always)]
    pub fn new(decoder: &'a mut Decoder<'de>, length: usize) -> Self {
        Self {
            list: decoder.current,
            decoder,
            left: length,
        }
    }
}

// On the reference, because serde's own impl for references does not always inline.
impl<'de> de::SeqAccess<'de> for &mut Items<'_, 'de> {
    type Error = Fault;

    #[inline(always)]
    fn next_element<T: de::Deserialize<'de>>(&mut self) -> Result<Option<T>, Fault> {
        self.next_element_seed(std::marker::PhantomData)
    }

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        if self.left == 0 {
            self.decoder.current = self.list;
            return Ok(None);
        }
        self.left -= 1;
        seed.deserialize(self.decoder.at_next()).map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// A record's values, under the names in its shape.
pub(super) struct Fields<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    record: usize,
    names: std::slice::Iter<'de, Cow<'static, str>>,
}

impl<'a, 'de> Fields<'a, 'de> {
    #[inline]
    pub fn new(decoder: &'a mut Decoder<'de>, names: &'de [Cow<'static, str>]) -> Self {
        Self {
            record: decoder.current,
            decoder,
            names: names.iter(),
        }
    }
}

impl<'de> de::MapAccess<'de> for Fields<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.decoder.current = self.record;
        let name = self.names.next();
        name.map(|name| seed.deserialize(Name(name))).transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self.decoder.at_next())
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.names.len())
    }
}

/// A map's keys and values.
pub(super) struct Entries<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    map: usize,
    left: usize,
    /// A struct is reading, and would take a number as a field's position.
    only_names: bool,
}

impl<'a, 'de> Entries<'a, 'de> {
    #[inline]
    pub fn new(decoder: &'a mut Decoder<'de>, length: usize, only_names: bool) -> Self {
        Self {
            map: decoder.current,
            decoder,
            left: length,
            only_names,
        }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.decoder.current = self.map;
        if self.left == 0 {
            return Ok(None);
        }
        if self.only_names && !self.decoder.cursor.at_text() {
            return Err(Fault::new("a key is not a field name"));
        }
        self.left -= 1;
        self.decoder.key = self.decoder.cursor.remaining();
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self.decoder.at_next())
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// A variant that has contents.
pub(super) struct Variant<'a, 'de> {
    pub decoder: &'a mut Decoder<'de>,
    pub name: &'de str,
}

impl<'a, 'de> de::EnumAccess<'de> for Variant<'a, 'de> {
    type Error = Fault;
    type Variant = &'a mut Decoder<'de>;

    #[inline(always)]
    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), Fault> {
        Ok((seed.deserialize(Name(self.name))?, self.decoder.at_next()))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Decoder<'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        de::Deserialize::deserialize(self)
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_struct("", fields, visitor)
    }
}

/// A name from the table, read as text or as a variant without contents.
pub(super) struct Name<'de>(pub &'de str);

impl<'de> Deserializer<'de> for Name<'de> {
    type Error = Fault;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(BorrowedStrDeserializer::new(self.0))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
