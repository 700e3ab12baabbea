//! The line mode, for pipes and scripts.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::num::IntErrorKind;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytes;

use super::{Input, Step};
use crate::{Game, News, Session, grouped};

const COMMANDS: &str = "the commands are click [N], buy, away DURATION, status and quit";
const LONGEST_LINE: usize = 1000;

enum Command {
    Click(u64),
    Buy,
    Away(Duration),
    Status,
    Quit,
}

pub(super) fn play(
    session: &mut Session,
    stop: &AtomicBool,
    input: impl Read + Send + 'static,
    output: impl Write,
    notices: impl Write,
) -> io::Result<()> {
    let input = Input::new((1_u64..).zip(lines(input)), stop);
    match converse(session, &input, output, notices) {
        // Whoever was reading has left, as `head` does.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

fn converse(
    session: &mut Session,
    input: &Input<(u64, io::Result<String>)>,
    mut output: impl Write,
    mut notices: impl Write,
) -> io::Result<()> {
    let mut answer = Some(status(session.game()));
    let mut failing = false;
    loop {
        for news in session.take_news() {
            match news {
                News::Notice(_) => writeln!(notices, "{news}")?,
                _ => writeln!(output, "{news}")?,
            }
        }
        if let Some(answer) = answer.take() {
            writeln!(output, "{answer}")?;
        }
        match (session.saved(), failing) {
            (Err(error), false) if !session.has_lost_its_slot() => {
                failing = true;
                writeln!(notices, "Not saved, and trying again: {error}")?;
            }
            (Ok(true), true) => {
                failing = false;
                writeln!(notices, "Saving works again.")?;
            }
            _ => {}
        }
        match input.next(session) {
            Step::Waiting => {}
            Step::End => return Ok(()),
            Step::Got((number, line)) => match parse(&line?) {
                Ok(None) => {}
                Ok(Some(Command::Quit)) => return Ok(()),
                Ok(Some(command)) => answer = Some(obey(session, command)),
                Err(why) => writeln!(notices, "Skipped line {number}: {why}.")?,
            },
        }
    }
}

fn obey(session: &mut Session, command: Command) -> String {
    match command {
        Command::Click(clicks) => session.click(clicks),
        Command::Buy => return session.buy().to_string(),
        Command::Away(time) => session.away(time),
        Command::Status | Command::Quit => {}
    }
    status(session.game())
}

fn status(game: &Game) -> String {
    format!(
        "stage {}, level {}, {} gold, XP {}/{}, slime {}/{}, upgrades {} (next: {} gold)",
        grouped(game.stage),
        grouped(game.level),
        grouped(game.gold),
        grouped(game.xp),
        grouped(game.xp_needed()),
        grouped(game.enemy_health),
        grouped(game.enemy_max_health()),
        grouped(game.upgrades),
        grouped(game.upgrade_cost()),
    )
}

fn lines(input: impl Read) -> impl Iterator<Item = io::Result<String>> {
    let mut input = BufReader::new(DecodeReaderBytes::new(input));
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let mut limited = input.by_ref().take(LONGEST_LINE as u64 + 1);
        match limited.read_until(b'\n', &mut line) {
            Ok(0) => None,
            Ok(..=LONGEST_LINE) => Some(Ok(String::from_utf8_lossy_owned(line))),
            Ok(_) => Some(Err(io::Error::other(format!(
                "a line is longer than {LONGEST_LINE} bytes; {COMMANDS}"
            )))),
            Err(error) => Some(Err(error)),
        }
    })
}

fn parse(line: &str) -> Result<Option<Command>, String> {
    let line = line.trim_start_matches('\u{feff}').trim().to_lowercase();
    let words: Vec<&str> = line.split_whitespace().collect();
    Ok(Some(match words[..] {
        [] => return Ok(None),
        ["click"] => Command::Click(1),
        ["click", count] => Command::Click(clicks(count)?),
        ["buy"] => Command::Buy,
        ["away", ref time @ ..] => Command::Away(duration(&time.join(" "))?),
        ["status"] => Command::Status,
        ["quit"] => Command::Quit,
        _ => return Err(format!("{line:?} is unknown; {COMMANDS}")),
    }))
}

fn clicks(text: &str) -> Result<u64, String> {
    match text.parse::<u64>() {
        Ok(count) => Ok(count),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Ok(u64::MAX),
        Err(_) => Err(format!("{text:?} is not a number of clicks, such as 10")),
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text)
        .map_err(|why| format!("{text:?} is not a duration such as 90s, 1h or 30d ({why})"))
}
