//! Share codes: `savekeep(` base64 `)`, holding a checksum and a binary save.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use twox_hash::XxHash3_64;

use crate::error::check_size;
use crate::{Codec, Error, Options, SaveFile};

const OPEN: &str = "savekeep(";
const CLOSE: char = ')';

impl SaveFile {
    /// The save as one line of text, to paste into a chat. It leaves out the thumbnail.
    pub fn to_share_code(&self, options: &Options) -> Result<String, Error> {
        let mut snapshot = self.snapshot.clone();
        snapshot.header.codec = Codec::Binary;
        snapshot.thumbnail = None;
        let mut bytes = snapshot.write(&self.tail.events, options)?.bytes;
        bytes.extend(XxHash3_64::oneshot(&bytes).to_le_bytes());
        let digits = BASE64_STANDARD_NO_PAD.encode(bytes);
        Ok(format!("{OPEN}{digits}{CLOSE}"))
    }

    /// Reads the share code in `text`, however it was wrapped, quoted or padded.
    pub fn from_share_code(text: &str, options: &Options) -> Result<Self, Error> {
        let limit = options.size_limit.saturating_mul(2);
        check_size("the share code", text.len(), limit)?;
        let mut error = cut_short(format_args!("start with `{OPEN}`"));
        // The words around a code can look like the start of one: "made with savekeep (v2)".
        for candidate in significant(text).split(OPEN).skip(1) {
            match unwrap(candidate) {
                Ok(bytes) => return Self::parse(bytes, options),
                Err(reason) => error = reason,
            }
        }
        Err(error)
    }
}

/// The save in a code, given what follows [`OPEN`].
fn unwrap(code: &str) -> Result<Vec<u8>, Error> {
    let (digits, _) = code
        .split_once(CLOSE)
        .ok_or_else(|| cut_short(format_args!("end with `{CLOSE}`")))?;
    let mut bytes = BASE64_STANDARD_NO_PAD.decode(digits).unwrap_or_default();
    match bytes.split_last_chunk() {
        Some((file, check)) if XxHash3_64::oneshot(file).to_le_bytes() == *check => {
            bytes.truncate(file.len());
            Ok(bytes)
        }
        _ => Err(Error::damaged(
            "the share code was changed, or part of it is missing",
        )),
    }
}

fn cut_short(should: std::fmt::Arguments<'_>) -> Error {
    Error::Damaged(format!("the share code is cut short: it should {should}"))
}

pub(crate) fn is_in(text: &str) -> bool {
    significant(text).contains(OPEN)
}

/// Drops what chat programs add: line breaks, quote marks and invisible characters.
fn significant(text: &str) -> String {
    let keep = |c: &char| c.is_ascii_alphanumeric() || "+/()".contains(*c);
    text.chars().filter(keep).collect()
}
