//! Reads tagged values one token at a time. No length is used before it is checked.

use serde_json::ser::{CompactFormatter, Formatter};

use super::tag::*;
use super::{Fault, MAX_DEPTH, Shape};

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
    pub shapes: &'a [Shape],
    depth: usize,
}

/// A whole scalar, or the start of a container.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Token<'a> {
    Null,
    Bool(bool),
    Uint(u64),
    Int(i64),
    WideUint([u8; 16]),
    WideInt([u8; 16]),
    F32(f32),
    F64(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// One value follows.
    Some,
    /// This many values follow.
    List(usize),
    /// This many keys follow, each with its value.
    Map(usize),
    /// A value follows for each name in the shape with this number.
    Record(usize),
}

// Serde's narrower types refuse a 128-bit integer, however small its value.
impl Token<'_> {
    pub fn unsigned(value: u128) -> Self {
        u64::try_from(value).map_or(Self::WideUint(value.to_le_bytes()), Self::Uint)
    }

    pub fn signed(value: i128) -> Self {
        match u128::try_from(value) {
            Ok(value) => Self::unsigned(value),
            Err(_) => i64::try_from(value).map_or(Self::WideInt(value.to_le_bytes()), Self::Int),
        }
    }
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], shapes: &'a [Shape]) -> Self {
        Self {
            rest: bytes,
            shapes,
            depth: 0,
        }
    }

    /// How many bytes are left. This also serves as the address of the next value.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    pub fn at_number(&self) -> bool {
        matches!(self.peek(), Some(0..=SMALL_INT_LAST | U8..=F64))
    }

    pub fn at_text(&self) -> bool {
        matches!(
            self.peek(),
            Some(SHORT_TEXT..=SHORT_TEXT_LAST | SHORT_NAME..=SHORT_NAME_LAST | TEXT | NAME)
        )
    }

    /// Steps into a container.
    #[inline]
    pub fn enter(&mut self) -> Result<(), Fault> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::too_deep());
        }
        self.depth += 1;
        Ok(())
    }

    #[inline]
    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    // The `try_` readers are the quick paths for a type that knows what comes next. Each takes the
    // next value if it easily can, and otherwise leaves it for `token`.

    #[inline(always)]
    pub fn try_uint(&mut self) -> Option<u64> {
        let (&tag, rest) = self.rest.split_first()?;
        if tag <= SMALL_INT_LAST {
            self.rest = rest;
            return Some(tag.into());
        }
        // Widths vary at random, so mask a whole word instead of branching on them.
        let width = 1 << (U8..=U64).contains(&tag).then(|| tag - U8)?;
        let word = u64::from_le_bytes(*rest.first_chunk()?);
        self.rest = &rest[width..];
        Some(word & (u64::MAX >> (64 - 8 * width)))
    }

    #[inline(always)]
    pub fn try_tagged<const N: usize>(&mut self, tag: u8) -> Option<[u8; N]> {
        let (payload, rest) = self.rest.strip_prefix(&[tag])?.split_first_chunk()?;
        self.rest = rest;
        Some(*payload)
    }

    /// Takes a tag between `first` and `last`, and gives the number in it.
    #[inline(always)]
    pub fn try_short(&mut self, first: u8, last: u8) -> Option<usize> {
        let (tag, rest) = self.rest.split_first()?;
        let number = tag.wrapping_sub(first);
        (number <= last - first).then(|| {
            self.rest = rest;
            number.into()
        })
    }

    /// Takes the start of a record, and gives its shape's number, unchecked.
    #[inline(always)]
    pub fn try_record(&mut self) -> Option<usize> {
        self.try_short(SHORT_RECORD, SHORT_RECORD_LAST)
            .or_else(|| self.try_long(RECORD, Self::number))
    }

    /// Takes the start of a list, and gives its length.
    #[inline(always)]
    pub fn try_list(&mut self) -> Option<usize> {
        self.try_short(SHORT_LIST, SHORT_LIST_LAST)
            .or_else(|| self.try_long(LIST, Self::count))
    }

    fn try_long(&mut self, tag: u8, read: fn(&mut Self) -> Result<usize, Fault>) -> Option<usize> {
        let start = self.rest;
        self.rest = start.strip_prefix(&[tag])?;
        read(self).inspect_err(|_| self.rest = start).ok()
    }

    #[inline]
    fn bytes(&mut self, length: usize) -> Result<&'a [u8], Fault> {
        self.rest.split_off(..length).ok_or_else(cut_short)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (array, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*array)
    }

    #[inline]
    pub fn text(&mut self, length: usize) -> Result<&'a str, Fault> {
        str::from_utf8(self.bytes(length)?).map_err(|_| Fault::malformed("text is not UTF-8"))
    }

    /// Reads an integer that is too near the end for `try_uint`.
    #[cold]
    fn last_uint(&mut self) -> Option<u64> {
        match self.at_number().then(|| self.token())? {
            Ok(Token::Uint(number)) => Some(number),
            _ => None,
        }
    }

    fn number(&mut self) -> Result<usize, Fault> {
        let number = self.try_uint().or_else(|| self.last_uint());
        let number = number.and_then(|number| number.try_into().ok());
        number.ok_or_else(|| Fault::malformed("a length is missing"))
    }

    /// Every value takes a byte or more, so no honest count is above the bytes left.
    fn count(&mut self) -> Result<usize, Fault> {
        let count = self.number()?;
        if count > self.rest.len() {
            return Err(cut_short());
        }
        Ok(count)
    }

    #[inline]
    pub fn shape(&self, number: usize) -> Result<&'a Shape, Fault> {
        let shape = self.shapes.get(number);
        shape.ok_or_else(|| Fault::malformed("a value refers to field names that are not there"))
    }

    #[inline]
    pub fn only_name(&self, shape: usize) -> Result<&'a str, Fault> {
        match &self.shape(shape)?[..] {
            [name] => Ok(name),
            _ => Err(Fault::malformed("a name refers to a set of names")),
        }
    }

    #[inline]
    fn record(&self, shape: usize) -> Result<Token<'a>, Fault> {
        self.shape(shape).map(|_| Token::Record(shape))
    }

    #[inline]
    pub fn token(&mut self) -> Result<Token<'a>, Fault> {
        let [tag] = self.array()?;
        let short = |first: u8| usize::from(tag - first);
        Ok(match tag {
            0..=SMALL_INT_LAST => Token::Uint(tag.into()),
            SHORT_TEXT..=SHORT_TEXT_LAST => Token::Text(self.text(short(SHORT_TEXT))?),
            SHORT_LIST..=SHORT_LIST_LAST => Token::List(short(SHORT_LIST)),
            SHORT_RECORD..=SHORT_RECORD_LAST => self.record(short(SHORT_RECORD))?,
            SHORT_NAME..=SHORT_NAME_LAST => Token::Text(self.only_name(short(SHORT_NAME))?),
            NULL => Token::Null,
            FALSE => Token::Bool(false),
            TRUE => Token::Bool(true),
            SOME if matches!(self.peek(), Some(NULL | SOME)) => Token::Some,
            U8 => Token::Uint(u8::from_le_bytes(self.array()?).into()),
            U16 => Token::Uint(u16::from_le_bytes(self.array()?).into()),
            U32 => Token::Uint(u32::from_le_bytes(self.array()?).into()),
            U64 => Token::Uint(u64::from_le_bytes(self.array()?)),
            U128 => Token::unsigned(u128::from_le_bytes(self.array()?)),
            I8 => Token::Int(i8::from_le_bytes(self.array()?).into()),
            I16 => Token::Int(i16::from_le_bytes(self.array()?).into()),
            I32 => Token::Int(i32::from_le_bytes(self.array()?).into()),
            I64 => Token::Int(i64::from_le_bytes(self.array()?)),
            I128 => Token::signed(i128::from_le_bytes(self.array()?)),
            F32 => Token::F32(f32::from_le_bytes(self.array()?)),
            F64 => Token::F64(f64::from_le_bytes(self.array()?)),
            TEXT => Token::Text(self.number().and_then(|length| self.text(length))?),
            BYTES => Token::Bytes(self.number().and_then(|length| self.bytes(length))?),
            LIST => Token::List(self.count()?),
            MAP => Token::Map(self.count()?),
            RECORD => self.number().and_then(|shape| self.record(shape))?,
            NAME => Token::Text(self.number().and_then(|shape| self.only_name(shape))?),
            _ => return Err(Fault::malformed("a value has an unknown tag")),
        })
    }

    /// Checks that the value just read was the only one.
    pub fn end(&self) -> Result<(), Fault> {
        match self.rest {
            [] => Ok(()),
            _ => Err(Fault::malformed("more follows the value")),
        }
    }

    /// Steps over one whole value.
    pub fn skip(&mut self) -> Result<(), Fault> {
        let values = match self.token()? {
            Token::Some => 1,
            Token::List(length) => length,
            Token::Map(length) => length.saturating_mul(2),
            Token::Record(shape) => self.shapes[shape].len(),
            _ => return Ok(()),
        };
        self.enter()?;
        (0..values).try_for_each(|_| self.skip())?;
        self.leave();
        Ok(())
    }
}

#[cold]
fn cut_short() -> Fault {
    Fault::malformed("a value runs past the end of the data")
}

/// The `f64` that an `f32` stands for: the one with the same shortest decimal form. A field widened
/// from `0.1_f32` is then `0.1` in binary, as it is in JSON.
pub(crate) fn widen(value: f32) -> f64 {
    let by_decimal = || {
        let mut digits = [0; 32];
        let mut unused = &mut digits[..];
        CompactFormatter.write_f32(&mut unused, value).ok()?;
        let length = 32 - unused.len();
        str::from_utf8(&digits[..length]).ok()?.parse::<f64>().ok()
    };
    // The filter is for ±7.038531e-26, whose decimal rounds twice to a neighbour.
    let wide = value.is_finite().then(by_decimal).flatten();
    wide.filter(|wide| *wide as f32 == value)
        .unwrap_or(value.into())
}
