//! How reports spell sizes, times and headers, for people and for scripts.

use std::ffi::OsStr;
use std::time::{Duration, SystemTime};

use savekeep::{Codec, Header, Value};
use serde::Serialize;
use serde_json::value::RawValue;

/// `1 event`, `2 events`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    format!("{:.1}", indicatif::HumanBytes(bytes))
}

pub fn age(time: SystemTime) -> String {
    let seconds = match time.elapsed() {
        Ok(age) => age.as_secs(),
        Err(ahead) if ahead.duration().as_secs() < 60 => 0,
        Err(_) => return "in the future".into(),
    };
    const DAY: u64 = 24 * 3600;
    let units = [
        (365 * DAY, "year"),
        (DAY, "day"),
        (3600, "hour"),
        (60, "minute"),
    ];
    match units.into_iter().find(|(length, _)| seconds >= *length) {
        Some((length, unit)) => count((seconds / length) as usize, unit) + " ago",
        None => "just now".into(),
    }
}

/// The time in UTC, unless it is past the year 9999.
pub fn date(time: SystemTime) -> Option<String> {
    use std::fmt::Write;
    let mut text = String::new();
    write!(text, "{}", humantime::format_rfc3339_seconds(time)).ok()?;
    Some(text)
}

/// `00:12:40`, or nothing for a game that does not count.
pub fn played(time: Duration) -> String {
    match time.as_secs() {
        0 => String::new(),
        all => format!("{:02}:{:02}:{:02}", all / 3600, all / 60 % 60, all % 60),
    }
}

pub fn codec(codec: Codec) -> &'static str {
    codec.name()
}

/// `stage 4, level 2`.
pub fn summary(summary: &Value) -> String {
    let bare = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    match summary {
        Value::Null => String::new(),
        Value::Map(fields) => {
            let fields = fields.iter();
            let fields = fields.map(|(name, value)| format!("{} {}", bare(name), bare(value)));
            fields.collect::<Vec<_>>().join(", ")
        }
        other => bare(other),
    }
}

/// The title and the summary, short enough for a table.
pub fn about(header: &Header) -> String {
    let parts = header.title.clone().into_iter();
    let parts = parts.chain([summary(&header.summary)]);
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    shortened(&parts.join(": "), 60)
}

pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// One word of a shell command.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    if cfg!(windows) {
        return format!("\"{word}\"");
    }
    shlex::try_quote(&word).map_or_else(|_| "FILE".into(), Into::into)
}

/// JSON text from the library, to place in a report as it is: serde_json's own values would round
/// large integers.
pub fn raw(json: impl ToString) -> Box<RawValue> {
    RawValue::from_string(json.to_string()).expect("the library prints valid JSON")
}

/// A header in a report for scripts.
#[derive(Serialize)]
pub struct HeaderReport<'a> {
    id: String,
    kind: Option<&'a str>,
    version: u32,
    build: Option<&'a str>,
    saved_at: Option<String>,
    played_seconds: f64,
    title: Option<&'a str>,
    summary: Box<RawValue>,
    edited: bool,
    format: &'static str,
}

impl<'a> From<&'a Header> for HeaderReport<'a> {
    fn from(header: &'a Header) -> Self {
        Self {
            id: format!("{:016x}", header.id),
            kind: header.kind.as_deref(),
            version: header.version,
            build: header.build.as_deref(),
            saved_at: date(header.saved_at),
            played_seconds: header.played.as_secs_f64(),
            title: header.title.as_deref(),
            summary: raw(&header.summary),
            edited: header.edited,
            format: codec(header.codec),
        }
    }
}
