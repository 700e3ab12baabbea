//! The operating system's disk, and all that differs between platforms.

use std::ffi::OsString;
use std::fs::{self, Metadata, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read};
#[cfg(unix)]
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
#[cfg(windows)]
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::disk::{Access, Disk, File, Info, Kind, Sharing};
use crate::wait::retry;

pub struct OsDisk;

impl Disk for OsDisk {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        let mut options = OpenOptions::new();
        options.read(true).write(access != Access::Read);
        if let Access::Create(_mode) = access {
            options.create_new(true);
            #[cfg(unix)]
            options.mode(_mode);
        }
        Ok(Box::new(despite_scanners(|| options.open(path))?))
    }

    fn info(&self, path: &Path) -> io::Result<Info> {
        despite_scanners(|| fs::symlink_metadata(path)).map(describe)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let entries = fs::read_dir(folder)?;
        entries.map(|entry| Ok(entry?.file_name())).collect()
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        let mut options = OpenOptions::new();
        options.read(true);
        #[cfg(windows)]
        {
            const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
            options.write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
        }
        match File::sync(&options.open(folder)?) {
            // Some network and user-space file systems cannot sync a folder, and need not.
            Err(error) if is_unsupported(&error) => Ok(()),
            // The folder was opened for writing, so this too means that it cannot be done.
            Err(error) if cfg!(windows) && error.kind() == ErrorKind::PermissionDenied => Ok(()),
            outcome => outcome,
        }
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        despite_scanners(|| fs::rename(from, to))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        despite_scanners(|| fs::remove_file(path))
    }
}

impl File for fs::File {
    fn info(&self) -> io::Result<Info> {
        self.metadata().map(describe)
    }

    fn read(&self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length)?;
        let mut rest = self.take(length as u64);
        despite_scanners(|| rest.read_to_end(&mut bytes))?;
        Ok(bytes)
    }

    #[cfg(unix)]
    fn write(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        self.write_all_at(bytes, at)
    }

    #[cfg(not(unix))]
    fn write(mut self: &Self, at: u64, bytes: &[u8]) -> io::Result<()> {
        io::Seek::seek(&mut self, io::SeekFrom::Start(at))?;
        io::Write::write_all(&mut self, bytes)
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.set_len(size)
    }

    fn set_modified(&self, time: SystemTime) -> io::Result<()> {
        fs::File::set_modified(self, time)
    }

    fn sync(&self) -> io::Result<()> {
        match self.sync_all() {
            // There it is `F_FULLFSYNC`, which network shares refuse.
            #[cfg(target_vendor = "apple")]
            Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(self)?),
            outcome => outcome,
        }
    }

    fn try_lock(&self, sharing: Sharing) -> Result<(), TryLockError> {
        match sharing {
            Sharing::Shared => self.try_lock_shared(),
            Sharing::Exclusive => fs::File::try_lock(self),
        }
    }

    fn unlock(&self) {
        // Wine reports an error here. At worst the lock lasts until the file is closed.
        let _ = fs::File::unlock(self);
    }
}

fn describe(metadata: Metadata) -> Info {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_symlink() => Kind::Link,
        _ => Kind::Other,
    };
    #[cfg(unix)]
    let mode = metadata.mode() & 0o666;
    #[cfg(not(unix))]
    let mode = if metadata.permissions().readonly() {
        0o444
    } else {
        0o666
    };
    Info {
        kind,
        size: metadata.len(),
        modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
        mode,
    }
}

/// Whether the file system lacks the operation, as opposed to having failed at it.
pub fn is_unsupported(error: &io::Error) -> bool {
    let codes: &[i32] = if cfg!(windows) {
        &[1, 50] // ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED
    } else if cfg!(target_vendor = "apple") {
        &[25, 45] // ENOTTY, ENOTSUP
    } else {
        &[]
    };
    matches!(
        error.kind(),
        ErrorKind::Unsupported | ErrorKind::InvalidInput
    ) || error
        .raw_os_error()
        .is_some_and(|code| codes.contains(&code))
}

/// On Windows, a virus scanner or sync tool that has a file open makes others fail for a moment.
fn despite_scanners<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    let code = |error: &io::Error| error.raw_os_error().filter(|_| cfg!(windows));
    let held = |error: &io::Error| matches!(code(error), Some(SHARING_VIOLATION | LOCK_VIOLATION));
    let blocked = |error: &io::Error| held(error) || code(error) == Some(ACCESS_DENIED);
    retry(Duration::from_secs(2), blocked, attempt).map_err(|error| match held(&error) {
        true => io::Error::new(ErrorKind::ResourceBusy, error),
        false => error,
    })
}
