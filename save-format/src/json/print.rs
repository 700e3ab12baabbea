//! Spells [`Data`] as JSON. serde_json writes the strings and numbers.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::Marker;
use crate::Error;
use crate::data::{Cursor, Data, Fault, Shape, Token, widen};
use crate::error::check_size;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Style {
    pub indented: bool,
    /// Writes number keys as text and bytes as lists, as other programs expect. Serde cannot read
    /// those back inside `tag` or `flatten`, so saves use markers instead.
    pub plain: bool,
}

impl Style {
    pub const LINE: Self = Self {
        indented: false,
        plain: false,
    };
    pub const DOCUMENT: Self = Self {
        indented: true,
        plain: false,
    };
}

pub(crate) struct Printer {
    pub out: Vec<u8>,
    style: Style,
    limit: usize,
    level: usize,
    /// Checks all of a map's keys before choosing its spelling. That takes a pass for each level of
    /// nesting, so the first key decides until a map turns out to mix sorts of key.
    careful: bool,
}

/// The start of the value at `cursor`, for a path or a message.
pub(crate) fn preview(mut cursor: Cursor<'_>) -> String {
    let mut printer = Printer::new(Style::LINE, 200);
    if printer.whole(&mut cursor).is_err() {
        printer.out.extend_from_slice(b"...");
    }
    String::from_utf8_lossy_owned(printer.out)
}

/// Each shape's keys, quoted on first use.
#[derive(Default)]
struct Keys(Vec<Vec<Vec<u8>>>);

impl Printer {
    pub fn new(style: Style, limit: usize) -> Self {
        Self {
            out: Vec::new(),
            style,
            limit,
            level: 0,
            careful: false,
        }
    }

    pub fn data(&mut self, data: &Data) -> Result<(), Error> {
        let mut cursor = data.cursor();
        let printed = self.whole(&mut cursor).and_then(|()| cursor.end());
        check_size("the JSON text", self.out.len(), self.limit)?;
        Ok(printed?)
    }

    fn whole(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Fault> {
        let (start, level, careful) = (self.out.len(), self.level, self.careful);
        let again = cursor.clone();
        let printed = self.value(cursor, &mut Keys::default());
        if self.careful == careful {
            return printed;
        }
        self.out.truncate(start);
        (self.level, *cursor) = (level, again);
        self.value(cursor, &mut Keys::default())
    }

    /// Writes an object whose values are separate.
    pub fn fields<'a>(
        &mut self,
        fields: impl IntoIterator<Item = (&'a str, &'a Data)>,
    ) -> Result<(), Error> {
        self.open(b'{');
        let mut length = 0;
        for (key, data) in fields {
            self.separate(length);
            self.scalar(key);
            self.colon();
            self.data(data)?;
            length += 1;
        }
        self.close(b'}', length);
        Ok(())
    }

    pub fn into_text(self) -> String {
        String::from_utf8(self.out).expect("only text was printed")
    }

    #[inline]
    fn scalar(&mut self, value: impl Serialize) {
        serde_json::to_writer(&mut self.out, &value).expect("scalars always print to memory");
    }

    #[inline]
    fn newline(&mut self) {
        if self.style.indented {
            // One fixed-size copy, cut back, is much quicker than a copy of varying size.
            const START: &[u8; 32] = b"\n                               ";
            let end = self.out.len() + 1 + 2 * self.level;
            self.out.extend_from_slice(START);
            self.out.resize(end, b' ');
        }
    }

    #[inline]
    fn space(&mut self) {
        if self.style.indented {
            self.out.push(b' ');
        }
    }

    #[inline]
    fn colon(&mut self) {
        self.out.push(b':');
        self.space();
    }

    #[inline]
    fn open(&mut self, bracket: u8) {
        self.out.push(bracket);
        self.level += 1;
    }

    #[inline]
    fn separate(&mut self, index: usize) {
        if index > 0 {
            self.out.push(b',');
        }
        self.newline();
    }

    #[inline]
    fn close(&mut self, bracket: u8, length: usize) {
        self.level -= 1;
        if length > 0 {
            self.newline();
        }
        self.out.push(bracket);
    }

    fn marker(
        &mut self,
        marker: Marker,
        contents: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.out.push(b'{');
        self.scalar(format_args!("${}", marker.name()));
        self.colon();
        contents(self)?;
        self.out.push(b'}');
        Ok(())
    }

    fn text_marker(&mut self, marker: Marker, text: &str) -> Result<(), Fault> {
        self.marker(marker, |printer| {
            printer.scalar(text);
            Ok(())
        })
    }

    fn value(&mut self, cursor: &mut Cursor<'_>, keys: &mut Keys) -> Result<(), Fault> {
        if self.out.len() > self.limit {
            return Err(Fault::new("the text is too long"));
        }
        match cursor.token()? {
            Token::Null => self.scalar(()),
            Token::Bool(value) => self.scalar(value),
            Token::Uint(value) => self.scalar(value),
            Token::Int(value) => self.scalar(value),
            Token::WideUint(bytes) => self.scalar(u128::from_le_bytes(bytes)),
            Token::WideInt(bytes) => self.scalar(i128::from_le_bytes(bytes)),
            // In this range an `f32` prints as its widened value would, only sooner.
            Token::F32(value) if value == 0.0 || (1e-4..1e9).contains(&value.abs()) => {
                self.scalar(value);
            }
            Token::F32(value) => self.float(widen(value))?,
            Token::F64(value) => self.float(value)?,
            Token::Text(text) => self.scalar(text),
            Token::Bytes(bytes) if self.style.plain => self.scalar(bytes),
            Token::Bytes(bytes) => {
                self.text_marker(Marker::Bytes, &BASE64_STANDARD.encode(bytes))?
            }
            container => {
                cursor.enter()?;
                match container {
                    Token::List(length) => self.list(length, cursor, keys)?,
                    Token::Map(length) => self.map(length, cursor, keys)?,
                    Token::Record(shape) => self.record(shape, cursor, keys)?,
                    _ => self.marker(Marker::Some, |printer| printer.value(cursor, keys))?,
                }
                cursor.leave();
            }
        }
        Ok(())
    }

    fn float(&mut self, value: f64) -> Result<(), Fault> {
        if !value.is_finite() {
            return self.text_marker(Marker::Float, &value.to_string());
        }
        self.scalar(value);
        Ok(())
    }

    fn list(
        &mut self,
        length: usize,
        cursor: &mut Cursor<'_>,
        keys: &mut Keys,
    ) -> Result<(), Fault> {
        // A position or a row of tiles reads best on one line.
        if cursor.at_number() {
            return self.row(length, cursor, keys);
        }
        self.open(b'[');
        for index in 0..length {
            self.separate(index);
            self.value(cursor, keys)?;
        }
        self.close(b']', length);
        Ok(())
    }

    fn row(
        &mut self,
        length: usize,
        cursor: &mut Cursor<'_>,
        keys: &mut Keys,
    ) -> Result<(), Fault> {
        self.out.push(b'[');
        for index in 0..length {
            if index > 0 {
                self.out.push(b',');
                self.space();
            }
            self.value(cursor, keys)?;
        }
        self.out.push(b']');
        Ok(())
    }

    fn record(
        &mut self,
        shape: usize,
        cursor: &mut Cursor<'_>,
        keys: &mut Keys,
    ) -> Result<(), Fault> {
        let names = &cursor.shapes[shape];
        if keys.0.len() <= shape {
            keys.0.resize(shape + 1, Vec::new());
        }
        if keys.0[shape].is_empty() {
            keys.0[shape] = self.quote(names);
        }
        self.open(b'{');
        for index in 0..names.len() {
            self.separate(index);
            self.out.extend_from_slice(&keys.0[shape][index]);
            self.value(cursor, keys)?;
        }
        self.close(b'}', names.len());
        Ok(())
    }

    #[cold]
    fn quote(&mut self, names: &Shape) -> Vec<Vec<u8>> {
        let quoted = names.iter().enumerate().map(|(index, name)| {
            let start = self.out.len();
            self.key(index, name);
            self.out.split_off(start)
        });
        quoted.collect()
    }

    fn key(&mut self, index: usize, key: &str) {
        if index == 0 && Marker::in_key(key.as_bytes()).is_some() {
            self.scalar(format_args!("${key}"));
        } else {
            self.scalar(key);
        }
        self.colon();
    }

    /// Writes an object, or pairs if it has a key that an object cannot have.
    fn map(
        &mut self,
        length: usize,
        cursor: &mut Cursor<'_>,
        keys: &mut Keys,
    ) -> Result<(), Fault> {
        let checked = if self.careful { length } else { length.min(1) };
        if !self.keys_fit_an_object(checked, cursor.clone())? {
            return self.marker(Marker::Map, |printer| {
                printer.open(b'[');
                for index in 0..length {
                    printer.separate(index);
                    printer.row(2, cursor, keys)?;
                }
                printer.close(b']', length);
                Ok(())
            });
        }
        self.open(b'{');
        for index in 0..length {
            self.separate(index);
            if cursor.at_text()
                && let Token::Text(key) = cursor.token()?
            {
                self.key(index, key);
            } else if self.keys_fit_an_object(1, cursor.clone())? {
                self.out.push(b'"');
                self.value(cursor, keys)?;
                self.out.push(b'"');
                self.colon();
            } else {
                self.careful = true;
                return Err(Fault::new("a map mixes sorts of key"));
            }
            self.value(cursor, keys)?;
        }
        self.close(b'}', length);
        Ok(())
    }

    fn keys_fit_an_object(&self, length: usize, mut cursor: Cursor<'_>) -> Result<bool, Fault> {
        for index in 0..length {
            if index > 0 {
                cursor.skip()?;
            }
            match cursor.token()? {
                Token::Text(_) => {}
                Token::Bool(_)
                | Token::Uint(_)
                | Token::Int(_)
                | Token::WideUint(_)
                | Token::WideInt(_)
                    if self.style.plain => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}
