use std::path::PathBuf;

use savekeep::EntryId;

use super::slot_name;
use crate::failure::Result;
use crate::output;
use crate::source::{self, Source};
use crate::store::Store;

/// Write out a slot's save as a file, a share code or plain JSON
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep export main -o main.sav
  savekeep export main --code
  savekeep export main --plain | jq .player")]
pub struct Export {
    /// The slot
    slot: String,
    /// A revision or a kept copy, in place of the current save
    #[arg(long, short)]
    revision: Option<EntryId>,
    /// One line of text, to paste into a chat
    #[arg(long, conflicts_with = "plain")]
    code: bool,
    /// The data as JSON on one line, with `save_version` as its first key
    #[arg(long)]
    plain: bool,
    /// The bytes as they are stored, even if they are damaged, to mend and import
    #[arg(long, conflicts_with_all = ["code", "plain"])]
    raw: bool,
    /// The file to write, or `-` for standard output
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

impl Export {
    pub fn run(self, store: &Store) -> Result {
        let (slot, saves) = (slot_name(&self.slot)?, store.open()?);
        if self.raw {
            return source::write(
                &self.output,
                &saves.read_raw(&slot, self.revision.as_ref())?,
            );
        }
        let source = Source::in_slot(&saves, &slot, self.revision.as_ref())?;
        let (file, options) = (&source.file, saves.options());
        let bytes = output::progress(format!("Exporting {slot}"), |_| {
            Ok(if self.code {
                (file.to_share_code(&options)? + "\n").into_bytes()
            } else if self.plain {
                file.to_plain_json(&options)?.into_bytes()
            } else if store.codec().is_some() {
                file.convert(&options)?.bytes().to_vec()
            } else {
                file.bytes().to_vec()
            })
        });
        source::write(&self.output, &bytes.map_err(|error| source.failure(error))?)
    }
}
