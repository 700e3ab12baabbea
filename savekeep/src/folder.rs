use std::io;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::storage::{FsStorage, SlotName, StorageError};
use crate::{Error, Saves};

/// Opens the saves in the platform's folder for `game`. Nothing is created until the first save.
pub fn open(game: &str) -> Result<Saves, Error> {
    open_in(folder_for(game)?)
}

/// Opens the saves in `folder`. Nothing is created until the first save.
pub fn open_in(folder: impl AsRef<Path>) -> Result<Saves, Error> {
    // The saves must stay put if the game changes its working directory.
    let folder = std::path::absolute(folder).map_err(StorageError::Io)?;
    Ok(crate::open_with(FsStorage::new(folder)))
}

/// The folder that [`open`] uses. The game's name follows the rules for slot names.
///
/// | platform | folder |
/// |---|---|
/// | Linux | `$XDG_DATA_HOME/GAME`, or `~/.local/share/GAME` |
/// | macOS | `~/Library/Application Support/GAME` |
/// | Windows | `%APPDATA%\GAME` |
pub fn folder_for(game: &str) -> Result<PathBuf, Error> {
    let game: SlotName = game.parse()?;
    let platform = etcetera::base_strategy::choose_native_strategy()
        .map_err(|error| StorageError::Io(io::Error::new(io::ErrorKind::NotFound, error)))?;
    Ok(platform.data_dir().join(game.as_str()))
}
