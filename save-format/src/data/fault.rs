use std::fmt;

use super::MAX_DEPTH;
use crate::path::{Path, Step};
use crate::{Error, FieldError};

/// The error inside the encoder and decoder. One pointer wide, because every value returns it.
#[derive(Debug)]
pub(crate) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    reason: String,
    /// The bytes break the format, whatever the type.
    malformed: bool,
    /// The path to the value, innermost step first.
    outward: Vec<Step<'static>>,
}

impl Fault {
    #[cold]
    pub fn new(reason: impl fmt::Display) -> Self {
        // Serde quotes saved text in its messages, and messages end up on terminals.
        let mut printable = String::new();
        for character in reason.to_string().chars() {
            if character.is_control() {
                printable.extend(character.escape_default());
            } else {
                printable.push(character);
            }
        }
        Self(Box::new(Details {
            reason: printable,
            malformed: false,
            outward: Vec::new(),
        }))
    }

    #[cold]
    pub fn malformed(reason: &str) -> Self {
        let mut fault = Self::new(reason);
        fault.0.malformed = true;
        fault
    }

    #[cold]
    pub fn too_deep() -> Self {
        Self::malformed(&format!("values nest more than {MAX_DEPTH} levels deep"))
    }

    #[cold]
    pub fn inside(mut self, step: Step<'static>) -> Self {
        self.0.outward.push(step);
        self
    }

    pub fn into_unsavable(mut self) -> Error {
        self.0.outward.reverse();
        Error::Unsavable(FieldError {
            path: Path(&self.0.outward).to_string(),
            reason: self.0.reason,
        })
    }

    pub fn into_unfit(self, path: impl FnOnce() -> String) -> Error {
        if self.0.malformed {
            return self.into();
        }
        Error::Unfit(FieldError {
            path: path(),
            reason: self.0.reason,
        })
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Damaged(fault.0.reason)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.reason)
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        Self::new(reason)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        Self::new(reason)
    }
}
