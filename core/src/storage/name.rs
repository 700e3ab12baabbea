//! Names that are safe as a file name on every platform, and as a key in every database.

use std::fmt;
use std::str::FromStr;

/// A slot's name: 1 to 64 ASCII letters, digits, `-` and `_`, in lower case, and none of the
/// device names that Windows reserves.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotName(String);

/// A blob's name within its slot: 1 to 128 lower-case ASCII letters, digits, `-`, `_` and `.`,
/// starting with a digit and not ending in `.` or `.sav`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobName(String);

/// The text that is not a valid name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a valid name: use 1 to 64 ASCII letters, digits, `-` and `_`, and no Windows \
     device name such as `con` (free text belongs in the save's title)"
)]
pub struct BadName(pub String);

impl FromStr for SlotName {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let name = text.to_ascii_lowercase();
        let device = matches!(
            name.as_bytes(),
            b"con"
                | b"prn"
                | b"aux"
                | b"nul"
                | [b'c', b'o', b'm', b'0'..=b'9']
                | [b'l', b'p', b't', b'0'..=b'9']
        );
        if (1..=64).contains(&name.len()) && name.bytes().all(is_name_byte) && !device {
            Ok(Self(name))
        } else {
            Err(BadName(text.to_owned()))
        }
    }
}

impl FromStr for BlobName {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let valid = text.len() <= 128
            && text.starts_with(|first: char| first.is_ascii_digit())
            && text.bytes().all(|byte| is_name_byte(byte) || byte == b'.')
            && !text.ends_with('.')
            && !text.ends_with(".sav");
        if valid {
            Ok(Self(text.to_owned()))
        } else {
            Err(BadName(text.to_owned()))
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')
}

macro_rules! as_text {
    ($($name:ty),*) => {$(
        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

as_text!(SlotName, BlobName);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slot_names_fold_case() {
        assert_eq!("Slot_3-B".parse::<SlotName>().unwrap().as_str(), "slot_3-b");
    }

    #[test]
    fn names_that_could_leave_the_folder_or_name_a_device_are_refused() {
        let long = "a".repeat(65);
        for text in ["", "..", "a/b", "a\\b", "a b", "é", "CON", "lpt1", &long] {
            assert_eq!(text.parse::<SlotName>(), Err(BadName(text.to_owned())));
        }
        for text in ["", "..", "1/..", "1.", "1.sav", "1A", "lock"] {
            assert!(text.parse::<BlobName>().is_err(), "{text}");
        }
    }
}
