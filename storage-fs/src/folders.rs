//! Finding and making the folders of a store.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::disk::{Disk, Kind};
use crate::error::{At, Result, refuse};

/// The names in a folder. One that is yet to be made has none.
pub fn list(disk: &dyn Disk, folder: &Path) -> Result<Vec<String>> {
    let listed = disk.list(folder);
    if listed.is_err() {
        check_way(disk, folder)?;
    }
    let names = listed.if_present(folder)?.unwrap_or_default();
    let text = names.iter().map(|name| name.to_string_lossy().into_owned());
    Ok(text.collect())
}

/// Fails if something else stands where `folder` or a parent belongs. Without this, a mistyped
/// path or a link to an unplugged drive would read as a store with no saves.
pub fn check_way(disk: &dyn Disk, folder: &Path) -> Result<()> {
    for path in folder.ancestors() {
        let Some(mut info) = disk.info(path).if_present(path)? else {
            continue;
        };
        if info.kind == Kind::Link {
            let Some(target) = disk.resolve(path).if_present(path)? else {
                return refuse(path, ErrorKind::NotFound, "is a link to a missing folder");
            };
            info = disk.info(&target).at(&target)?;
        }
        if info.kind != Kind::Folder {
            let problem = "is a file, but saves need a folder there";
            return refuse(path, ErrorKind::NotADirectory, problem);
        }
        break;
    }
    Ok(())
}

/// Makes `folder` and syncs every parent, since a killed writer may have made any of them.
pub fn make_durably(disk: &dyn Disk, folder: &Path) -> Result<()> {
    check_way(disk, folder)?;
    disk.make_folder(folder).at(folder)?;
    for parent in folder.ancestors().skip(1) {
        match disk.sync_folder(parent) {
            Err(error) if is_closed_to_us(&error) => break,
            outcome => outcome.at(parent)?,
        }
    }
    Ok(())
}

/// No writer made anything in such a folder, or above it.
fn is_closed_to_us(error: &io::Error) -> bool {
    use ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem)
}
