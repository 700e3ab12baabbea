//! For a game's own tests.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::format::{self, Options, Schema};
use crate::{Codec, Save, SaveFile, Value};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Checks that saves of each of `T`'s versions still load, and lose no field.
///
/// `folder` holds `v1.sav`, `v2.sav` and so on, to be committed with the game. If the current
/// version has no file yet, `sample` is written as that file. If `sample` has a field that the
/// version's files lack, it is written as a further one: `v2-2.sav`, `v2-3.sav`. Where the `CI`
/// variable is set, having to write a file is a failure instead.
///
/// Give `sample` a value in every field, list and enum variant that you can. A map's text keys
/// count as fields, so keep them the same from run to run.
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
    let (folder, may_write) = (folder.as_ref(), std::env::var_os("CI").is_none());
    if let Err(problems) = check(folder, sample, may_write) {
        panic!("{}: {problems}", folder.display());
    }
}

fn check<T: Save + DeserializeOwned>(folder: &Path, sample: &T, may_write: bool) -> Result<()> {
    let files = samples_in(folder)?;
    let has = |version| files.iter().any(|(found, _)| *found == version);
    let no_sample = |version| format!("version {version} has no sample: commit a save of it");
    let missing = (1..T::VERSION).filter(|version| !has(*version));
    let mut problems: Vec<_> = missing.map(no_sample).collect();
    let mut unguarded = fields(&Value::of(sample)?);
    for (version, name) in &files {
        match check_file::<T>(&folder.join(name), *version) {
            Ok(saved) if *version == T::VERSION => unguarded = &unguarded - &fields(&saved),
            Ok(_) => {}
            Err(problem) => problems.push(format!("{name}: {problem}")),
        }
    }
    if !problems.is_empty() {
        return Err(problems.join("\n").into());
    }

    let (version, unguarded) = (T::VERSION, Vec::from_iter(unguarded).join(", "));
    match has(version) {
        true if unguarded.is_empty() => Ok(()),
        _ if may_write => add(folder, sample),
        true => Err(format!("no sample of version {version} has {unguarded}: commit one").into()),
        false => Err(no_sample(version).into()),
    }
}

/// The files named `vN.sav` or `vN-M.sav`, each with its version.
fn samples_in(folder: &Path) -> Result<BTreeSet<(u32, String)>> {
    let version = |name: &str| {
        let stem = name.strip_circumfix('v', ".sav")?;
        let (version, number) = stem.split_once('-').unwrap_or((stem, "1"));
        number.parse::<u32>().and(version.parse()).ok()
    };
    let mut samples = BTreeSet::new();
    if folder.try_exists()? {
        for entry in fs::read_dir(folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            samples.extend(version(&name).map(|version| (version, name)));
        }
    }
    Ok(samples)
}

/// Gives the file's data, if all of it loads.
fn check_file<T: Save + DeserializeOwned>(path: &Path, version: u32) -> Result<Value> {
    let file = SaveFile::parse(fs::read(path)?, &Options::default())?;
    if file.header().version != version {
        return Err(format!("it is a save of version {}", file.header().version).into());
    }
    let unread = Schema::<T>::new()?.decode(&file)?.unread;
    if !unread.is_empty() {
        return Err(format!("these fields would be lost: {}", unread.join(", ")).into());
    }
    Ok(file.value()?)
}

/// Writes `sample` under its version's first free name.
fn add<T: Save + DeserializeOwned>(folder: &Path, sample: &T) -> Result<()> {
    let (mut path, mut number) = (folder.join(format!("v{}.sav", T::VERSION)), 1);
    while path.try_exists()? {
        number += 1;
        path.set_file_name(format!("v{}-{number}.sav", T::VERSION));
    }
    fs::create_dir_all(folder)?;
    fs::write(&path, format::to_bytes(sample, Codec::Json)?)?;
    check_file::<T>(&path, T::VERSION).map(drop)
}

/// The path of every field, with all positions and other keys as one: `heroes[].level`.
fn fields(value: &Value) -> BTreeSet<String> {
    fn collect(value: &Value, path: &str, found: &mut BTreeSet<String>) {
        let each = format!("{path}[]");
        for item in value.as_list().unwrap_or_default() {
            collect(item, &each, found);
        }
        for (key, value) in value.as_map().unwrap_or_default() {
            if let Some(name) = key.as_str() {
                let path = format!("{path}{}{name}", if path.is_empty() { "" } else { "." });
                collect(value, &path, found);
                found.insert(path);
            } else {
                collect(key, &each, found);
                collect(value, &each, found);
            }
        }
    }
    let mut found = BTreeSet::new();
    collect(value, "", &mut found);
    found
}

#[test]
fn a_field_added_within_a_version_gets_a_sample_that_guards_it() {
    macro_rules! party {
        ($($field:ident),*) => {{
            #[derive(Default, serde::Serialize, serde::Deserialize)]
            #[serde(default)]
            struct Hero { $($field: u8),* }
            #[derive(Default, serde::Serialize, serde::Deserialize)]
            struct Party { heroes: [Hero; 1] }
            impl Save for Party {}
            Party::default()
        }};
    }
    let temporary = tempfile::tempdir().unwrap();
    let folder = &temporary.path().join("samples");
    let problem = |result: Result<()>| result.unwrap_err().to_string();

    assert!(problem(check(folder, &party!(level), false)).starts_with("version 1 has no sample"));
    check(folder, &party!(level), true).unwrap();
    assert_eq!(
        problem(check(folder, &party!(level, pets), false)),
        "no sample of version 1 has heroes[].pets: commit one"
    );
    for may_write in [true, true, false] {
        check(folder, &party!(level, pets), may_write).unwrap();
    }
    assert_eq!(
        problem(check(folder, &party!(level, animals), true)),
        "v1-2.sav: these fields would be lost: heroes[].pets"
    );
    let expected = [(1, "v1.sav".into()), (1, "v1-2.sav".into())];
    assert_eq!(samples_in(folder).unwrap(), expected.into());
}
