//! Looking into a save and changing it, without the game's types.

use crate::{Error, Options, SaveFile, plain};

impl SaveFile {
    /// The value at `path` in the snapshot, as indented plain JSON. It is part of the current state
    /// only if there are no events.
    ///
    /// A path is spelled as in messages, such as `player.items[3].name`. The empty one is the whole.
    pub fn snapshot_as_json(&self, path: &str, options: &Options) -> Result<String, Error> {
        plain::print(&self.snapshot.data.find(path)?, true, options)
    }

    /// The same save, as one of `kind`.
    pub fn with_kind(&self, kind: &str, options: &Options) -> Result<Self, Error> {
        let mut snapshot = self.snapshot.clone();
        snapshot.header.kind = Some(kind.into());
        Self::from_snapshot(snapshot, &self.tail.events, options)
    }
}
