//! What takes the place of the folder and of threads on `wasm32-unknown-unknown`.

use std::cell::{LazyCell, RefCell};
use std::sync::{Arc, Weak};
use std::time::Duration;

use gloo_timers::callback::Timeout;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;

use crate::storage::{LocalStorage, SlotName, WebStorage};
use crate::{Error, Saves};

/// `setTimeout` takes a wait of 25 days or more for no wait at all.
const LONGEST_TIMER: Duration = Duration::from_hours(1);

/// Opens the saves of `game` in the origin's `localStorage`. Nothing is stored until the first save.
pub fn open(game: &str) -> Result<Saves, Error> {
    let game: SlotName = game.parse()?;
    Ok(crate::open_with(WebStorage::new(
        LocalStorage,
        game.as_str(),
    )))
}

/// Writing that a thread would do elsewhere.
pub(crate) trait Chore {
    /// How long until there is something to write.
    fn due_in(&self) -> Option<Duration>;
    /// Writes what is waiting, due or not.
    fn write(&self);
}

thread_local! {
    static CHORES: RefCell<Vec<Weak<dyn Chore>>> = const { RefCell::new(Vec::new()) };
    /// One timer serves every chore. Replacing it cancels it.
    static TIMER: RefCell<Option<Timeout>> = const { RefCell::new(None) };
    static LISTENING: LazyCell<()> = const { LazyCell::new(write_all_when_hidden) };
}

/// Does `chore` when it is due and when the page is hidden, for as long as it lives.
pub(crate) fn adopt(chore: &Arc<impl Chore + 'static>) {
    LISTENING.with(|listening| *LazyCell::force(listening));
    let chore = Arc::downgrade(chore);
    CHORES.with_borrow_mut(|chores| {
        chores.retain(|chore| chore.strong_count() > 0);
        chores.push(chore);
    });
}

/// Looks at the chores again once the game's code has returned to the browser.
pub(crate) fn wake() {
    wake_in(Duration::ZERO);
}

/// A hidden page can be closed or discarded without another event or timer.
pub(crate) fn is_hidden() -> bool {
    let document = web_sys::window().and_then(|window| window.document());
    document.is_some_and(|document| document.hidden())
}

fn wake_in(wait: Duration) {
    let milliseconds = wait.min(LONGEST_TIMER).as_micros().div_ceil(1000) as u32;
    TIMER.set(Some(Timeout::new(milliseconds, write_what_is_due)));
}

fn write_what_is_due() {
    let chores = chores();
    for chore in &chores {
        if chore.due_in() == Some(Duration::ZERO) {
            chore.write();
        }
    }
    if let Some(wait) = chores.iter().filter_map(|chore| chore.due_in()).min() {
        wake_in(wait);
    }
}

/// A closing tab drops nothing. Being hidden is the last that a page can count on hearing.
fn write_all_when_hidden() {
    let Some(window) = web_sys::window() else {
        return;
    };
    let listener = Closure::<dyn Fn()>::new(|| chores().iter().for_each(|chore| chore.write()));
    let listener = listener.into_js_value();
    for event in ["visibilitychange", "pagehide"] {
        // Capturing on the window comes first, so no other script can stop the event short of it.
        let added =
            window.add_event_listener_with_callback_and_bool(event, listener.unchecked_ref(), true);
        added.expect("a window takes listeners");
    }
}

fn chores() -> Vec<Arc<dyn Chore>> {
    CHORES.with_borrow(|chores| chores.iter().filter_map(Weak::upgrade).collect())
}
