use std::path::PathBuf;

use savekeep::format::{self, Options};
use savekeep::{EntryId, SaveFile};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::failure::{Failure, Result};
use crate::output::{self, BOLD, ODD, plain, span};
use crate::source::{self, Source};
use crate::store::Store;
use crate::words::{self, HeaderReport};

/// Print a save's header, data and events
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep show main
  savekeep show main --revision 12 --data --path 'player.items[0]'
  savekeep show from-a-player.sav --thumbnail picture.png")]
pub struct Show {
    /// A slot, or a save file
    #[arg(value_name = "SLOT|FILE")]
    save: PathBuf,
    /// A revision or a kept copy, in place of the current save
    #[arg(long, short)]
    revision: Option<EntryId>,
    /// Print the data alone, as JSON
    #[arg(long)]
    data: bool,
    /// Narrow the data to one value, such as `player.items[3].name`
    #[arg(long, short)]
    path: Option<String>,
    /// Write out the save's picture instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["data", "path"])]
    thumbnail: Option<PathBuf>,
}

/// It has `data` only if that is the current state, so that a script cannot take one for the other.
#[derive(Serialize)]
struct Report<'a> {
    header: HeaderReport<'a>,
    size: usize,
    thumbnail_size: Option<usize>,
    recovered_from: Option<String>,
    dropped_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshot: Option<Box<RawValue>>,
    events: Vec<Box<RawValue>>,
}

impl Show {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let source = Source::open(store, &self.save, self.revision.as_ref())?;
        let file = &source.file;
        if let Some(path) = &self.thumbnail {
            let none = format!("{} has no thumbnail", source.name);
            let hint = "a game supplies one through `Save::thumbnail`";
            return source::write(path, file.thumbnail().ok_or(Failure::new(none, hint))?);
        }
        if let (true, events @ 1..) = (self.data, file.events().len()) {
            return Err(source.failure(format::Error::HasEvents(events)));
        }

        let path = self.path.as_deref().unwrap_or("");
        let mut options = Options::default();
        // Indented text is several times the size of the data that the limit is meant for.
        options.size_limit = options.size_limit.saturating_mul(8);
        let data = output::progress("Printing", |_| file.snapshot_as_json(path, &options));
        let data = data.map_err(|error| source.failure(error))?;
        if self.data {
            return Ok(output::json_text(&data)?);
        }
        let events = file.events().map(|event| Ok(event?.to_string()));
        let events: Result<Vec<_>, _> = events.collect();
        let events = events.map_err(|error| source.failure(error))?;
        if json {
            let (data, snapshot) = match events.is_empty() {
                true => (Some(words::raw(data)), None),
                false => (None, Some(words::raw(data))),
            };
            return Ok(output::json(&Report {
                header: file.header().into(),
                size: file.bytes().len(),
                thumbnail_size: file.thumbnail().map(<[u8]>::len),
                recovered_from: source.recovered_from.as_ref().map(EntryId::to_string),
                dropped_bytes: file.dropped_bytes(),
                data,
                snapshot,
                events: events.into_iter().map(words::raw).collect(),
            })?);
        }

        print_header(file)?;
        output::line("")?;
        if events.is_empty() {
            return Ok(output::json_text(&data)?);
        }
        let count = words::count(events.len(), "event");
        let warning = format!("The last snapshot, not the current state. It lacks {count}.");
        output::lines([[span(ODD, warning)]])?;
        output::json_text(&data)?;
        output::lines([[plain("")], [span(ODD, "Events since, oldest first:")]])?;
        let numbered = events.into_iter().zip(1..);
        let rows = numbered.map(|(event, number)| [plain(number), plain(event)]);
        Ok(output::table(None, rows.collect())?)
    }
}

fn print_header(file: &SaveFile) -> Result {
    let header = file.header();
    let text = |text: &Option<String>| text.clone().unwrap_or_default();
    let size = |bytes: &[u8]| words::size(bytes.len() as u64);
    let date = words::date(header.saved_at).unwrap_or_else(|| "after 9999".into());
    let edited = if header.edited {
        "outside the game"
    } else {
        ""
    };
    let fields = [
        ("title", text(&header.title)),
        ("summary", words::summary(&header.summary)),
        ("kind", text(&header.kind)),
        ("version", header.version.to_string()),
        ("build", text(&header.build)),
        ("saved", format!("{date}, {}", words::age(header.saved_at))),
        ("played", words::played(header.played)),
        ("format", words::codec(header.codec).into()),
        ("size", size(file.bytes())),
        ("thumbnail", file.thumbnail().map(size).unwrap_or_default()),
        ("edited", edited.into()),
    ];
    let fields = fields.into_iter().filter(|(_, value)| !value.is_empty());
    let rows = fields.map(|(name, value)| [span(BOLD, name), plain(value)]);
    Ok(output::table(None, rows.collect())?)
}
