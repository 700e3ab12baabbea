//! What the live mode looks like.

use std::time::Duration;

use ratatui::layout::Constraint::{Fill, Length, Max};
use ratatui::prelude::*;
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Wrap};

use crate::{Error, Game, grouped, span};

const WIDTH: u16 = 72;
const HEIGHT: u16 = 24;
const SLIME_COLOURS: [Color; 5] = [
    Color::Green,
    Color::Cyan,
    Color::Magenta,
    Color::Yellow,
    Color::Blue,
];
const SLIME: [&str; 5] = [
    "▄▄████▄▄",
    "▄██████████▄",
    "████  ████  ████",
    "████████▀▀████████",
    "▀████████████████▀",
];
const SQUASHED_SLIME: [&str; 5] = [
    "",
    "▄▄██████▄▄",
    "▄████▀▀████▀▀████▄",
    "██████████  ██████████",
    "▀████████████████████▀",
];

pub(super) struct Screen<'a> {
    pub game: Game,
    pub played: Duration,
    pub saved: Result<bool, Error>,
    pub flinching: bool,
    pub notices: &'a [String],
    pub messages: &'a [String],
}

impl Widget for &Screen<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let game = &self.game;
        let area = area.centered(Max(WIDTH), Max(HEIGHT));
        let frame = self.frame();
        let inside = frame.inner(area);
        frame.render(area, buffer);

        // The picture is the first thing to go in a small window.
        let picture = if inside.height < 18 { 0 } else { 7 };
        let [picture, health, xp, _, numbers, _, news] = inside.layout(&Layout::vertical([
            Length(picture),
            Length(1),
            Length(1),
            Length(1),
            Length(3),
            Length(1),
            Fill(1),
        ]));
        self.slime().render(picture, buffer);
        let (left, most) = (game.enemy_health, game.enemy_max_health());
        bar("Slime", left, most, Color::Red, health.width).render(health, buffer);
        bar("XP", game.xp, game.xp_needed(), Color::Cyan, xp.width).render(xp, buffer);
        self.numbers().render(numbers, buffer);
        self.news().render(news, buffer);
    }
}

impl Screen<'_> {
    fn frame(&self) -> Block<'_> {
        let title = format!(" Training Slime · Stage {} ", grouped(self.game.stage));
        let played = format!(" played {} ", span(self.played.as_secs()));
        let keys = [(" space", " click "), (" b", " buy "), (" q", " quit ")]
            .into_iter()
            .flat_map(|(key, action)| [key.bold().cyan(), action.reset()]);
        let saved = match self.saved {
            Ok(true) => " saved ".green(),
            Ok(false) => " saving… ".reset(),
            Err(_) => " NOT SAVED ".red().bold(),
        };
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(Color::DarkGray)
            .padding(Padding::horizontal(2))
            .title(title.reset().bold())
            .title(Line::from(played).right_aligned())
            .title_bottom(Line::from_iter(keys))
            .title_bottom(Line::from(saved).right_aligned())
    }

    fn slime(&self) -> Text<'_> {
        let colour = SLIME_COLOURS[(self.game.stage as usize - 1) % SLIME_COLOURS.len()];
        let (rows, damage) = match self.flinching {
            true => (SQUASHED_SLIME, grouped(self.game.click_damage())),
            false => (SLIME, String::new()),
        };
        let rows = rows.map(|row| row.fg(colour));
        Text::from_iter([damage.red().bold()].into_iter().chain(rows)).centered()
    }

    fn numbers(&self) -> Text<'_> {
        let game = &self.game;
        let row = |name: &str, value: Span<'static>, detail: Span<'static>| {
            Line::from(vec![format!("{name:<7}").into(), value.bold(), detail])
        };
        let value = |number: u64| format!("{:<13} ", grouped(number));
        let price = format!("next upgrade: {} gold", grouped(game.upgrade_cost()));
        let price = match game.gold >= game.upgrade_cost() {
            true => format!("{price}, press b").green(),
            false => price.dim(),
        };
        let idle = format!("{} damage a second", grouped(game.idle_damage()));
        let upgrades = format!("damage; upgrades: {}", grouped(game.upgrades));
        let click = value(game.click_damage().into());
        Text::from(vec![
            row("Level", value(game.level.into()).into(), idle.dim()),
            row("Click", click.into(), upgrades.dim()),
            row("Gold", value(game.gold).yellow(), price),
        ])
    }

    /// The most urgent first, since the end may not fit.
    fn news(&self) -> Paragraph<'_> {
        let failure = self.saved.as_ref().err();
        let failure = failure.map(|error| format!("Not saved, and trying again: {error}").red());
        let notices = self.notices.iter().map(|notice| notice.as_str().yellow());
        let mut messages = self.messages.iter().rev().map(Span::raw);
        let newest = messages.next();
        let lines = failure.into_iter().chain(notices).chain(newest);
        let lines = lines.chain(messages.map(Stylize::dim));
        Paragraph::new(Text::from_iter(lines)).wrap(Wrap { trim: true })
    }
}

fn bar(name: &str, value: u32, most: u32, colour: Color, width: u16) -> Line<'static> {
    let name = format!("{name:<7}");
    let figures = format!(" {:>15}", format!("{} / {}", grouped(value), grouped(most)));
    let cells = usize::from(width).saturating_sub(name.len() + figures.len());
    let full = (cells as u64 * u64::from(value)).div_ceil(most.into()) as usize;
    Line::from(vec![
        name.into(),
        "■".repeat(full).fg(colour),
        "·".repeat(cells - full).dark_gray(),
        figures.into(),
    ])
}
