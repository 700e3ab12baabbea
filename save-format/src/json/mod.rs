//! JSON text to [`Data`](crate::data::Data) and back.
//!
//! What JSON cannot hold is spelled as an object with one reserved key, a marker. An object whose
//! first key only looks like a marker gets one more `$`.

mod parse;
mod print;
mod scan;

use std::borrow::Cow;

pub(crate) use parse::Parser;
pub(crate) use print::{Printer, Style, preview};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Marker {
    /// `{"$float": "NaN"}`, `"inf"` or `"-inf"`.
    Float,
    /// `{"$some": null}`, for a `Some` that would otherwise read as `None`.
    Some,
    /// `{"$bytes": "base64"}`.
    Bytes,
    /// `{"$map": [[key, value]]}`, where a key is not text.
    Map,
}

impl Marker {
    fn name(self) -> &'static str {
        match self {
            Self::Float => "float",
            Self::Some => "some",
            Self::Bytes => "bytes",
            Self::Map => "map",
        }
    }

    /// The marker that `key` names after its `$`s, and how many of those it has.
    #[inline]
    fn in_key(key: &[u8]) -> Option<(Self, usize)> {
        let dollars = key.iter().take_while(|byte| **byte == b'$').count();
        if dollars == 0 {
            return None;
        }
        let mut markers = [Self::Float, Self::Some, Self::Bytes, Self::Map].into_iter();
        let marker = markers.find(|marker| marker.name().as_bytes() == &key[dollars..])?;
        Some((marker, dollars))
    }
}

/// A file's text, whichever byte-order mark an editor gave it.
pub(crate) struct Text<'a> {
    pub text: Cow<'a, str>,
    /// Some bytes were not text, and now read as U+FFFD.
    lossy: bool,
}

impl<'a> Text<'a> {
    pub fn decode(bytes: &'a [u8]) -> Self {
        let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes);
        Self { text, lossy }
    }

    /// Fails if bytes before `end` were not text.
    pub fn check_up_to(&self, end: usize) -> Result<(), crate::Error> {
        let replaced = || self.text[..end].find(char::REPLACEMENT_CHARACTER);
        match self.lossy.then(replaced).flatten() {
            None => Ok(()),
            Some(offset) => Err(parse::syntax_error(
                self.text.as_bytes(),
                offset,
                "the text is not UTF-8",
            )),
        }
    }
}
