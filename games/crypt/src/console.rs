//! Lines in and text out. A signal looks like the end of the input, so there is one way to leave.

use std::fmt::Display;
use std::io::{self, IsTerminal, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;
use std::{mem, thread};

use signal_hook::consts::signal;

/// Past this many bytes a line is no command, and the rest of it is not kept.
const LONGEST_LINE: usize = 200;
const COLUMNS: usize = 78;

/// Where the game is played.
pub struct Console<'a> {
    lines: Receiver<io::Result<String>>,
    output: Box<dyn Write + 'a>,
    notices: Box<dyn Write + 'a>,
    signalled: Arc<AtomicBool>,
    terminal: bool,
}

impl<'a> Console<'a> {
    /// Reads commands from `input`. Notices about the save go apart from the game's `output`.
    pub fn new(
        input: impl Read + Send + 'static,
        output: impl Write + 'a,
        notices: impl Write + 'a,
    ) -> Self {
        let (sender, lines) = mpsc::sync_channel(0);
        thread::spawn(move || read_lines(input, &sender).or_else(|e| sender.send(Err(e))));
        Self {
            lines,
            output: Box::new(output),
            notices: Box::new(notices),
            signalled: Arc::default(),
            terminal: false,
        }
    }

    /// The standard streams. It takes over Ctrl-C, SIGTERM and SIGHUP for the rest of the process.
    pub(crate) fn standard() -> io::Result<Self> {
        let mut console = Self::new(io::stdin(), io::stdout(), io::stderr());
        console.terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
        for signal in [
            signal::SIGINT,
            signal::SIGTERM,
            #[cfg(unix)]
            signal::SIGHUP,
        ] {
            signal_hook::flag::register(signal, console.signalled.clone())?;
        }
        Ok(console)
    }

    /// The next line that is not blank, or `None` once the player has gone.
    pub(crate) fn ask(&mut self) -> io::Result<Option<String>> {
        loop {
            self.prompt("> ")?;
            let line = self.next_line()?;
            self.prompt("\n")?;
            if line.as_ref().is_none_or(|line| !line.trim().is_empty()) {
                return Ok(line);
            }
        }
    }

    /// Prints a paragraph.
    pub(crate) fn say(&mut self, text: &str) -> io::Result<()> {
        let width = if self.terminal { COLUMNS } else { usize::MAX };
        writeln!(self.output, "{}\n", textwrap::fill(text, width))
    }

    pub(crate) fn notify(&mut self, notice: impl Display) -> io::Result<()> {
        writeln!(self.notices, "{notice}")
    }

    fn prompt(&mut self, text: &str) -> io::Result<()> {
        if self.terminal {
            self.output.write_all(text.as_bytes())?;
        }
        self.output.flush()
    }

    fn next_line(&self) -> io::Result<Option<String>> {
        while !self.signalled.load(Ordering::Relaxed) {
            match self.lines.recv_timeout(Duration::from_millis(100)) {
                Ok(line) => return line.map(Some),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(None)
    }
}

/// Decodes as the bytes come. A reader that first waits for three of them, to look for a
/// byte-order mark, would never answer "3" and Enter.
fn read_lines(mut input: impl Read, lines: &SyncSender<io::Result<String>>) -> io::Result<()> {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let (mut bytes, mut line) = ([0; 1024], String::new());
    loop {
        let read = input.read(&mut bytes)?;
        let mut text = String::with_capacity(4 * bytes.len());
        _ = decoder.decode_to_string(&bytes[..read], &mut text, read == 0);
        for letter in text.chars().chain((read == 0).then_some('\n')) {
            if letter == '\n' || letter == '\r' {
                lines
                    .send(Ok(mem::take(&mut line)))
                    .map_err(io::Error::other)?;
            } else if line.len() < LONGEST_LINE {
                line.push(letter);
            } else if !line.ends_with('…') {
                line.push('…');
            }
        }
        if read == 0 {
            return Ok(());
        }
    }
}
