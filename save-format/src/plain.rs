//! Plain JSON: the data alone, as other programs write it.

use crate::data::Data;
use crate::error::check_size;
use crate::file::Snapshot;
use crate::json::{Parser, Printer, Style, Text};
use crate::{Error, Header, Options, SaveFile, share};

const VERSION_KEY: &str = "save_version";

impl SaveFile {
    /// Reads whatever a person may bring: a save file, a share code or plain JSON.
    ///
    /// A save stays as it is, in its own codec. Plain JSON is read by
    /// [`SaveFile::from_plain_json`], with `version`.
    pub fn import(bytes: Vec<u8>, version: Option<u32>, options: &Options) -> Result<Self, Error> {
        check_size("the file", bytes.len(), options.size_limit)?;
        if Self::is_save(&bytes) {
            return Self::parse(bytes, options);
        }
        let text = Text::decode(&bytes).text;
        if !starts_as_json(&text) && share::is_in(&text) {
            return Self::from_share_code(&text, options);
        }
        Self::from_plain_json(&bytes, version, options)
    }

    /// Makes a save, marked as edited, from plain JSON. No integer that fits 128 bits is rounded.
    ///
    /// A top-level `save_version` moves into the header. Otherwise a whole-number `version` is
    /// used and left in place, otherwise 1. `version` overrides both.
    pub fn from_plain_json(
        json: &[u8],
        version: Option<u32>,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut data = parse(json, options, |parser| parser)?;
        let mut entries = data.entries()?.unwrap_or_default();
        let mut header = Header::new(version_of(&entries, version)?, options);
        header.edited = true;
        if entries.extract_if(.., |it| is(it, VERSION_KEY)).count() > 0 {
            data = Data::from_entries(entries)?;
        }
        Self::from_data(header, data, options)
    }

    /// Like [`SaveFile::from_plain_json`], for a file that the game itself wrote with serde_json:
    /// it does not count as edited, no key is taken for a marker, and `save_version` stays in the
    /// data, since it may be one of the game's fields.
    pub fn from_serde_json(
        json: &[u8],
        version: Option<u32>,
        options: &Options,
    ) -> Result<Self, Error> {
        let data = parse(json, options, |parser| parser.without_markers())?;
        let version = version_of(&data.entries()?.unwrap_or_default(), version)?;
        Self::from_data(Header::new(version, options), data, options)
    }

    fn from_data(header: Header, data: Data, options: &Options) -> Result<Self, Error> {
        let snapshot = Snapshot {
            header,
            thumbnail: None,
            data,
        };
        Self::from_snapshot(snapshot, &[], options)
    }

    /// The data as plain JSON on one line, with `save_version` as a map's first key.
    ///
    /// Fails if the save has events, since its data is then not the current state, and if an import
    /// would get another version or lose a field.
    pub fn to_plain_json(&self, options: &Options) -> Result<String, Error> {
        let (data, version) = (self.current_data()?, self.header().version);
        match data.entries()? {
            None if version == 1 => print(data, false, options),
            None => Err(Error::NotPlain(
                "its version is above 1, and only an object has a place for `save_version`",
            )),
            Some(entries) if entries.iter().any(|it| is(it, VERSION_KEY)) => Err(Error::NotPlain(
                "its data has a `save_version` of its own, which an import would take out",
            )),
            Some(mut entries) => {
                entries.insert(0, (Data::text(VERSION_KEY), Data::encode(&version)?));
                print(&Data::from_entries(entries)?, false, options)
            }
        }
    }

    pub(crate) fn current_data(&self) -> Result<&Data, Error> {
        match self.tail.events.len() {
            0 => Ok(&self.snapshot.data),
            events => Err(Error::HasEvents(events)),
        }
    }
}

pub(crate) fn print(data: &Data, indented: bool, options: &Options) -> Result<String, Error> {
    let style = Style {
        indented,
        plain: true,
    };
    let mut printer = Printer::new(style, options.size_limit);
    printer.data(data)?;
    Ok(printer.into_text())
}

pub(crate) fn parse(
    json: &[u8],
    options: &Options,
    configure: fn(Parser<'_>) -> Parser<'_>,
) -> Result<Data, Error> {
    check_size("the file", json.len(), options.size_limit)?;
    let text = Text::decode(json);
    let data = configure(Parser::new(&text.text)).only_value()?;
    text.check_up_to(text.text.len()).map(|()| data)
}

/// Whether `text` is meant as a JSON document, however broken. A code in quotes is not, and nor is
/// a line of chat that starts with a time or a name in square brackets.
fn starts_as_json(text: &str) -> bool {
    let text = text.trim_start().trim_start_matches("```json").trim_start();
    match text.strip_prefix('[') {
        Some(list) => list
            .split(']')
            .next()
            .is_some_and(|it| it.contains(['"', '[', '{'])),
        None => text.starts_with('{'),
    }
}

fn is((key, _): &(Data, Data), name: &str) -> bool {
    key.as_text() == Some(name)
}

/// The version that top-level `entries` state, unless one is `given`.
fn version_of(entries: &[(Data, Data)], given: Option<u32>) -> Result<u32, Error> {
    // By way of a float, since some programs write 2 as 2.0.
    let as_version = |(_, value): &(Data, Data)| {
        let number = value.decode::<f64>().ok()?;
        Some(number as u32).filter(|version| *version > 0 && f64::from(*version) == number)
    };
    let named = |name| entries.iter().filter(move |entry| is(entry, name));
    let mut stated = named(VERSION_KEY);
    let found = match stated.next() {
        Some(first) => as_version(first).filter(|_| stated.next().is_none()),
        None => named("version").next().and_then(as_version).or(Some(1)),
    };
    let version = given.or(found).filter(|version| *version > 0);
    version.ok_or_else(|| {
        Error::damaged("`save_version` must be one whole number from 1 to 4294967295")
    })
}
