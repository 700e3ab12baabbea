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
        let plain = Self::from_plain_json(&bytes, version, options);
        // A code in quotes is JSON too, and a chat's timestamp starts like a list.
        let is_document = plain.is_ok() && text.trim_start().starts_with(['{', '[']);
        if !is_document && share::is_in(&text) {
            return Self::from_share_code(&text, options);
        }
        plain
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
        let mut snapshot = snapshot_of(json, version, options, |parser| parser)?;
        snapshot.header.edited = true;
        Self::from_snapshot(snapshot, &[], options)
    }

    /// Like [`SaveFile::from_plain_json`], for a file that the game itself wrote with serde_json:
    /// it does not count as edited, and no key is taken for a marker.
    pub fn from_serde_json(
        json: &[u8],
        version: Option<u32>,
        options: &Options,
    ) -> Result<Self, Error> {
        let snapshot = snapshot_of(json, version, options, |parser| parser.without_markers())?;
        Self::from_snapshot(snapshot, &[], options)
    }

    /// The data as plain JSON on one line, with `save_version` as an object's first key.
    ///
    /// Fails if the save has events, since its data is then not the current state.
    pub fn to_plain_json(&self, options: &Options) -> Result<String, Error> {
        let data = self.current_data()?;
        let Some(mut entries) = data.entries()? else {
            return print(data, false, options);
        };
        if !entries.iter().any(|(name, _)| name == VERSION_KEY) {
            let version = Data::encode(&self.header().version)?;
            entries.insert(0, (VERSION_KEY.into(), version));
        }
        print(&Data::from_entries(&entries)?, false, options)
    }

    /// The data alone, as indented plain JSON. Fails if the save has events.
    pub fn data_as_json(&self, options: &Options) -> Result<String, Error> {
        print(self.current_data()?, true, options)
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

fn snapshot_of(
    json: &[u8],
    version: Option<u32>,
    options: &Options,
    configure: fn(Parser<'_>) -> Parser<'_>,
) -> Result<Snapshot, Error> {
    let mut data = parse(json, options, configure)?;
    // By way of a float, since some programs write 2 as 2.0.
    let as_version = |data: &Data| {
        let number = data.decode::<f64>().ok()?;
        Some(number as u32).filter(|version| *version > 0 && f64::from(*version) == number)
    };
    let mut entries = data.entries()?.unwrap_or_default();
    let mut stated = entries.extract_if(.., |(name, _)| name == VERSION_KEY);
    let (stated, again) = (stated.next(), stated.count() > 0);
    let found = match &stated {
        Some((_, stated)) => {
            data = Data::from_entries(&entries)?;
            as_version(stated).filter(|_| !again)
        }
        None => {
            let own = entries.iter().find(|(name, _)| name == "version");
            Some(own.and_then(|(_, own)| as_version(own)).unwrap_or(1))
        }
    };
    let version = version.or(found).filter(|version| *version > 0);
    let version = version.ok_or_else(|| {
        Error::damaged("`save_version` must be one whole number from 1 to 4294967295")
    })?;
    Ok(Snapshot {
        header: Header::new(version, options),
        thumbnail: None,
        data,
    })
}
