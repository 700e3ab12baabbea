use std::path::{Path, PathBuf};

use savekeep::format::Options;
use savekeep::storage::SlotName;
use savekeep::{Condition, Error, SaveFile, Saves, Verdict};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::output::{self, BAD, GOOD, ODD, plain, span};
use crate::store::Store;
use crate::{source, words};

/// Check every revision, and say what would mend any damage. Exits 1 on damage
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  savekeep verify
  savekeep verify main
  savekeep verify from-a-player.sav")]
pub struct Verify {
    /// A slot, or a save file [default: every slot]
    #[arg(value_name = "SLOT|FILE")]
    save: Option<PathBuf>,
}

/// About one slot or file.
#[derive(Serialize)]
struct Report {
    name: String,
    sound: bool,
    copies: Vec<Finding>,
}

/// About one copy of its save.
#[derive(Serialize)]
struct Finding {
    id: String,
    sound: bool,
    condition: String,
    /// A command that mends it.
    mend: Option<String>,
    #[serde(skip)]
    remarkable: bool,
}

impl Verify {
    pub fn run(self, store: &Store, json: bool) -> Result {
        let reports = match self.save.as_deref().map(|it| (it, source::as_slot(it))) {
            Some((path, None)) => vec![check_file(path)?],
            Some((_, Some(slot))) => check_slots(store, vec![slot])?,
            None => check_slots(store, store.open()?.names()?)?,
        };
        let printed = match json {
            true => output::json(&reports),
            false => reports.iter().try_for_each(print),
        };
        if reports.is_empty() {
            output::note(format!("there are no saves in {}", store.name()));
        }
        // Damage decides the exit status even if the reader has left.
        let findings = reports.iter().flat_map(|report| &report.copies);
        let unsound: Vec<_> = findings.filter(|finding| !finding.sound).collect();
        if unsound.is_empty() {
            return Ok(printed?);
        }
        let hint = match unsound.iter().all(|finding| finding.mend.is_some()) {
            true => "run the commands shown",
            false => {
                "where no command is shown, mend a JSON save in a text editor (`export --raw` gets it \
                 out of a slot), or get another copy: the player's folder has older ones in `.savekeep`"
            }
        };
        let message = format!("found {}", words::count(unsound.len(), "problem"));
        Err(Failure::new(message, hint))
    }
}

fn check_file(path: &Path) -> Result<Report> {
    let (name, bytes) = (source::file_name(path), source::read(path)?);
    let parse = |_: &dyn Fn(u64, u64)| SaveFile::parse(bytes, &Options::default());
    let condition = Condition::of(&output::progress(format!("Checking {name}"), parse));
    let copies = vec![Finding::new("file", &condition, None)];
    Ok(Report::new(name, copies))
}

fn check_slots(store: &Store, slots: Vec<SlotName>) -> Result<Vec<Report>> {
    let saves = store.open()?;
    let reports = slots.iter().map(|slot| {
        let check = |advance: &dyn Fn(u64, u64)| saves.verify(slot.as_str(), advance);
        let copies = match output::progress(format!("Checking {slot}"), check) {
            Ok(verdict) => findings(store, &saves, slot, &verdict),
            Err(Error::NotFound { .. }) => return Err(source::empty(&saves, slot)?),
            Err(error) if slots.len() == 1 => return Err(error.into()),
            // One slot that cannot be read hides no other.
            Err(error) => {
                let condition = Condition::Unchecked(error.to_string());
                vec![Finding::new("current", &condition, None)]
            }
        };
        Ok(Report::new(slot.to_string(), copies))
    });
    reports.collect()
}

fn findings(store: &Store, saves: &Saves, slot: &SlotName, verdict: &Verdict) -> Vec<Finding> {
    let rollback = verdict.newest_good();
    let rollback = rollback.map(|id| store.command(&format!("rollback {slot} {id}")));
    let current = match &verdict.current {
        None => Finding {
            condition: "missing, though its history remains".into(),
            remarkable: true,
            ..Finding::new("current", &Condition::Good, rollback)
        },
        Some(condition @ Condition::Damaged(_)) => Finding::new("current", condition, rollback),
        // A rollback would lose the good events too. Writing the save again drops only the rest.
        Some(condition @ Condition::EventsDropped(_)) => {
            let read = saves.read(slot.as_str()).ok().flatten();
            let codec = words::codec(
                read.map(|(file, _)| file.header().codec)
                    .unwrap_or_default(),
            );
            let export = store.command(&format!("export {slot} --format {codec}"));
            let import = store.command(&format!("import {slot} -"));
            Finding::new("current", condition, Some(format!("{export} | {import}")))
        }
        Some(condition) => Finding::new("current", condition, None),
    };
    // While nothing good is left, a damaged copy may be the best hope.
    let has_good = verdict.newest_good().is_some() || current.sound && verdict.current.is_some();
    let history = verdict.history.iter().map(|(id, condition)| {
        let delete = (has_good && matches!(condition, Condition::Damaged(_)))
            .then(|| store.command(&format!("delete {slot} --revision {id}")));
        let mut finding = Finding::new(id, condition, delete);
        finding.remarkable = !finding.sound;
        finding
    });
    [current].into_iter().chain(history).collect()
}

impl Finding {
    fn new(id: impl ToString, condition: &Condition, mend: Option<String>) -> Self {
        Self {
            id: id.to_string(),
            sound: condition.is_sound(),
            condition: condition.to_string(),
            mend,
            remarkable: *condition != Condition::Good,
        }
    }
}

impl Report {
    fn new(name: String, copies: Vec<Finding>) -> Self {
        Self {
            name,
            sound: copies.iter().all(|finding| finding.sound),
            copies,
        }
    }
}

fn print(report: &Report) -> std::io::Result<()> {
    let all = report.copies.len();
    let unsound = report.copies.iter().filter(|it| !it.sound).count();
    let name = plain(format!("{}: ", report.name));
    let checked = plain(format!(" ({all} checked)"));
    let mut lines = vec![match unsound {
        0 => vec![name, span(GOOD, "no damage"), checked],
        _ => vec![name, span(BAD, words::count(unsound, "problem")), checked],
    }];
    for finding in report.copies.iter().filter(|it| it.remarkable) {
        let name = match &*finding.id {
            "file" => String::new(),
            "current" => "current save: ".into(),
            id if id.parse::<u64>().is_ok() => format!("revision {id}: "),
            id => format!("kept copy {id}: "),
        };
        let style = if finding.sound { ODD } else { BAD };
        lines.push(vec![
            plain(format!("  {name}")),
            span(style, &finding.condition),
        ]);
        let mend = finding.mend.iter();
        lines.extend(mend.map(|command| vec![plain(format!("    to mend it: {command}"))]));
    }
    output::lines(lines)
}
