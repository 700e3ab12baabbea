use std::path::PathBuf;

use savekeep::SaveFile;
use savekeep::format::{self, Options};

use super::{report_revision, slot_name};
use crate::failure::{Failure, Result};
use crate::output;
use crate::source::{self, Source};
use crate::store::Store;

/// Make a save file, a share code or plain JSON a slot's save, as a new revision
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep import main from-a-player.sav
  savekeep import main old-save.json --save-version 3
  echo 'savekeep(...)' | savekeep import main -")]
pub struct Import {
    /// The slot to fill or replace
    slot: String,
    /// The file, or `-` for standard input
    file: PathBuf,
    /// The version of plain JSON [default: its `save_version` or `version`, or 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    save_version: Option<u32>,
    /// The game's `Save::KIND`, for a save that has none [default for plain JSON: the slot's]
    #[arg(long)]
    kind: Option<String>,
}

impl Import {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let (slot, saves) = (slot_name(&self.slot)?, store.open()?);
        let options = saves.options();
        let source = self.read(&options)?;
        output::progress(format!("Writing {slot}"), |_| {
            let mut file = source.file.clone();
            if store.codec().is_some_and(|it| it != file.header().codec) {
                file = file.convert(&options).map_err(|it| source.failure(it))?;
            }
            if let (Some(kind), None) = (&self.kind, &file.header().kind) {
                file = file
                    .with_kind(kind, &options)
                    .map_err(|it| source.failure(it))?;
            }
            Ok::<_, Failure>(saves.import(slot.as_str(), &file)?)
        })?;
        report_revision(
            store,
            &saves,
            &slot,
            &format!("Imported {}", source.name),
            json,
        )
    }

    fn read(&self, options: &Options) -> Result<Source> {
        let (name, bytes) = (source::file_name(&self.file), source::read(&self.file)?);
        let file = output::progress(format!("Reading {name}"), |_| {
            SaveFile::import(bytes, self.save_version, options)
        });
        let file = file.map_err(|error| match error {
            format::Error::Damaged(_) => Failure::new(
                format!("cannot import {name}: {error}"),
                "it takes an intact save file, a share code or plain JSON",
            ),
            _ => Failure::in_save(&name, error),
        })?;
        let header = file.header();
        if self.save_version.is_some_and(|it| it != header.version) {
            let message = format!("{name} is a save of version {}", header.version);
            return Err(Failure::new(message, "--save-version is for plain JSON"));
        }
        if let (Some(kind), Some(asked)) = (&header.kind, &self.kind)
            && kind != asked
        {
            let message = format!("{name} is a save of kind {kind:?}");
            return Err(Failure::new(message, "--kind is for a save that has none"));
        }
        Ok(Source::new(name, file))
    }
}
