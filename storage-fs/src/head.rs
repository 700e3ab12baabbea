//! A slot's `.sav` file: reading it, stamping it and appending to it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use savekeep_core::storage::{Head, Stamp};

use crate::disk::{Access, Disk, File, Info, Kind, Sharing};
use crate::error::{At, Result, refuse};
use crate::wait::Lock;

/// How much of a head its stamp covers: enough for any save's random id. That tells saves apart
/// where times are coarse or were copied, and unlike an inode number it is stable on FAT.
const STAMPED: usize = 4096;

/// The file's own lock is held only to measure it or to write to its end, never during a sync.
static MEASURING: Mutex<()> = Mutex::new(());

/// A head as it was at one moment.
pub struct HeadFile {
    /// Where the bytes are, which is elsewhere if the slot's file is a link.
    pub path: PathBuf,
    pub info: Info,
    file: Box<dyn File>,
    start: Vec<u8>,
}

impl HeadFile {
    /// Opens the head and reads at least its first `limit` bytes.
    pub fn open(
        disk: &dyn Disk,
        path: &Path,
        access: Access,
        limit: usize,
    ) -> Result<Option<Self>> {
        let Some(path) = locate(disk, path)? else {
            return Ok(None);
        };
        // A file that shrinks under the read had a failed append taken back, or is being edited.
        for _ in 0..3 {
            let Some(file) = disk.open(&path, access).if_present(&path)? else {
                return Ok(None);
            };
            // Whoever opens to append holds the slot's lock, so no other append is under way.
            let measuring =
                (access == Access::Read).then(|| Lock::take(&*file, Sharing::Shared, &MEASURING));
            let measuring = measuring.transpose().at(&path)?;
            let info = file.info().at(&path)?;
            drop(measuring);
            let length = info.size.min(limit.max(STAMPED) as u64) as usize;
            let start = file.read(length).at(&path)?;
            if start.len() == length {
                return Ok(Some(Self {
                    path,
                    info,
                    file,
                    start,
                }));
            }
        }
        refuse(&path, ErrorKind::UnexpectedEof, "changes while it is read")
    }

    pub fn stamp(&self) -> Stamp {
        stamp(self.info, &self.start)
    }

    pub fn into_head(mut self, limit: usize) -> Head {
        let stamp = self.stamp();
        self.start.truncate(limit);
        Head {
            bytes: self.start,
            size: self.info.size,
            stamp,
        }
    }

    /// Adds `more` durably, or takes it back. Gives the start of the longer file, for its stamp.
    pub fn append(mut self, more: &[u8]) -> Result<Vec<u8>> {
        let measuring = Lock::take(&*self.file, Sharing::Exclusive, &MEASURING).at(&self.path)?;
        let mut outcome = self.file.write(self.info.size, more);
        if outcome.is_ok() {
            drop(measuring);
            outcome = self.file.sync();
        }
        if outcome.is_err() {
            // Bytes whose sync failed can be read, yet may never reach the disk. An event that
            // followed them would be lost with them.
            self.take_back().uncertain_at(&self.path)?;
        }
        outcome.at(&self.path)?;
        self.start.extend(more.iter().take(STAMPED));
        Ok(self.start)
    }

    fn take_back(&self) -> io::Result<()> {
        self.file.set_size(self.info.size)?;
        self.file.set_modified(self.info.modified)?;
        self.file.sync()
    }
}

pub fn stamp(info: Info, bytes: &[u8]) -> Stamp {
    let mut hasher = DefaultHasher::new();
    let start = twox_hash::XxHash3_64::oneshot(&bytes[..bytes.len().min(STAMPED)]);
    (info.size, info.modified, start).hash(&mut hasher);
    Stamp(hasher.finish())
}

/// Follows a link, such as a player makes into a synced folder, but only to a `.sav` file: a
/// folder of saves from a stranger must not get some other file replaced.
fn locate(disk: &dyn Disk, path: &Path) -> Result<Option<PathBuf>> {
    match disk.info(path).if_present(path)?.map(|info| info.kind) {
        None => Ok(None),
        Some(Kind::File) => Ok(Some(path.to_owned())),
        Some(Kind::Link) => match disk.resolve(path).if_present(path)? {
            Some(target) if target.extension() == path.extension() => locate(disk, &target),
            Some(_) => refuse(
                path,
                ErrorKind::InvalidInput,
                "is a link, but not to a .sav file",
            ),
            None => refuse(path, ErrorKind::NotFound, "is a link to a missing file"),
        },
        Some(_) => refuse(path, ErrorKind::InvalidInput, "is not a plain file"),
    }
}
