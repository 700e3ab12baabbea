//! [`Data`] to serde types.

use serde::de::value::SeqDeserializer;
use serde::de::{self, Error as _, Unexpected, Visitor};

use super::access::{Entries, Fields, Items, Name, Variant};
use super::tag::*;
use super::{Cursor, Data, Fault, MAX_NESTED_OPTIONS, Reads, Token, widen};
use crate::Error;

/// The signs that a type did not read all of the data.
#[derive(Debug, Default)]
pub(crate) struct Leftovers {
    /// The addresses of the values that the type asked to skip, in the order of the data.
    pub skipped: Vec<usize>,
    /// Serde buffered some values for `flatten`, `tag` or `untagged`, and drops those silently.
    pub buffered: bool,
}

impl Data {
    pub fn decode_seed<T>(&self, seed: impl Reads<T>) -> Result<(T, Leftovers), Error> {
        let mut decoder = Decoder::new(self, true);
        let mut result = decoder.run(seed.clone());
        if result.is_err() && decoder.same_fields.iter().any(Option::is_some) {
            // A hand-written visitor may take only maps, and reading by name gives the true error.
            decoder = Decoder::new(self, false);
            result = decoder.run(seed);
        }
        let fault = match result {
            Ok(value) => return Ok((value, decoder.leftovers)),
            Err(fault) => fault,
        };
        // Malformed data is damage, even if the type gave up before it came to the bad part.
        let mut whole = self.cursor();
        whole.skip().and_then(|()| whole.end())?;
        Err(fault.into_unfit(|| self.path_to(decoder.current)))
    }
}

type FieldNames = &'static [&'static str];

pub(super) struct Decoder<'de> {
    pub cursor: Cursor<'de>,
    /// The address of the value being read, from which an error's path is worked out.
    pub current: usize,
    /// The address of the latest map key. Plain JSON spells number and bool keys as text.
    pub key: usize,
    /// For each shape, the field list of a struct that was found to have exactly its names. Such a
    /// struct can take its values in order. Empty when that shortcut is off.
    same_fields: Vec<Option<FieldNames>>,
    /// How many `Some`s the current value is inside.
    options: usize,
    leftovers: Leftovers,
}

impl<'de> Decoder<'de> {
    fn new(data: &'de Data, shortcut: bool) -> Self {
        Self {
            cursor: data.cursor(),
            current: data.bytes().len(),
            key: usize::MAX,
            same_fields: vec![None; if shortcut { data.shapes.len() } else { 0 }],
            options: 0,
            leftovers: Leftovers::default(),
        }
    }

    fn run<T>(&mut self, seed: impl Reads<T>) -> Result<T, Fault> {
        let value = seed.deserialize(&mut *self)?;
        // A type that swallowed an error halfway through a value has read the rest out of step.
        if self.cursor.remaining() > 0 {
            return Err(Fault::new("the type left part of a value unread"));
        }
        Ok(value)
    }

    /// Runs `read` on the contents of a container whose tag was just taken.
    #[inline(always)]
    pub fn inside<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let container = self.current;
        self.cursor.enter()?;
        let result = read(self);
        self.cursor.leave();
        if result.is_ok() {
            self.current = container;
        }
        result
    }

    #[inline(always)]
    fn list<V: Visitor<'de>>(&mut self, length: usize, visitor: V) -> Result<V::Value, Fault> {
        let container = self.current;
        self.inside(|decoder| {
            let mut items = Items::new(decoder, length);
            let mut result = visitor.visit_seq(&mut items);
            if result.is_ok() && items.left > 0 {
                result = Err(Fault::invalid_length(length, &"fewer values"));
                decoder.current = container;
            }
            result
        })
    }

    fn record<V: Visitor<'de>>(&mut self, shape: usize, visitor: V) -> Result<V::Value, Fault> {
        let names = self.cursor.shape(shape)?;
        self.inside(|decoder| visitor.visit_map(Fields::new(decoder, names)))
    }

    #[inline(always)]
    fn has_fields(&mut self, shape: usize, fields: FieldNames) -> bool {
        match self.same_fields.get(shape) {
            Some(Some(known)) if std::ptr::eq(*known, fields) => true,
            Some(_) => self.compare_fields(shape, fields),
            None => false,
        }
    }

    #[cold]
    fn compare_fields(&mut self, shape: usize, fields: FieldNames) -> bool {
        let same = *self.cursor.shapes[shape] == *fields;
        if same {
            self.same_fields[shape] = Some(fields);
        }
        same
    }

    #[inline]
    fn visit<V: Visitor<'de>>(&mut self, token: Token<'de>, visitor: V) -> Result<V::Value, Fault> {
        match token {
            Token::Null => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Uint(value) => visitor.visit_u64(value),
            Token::Int(value) => visitor.visit_i64(value),
            Token::WideUint(bytes) => visitor.visit_u128(u128::from_le_bytes(bytes)),
            Token::WideInt(bytes) => visitor.visit_i128(i128::from_le_bytes(bytes)),
            Token::F32(value) => visitor.visit_f64(widen(value)),
            Token::F64(value) => visitor.visit_f64(value),
            Token::Text(text) => visitor.visit_borrowed_str(text),
            Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Token::Some => self.inside(|decoder| visitor.visit_some(decoder)),
            Token::List(length) => self.list(length, visitor),
            Token::Map(length) => {
                self.inside(|decoder| visitor.visit_map(Entries::new(decoder, length, false)))
            }
            Token::Record(shape) => self.record(shape, visitor),
        }
    }

    /// The slow path, kept out of line so that the quick ones stay small.
    #[inline(never)]
    fn other<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        let token = self.cursor.token()?;
        self.visit(token, visitor)
    }

    /// The next token for a type that wants a number or a bool.
    #[inline(never)]
    fn scalar(&mut self) -> Result<Token<'de>, Fault> {
        let is_key = self.cursor.remaining() == self.key;
        Ok(match self.cursor.token()? {
            Token::Text(text) if is_key => spelled(text).unwrap_or(Token::Text(text)),
            token => token,
        })
    }

    #[inline(never)]
    fn other_scalar<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        let token = self.scalar()?;
        self.visit(token, visitor)
    }

    /// JavaScript writes 1e20 as an integer, and serde's floats refuse integers beyond 64 bits.
    #[inline(never)]
    fn other_float<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        let token = match self.scalar()? {
            Token::WideUint(bytes) => Token::F64(u128::from_le_bytes(bytes) as f64),
            Token::WideInt(bytes) => Token::F64(i128::from_le_bytes(bytes) as f64),
            token => token,
        };
        self.visit(token, visitor)
    }

    #[inline(never)]
    fn other_list<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        match self.cursor.token()? {
            Token::Bytes(bytes) => de::Deserializer::deserialize_any(
                SeqDeserializer::new(bytes.iter().copied()),
                visitor,
            ),
            token => self.visit(token, visitor),
        }
    }

    #[inline(never)]
    fn other_struct<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        match self.cursor.token()? {
            Token::Map(length) => {
                self.inside(|decoder| visitor.visit_map(Entries::new(decoder, length, true)))
            }
            // Serde would fill the fields by position.
            Token::List(_) => Err(Fault::invalid_type(Unexpected::Seq, &visitor)),
            token => self.visit(token, visitor),
        }
    }

    /// A variant's name, and whether contents follow it.
    #[inline(always)]
    fn variant(&mut self) -> Result<Option<(&'de str, bool)>, Fault> {
        if let Some(shape) = self.cursor.try_short(SHORT_NAME, SHORT_NAME_LAST) {
            return Ok(Some((self.cursor.only_name(shape)?, false)));
        }
        let shape = match self.cursor.try_record() {
            Some(shape) => shape,
            None => return self.variant_as_text(),
        };
        Ok(match &self.cursor.shape(shape)?[..] {
            [name] => Some((name, true)),
            _ => None,
        })
    }

    fn variant_as_text(&mut self) -> Result<Option<(&'de str, bool)>, Fault> {
        let (token, contents) = match self.cursor.token()? {
            Token::Map(1) => (self.cursor.token()?, true),
            token => (token, false),
        };
        Ok(match token {
            Token::Text(name) => Some((name, contents)),
            _ => None,
        })
    }
}

fn spelled(text: &str) -> Option<Token<'static>> {
    None.or_else(|| text.parse().ok().map(Token::signed))
        .or_else(|| text.parse().ok().map(Token::unsigned))
        .or_else(|| text.parse().ok().map(Token::Bool))
        .or_else(|| text.parse().ok().map(Token::F64))
}

/// Whether `T` is the private buffer that serde's derives read `flatten`, `tag` and `untagged`
/// values into. No API tells, so a test pins this to the serde in use.
#[inline(always)]
fn is_serde_buffer<T>() -> bool {
    let name = std::any::type_name::<T>();
    name.starts_with("serde_core::private::") || name.starts_with("serde::private::")
}

macro_rules! forward {
    ($($method:ident($($unused:ty),*))* => $target:ident) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, Fault> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Decoder<'de> {
    type Error = Fault;

    forward!(deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u128() => deserialize_u64);
    forward!(deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128() => deserialize_u64);
    forward!(deserialize_char() deserialize_string() deserialize_identifier() => deserialize_str);
    forward!(deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize) => deserialize_seq);
    forward!(deserialize_bytes() deserialize_byte_buf() deserialize_map() => other);
    forward!(deserialize_unit() deserialize_unit_struct(&'static str) => other);

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.leftovers.buffered |= is_serde_buffer::<V::Value>();
        let token = self.cursor.token()?;
        self.visit(token, visitor)
    }

    #[inline(always)]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.cursor.try_short(FALSE, TRUE) {
            Some(value) => visitor.visit_bool(value == 1),
            None => self.other_scalar(visitor),
        }
    }

    #[inline(always)]
    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.cursor.try_uint() {
            Some(value) => visitor.visit_u64(value),
            None => self.other_scalar(visitor),
        }
    }

    #[inline(always)]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.cursor.try_tagged(F32) {
            Some(bytes) => visitor.visit_f32(f32::from_le_bytes(bytes)),
            None => self.deserialize_f64(visitor),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.cursor.try_tagged(F64) {
            Some(bytes) => visitor.visit_f64(f64::from_le_bytes(bytes)),
            None => self.other_float(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.cursor.try_short(SHORT_TEXT, SHORT_TEXT_LAST) {
            Some(length) => visitor.visit_borrowed_str(self.cursor.text(length)?),
            None => self.other(visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.cursor.try_short(NULL, NULL).is_some() {
            return visitor.visit_none();
        }
        if self.cursor.peek() == Some(SOME) {
            return self.other(visitor);
        }
        if self.options == MAX_NESTED_OPTIONS {
            return Err(Fault::new("the type nests options without end"));
        }
        self.options += 1;
        let result = visitor.visit_some(&mut *self);
        self.options -= 1;
        result
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.cursor.try_list() {
            Some(length) => self.list(length, visitor),
            None => self.other_list(visitor),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: FieldNames,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.cursor.try_record() {
            Some(shape) if self.has_fields(shape, fields) => self.list(fields.len(), visitor),
            Some(shape) => self.record(shape, visitor),
            None => self.other_struct(visitor),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: FieldNames,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.variant()? {
            Some((name, false)) => Name(name).deserialize_enum("", &[], visitor),
            Some((name, true)) => {
                self.inside(|decoder| visitor.visit_enum(Variant { decoder, name }))
            }
            None => Err(Fault::invalid_type(
                Unexpected::Other("a value that names no variant"),
                &visitor,
            )),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.leftovers.skipped.push(self.cursor.remaining());
        self.cursor.skip()?;
        visitor.visit_unit()
    }
}
