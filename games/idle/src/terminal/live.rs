//! The live mode: keys in, a frame out.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers};

use super::screen::Screen;
use super::{Input, Step};
use crate::{News, Purchase, Session, grouped};

/// How long the slime flinches after a click.
const FLINCH: Duration = Duration::from_millis(120);
const MESSAGES_KEPT: usize = 8;

pub(super) fn play(session: &mut Session, stop: &AtomicBool) -> io::Result<()> {
    let mut terminal = ratatui::try_init()?;
    let keys = std::iter::from_fn(|| event::read().ok()).filter_map(|e| e.as_key_press_event());
    let mut notices = Vec::new();
    let shown = show(
        session,
        &Input::new(keys, stop),
        &mut terminal,
        &mut notices,
    )
    .and(ratatui::try_restore())
    .and_then(|()| terminal.show_cursor())
    // A window too small for a notice must not be the end of it.
    .and_then(|()| {
        notices
            .iter()
            .try_for_each(|n| writeln!(io::stderr(), "{n}"))
    });
    if shown.is_err() {
        // The terminal was closed, which is one way to quit. Dropping it would print, and panic.
        std::mem::forget(terminal);
    }
    Ok(())
}

fn show(
    session: &mut Session,
    keys: &Input<KeyEvent>,
    terminal: &mut DefaultTerminal,
    notices: &mut Vec<String>,
) -> io::Result<()> {
    let mut messages = Vec::new();
    let mut clicked: Option<Instant> = None;
    loop {
        for news in session.take_news() {
            match news {
                News::Notice(notice) => notices.push(notice),
                _ => messages.push(news.to_string()),
            }
        }
        messages.dedup();
        messages.drain(..messages.len().saturating_sub(MESSAGES_KEPT));
        let screen = Screen {
            game: *session.game(),
            played: session.played(),
            saved: session.saved(),
            flinching: clicked.is_some_and(|at| at.elapsed() < FLINCH),
            notices,
            messages: &messages,
        };
        terminal.draw(|frame| frame.render_widget(&screen, frame.area()))?;

        let key = match keys.next(session) {
            Step::Got(key) => key,
            Step::Waiting => continue,
            Step::End => return Ok(()),
        };
        match key.code {
            // A raw terminal sends Ctrl-C as a key, not as a signal.
            KeyCode::Char('c' | 'd') if key.modifiers == KeyModifiers::CONTROL => return Ok(()),
            KeyCode::Char('q' | 'Q') | KeyCode::Esc => return Ok(()),
            KeyCode::Char(' ' | 'c' | 'C') | KeyCode::Enter => {
                session.click(1);
                clicked = Some(Instant::now());
            }
            KeyCode::Char('b' | 'B') => messages.push(buy(session)),
            _ => {}
        }
    }
}

fn buy(session: &mut Session) -> String {
    let purchase = session.buy();
    let game = session.game();
    let detail = match purchase {
        Purchase::Purchased => format!("a click now deals {}", grouped(game.click_damage())),
        Purchase::NotEnoughGold => format!("it costs {}", grouped(game.upgrade_cost())),
    };
    format!("Upgrade: {purchase}; {detail}.")
}
