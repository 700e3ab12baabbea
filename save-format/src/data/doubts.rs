//! Serde writes some values that it cannot read. Reading every save back would find them all, at
//! the price of a load, so release builds do so only when the encoder has a new doubt.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use twox_hash::XxHash3_64;

use super::tag::{SHORT_TEXT, SHORT_TEXT_LAST};
use super::{Cursor, Data, Shape, Token};
use crate::Error;

/// A flattened map's keys can keep changing, so old forms are forgotten beyond this many.
const MAX_PROVEN: usize = 1 << 16;

/// The reasons why a value may not load.
#[derive(Default)]
pub(super) struct Doubts {
    /// No earlier save can vouch for this one.
    pub always: bool,
    /// Hashes of what either always loads or never does: a skipped field, or a set of [`Keys`].
    pub forms: BTreeSet<u64>,
}

/// Checks that data can be read as one type.
#[derive(Debug)]
pub(crate) struct ReadBack {
    read: fn(&Data) -> Result<(), Error>,
    /// The forms that have loaded.
    proven: Mutex<BTreeSet<u64>>,
}

impl ReadBack {
    pub fn new<T: serde::de::DeserializeOwned>() -> Self {
        Self {
            read: |data| data.decode::<T>().map(drop),
            proven: Mutex::default(),
        }
    }

    pub(super) fn check(&self, data: &Data, doubts: Doubts) -> Result<(), Error> {
        let proven = || self.proven.lock().unwrap_or_else(PoisonError::into_inner);
        let doubtful = doubts.always
            || data.shapes.iter().any(repeats_a_name)
            || !doubts.forms.is_subset(&proven());
        if !doubtful && !cfg!(debug_assertions) {
            return Ok(());
        }
        (self.read)(data).map_err(|error| match error {
            Error::Unfit(mut field) => {
                field.reason = format!("it would not load: {}", field.reason);
                Error::Unsavable(field)
            }
            other => other,
        })?;
        let mut proven = proven();
        if proven.len() > MAX_PROVEN {
            proven.clear();
        }
        proven.extend(doubts.forms);
        Ok(())
    }
}

/// As a struct does that has a field named like the tag of the enum around it.
fn repeats_a_name(names: &Shape) -> bool {
    (1..names.len()).any(|index| names[..index].contains(&names[index]))
}

/// The keys of a map that `flatten` or `tag` may have put together, in any order. One may clash
/// with a field, an alias or the tag, or be missing because its field was skipped.
#[derive(Default, Clone, Copy)]
pub(super) struct Keys {
    names: u64,
    /// `flatten` cannot read a key that holds other values.
    compound: bool,
}

impl Keys {
    /// `key` is one encoded value.
    #[inline]
    pub fn add(&mut self, key: &[u8], shapes: &[Shape]) {
        let name = match key {
            // Nearly every key, and `token` would check its UTF-8 again.
            [SHORT_TEXT..=SHORT_TEXT_LAST, name @ ..] => name,
            _ => match Cursor::new(key, shapes).token() {
                Ok(Token::Text(name)) => name.as_bytes(),
                Ok(Token::Bytes(name)) => name,
                Ok(Token::Some | Token::List(_) | Token::Map(_) | Token::Record(_)) => {
                    self.compound = true;
                    return;
                }
                _ => return,
            },
        };
        self.names = self.names.wrapping_add(XxHash3_64::oneshot(name));
    }

    pub fn form(self) -> u64 {
        self.names ^ u64::from(self.compound)
    }
}

/// Serde's derives pass a tag, a variant's name and a flattening struct's field names as a bare
/// `str`, which no field and no collection's key is.
#[inline(always)]
pub(super) fn is_name<T: ?Sized>() -> bool {
    std::any::type_name::<T>() == "str"
}

/// Adds a name to a form. The names of types and fields are constants, so an address will do.
#[inline(always)]
pub(super) fn with_name<T: ?Sized>(form: u64, name: &T) -> u64 {
    let address = std::ptr::from_ref(name).addr() as u64;
    (form.rotate_left(32) ^ address).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
