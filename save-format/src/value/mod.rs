//! [`Value`]: any saved data, without its type.

mod serde_impls;

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::data::{Data, widen};
use crate::json::{Printer, Style};

/// Any saved data, without its type: for migrations, tools, and fields that carry what the game
/// does not know, such as a disabled mod's data.
///
/// A struct is a [`Map`](Value::Map) of its fields. An enum variant is its name as a
/// [`String`](Value::String), or a map from its name to its contents.
///
/// ```
/// use savekeep_format::Value;
///
/// let mut player = Value::of(&std::collections::BTreeMap::from([("coins", 50)]))?;
/// let coins = player.remove("coins").unwrap_or_default();
/// player.insert("gold", coins);
/// assert_eq!(player["gold"].as_u64(), Some(50));
/// assert_eq!(player.to_string(), r#"{"gold":50}"#);
/// # Ok::<(), savekeep_format::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub enum Value {
    /// `None`, `()` or a unit struct.
    #[default]
    Null,
    /// A `bool`.
    Bool(bool),
    /// Any integer up to `i128::MAX`.
    Int(i128),
    /// An integer above `i128::MAX`.
    HugeInt(u128),
    /// An `f64`, or an `f32` by its shortest decimal form. NaN equals NaN, and `0.0` is not `-0.0`.
    Float(f64),
    /// Text or a `char`.
    String(String),
    /// A byte string, as `serde_bytes` writes.
    Bytes(Vec<u8>),
    /// A `Some` around `Null` or around another such `Some`. Any other `Some(x)` is just `x`.
    Some(Box<Value>),
    /// A sequence or a tuple.
    List(Vec<Value>),
    /// A map or a struct, in the order saved.
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// What `value` saves as.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        Data::encode(value)?.decode()
    }

    /// Loads this as a `T`.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Data::encode(self)?.decode()
    }

    /// A field of a map.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let entries = self.as_map()?;
        Some(&entries[position(entries, name)?].1)
    }

    /// A field of a map, to change.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        let entries = self.as_map_mut()?;
        position(entries, name).map(|index| &mut entries[index].1)
    }

    /// Sets a field of a map, and says whether it did. `Null` first becomes an empty map, and any
    /// other value that is not a map stays as it is.
    pub fn insert(&mut self, name: &str, value: impl Into<Value>) -> bool {
        if *self == Self::Null {
            *self = Self::Map(Vec::new());
        }
        let Some(entries) = self.as_map_mut() else {
            return false;
        };
        match position(entries, name) {
            Some(index) => entries[index].1 = value.into(),
            None => entries.push((name.into(), value.into())),
        }
        true
    }

    /// Takes a field out of a map.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let entries = self.as_map_mut()?;
        position(entries, name).map(|index| entries.remove(index).1)
    }

    /// The `bool`, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// The integer, if this is one that fits.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_int()
    }

    /// The integer, if this is one that fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_int()
    }

    fn as_int<T: TryFrom<i128>>(&self) -> Option<T> {
        match self {
            Self::Int(value) => T::try_from(*value).ok(),
            _ => None,
        }
    }

    /// The number, if this is one, rounded if need be.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Float(value) => Some(*value),
            Self::Int(value) => Some(*value as f64),
            Self::HugeInt(value) => Some(*value as f64),
            _ => None,
        }
    }

    /// The text, if this is text.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items, if this is a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    /// The items, to change, if this is a list.
    pub fn as_list_mut(&mut self) -> Option<&mut Vec<Value>> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    /// The keys and values, if this is a map.
    pub fn as_map(&self) -> Option<&[(Value, Value)]> {
        match self {
            Self::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The keys and values, to change, if this is a map.
    pub fn as_map_mut(&mut self) -> Option<&mut Vec<(Value, Value)>> {
        match self {
            Self::Map(entries) => Some(entries),
            _ => None,
        }
    }
}

fn position(entries: &[(Value, Value)], name: &str) -> Option<usize> {
    let mut keys = entries.iter().map(|(key, _)| key.as_str());
    keys.position(|key| key == Some(name))
}

/// Gives `Null` for a field that is not there.
impl std::ops::Index<&str> for Value {
    type Output = Value;

    fn index(&self, name: &str) -> &Value {
        self.get(name).unwrap_or(&Value::Null)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::HugeInt(a), Self::HugeInt(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Some(a), Self::Some(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

/// JSON as a save spells it: on one line, or indented with `{:#}`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = Style {
            indented: f.alternate(),
            plain: false,
        };
        let mut printer = Printer::new(style, usize::MAX);
        match Data::encode(self).and_then(|data| printer.data(&data)) {
            Ok(()) => f.pad(&printer.into_text()),
            Err(error) => write!(f, "<{error}>"),
        }
    }
}

macro_rules! from {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

from! {
    Bool: bool;
    Int: u8, u16, u32, u64, i8, i16, i32, i64, i128;
    Float: f64;
    String: &str, String;
    List: Vec<Value>;
}

impl From<u128> for Value {
    fn from(value: u128) -> Self {
        i128::try_from(value).map_or(Self::HugeInt(value), Self::Int)
    }
}

impl From<usize> for Value {
    fn from(value: usize) -> Self {
        Self::Int(value as i128)
    }
}

impl From<f32> for Value {
    fn from(value: f32) -> Self {
        Self::Float(widen(value))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        match value.map(T::into) {
            None => Self::Null,
            Some(inner @ (Self::Null | Self::Some(_))) => Self::Some(inner.into()),
            Some(inner) => inner,
        }
    }
}
