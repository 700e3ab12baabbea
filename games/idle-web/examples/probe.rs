//! The parts of the library that the idle page does not use, for `scripts/browser.py` to drive.
#![cfg(target_os = "unknown")]

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use savekeep::storage::{LocalStorage, WebStorage, conformance};
use savekeep::{Autosave, AutosaveStatus, Codec, EventLog, Replay, Save, Saves};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

#[derive(Default, Serialize, Deserialize)]
struct Note(String);

impl Save for Note {}

impl Replay for Note {
    type Event = String;

    fn apply(&mut self, more: String) {
        self.0 += &more;
    }
}

fn saves() -> Saves {
    savekeep::open("probe").unwrap()
}

/// Runs the conformance suite on the real `localStorage`.
#[wasm_bindgen]
pub fn conform() {
    conformance::check_commits(|| WebStorage::new(LocalStorage, "conformance"));
}

/// The slot's text.
#[wasm_bindgen]
pub fn load(slot: &str) -> Result<Option<String>, JsError> {
    let note = saves().event_slot::<Note>(slot)?.load()?;
    Ok(note.map(|note| note.0))
}

/// Loads, then saves `text`. Gives the error as `Debug` shows it.
#[wasm_bindgen]
pub fn save(slot: &str, text: String, json: bool) -> Result<(), String> {
    let codec = if json { Codec::Json } else { Codec::Binary };
    let saved = saves().with_codec(codec).slot(slot).and_then(|mut slot| {
        slot.load()?;
        slot.save(&Note(text))
    });
    saved.map_err(|error| format!("{error:?}"))
}

/// The bytes of the slot's save file.
#[wasm_bindgen]
pub fn file(slot: &str) -> Result<Option<Vec<u8>>, JsError> {
    Ok(saves().read(slot)?.map(|(file, _)| file.bytes().to_vec()))
}

/// Makes a save file the slot's save.
#[wasm_bindgen]
pub fn adopt(slot: &str, bytes: Vec<u8>) -> Result<(), JsError> {
    let file = savekeep::SaveFile::parse(bytes, &saves().options())?;
    Ok(saves().import(slot, &file)?)
}

/// The size of each revision and kept copy.
#[wasm_bindgen]
pub fn history(slot: &str) -> Result<Vec<u32>, JsError> {
    let history = saves().history(slot)?;
    Ok(history.iter().map(|entry| entry.size as u32).collect())
}

/// An [`Autosave`].
#[wasm_bindgen]
pub struct Saver(Autosave<Note>);

#[wasm_bindgen]
impl Saver {
    /// Loads the slot and takes it over.
    #[wasm_bindgen(constructor)]
    pub fn new(slot: &str, seconds: f64) -> Result<Self, JsError> {
        let mut slot = saves().slot(slot)?;
        slot.load()?;
        Ok(Self(Autosave::new(slot, Duration::from_secs_f64(seconds))))
    }

    /// Hands over a state.
    pub fn save(&self, text: String) {
        self.0.save(Note(text));
    }

    /// The status as `Debug` shows it.
    pub fn status(&self) -> String {
        format!("{:?}", self.0.status())
    }

    /// The text in the kept copy, after a conflict.
    pub fn kept(&self, slot: &str) -> Result<Option<String>, JsError> {
        let AutosaveStatus::Conflict { kept_as } = self.0.status() else {
            return Ok(None);
        };
        Ok(Some(saves().slot::<Note>(slot)?.load_entry(&kept_as)?.0))
    }
}

/// An [`EventLog`].
#[wasm_bindgen]
pub struct Log(EventLog<Note>);

#[wasm_bindgen]
impl Log {
    /// Loads the slot and takes it over.
    #[wasm_bindgen(constructor)]
    pub fn new(slot: &str) -> Result<Self, JsError> {
        let mut slot = saves().event_slot(slot)?;
        let note = slot.load()?.unwrap_or_default();
        Ok(Self(EventLog::new(slot, note)))
    }

    /// Records an event.
    pub fn record(&self, text: String) -> Result<(), JsError> {
        Ok(self.0.record(text)?)
    }

    /// Records an event through a future, and says whether that was ready at once.
    pub fn record_async(&self, text: String) -> bool {
        let polled = pin!(self.0.record_async(text)).poll(&mut Context::from_waker(Waker::noop()));
        matches!(polled, Poll::Ready(Ok(())))
    }

    /// The text so far.
    pub fn state(&self) -> String {
        self.0.read(|note| note.0.clone())
    }

    /// Writes a snapshot.
    pub fn close(self) -> Result<(), JsError> {
        Ok(self.0.close()?)
    }
}
