use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use savekeep_format::{Codec, Options};

use crate::Error;
use crate::place::Place;
use crate::retention::{self, Retention};
use crate::storage::Storage;

/// A store of slots. Clones share the storage.
#[derive(Clone)]
pub struct Saves {
    pub(crate) storage: Arc<dyn Storage>,
    pub(crate) retention: Arc<Retention>,
    clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
    options: Options,
}

impl Saves {
    /// A store on `storage` that takes the time from `clock`. Nothing is read or written yet.
    pub fn new(
        storage: impl Storage + 'static,
        clock: impl Fn() -> SystemTime + Send + Sync + 'static,
    ) -> Self {
        Self {
            storage: Arc::new(storage),
            retention: Arc::new(retention::thinning),
            clock: Arc::new(clock),
            options: Options::default(),
        }
    }

    /// Writes new saves in `codec`. Reading never needs to be told.
    #[must_use]
    pub fn with_codec(mut self, codec: Codec) -> Self {
        self.options.codec = codec;
        self
    }

    /// Keeps the revisions for which `keep(revision, newest)` holds, and always the newest.
    ///
    /// The default keeps the newest five and ever sparser older ones, about 20 after 100,000 saves.
    #[must_use]
    pub fn with_retention(
        mut self,
        keep: impl Fn(u64, u64) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.retention = Arc::new(keep);
        self
    }

    /// Refuses to write or read a save above `bytes`, instead of above 512 MiB.
    #[must_use]
    pub fn with_size_limit(mut self, bytes: usize) -> Self {
        self.options.size_limit = bytes;
        self
    }

    /// How this store would write a save now.
    pub fn options(&self) -> Options {
        let mut options = self.options;
        options.now = (self.clock)();
        options
    }

    pub(crate) fn size_limit(&self) -> usize {
        self.options.size_limit
    }

    pub(crate) fn place(&self, name: &str) -> Result<Place, Error> {
        Ok(Place {
            saves: self.clone(),
            name: name.parse()?,
        })
    }

    /// Every slot that the storage knows, by name.
    pub(crate) fn places(&self) -> Result<impl Iterator<Item = Place>, Error> {
        let mut names = self.storage.slots()?;
        names.sort();
        Ok(names.into_iter().map(|name| Place {
            saves: self.clone(),
            name,
        }))
    }
}

impl fmt::Debug for Saves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saves")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
