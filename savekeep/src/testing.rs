//! For a game's own tests.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::format::{self, Options, Schema};
use crate::{Codec, Save, SaveFile};

/// Checks that a save of each of `T`'s versions still loads, and loses no field.
///
/// `folder` holds `v1.sav`, `v2.sav` and so on, to be committed with the game. If the current
/// version has no file yet, `sample` is written as that file; where the `CI` variable is set, that
/// is a failure instead. Give `sample` a value in every field, list and enum variant that you can.
///
/// ```no_run
/// # #[derive(Default, serde::Serialize, serde::Deserialize)] struct Progress {}
/// # impl savekeep::Save for Progress {}
/// savekeep::testing::check_samples("tests/samples", &Progress::default());
/// ```
///
/// # Panics
///
/// If a sample does not load, has a field that is no longer read, or is missing.
#[track_caller]
pub fn check_samples<T: Save + DeserializeOwned>(folder: impl AsRef<Path>, sample: &T) {
    let problems: Vec<_> = (1..=T::VERSION)
        .filter_map(|version| {
            let path = folder.as_ref().join(format!("v{version}.sav"));
            let problem = check_sample(&path, version, sample).err()?;
            Some(format!("{}: {problem}", path.display()))
        })
        .collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

fn check_sample<T: Save + DeserializeOwned>(
    path: &Path,
    version: u32,
    sample: &T,
) -> Result<(), Box<dyn std::error::Error>> {
    if !path.try_exists()? {
        if version < T::VERSION || std::env::var_os("CI").is_some() {
            return Err(format!("version {version} has no sample: commit a save of it").into());
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, format::to_bytes(sample, Codec::Json)?)?;
    }
    let file = SaveFile::parse(fs::read(path)?, &Options::default())?;
    if file.header().version != version {
        return Err(format!("it is a save of version {}", file.header().version).into());
    }
    let unread = Schema::<T>::new()?.decode(&file)?.unread;
    if !unread.is_empty() {
        return Err(format!("these fields would be lost: {}", unread.join(", ")).into());
    }
    Ok(())
}
