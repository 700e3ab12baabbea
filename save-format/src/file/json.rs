//! The JSON envelope, which `docs/format.md` specifies.
//!
//! It has two checksums. The seal covers the numbers that say how to read the file, and a mismatch
//! is damage. The other covers the whole document, and a mismatch is an edit.

use serde::de::DeserializeOwned;

use super::{Encoded, EventChain, FORMAT, Header, Snapshot, Tail, check_format, checksum};
use crate::data::Data;
use crate::json::{Parser, Printer, Style, Text};
use crate::{Codec, Error, Value};

const FORMAT_KEY: &str = "savekeep";
const CHECKSUM_KEY: &str = "checksum";
const SEAL_KEY: &str = "seal";
const THUMBNAIL_KEY: &str = "thumbnail";
const DATA_KEY: &str = "data";

/// Where the checksum's digits are in a document as written. It covers all that follows them.
const DIGITS: std::ops::Range<usize> = {
    let start = "{\n  \"savekeep\": 1,\n  \"checksum\": \"".len();
    start..start + 16
};

/// The document's top-level fields.
struct Fields(Vec<(String, Data)>);

pub(super) fn write(snapshot: &Snapshot, limit: usize) -> Result<Encoded, Error> {
    let header = &snapshot.header;
    let id = format!("{:016x}", header.id);
    let seal = seal(FORMAT, &id, header.version, header.kind.as_deref());
    let mut fields = Fields(vec![
        (FORMAT_KEY.into(), Data::encode(&FORMAT)?),
        (CHECKSUM_KEY.into(), Data::encode(&hex(0))?),
        (SEAL_KEY.into(), Data::encode(&seal)?),
    ]);
    for (key, value) in header.encode()?.entries()?.unwrap_or_default() {
        fields.0.push((key.as_text().unwrap_or("").into(), value));
    }
    if let Some(thumbnail) = &snapshot.thumbnail {
        let thumbnail = Data::encode(&Value::Bytes(thumbnail.clone()))?;
        fields.0.push((THUMBNAIL_KEY.into(), thumbnail));
    }
    fields.0.push((DATA_KEY.into(), snapshot.data.clone()));

    let mut bytes = fields.print(limit)?;
    let check = checksum(&bytes[DIGITS.end..]);
    bytes[DIGITS].copy_from_slice(hex(check).as_bytes());
    bytes.push(b'\n');
    Ok(Encoded {
        bytes,
        chain: EventChain::new(Codec::Json, check),
    })
}

pub(super) fn read(file: &[u8]) -> Result<(Snapshot, Tail), Error> {
    let text = Text::decode(file);
    let mut parser = Parser::new(&text.text);
    let fields = Fields::parse(&mut parser, &[])?;
    let end = parser.offset();
    let mut header = fields.header()?;
    let stated = fields.get::<String>(CHECKSUM_KEY)?;
    let matches = |document: &[u8]| {
        let checked = document.get(DIGITS.end..);
        checked.is_some_and(|checked| hex(checksum(checked)) == stated)
    };
    if !matches(&text.text.as_bytes()[..end]) {
        text.check_up_to(end)?;
        // White space and escapes are not edits, so compare as it would have been written.
        let limit = file.len().saturating_mul(64);
        header.edited |= !fields.print(limit).is_ok_and(|document| matches(&document));
        // One brace too many ends the document early, and must not pass for a torn event.
        if header.edited && parser.peek().is_some_and(|next| next != b'{') {
            return Err(parser.error("expected an event or the end of the text"));
        }
    }

    let start = u64::from_str_radix(&stated, 16).unwrap_or(0);
    let tail = EventChain::new(Codec::Json, start).read_json(&text.text, end);
    let snapshot = Snapshot {
        header,
        thumbnail: fields.thumbnail()?,
        data: fields.find(DATA_KEY)?.clone(),
    };
    Ok((snapshot, tail))
}

pub(super) fn read_header(start: &[u8], size: u64) -> Result<Header, Error> {
    Fields::before(start, size, &[THUMBNAIL_KEY, DATA_KEY])?.header()
}

pub(super) fn read_thumbnail(start: &[u8], size: u64) -> Result<Option<Vec<u8>>, Error> {
    let fields = Fields::before(start, size, &[DATA_KEY])?;
    fields.header()?;
    fields.thumbnail()
}

/// Whether this is one of our documents, damaged or not, rather than plain JSON.
pub(super) fn has_envelope(file: &[u8]) -> bool {
    let text = Text::decode(file).text;
    // Any one of them may have been deleted by hand.
    let has_two = |has: &dyn Fn(&str) -> bool| {
        let keys = [FORMAT_KEY, SEAL_KEY, CHECKSUM_KEY];
        keys.into_iter().filter(|key| has(key)).nth(1).is_some()
    };
    if !has_two(&|key| text.contains(&format!("\"{key}\""))) {
        return false;
    }
    match Fields::parse(&mut Parser::new(&text), &[]) {
        Ok(fields) => has_two(&|key| fields.find(key).is_ok()),
        // A syntax error is the same error either way.
        Err(error) => matches!(error, Error::TooNew(_)),
    }
}

impl Fields {
    /// Reads up to any of the keys in `stop`.
    fn parse(parser: &mut Parser<'_>, stop: &[&str]) -> Result<Self, Error> {
        let mut fields = Self(Vec::new());
        let parsed = parser.fields(&mut fields.0, |key| stop.contains(&key));
        // What follows a later format's seal need not parse by this format's rules.
        if parsed.is_err()
            && let Err(too_new @ Error::TooNew(_)) = fields.check_seal()
        {
            return Err(too_new);
        }
        parsed.map(|()| fields)
    }

    /// The fields before any of `keys`. A tool may have sorted the keys, so given the whole file
    /// this reads on if the header has not come yet.
    fn before(start: &[u8], size: u64, keys: &[&str]) -> Result<Self, Error> {
        let text = Text::decode(start).text;
        let fields = Self::parse(&mut Parser::new(&text), keys)?;
        if start.len() as u64 == size && fields.header().is_err() {
            return Self::parse(&mut Parser::new(&text), &[]);
        }
        Ok(fields)
    }

    fn find(&self, name: &str) -> Result<&Data, Error> {
        let mut found = self.0.iter().filter(|(key, _)| key == name);
        match (found.next(), found.next()) {
            (Some((_, data)), None) => Ok(data),
            (None, _) => Err(Error::Damaged(format!("the file has no \"{name}\""))),
            _ => Err(Error::Damaged(format!("the file has \"{name}\" twice"))),
        }
    }

    fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T, Error> {
        let value = self.find(name)?.decode();
        value.map_err(|_| Error::Damaged(format!("the file's \"{name}\" is malformed")))
    }

    fn print(&self, limit: usize) -> Result<Vec<u8>, Error> {
        let mut printer = Printer::new(Style::DOCUMENT, limit);
        printer.fields(self.0.iter().map(|(key, data)| (key.as_str(), data)))?;
        Ok(printer.out)
    }

    /// Also checks the format that it vouches for.
    fn check_seal(&self) -> Result<(), Error> {
        self.find(FORMAT_KEY).map_err(|_| super::not_a_save())?;
        let format = self.get(FORMAT_KEY)?;
        let kind = self.get::<String>("kind").ok();
        let id = self.get::<String>("id")?;
        let expected = seal(format, &id, self.get("version")?, kind.as_deref());
        if self.get::<String>(SEAL_KEY)? != expected {
            return Err(Error::damaged(
                "the format, id, version or kind does not match the seal",
            ));
        }
        check_format(format)
    }

    fn header(&self) -> Result<Header, Error> {
        self.check_seal()?;
        let envelope = [FORMAT_KEY, CHECKSUM_KEY, SEAL_KEY, THUMBNAIL_KEY, DATA_KEY];
        let fields = self.0.iter().filter(|(key, _)| !envelope.contains(&&**key));
        let fields = fields.map(|(key, value)| (Data::text(key), value.clone()));
        Header::decode(&Data::from_entries(fields)?, Codec::Json)
    }

    fn thumbnail(&self) -> Result<Option<Vec<u8>>, Error> {
        if !self.0.iter().any(|(key, _)| key == THUMBNAIL_KEY) {
            return Ok(None);
        }
        match self.get(THUMBNAIL_KEY)? {
            Value::Bytes(bytes) => Ok(Some(bytes)),
            _ => Err(Error::damaged("the thumbnail is malformed")),
        }
    }
}

fn seal(format: u32, id: &str, version: u32, kind: Option<&str>) -> String {
    let kind = kind.map(|kind| format!(" {kind}")).unwrap_or_default();
    hex(checksum(
        format!("{format} {id} {version}{kind}").as_bytes(),
    ))
}

fn hex(checksum: u64) -> String {
    format!("{checksum:016x}")
}
