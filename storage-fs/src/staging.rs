//! New files on their way into a slot. Unless the commit keeps them, they are removed again.

use std::io;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::SystemTime;

use savekeep_core::storage::BlobName;

use crate::disk::{Access, Disk, File};
use crate::error::{At, Result};
use crate::folders;

/// From this size on, a second thread saves more time than it takes to start.
const LARGE: usize = 256 << 10;

/// A name that is no blob's. Only the holder of the slot's lock uses it, so it need not be random.
pub fn temporary(history: &Path, number: usize) -> PathBuf {
    history.join(format!("new-{number}.tmp"))
}

fn is_temporary(name: &str) -> bool {
    name.starts_with("new-") && name.ends_with(".tmp")
}

pub struct Staging<'a> {
    disk: &'a dyn Disk,
    history: &'a Path,
    existing: Vec<String>,
    added: Vec<PathBuf>,
}

impl<'a> Staging<'a> {
    /// Clears away what a killed writer left.
    pub fn begin(disk: &'a dyn Disk, history: &'a Path) -> Result<Self> {
        let existing = folders::list(disk, history)?;
        for name in existing.iter().filter(|name| is_temporary(name)) {
            let path = history.join(name);
            disk.remove(&path).if_present(&path)?;
        }
        Ok(Self {
            disk,
            history,
            existing,
            added: Vec::new(),
        })
    }

    /// Creates the files, durable but for their names.
    pub fn write(&mut self, files: &[(PathBuf, &[u8])], mode: u32) -> Result<()> {
        self.added
            .extend(files.iter().map(|(path, _)| path.clone()));
        let write = |files| write_durably(self.disk, files, mode);
        match files {
            [_, .., (_, last)] if last.len() >= LARGE => thread::scope(|scope| {
                let (first, second) = files.split_at(files.len() / 2);
                match thread::Builder::new().spawn_scoped(scope, || write(first)) {
                    Ok(other) => {
                        write(second).and(other.join().unwrap_or_else(|p| resume_unwind(p)))
                    }
                    Err(_) => write(files),
                }
            }),
            _ => write(files),
        }
    }

    /// Makes a written file a blob.
    pub fn publish(&mut self, temporary: &Path, name: &BlobName) -> Result<()> {
        let path = self.history.join(name.as_str());
        self.disk.rename(temporary, &path).at(&path)?;
        if !self.existing.iter().any(|old| old == name.as_str()) {
            self.added.push(path);
        }
        Ok(())
    }

    pub fn keep(&mut self) {
        self.added.clear();
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        for path in &self.added {
            // The commit is already failing, with the error that matters.
            let _ = self.disk.remove(path);
        }
    }
}

/// Writes all before it syncs any, so that a journal can merge the work.
fn write_durably(disk: &dyn Disk, files: &[(PathBuf, &[u8])], mode: u32) -> Result<()> {
    let mut written = Vec::new();
    for (path, bytes) in files {
        written.push((path, create(disk, path, bytes, mode).at(path)?));
    }
    for (path, file) in written {
        file.sync().at(path)?;
    }
    Ok(())
}

fn create(disk: &dyn Disk, path: &Path, bytes: &[u8], mode: u32) -> io::Result<Box<dyn File>> {
    let file = disk.open(path, Access::Create(mode))?;
    file.write(0, bytes)?;
    // The kernel's own file times advance in steps of milliseconds, too coarse for a stamp.
    let _ = file.set_modified(SystemTime::now());
    Ok(file)
}
