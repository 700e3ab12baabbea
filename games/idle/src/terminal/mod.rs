//! The game in a terminal: a live screen, or lines from a pipe.

mod lines;
mod live;
mod screen;

use std::io::{self, IsTerminal, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use savekeep::Saves;
use signal_hook::consts::signal;

use crate::{Error, Session};

/// The longest wait for input before the clock and the signals are looked at again.
const FRAME: Duration = Duration::from_millis(100);

#[cfg(unix)]
const TERMINAL_CLOSED: i32 = signal::SIGHUP;
#[cfg(windows)]
const TERMINAL_CLOSED: i32 = signal::SIGBREAK;

/// Plays the slot's game until the player leaves: on a live screen if standard input and output
/// are a terminal, otherwise as [`play_lines`] does.
///
/// However it ends, it saves, and `Ok` means that the save is done. To that end it takes over
/// Ctrl-C, SIGTERM and SIGHUP for the rest of the process.
pub fn play(saves: &Saves, slot: &str) -> Result<(), Error> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [signal::SIGINT, signal::SIGTERM, TERMINAL_CLOSED] {
        signal_hook::flag::register(signal, Arc::clone(&stop))?;
    }
    run(saves, slot, |session| {
        if io::stdin().is_terminal() && io::stdout().is_terminal() {
            live::play(session, &stop)
        } else {
            lines::play(session, &stop, io::stdin(), io::stdout(), io::stderr())
        }
    })
}

/// Plays the commands in `input`, one a line: `click [N]`, `buy`, `away DURATION`, `status` and
/// `quit`. Answers go to `output`; notices, failed saves and lines it cannot follow to `notices`.
pub fn play_lines(
    saves: &Saves,
    slot: &str,
    input: impl Read + Send + 'static,
    output: impl Write,
    notices: impl Write,
) -> Result<(), Error> {
    run(saves, slot, |session| {
        lines::play(session, &AtomicBool::new(false), input, output, notices)
    })
}

fn run(
    saves: &Saves,
    slot: &str,
    play: impl FnOnce(&mut Session) -> io::Result<()>,
) -> Result<(), Error> {
    let mut session = Session::open(saves, slot)?;
    let played = play(&mut session);
    session.advance();
    session.save_now()?;
    Ok(played?)
}

/// Input read on a thread of its own, because a blocked read notices neither time nor signals.
struct Input<'a, T> {
    items: Receiver<T>,
    stop: &'a AtomicBool,
}

enum Step<T> {
    Got(T),
    Waiting,
    End,
}

impl<'a, T: Send + 'static> Input<'a, T> {
    fn new(mut items: impl Iterator<Item = T> + Send + 'static, stop: &'a AtomicBool) -> Self {
        let (sender, receiver) = mpsc::sync_channel(64);
        thread::spawn(move || items.try_for_each(|item| sender.send(item)));
        Self {
            items: receiver,
            stop,
        }
    }

    /// Waits up to a frame for an item, and brings the game up to the present.
    fn next(&self, session: &mut Session) -> Step<T> {
        if session.has_lost_its_slot() || self.stop.load(Ordering::Relaxed) {
            return Step::End;
        }
        let item = self.items.recv_timeout(FRAME);
        session.advance();
        match item {
            Ok(item) => Step::Got(item),
            Err(RecvTimeoutError::Timeout) => Step::Waiting,
            Err(RecvTimeoutError::Disconnected) => Step::End,
        }
    }
}
