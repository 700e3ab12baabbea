//! Drives a JSON lexer into a [`Writer`]. serde_json's reader will not do: it rounds integers
//! beyond 64 bits, and a game's own feature flags change what it yields.

use std::borrow::Cow;
use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use hifijson::num::LexWrite as _;
use hifijson::str::LexAlloc as _;
use hifijson::{Read as _, SliceLexer};

use super::Marker;
use super::scan::{ends_plain_text, repeated, run};
use crate::Error;
use crate::data::{Container, Data, Fault, MAX_DEPTH, Writer};

pub(crate) struct Parser<'a> {
    text: &'a str,
    lexer: SliceLexer<'a>,
    writer: Writer,
    markers: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            lexer: SliceLexer::new(text.as_bytes()),
            writer: Writer::default(),
            markers: true,
        }
    }

    /// For text that Savekeep had no part in, where no key is reserved.
    pub fn without_markers(mut self) -> Self {
        self.markers = false;
        self
    }

    /// How many bytes have been read.
    pub fn offset(&self) -> usize {
        self.text.len() - self.lexer.as_slice().len()
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        let mut rest = self.lexer.as_slice();
        loop {
            match rest {
                [b'\n', after @ ..] => rest = &after[run(after, |word| word ^ repeated(b' '))..],
                [b' ' | b'\t' | b'\r', after @ ..] => rest = after,
                _ => break,
            }
        }
        self.lexer = SliceLexer::new(rest);
        rest.first().copied()
    }

    /// Reads text that is one value and nothing else.
    pub fn only_value(mut self) -> Result<Data, Error> {
        let data = self.data().map_err(|fault| self.error(fault))?;
        match self.peek() {
            None => Ok(data),
            Some(_) => Err(self.error("expected the end of the text")),
        }
    }

    /// Reads an object as separate values, and stops before a key that `stop` accepts. After an
    /// error, `fields` holds those that came before it.
    pub fn fields(
        &mut self,
        fields: &mut Vec<(String, Data)>,
        stop: impl Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let mut read = || {
            let mut more = self.open(b'{', b'}')?;
            while more {
                let key = String::from_utf8_lossy(&self.key()?).into_owned();
                if stop(&key) {
                    break;
                }
                fields.push((key, self.data()?));
                more = self.more(b'}')?;
            }
            Ok(())
        };
        read().map_err(|fault: Fault| self.error(fault))
    }

    pub fn error(&self, reason: impl Display) -> Error {
        syntax_error(self.text.as_bytes(), self.offset(), reason)
    }

    fn data(&mut self) -> Result<Data, Fault> {
        self.value()?;
        let bytes = std::mem::take(&mut self.writer).bytes;
        Ok(Data::new(bytes, Default::default()))
    }

    #[cold]
    fn expected(&mut self, what: impl Display) -> Fault {
        if self.peek().is_none() {
            return Fault::new(format_args!("the text ends early, before {what}"));
        }
        let (before, rest) = self.text.as_bytes().split_at(self.offset());
        match likely_mistake(before, rest) {
            Some(mistake) => Fault::new(format_args!("expected {what} ({mistake})")),
            None => Fault::new(format_args!("expected {what}")),
        }
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.lexer.take_next().is_some()
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        if self.take(byte) {
            return Ok(());
        }
        Err(self.expected(format_args!("`{}`", byte as char)))
    }

    /// Takes an opening bracket, and says whether anything is inside.
    #[inline]
    fn open(&mut self, open: u8, close: u8) -> Result<bool, Fault> {
        self.expect(open)?;
        Ok(!self.take(close))
    }

    /// Takes a comma or the closing bracket, and says whether more follows.
    #[inline(always)]
    fn more(&mut self, close: u8) -> Result<bool, Fault> {
        if self.take(b',') {
            Ok(true)
        } else if self.take(close) {
            Ok(false)
        } else {
            Err(self.expected(format_args!("`,` or `{}`", close as char)))
        }
    }

    #[inline(always)]
    fn value(&mut self) -> Result<(), Fault> {
        match self.peek() {
            Some(b'{') => return self.object(),
            Some(b'[') => return self.array(),
            Some(b'-' | b'0'..=b'9') => return self.number(),
            Some(b'"') => {
                let text = self.string()?;
                self.writer.text(&text);
            }
            _ if self.lexer.strip_prefix(b"null") => self.writer.null(),
            _ if self.lexer.strip_prefix(b"true") => self.writer.bool(true),
            _ if self.lexer.strip_prefix(b"false") => self.writer.bool(false),
            _ => return Err(self.expected("a value")),
        }
        Ok(())
    }

    /// Gives bytes, since the text as a whole is known to be UTF-8.
    #[inline(always)]
    fn string(&mut self) -> Result<Cow<'a, [u8]>, Fault> {
        self.expect(b'"')?;
        let start = self.lexer.as_slice();
        if let (plain, [b'"', rest @ ..]) = start.split_at(run(start, ends_plain_text)) {
            self.lexer = SliceLexer::new(rest);
            return Ok(plain.into());
        }
        self.escaped_string()
    }

    #[cold]
    fn escaped_string(&mut self) -> Result<Cow<'a, [u8]>, Fault> {
        let unescaped = self.lexer.str_string().map_err(Fault::new)?;
        Ok(unescaped.into_owned().into_bytes().into())
    }

    #[inline(always)]
    fn key(&mut self) -> Result<Cow<'a, [u8]>, Fault> {
        let key = self.string()?;
        self.expect(b':')?;
        Ok(key)
    }

    #[inline(always)]
    fn number(&mut self) -> Result<(), Fault> {
        // Most numbers are short, whole and positive.
        let start = self.lexer.as_slice();
        let (mut length, mut value) = (0, 0);
        while let Some(digit @ b'0'..=b'9') = start.get(length).filter(|_| length < 18) {
            value = value * 10 + u64::from(digit - b'0');
            length += 1;
        }
        let ends = matches!(start.get(length), Some(b',' | b'\n' | b'}' | b']'));
        if !ends || (length > 1 && start[0] == b'0') {
            return self.any_number();
        }
        self.lexer = SliceLexer::new(&start[length..]);
        self.writer.uint(value);
        Ok(())
    }

    fn any_number(&mut self) -> Result<(), Fault> {
        let start = self.offset();
        let (digits, parts) = self.lexer.num_bytes().validated().map_err(Fault::new)?;
        let digits = &self.text[start..][..digits.len()];
        let whole = parts.is_int() && digits != "-0";
        if whole && let Ok(value) = digits.parse() {
            self.writer.wide_int(value);
        } else if whole && let Ok(value) = digits.parse() {
            self.writer.wide_uint(value);
        } else if let Some(value) = digits.parse().ok().filter(|value: &f64| value.is_finite()) {
            self.writer.f64(value);
        } else {
            self.lexer = SliceLexer::new(&self.text.as_bytes()[start..]);
            return Err(Fault::new("the number is too large"));
        }
        Ok(())
    }

    #[inline(never)]
    fn array(&mut self) -> Result<(), Fault> {
        self.list(Container::List, Self::value)
    }

    #[inline(always)]
    fn list(
        &mut self,
        container: Container,
        item: impl Fn(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let open = self.writer.open(container, 0)?;
        let mut length = 0;
        let mut more = self.open(b'[', b']')?;
        while more {
            item(self)?;
            length += 1;
            more = self.more(b']')?;
        }
        self.writer.close(container, open, length);
        Ok(())
    }

    #[inline(never)]
    fn object(&mut self) -> Result<(), Fault> {
        let mut key = None;
        if self.open(b'{', b'}')? {
            let first = self.key()?;
            key = match Marker::in_key(&first).filter(|_| self.markers) {
                None => Some(first),
                Some((marker, 1)) => return self.marker(marker),
                Some(_) => Some(first[1..].to_vec().into()),
            };
        }
        let open = self.writer.open(Container::Map, 0)?;
        let mut length = 0;
        while let Some(name) = key {
            self.writer.text(&name);
            self.value()?;
            length += 1;
            key = self.more(b'}')?.then(|| self.key()).transpose()?;
        }
        self.writer.close(Container::Map, open, length);
        Ok(())
    }

    /// Reads the rest of a marker, after its key.
    #[cold]
    fn marker(&mut self, marker: Marker) -> Result<(), Fault> {
        let misused = |takes: &str| {
            let name = marker.name();
            Fault::new(format!(
                "\"${name}\" is reserved, and takes only {takes} (write \"$${name}\" for a key of \
                 that name)"
            ))
        };
        let text = |parser: &mut Self| parser.string().unwrap_or(b"?"[..].into());
        match marker {
            Marker::Float => match &*text(self) {
                b"NaN" => self.writer.f64(f64::NAN),
                b"inf" => self.writer.f64(f64::INFINITY),
                b"-inf" => self.writer.f64(f64::NEG_INFINITY),
                _ => return Err(misused(r#""NaN", "inf" or "-inf""#)),
            },
            Marker::Bytes => {
                let bytes = BASE64_STANDARD.decode(text(self));
                self.writer
                    .byte_string(&bytes.map_err(|_| misused("base64"))?);
            }
            Marker::Some => self.somes().ok_or_else(|| misused("null or itself"))??,
            Marker::Map if self.peek() != Some(b'[') => return Err(misused("a list of pairs")),
            Marker::Map => self.list(Container::Map, |parser| {
                parser.expect(b'[')?;
                parser.value()?;
                parser.expect(b',')?;
                parser.value()?;
                parser.expect(b']')
            })?,
        }
        if self.take(b'}') {
            return Ok(());
        }
        Err(misused("an object of its own"))
    }

    /// Reads what a `$some` holds: further `$some`s around a null.
    fn somes(&mut self) -> Option<Result<(), Fault>> {
        let mut inner = 0;
        while inner <= MAX_DEPTH && self.take(b'{') {
            self.key().ok().filter(|key| **key == *b"$some")?;
            inner += 1;
        }
        self.peek();
        let closed = self.lexer.strip_prefix(b"null") && (0..inner).all(|_| self.take(b'}'));
        closed.then(|| {
            let start = self.writer.bytes.len();
            self.writer.null();
            (0..=inner).try_for_each(|_| self.writer.wrap_in_some(start))
        })
    }
}

/// Names what people and other programs often write in JSON, and JSON does not allow.
fn likely_mistake(before: &[u8], rest: &[u8]) -> Option<&'static str> {
    let starts = |starts: &[&str]| starts.iter().any(|it| rest.starts_with(it.as_bytes()));
    Some(
        if starts(&["}", "]"]) && before.trim_ascii_end().ends_with(b",") {
            "JSON allows no comma after the last item"
        } else if starts(&["//", "/*", "#"]) {
            "JSON allows no comments"
        } else if starts(&["NaN", "Infinity"]) {
            r#"write {"$float": "NaN"}, or "inf" or "-inf" in its place"#
        } else if starts(&["'", "\u{201c}", "\u{201d}"]) {
            "text goes in straight double quotes"
        } else if starts(&["```"]) {
            "remove the ``` lines"
        } else if starts(&["\u{fffd}", "\0"]) {
            "this is not text"
        } else {
            return None;
        },
    )
}

pub(super) fn syntax_error(text: &[u8], offset: usize, reason: impl Display) -> Error {
    let before = &text[..offset];
    let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
    let last_line = before.rsplit(|byte| *byte == b'\n').next().unwrap_or(&[]);
    let column = String::from_utf8_lossy(last_line).chars().count() + 1;
    Error::Damaged(format!("line {line}, column {column}: {reason}"))
}
