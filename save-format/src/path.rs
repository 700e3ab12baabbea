//! How a place in a state is spelled: `player.items[3].name`.

use std::borrow::Cow;
use std::fmt;

/// One step from a value to a value inside it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Step<'a> {
    /// A field, a variant, or a map key that is text.
    Name(Cow<'a, str>),
    /// A position in a list.
    Index(usize),
    /// Any other map key, as JSON.
    Key(String),
    /// Every position or key at once.
    Each,
}

impl Step<'_> {
    pub fn into_owned(self) -> Step<'static> {
        match self {
            Self::Name(name) => Step::Name(name.into_owned().into()),
            Self::Index(index) => Step::Index(index),
            Self::Key(key) => Step::Key(key),
            Self::Each => Step::Each,
        }
    }
}

pub(crate) struct Path<'a>(pub &'a [Step<'a>]);

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Name(name) if !is_word(name) => write!(f, "[{name:?}]"),
                Step::Name(name) if position == 0 => f.write_str(name),
                Step::Name(name) => write!(f, ".{name}"),
                Step::Index(index) => write!(f, "[{index}]"),
                Step::Key(key) => write!(f, "[{key}]"),
                Step::Each => f.write_str("[]"),
            }?;
        }
        Ok(())
    }
}

fn is_word(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-$".contains(c))
}
