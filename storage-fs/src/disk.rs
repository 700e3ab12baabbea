//! The file operations that the storage uses, so that the same code runs on a simulated disk.

use std::ffi::OsString;
use std::fs::TryLockError;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file system. Nothing is durable until it is synced: a file's bytes by [`File::sync`], and
/// its name by [`Disk::sync_folder`].
pub trait Disk: Send + Sync {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>>;
    /// Describes a link itself, not its target.
    fn info(&self, path: &Path) -> io::Result<Info>;
    /// The path with every link followed.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf>;
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;
    /// Also makes missing parents. A folder that exists is no error.
    fn make_folder(&self, folder: &Path) -> io::Result<()>;
    #[cfg_attr(test, track_caller)]
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;
    /// Replaces `to` in one step.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
}

/// An open file. Dropping it releases its lock.
pub trait File: Send {
    fn info(&self) -> io::Result<Info>;
    /// The first `length` bytes, or all if there are fewer. A handle is read only once.
    fn read(&self, length: usize) -> io::Result<Vec<u8>>;
    fn write(&self, at: u64, bytes: &[u8]) -> io::Result<()>;
    fn set_size(&self, size: u64) -> io::Result<()>;
    fn set_modified(&self, time: SystemTime) -> io::Result<()>;
    #[cfg_attr(test, track_caller)]
    fn sync(&self) -> io::Result<()>;
    fn try_lock(&self, sharing: Sharing) -> Result<(), TryLockError>;
    fn unlock(&self);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Reads and writes a file that exists.
    Update,
    /// Writes a file that does not exist yet, with at most these Unix permissions.
    Create(u32),
}

/// What a new file gets unless the umask narrows it.
pub const USUAL_MODE: u32 = 0o666;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Shared,
    Exclusive,
}

#[derive(Debug, Clone, Copy)]
pub struct Info {
    pub kind: Kind,
    pub size: u64,
    pub modified: SystemTime,
    /// Unix permissions, or their nearest match.
    pub mode: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Other,
}
