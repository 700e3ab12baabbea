//! Looking into a save and changing it, without the game's types.

use std::fmt;

use crate::file::Snapshot;
use crate::json::{Printer, Style};
use crate::{Error, Header, Options, SaveFile, plain};

/// One difference between two saves. It displays as `player.gold: 11 -> 17410`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Where the value is, such as `player.items[3].name`. Empty for the state as a whole.
    pub path: String,
    /// The old value, as JSON on one line. `None` if it was added.
    pub before: Option<String>,
    /// The new value, likewise. `None` if it was removed.
    pub after: Option<String>,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [before, after] =
            [&self.before, &self.after].map(|it| it.as_deref().unwrap_or("(none)"));
        write!(f, "{}: {before} -> {after}", self.path)
    }
}

impl SaveFile {
    /// The value at `path` in the snapshot, as indented plain JSON. It is part of the current state
    /// only if there are no events.
    ///
    /// A path is spelled as in messages, such as `player.items[3].name`. The empty one is the whole.
    pub fn snapshot_as_json(&self, path: &str, options: &Options) -> Result<String, Error> {
        plain::print(&self.snapshot.data.find(path)?, true, options)
    }

    /// What changed from this save's snapshot to that of `newer`. Neither the codec nor the order
    /// of fields counts.
    ///
    /// ```
    /// use savekeep_format::{Options, SaveFile};
    ///
    /// let save = |json: &str| SaveFile::from_plain_json(json.as_bytes(), None, &Options::default());
    /// let before = save(r#"{"player": {"gold": 11, "level": 2}}"#)?;
    /// let after = save(r#"{"player": {"level": 2, "gold": 17410}}"#)?;
    /// assert_eq!(before.diff(&after)?[0].to_string(), "player.gold: 11 -> 17410");
    /// # Ok::<(), savekeep_format::Error>(())
    /// ```
    pub fn diff(&self, newer: &Self) -> Result<Vec<Change>, Error> {
        self.snapshot.data.diff(&newer.snapshot.data)
    }

    /// The data as a JSON save spells it, which unlike plain JSON loses nothing, for
    /// [`SaveFile::with_edited_json`]. Fails if the save has events.
    pub fn to_editable_json(&self, options: &Options) -> Result<String, Error> {
        let mut printer = Printer::new(Style::DOCUMENT, options.size_limit);
        printer.data(self.current_data()?)?;
        Ok(printer.into_text())
    }

    /// A save with this one's header, thumbnail and codec and with `json` as its data, marked as
    /// edited. Fails if the save has events.
    pub fn with_edited_json(&self, json: &[u8], options: &Options) -> Result<Self, Error> {
        self.current_data()?;
        let snapshot = Snapshot {
            header: Header {
                id: Header::new(1, options).id,
                edited: true,
                ..self.header().clone()
            },
            thumbnail: self.snapshot.thumbnail.clone(),
            data: plain::parse(json, options, |parser| parser)?,
        };
        Self::from_snapshot(snapshot, &[], options)
    }

    /// The same save, as one of `kind`.
    pub fn with_kind(&self, kind: &str, options: &Options) -> Result<Self, Error> {
        let mut snapshot = self.snapshot.clone();
        snapshot.header.kind = Some(kind.into());
        Self::from_snapshot(snapshot, &self.tail.events, options)
    }
}
