//! Everything that is printed goes through here, so that no save's text can drive the terminal.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::store::hide_addresses;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const ODD: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// A piece of text and its colour.
pub type Span = (Style, String);

pub fn span(style: Style, text: impl Display) -> Span {
    (style, text.to_string())
}

pub fn plain(text: impl Display) -> Span {
    span(PLAIN, text)
}

/// Control characters, and those that reorder or break the text around them.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Uses JSON's spelling, so that JSON text keeps its meaning.
fn escape_where(text: &str, test: impl Fn(char) -> bool) -> Cow<'_, str> {
    let (mut escaped, mut done) = (String::new(), 0);
    for (at, c) in text.char_indices().filter(|(_, c)| test(*c)) {
        let _ = write!(escaped, "{}\\u{:04x}", &text[done..at], u32::from(c));
        done = at + c.len_utf8();
    }
    match done {
        0 => text.into(),
        _ => (escaped + &text[done..]).into(),
    }
}

fn escape(text: &str) -> Cow<'_, str> {
    escape_where(text, is_unsafe)
}

/// Escapes all but the line breaks.
pub fn escape_lines(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| c != '\n' && is_unsafe(c))
}

fn paint(spans: &[Span]) -> String {
    let spans = spans.iter();
    let painted = spans.map(|(style, text)| format!("{style}{}{style:#}", escape(text)));
    painted.collect::<String>().trim_end().to_owned() + "\n"
}

/// Prints lines of a report, in colour if standard output is a terminal that wants it.
pub fn lines<L: AsRef<[Span]>>(lines: impl IntoIterator<Item = L>) -> io::Result<()> {
    let text: String = lines.into_iter().map(|line| paint(line.as_ref())).collect();
    let colours = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    match colours {
        true => anstream::stdout().write_all(text.as_bytes()),
        // Stripped as a whole, since the stream would write each run of text on its own.
        false => bytes(anstream::adapter::strip_str(&text).to_string().as_bytes()),
    }
}

pub fn line(text: impl Display) -> io::Result<()> {
    lines([[plain(text)]])
}

/// Prints rows in aligned columns. A column that only `titles` fills is left out.
pub fn table<const N: usize>(titles: Option<[&str; N]>, rows: Vec<[Span; N]>) -> io::Result<()> {
    let is_used = |column: &usize| rows.iter().any(|row| !row[*column].1.is_empty());
    let columns: Vec<_> = (0..N).filter(is_used).collect();
    let titles = titles.map(|titles| titles.map(|title| span(BOLD, title)));
    let rows: Vec<_> = titles.into_iter().chain(rows).collect();
    let width = |cell: &Span| escape(&cell.1).width();
    let widest = |column: usize| rows.iter().map(|row| width(&row[column])).max();
    let widths: [_; N] = std::array::from_fn(|column| widest(column).unwrap_or(0));
    lines(rows.iter().map(|row| {
        let cells = columns.iter().flat_map(|&column| {
            let gap = " ".repeat(widths[column] - width(&row[column]) + 2);
            [row[column].clone(), plain(gap)]
        });
        cells.collect::<Vec<_>>()
    }))
}

/// Prints JSON text and a line break.
pub fn json_text(json: &str) -> io::Result<()> {
    bytes(escape_lines(json).as_bytes())?;
    bytes(b"\n")
}

/// Prints a report for scripts.
pub fn json(report: &impl Serialize) -> io::Result<()> {
    json_text(&serde_json::to_string_pretty(report)?)
}

/// Prints a file: exactly, unless a terminal would show it.
pub fn file(contents: &[u8]) -> io::Result<()> {
    match io::stdout().is_terminal() {
        true => json_text(String::from_utf8_lossy(contents).trim_end()),
        false => bytes(contents),
    }
}

/// Prints bytes that hold nothing from a save, or that no terminal will show.
pub fn bytes(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes)?;
    out.flush()
}

fn aside(style: Style, label: &str, text: impl Display) {
    let text = hide_addresses(&format!(" {text}"));
    let line = paint(&[span(style.bold(), label), plain(text)]);
    // There is nowhere left to report that standard error failed.
    let _ = anstream::stderr().write_all(line.as_bytes());
}

pub fn error(text: impl Display) {
    aside(BAD, "error:", text);
}

pub fn note(text: impl Display) {
    aside(ODD, "note:", text);
}

pub fn hint(text: impl Display) {
    aside(AnsiColor::Cyan.on_default(), "hint:", text);
}

/// Asks a question. An empty answer is `default`, and the end of the input is a no.
pub fn confirm(question: &str, default: bool) -> bool {
    let choices = if default { "[Y/n]" } else { "[y/N]" };
    let _ = write!(io::stderr(), "{} {choices} ", escape(question));
    let mut answer = String::new();
    let answered = io::stdin()
        .read_line(&mut answer)
        .is_ok_and(|size| size > 0);
    if !answered || !io::stdin().is_terminal() {
        let _ = writeln!(io::stderr());
    }
    match answer.trim().to_lowercase().as_str() {
        "" => answered && default,
        answer => ["y", "yes"].contains(&answer),
    }
}

/// Runs `work`, and if it takes a while, shows on a terminal that it goes on. `work` may say how
/// many bytes of how many are done, which turns the spinner into a bar.
pub fn progress<T>(label: impl Display, work: impl FnOnce(&dyn Fn(u64, u64)) -> T) -> T {
    let style = |template| ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::hidden()
        .with_message(escape(&label.to_string()).into_owned())
        .with_style(style("{spinner} {msg}"));
    let advance = |done, total| {
        if bar.length().is_none() {
            bar.set_style(style("{spinner} {msg} {wide_bar} {percent}%"));
        }
        bar.set_length(total);
        bar.set_position(done);
    };
    let result = thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        let bar = &bar;
        scope.spawn(move || {
            if ended.recv_timeout(Duration::from_millis(300)) == Err(RecvTimeoutError::Timeout) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(100));
            }
        });
        work(&advance)
    });
    bar.finish_and_clear();
    result
}
