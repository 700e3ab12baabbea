//! The idle game for `www/index.html`: the terminal's rules and session, saved in the browser.
#![cfg(target_os = "unknown")]

use savekeep::storage::MemoryStorage;
use savekeep::{SaveFile, Saves};
use savekeep_idle::{Error, IdleSave, Session, grouped, span};
use serde_json::json;
use wasm_bindgen::prelude::*;

const SLOT: &str = "idle";
const DELETED: &str = "The browser's copy of this game was deleted, so it is no longer saved. \
                       To keep it, show its code below, and load that.";

fn saves() -> Result<Saves, savekeep::Error> {
    savekeep::open("savekeep")
}

/// The game in this tab.
#[wasm_bindgen]
pub struct Idle(Session);

#[wasm_bindgen]
impl Idle {
    /// Resumes the saved game, or starts one.
    #[wasm_bindgen(constructor)]
    pub fn open() -> Result<Self, JsError> {
        Ok(Self(Session::open(&saves()?, SLOT)?))
    }

    /// Strikes the slime.
    pub fn click(&mut self) {
        self.0.click(1);
    }

    /// Buys an upgrade, if the gold is there.
    pub fn buy(&mut self) {
        self.0.buy();
    }

    /// Brings the game up to the present, and returns what to show as JSON.
    pub fn frame(&mut self) -> String {
        self.0.advance();
        let news: Vec<_> = self.0.take_news().iter().map(ToString::to_string).collect();
        let (saving, failure) = match self.0.saved() {
            Ok(true) => ("saved", None),
            Ok(false) => ("saving", None),
            Err(Error::Displaced { .. }) => ("displaced", None),
            Err(_) if self.0.has_lost_its_slot() => ("failed", Some(DELETED.to_owned())),
            Err(error) => (
                "failed",
                Some(format!("Not saved, and trying again: {error}")),
            ),
        };
        let game = self.0.game();
        json!({
            "text": {
                "stage": grouped(game.stage),
                "level": grouped(game.level),
                "gold": grouped(game.gold),
                "health": grouped(game.enemy_health),
                "maxHealth": grouped(game.enemy_max_health()),
                "xp": grouped(game.xp),
                "xpNeeded": grouped(game.xp_needed()),
                "clickDamage": grouped(game.click_damage()),
                "idleDamage": grouped(game.idle_damage()),
                "cost": grouped(game.upgrade_cost()),
                "played": span(self.0.played().as_secs()),
            },
            "stage": game.stage,
            "health": f64::from(game.enemy_health) / f64::from(game.enemy_max_health()),
            "xp": f64::from(game.xp) / f64::from(game.xp_needed()),
            "affordable": game.gold >= game.upgrade_cost(),
            "news": news,
            "saving": saving,
            "failure": failure,
        })
        .to_string()
    }

    /// The game as it stands, as one line of text. It needs no room in the browser's storage, so
    /// it is also the way out when that is full.
    #[wasm_bindgen(js_name = shareCode)]
    pub fn share_code(&self) -> Result<String, JsError> {
        let scratch = savekeep::open_with(MemoryStorage::default());
        let save = IdleSave::new(self.0.game(), self.0.played());
        scratch.slot(SLOT)?.save(&save)?;
        let (file, _) = scratch.read(SLOT)?.expect("it was just saved");
        Ok(file.to_share_code(&scratch.options())?)
    }

    /// After another tab has taken the slot, makes this tab's game the saved one again.
    pub fn reclaim(&mut self) -> Result<(), JsError> {
        match self.0.save_now() {
            Err(Error::Displaced { kept_as, .. }) => Ok(saves()?.rollback(SLOT, &kept_as)?),
            saved => Ok(saved?),
        }
    }

    /// Saves at once, for when another game is about to take this one's place.
    pub fn save(&mut self) -> Result<(), JsError> {
        match self.0.save_now() {
            Err(_) if self.0.has_lost_its_slot() => Ok(()),
            saved => Ok(saved?),
        }
    }
}

/// Replaces the saved game with a share code's, unless this game could not resume from it.
#[wasm_bindgen(js_name = importCode)]
pub fn import_code(code: &str) -> Result<(), JsError> {
    let trial = savekeep::open_with(MemoryStorage::default());
    let file = SaveFile::import(code.into(), None, &trial.options())?;
    trial.import(SLOT, &file)?;
    trial.slot::<IdleSave>(SLOT)?.load()?;
    saves()?.import(SLOT, &file)?;
    Ok(())
}
