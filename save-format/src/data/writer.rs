//! Writes tagged values, each in its shortest form.

use super::tag::*;
use super::{Fault, MAX_DEPTH};

#[derive(Debug, Default)]
pub(crate) struct Writer {
    pub bytes: Vec<u8>,
    depth: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Container {
    /// Its number is its length.
    List,
    /// Its number is its length.
    Map,
    /// Its number is its shape's.
    Record,
}

/// A container whose contents are being written.
#[derive(Clone, Copy)]
pub(crate) struct Open {
    start: usize,
    guess: usize,
}

impl Writer {
    #[inline]
    pub fn null(&mut self) {
        self.bytes.push(NULL);
    }

    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.bytes.push(if value { TRUE } else { FALSE });
    }

    /// Writes the tag and its payload with one capacity check.
    #[inline(always)]
    fn tagged<const N: usize>(&mut self, tag: u8, payload: [u8; N]) {
        let mut both = [tag; 17];
        both[1..=N].copy_from_slice(&payload);
        self.bytes.extend_from_slice(&both[..=N]);
    }

    #[inline(always)]
    pub fn uint(&mut self, value: u64) {
        if value <= SMALL_INT_LAST.into() {
            return self.bytes.push(value as u8);
        }
        // Widths vary at random, so write a whole word and cut it instead of branching on them.
        let class = u8::from(value > 0xff) + u8::from(value > 0xffff) + u8::from(value >> 32 > 0);
        let end = self.bytes.len() + 1 + (1 << class);
        self.tagged(U8 + class, value.to_le_bytes());
        self.bytes.truncate(end);
    }

    #[inline]
    pub fn int(&mut self, value: i64) {
        if let Ok(value) = u64::try_from(value) {
            self.uint(value);
        } else if let Ok(value) = i8::try_from(value) {
            self.tagged(I8, value.to_le_bytes());
        } else if let Ok(value) = i16::try_from(value) {
            self.tagged(I16, value.to_le_bytes());
        } else if let Ok(value) = i32::try_from(value) {
            self.tagged(I32, value.to_le_bytes());
        } else {
            self.tagged(I64, value.to_le_bytes());
        }
    }

    pub fn wide_uint(&mut self, value: u128) {
        match u64::try_from(value) {
            Ok(value) => self.uint(value),
            Err(_) => self.tagged(U128, value.to_le_bytes()),
        }
    }

    pub fn wide_int(&mut self, value: i128) {
        match (u128::try_from(value), i64::try_from(value)) {
            (Ok(value), _) => self.wide_uint(value),
            (_, Ok(value)) => self.int(value),
            _ => self.tagged(I128, value.to_le_bytes()),
        }
    }

    #[inline]
    pub fn f32(&mut self, value: f32) {
        self.tagged(F32, value.to_le_bytes());
    }

    #[inline]
    pub fn f64(&mut self, value: f64) {
        self.tagged(F64, value.to_le_bytes());
    }

    /// Puts `number` in a tag between `first` and `last` if it fits, and after `long` otherwise.
    #[inline(always)]
    fn numbered(&mut self, first: u8, last: u8, long: u8, number: usize) {
        if number <= usize::from(last - first) {
            self.bytes.push(first + number as u8);
        } else {
            self.long(long, number);
        }
    }

    fn long(&mut self, tag: u8, number: usize) {
        self.bytes.push(tag);
        self.uint(number as u64);
    }

    /// `text` must be UTF-8.
    #[inline]
    pub fn text(&mut self, text: &[u8]) {
        self.numbered(SHORT_TEXT, SHORT_TEXT_LAST, TEXT, text.len());
        self.bytes.extend_from_slice(text);
    }

    pub fn byte_string(&mut self, bytes: &[u8]) {
        self.long(BYTES, bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    /// Writes the text that is the only name in `shape`.
    #[inline]
    pub fn name(&mut self, shape: usize) {
        self.numbered(SHORT_NAME, SHORT_NAME_LAST, NAME, shape);
    }

    /// Turns the value written at `start` into `Some` of it. That takes a tag only where the value
    /// would otherwise read as `None`.
    #[inline]
    pub fn wrap_in_some(&mut self, start: usize) -> Result<(), Fault> {
        if let Some(&(NULL | SOME)) = self.bytes.get(start) {
            // All that follows is a run of `SOME`s and one `NULL`, so its length is its depth.
            if self.depth + self.bytes.len() - start > MAX_DEPTH {
                return Err(Fault::too_deep());
            }
            self.bytes.insert(start, SOME);
        }
        Ok(())
    }

    #[inline(always)]
    fn head(&mut self, container: Container, number: usize) {
        match container {
            Container::List => self.numbered(SHORT_LIST, SHORT_LIST_LAST, LIST, number),
            Container::Record => self.numbered(SHORT_RECORD, SHORT_RECORD_LAST, RECORD, number),
            Container::Map => self.long(MAP, number),
        }
    }

    /// Starts a container with a guess at its number, which [`Writer::close`] corrects.
    #[inline(always)]
    pub fn open(&mut self, container: Container, guess: usize) -> Result<Open, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::too_deep());
        }
        self.depth += 1;
        let start = self.bytes.len();
        self.head(container, guess);
        Ok(Open { start, guess })
    }

    #[inline(always)]
    pub fn close(&mut self, container: Container, open: Open, number: usize) {
        self.depth -= 1;
        if number == open.guess {
            return;
        }
        let (first, last) = match container {
            Container::List => (SHORT_LIST, SHORT_LIST_LAST),
            Container::Record => (SHORT_RECORD, SHORT_RECORD_LAST),
            Container::Map => (0, SMALL_INT_LAST),
        };
        if number.max(open.guess) <= usize::from(last - first) {
            let offset = usize::from(matches!(container, Container::Map));
            self.bytes[open.start + offset] = first + number as u8;
        } else {
            self.replace_head(container, open, number);
        }
    }

    /// Moves the contents, since the new head may be longer or shorter than the guessed one.
    fn replace_head(&mut self, container: Container, open: Open, number: usize) {
        let end = self.bytes.len();
        self.head(container, open.guess);
        let old = self.bytes.len() - end;
        self.bytes.truncate(end);
        self.head(container, number);
        let mut head = [0; 10];
        let new = self.bytes.len() - end;
        head[..new].copy_from_slice(&self.bytes[end..]);
        self.bytes
            .copy_within(open.start + old..end, open.start + new);
        self.bytes[open.start..][..new].copy_from_slice(&head[..new]);
        self.bytes.truncate(end + new - old);
    }
}
