//! Loading: finds the newest good copy, and notes what the next write must keep. It writes nothing.

use savekeep_format::{self as format, SaveFile};

use crate::baseline::{Baseline, Source};
use crate::place::Place;
use crate::{Error, Notice, Reason, Report};

/// What a look at a slot found.
pub(crate) struct Survey<T> {
    /// What a write would continue from, even if nothing loaded.
    pub baseline: Baseline,
    pub outcome: Result<Option<Found<T>>, format::Error>,
    pub report: Report,
}

pub(crate) struct Found<T> {
    pub value: T,
    pub file: SaveFile,
    pub source: Source,
}

enum Attempt<T> {
    Good(T, Box<SaveFile>),
    /// Damaged or badly edited, so an older copy may stand in.
    Spoiled(format::Error),
    /// Intact. An older copy would load only by rewinding the player.
    Refused(format::Error),
}

impl<T> Attempt<T> {
    fn new(
        file: Result<SaveFile, format::Error>,
        read: &impl Fn(&SaveFile) -> Result<T, format::Error>,
    ) -> Self {
        use format::Error::{Damaged, Invalid, Migration, Unfit};
        let edited = file.as_ref().is_ok_and(|file| file.header().edited);
        match file.and_then(|file| Ok((read(&file)?, file))) {
            Ok((value, file)) => Self::Good(value, file.into()),
            Err(error @ Damaged(_)) => Self::Spoiled(error),
            Err(error @ (Unfit(_) | Invalid(_) | Migration(_))) if edited => Self::Spoiled(error),
            Err(error) => Self::Refused(error),
        }
    }
}

impl Place {
    /// Reads the head with `read`, falling back while copies are spoiled: through the revisions,
    /// and then to the last copy known to have loaded. A failure to read storage is returned, and
    /// never causes a fallback.
    pub fn survey<T>(
        &self,
        read: impl Fn(&SaveFile) -> Result<T, format::Error>,
    ) -> Result<Survey<T>, Error> {
        let head = self.head()?;
        let mut survey = Survey {
            baseline: Baseline::new(head.as_ref()),
            outcome: Ok(None),
            report: Report::default(),
        };
        let Some(head) = head else {
            let newest = self.shelf()?.newest_revision().map(|blob| blob.number);
            let remains = newest.map(|revision| Notice::HistoryRemains { revision });
            survey.report.notices.extend(remains);
            return Ok(survey);
        };
        match Attempt::new(self.parse(head.bytes), &read) {
            Attempt::Good(value, file) => self.found(&mut survey, value, *file, Source::Head),
            Attempt::Refused(error) => {
                survey.baseline.keep(Source::Head, Reason::Unfit);
                survey.outcome = Err(error);
            }
            Attempt::Spoiled(error) => {
                survey.baseline.head_is_spoiled();
                self.fall_back(&mut survey, error, &read)?;
            }
        }
        Ok(survey)
    }

    fn fall_back<T>(
        &self,
        survey: &mut Survey<T>,
        cause: format::Error,
        read: &impl Fn(&SaveFile) -> Result<T, format::Error>,
    ) -> Result<(), Error> {
        let shelf = self.shelf()?;
        let loaded = (shelf.kept().rev()).filter(|blob| blob.reason() == Some(Reason::Loaded));
        for blob in shelf.revisions().rev().chain(loaded) {
            let Some(bytes) = self.blob(blob)? else {
                continue;
            };
            let source = Source::Blob(blob.clone());
            match Attempt::new(self.parse_blob(blob, bytes), read) {
                Attempt::Spoiled(_) => survey.baseline.keep(source, Reason::Damaged),
                Attempt::Refused(error) => {
                    survey.baseline.keep(source, Reason::Unfit);
                    survey.outcome = Err(error);
                    return Ok(());
                }
                Attempt::Good(value, file) => {
                    survey.report.notices.push(Notice::Recovered {
                        from: blob.id(),
                        cause: cause.to_string(),
                    });
                    self.found(survey, value, *file, source);
                    return Ok(());
                }
            }
        }
        survey.outcome = Err(cause);
        Ok(())
    }

    fn found<T>(&self, survey: &mut Survey<T>, value: T, file: SaveFile, source: Source) {
        let (header, report) = (file.header(), &mut survey.report);
        if header.edited {
            report.notices.push(Notice::Edited);
        }
        if let bytes @ 1.. = file.dropped_bytes() {
            report.notices.push(Notice::EventsDropped { bytes });
            survey.baseline.keep(source.clone(), Reason::Damaged);
        }
        let away = self.saves.options().now.duration_since(header.saved_at);
        report.away = away.unwrap_or_default();
        report.header = Some(header.clone());
        survey.outcome = Ok(Some(Found {
            value,
            file,
            source,
        }));
    }
}
